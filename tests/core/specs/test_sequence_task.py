import itertools
from random import Random

import pytest

import nsr
from nsr.plugins.neural.machines.grammar import Grammar

REGISTRY = nsr.Registry()


class Door(nsr.SequenceTask):
    """Words as symbols, and not every string is a problem."""

    symbols = ("open", "shut", "knock")
    start = "shut"

    def step(self, state, symbol):
        return None if symbol == state else state if symbol == "knock" else symbol

    def read(self, state):
        return {"open": "yes", "shut": "no"}[state]


class Tagged(nsr.SequenceTask):
    """No prefix leads back to the start, and a problem must end in a full stop."""

    symbols = "#a."
    start = "new"

    def step(self, state, symbol):
        if state == "new":
            return 0 if symbol == "#" else None
        return None if state in ("even", "odd") or symbol == "#" else self._go(state, symbol)

    def _go(self, state, symbol):
        return 1 - state if symbol == "a" else ("even", "odd")[state]

    def read(self, state):
        return state if state in ("even", "odd") else None


class Count(nsr.SequenceTask):
    symbols, answer_symbols = "ab", range(10)

    def answer(self, symbols):
        return symbols.count("a")


def task(name):
    return nsr.compose(name, registry=REGISTRY).task


def answering(name, text, given):
    class Fixed(nsr.SimpleSolver):
        def answer(self, problem, rng):
            return given

    return nsr.compose(name, solver=Fixed, registry=REGISTRY).solve([text])[0]


@pytest.mark.parametrize(
    ("name", "text", "given", "share"),
    [
        ("parity", "1", "1", 1),
        ("parity", "1", 1, 1),
        ("parity", "1", True, 1),
        ("parity", "1", "0", 0),
        ("parity", "1", None, 0),
        ("arithmetic", "1+2", 3, 1),
        ("arithmetic", "1+2", 4, 0),
        ("arithmetic", "1+2", None, 0),
        ("reverse", "0011", [1, 1, 0, 0], 1),
        ("reverse", "0011", "1101", 3 / 4),
        ("reverse", "0011", "11", 2 / 4),
        ("reverse", "0011", "11000", 4 / 5),
        ("reverse", "0011", "oops", 0),
        ("binary-addition", "01+11", "101", 1),
        ("binary-addition", "01+11", "111", 3 / 4),
        ("binary-addition", "01+11", "10", 2 / 4),
        ("binary-addition", "01+11", "1010000", 3 / 4),
        ("stack-manipulation", "12", "", 1),
        ("stack-manipulation", "12", "0", 0),
        ("stack-manipulation", "12", None, 0),
        ("permutations", "213 132", "231", 1),
        ("permutations", "213 132", "213", 0),
    ],
)
def test_token_accuracy_counts_places_and_the_terminator(name, text, given, share):
    record = answering(name, text, given)
    assert (record.to_dict()["token_accuracy"], record.status == "correct") == (share, share == 1)


def test_other_tasks_have_no_token_accuracy():
    assert "token_accuracy" not in nsr.compose("boolean").solve("1")[0].details


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("parity", " 0 1\t1\r\n", "011"),
        ("parity", "[0, 1, 1]", "011"),
        ("parity", "['0', '1']", "01"),
        ("solve-equation", "(X \N{MINUS SIGN} 1) = 2", "(x-1)=2"),
        (Door, "Open,SHUT  knock", "open shut knock"),
    ],
)
def test_a_problem_is_read_as_people_type_it(name, text, problem):
    assert task(name).parse(text) == problem


