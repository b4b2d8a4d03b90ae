"""``round-states``, and its proof against brute force."""

import re
from itertools import product
from random import Random

import pytest
import torch
from torch import nn

import nsr
from nsr.plugins.neural import SequenceSolver
from nsr.plugins.neural.machines.rounding import RoundStates
from nsr.plugins.sequences.regular import Parity
from recurrent_networks import Turning, tabled, turning

pytestmark = pytest.mark.slow

SHORT = ["".join(bits) for length in range(1, 9) for bits in product("01", repeat=length)]


def rounded(solver, task="parity", options=(), **own):
    options = {f"round-states.{name}": value for name, value in own.items()} | dict(options)
    return nsr.compose(task, solver=solver, strategies=["round-states"], options=options)


def test_a_drift_is_mended_and_proved(tmp_path):
    solver, text = turning(drift=1e-3), "1" * 1571
    assert nsr.compose("parity", solver=solver).solve([text])[0].status == "wrong"
    pipeline = rounded(solver)
    (record,) = pipeline.solve([text])
    assert (record.status, record.marks, record.calls) == ("correct", ("rounded",), 1)
    certificate = nsr.certify(pipeline, draw=tmp_path / "machine.dot")
    assert (certificate.holds, certificate.scope, certificate.marks) == (True, "all", ("rounded",))
    assert "no labels" in certificate.details["states_chosen_by"]
    edges = re.findall(r"(\d+) -> (\d+) \[label=< (.) >", (tmp_path / "machine.dot").read_text())
    assert sorted(map("".join, edges)) == ["000", "011", "101", "110"]


def test_states_that_are_intertwined_are_still_told_apart():
    class Intertwined(Turning):
        """After a 1, the state lies nearer to the mean of the other parity's states."""

        def step(self, states, tokens):
            signs = states[:, 0].sign() * (1 - 2 * tokens)
            return torch.stack((signs, signs * (4 - 6 * tokens)), 1)

    assert all(nsr.certify(rounded(Intertwined, states=2, seed=seed)).holds for seed in range(3))


def test_no_verdict_contradicts_solve():
    """Parity with copies of its two states, and perhaps one wrong move."""
    lengths = set()
    for seed in range(24):
        rng = Random(seed)
        table = [[2 * rng.randrange(4) + (s % 2 ^ bit) for bit in (0, 1)] for s in range(8)]
        table[rng.randrange(8)][rng.randrange(2)] ^= seed % 3 > 0
        pipeline = rounded(tabled(table, [0, 1] * 4), length=10, states=rng.choice((3, 8, 8)))
        certificate = nsr.certify(pipeline)
        answers = [record.answer for record in pipeline.solve(SHORT)]
        wrong = [t for t, own in zip(SHORT, answers, strict=True) if int(own) != t.count("1") % 2]
        assert certificate.holds == (not wrong)
        if wrong:
            assert certificate.counterexample in wrong
            lengths.add(len(certificate.counterexample))
            assert len(certificate.counterexample) == len(wrong[0])
    assert len(lengths) >= 3


def test_labels_have_no_part():
    """The same network gets the same machine, whichever task's answers count as right."""
    solver = turning(drift=0.01, leak=0.003)
    right, wrong = rounded(solver), rounded(solver, "even-pairs")
    assert [r.margin for r in right.solve(SHORT)] == [r.margin for r in wrong.solve(SHORT)]
    assert (nsr.certify(right).holds, nsr.certify(wrong).counterexample) == (True, "1")


def test_the_seed_fixes_the_states():
    one, same, other = (
        [record.margin for record in rounded(turning(drift=0.03), seed=seed).solve(SHORT)]
        for seed in (1, 1, 2)
    )
    assert one == same != other


def test_a_sweep_chooses_once_but_a_changed_network_chooses_again(monkeypatch):
    solver, choices, choose = turning(drift=0.01), [], RoundStates._choose
    monkeypatch.setattr(RoundStates, "_choose", lambda *a: choices.append(1) or choose(*a))
    for length in (5, 9):
        rounded(solver, options={"parity.length": length})
    assert len(choices) == 1
    solver.drift = 0.02
    rounded(solver)
    assert len(choices) == 2


def test_too_few_states_give_a_shortest_failing_input():
    assert len(nsr.certify(rounded(Turning, states=1)).counterexample) == 1


