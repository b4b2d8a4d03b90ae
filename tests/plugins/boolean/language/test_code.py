import itertools
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nsr


@pytest.fixture(scope="module")
def code():
    return nsr.compose("boolean", parser="code")


SIMPLIFIED = r"""
credits > 0 && active || credits>0 && !active          ==> credits > 0
job->ready && (idle || job->ready)                     ==> job->ready
is_open(door) || (is_open( door ) && lit)              ==> is_open(door)
mode == 3 || mode != 3                                 ==> true
typeof x === 'a' && typeof x !== 'a'                   ==> false
x is None or x is not None                             ==> True
done || TRUE                                           ==> TRUE
!(a == b) && !(c != d)                                 ==> a != b && c == d
not (x in s) and not y > 2                             ==> x not in s and not (y > 2)
x not in s and (x in s or ok)                          ==> x not in s and ok
!(k in obj) && (k in obj || z)                         ==> !(k in obj) && z
not a == b or a == b                                   ==> True
0 < x < 10 and (0 < x < 10 or y)                       ==> 0 < x < 10
flags & MASK == 0 or flags & MASK != 0                 ==> True
(flags & MASK) == 0 || (flags & MASK) != 0             ==> true
!(flags & MASK) && (flags & MASK || z)                 ==> !(flags & MASK) && z
~x & m && (~x & m || q)                                ==> ~x & m
!(i < n >> (k)) && true                                ==> !(i < n >> (k))
z != NULL && z->b || z != NULL && z->a                 ==> z != NULL && (z->b || z->a)
s == "a && b" || s != "a && b"                         ==> true
c == '\'' && (c == '\'' || c == '(')                   ==> c == '\''
/a|b&&c/.test(s) && (/a|b&&c/.test(s) || t)            ==> /a|b&&c/.test(s)
a / b > 1 && c / d > 1 && a/b>1                        ==> a / b > 1 && c / d > 1
x == -1e-5 || x != - 1e-5                              ==> true
f(a=1) and (f(a = 1) or b)                             ==> f(a=1)
any(x and y for x in xs) or not any(x and y for x in xs) ==> True
xs.some(x => x && y) || !xs.some(x=>x&&y)              ==> true
x in (1, 2) or x not in (1,2)                          ==> True
(a ? b : c) && ((a ? b : c) || d) && !(e ?? f)         ==> (a ? b : c) && !(e ?? f)
u?.p?.[0]?.ok && (u?.p?.[0]?.ok || z)                  ==> u?.p?.[0]?.ok
!(await f(x)) && !await f(x)                           ==> !await f(x)
o instanceof List<?> || !(o instanceof List<?>)        ==> true
(int) x > 0 && ((int)x > 0 || (char *)p == NULL)       ==> (int) x > 0
sizeof(int) == 4 && *p && !*p                          ==> false
std::is_same<A, B>::value && !std::is_same<A,B>::value ==> false
in != null && p.and(q) || is.ready() && false          ==> in != null && p.and(q)
this.#a && $el && this.#a                              ==> this.#a && $el
} else if (!(!a || !b)) { // why                       ==> a && b
if a and (a or b):  # it's fine && dandy               ==> a
elif n // 2 == 0 and (n//2 != 0 or z):                 ==> n // 2 == 0 and z
return !(!x.ok() || x.size()==0);                      ==> x.ok() && x.size()!=0
#if defined(A) && (defined(A) || B)                    ==> defined(A)
"""


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        *([*map(str.strip, line.split(" ==> "))] for line in SIMPLIFIED.strip().splitlines()),
        ("a && // first || c\n  b /* second */ && a", "a && b"),
        ("f(a,  # why\n  b) and \\\n f(a, b)", "f(a, b)"),
    ],
)
def test_the_answer_is_in_the_style_of_the_condition(code, text, answer):
    (record,) = code.solve(text)
    if "shorter-if-pure" in record.marks:
        (record,) = nsr.compose("boolean", parser="code", options={"code.pure": True}).solve(text)
    assert (record.status, record.answer, record.expected) == ("correct", answer, answer)


