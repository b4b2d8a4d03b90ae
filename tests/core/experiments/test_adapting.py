"""What `nsr run` lays over an experiment: more solvers, other tasks and other seeds."""

import json

import pytest

import nsr

PLUGIN = """
import nsr
from torch import nn
from nsr.plugins.neural import SequenceSolver

class Mine(SequenceSolver):
    name = "mine"

    @classmethod
    def build(cls, shape, size):
        return nn.Sequential(nn.Embedding(size, 8), nn.Linear(8, size))

class Parity(nsr.SequenceTask):
    symbols = "ab"

    def answer(self, symbols):
        return symbols[0]

@nsr.hookimpl
def nsr_solvers():
    return [nsr.Entry("mine", "Mine", Mine)]

@nsr.hookimpl
def nsr_tasks():
    return [nsr.Entry("parity", "The first letter", Parity)]
"""
BRIEF = ("-o", "steps=2", "-o", "solver.examples=40", "--sweep", "task.length=41,50", "--seed", "5")


@pytest.fixture
def registry(write):
    return nsr.Registry(write("own.py", PLUGIN))


def trainings(name="chomsky", **changes):
    return list(nsr.Experiment.load(name, **changes)._plan.models.values())


@pytest.mark.slow
def test_a_network_joins_the_table_with_one_flag(cli, write, tmp_path):
    chosen = ("--task", "reverse", "--task", "arithmetic", "--solver", "mine", "--solver", "exact")
    for name in ("lstm", "transformer", "linear-rnn", "mine", "exact"):
        chosen += ("--only", name)
    plugin, out = write("own.py", PLUGIN), tmp_path / "run"
    result = cli("run", "chomsky", "--plugin", plugin, *chosen, *BRIEF, "--out", out)
    assert result.exit_code == 0, result.stderr

    lines = (out / "report/tasks.md").read_text(encoding="utf-8").splitlines()
    head, _, reverse, arithmetic = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|"
    )
    assert head[:6] == ["task", "lstm", "transformer", "linear-rnn", "mine", "exact"]
    assert reverse[5] == "100.0"
    assert not any(map(str.isdigit, arithmetic[5])), "exact needs a SequenceTask"
    assert "linear-rnn" in (out / "report/tasks.tex").read_text(encoding="utf-8")

    manifest = json.loads((out / "manifest.json").read_text())
    shared = ("decoding", "labels", "batch", "examples", "sampling")
    recipes = {
        (each["steps"], each["seed"], *map(each["options"][each["solver"]].get, shared))
        for each in manifest["training"].values()
    }
    assert recipes == {(2, 5, "blanks", "final", 32, 40, "growing")}
    trained = [cell for cell in manifest["cells"] if cell["checkpoint"]]
    assert len(trained) == 4 * 2 * 2
    assert all(cell["trained_range"]["length"][1] <= 40 for cell in trained)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "seeds", "steps"), [(None, 3, 1500), ("paper", 10, 1_000_000)])
def test_the_suite_trains_every_network_alike(size, seeds, steps):
    models = trainings(size=size, only=["lstm", "transformer", "linear-rnn"])
    assert len(models) == 15 * 3 * seeds
    assert {(each.steps, each.options[each.setup.task]["length"]) for each in models} == {
        (steps, "1-40")
    }


def test_each_group_has_its_own_training():
    plan = nsr.Experiment.load("state-tracking", only=["lstm"], seeds=[0])._plan
    assert len(plan.models) == 3
    for cell in plan.cells:
        trained = cell.model.options["sequences/permutations"]
        assert trained == {"group": cell.point["permutations.group"], "length": "1-12"}


def test_a_users_namesake_is_run_only_if_it_is_asked_for(registry):
    how = {"registry": registry, "only": ["lstm"], "seeds": [0], "options": {"task.length": 50}}
    tasks = {each.setup.task for each in trainings(**how)}
    assert "sequences/parity" in tasks
    assert "own/parity" not in tasks
    assert [each.setup.task for each in trainings(**how, tasks=["parity"])] == ["own/parity"]


def test_a_solver_with_a_checkpoint_is_not_trained(registry, tmp_path):
    out = tmp_path / "mine.safetensors"
    nsr.train("reverse", "mine", out, steps=1, registry=registry)
    how = {"solvers": ["mine"], "only": ["mine"], "tasks": ["reverse"], "registry": registry}
    assert trainings(**how)
    assert not trainings(**how, options={"mine.checkpoint": out})


def test_a_named_option_beats_one_for_all():
    options = {"lstm.batch": 7, "solver.batch": 9, "training.task.length": "1-5"}
    models = trainings(tasks=["parity"], seeds=[0], options=options)
    batches = {each.name: each.options[each.setup.solver].get("batch") for each in models}
    assert (batches["lstm"], batches["transformer"]) == (7, 9)
    assert {each.options["sequences/parity"]["length"] for each in models} == {"1-5"}


def test_one_axis_for_all_solvers_does_not_multiply():
    how = {"only": ["lstm", "transformer", "linear-rnn"], "tasks": ["parity"], "seeds": [0]}
    assert len(trainings(**how, sweep={"solver.batch": range(1, 12)})) == 3 * 11


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("chomsky", {"solvers": ["lstm"]}, "has lstm already"),
        ("chomsky", {"solvers": ["lsmt"]}, "unknown solver 'lsmt'"),
        ("chomsky", {"solvers": ["prover"]}, "serves syllogism"),
        ("chomsky", {"tasks": ["party"]}, "unknown task 'party'"),
        ("chomsky", {"options": {"solver.colour": 1}}, "no solver in use has colour"),
        ("chomsky", {"seeds": [1, 1]}, "repeated"),
        ("depth-curve", {"tasks": ["parity"]}, "not for parity"),
    ],
)
def test_what_does_not_fit_is_refused(name, changes, message):
    with pytest.raises(nsr.NsrError, match=message):
        nsr.Experiment.load(name, **changes)
