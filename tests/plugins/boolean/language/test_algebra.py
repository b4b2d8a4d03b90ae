from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nsr
from boolean_oracle import assignments, random_tree, value_of
from nsr.plugins.boolean.logic.evaluation import evaluate


@pytest.fixture(scope="module")
def algebra():
    return nsr.compose("boolean", parser="algebra")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("RS' + RS", "R"),
        ("u·v + u·v·w", "u·v"),
        ("A*B + A*!C", "A*(B + !C)"),
        ("A.B + A.B'.C", "A.(B + C)"),
        ("Y = (A+B)(A+C)", "A + BC"),
        ("(A + B)'(A' + B')'", "0"),
        ("A'' + A\u2033 + 1", "1"),
        ("A\u2019B + A\u2019B\u2019", "A\u2019"),
        ("A\u0305B\u0305 + A\u0305B", "A\u0305"),
        ("ĀB + AB", "B"),
        ("x\u0305₁x₂ + x\u0305_1x\u0305_{2}", "x\u0305₁"),
        ("x1'x2 + x1'x2' + x3x4", "x1' + x3x4"),
        ("ack[0]ack[1] + ack[1]ack[0]", "ack[0]·ack[1]"),
        (r"$\overline{A + B} \cdot \bar{A}$", r"\overline{A} \cdot \overline{B}"),
        ("A ⊕ B ⊕ A", "B"),
        ("A AND B OR A AND NOT B", "A"),
        ("ro + ro", "o·r"),
        ("C_in A + C_in A B", "A·C_in"),
        ("f(Cin, A) = Cin A + Cin A'", "Cin"),
        ("f(a,b,c) = Σm(1,3,7) + d(5)", "c"),
        ("f(a,b,c,d) = ∑m(1,3,5,7) + d(9-15)", "d"),
        ("f(a,b,c) = ΠM(0,2,6) · D(4)", "c"),
        ("f(a,b,c) = Σ(0-2), d(a,b,c) = Σm(3)", "a'"),
        (r"f(a,b,c) = \sum m(1, 3) + \sum d(5,7)", "c"),
        ("f(a,b,c) = sum m(1,3) + dc(5,7)", "c"),
        ("f(a,b,c) = ab + d(4,5)", "a"),
        ("AB dontcare AB'", "A"),
        ("f(a,b) = m0 + m1", "a'"),
        ("f(a,b) = Σm()", "0"),
        ("A + D(1)", "A + D"),
    ],
)
def test_the_answer_uses_the_signs_of_the_text(algebra, text, answer):
    (record,) = algebra.solve(text)
    assert (record.status, record.answer) == ("correct", answer)


def written(tree, rng, binding=0):
    if not isinstance(tree, tuple):
        return f" {tree:d}" if isinstance(tree, bool) else tree
    own = {"or": 1, "xor": 2, "and": 3, "not": 4}[tree[0]]
    parts = [written(child, rng, own) for child in tree[1:]]
    signs = {"or": ["+", " + "], "xor": ["⊕"], "and": ["", "", " ", "·", "*"], "not": [""]}
    text = rng.choice(signs[tree[0]]).join(parts) + "'" * (tree[0] == "not")
    return f"({text})" if own < binding else text


def test_operators_bind_as_the_oracle_has_them_and_answers_read_back():
    algebra = nsr.compose("boolean", parser="algebra", options={"algebra.guess": True})
    rng, names = Random(0), ("A", "b", "x1", "E")
    for _ in range(200):
        tree = random_tree(rng, rng.randint(1, 9), names, ("and", "and", "or", "xor"))
        text = written(tree, rng).replace("0 ", "0·").replace("1 ", "1·").replace("·+", "+")
        text = text.replace("··", "·")
        (record,) = algebra.solve(text)
        for each in (text, record.answer):
            labels = algebra.parser.parse(each).tree.labels
            assert all(evaluate(labels, row) == value_of(tree, row) for row in assignments(names))


