"""The shipped network."""

import random

import pytest
import torch

import nsr
from boolean_oracle import literals_in, random_tree, read_plain, typed, values_of
from nsr.core.pipeline.guard import Guard
from nsr.plugins.boolean.solvers.rewriter.proof import check_steps


def compose(*strategies, **options):
    return nsr.compose("boolean", solver="rewriter", strategies=strategies, options=options)


def network_of(pipeline):
    solver = pipeline.solver
    while isinstance(solver, nsr.Strategy):
        solver = solver.inner
    return solver


@pytest.fixture(scope="module")
def recursive():
    return compose("ast-recursive")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("(A & B) | (A & ~B)", "A"),
        ("rain and wind and rain and true", "rain & wind"),
        ("(p -> q) & p", "p & q"),
        ("x10 ^ x2 ^ x10", "x2"),
        ("(d <-> b) | (d ^ b)", "true"),
        ("~~~z", "~z"),
        ("z", "z"),
        ("A ^ B ^ C ^ D ^ A ^ B ^ C", "D"),
        ("1 & ~(0 | 1)", "false"),
        ("A&C | A&D | B&C | B&D", "(A | B) & (C | D)"),
    ],
)
def test_it_simplifies_what_users_type(recursive, text, answer):
    (record,) = recursive.solve([text])
    assert (record.answer, record.status, record.marks) == (answer, "correct", ())


@pytest.mark.slow
def test_it_is_right_on_any_expression_of_three_variables(recursive):
    rng, names = random.Random(0), ("wet", "x10", "x2")
    trees = [random_tree(rng, rng.randint(1, 40), names) for _ in range(150)]
    records = recursive.solve([typed(tree, rng) for tree in trees])
    for tree, record in zip(trees, records, strict=True):
        assert values_of(read_plain(record.answer), names) == values_of(tree, names)
        assert literals_in(record.answer) == literals_in(record.expected)


@pytest.mark.slow
def test_four_variables_at_depth_nine():
    pipeline = compose("ast-recursive", **{"boolean.variables": 4, "boolean.depth": 9})
    records = pipeline.solve(pipeline.generate(200, seed=5))
    hard = [record for record in records if literals_in(record.expected) >= 3]
    for part, target in ((records, 0.9), (hard, 0.75)):
        assert sum(bool(each.details.get("minimal")) for each in part) >= target * len(part) > 0


@pytest.mark.slow
def test_every_step_of_two_variables_is_right(recursive):
    proof = check_steps(network_of(recursive), 2, lambda *progress: None)
    assert (proof.counterexamples, proof.undecided, proof.details["formulas"]) == ([], None, 16)


def test_the_answer_comes_from_the_weights_and_not_from_the_probe():
    pipeline = compose()
    model = network_of(pipeline).model
    torch.nn.init.constant_(model.probe.weight, torch.nan)
    assert pipeline.solve(["(A & B) | (A & C)"])[0].answer == "A & (B | C)"
    torch.nn.init.zeros_(model.widen.weight)
    assert pipeline.solve(["(A & B) | (A & C)"])[0].status != "correct"


def test_five_variables_are_refused_and_then_split_into_cases(recursive):
    text = "A & B & C & D & E | A"
    (alone,), (split,) = compose().solve([text]), recursive.solve([text])
    assert (alone.status, alone.code) == ("unsupported", nsr.VOCABULARY_REFUSAL)
    assert (split.answer, split.marks) == ("A", ("case-split",))


@pytest.mark.parametrize(
    "text", ["(A & true) | B", "A | ~(B & C)", "(A ^ B) & C", "A" + " & B" * 20]
)
def test_operands_that_cannot_be_shortest_are_marked(text):
    assert compose().solve([text])[0].marks == ("beyond-training",)


def test_a_sample_does_not_depend_on_its_batch():
    pipeline = compose(**{"rewriter.temperature": 3})
    texts = ("A ^ B", "(A & B) ^ (C | D)", "(A | B) & (A | B)")
    requests = [nsr.Request(pipeline.parser.parse(each), item=each) for each in texts]
    together = [attempt.reply for attempt in pipeline.solver.solve(requests)]
    assert together == [pipeline.solver.solve([each])[0].reply for each in requests]


@pytest.mark.parametrize(
    ("strategies", "options"),
    [
        (["ast-recursive"], {"ast-recursive.height": 2}),
        (["ast-recursive", "verified"], {}),
        ([], {"rewriter.temperature": 1}),
    ],
)
def test_the_proof_is_not_claimed_for_other_pipelines(strategies, options):
    pipeline = compose(*strategies, **options)
    around, solver = [], pipeline.solver
    while isinstance(solver, nsr.Strategy):
        around += [] if isinstance(solver, Guard) else [solver]
        solver = solver.inner
    assert solver.prove(around, lambda *progress: None) is None
