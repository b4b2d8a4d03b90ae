import statistics
import sys

import pytest

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint

OPTIONS = {"lstm.width": 4, "lstm.height": 1, "lstm.batch": 4}


def train(out, steps=4, **job):
    return nsr.train("boolean", "lstm", out, steps=steps, options=OPTIONS, **job)


def test_a_point_is_the_mean_loss_since_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr("nsr.plugins.neural.trainer._POINTS", 2)
    losses = []
    figures = train(tmp_path / "out", 6, on_progress=lambda *now: losses.append(now[2]["loss"]))
    assert figures["curve"] == [
        {"step": end, "loss": pytest.approx(statistics.mean(losses[end - 3 : end]), rel=1e-5)}
        for end in (3, 6)
    ]
    assert Checkpoint.load(tmp_path / "out").header.curve == figures["curve"]


@pytest.mark.slow
def test_monitoring_and_tensorboard_leave_the_weights_alone(tmp_path, caplog):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    train(tmp_path / "plain", 2)
    watching = {"monitor": {"boolean.depth": [2]}, "tensorboard": tmp_path / "logs"}
    curve = train(tmp_path / "watched", 2, **watching)["curve"]
    plain, watched = (Checkpoint.load(tmp_path / name).tensors for name in ("plain", "watched"))
    assert all(plain[name].equal(watched[name]) for name in plain)
    assert "was given a problem" not in caplog.text

    logged = events.EventAccumulator(str(tmp_path / "logs")).Reload()
    ((label, accuracy),) = curve[-1]["accuracy"].items()
    assert logged.Scalars(f"accuracy/{label}")[-1].value == pytest.approx(accuracy)
    assert [each.value for each in logged.Scalars("loss")] == pytest.approx(
        [point["loss"] for point in curve]
    )


def test_missing_tensorboard_is_named_before_training(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    with pytest.raises(nsr.NsrError, match=r"\.\[tensorboard\]"):
        train(tmp_path / "out", tensorboard=tmp_path / "logs")
    assert not any(tmp_path.iterdir())
