import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsr
from nsr.plugins.strategies.waves import Reduction


def recursive(toys, **options):
    return nsr.compose("sums", strategies=["ast-recursive"], options=options, registry=toys)


def batches(pipeline):
    adder = pipeline.solver.inner.inner.inner
    return [[str(request.problem) for request in batch] for batch in adder.batches]


def naive_wave(node, height, found):
    """Replace the largest subtrees within the height, recursively, on (label, children) pairs."""
    tree = flat(node)
    if not node[1]:
        return node
    if tree.height <= height:
        found.append(tree)
        return ("0", ())
    return (node[0], [naive_wave(child, height, found) for child in node[1]])


def flat(node):
    return nsr.Tree.node(node[0], *map(flat, node[1]))


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_the_plan_equals_repeated_naive_replacement(toys, seed, height):
    tree = nsr.compose("sums", registry=toys).task.generate(Random(seed), 6).tree
    node = tree.fold(lambda label, children: (label, children))
    reduction = Reduction(tree, height)
    assert len(reduction.waves) == math.ceil(6 / height)
    for roots in reduction.waves:
        expected = []
        node = naive_wave(node, height, expected)
        assert [nsr.Tree(*reduction.subtree(root)) for root in roots] == expected
        for root in roots:
            reduction.replace(root, nsr.Tree.node("0"))


def test_one_batch_a_wave_and_equal_subtrees_asked_once(toys):
    pipeline = recursive(toys)
    records = pipeline.solve(["[[1 1] [1 1] [0 2]]", "[[[1 1] 2] 1]", "2"])
    assert batches(pipeline) == [["[1 1]", "[0 2]", "2"], ["[2 2 2]", "[2 2]"]]
    assert [(r.answer, r.calls, r.details["waves"]) for r in records] == [
        (0, 3, 2),
        (2, 2, 3),
        (2, 1, 1),
    ]
    assert pipeline.calls == 5


@pytest.mark.parametrize("slip", [0, 0.2])
def test_a_record_is_the_same_as_if_solved_alone(toys, slip):
    pipeline = recursive(toys, **{"adder.slip": slip})
    items = list(pipeline.generate(20))
    for item, record in zip(items, pipeline.solve(items), strict=True):
        before = pipeline.calls
        assert pipeline.solve([item]) == [record]
        assert pipeline.calls - before == record.calls


def test_a_sampling_solver_draws_anew_for_each_equal_subtree(toys):
    pipeline = recursive(toys, **{"adder.slip": 0.5})
    (record,) = pipeline.solve("[" + "[1 1]" * 30 + "]")
    first, (second,) = batches(pipeline)
    assert (first, record.calls) == (["[1 1]"] * 30, 31)
    assert set(second) >= set("012")


@pytest.mark.parametrize(
    ("options", "waves"),
    [
        ({}, 8),
        ({"adder.height": 3}, 3),
        ({"adder.height": None}, 2),
        ({"ast-recursive.height": 8}, 1),
    ],
)
def test_the_height_is_the_option_or_the_solvers_or_4(toys, options, waves):
    (record,) = recursive(toys, **options).solve("[" * 8 + "1" + " 1]" * 8)
    assert (record.status, record.details["waves"]) == ("correct", waves)


@pytest.mark.parametrize(("fault", "status"), [("refuses", "unsupported"), ("crashes", "error")])
def test_a_failed_subtree_fails_its_problem_alone_and_says_where(toys, fault, status):
    pipeline = recursive(toys, **{f"adder.{fault}": "[2 0]"})
    bad, good = pipeline.solve(["[1 [[1 1] 0] 1]", "[[1 1] 1]"])
    assert (bad.status, good.status) == (status, "correct")
    assert bad.reason.startswith("wave 2, subtree [2 0] (leaves 2 to 4 of the problem): ")


def test_the_trace_shows_the_waves(toys):
    pipeline = recursive(toys)
    (record,) = pipeline.solve("[[1 1] [1 1]]", trace=True)
    assert record.trace == (
        nsr.Step("wave 1: 2 subtrees", (nsr.Step("[1 1] => 2  (2 times)"),)),
        nsr.Step("wave 2: 1 subtree", (nsr.Step("[2 2] => 1"),)),
    )
    assert pipeline.solve("[1 1]")[0].trace == ()
