import re
from collections import Counter
from functools import cache

import pytest

import nsr


def generate(n, **options):
    named = {f"arithmetic.{key}": value for key, value in options.items()}
    return list(nsr.generate("arithmetic", n, options=named))


@cache
def suite_shapes(length):
    """The chance of each shape in the suite's generate_one_expression_and_result."""
    if length < 5:
        return {("d", "-d", "(d)", "(-d)")[length - 1]: 1}
    return {
        f"({left}o{right})": p * q / (length - 4)
        for split in range(1, length - 3)
        for left, p in suite_shapes(split).items()
        for right, q in suite_shapes(length - 3 - split).items()
    }


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 6, 7, 8, 9, 40, 500])
def test_a_problem_has_its_length_and_pythons_value(length):
    for item in generate(20, length=length):
        assert len(item.text) == item.measures["length"] == length
        assert item.problem.tokens == list(item.text)
        assert item.label == eval(item.text) % 5


def test_the_distribution_is_the_suites():
    texts = [item.text for item in generate(3000, length=10)]
    shapes = Counter(re.sub(r"(?<=[d)])[-+*]", "o", re.sub(r"\d", "d", text)) for text in texts)
    assert {k: n / 3000 for k, n in shapes.items()} == pytest.approx(suite_shapes(10), abs=0.025)
    for pattern, choices in ((r"(?<=[\d)])[-+*]", "+-*"), (r"\d", "01234")):
        found = Counter(re.findall(pattern, " ".join(texts)))
        shares = [found[each] / found.total() for each in choices]
        assert shares == pytest.approx([1 / len(choices)] * len(choices), abs=0.025)


def test_drawing_by_depth():
    for item in generate(30, depth=12):
        assert item.measures["depth"] == 12
        assert item.label == eval(item.text) % 5
    with pytest.raises(nsr.NsrError, match="only one"):
        generate(1, depth=2, length=9)


@pytest.mark.parametrize(
    "text", ["1+2*3", "1-2-3", "-(1+2)*--3", "2*-(3)", "((4))", "(-3+1)", "3 - -2", "-(-1)-(-2)"]
)
def test_other_writing_keeps_its_value(text):
    right = eval(text) % 5
    items = [nsr.Item(text, reply=f"The answer is {each}.") for each in (right, (right + 1) % 5)]
    assert [each.status for each in nsr.grade("arithmetic", items)] == ["correct", "wrong"]


@pytest.mark.parametrize("text", ["12+1", "5", "1.0", "2(3)", "2**2", "1/2"])
def test_what_is_outside_the_task_is_invalid(text):
    assert nsr.compose("arithmetic").solve([text])[0].status == "invalid"