@pytest.mark.parametrize(
    ("name", "text", "reply", "answer"),
    [
        ("reverse", "011", "<answer>1 1 0</answer>", "110"),
        ("reverse", "011", "<answer>[1, 1, 0]</answer>", "110"),
        ("reverse", "011", "So the answer is `110`. I read it backwards.", "110"),
        ("reverse", "011", r"\boxed{\text{110}}", "110"),
        ("reverse", "011", '{"answer": [1, 1, 0]}', "110"),
        ("reverse", "011", "110", "110"),
        ("reverse", "011", "<answer></answer>", None),
        ("reverse", "011", "<answer>empty</answer>", None),
        ("reverse", "011", "<answer>110 or 011</answer>", None),
        ("reverse", "011", "I have 1 doubt and 0 ideas.", None),
        ("parity", "011", "The answer is 0 because there are two 1s.", "0"),
        ("parity", "011", "Answer: 0 (even)", "0"),
        ("parity", "011", "<answer>0, 1</answer>", None),
        ("parity", "011", "The answer is 0 or 1.", None),
        ("parity", "011", "<answer>2</answer>", None),
        ("stack-manipulation", "12", "<answer>empty</answer>", ""),
        ("stack-manipulation", "12", "The answer is the empty stack.", ""),
        ("stack-manipulation", "12", "<answer>[]</answer>", ""),
        ("stack-manipulation", "12", "It pops the 1.\n<answer></answer>", ""),
        ("stack-manipulation", "12", "Final answer: <answer> </answer>", ""),
        ("stack-manipulation", "12", "", None),
        ("stack-manipulation", "12", "It pops. <answer>", None),
        ("stack-manipulation", "12", "Put it between <answer> and </answer>.", None),
        ("stack-manipulation", "12", "<answer>not empty</answer>", None),
        ("permutations", "213 132", "<answer>231</answer>", "231"),
        ("permutations", "213 132", "<answer>2 3 1</answer>", "231"),
        ("permutations", "213 132", "<answer>(2, 3, 1)</answer>", None),
        ("permutations", "213 132", "<answer>213 132</answer>", None),
    ],
)
def test_replies(name, text, reply, answer):
    assert nsr.read_reply(task(name), text, reply).answer == answer


@pytest.mark.parametrize("strategy", ["majority-vote", "verified"])
def test_an_empty_answer_is_an_answer(strategy):
    class Empty(nsr.SimpleSolver):
        def answer(self, problem, rng):
            return ""

    pipeline = nsr.compose("stack-manipulation", solver=Empty, strategies=[strategy])
    assert [each.status for each in pipeline.solve(["12", "13"])] == ["correct", "wrong"]


def test_only_a_task_with_states_has_labels_and_a_grammar():
    assert task(Door).step_labels("open knock shut") == {0: "yes", 1: "yes", 2: "no"}
    assert task("flat-arithmetic").step_labels("1+2*3") == {0: "1", 2: "3", 4: "2"}
    assert [isinstance(task(each), nsr.Grammatical) for each in (Door, Count)] == [True, False]
    assert Count.step_labels is nsr.Task.step_labels


def derived(grammar, most):
    """Give every string of the grammar up to a length, with its value."""
    found = {token: {((token,), None)} for token in grammar.tokens}
    found |= {head: set() for head in grammar.by_head}
    for _, rule in itertools.product(range(most + 1), grammar.rules):
        for parts in itertools.product(*(found[each] for each in rule.body)):
            tokens = sum((own for own, _ in parts), ())
            values = [p[1] for p, s in zip(parts, rule.body, strict=True) if s in grammar.by_head]
            if len(tokens) <= most:
                found[rule.head].add((tokens, rule.value(*values)))
    return found[grammar.start]


@pytest.mark.parametrize(
    "name",
    ["parity", "even-pairs", "cycle-navigation", "flat-arithmetic", "permutations", Door, Tagged],
)
def test_the_grammar_derives_just_the_problems_with_their_answers(name):
    own, problems = task(name), set()
    for tokens in (t for n in range(1, 5) for t in itertools.product(own.symbols, repeat=n)):
        if own.fault(tokens) is None:
            problems.add((tokens, own.reference(own.read_tokens(tokens))))
    assert len(problems) > 2
    assert derived(Grammar(own.grammar()), 4) == problems


def test_the_default_draw_avoids_what_cannot_come_next():
    pipeline = nsr.compose(Door, options={"Door.length": 30})
    records = pipeline.solve(each.text for each in pipeline.generate(20))
    assert {(each.status, each.details["length"]) for each in records} == {("correct", 30)}
    assert "column 6: expected one of shut knock" in pipeline.solve(["open open"])[0].reason


