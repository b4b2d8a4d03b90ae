import json
from random import Random

import pytest
import torch

import nsr
from nsr.plugins.neural.devices import seeded
from nsr.plugins.neural.machines import proof
from nsr.plugins.neural.machines.drawing import TableMachine
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import KEEP, POP, PUSH, run
from nsr.plugins.neural.machines.proof import Search
from nsr.plugins.neural.models.stack_rnn.network import NetworkMachine, StackRnn
from stack_machines import (
    START,
    TOKENS,
    config,
    expressions,
    network_of,
    pipeline_of,
    right_table,
    saved,
    set_actions,
    value_of,
)
from support import flags

CERTIFY = ("certify", "--task", "boolean", "--solver", "stack-rnn")
LONGEST = 7


@pytest.fixture(scope="module")
def task():
    return nsr.compose("boolean").task


def refuted(pipeline):
    """Give the counterexample's tokens, having seen that the solver really gets it wrong."""
    certificate = nsr.certify(pipeline)
    assert (certificate.holds, certificate.scope) == (False, "all")
    tokens = pipeline.parser.parse(certificate.counterexample).tokens
    (record,) = pipeline.solve([certificate.counterexample])
    assert (record.status, record.answer) == ("wrong", "false" if value_of(tokens) else "true")
    return tokens


def test_a_right_network_is_certified(tmp_path):
    certificate = nsr.certify(pipeline_of(*network_of(right_table()), tmp_path))
    assert (certificate.holds, certificate.scope, certificate.counterexample) == (True, "all", None)
    assert certificate.smallest_margin == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("task_name", ["boolean", "arithmetic"])
def test_an_untrained_network_fails(task_name, tmp_path):
    out = tmp_path / "untrained.safetensors"
    nsr.train(task_name, "stack-rnn", out, steps=0, options={"stack-rnn.examples": 200})
    pipeline = nsr.compose(task_name, solver="stack-rnn", options={"stack-rnn.checkpoint": out})
    certificate = nsr.certify(pipeline)
    assert not certificate.holds
    assert pipeline.solve([certificate.counterexample])[0].status == "wrong"


def test_one_spoiled_transition_is_found(cli, tmp_path):
    table = right_table()
    table[(True, False, False, 0), ")", (False, True, True, 0)] = START
    options = saved(*network_of(table), tmp_path)
    assert len(refuted(nsr.compose("boolean", solver="stack-rnn", options=options))) == 6

    as_json, as_text = (cli(*CERTIFY, *flags(options), *extra) for extra in (["--json"], []))
    assert (as_json.exit_code, as_text.exit_code) == (1, 1)
    assert json.loads(as_json.stdout)["counterexample"] == "~(true | false)"
    assert "~(true | false) => true, not false" in as_text.stdout


@pytest.mark.slow
def test_an_error_past_depth_50_is_found(tmp_path):
    table = right_table(deepest=51)
    for state, token, popped in table:
        if token == "(" and state[3] == 50:
            table[state, token, popped] = (False, True, True, 51)
    pipeline = pipeline_of(*network_of(table), tmp_path)
    assert pipeline.solve(["(" * 50 + "true" + ")" * 50])[0].status == "correct"
    tokens = refuted(pipeline)
    assert (len(tokens), tokens[:51]) == (103, ("(",) * 51)


def spoiled_network(seed):
    rng, table = Random(seed), right_table()
    for key in rng.sample(list(table), rng.randint(1, 3)):
        table[key] = rng.choice(list(table.values()))
    return network_of(table)


def random_network(seed):
    """Half have a stack that follows the brackets; in the rest any token may push or pop."""
    rng, shape = Random(seed), config(width=4, hidden=12, states=5)
    with seeded(seed):
        network = StackRnn(shape)
        torch.nn.init.uniform_(network.codes, -1, 1)
    network.rounds.fill_(True)
    set_actions(network, *([rng.sample(TOKENS, 2), rng.sample(TOKENS, 2)] if seed % 2 else []))
    return network, shape


@pytest.mark.slow
def test_the_shortest_error_is_that_of_brute_force(task):
    answers, lengths = [task.decode_answer([word]) for word in ("false", "true")], set()
    for seed in range(60):
        machine = NetworkMachine(*spoiled_network(seed))
        found = proof.prove(machine, answers, task, Grammar(task.grammar()))
        errors = (t for t, value in expressions(LONGEST) if run(machine, t)[0] != value)
        shortest = next(errors, None)
        assert found.undecided is None
        if found.counterexamples:
            tokens = found.counterexamples[0].tokens
            assert run(machine, tokens)[0] != value_of(tokens)
            assert len(tokens) == len(shortest) if shortest else len(tokens) > LONGEST
        else:
            assert shortest is None
        lengths.add(len(shortest or ()))
    assert len(lengths) >= 5


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_search_reaches_just_what_brute_force_does(task, seed):
    machine, grammar = NetworkMachine(*random_network(seed)), Grammar(task.grammar())
    searched, expected = {}, {}
    for tokens, value, answer in Search(machine, grammar).outcomes(10**6, LONGEST):
        truth = str(grammar.values[value]) == "true"
        assert (run(machine, tokens)[0], value_of(tokens)) == (answer, truth)
        searched.setdefault((answer, truth), len(tokens))
    for tokens, truth in expressions(LONGEST):
        expected.setdefault((run(machine, tokens)[0], truth), len(tokens))
    assert searched == expected


def test_a_stack_that_does_not_pair_up_is_still_refuted(tmp_path):
    network, shape = network_of(right_table())
    set_actions(network, pushes=("(", "~"))
    machine = NetworkMachine(network, shape)
    shortest = next(t for t, value in expressions(LONGEST) if run(machine, t)[0] != value)
    assert len(refuted(pipeline_of(network, shape, tmp_path))) == len(shortest)


@pytest.mark.parametrize("actions", [dict.fromkeys("01", PUSH), {"0": POP, "1": KEEP}])
def test_a_machine_that_never_pops_what_it_pushed_is_finite(actions):
    machine = TableMachine(
        {token: (action, 1.0) for token, action in actions.items()},
        {(state, token, None): state ^ int(token) for state in (0, 1) for token in "01"},
        {0: 0, 1: 1},
    )
    parity = nsr.compose("parity").task
    found = proof.prove(machine, "01", parity, Grammar(parity.grammar()))
    assert (found.counterexamples, found.undecided) == ([], None)


def continuous(network):
    network.rounds.fill_(False)
    network.write.weight.data[1:] *= 0.9
    network.write.weight.data[0] *= 0.5  # Short of saturation, so that the states drift.


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (continuous, "not rounded to a finite set"),
        (
            lambda network: network.actions.data[0].zero_().add_(torch.tensor([0, 0, 1e-12])),
            "close",
        ),
    ],
)
def test_it_says_why_it_cannot_decide(change, cause, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(proof, "MAX_UNBOUNDED_CASES", 100)
    network, shape = network_of(right_table())
    change(network)
    result = cli(*CERTIFY, *flags(saved(network, shape, tmp_path)))
    assert (result.exit_code, cause in result.stdout.splitlines()[-1]) == (1, True)


def test_a_search_that_is_cut_short_proves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(proof, "MAX_CASES", 20)
    certificate = nsr.certify(pipeline_of(*network_of(right_table()), tmp_path))
    assert (certificate.holds, "more than 20 cases" in certificate.undecided) == (False, True)
