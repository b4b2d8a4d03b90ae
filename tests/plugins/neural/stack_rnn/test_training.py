from itertools import compress
from random import Random
from types import SimpleNamespace

import pytest
import torch
from fixtures import dyck

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from nsr.plugins.neural.models.stack_rnn import examples, training
from stack_machines import expressions, network_of, right_table, value_of

TINY = {"stack-rnn.examples": 200, "stack-rnn.batch": 8, "stack-rnn.length": 12}


@pytest.fixture(scope="module")
def boolean():
    return nsr.compose("boolean").task


def learns(task, folder, check):
    """A training this short can fail, and which seeds do depends on the processor."""
    options = {"examples": 3000, "length": 14, "batch": 64, "hidden": 64, "states": 128}
    options = {f"stack-rnn.{key}": value for key, value in options.items()}
    for seed in range(4):
        out = folder / f"{seed}.safetensors"
        figures = nsr.train(task, "stack-rnn", out, steps=1200, seed=seed, options=options)
        own = {"stack-rnn.checkpoint": out}
        if check(nsr.compose(task, solver="stack-rnn", options=own)):
            return figures
    pytest.fail("no seed learned the task")


@pytest.mark.slow
def test_it_finds_two_kinds_of_bracket_and_ends_early_and_certified(tmp_path):
    figures = learns(dyck.KindsMatch, tmp_path, lambda pipeline: nsr.certify(pipeline).holds)
    assert (figures["labels"], figures["pushes"], figures["pops"]) == ("final", "( [", ") ]")
    assert figures["steps"] == figures["curve"][-1]["step"] < 1200


@pytest.mark.slow
def test_it_writes_answers_far_longer_than_it_saw_and_ends_them_itself(tmp_path):
    def closes(pipeline):
        records = pipeline.solve(["([" * 200 + "[]", "[()]"])
        return [each.answer for each in records] == ["])" * 200, ""]

    assert learns(dyck.CloseDyck, tmp_path, closes)["pops"] == ") [BLANK] ]"


@pytest.mark.parametrize(
    ("task", "pushes", "pops"),
    [
        ("solve-equation", "(", ")"),
        ("stack-manipulation", "0134", "2[BLANK]"),
        (dyck.IsDyck, "([", ")]"),
        (dyck.CloseDyck, "([", ")[BLANK]]"),
        (dyck.TwoBrackets, "([MAX", ")]"),
    ],
)
def test_the_right_actions_are_among_those_tried(task, pushes, pops):
    tried = actions_tried(task)
    assert (pushes, pops) in tried
    assert len(tried) <= 5
    assert tried[-1] == ("", "")


@pytest.mark.parametrize("task", ["flat-arithmetic", "missing-duplicate", "permutations"])
def test_no_stack_is_tried_where_no_tokens_pair_up(task):
    assert actions_tried(task) == [("", "")]


def actions_tried(name):
    task, options = nsr.compose(name).task, examples.StackRnnTrainingOptions(examples=300)
    grammar = Grammar(task.grammar()) if isinstance(task, nsr.Grammatical) else None
    pool = examples.gather_examples(task, grammar, options, SimpleNamespace(seed=0, problems=None))
    return [
        tuple("".join(compress(pool.tokens, row == move)) for move in (1, -1))
        for row in training._actions_to_try(task, pool, 0)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["product", "relu"])
@pytest.mark.parametrize("stop", [7, 17])
def test_an_interrupted_training_ends_with_the_same_weights(cell, stop, tmp_path):
    def interrupt(done, total, figures):
        if done == stop:
            raise KeyboardInterrupt

    def train(name, **more):
        options = TINY | {"stack-rnn.save_seconds": 0, "stack-rnn.cell": cell}
        nsr.train("boolean", "stack-rnn", tmp_path / name, steps=20, options=options, **more)
        return Checkpoint.load(tmp_path / name).tensors

    whole = train("whole")
    with pytest.raises(KeyboardInterrupt):
        train("resumed", on_progress=interrupt)
    assert all(torch.equal(whole[name], each) for name, each in train("resumed").items())


