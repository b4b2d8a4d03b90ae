"""The default parser refuses a text that may be code or algebra."""

import pytest
from hypothesis import given

import nsr
from boolean_oracle import expressions
from nsr.plugins.boolean.language.parser import parse_formula
from support import shared


@pytest.fixture
def parser():
    return nsr.compose("boolean").parser


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("credits > 0 && active || credits > 0 && !active", "--parser code"),
        ("job->ready && (idle || job->ready)", "--parser code"),
        ("a -> b || c", "--parser code"),
        ("node->next", "--parser code"),
        ("!p->q", "--parser code"),
        ("x > 0", "--parser code"),
        ("count > limit", "--parser code"),
        ("v[i] > v[j]", "--parser code"),
        ("a > b and c", "--parser code"),
        ("(flags & MASK) && ok", "--parser code"),
        ("a | b && c", "--parser code"),
        ("a ^ b && c", "--parser code"),
        ("not a & b", "--parser code"),
        ("AB | AC", "--parser algebra"),
        ("AB\u0305 | AB", "--parser algebra"),
        ("A\u0305B | C", "--parser algebra"),
        ("A\u0305B\u0305 | C", "--parser algebra"),
        ("A\u02b9 | A", "--parser algebra"),
        ("Ā | A", "--parser algebra"),
        ("a nor b nor c", "add brackets"),
        ("a nand b & c nand d", "add brackets"),
        ("(count) > (limit)", "--parser code"),
        ("a > b AND c", "--parser code"),
        ("flags >> 1", "--parser code"),
        ("(x >> n) & 1", "--parser code"),
        ("x >> n && ok", "--parser code"),
        ("not p >> q", "--parser code"),
        ("p ∧ q >> r", "write ->"),
        ("xy | xz", "--parser algebra"),
    ],
)
def test_a_doubtful_text_is_refused_unless_a_guess_is_asked_for(parser, text, advice):
    with pytest.raises(nsr.ParseError) as caught:
        parser.parse(text)
    assert advice in caught.value.message
    assert nsr.compose("boolean", options={"infix.guess": True}).parser.parse(text).variables


@pytest.mark.parametrize(
    "text",
    [
        "p > q",
        "p->q",
        "(p1->q2) & ~(r>p)",
        "rain -> wet",
        "(p -> q) and not q",
        "true > false",
        "a && !b || c",
        "(a ^ b) && c",
        "a & not b",
        "rain | wind",
        "X\u0305 | x\u0304_1 | r\u0305u\u0305n\u0305",
        "ā | b",
        "(a nor b) nor c",
        "a nand b | c nand d",
        "n nor o",
        "True > False",
        r"p > \neg q",
        "credits => 0 && active",
        "⟨credits⟩ > ⟨job->ready⟩",
        "⟨AB⟩ | AC",
        "dry | cry",
        "Or(AB, AC)",
        "Not(a) & b",
        "and(a, b) | c",
        "(rain >> wet) & Not(wet)",
    ],
)
def test_a_plain_text_is_read(parser, text):
    problem = parser.parse(text)
    assert parser.parse(parser.format(problem)) == problem


def test_published_implications_are_read(parser):
    for path in sorted(shared("data/logical-entailment").glob("*.txt")):
        for line in path.read_text().splitlines()[:50]:
            assert parser.parse(line.split(",")[0]).variables


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, "code") for text in ["mode == 3", "x < y", "n >= 1", "count > 10", "door.open"]),
        *((text, "code") for text in ["is_open(door)", "x in s", "x is None", "if (a) {"]),
        *((text, "algebra") for text in ["RS' + RS", "u·v", "A*B", "A B", "(A|B)(A|C)"]),
        ("f(a,b) = Σm(1,3)", "algebra"),
    ],
)
def test_a_refusal_names_the_parser_to_use(parser, text, name):
    with pytest.raises(nsr.ParseError) as caught:
        parser.parse(text)
    assert f"--parser {name}" in caught.value.message
    assert caught.value.message.count("--parser") == 1


def test_the_caret_stands_under_the_doubtful_sign(parser):
    with pytest.raises(nsr.ParseError) as caught:
        parser.parse("⟨a > b⟩ & credits > 0")
    assert caught.value.column == 19


@given(expressions(("a", "B", "rain", "x_1")))
def test_logic_in_mixed_spellings_is_not_refused(case):
    assert nsr.compose("boolean").parser.parse(case[0]) == parse_formula(case[0])
