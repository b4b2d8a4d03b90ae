"""Answers of the code parser, run as real programs beside their inputs."""

import itertools
import shutil
import subprocess
from random import Random

import pytest

import nsr
from nsr.plugins.boolean import Formula
from support import json_lines, shared


@pytest.fixture(scope="module")
def code():
    return nsr.compose("boolean", parser="code")


@pytest.fixture(scope="module")
def pure():
    return nsr.compose("boolean", parser="code", options={"code.pure": True})


SAFE = """
(force || p == NULL) && (p == NULL || p->ok)           ==> p == NULL || (force && p->ok)
(hard and c is not None and c.on) or c is None         ==> c is None or (hard and c.on)
it.next() && it.next()                                 ==> it.next() && it.next()
write(log) and False and done                          ==> write(log) and False
a.x and False                                          ==> False
is_open(d) || (is_open(d) && lit)                      ==> is_open(d) || (is_open(d) && lit)
a && f() || !a && f()                                  ==> f()
a && f() && a && !b && b                               ==> a && f() && false
a && p->x && f() || a && q[0] && g()                   ==> a && ((p->x && f()) || (q[0] && g()))
q.size && q.pop() && q.size                            ==> q.size && q.pop() && q.size
q.size && q.size && q.pop()                            ==> q.size && q.pop()
n == 0 && f(n) && n == 0                               ==> n == 0 && f(n)
n == 0 && f(&n) && n == 0                              ==> n == 0 && f(&n) && n == 0
ok && Get(k, out ok) && ok                             ==> ok && Get(k, out ok) && ok
cin >> n && cin >> n                                   ==> cin >> n && cin >> n
await job or await job                                 ==> await job or await job
new T && new T                                         ==> new T && new T
f?.(x) && f?.(x)                                       ==> f?.(x) && f?.(x)
f<T>() && f<T>()                                       ==> f<T>() && f<T>()
f"{g()}" == s and f"{g()}" == s                        ==> f"{g()}" == s and f"{g()}" == s
s == "g()" && s == "g()"                               ==> s == "g()"
sizeof(t) > 4 && sizeof(t) > 4                         ==> sizeof(t) > 4
n != 0 && t / n > 1 || n == 0                          ==> n == 0 || t / n > 1
i < n && a[i] || i < n && b                            ==> i < n && (a[i] || b)
return !!(flags & 8);                                  ==> !!(flags & 8)
return !!(a && (a || b));                              ==> !!a
return !!(n > 0);                                      ==> n > 0
return !!!a;                                           ==> !a
return not not a                                       ==> not not a
return a or (a and b)                                  ==> a
return a && a;                                         ==> a && a
return a or not a                                      ==> a or True
return n or 0                                          ==> n or 0
return n > 0 && (n > 0 || b);                          ==> n > 0
if (!!a) {                                             ==> a
"""


@pytest.mark.parametrize(
    ("text", "answer"), [[*map(str.strip, line.split("==>"))] for line in SAFE.strip().split("\n")]
)
def test_the_answer_is_as_short_as_is_safe(code, text, answer):
    (record,) = code.solve(text)
    assert (record.status, record.answer, record.expected) == ("correct", answer, answer)
    problem = code.parser.parse(text)
    assert code.parser.parse(code.parser.format(problem)) == problem


def test_a_form_that_only_pure_atoms_allow_is_pointed_out(code, pure, caplog):
    kept, shortened = code.solve(["it.next() && it.next()", "a.x && a.x"])
    assert "shorter-if-pure" in kept.marks
    assert "code.pure=true" in kept.details["note"]
    assert shortened.marks == ()
    code.task.present(kept)
    assert "code.pure=true" in caplog.text
    assert [each.answer for each in pure.solve([kept.input, "return !!x;"])] == ["it.next()", "x"]


GUARDED = "(force || p == NULL) && (p == NULL || p->ok)"


@pytest.mark.parametrize(
    ("text", "reply", "reason"),
    [
        (GUARDED, "p == NULL || (force && p->ok)", None),
        ("a && p->ok && a", "a & ⟨p->ok⟩", None),
        ("a && p->ok && a", "⟨p->ok⟩ & a", "a is false"),
        (GUARDED, "(force && p->ok) || p == NULL", "only the answer evaluates p->ok"),
        (GUARDED, "p == NULL || (p->ok && force)", "force is false"),
        (GUARDED, GUARDED, "not the shortest"),
        ("f() && f()", "f()", "only the input calls f() after 1 call"),
        ("f() && g() && true", "g() && f()", "only the input calls f()"),
        ("f() && a && !a", "f() && false", None),
        ("f() && a && !a", "f() && false && true", "constant"),
        ("a.x && f() && a.x", "a.x && f()", "not safe"),
        ("return !!x;", "!!x", None),
        ("return not not x", "x", "only the answer returns x"),
        ("return x && x;", "x", "0 or 1"),
    ],
)
def test_replies_and_labels_are_held_to_the_same_rule(code, text, reply, reason):
    item = nsr.Item(text, reply=f"<answer>{reply}</answer>")
    (record,) = nsr.grade("boolean", [item], parser="code")
    assert record.status == ("wrong" if reason else "correct")
    assert (reason or "") in (record.reason or "")
    if record.details["safe"] is False:
        assert code.task.present(record).text == f"not safe to paste: {record.answer}"
        assert code.solve([nsr.Item(text, label=record.answer)])[0].details["label_agrees"] is False


