"""Training in the several processes that ``torchrun`` starts. Alone, each function does nothing.

Every process draws the same batch and takes its share. Their gradients are added once a step, so
the result is that of one process, up to rounding.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

__all__ = ["is_first", "share"]

Batch = TypeVar("Batch", Tensor, range)


def size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if distributed.is_torchelastic_launched() else 1


def rank() -> int:
    return int(os.environ["RANK"]) if size() > 1 else 0


def local_rank() -> int:
    return int(os.environ["LOCAL_RANK"])


def is_first() -> bool:
    """Say whether this is the process that saves and reports."""
    return rank() == 0


def share(batch: Batch) -> Batch:
    """Give this process's part of a batch.

    Args:
        batch: The whole batch, which is the same in every process.

    Returns:
        Its share, which can be empty. A lone process gets it all.
    """
    return batch[rank() :: size()]


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    if size() == 1 or distributed.is_initialized():
        yield
        return
    if device.type == "cuda":
        distributed.init_process_group("nccl", device_id=device)
    else:
        distributed.init_process_group("gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def sum_gradients(loss: Tensor, weights: Sequence[nn.Parameter]) -> Tensor:
    """Sum the gradients over the processes, and give the summed loss."""
    if size() == 1:
        return loss
    own = (torch.zeros_like(each) if each.grad is None else each.grad for each in weights)
    flat = torch.cat([loss[None], *(each.flatten() for each in own)])
    distributed.all_reduce(flat)
    for each, total in zip(weights, flat[1:].split([w.numel() for w in weights]), strict=True):
        each.grad = total.view_as(each)
    return flat[0]


def all_agree(value: int, device: torch.device) -> bool:
    """Say whether every process has the same value. None returns before all have called."""
    if size() == 1:
        return True
    extremes = torch.tensor([value, -value], device=device)
    distributed.all_reduce(extremes, distributed.ReduceOp.MAX)
    return int(extremes.sum()) == 0


def summed(values: Tensor) -> Tensor:
    """Add up a tensor over the processes, in place."""
    if size() > 1:
        distributed.all_reduce(values)
    return values
