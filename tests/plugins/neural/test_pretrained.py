"""Models that nsr did not train."""

import re
import runpy
import shlex
from types import SimpleNamespace

import pytest
import torch
from torch import nn

import nsr
from nsr.plugins.neural import CausalSolver, ClassifierSolver
from recurrent_networks import Turning
from support import ROOT, on_each_device

GUIDE = (ROOT / "docs/guides/trained-models.md").read_text(encoding="utf-8")
TEXTS = ["1", "0110", "111", "10", "1011", "0"]


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def solver_of(base, function, **attributes):
    return type("Mine", (base,), {"load": lambda self: Function(function), **attributes})


def counts_ones(tokens):
    return nn.functional.one_hot(tokens.cumsum(1) % 2, 2).float()


def classifier(function=counts_ones, **attributes):
    return solver_of(ClassifierSolver, function, **{"tokens": "01", "answers": "01"} | attributes)


def reverses(tokens):
    """The vocabulary is 0, 1, =, the end, and the beginning."""
    split = tokens[0].tolist().index(2)
    place = 2 * split - tokens.shape[1]
    following = tokens[:, place] if place else torch.full_like(tokens[:, 0], 3)
    return nn.functional.one_hot(following, 5).float()[:, None].expand(-1, tokens.shape[1], -1)


def causal(function=reverses, **attributes):
    names = {
        "tokens": ["0", "1", "=", "</s>", "<s>"],
        "before": ["<s>"],
        "after": "=",
        "end": "</s>",
    }
    return solver_of(CausalSolver, function, **names | attributes)


def statuses(task, solver, texts=TEXTS, **own):
    options = {f"Mine.{name}": value for name, value in own.items()}
    return [each.status for each in nsr.compose(task, solver=solver, options=options).solve(texts)]


@on_each_device
@pytest.mark.parametrize(
    "output",
    [
        lambda x: x,
        lambda x: x[:, -1],
        lambda x: (x, None),
        lambda x: SimpleNamespace(logits=x),
        lambda x: {"logits": x},
    ],
)
def test_a_classifier_answers_in_order(output, device):
    solver = classifier(lambda tokens: output(counts_ones(tokens)))
    assert statuses("parity", solver, device=device) == ["correct"] * 6


def test_the_names_decide_what_the_numbers_mean():
    assert statuses("parity", classifier(answers=[1, 0])) == ["wrong"] * 6
    assert statuses("parity", classifier(tokens={"0": 4, "1": 7, "<pad>": 0})) == ["correct"] * 6
    assert statuses("parity", classifier(answers=["0", "<pad>"]), ["1"]) == ["unparsed"]


def test_inputs_of_one_length_share_a_pass_and_nothing_is_padded():
    shapes = []
    statuses("parity", classifier(lambda t: shapes.append(tuple(t.shape)) or counts_ones(t)))
    assert sorted(shapes) == [(1, 2), (1, 3), (2, 1), (2, 4)]


def test_what_it_cannot_read_is_unsupported():
    assert statuses("parity", classifier(context=3), ["101", "1010"]) == ["correct", "unsupported"]
    assert statuses("cycle-navigation", classifier(), ["12"]) == ["unsupported"]
    assert statuses("reverse", causal(context=8), ["10", "1100"]) == ["correct", "unsupported"]


def test_logits_that_are_not_numbers_give_no_answer():
    assert statuses("parity", classifier(lambda t: counts_ones(t) * torch.nan), ["0"]) == [
        "unparsed"
    ]


@on_each_device
@pytest.mark.parametrize("end", ["</s>", None])
def test_a_causal_module_writes_its_answer(end, device):
    assert statuses("reverse", causal(end=end), device=device) == ["correct"] * 6


def test_a_causal_module_that_never_ends_is_cut_short():
    never = causal(lambda tokens: torch.eye(5)[torch.ones_like(tokens)])
    assert statuses("reverse", never, ["11"]) == ["truncated"]


def test_sampling_does_not_depend_on_the_batch():
    pipeline = nsr.compose("reverse", solver=causal(), options={"Mine.temperature": 0.4})
    items = [nsr.Item("0110", id=str(n)) for n in range(12)]
    together = [each.reply for each in pipeline.solve(items)]
    assert together == [pipeline.solve([each])[0].reply for each in items]
    assert len(set(together)) > 2


def test_a_recurrent_network_takes_inputs_of_any_lengths_together():
    assert statuses("parity", Turning) == ["correct"] * 6


def recurrent(**methods):
    return type("Mine", (Turning,), methods)


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        (classifier(tokens=None), "needs `tokens`"),
        (classifier(tokens="010"), "name something twice"),
        (classifier(answers="012"), r"shape \[2, 2\].*makes \[2, 3\]"),
        (classifier(answers=["even", "odd"]), "none of the `answers`"),
        (classifier(lambda tokens: {"scores": tokens}), "gave a dict, and not its logits"),
        (classifier(before=["<s>"]), "lack <s>"),
        (classifier(load=lambda self: {}), "must return a torch.nn.Module"),
        (classifier(load=lambda self: torch.load(self.options.checkpoint)), "option checkpoint"),
        (recurrent(start=lambda self: torch.zeros(1, 2)), r"shape \[size\]"),
        (recurrent(step=lambda self, states, tokens: (states, states)), "torch.cat"),
        (recurrent(step=lambda self, states, tokens: torch.rand_like(states)), "eval"),
    ],
)
def test_a_mistake_is_named(solver, message):
    with pytest.raises(nsr.NsrError, match=message):
        statuses("parity", solver)


class Pooled(nn.Module):
    """Its GRU's state is not all its memory."""

    def __init__(self):
        super().__init__()
        self.embed, self.gru = nn.Embedding(2, 2), nn.GRU(2, 2, batch_first=True)

    def forward(self, tokens):
        return self.gru(self.embed(tokens))[0].mean(1)


class Primed(Pooled):
    def forward(self, tokens):
        return self.gru(self.embed(tokens), torch.ones(1, len(tokens), 2))[0]


@pytest.mark.parametrize("module", [Pooled, Primed])
def test_a_classifier_is_not_stepped_where_that_would_change_it(module):
    solver = classifier(load=lambda self: module())
    with pytest.raises(nsr.NsrError, match="must directly wrap a recurrent network"):
        nsr.compose("parity", solver=solver, strategies=["round-states"])


@pytest.mark.slow
def test_the_guide(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, _, last = re.findall(r"```python\n(.*?)```", GUIDE, re.S)
    torch.manual_seed(0)
    torch.save((model := runpy.run_path(write("mine.py", first))["Net"]()).state_dict(), "model.pt")
    commands = [
        shlex.split(line)[1:]
        for line in GUIDE.splitlines()
        if line.startswith("nsr ") and "--plugin" in line
    ]
    solved, swept, searched = (cli(*each) for each in commands)
    assert solved.stdout.strip() == str(int(model(torch.tensor([[1, 1, 0, 1]])).argmax()))
    assert (swept.exit_code, len(list(nsr.read_records("runs/mine")))) == (0, 40)
    assert ("short inputs: all" in searched.stdout, searched.stdout.split()[-1]) == (
        True,
        "refuted",
    )

    write("last.py", f"import torch, nsr\n{last}")
    pipeline = nsr.compose("parity", solver=runpy.run_path("last.py")["Mine"])
    assert pipeline.solve([nsr.certify(pipeline).counterexample])[0].status == "wrong"
