"""The training loop that every network shares. It saves as it goes and resumes exactly."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from nsr import CHECKPOINT_OPTION, NsrError, TrainingJob, derive_seed
from nsr.plugins.neural import parallel
from nsr.plugins.neural.checkpoints import Header
from nsr.plugins.neural.curve import CurveRecorder, tensorboard_writer
from nsr.plugins.neural.devices import Device, keep_recurrence_in_float32
from nsr.plugins.neural.objective import Objective
from nsr.plugins.neural.saving import Saver

__all__ = ["Objective", "fit", "muon_optimizers"]

_WARM_UP = 0.1


def fit(
    model: nn.Module,
    objective: Objective,
    header: Header,
    job: TrainingJob,
    *,
    learning_rate: float,
    save_seconds: float,
    optimizer: Optimizer | Sequence[Optimizer] | None = None,
    schedule: Literal["one-cycle", "constant"] = "one-cycle",
    gradient_norm: float | None = 1.0,
    device: Device | None = None,
    data: Mapping[str, Tensor] | None = None,
) -> dict[str, Any]:
    """Train ``model`` for ``header.steps`` steps, going on from where the same job stopped.

    ``job.out`` always holds usable weights. Until the last step, a second file beside it holds
    the weights together with the optimizer and the objective's state.

    Args:
        model: The network, already on its device.
        objective: Gives each step's loss.
        header: What the checkpoint says about the network and its training.
        job: Where to write, the seed, and whom to tell of progress.
        learning_rate: The peak of the schedule.
        save_seconds: The time between saves.
        optimizer: One optimizer, or several that share out the weights. By default, AdamW.
        schedule: ``one-cycle`` warms up over a tenth of the steps, and falls to 0 on a cosine.
        gradient_norm: Gradients are clipped to this norm, unless it is None.
        device: Sets the precision. By default, float32.
        data: Tensors to keep in the checkpoint, as its ``data``.

    Returns:
        The figures that every training reports, its ``curve`` among them. Under ``torchrun``,
        every process but the first gets none.

    Raises:
        NsrError: ``job.out`` holds another training or cannot be written, or the loss diverged.
    """
    keep_recurrence_in_float32(model)
    weights = list(model.parameters())
    torch_device = weights[0].device
    optimizer = optimizer or _adamw(weights)
    optimizers = [optimizer] if isinstance(optimizer, Optimizer) else optimizer
    header = header.model_copy(deep=True)
    files = Saver(header, job.out, model, optimizers, objective, data or {}, save_seconds)
    done = 0 if job.overwrite else files.restore()
    with (
        parallel.joined(torch_device),
        torch.random.fork_rng([torch_device] if torch_device.type == "cuda" else []),
        tensorboard_writer(job.tensorboard if parallel.is_first() else None, done) as writer,
    ):
        curve = CurveRecorder(header, model, job, writer)
        if not parallel.all_agree(done, torch_device):
            raise NsrError(f"the processes found different files at {job.out}; it must be shared")
        files.save(done)  # Also finds an unwritable path before any work is at stake.
        while done < header.steps:
            share = _one_cycle(done, header.steps) if schedule == "one-cycle" else 1
            _start_step(optimizers, learning_rate * share)
            _seed_dropout(torch_device, derive_seed(job.seed, "dropout", done, parallel.rank()))
            loss = _accumulate(weights, iter(objective.losses(done)), device)
            if not math.isfinite(loss):
                raise NsrError(f"the loss is {loss} at step {done + 1}; lower the learning rate")
            if gradient_norm is not None:
                nn.utils.clip_grad_norm_(weights, gradient_norm)
            for each in optimizers:
                each.step()
            done += 1
            if parallel.is_first():
                curve.add(done, loss)
            if done == header.steps or time.monotonic() >= files.due:
                files.save(done)
            if parallel.is_first():
                job.on_progress(done, header.steps, {"loss": loss})
    figures: dict[str, Any] = {CHECKPOINT_OPTION: str(job.out), "steps": header.steps}
    figures |= {"parameters": sum(each.numel() for each in weights), "device": str(torch_device)}
    return figures | {"curve": header.curve} if parallel.is_first() else {}


def muon_optimizers(model: nn.Module) -> list[Optimizer]:
    """Make optimizers for ``fit`` that often need far fewer steps than AdamW alone.

    Args:
        model: The network. Its last ``nn.Linear`` is taken to be the output layer.

    Returns:
        Muon for the hidden matrices, scaled to suit AdamW's learning rate, and AdamW for the
        embeddings, the output layer and the vectors.
    """
    outer: list[nn.Module] = [each for each in model.modules() if isinstance(each, nn.Embedding)]
    outer += [each for each in model.modules() if isinstance(each, nn.Linear)][-1:]
    kept = {weight for each in outer for weight in each.parameters()}
    kept |= {weight for weight in model.parameters() if weight.ndim != 2}
    optimizers = [_adamw([each for each in model.parameters() if each in kept])]
    if hidden := [each for each in model.parameters() if each not in kept]:
        optimizers.append(torch.optim.Muon(hidden, adjust_lr_fn="match_rms_adamw"))
    return optimizers


def _adamw(weights: list[nn.Parameter]) -> Optimizer:
    return torch.optim.AdamW(weights, betas=(0.9, 0.98), fused=True)


def _start_step(optimizers: Sequence[Optimizer], learning_rate: float) -> None:
    for optimizer in optimizers:
        optimizer.zero_grad()
        for group in optimizer.param_groups:
            group["lr"] = learning_rate


def _one_cycle(step: int, steps: int) -> float:
    progress = (step + 0.5) / steps
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def _seed_dropout(torch_device: torch.device, seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    if torch_device.type == "cuda":
        torch.cuda.default_generators[torch_device.index].manual_seed(seed)
    elif torch_device.type == "mps":
        torch.mps.manual_seed(seed)


def _accumulate(
    weights: list[nn.Parameter], losses: Iterator[Tensor], device: Device | None
) -> float:
    """Fill the gradients. The sum stays on the device, which is waited for only once."""
    total = torch.zeros((), device=weights[0].device)
    while True:
        with device.autocast() if device else nullcontext():
            loss = next(losses, None)
        if loss is None:
            return parallel.sum_gradients(total, weights).item()
        _backward(loss)
        total += loss.detach()


def _backward(loss: Tensor) -> None:
    """Left alone, a CPU's threads sum the gradient of ``tensor[indices]`` in no fixed order."""
    mode = torch.get_deterministic_debug_mode()
    if loss.is_cpu and torch.get_num_threads() > 1:
        torch.set_deterministic_debug_mode(mode or "warn")
    try:
        torch.autograd.backward(loss)
    finally:
        torch.set_deterministic_debug_mode(mode)
