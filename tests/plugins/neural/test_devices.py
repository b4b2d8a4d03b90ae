import importlib.util

import pytest
import torch

import nsr
from nsr.plugins.neural.devices import Device, DeviceOptions, choose_device
from nsr.plugins.neural.trainer import _seed_dropout
from support import TINY


def pretend(monkeypatch, gpus=1, starts=True, mps=False):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: starts)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)


@pytest.mark.parametrize(
    ("gpus", "starts", "mps", "kind"),
    [(1, True, True, "cuda"), (0, False, True, "mps"), (0, False, False, "cpu")],
)
def test_the_best_device_is_chosen(monkeypatch, gpus, starts, mps, kind):
    pretend(monkeypatch, gpus, starts, mps)
    assert choose_device().type == kind
    assert choose_device("cpu").type == "cpu"
    for absent in ("cuda:1", "tpu", "cpu:x"):
        with pytest.raises(nsr.NsrError, match=f"no device '{absent}'"):
            choose_device(absent)


def test_a_gpu_that_cannot_start_is_not_chosen(monkeypatch):
    pretend(monkeypatch, gpus=2, starts=False)
    assert choose_device().type == "cpu"
    with pytest.raises(nsr.NsrError, match="no device 'cuda'"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("triton", "capability", "able"),
    [("found", (8, 0), True), (None, (8, 0), False), ("found", (6, 1), False)],
)
def test_compiling_on_a_gpu_needs_a_triton_for_it(monkeypatch, triton, capability, able):
    device = Device(DeviceOptions(device="cpu"))
    device.torch_device = torch.device("cuda")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: triton)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert device.can_compile == able


def test_asking_to_compile_without_triton_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(Device, "can_compile", False)
    options = TINY | {"transformer.compile": True}
    with pytest.raises(nsr.NsrError, match="needs Triton"):
        nsr.train("boolean", "transformer", tmp_path / "out", steps=1, options=options)


@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU, torch.nn.RNN, torch.nn.GRUCell])
def test_recurrent_layers_stay_in_float32_under_mixed_precision(kind):
    device = Device(DeviceOptions(device="cpu", precision="bfloat16"))
    layer = device.move(kind(4, 4))
    inputs = torch.rand(3, 4).bfloat16()
    with device.autocast():
        mixed = layer(inputs)[0]
    assert mixed.dtype == torch.float32
    assert mixed.equal(layer(inputs.float())[0])


def test_dropout_is_seeded_on_mps(monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.mps, "manual_seed", seeds.append)
    with torch.random.fork_rng([]):
        _seed_dropout(torch.device("mps"), 7)
    assert seeds == [7]
