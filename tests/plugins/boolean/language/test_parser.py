from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsr
from boolean_oracle import assignments, closed_expressions, expressions, value_of
from nsr.plugins.boolean import Formula
from nsr.plugins.boolean.language.notation import spell
from nsr.plugins.boolean.language.parser import parse_formula
from nsr.plugins.boolean.logic.evaluation import evaluate
from nsr.plugins.boolean.logic.formula import MAX_LENGTH


@given(closed_expressions())
def test_any_spelling_has_the_value_that_the_oracle_gives(case):
    text, value = case
    assert evaluate(parse_formula(text).tree.labels) == value


NAMES = ("E", "t", "rain", "x_1", "größe", "is_")


@given(expressions(NAMES, leaves=12))
def test_operators_bind_as_the_oracle_has_them(case):
    labels = parse_formula(case[0]).tree.labels
    for values in assignments(NAMES):
        assert evaluate(labels, values) == value_of(case[1], values)


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        ("a & A & I & E", ("A", "E", "I", "a")),
        ("t | f | android | nothing", ("android", "f", "nothing", "t")),
        ("x10 & x2", ("x2", "x10")),
        ("gro\u0308ße & größe & बारिश", ("größe", "बारिश")),
        (r"$x_{1} \land x\_1 \land \mathit{x_1} \land \text{ rain }$", ("rain", "x_1")),
        (r"\mathbf{x}_1 \equiv {\sim}x₁ ⟹ x_1", ("x_1",)),
        ("is", ("is",)),
        ("not is", ("is",)),
        ("is & a is", ("a", "is")),
    ],
)
def test_variables(text, variables):
    assert parse_formula(text).variables == variables


@pytest.mark.parametrize("notation", ["plain", "words", "unicode", "latex"])
@given(expressions((*NAMES, "_", "x_a_b"), leaves=8))
def test_every_notation_reads_back(notation, case):
    formula = parse_formula(case[0])
    assert parse_formula(spell(formula.tokens, notation)) == formula


@given(expressions(NAMES))
def test_formatting_round_trips(case):
    formula = parse_formula(case[0])
    again = parse_formula(str(formula))
    assert (again, again.tokens) == (formula, formula.tokens)
    assert parse_formula(str(Formula(formula.tree))) == formula


@pytest.mark.parametrize(
    ("text", "bracketed", "depth", "height"),
    [
        ("1 or 0 and not 1", "(true | (false & ~true))", 0, 3),
        ("1 & 0 & 1", "((true & false) & true)", 0, 2),
        ("a -> b -> c <-> ~d", "((a -> (b -> c)) <-> ~d)", 0, 3),
        ("a | b ^ c & ~~d", "(a | (b ^ (c & ~~d)))", 0, 4),
        ("a&b>c->d", "((a & b) -> (c -> d))", 0, 2),
        ("~(a)", "~a", 1, 0),
        ("[[(1)]]", "true", 3, 0),
        ("not ( True ) and ( True ) is", "(~true & true)", 1, 2),
        ("!(1\n\t||\u00a00) IS ", "~(true | false)", 1, 2),
    ],
)
def test_structure(text, bracketed, depth, height):
    formula = parse_formula(text)
    assert (str(Formula(formula.tree)), formula.depth) == (bracketed, depth)
    assert formula.tree.height == height


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("", 1, 1, "is empty"),
        ("true &", 1, 7, "expected an operand after '&'"),
        ("true &\n  | false", 2, 3, "expected an operand, found '|'"),
        ("true false", 1, 6, "expected an operator, found 'false'"),
        ("(true false)", 1, 7, "expected an operator or ')'"),
        ("1 & (1 | (0)", 1, 5, "this '(' is never closed"),
        ("(true]", 1, 6, "expected ')', found ']'"),
        ("true)", 1, 5, "closes nothing"),
        ("()", 1, 2, "expected an operand"),
        ("10", 1, 1, "'10'"),
        ("true &&& false", 1, 8, "expected an operand"),
        ("true != false", 1, 6, "expected an operator"),
        ("true + false", 1, 6, "unexpected character '+'"),
        ("true\u200b", 1, 5, r"'\u200b'"),
        ("true is is", 1, 6, "expected an operator, found 'is'"),
        ("true is false", 1, 6, "expected an operator, found 'is'"),
        (r"$A \quad \alpha$", 1, 10, r"unknown LaTeX '\alpha'"),
        ("A^{c} & A", 1, 2, "a superscript"),
        ("2x | y", 1, 1, "cannot start with a digit"),
        ("A <= B", 1, 3, "unexpected character '<'"),
        ("A >>> B", 1, 5, "expected an operand"),
        ("A = B", 1, 3, "unexpected character '='"),
        ("A' | B", 1, 2, "unexpected character"),
        ("A\u00b7B", 1, 2, "unexpected character"),
        (r"\left( A \right]", 1, 16, "expected ')', found ']'"),
        ("(true is)", 1, 7, "found 'is'"),
    ],
)
def test_errors_have_a_place_and_a_cause(text, line, column, message):
    with pytest.raises(nsr.ParseError) as caught:
        parse_formula(text)
    assert (caught.value.line, caught.value.column) == (line, column)
    assert message in caught.value.message


def test_the_caret_stands_under_the_fault_even_in_a_long_line():
    with pytest.raises(nsr.ParseError) as caught:
        parse_formula("true &\t" * 1000 + "?" + " & true" * 1000)
    _, excerpt, caret = str(caught.value).split("\n")
    assert excerpt[caret.index("^")] == "?"
    assert len(excerpt) < 80