@pytest.mark.parametrize(
    "text",
    [
        "x < 3 || x >= 3",  # Both are false for NaN.
        "a === b || a != b",
        "a == b || b != a",
        "!a == b || a == b",
        "!a & b || a & b",
        "a + b == c || b != c",
        "a == b == c or a == b != c",
        "flags & MASK == 0 || flags & MASK != 0",  # C compares first.
        's == "a  b" || s != "a b"',
        "a || b ? a : !a",
        "a if b or not b else c",
        "x == true || !x",
        "f(a || !a)",
    ],
)
def test_nothing_more_is_assumed(code, text):
    assert code.solve(text)[0].answer == text


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", 1, "is empty"),
        ("a && ", 5, "expected an operand after '&&'"),
        ("a b", 3, "expected an operator, found 'b'"),
        ("a && (b", 6, "never closed"),
        ("f(a]", 4, "expected ')'"),
        ('a && "b', 6, "string is never closed"),
        ("a /* b", 3, "comment is never closed"),
        ("a ? b", 6, "expected an operator"),
        ("if (ready) run();", 12, "found 'run'"),
        ("(a) AND (b)", 5, "the default parser"),
        ("a ∧ b", 3, "unexpected character '∧'"),
        ("a = b && c", 3, "compare with '=='"),
        ("(n = read(fd)) > 0 && n < 5", 4, "changes a variable"),
        ("a[i++] && a[i++]", 4, "changes a variable"),
        ("(m := f(x)) and m", 4, "changes a variable"),
        ("$a || $b and !$a", 10, "languages disagree"),
        ("a or b && c", 8, "languages disagree"),
        ("a && not b == c", 6, "languages disagree"),
        ("not a == b or !c", 15, "languages disagree"),
        ("x -> a && b || a", 3, "lambda"),
        ("Flag<a || !b || c>::set || b", 5, "template arguments"),
        ("Flag < a or b > :: set or a", 6, "template arguments"),
        ("i < n && G<a || x < y || b>::v", 11, "template arguments"),
        ("G<a || H<3>>::v || a", 2, "template arguments"),
        ("!run<a && b && a>(x)", 5, "template arguments"),
        ("N<a || b || a> - 1", 2, "template arguments"),
        ("if (a + b) // n and ok", 12, "may divide or start a comment"),
        ("} else if (ready) // at last", 19, "may divide or start a comment"),
    ],
)
def test_errors_have_a_place_and_a_cause(code, text, column, message):
    with pytest.raises(nsr.ParseError) as caught:
        code.parser.parse(text)
    assert caught.value.column == column
    assert message in caught.value.message


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Flag<(a || b)>::set || b", 2),
        ("i < n && j > (k + 1)", 2),
        ("i<n && j>-1", 2),
        ("i<n && j>k", 2),
        ("i<n && Box<T>::ok", 2),
        ("!$a and $b", 2),
        ("x is not null && y", 2),
    ],
)
def test_what_has_one_reading_is_not_refused(code, text, atoms):
    assert len(code.parser.parse(text).variables) == atoms


def test_logic_on_bits_is_sent_to_the_default_parser(code, caplog):
    code.solve("a & b | a & !b")
    assert "the default parser" in caplog.text


PYTHON_ATOMS = [
    *("x", "y", "x == y", "x != y", "x < y", "x >= y", "x in s", "x not in s", "x is y"),
    *("x is not y", "x & 2", "~x", "x & 2 == 2", "x & 2 != 2", "x == y == 1", "x == y != 1"),
    *("x < y != 1", "x // 2", "-x + 1 == y", "o.v", "s[0]", "abs(x or y)", "(x if y else 0)"),
    *("(x == y) != 1", "'a or b' in t", "0", "True", "x | y", "x < 1 << (y & 1)"),
]


