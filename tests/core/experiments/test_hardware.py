import pytest

from nsr.core.experiments.cells import Setup
from nsr.core.experiments.cluster import gpu_shares


def seen(jobs, device="auto"):
    setup = Setup("task", "parser", "solver", (), {"solver.device": device}, None)
    return [share.get("CUDA_VISIBLE_DEVICES") for share in gpu_shares(jobs, [setup])]


@pytest.mark.parametrize(
    ("visible", "device", "shares"),
    [("2, 5", "cuda", ["2", "5", "2"]), ("", "auto", [None] * 3), ("2,5", "cuda:1", [None] * 3)],
)
def test_workers_take_the_visible_gpus_in_turn(monkeypatch, visible, device, shares):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert seen(3, device) == shares


def test_otherwise_the_driver_lists_them(monkeypatch, write, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert seen(2) == [None, None]
    write("nvidia-smi", "#!/bin/sh\necho GPU-a\necho GPU-b\n").chmod(0o755)
    assert seen(2) == ["GPU-a", "GPU-b"]