def test_a_number_is_written_in_the_answers_symbols():
    assert task(Count).encode_answer(task(Count).reference("a" * 12)) == ["1", "2"]


def test_endless_states_have_labels_but_no_grammar():
    class Majority(nsr.SequenceTask):
        symbols = answer_symbols = "01"

        def step(self, state, symbol):
            return state + 2 * int(symbol) - 1

        def read(self, state):
            return state > 0

    own = task(Majority)
    assert own.reference(own.generate(Random(0))) in "01"
    assert own.step_labels("0111") == {0: "0", 1: "0", 2: "1", 3: "1"}
    with pytest.raises(nsr.NsrError, match=r"more than 10,000 states.*for proofs$"):
        own.grammar()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"start": "00", "answer_symbols": "01"}, "several of its answer_symbols"),
        ({"start": ("0", "0"), "step": lambda _, state, bit: (state[1], bit)}, "write read"),
    ],
)
def test_a_state_that_is_not_one_answer_is_named(members, message):
    last_two = {"symbols": "01", "step": lambda _, state, bit: state[1] + bit}
    with pytest.raises(nsr.NsrError, match=message):
        nsr.compose(type("LastTwo", (nsr.SequenceTask,), last_two | members)).solve(["011"])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"symbols": ()}, "must list one symbol or more"),
        ({"symbols": ["a b"]}, "none may hold a space"),
        ({"answer_symbols": "ab"}, "set its answer_symbols"),
        ({"answer": nsr.SequenceTask.answer}, "must write either answer or step"),
        ({"draw": lambda *_: "abc"}, "not made of its symbols"),
    ],
)
def test_a_faulty_task_is_told_what_to_mend(members, message):
    with pytest.raises(nsr.NsrError, match=message):
        list(nsr.compose(type("Faulty", (Count,), members)).generate(1))


OWN = """
import nsr

class Own({base}):
    symbols = "ab"
    def answer(self, symbols):
        return symbols[0]

class Upper(nsr.SequenceParser):
    def format(self, problem):
        return problem.upper()

@nsr.hookimpl
def nsr_tasks():
    return [nsr.Entry("{name}", "Mine", Own)]
"""
WITH_PARSER = """
@nsr.hookimpl
def nsr_parsers():
    return [nsr.Entry("upper", "Mine", Upper, ["parity"])]
"""


@pytest.mark.parametrize("name", ["parity", "reverse", "arithmetic", "boolean", "syllogism"])
def test_a_users_task_keeps_a_built_in_name_and_gets_nothing_of_its_namesake(cli, write, name):
    path = write(f"my_{name}.py", OWN.format(base="nsr.SequenceTask", name=name))
    result = cli("solve", "--plugin", path, "--task", name, "-o", f"{name}.length=3", "ba")
    assert (result.stdout, result.exit_code) == ("b\n", 0)
    registry = nsr.Registry(path)
    assert registry.default_settings(registry.find("task", name)) == []
    assert (registry.list("task")[0]["summary"], registry.clashes()) == ("Mine", [])


def test_a_users_parser_does_not_attach_to_the_built_in_namesake(write):
    code = OWN.format(base="nsr.SequenceTask", name="parity") + WITH_PARSER
    registry = nsr.Registry(write("parity.py", code))
    parsers = [nsr.compose(n, registry=registry).parser for n in ("parity", "sequences/parity")]
    assert [each.name for each in parsers] == ["upper", "symbols"]


def test_a_namesake_that_extends_the_built_in_keeps_its_parsers_and_solvers(write):
    code = "from nsr.plugins.boolean.task import BooleanTask\n" + OWN
    registry = nsr.Registry(write("kin.py", code.format(base="BooleanTask", name="boolean")))
    pipeline = nsr.compose("boolean", registry=registry)
    assert (type(pipeline.task).__name__, pipeline.solve("a | a")[0].answer) == ("Own", "a")


def test_a_scaffold_may_take_a_built_in_tasks_name(cli, tmp_path):
    path = nsr.new_plugin("parity", kind="sequence", parent=tmp_path) / "nsr_parity.py"
    assert cli("solve", "--plugin", path, "--task", "parity", "+0--").stdout == "1\n"