def test_a_vote_keeps_safe_and_unsafe_answers_apart(code):
    problem = code.parser.parse("f() && f()")
    assert not code.task.same_answer(problem, problem.pure, Formula.from_postfix(["f()"]))
    assert "call these just as often, in the same order: ⟨f()⟩" in nsr.write_prompt(
        code.task, problem
    )


def test_the_shared_cases_are_kept_or_refused(code):
    rows = json_lines(shared("misread-cases.jsonl").read_text(encoding="utf-8"))
    rows = [row for row in rows if row.get("parser") == "code"]
    assert rows
    for row in rows:
        (record,), right = code.solve(row["input"]), row["right_answer"]
        if record.status == "invalid":
            assert "invalid" in (right.get("status"), *right.get("also_acceptable", ()))
        elif "as_code" in right:
            assert record.answer == right["as_code"]
        else:
            assert right["must_keep"] in record.answer


def condition(rng, atoms, size, signs=(" and ", " or ", "not ")):
    if size == 1:
        return rng.choice(["", "", "", signs[2]]) + rng.choice(atoms)
    left = rng.randint(1, size - 1)
    parts = (condition(rng, atoms, each, signs) for each in (left, size - left))
    return rng.choice(["", "", "", "", signs[2]]) + f"({rng.choice(signs[:2]).join(parts)})"


ATOMS = ["a", "b", "(p is None)", "p.x", "q[0]", "(1 / n > 0)", "(n == 0)", "f()", "g()"]


def conditions(seed, count, most=7):
    rng = Random(seed)
    pools = ([*rng.sample(ATOMS, rng.randint(2, 4))] * 6 + ["True", "False"] for _ in range(count))
    return [condition(rng, atoms, rng.randint(2, most)) for atoms in pools]


class UndecidedError(Exception):
    pass


class World(dict):
    """The variables of a program. Each call changes every member and element, in any way."""

    def __init__(self, state):
        self.state, self.calls, self.reads = state, [], set()

    def choose(self, key):
        if key not in self.state:
            raise UndecidedError(key)
        return self.state[key]

    def value(self, key):
        """Give an object of its own, so that a returned value shows where it came from."""
        return (key,) if self.choose(key) else {"a": "", "b": None}.get(key, Falsy(key))

    def read(self, name):
        self.reads.add(key := (name, len(self.calls)))
        return self.value(key)

    def call(self, name):
        self.calls.append(name)
        return self.value((name, len(self.calls)))

    def __missing__(self, name):
        if name in "fg":
            return lambda: self.call(name)
        if name == "n":
            return int(self.choose(name))
        if name in "pq":
            return Thing(self) if self.choose(name) else None
        return self.value(name)


class Falsy(tuple):
    __slots__ = ()

    def __bool__(self):
        return False


class Thing:
    def __init__(self, world):
        self.world = world

    x = property(lambda self: self.world.read("x"))

    def __getitem__(self, index):
        return self.world.read(index)


def behaves_alike(text, answer):
    """Run both in every state in which the input does not fail, as Python itself runs them."""
    seen = "{}" if text.startswith("return") else "bool({})"
    sources = (seen.format(each.removeprefix("return ")) for each in (text, answer))
    given, own = (compile(each.replace("bool", "not not "), "", "eval") for each in sources)
    states = [{}]
    while states:
        first, second = World(state := states.pop()), World(state)
        try:
            try:
                value = eval(given, {}, first)
            except (AttributeError, TypeError, ZeroDivisionError):
                continue
            if eval(own, {}, second) != value or first.calls != second.calls:
                return False
            if not second.reads <= first.reads:
                return False
        except UndecidedError as error:
            states += ({**state, error.args[0]: each} for each in (False, True))
        except (AttributeError, TypeError, ZeroDivisionError):
            return False
    return True