def test_under_another_strategy_it_is_only_searched():
    pipeline = nsr.compose("parity", solver=Turning, strategies=["majority-vote", "round-states"])
    certificate = nsr.certify(pipeline, budget=500)
    assert (certificate.scope, certificate.holds, certificate.errors) == ("search", False, 0)


def test_what_cannot_be_rounded_is_refused():
    class Exploding(Turning):
        def step(self, states, tokens):
            return 1e30 * states

    with pytest.raises(nsr.NsrError, match="not finite"):
        rounded(Exploding)
    with pytest.raises(nsr.NsrError, match="must directly wrap a recurrent network"):
        rounded("exact")
    with pytest.raises(nsr.NsrError, match="needs a task that is Grammatical"):
        rounded(Turning, "square-root")


class Scaffolded(SequenceSolver):
    """A plain module, which tells nsr nothing of its state."""

    class Model(nn.Module):
        def __init__(self, size):
            super().__init__()
            self.embedding, self.head = nn.Embedding(size, 8), nn.Linear(8, size)
            self.body = nn.GRU(8, 8, 2, batch_first=True)

        def forward(self, tokens):
            return self.head(self.body(self.embedding(tokens))[0])

    @classmethod
    def build(cls, shape, vocabulary_size):
        return cls.Model(vocabulary_size)


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("lstm", {"width": 8, "layers": 2}),
        ("lstm", {"width": 8, "decoding": "blanks"}),
        ("linear-rnn", {"width": 8, "heads": 2, "layers": 2}),
        (Scaffolded, {}),
    ],
)
def test_a_network_that_nsr_trained_is_stepped_as_it_solves(solver, options, tmp_path):
    name, path = getattr(solver, "__name__", solver), tmp_path / "network.safetensors"
    options = {f"{name}.{key}": value for key, value in options.items()}
    nsr.train("parity", solver, path, steps=25, options=options | {"parity.length": "1-8"})
    pipeline = nsr.compose("parity", solver=solver, options={f"{name}.checkpoint": path})
    network, texts = pipeline.solver.inner.recurrence, SHORT[14:30]
    inputs = torch.tensor([[network.tokens[bit] for bit in text] for text in texts]).T.numpy()
    numbers, margins = network.read(network.run(network.start[None].repeat(16, 0), inputs)[-1])
    records = pipeline.solve(texts)
    assert [network.answers[each] for each in numbers] == [each.answer for each in records]
    if all(each.answer for each in records):
        assert [each.margin for each in records] == pytest.approx(margins, abs=1e-4)
    assert nsr.certify(pipeline).details["short_inputs"].startswith("all up to length")

    pipeline = rounded(solver, options={f"{name}.checkpoint": path}, states=8)
    text = nsr.certify(pipeline).counterexample
    assert pipeline.solve([text])[0].status != "correct"
    with pytest.raises(nsr.NsrError, match="cannot sample"):
        rounded(solver, options={f"{name}.checkpoint": path, f"{name}.temperature": 1})


def test_the_terminal_counts_the_rounded_networks_calls(cli):
    command = ("solve", "--task", "parity", "--solver", "lstm", "--strategy", "round-states")
    assert "2 solver calls" in cli(*command, "101", "11").stderr


def test_the_shipped_lstm_scores_100_percent_is_broken_and_is_proved():
    """The guide's commands run as tests too."""
    options = {"parity.length": "41-500"}
    alone, mended = nsr.compose("parity", solver="lstm", options=options), rounded("lstm")
    assert nsr.Summary(alone.stream(alone.generate(100))).accuracy == 1
    text = nsr.certify(alone).counterexample
    assert [each.solve([text])[0].status for each in (alone, mended)] == ["wrong", "correct"]
    assert nsr.certify(mended).holds
    assert mended.solve(["1" + "0" * 100_000])[0].answer == "1"


@pytest.mark.parametrize("strategies", [[], ["round-states"]])
def test_a_grammar_that_disagrees_with_its_task_gets_no_verdict(strategies):
    class Torn(Parity):
        def answer(self, symbols):
            return super().answer(symbols[:6])

    with pytest.raises(nsr.NsrError, match=r"the value '.', but the task answers '.'"):
        nsr.certify(nsr.compose(Torn, solver=Turning, strategies=strategies))
