import subprocess
import time

import pytest
import torch

import nsr
from nsr.plugins.neural import Encoding, decoding, trainer
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.data import prepare_examples
from nsr.plugins.neural.models.transformer import TransformerTrainingOptions
from support import NSR, TINY, flags, run_nsr


def train(out, steps=5, settings=(), **job):
    options = TINY | {f"transformer.{key}": value for key, value in dict(settings).items()}
    return nsr.train("boolean", "transformer", out, steps=steps, options=options, **job)


def stop_at(step):
    def on_progress(done, total, figures):
        if done == step:
            raise KeyboardInterrupt

    return on_progress


@pytest.mark.slow
def test_it_learns_another_task_and_recursion_carries_it_deeper(toys, tmp_path):
    options = TINY | {"transformer.height": 1, "transformer.width": 32, "transformer.layers": 2}
    options |= {"transformer.batch": 32, "transformer.learning_rate": 0.005}
    figures = nsr.train(
        "sums", "transformer", tmp_path / "out", steps=1500, options=options, registry=toys
    )
    assert figures["training"]["errors"] == 0
    pipeline = nsr.compose(
        "sums",
        solver="transformer",
        strategies=["ast-recursive"],
        options={"transformer.checkpoint": tmp_path / "out"},
        registry=toys,
    )
    assert nsr.Summary(pipeline.solve(pipeline.generate(50))).accuracy == 1


def test_the_seed_fixes_the_file(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        train(tmp_path / name, seed=seed)
    a, b, c = (Checkpoint.load(tmp_path / name).tensors["head.weight"] for name in "abc")
    assert (a.equal(b), a.equal(c)) == (True, False)


def test_a_network_that_indexes_its_weights_repeats_on_two_threads(tmp_path):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        for name in "ab":
            nsr.train("syllogism", "gnn", tmp_path / name, steps=5, options={"gnn.device": "cpu"})
    finally:
        torch.set_num_threads(threads)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize(
    "own", [{}, {"optimizer": "muon", "sampling": "curriculum", "positions": "randomized"}]
)
def test_a_resumed_run_ends_with_the_same_bytes(tmp_path, monkeypatch, caplog, own):
    own = own | {"rescore_steps": 4}
    monkeypatch.setattr("nsr.plugins.neural.trainer._POINTS", 3)
    monkeypatch.setattr("nsr.plugins.neural.checkpoints._SAVING_SHARE", float("inf"))
    train(tmp_path / "whole", 12, own)
    for step in (3, 6):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "broken", 12, own | {"save_seconds": 0}, on_progress=stop_at(step))
    nsr.compose(
        "boolean", solver="transformer", options={"transformer.checkpoint": tmp_path / "broken"}
    )
    assert "unfinished: step 6 of 12" in caplog.text
    train(tmp_path / "broken", 12, own)
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


@pytest.mark.slow
def test_the_same_command_resumes_after_kill_9(tmp_path):
    command = ["train", "--task", "boolean", "--solver", "transformer", "--steps", "800"]
    command += flags(TINY | {"transformer.save_seconds": 0})
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen([*NSR, *command, "--out", killed], stderr=subprocess.DEVNULL) as process:
        while not (killed.exists() and Checkpoint.load(killed).header.steps_done):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert "resuming from step" in run_nsr(*command, "--out", killed).stderr
    run_nsr(*command, "--out", whole)
    assert killed.read_bytes() == whole.read_bytes()


def test_other_work_is_never_overwritten_unasked(tmp_path, write):
    out = tmp_path / "out"
    first = train(out)
    assert train(out, on_progress=stop_at(1)) == first
    with pytest.raises(nsr.NsrError, match=r"seed was 0 and is now 1.*--overwrite"):
        train(out, seed=1)
    with pytest.raises(nsr.NsrError, match="--overwrite"):
        train(write("notes.txt", "my notes"))
    train(out, seed=1, overwrite=True)
    assert Checkpoint.load(out).header.recipe["seed"] == 1


@pytest.mark.parametrize("data", ["domain", "generated"])
def test_held_out_problems_never_reach_training(data):
    task = nsr.compose("boolean", options={"boolean.depth": 2}).task
    recipe = TransformerTrainingOptions(height=2, data=data, examples=2000, holdout=0.25)
    examples = prepare_examples(recipe.problems(task, 0, ""), Encoding(task), recipe, 0, "")
    training, held_out = (
        {tuple(row[row > 0].tolist()) for row in rows}
        for rows in (examples.training, examples.held_out)
    )
    assert not training & held_out
    assert len(held_out) / len(training | held_out) == pytest.approx(0.25, abs=0.08)


def test_reported_accuracy_is_what_the_solver_scores(tmp_path):
    figures = train(tmp_path / "out", 60, {"holdout": 0.3})
    options = {"transformer.checkpoint": tmp_path / "out"}
    certificate = nsr.certify(nsr.compose("boolean", solver="transformer", options=options))
    assert figures["training"]["examples"] + figures["held_out"]["examples"] == 302
    assert figures["training"]["errors"] + figures["held_out"]["errors"] == certificate.errors > 0
    assert certificate.smallest_margin < 0


def test_accumulating_a_batch_in_parts_gives_the_same_loss(tmp_path, monkeypatch):
    def losses(name):
        seen = []
        train(tmp_path / name, on_progress=lambda done, total, now: seen.append(now["loss"]))
        return torch.tensor(seen)

    whole = losses("whole")
    monkeypatch.setattr(decoding, "_CPU_PASS", 1000)
    torch.testing.assert_close(losses("parts"), whole, atol=1e-3, rtol=0)


def test_what_training_on_own_problems_left_out_is_marked(tmp_path):
    train(tmp_path / "out", items=["1 & 0", "1 | 0", "1"])
    options = {"transformer.checkpoint": tmp_path / "out"}
    pipeline = nsr.compose("boolean", solver="transformer", options=options)
    marks = [record.marks for record in pipeline.solve(["1&0", "0 & 0", "~1", "1 & 1 & 1"])]
    assert marks == [("seen-in-training",), (), ("beyond-training",), ("beyond-training",)]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"items": ["1", "1 &"]}, "1 row cannot be read:\nproblem 2"),
        ({"items": []}, "no problems"),
        ({"settings": {"context": 8}}, "raise transformer.context"),
        ({"settings": {"height": 99}}, "height 4 already has"),
        ({"settings": {"heads": 3}}, "not a multiple"),
        ({"settings": {"temperature": 1}}, "applies to solving"),
    ],
)
def test_a_hopeless_job_is_refused_before_anything_is_written(tmp_path, job, message):
    with pytest.raises(nsr.NsrError, match=message):
        train(tmp_path / "out", **job)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_on_a_cpu_takes_the_steps_of_torchs(shape):
    torch.manual_seed(0)
    start, gradients = torch.randn(shape), torch.randn(4, *shape)

    def moved(kind):
        matrix = torch.nn.Parameter(start.clone())
        optimizer = kind([matrix], lr=0.1, adjust_lr_fn="match_rms_adamw")
        for matrix.grad in gradients:
            optimizer.step()
        return matrix.detach() - start

    ours, theirs = moved(trainer.CpuMuon), moved(torch.optim.Muon)
    assert (ours - theirs).norm() < 0.03 * theirs.norm()