def python_condition(rng, atoms, size):
    if size == 1:
        text = rng.choice(atoms)
    else:
        left = rng.randint(1, size - 1)
        parts = (python_condition(rng, atoms, each) for each in (left, size - left))
        text = rng.choice([" and ", " or "]).join(parts)
    return rng.choice(["{}", "{}", "({})", "not {}", "not ({})"]).format(text)


@pytest.mark.slow
def test_python_itself_finds_each_answer_equivalent(code):
    rng = Random(0)
    texts = [python_condition(rng, rng.sample(PYTHON_ATOMS, 3), 5) for _ in range(300)]
    worlds = [
        {"x": x, "y": y, "s": [z, 2], "t": "a or b" * z, "o": SimpleNamespace(v=z)}
        for x, y, z in itertools.product((-1, 0, 1, 2), (0, 1, 2), (0, 1))
    ]
    for text, record in zip(texts, code.solve(texts), strict=True):
        same = compile(f"bool({text}) == bool({record.answer})", "", "eval")
        assert all(eval(same, world) for world in worlds), (text, record.answer)
    assert sum(len(each.answer) < len(each.input) for each in code.solve(texts)) > 250


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"()[]{}!~&<>?:.,/'#1a ", "&&", "||", "==", " not ", " in ", " is ", "->"]
        ),
        max_size=9,
    ).map("".join)
)
def test_any_text_is_answered_so_that_it_reads_back_or_is_refused(code, text):
    try:
        problem = code.parser.parse(text)
    except nsr.ParseError:
        return
    written = code.parser.dump_answer(problem, text)
    assert code.task.same_answer(problem, problem, code.parser.load_answer(written, text))


@pytest.mark.slow
def test_nesting_needs_no_recursion(code):
    depth = 3000
    texts = ["!(" * depth + "a" + ")" * depth, "(" * depth + "a" + " + 1)" * depth]
    assert [record.answer for record in code.solve(texts)] == ["a", texts[1][1:-1]]


def test_labels_and_generated_problems_are_code(code, caplog):
    options = {"boolean.variables": 4, "boolean.negation": True}
    items = list(nsr.generate("boolean", 10, parser="code", options=options))
    texts = [nsr.Item(item.text, label=item.label) for item in items]
    records = code.solve([*texts, nsr.Item("n > 0 && (n > 0 || b)", label="!!(n>0)")])
    assert {record.status for record in records} == {"correct"}
    assert [code.parser.parse(item.text) for item in items] == [item.problem for item in items]
    assert caplog.messages == []


def test_a_language_model_can_name_the_atoms(code):
    problem = code.parser.parse("n > 0 && (n > 0 || ok)")
    assert "⟨n > 0⟩ & (⟨n > 0⟩ | ok)" in nsr.write_prompt(code.task, problem)
    item = nsr.Item("n > 0 && (n > 0 || ok)", reply="<answer>⟨n > 0⟩</answer>")
    (record,) = nsr.grade("boolean", [item], parser="code")
    assert (record.status, record.answer) == ("correct", "n > 0")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("if (count > 0) // guard", "count > 0"),
        ("if (n > 0) // positive or not ready", "n > 0"),
        ("if (x == null) { // missing or empty", "x == null"),
        ("while (n == 0) // don't divide", "n == 0"),
        ("if (a + b) // n > 3", "(a + b) // n > 3"),
        ("if (a + b) // n:", "(a + b) // n"),
        ("if (a > 0) // n == 0 is handled above", "a > 0"),
        ("if (a) and (b + c) // n and a", "a and (b + c) // n"),
        ("total // n or total // n", "total // n"),
    ],
)
def test_two_slashes_after_a_whole_statement_start_a_comment(code, text, answer):
    assert code.solve([text])[0].answer == answer


def test_an_equality_inside_a_replys_atom_is_no_working():
    item = nsr.Item("p == NULL || force || force", reply="<answer>⟨p == NULL⟩ | force</answer>")
    (record,) = nsr.grade("boolean", [item], parser="code")
    assert (record.status, record.answer) == ("correct", "p == NULL || force")
