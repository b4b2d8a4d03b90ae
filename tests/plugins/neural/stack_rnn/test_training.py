from random import Random

import pytest
import torch

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from nsr.plugins.neural.models.stack_rnn import examples, training
from stack_machines import expressions, network_of, right_table, value_of

TINY = {"stack-rnn.examples": 200, "stack-rnn.batch": 8, "stack-rnn.length": 12}


@pytest.fixture(scope="module")
def boolean():
    return nsr.compose("boolean").task


@pytest.mark.slow
def test_it_learns_the_stack_and_ends_certified(tmp_path):
    """A training this short can fail, and which seeds do depends on the processor."""

    def succeeds(seed):
        out = tmp_path / f"{seed}.safetensors"
        figures = nsr.train("boolean", "stack-rnn", out, steps=700, seed=seed, options=options)
        pipeline = nsr.compose("boolean", solver="stack-rnn", options={"stack-rnn.checkpoint": out})
        return (figures["pushes"], figures["pops"]) == ("(", ")") and nsr.certify(pipeline).holds

    options = {"stack-rnn.examples": 3000, "stack-rnn.length": 16, "stack-rnn.batch": 64}
    assert any(map(succeeds, range(1, 6)))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [7, 17])
def test_an_interrupted_training_ends_with_the_same_weights(stop, tmp_path):
    def interrupt(done, total, figures):
        if done == stop:
            raise KeyboardInterrupt

    def train(name, **more):
        options = TINY | {"stack-rnn.save_seconds": 0}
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
    problems, options = [pipeline.parser.parse("((1+2)*(1+2))")], examples.StackRnnTrainingOptions
    (whole,) = examples.from_problems(pipeline.task, problems, options(labels="final"))
    assert (whole.answer, whole.inner) == (("4",), {})
    found = examples.from_problems(pipeline.task, problems, options())
    assert ["".join(each.tokens) for each in found] == ["(1+2)", "(1+2)", "((1+2)*(1+2))"]
    assert found[-1].inner == {5: ("3",), 11: ("3",), 12: ("4",)}


def test_a_task_without_a_grammar_trains_and_is_checked_by_height(toys, tmp_path):
    out = tmp_path / "sums.safetensors"
    nsr.train("sums", "stack-rnn", out, steps=8, options=TINY, registry=toys)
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