@pytest.mark.parametrize(("form", "listed"), [("Σm({}) + d({})", 1), ("ΠM({})·D({})", 0)])
def test_the_first_variable_is_the_most_significant_bit(algebra, form, listed):
    rng = Random(0)
    for _ in range(30):
        values = rng.choices([0, 1, None], k=16)
        lists = (
            ",".join(str(row) for row, each in enumerate(values) if each == value)
            for value in (listed, None)
        )
        (record,) = algebra.solve("F(w,x,y,z) = " + form.format(*lists))
        labels = algebra.parser.parse(record.answer).tree.labels
        for row, value in zip(assignments("wxyz"), values, strict=True):
            assert value in (None, evaluate(labels, row))


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", 1, "is empty"),
        ("AB + ", 5, "expected an operand after '+'"),
        ("(A + B", 1, "never closed"),
        ("A + 10", 5, "neither 0 nor 1"),
        ("x'1", 3, "after the whole name"),
        ("A\u0305+\u0305B\u0305", 4, "a bar can stand only on a name"),
        ("A^{c}", 2, "unexpected '^{'"),
        ("a && b", 3, "--parser code"),
        ("AB = BA", 4, "an equation"),
        ("A + B = B", 7, "give one expression"),
        ("f(a,a) = a", 5, "declared twice"),
        ("f(a,b) = c", 10, "not one of the variables a, b"),
        ("f(a,b) = Σm(1,4)", 15, "no row 4"),
        ("f(a,b) = Σm(01,11)", 13, "a decimal row"),
        ("f(a,b) = Σm(1) + d(1)", 13, "both a minterm and a don't-care"),
        ("f(a,b) = Σm(1), d(b,a) = Σm(2)", 19, "the same order"),
        ("f(c,d) = c + d(1)", 14, "write d·1 for a product"),
        ("ab + d(4,5)", 4, "needs the variables in order"),
        ("Σm(0-99999999999)", 4, "more than 2,000,000 literals"),
    ],
)
def test_errors_have_a_place_and_a_cause(algebra, text, column, message):
    with pytest.raises(nsr.ParseError) as caught:
        algebra.parser.parse(text)
    assert caught.value.column == column
    assert message in caught.value.message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("AB + Cin(A + B)", "algebra.words"),
        ("en·a + en'·b", "algebra.words"),
        ("clk d + clk'", "algebra.words"),
        ("in1 + in2'", "algebra.words"),
        ("rst_n + a", "algebra.words"),
        ("Σm(1,3,5,7)", "f(A, B, C)"),
        ("m0 + m1", "may be minterms"),
        ("p v q", "may be an operator"),
        ("f(a,b,c) = a nand b nand c", "add brackets"),
    ],
)
def test_a_doubtful_text_is_refused_unless_a_guess_is_asked_for(algebra, text, advice):
    (record,) = algebra.solve(text)
    assert record.status == "invalid"
    assert advice in record.reason
    guessing = nsr.compose("boolean", parser="algebra", options={"algebra.guess": True})
    assert guessing.solve(text)[0].status == "correct"


@pytest.mark.parametrize(
    "text", ["A'BC + AB'C + ABC + zyx", "RS' + RS", "A·B + CD", "AB·CD + EF", "(a nor b) nor c"]
)
def test_a_plain_product_is_read(algebra, text):
    assert algebra.solve(text)[0].status == "correct"


def test_whole_words_can_be_names():
    pipeline = nsr.compose("boolean", parser="algebra", options={"algebra.words": True})
    assert pipeline.solve("en clk' + en clk' rst_n")[0].answer == "clk'·en"


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*"()[]{}+·'!_=,01adm \u0305₁Σ", "f(a,d)=", "m(1,2)", " or ", r"\bar"]),
        max_size=9,
    ).map("".join)
)
def test_any_text_is_answered_so_that_it_reads_back_or_is_refused(algebra, text):
    try:
        problem = algebra.parser.parse(text)
    except nsr.ParseError:
        return
    answer = algebra.parser.load_answer(algebra.parser.dump_answer(problem, text), text)
    assert algebra.task.same_answer(problem, problem, answer)
    assert algebra.parser.parse(algebra.parser.format(problem)) == problem


def test_nesting_needs_no_recursion(algebra):
    assert algebra.solve("(" * 3000 + "A" + ")'" * 3000)[0].answer == "A"
