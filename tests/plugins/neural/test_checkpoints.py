import os
import shutil

import pytest
import torch
from safetensors.torch import save_file

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from support import FIXTURES, TINY

VERSION_1 = FIXTURES / "checkpoint-v1.safetensors"


def transformer(path):
    return nsr.compose("boolean", solver="transformer", options={"transformer.checkpoint": path})


def test_a_version_1_checkpoint_still_answers():
    certificate = nsr.certify(transformer(VERSION_1))
    assert (certificate.problems, certificate.holds) == (12, True)


def test_a_version_1_resume_file_still_resumes(tmp_path):
    shutil.copy(FIXTURES / "resume-v1.safetensors", tmp_path / "out.resume")
    steps = []
    figures = nsr.train(
        "boolean",
        "transformer",
        tmp_path / "out",
        steps=600,
        options={**TINY, "transformer.height": 1, "transformer.learning_rate": 0.01},
        on_progress=lambda done, *_: steps.append(done),
    )
    assert (steps[0], figures["training"]["errors"]) == (501, 0)


def edited(tensors=(), **fields):
    def save(path):
        good = Checkpoint.load(VERSION_1)
        Checkpoint(good.header.model_copy(update=fields), good.tensors | dict(tensors)).save(path)

    return save


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: None, "no checkpoint file"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-9]), "is damaged: "),
        (
            lambda path: torch.save({"w": torch.ones(1)}, path),
            "bad was not written by.*trained-models",
        ),
        (lambda path: save_file({"w": torch.ones(1)}, path), "not written by.*trained-models"),
        (lambda path: path.mkdir(), "is a folder.*trained-models"),
        (edited(version=4), "has version 4; this nsr reads 3"),
        (edited(task="sums"), "for the task sums"),
        (edited(config={}), "do not fit"),
        (edited({"head.bias": torch.ones(1)}), "do not fit"),
        (edited({"norm.bias": torch.full((16,), torch.nan)}), "not finite"),
    ],
)
def test_a_bad_checkpoint_is_refused_with_the_cause(tmp_path, spoil, message):
    spoil(tmp_path / "bad")
    with pytest.raises(nsr.NsrError, match=message):
        transformer(tmp_path / "bad")


def test_a_failed_write_leaves_the_old_file_and_no_litter(write, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = write("old", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(nsr.NsrError, match="No space left"):
        Checkpoint.load(VERSION_1).save(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"old"]


def test_a_version_2_checkpoint_still_answers_and_knows_its_data():
    pipeline = transformer(FIXTURES / "checkpoint-v2.safetensors")
    (record,) = pipeline.solve("1 & 0")
    assert record.reply == "( true & false ) [IS] false [ANSWER] false [EOS]"
    assert record.marks == ("seen-in-training",)
    assert pipeline.solver.trained_range["depth"] == (0, 1)


def test_an_old_run_does_not_resume_under_a_new_option(tmp_path):
    shutil.copy(FIXTURES / "resume-v1.safetensors", tmp_path / "out.resume")
    own = {"height": 1, "learning_rate": 0.01, "positions": "none"}
    options = TINY | {f"transformer.{key}": value for key, value in own.items()}
    with pytest.raises(nsr.NsrError, match="positions was unset and is now none"):
        nsr.train("boolean", "transformer", tmp_path / "out", steps=600, options=options)