@pytest.mark.slow
@pytest.mark.parametrize("keyword", ["", "return "])
def test_every_answer_runs_as_its_input_does(code, pure, keyword):
    texts = [f"{keyword}True and {text}" for text in conditions(1, 150)]
    records = code.solve(texts)
    assert {record.status for record in records} == {"correct"}
    assert [each for each in records if not behaves_alike(each.input, each.answer)] == []
    unsafe = pure.solve(texts)
    assert sum(not behaves_alike(each.input, each.answer) for each in unsafe) > 30

    def saves(record):
        return record.details["answer_literals"] < record.details["input_literals"]

    assert sum(map(saves, records)) > 0.6 * sum(map(saves, unsafe))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solver", "strategies"),
    [("sympy", []), *((each, ["ast-recursive"]) for each in ("exact", "stack", "rewriter"))],
)
def test_no_solver_has_an_unsafe_answer_graded_correct(solver, strategies):
    pipeline = nsr.compose("boolean", solver=solver, strategies=strategies, parser="code")
    guarded, dropped, *records = pipeline.solve([GUARDED, "f() && f()", *conditions(2, 40, 5)])
    assert (guarded.status, guarded.answer) == ("correct", "p == NULL || (force && p->ok)")
    assert (dropped.status, dropped.details["safe"]) == ("wrong", False)
    correct = [record for record in records if record.status == "correct"]
    assert len(correct) > 15
    assert all(behaves_alike(record.input, record.answer) for record in correct)


@pytest.mark.slow
def test_the_judge_agrees_with_python_on_any_two_conditions(code):
    rng, verdicts = Random(3), set()
    for _ in range(25):
        # With "p is None" or "n == 0" among them, Python would know more than nsr assumes.
        atoms = rng.sample(["a", "b", "p.x", "q[0]", "f()", "g()"], 2)
        texts = {condition(rng, atoms, rng.randint(1, 4)) for _ in range(12)}
        for keyword, (text, answer) in itertools.product(
            ("", "return "), itertools.permutations(sorted(texts), 2)
        ):
            problem = code.parser.parse(text := f"{keyword}True and {text}")
            details = code.task.grade(problem, code.parser.load_answer(answer, text)).details
            if details["equivalent"] and len(problem.variables) == len(atoms):
                verdicts.add(is_safe := details.get("safe", True))
                assert is_safe == behaves_alike(text, answer), (text, answer)
    assert verdicts == {False, True}


C_PROGRAM = """
int calls, trace, results, a, *p, cell;
int call(int n) { trace = 3 * trace + n; cell ^= 2; return results >> calls++ & 1 ? 5 : 0; }
int (*conditions[])(void) = {%s};
int run(int which, int state) {
    calls = trace = 0, a = state & 1 ? 7 : 0, cell = state & 2, p = state & 4 ? &cell : 0;
    results = state >> 3;
    int value = conditions[which]();
    return 8 * trace + value;
}
int main(void) {
    for (int i = 0; i < sizeof conditions / sizeof *conditions; i += 2)
        for (int state = 0; state < 512; state++)
            if (run(i, state) != run(i + 1, state)) return 1;
}
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_c_returns_the_same_numbers_and_follows_no_null_pointer(code, tmp_path):
    rng = Random(4)
    atoms = ["a", "(p == 0)", "(p != 0 && *p)", "(p == 0 || *p)", "call(1)", "call(2)"]
    signs = (" && ", " || ", "!")
    texts = [condition(rng, rng.sample(atoms, 3), rng.randint(2, 6), signs) for _ in range(60)]
    answers = [record.answer for record in code.solve([f"return {text};" for text in texts])]
    pairs = [each for pair in zip(texts, answers, strict=True) for each in pair]
    lines = ["#include <stdbool.h>", "extern int a, *p; int call(int);"]
    lines += (f"int c{i}(void) {{ return {each}; }}" for i, each in enumerate(pairs))
    lines.append(C_PROGRAM % ", ".join(f"c{i}" for i in range(len(pairs))))
    (tmp_path / "main.c").write_text("\n".join(lines))
    subprocess.run(["cc", "-w", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "main"], check=True)


@pytest.mark.slow
def test_long_and_deep_conditions_are_shortened_or_refused(code):
    chain = " && ".join(f"f{i}() && p->m{i}" for i in range(200))
    deep = "".join(f"f{i}() {'&&' if i % 2 else '||'} (" for i in range(1500)) + "a" + ")" * 1500
    branching = " && ".join(f"(a{i} || f())" for i in range(700)) + " && a0 && a0"
    first, second, third = code.solve([f"a && {chain} && (a || b)", deep, branching])
    assert first.answer == f"a && {chain}"
    assert (second.status, second.details["answer_literals"]) == ("correct", 1501)
    assert (third.status, third.code) == ("unsupported", "too-many-calls")