@given(
    st.lists(
        st.sampled_from([*"()[]{}&|~^>10 \n?é_$\\", " is ", "true", r"\text"]), max_size=12
    ).map("".join)
)
def test_any_text_parses_or_raises_a_parse_error(text):
    try:
        formula = parse_formula(text)
    except nsr.ParseError as error:
        assert 1 <= error.line <= text.count("\n") + 1  # noqa: PT017
    else:
        assert parse_formula(str(formula)) == formula


def test_the_size_limit():
    assert MAX_LENGTH >= 4_000_000
    assert parse_formula("true".ljust(MAX_LENGTH)) == Formula.constant(True)
    with pytest.raises(nsr.ParseError, match="the limit is 5,000,000"):
        parse_formula("(" * (MAX_LENGTH + 1))


def test_threads_do_not_mix_their_formulas():
    texts = [" & ".join([value] * 5000) for value in ("true", "false")] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(parse_formula, texts)) == list(map(parse_formula, texts))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a | b nand c & d", "a | ~(b & c) & d"),
        ("a NOR b ^ c | d", "~(a | b ^ c) | d"),
        ("a xnor b & c | d", "(a <-> b & c) | d"),
        ("nand nand (nor)nor~xnor", "~(~(⟨nand⟩ & ⟨nor⟩) | ~⟨xnor⟩)"),
        ("ack[ 0 ] & not[m[1][i]] or[b]", "⟨ack[0]⟩ & ~⟨m[1][i]⟩ | b"),
        ("X\u0305 & a\u0304 & X\u0305\u0305 & 0\u0305", "~X & ~a & X & ~0"),
        ("x\u0305₁ | x\u03041 | q[0]\u0305", "~x_1 | ~x1 | ~q[0]"),
        ("r\u0305u\u0305n\u0305 | run\u0305", "~run | ~run"),
        ("ā & ma\u0304ori", "⟨ā⟩ & ⟨māori⟩"),
    ],
)
def test_gates_indices_and_bars(text, meaning):
    formula = parse_formula(text)
    assert formula == parse_formula(meaning)
    assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize("notation", ["plain", "latex"])
def test_any_name_reads_back(notation):
    formula = Formula.from_postfix(["n > 0", "~or", "&", "ack_a[0]", "|", "x[i_1]", "|"])
    assert parse_formula(spell(formula.tokens, notation)) == formula


@pytest.mark.parametrize(
    "text",
    ["a nand", "(A | B)\u0305", "a[7:0]", "⟨~a⟩", "(a dontcare b)", "a dontcare b dontcare c"],
)
def test_what_only_resembles_them_is_refused(text):
    with pytest.raises(nsr.ParseError):
        parse_formula(text)


def python_text(rng, leaves):
    """Write an expression that Python and sympy can evaluate, with few brackets."""
    if leaves == 1:
        return rng.choice(["", "~"]) + rng.choice("abcd")
    name = rng.choice(["And", "Or", "Xor", "Nand", "Nor", "Xnor", "Equivalent", "Implies", "ITE"])
    count = {"Implies": 2, "ITE": 3}.get(name, rng.randint(2, 4))
    parts = [python_text(rng, rng.randint(1, leaves - 1)) for _ in range(count)]
    if rng.random() < 0.5:
        return f"{name}({', '.join(parts)})"
    text = parts[0] + "".join(rng.choice([" & ", "|", " ^ ", ">>", " >> "]) + x for x in parts[1:])
    return rng.choice(["{}", "{}", "({})", "~({})", "Not({})"]).format(text)


@pytest.mark.slow
def test_what_sympy_takes_and_prints_means_what_it_does_there():
    logic, sympy = pytest.importorskip("sympy.logic.boolalg"), pytest.importorskip("sympy")
    rng, parser = Random(0), nsr.compose("boolean").parser
    symbols = {name: sympy.Symbol(name) for name in "abcd"}
    for _ in range(60):
        text = python_text(rng, 3)
        theirs = eval(text, {**vars(logic), **symbols})
        wanted = [bool(theirs.subs(row)) for row in assignments("abcd")]
        for each in (text, str(theirs)):
            problem = parser.parse(each)
            assert [evaluate(problem.tree.labels, row) for row in assignments("abcd")] == wanted
            assert parser.parse(parser.format(problem)) == problem


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Or(And(u, v), And(u, ~v), 0)", "u & v | u & ~v | 0"),
        ("Equal(a, b, c)", "(a <-> b) & (c <-> b)"),
        ("Unequal(a, b)", "~(a <-> b)"),
        ("And(x[0,1], x[2])", "x[0][1] & x[2]"),
        ("And(a) and (b) nor (c)", "~(a & b | c)"),
        ("Equal & ite | Implies", "⟨Equal⟩ & ⟨ite⟩ | ⟨Implies⟩"),
        ("a & b >> c >> d", "a & ((b -> c) -> d)"),
    ],
)
def test_pyeda_s_functions_and_python_s_precedence(text, meaning):
    assert parse_formula(text) == parse_formula(meaning)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Implies(a, b, c)", "Implies takes 2 arguments, not 3"),
        ("ITE(a, b)", "ITE takes 3 arguments, not 2"),
        ("a or and (b)", "at least 2"),
        ("Not(a, b)", "found ','"),
        ("&(a, b)", "expected an operand"),
        ("And(a, )", "expected an operand"),
        ("And(a, b", "never closed"),
        ("equal(a, b)", "--parser code"),
        pytest.param("ITE(" * 40 + "a" + ", b, c)" * 40, "more than 5,000,000", id="doubling"),
    ],
)
def test_a_wrong_call_is_refused(text, message):
    with pytest.raises(nsr.ParseError, match=message):
        parse_formula(text)


def test_calls_need_no_recursion():
    assert parse_formula("And(a, " * 3000 + "b" + ")" * 3000).tree.height == 3000
