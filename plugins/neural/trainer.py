"""The training loop: AdamW on a one-cycle schedule, saved as it goes, resumed exactly."""

import logging
import math
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn

from nsr import NsrError, TrainingJob
from nsr.plugins.neural.checkpoints import Checkpoint, Header

log = logging.getLogger(__name__)

_WARM_UP = 0.1
_GRADIENT_NORM = 1.0
# A large model is saved less often than asked, so that saving takes at most this much of the time.
_SAVING_SHARE = 0.1


class Objective(Protocol):
    """What a network learns. A step's batch must follow from its number and ``state`` alone."""

    state: dict[str, Tensor]
    """Saved and restored with the weights."""

    def losses(self, step: int) -> Iterator[Tensor]:
        """Yield the step's loss in parts, each small enough for memory, that add up to it."""


def fit(
    model: nn.Module,
    objective: Objective,
    header: Header,
    job: TrainingJob,
    *,
    learning_rate: float,
    save_seconds: float,
) -> None:
    """Train ``model`` for ``header.steps`` steps, going on from where the same job stopped.

    ``job.out`` always holds usable weights. Until the last step, a second file beside it holds
    the weights together with the optimizer and the objective's state.
    """
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    resume_file = job.out.with_name(f"{job.out.name}.resume")
    done = 0
    if not job.overwrite and (saved := _earlier_work(header, job.out, resume_file)):
        done = saved.header.steps_done
        _restore(saved.tensors, model, optimizer, objective)
        if done == header.steps:
            log.info("%s is already trained", job.out)
        else:
            log.info("resuming from step %d of %d", done, header.steps)

    def save() -> float:
        started = time.monotonic()
        current = header.model_copy(update={"steps_done": done})
        if done < header.steps:
            Checkpoint(current, _snapshot(model, optimizer, objective)).save(resume_file)
        Checkpoint(current, model.state_dict()).save(job.out)
        if done == header.steps:
            resume_file.unlink(missing_ok=True)
        return time.monotonic() + max(save_seconds, (time.monotonic() - started) / _SAVING_SHARE)

    next_save = save()  # Also finds an unwritable path before any work is at stake.
    while done < header.steps:
        optimizer.param_groups[0]["lr"] = learning_rate * _one_cycle(done, header.steps)
        loss = _step(model, optimizer, objective, done)
        done += 1
        if done == header.steps or time.monotonic() >= next_save:
            next_save = save()
        job.on_progress(done, header.steps, {"loss": loss})


def _one_cycle(step: int, steps: int) -> float:
    progress = (step + 0.5) / steps
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def _step(
    model: nn.Module, optimizer: torch.optim.Optimizer, objective: Objective, step: int
) -> float:
    optimizer.zero_grad()
    total = 0.0
    for loss in objective.losses(step):
        torch.autograd.backward(loss)
        total += loss.item()
    if not math.isfinite(total):
        raise NsrError(f"the loss is {total} at step {step + 1}; lower the learning rate")
    nn.utils.clip_grad_norm_(model.parameters(), _GRADIENT_NORM)
    optimizer.step()
    return total


def _earlier_work(header: Header, out: Path, resume_file: Path) -> Checkpoint | None:
    """Load what this job has already done, and refuse to write over anything else."""
    path = resume_file if resume_file.exists() else out
    if not path.exists():
        return None
    advice = "choose another --out, or start again with --overwrite"
    try:
        saved = Checkpoint.load(path)
    except NsrError as error:
        raise NsrError(f"{error}; {advice}") from error
    old, new = (
        {"task": each.task, "architecture": each.architecture, "steps": each.steps, **each.recipe}
        for each in (saved.header, header)
    )
    if changed := [key for key in new if old.get(key) != new[key]]:
        changes = ", ".join(f"{key} was {old.get(key)} and is now {new[key]}" for key in changed)
        raise NsrError(f"{path} is from another run ({changes}); {advice}")
    if path == out and saved.header.steps_done < header.steps:
        raise NsrError(f"{out} is unfinished and {resume_file} is gone; {advice}")
    return saved


def _snapshot(
    model: nn.Module, optimizer: torch.optim.Optimizer, objective: Objective
) -> dict[str, Tensor]:
    tensors = dict(model.state_dict())
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": each for name, each in moments.items()}
    return tensors | {f"objective/{name}": each for name, each in objective.state.items()}


def _restore(
    tensors: Mapping[str, Tensor],
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    objective: Objective,
) -> None:
    weights: dict[str, Tensor] = {}
    moments: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        match key.split("/"):
            case ["optimizer", index, name]:
                moments.setdefault(int(index), {})[name] = tensor.clone()
            case ["objective", name]:
                objective.state[name] = tensor.clone()
            case _:
                weights[key] = tensor
    model.load_state_dict(weights)
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
