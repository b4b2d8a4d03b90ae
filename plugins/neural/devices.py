"""Choosing where a network runs, and in what precision."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, TypeVar

import torch
from pydantic import Field
from torch import nn

import nsr
from nsr.plugins.neural import parallel

__all__ = ["Device", "DeviceOptions", "choose_device", "seeded"]

_TRITON_GPU = (7, 0)

Network = TypeVar("Network", bound=nn.Module)


class DeviceOptions(nsr.Options):
    """The options ``device`` and ``precision``, which every network has."""

    device: str = Field(
        default="auto", description="auto (cuda, then mps, then cpu), or a device such as cuda:1"
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto",
        description="bfloat16 is mixed precision; auto takes it on a GPU that has it",
    )


class Device:
    """Where and how a network computes.

    Args:
        options: The user's choice of device and precision.

    Attributes:
        torch_device: Where the network and its tensors belong.
        name: The device's name, for a run's manifest.
        is_mixed: Whether ``autocast`` computes in bfloat16.

    Examples:
        >>> device = Device(DeviceOptions(device="cpu"))
        >>> device.name, device.is_mixed
        ('cpu', False)
    """

    def __init__(self, options: DeviceOptions) -> None:
        self.torch_device = choose_device(options.device)
        on_cuda = self.torch_device.type == "cuda"
        self.name = (
            torch.cuda.get_device_name(self.torch_device) if on_cuda else self.torch_device.type
        )
        # bfloat16 has the range of float32, so the loss needs no scaling.
        self.is_mixed = options.precision == "bfloat16" or (
            options.precision == "auto"
            and on_cuda
            and torch.cuda.is_bf16_supported(including_emulation=False)
        )

    @property
    def can_compile(self) -> bool:
        """Whether ``torch.compile`` has what it needs. On CUDA that is a Triton for this GPU."""
        if self.torch_device.type != "cuda":
            return True
        has_triton = importlib.util.find_spec("triton") is not None
        return has_triton and torch.cuda.get_device_capability(self.torch_device) >= _TRITON_GPU

    def move(self, model: Network) -> Network:
        """Put a network on the device, ready for ``autocast``.

        Args:
            model: The network. Its recurrent layers are made to compute in float32.

        Returns:
            The same network.
        """
        keep_recurrence_in_float32(model)
        return model.to(self.torch_device)

    def autocast(self) -> torch.autocast:
        """Run forward passes under this. The weights stay in float32."""
        return torch.autocast(self.torch_device.type, torch.bfloat16, enabled=self.is_mixed)


def keep_recurrence_in_float32(model: nn.Module) -> None:
    """Exempt recurrent layers from mixed precision.

    Rounding would add up over their steps, cuDNN would take float16, which needs a scaled loss,
    and some CPUs have no LSTM in bfloat16 at all.
    """
    for layer in model.modules():
        if isinstance(layer, nn.RNNBase | nn.RNNCellBase):
            layer.forward = partial(_in_float32, layer)


def _in_float32(layer: nn.Module, *inputs: Any, **named: Any) -> Any:
    with torch.autocast(next(layer.parameters()).device.type, enabled=False):
        widened = {name: _widened(each) for name, each in named.items()}
        return type(layer).forward(layer, *map(_widened, inputs), **widened)


def _widened(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_widened, value))
    is_narrow = getattr(getattr(value, "data", None), "dtype", None) == torch.bfloat16
    return value.float() if is_narrow else value


def choose_device(name: str = "auto") -> torch.device:
    """Find a device that can be used.

    Args:
        name: ``auto`` (cuda, then mps, then cpu), or a name such as ``cuda:1``. Under
            ``torchrun``, ``cuda`` is this process's own GPU.

    Returns:
        The device.

    Raises:
        NsrError: There is no such device here.
    """
    counts = {
        # The count comes from the driver's list, which has GPUs even where CUDA cannot start.
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    if name == "auto":
        name = present[0]
    if name == "cuda" and parallel.size() > 1:
        name = f"cuda:{parallel.local_rank()}"
    kind, colon, index = name.partition(":")
    if kind not in present or (colon and not (index.isdecimal() and int(index) < counts[kind])):
        raise nsr.NsrError(f"there is no device '{name}' here; use auto or {' or '.join(present)}")
    return torch.device(kind, int(index)) if colon else torch.device(kind)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a network under this, so that its weights follow from the seed on any device.

    Args:
        seed: The training's seed.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(nsr.derive_seed(seed, "weights"))
        yield