def test_drawn_expressions_keep_to_the_range_and_have_true_labels(boolean):
    grammar = Grammar(boolean.grammar())
    sampler, rng, depths = Sampler(grammar, depth=2, length=15), Random(0), set()
    for tokens, value, inner in (sampler.draw(rng) for _ in range(300)):
        assert len(tokens) <= 15
        assert (str(grammar.values[value]) == "true") == value_of(tokens)
        opened, expected = [], {}
        for position, token in enumerate(tokens):
            opened += [position] * (token == "(")
            depths.add(len(opened))
            if token == ")":
                expected[position] = value_of(tokens[opened.pop() : position + 1])
        assert {at: str(grammar.values[each]) == "true" for at, each in inner.items()} == expected
    assert depths == {0, 1, 2}


def test_every_short_expression_can_be_drawn(boolean):
    sampler, rng = Sampler(Grammar(boolean.grammar()), depth=5, length=4), Random(0)
    drawn = {tuple(sampler.draw(rng).tokens) for _ in range(2000)}
    assert drawn == {tokens for tokens, _ in expressions(4)}


@pytest.mark.parametrize(
    ("depth", "length", "learns"), [(3, 7, True), (2, 40, False), (3, 6, False)]
)
def test_mistakes_are_learned_only_within_the_training_range(boolean, depth, length, learns):
    table = right_table(deepest=3)
    table[(False, True, False, 2), "(", None] = (False, True, True, 3)
    network, config = network_of(table)
    config.trained_range = {"depth": (0, depth), "length": (1, length)}
    pool = examples.Examples([examples.Example(config.tokens, ("true",), {0: ("false",)})])
    rows = training._mistakes(boolean, Grammar(boolean.grammar()), network, config, pool)
    assert bool(len(rows)) == learns


def test_a_problem_is_learned_with_its_subtrees_and_their_values():
    pipeline = nsr.compose("arithmetic")
    problem = pipeline.parser.parse("((1+2)*(1+2))")
    (whole,) = examples._reader(pipeline.task, examples.StackRnnTrainingOptions())(problem)
    assert (whole.answer, whole.inner) == (("4",), {})
    options = examples.StackRnnTrainingOptions(labels="steps")
    found = examples._reader(pipeline.task, options)(problem)
    assert ["".join(each.tokens) for each in found] == ["(1+2)", "(1+2)", "((1+2)*(1+2))"]
    assert found[-1].inner == {5: ("3",), 11: ("3",), 12: ("4",)}


def test_a_task_without_a_grammar_trains_and_is_checked_by_height(toys, tmp_path):
    out = tmp_path / "sums.safetensors"
    with pytest.raises(nsr.NsrError, match="no problem within"):
        nsr.train("sums", "stack-rnn", out, steps=8, options=TINY, registry=toys)
    options = TINY | {"stack-rnn.labels": "steps"}
    nsr.train("sums", "stack-rnn", out, steps=8, options=options, registry=toys)
    options = {"stack-rnn.checkpoint": out}
    pipeline = nsr.compose("sums", solver="stack-rnn", options=options, registry=toys)
    certificate = nsr.certify(pipeline, height=1)
    assert (certificate.scope, certificate.holds) == ("height", False)
    assert {record.status for record in certificate.examples} == {"wrong"}
    with pytest.raises(nsr.NsrError, match="has no grammar"):
        nsr.train("sums", "stack-rnn", out, options={"stack-rnn.data": "grammar"}, registry=toys)


def test_a_network_that_lacks_a_token_is_not_certified(tmp_path):
    out = tmp_path / "few.safetensors"
    nsr.train("boolean", "stack-rnn", out, steps=4, items=["true & false", "true"])
    pipeline = nsr.compose("boolean", solver="stack-rnn", options={"stack-rnn.checkpoint": out})
    certificate = nsr.certify(pipeline)
    assert (certificate.holds, "has no token for" in certificate.undecided) == (False, True)
