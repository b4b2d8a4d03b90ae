import json
from random import Random

import pytest
import torch

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint, load_network
from nsr.plugins.neural.machines.machine import run
from nsr.plugins.neural.models.stack_rnn.network import (
    ARCHITECTURE,
    Config,
    NetworkMachine,
    StackRnn,
)
from stack_machines import expressions
from support import ROOT

REGULAR = ["parity", "even-pairs", "cycle-navigation", "flat-arithmetic"]
PROVED = ["boolean", "arithmetic", "solve-equation", *REGULAR]
TRAINED = ROOT / "plugins/neural/models/stack_rnn/trained"


@pytest.fixture(scope="module")
def boolean():
    return nsr.compose("boolean", solver="stack-rnn")


@pytest.mark.parametrize("task", PROVED)
def test_the_shipped_networks_are_certified(cli, task):
    result = cli("certify", "--task", task, "--solver", "stack-rnn", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["scope"], found["counterexample"]) == (0, "all", None)
    assert found["smallest_margin"] > 1e-6
    recipe = Checkpoint.load(TRAINED / f"{task}.safetensors").header.recipe
    assert (recipe["labels"], recipe["length"]) == ("final", 40)


@pytest.mark.parametrize(("task", "plugin"), [("boolean", "boolean"), ("arithmetic", "tree_tasks")])
def test_the_networks_of_the_last_release_are_still_certified(task, plugin):
    options = {"stack-rnn.checkpoint": ROOT / f"plugins/{plugin}/stack-rnn.safetensors"}
    assert nsr.certify(nsr.compose(task, solver="stack-rnn", options=options)).holds


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"boolean.sampler": "deepest-leaf", "boolean.depth": 1000, "boolean.negation": True},
        {"boolean.depth": 18},
        *({f"{task}.length": "41-500"} for task in PROVED[1:]),
        {"reverse.length": "41-5000"},
        {"stack-manipulation.length": "41-5000"},
    ],
)
def test_it_is_right_far_beyond_its_training(options):
    task = next(iter(options)).partition(".")[0]
    pipeline = nsr.compose(task, solver="stack-rnn", options=options)
    records = pipeline.solve(pipeline.generate(8))
    assert {(each.status, each.marks) for each in records} == {("correct", ("beyond-training",))}


def test_it_reads_the_tokens_as_written(boolean):
    (record,) = boolean.solve(["((true)) | false & ~~true & true"])
    assert (record.answer, record.input_tokens, record.marks) == ("true", 13, ())


def test_it_agrees_with_python_and_keeps_the_certified_margin(boolean):
    cases = expressions(6)
    records = boolean.solve([" ".join(tokens) for tokens, _ in cases])
    assert [each.answer for each in records] == [str(value).lower() for _, value in cases]
    assert min(each.margin for each in records) >= nsr.certify(boolean).smallest_margin


def test_it_refuses_tokens_that_it_never_met(boolean):
    records = boolean.solve(["a & true", "true ^ false"])
    assert [(each.status, each.code) for each in records] == [("unsupported", "vocabulary")] * 2


@pytest.mark.parametrize(
    "path", [TRAINED / "boolean.safetensors", ROOT / "plugins/boolean/stack-rnn.safetensors"]
)
def test_but_for_rounding_solving_computes_what_training_did(path):
    """Random tokens also pop an empty stack, and outgrow any small one."""
    network, config = load_network(path, ARCHITECTURE, "boolean", Config, StackRnn)
    network.double().rounds.fill_(False)
    machine, rng = NetworkMachine(network, config), Random(0)
    rows = [rng.choices(range(len(config.tokens)), k=30) for _ in range(100)]
    with torch.no_grad():
        batched = network.answer(network(torch.tensor(rows).T).states[-1]).argmax(1).tolist()
    assert [run(machine, [config.tokens[n] for n in row])[0] for row in rows] == batched


def test_the_record_shows_brackets_that_the_parser_added():
    pipeline = nsr.compose("arithmetic", solver="stack-rnn")
    added, written = pipeline.solve(["1+2*3", "(1 + (2*3))"])
    assert added.details["read_as"] == "(1+(2*3))"
    assert "read_as" not in written.details


def test_it_writes_one_token_for_each_blank_and_can_write_none():
    (reverse,) = nsr.compose("reverse", solver="stack-rnn").solve("0010111")
    assert (reverse.answer, reverse.output_tokens) == ("1110100", 7)
    records = nsr.compose("stack-manipulation", solver="stack-rnn").solve(["1222", "10224"])
    assert [(each.answer, each.status) for each in records] == [("", "correct"), ("1", "correct")]
