import statistics

import pytest
import sympy

import nsr
from boolean_oracle import read_plain, values_of
from nsr.plugins.boolean import Formula
from nsr.plugins.boolean.data.formulas import MAX_DEPTHS
from nsr.plugins.boolean.logic.evaluation import evaluate
from nsr.plugins.boolean.logic.formula import MAX_LENGTH
from nsr.plugins.boolean.task import BooleanOptions, BooleanTask
from support import word


def generate(n, seed=0, **options):
    named = {f"boolean.{key}": value for key, value in options.items()}
    return list(nsr.generate("boolean", n, seed=seed, options=named))


@pytest.mark.slow
@pytest.mark.parametrize("sampler", MAX_DEPTHS)
@pytest.mark.parametrize("negation", [False, True])
@pytest.mark.parametrize("depth", [0, 1, 2, 3, 7])
def test_depth_is_exact_and_sympy_agrees_with_the_labels(sampler, negation, depth):
    items = generate(30, sampler=sampler, negation=negation, depth=depth)
    for item in items:
        nesting = [
            item.text[:i].count("(") - item.text[:i].count(")") for i in range(len(item.text))
        ]
        assert max(nesting) == item.measures["depth"] == depth
        assert item.label == word(sympy.parse_expr(item.text))
    if depth:
        assert any("~" in item.text for item in items) == negation


@pytest.mark.slow
@pytest.mark.parametrize(
    ("depth", "paper"), [(6, 87), (9, 351), (12, 1483), (15, 6267), (18, 26409)]
)
def test_median_length_is_within_15_percent_of_the_papers(depth, paper):
    lengths = [len(item.problem.tokens) for item in generate(60, depth=depth)]
    assert statistics.median(lengths) == pytest.approx(paper, rel=0.15)


@pytest.mark.slow
def test_every_shape_of_depth_3_occurs():
    assert len({item.problem.tree.arities for item in generate(20_000, depth=3)}) >= 20


@pytest.mark.parametrize("negation", [False, True])
def test_a_deepest_leaf_decides_and_labels_are_balanced(negation):
    items = generate(400, sampler="deepest-leaf", depth=12, negation=negation)
    assert 170 <= sum(item.label == "true" for item in items) <= 230
    for item in items[:60]:
        tokens = list(item.problem.tokens)
        deepest = [
            i
            for i, token in enumerate(tokens)
            if token in ("true", "false") and tokens[:i].count("(") - tokens[:i].count(")") == 12
        ]
        flipped = ["".join([*tokens[:i], "~", *tokens[i:]]) for i in deepest]
        assert len(deepest) == 2
        assert any(word(sympy.parse_expr(text)) != item.label for text in flipped)


def test_a_problem_depends_on_seed_and_position_alone():
    texts = [item.text for item in generate(20)]
    assert [item.text for item in generate(5)] == texts[:5]
    assert not set(texts) & {item.text for item in generate(20, seed=1)}


@pytest.mark.slow
@pytest.mark.parametrize("sampler", MAX_DEPTHS)
def test_the_deepest_allowed_problem_fits_and_a_deeper_one_is_refused(sampler):
    (item,) = generate(1, sampler=sampler, depth=MAX_DEPTHS[sampler], negation=True)
    assert len(item.text) <= MAX_LENGTH
    for depth in (MAX_DEPTHS[sampler] + 1, 10**30):
        with pytest.raises(nsr.NsrError, match="would pass the limit"):
            generate(1, sampler=sampler, depth=depth)


@pytest.mark.slow
@pytest.mark.parametrize(("negation", "size"), [(None, 182_712), (False, 81_610)])
def test_the_domain_has_every_tree_once(negation, size):
    task = BooleanTask(BooleanOptions(negation=negation))
    trees = [formula.tree for formula in task.domain(3)]
    assert len(trees) == len(set(trees)) == task.domain_size(3) == size
    assert max(tree.height for tree in trees) == 3


def test_only_the_right_constant_is_correct():
    task = BooleanTask()
    for problem in task.domain(2):
        value = bool(sympy.parse_expr(str(problem)))
        assert evaluate(problem.tree.labels) == value
        assert task.grade(problem, Formula.constant(value)).correct
        assert not task.grade(problem, Formula.constant(not value)).correct
        assert task.grade(problem, problem).correct == (len(problem.tree) == 1)


def test_a_bare_bool_is_not_silently_graded():
    with pytest.raises(TypeError, match=r"Formula.constant\(True\)"):
        BooleanTask().grade(Formula.constant(True), True)


@pytest.mark.parametrize("sampler", MAX_DEPTHS)
def test_generating_with_variables(sampler):
    items = generate(40, sampler=sampler, depth=4, variables=4)
    leaves = {label for item in items for label in item.problem.tree.labels} - set("&|")
    assert leaves == {"true", "false", *"ABCD", "~A", "~B", "~C", "~D"}
    for item in items:
        assert item.measures["depth"] == item.measures["height"] == 4
        assert values_of(read_plain(item.text), "ABCD") == values_of(read_plain(item.label), "ABCD")
