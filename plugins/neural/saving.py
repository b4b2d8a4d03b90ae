"""Saving a training as it goes, and finding where it stopped."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from nsr import NsrError
from nsr.plugins.neural import parallel
from nsr.plugins.neural.checkpoints import Checkpoint, Header
from nsr.plugins.neural.objective import Objective

log = logging.getLogger(__name__)

# A large model is saved less often than asked, so that saving takes at most this much of the time.
_SAVING_SHARE = 0.1
_ADVICE = "choose another --out, or start again with --overwrite"


@dataclass
class Saver:
    header: Header
    out: Path
    model: nn.Module
    optimizers: Sequence[torch.optim.Optimizer]
    objective: Objective
    data: Mapping[str, Tensor]
    seconds: float
    due: float = 0.0
    """When to save next, by ``time.monotonic``."""

    def __post_init__(self) -> None:
        """``fit`` can be called without ``nsr.train``, which has checked these."""
        for path in (self.out, self._resume_file):
            if path.is_symlink() or (path.exists() and not _is_checkpoint(path)):
                raise NsrError(
                    f"{path} is damaged or not from nsr, so even --overwrite leaves it alone; "
                    "move it, or choose another --out"
                )

    @property
    def _resume_file(self) -> Path:
        return self.out.with_name(f"{self.out.name}.resume")

    def save(self, done: int) -> None:
        if not parallel.is_first():
            return
        started = time.monotonic()
        current = self.header.model_copy(update={"steps_done": done})
        if done < current.steps:
            Checkpoint(current, self._snapshot()).save(self._resume_file)
        Checkpoint(current, self.model.state_dict(), self.data).save(self.out)
        if done == current.steps:
            self._resume_file.unlink(missing_ok=True)
        now = time.monotonic()
        self.due = now + max(self.seconds, (now - started) / _SAVING_SHARE)

    def restore(self) -> int:
        """Load what this job has already done, and give its number of steps."""
        if (saved := _earlier_work(self.header, self.out, self._resume_file)) is None:
            return 0
        weights: dict[str, Tensor] = {}
        moments: dict[str, dict[int, dict[str, Tensor]]] = {name: {} for name in self._named()}
        for key, tensor in saved.tensors.items():
            match key.split("/"):
                case [optimizer, index, name] if optimizer in moments:
                    moments[optimizer].setdefault(int(index), {})[name] = tensor.clone()
                case ["objective", name]:
                    self.objective.state[name] = tensor.clone()
                case _:
                    weights[key] = tensor
        try:
            self.model.load_state_dict(weights)
        except RuntimeError as error:
            raise NsrError(
                f"the weights in {self.out} do not fit the network, so its code has changed; "
                + _ADVICE
            ) from error
        for prefix, each in self._named().items():
            each.load_state_dict({**each.state_dict(), "state": moments[prefix]})
        self.header.curve = saved.header.curve
        self.header.recent_losses = saved.header.recent_losses
        done = saved.header.steps_done
        if parallel.is_first() and done == self.header.steps:
            log.info("%s is already trained; --overwrite trains it again", self.out)
        elif parallel.is_first():
            log.info("resuming from step %d of %d", done, self.header.steps)
        return done

    def _named(self) -> dict[str, torch.optim.Optimizer]:
        return {f"optimizer{number or ''}": each for number, each in enumerate(self.optimizers)}

    def _snapshot(self) -> dict[str, Tensor]:
        tensors = dict(self.model.state_dict())
        for prefix, optimizer in self._named().items():
            for index, moments in optimizer.state_dict()["state"].items():
                tensors |= {f"{prefix}/{index}/{name}": each for name, each in moments.items()}
        return tensors | {f"objective/{name}": each for name, each in self.objective.state.items()}


def _is_checkpoint(path: Path) -> bool:
    try:
        with safe_open(path, framework="pt") as file:
            return "nsr" in (file.metadata() or {})
    except (SafetensorError, OSError):
        return False


def _earlier_work(header: Header, out: Path, resume_file: Path) -> Checkpoint | None:
    """Refuse to write over anything but this job's own work."""
    path = resume_file if resume_file.exists() else out
    if not path.exists():
        return None
    try:
        saved = Checkpoint.load(path)
    except NsrError as error:
        raise NsrError(f"{error}; {_ADVICE}") from error
    old, new = (
        {"task": each.task, "architecture": each.architecture, "steps": each.steps, **each.recipe}
        for each in (saved.header, header)
    )
    if changed := [key for key in new | old if old.get(key) != new.get(key)]:
        changes = ", ".join(
            f"{key} was {old.get(key, 'unset')} and is now {new.get(key, 'unset')}"
            for key in changed
        )
        raise NsrError(f"{path} is from another run ({changes}); {_ADVICE}")
    if path == out and saved.header.steps_done < header.steps:
        raise NsrError(f"{out} is unfinished and {resume_file} is gone; {_ADVICE}")
    return saved
