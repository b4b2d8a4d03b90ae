"""What release 0427e3d stored opens, and resumes under the rules that it began with."""

import json
import shutil

import pytest

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from support import FIXTURES

SMALL_BASE = {"syllogism.terms": 8, "syllogism.trees": 2, "syllogism.split": "stratified"}
TRAININGS = {
    "lstm": {"width": 4, "height": 1, "batch": 4, "optimizer": "muon", "scratchpad": True},
    "stack-rnn": {"width": 4, "hidden": 4, "states": 4, "examples": 50, "batch": 4, "length": 9},
    "rewriter": {"variables": 1, "encoder_width": 2, "decoder_width": 2, "layers": 1, "batch": 32},
    "gnn": {"width": 4},
    "mlp": {"width": 2, "optimizer": "muon"},
}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "0427e3d", tmp_path / "old"))


@pytest.mark.parametrize(
    ("run", "command", "field", "old", "new"),
    [
        (
            "criterion",
            "boolean --solver sympy --input formulas.txt",
            "criterion",
            "shorter",
            "shortest",
        ),
        (
            "code",
            "boolean --parser code --input conditions.txt",
            "answer",
            "it.next()",
            "it.next() && it.next()",
        ),
        ("english", "syllogism --input english.txt", "status", "correct", "invalid"),
    ],
)
def test_a_run_resumes_under_its_own_rules(cli, run, command, field, old, new):
    for folder, value in ((run, old), ("new", new)):
        for _ in range(2):  # The second time, its manifest has been written again.
            result = cli("eval", "--task", *command.split(), "--out", folder)
            assert "error" not in result.stderr
        assert list(nsr.read_records(folder))[-1].to_dict()[field] == value


def test_an_old_run_does_not_take_a_new_rule(cli):
    command = "eval --task boolean --solver sympy --input formulas.txt --out criterion"
    result = cli(*command.split(), "-o", "boolean.criterion=shortest")
    assert "criterion was shorter and is now shortest" in result.stderr


def test_old_records_say_by_which_criterion_they_were_graded():
    (record,) = nsr.read_records("criterion")
    assert (record.details["criterion"], record.details["shortest"]) == ("shorter", True)


@pytest.mark.slow
def test_a_run_with_old_plugin_names_resumes_and_pairs_with_a_new_one(cli):
    command = ("eval", "--task", "arithmetic", "-n", 3)
    assert cli(*command, "--solver", "stack-rnn", "--out", "stack").exit_code == 0
    assert cli(*command, "--out", "new").exit_code == 0
    assert [each["n"] for each in nsr.Report("stack", "new").differences] == [3]


def test_an_experiment_with_old_names_resumes_with_its_checkpoint():
    nsr.Experiment.load("trained.yaml").run("trained")
    pipelines = [each.details["pipeline"] for each in nsr.read_records("trained")]
    assert pipelines == ["small", "small", "stack", "stack"]


def test_a_registry_with_old_names_still_applies(caplog):
    pipeline = nsr.compose("arithmetic", registry=nsr.Registry("registry.yaml"))
    assert (pipeline.solve("1+2")[0].solver, caplog.text) == ("stack-rnn", "")


@pytest.mark.parametrize("solver", TRAININGS)
def test_a_training_resumes_to_what_a_fresh_one_gives(tmp_path, solver):
    task = "syllogism" if solver in ("gnn", "mlp") else "boolean"
    options = {f"{solver}.{key}": value for key, value in TRAININGS[solver].items()}
    options |= SMALL_BASE if task == "syllogism" else {}
    steps = []
    old = nsr.train(
        task,
        solver,
        f"unfinished/{solver}.safetensors",
        steps=4,
        options=options,
        on_progress=lambda done, *_: steps.append(done),
    )
    if solver == "stack-rnn":
        earlier = {"cell": "relu", "labels": "steps", "learning_rate": 0.01, "noise": 0.25}
        options |= {f"stack-rnn.{key}": value for key, value in earlier.items()}
    fresh = nsr.train(task, solver, tmp_path / "fresh", steps=4, options=options)
    assert steps == [3, 4]
    # The first two steps were taken on another processor.
    assert old["curve"][-1]["loss"] == pytest.approx(fresh["curve"][-1]["loss"], rel=0.05)


def test_training_again_leaves_a_finished_old_checkpoint_as_it_is(tmp_path):
    old = FIXTURES / "0427e3d/trained/checkpoints/training-1-seed-0.safetensors"
    own = {"width": 4, "data": "generated", "examples": 20, "batch": 4, "scratchpad": True}
    options = {f"lstm.{key}": value for key, value in own.items()} | {"arithmetic.depth": 1}
    out = shutil.copy(old, tmp_path / "out")
    nsr.train("arithmetic", "lstm", out, steps=4, options=options)
    assert out.read_bytes() == old.read_bytes()


def test_the_present_versions_have_fixtures_that_open(cli):
    run = shutil.copytree(FIXTURES / "run-v2", "run-v2")
    assert json.loads((FIXTURES / "run-v2/manifest.json").read_bytes())["version"] == 2
    nsr.Experiment.of_pipeline("boolean", options={"boolean.variables": 2}, n=2).run(run)
    assert [each.status for each in nsr.read_records(run)] == ["correct"] * 2
    path = FIXTURES / "checkpoint-v3.safetensors"
    assert Checkpoint.load(path).header.config["saw_domain"]
    pipeline = nsr.compose("boolean", solver="lstm", options={"lstm.checkpoint": path})
    assert nsr.certify(pipeline).holds
