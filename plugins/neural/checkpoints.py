"""Checkpoints: their format and its migrations, and saving a training so that it resumes."""

import json
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from nsr import NsrError
from nsr.plugins.neural import parallel

__all__ = ["Checkpoint", "Header", "load_network"]

log = logging.getLogger(__name__)

VERSION = 3
_DATA_PREFIX = "data/"
_METADATA_KEY = "nsr"

Config = TypeVar("Config", bound=BaseModel)
Network = TypeVar("Network", bound=nn.Module)

# A large model is saved less often than asked, so that saving takes at most this much of the time.
_SAVING_SHARE = 0.1
_FOREIGN = "to use a model that was trained elsewhere, see docs/guides/trained-models.md"
_ADVICE = "choose another --out, or start again with --overwrite"


class Header(BaseModel):
    """Everything in a checkpoint but the tensors.

    Attributes:
        version: The version of the format.
        architecture: The kind of network, so that another solver refuses the file.
        task: The name of the task that it was trained on.
        config: What the architecture needs to rebuild and use the network.
        recipe: Every setting that shaped the training. A run resumes only under the same recipe.
        steps: How many steps the training has in all.
        steps_done: How many of them these weights have had. It is all, if training ended early.
        curve: Points with ``step``, ``loss`` and perhaps ``accuracy``. ``fit`` fills it.
        recent_losses: The losses since the curve's last point.
        defaults: The options, and ``steps``, whose defaults were different when it began. It
            resumes under these.
    """

    version: int = VERSION
    architecture: str
    task: str
    config: dict[str, Any]
    recipe: dict[str, Any]
    steps: int
    steps_done: int = 0
    curve: list[dict[str, Any]] = []
    recent_losses: list[float] = []
    defaults: dict[str, Any] = {}


@dataclass(frozen=True)
class Checkpoint:
    """The contents of a checkpoint file.

    Attributes:
        header: Everything but the tensors.
        tensors: The network's weights, by name.
        data: Tensors about the training data, such as hashes of its problems.

    Examples:
        >>> header = Header(architecture="linear", task="mine", config={}, recipe={}, steps=0)
        >>> Checkpoint(header, nn.Linear(2, 1).state_dict()).save(Path("linear.safetensors"))
        >>> sorted(Checkpoint.load(Path("linear.safetensors")).tensors)
        ['bias', 'weight']
    """

    header: Header
    tensors: Mapping[str, Tensor]
    data: Mapping[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        """Write atomically: whatever happens, ``path`` holds the old file or the new one."""
        named = {**self.tensors, **{_DATA_PREFIX + name: each for name, each in self.data.items()}}
        tensors = _unshared({k: each.detach().cpu().contiguous() for k, each in named.items()})
        content = save(tensors, {_METADATA_KEY: self.header.model_dump_json()})
        scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with scratch.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                scratch.replace(path)
            finally:
                scratch.unlink(missing_ok=True)
        except OSError as error:
            raise NsrError(f"cannot write {path}: {error.strerror}") from error

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a file of any version so far, or raise ``NsrError`` with what is wrong with it."""
        if path.is_dir():
            raise NsrError(f"there is no checkpoint file at {path}, which is a folder; {_FOREIGN}")
        if not path.is_file():
            raise NsrError(f"there is no checkpoint file at {path}")
        try:
            with safe_open(path, framework="pt") as file:
                fields = json.loads((file.metadata() or {})[_METADATA_KEY])
                if fields["version"] > VERSION:
                    raise NsrError(
                        f"{path} has version {fields['version']}; "
                        f"this nsr reads {VERSION}, so upgrade it"
                    )
                names = file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
            extra = [name for name in names if name.startswith(_DATA_PREFIX)]
            data = {name.removeprefix(_DATA_PREFIX): tensors.pop(name) for name in extra}
            header = Header.model_validate(fields)
            for migrate in _MIGRATIONS[header.version - 1 :]:
                migrate(header, tensors)
            return cls(header.model_copy(update={"version": VERSION}), tensors, data)
        except OSError as error:
            raise NsrError(f"cannot read {path}: {error.strerror or error}") from error
        except SafetensorError as error:
            with path.open("rb") as raw:
                if b'{"__metadata__":{"nsr"' in raw.read(32):
                    raise NsrError(f"{path} is damaged: {error}") from error
            what = "is damaged or" if path.suffix == ".safetensors" else "was"
            raise NsrError(f"{path} {what} not written by nsr train; {_FOREIGN}") from error
        except (KeyError, TypeError, json.JSONDecodeError, ValidationError) as error:
            raise NsrError(f"{path} was not written by nsr train; {_FOREIGN}") from error


def _from_version_1(header: Header, tensors: dict[str, Tensor]) -> None:
    config, recipe = header.config, header.recipe
    is_sequence = "longest_completion" in config
    if is_sequence and config["trained_height"] is not None and recipe["data"] == "domain":
        config["saw_domain"] = not recipe.get("holdout")
        config["trained_range"] = {"height": (0, config["trained_height"])}


def _from_version_2(header: Header, tensors: dict[str, Tensor]) -> None:
    config, recipe = header.config, header.recipe
    if header.architecture == "gnn" and not config.get("prunes"):  # From before pruning.
        earlier = {"bare": 0.0, "rewire": 0.0, "verdict_passes": 2}
        header.defaults |= earlier | {"steps": header.steps}
        header.recipe |= earlier
        config |= {"verdict_passes": 2, "prunes": False}
    if header.architecture == "rewriter":  # Its two optimizers were in the other order.
        swap = {"optimizer": "optimizer1", "optimizer1": "optimizer"}
        moved = {key: tensors.pop(key) for key in list(tensors) if key.split("/")[0] in swap}
        for key, tensor in moved.items():
            prefix, rest = key.split("/", 1)
            tensors[f"{swap[prefix]}/{rest}"] = tensor
    if header.architecture == "stack-rnn":
        config["cell"] = "relu"
        header.recipe |= {"cell": "relu", "labels": "steps"}
        changed = header.recipe.keys() & {
            "cell",
            "labels",
            "width",
            "hidden",
            "states",
            "learning_rate",
            "noise",
        }
        header.defaults |= {key: header.recipe[key] for key in changed}
    if "hard_fraction" in recipe:  # It drew every example, and searched them all for hard ones.
        header.defaults["all_examples"] = recipe["all_examples"] = True


_MIGRATIONS = (_from_version_1, _from_version_2)
"""Each brings a file from its version to the next, in memory. No other code knows old files."""


def load_network(
    path: Path,
    architecture: str,
    task: str,
    config_model: type[Config],
    build: Callable[[Config], Network],
) -> tuple[Network, Config]:
    """Rebuild a checkpoint's network for inference.

    Args:
        path: The checkpoint.
        architecture: The kind of network that the file must hold.
        task: The name of the task that it must have been trained on.
        config_model: The model of the header's ``config``.
        build: Makes the network from that configuration.

    Returns:
        The network, on the CPU and in evaluation mode, and its configuration.

    Raises:
        NsrError: The file is missing or damaged, or holds another network.
    """
    return rebuild_network(Checkpoint.load(path), path, architecture, task, config_model, build)


def rebuild_network(
    checkpoint: Checkpoint,
    path: Path,
    architecture: str,
    task: str,
    config_model: type[Config],
    build: Callable[[Config], Network],
) -> tuple[Network, Config]:
    """As ``load_network``, for a file that has been read."""
    header = checkpoint.header
    if (header.architecture, header.task) != (architecture, task):
        raise NsrError(
            f"{path} holds a network of the kind {header.architecture} for the task {header.task}, "
            f"not {architecture} for {task}"
        )
    if header.steps_done < header.steps:
        log.warning("%s is unfinished: step %d of %d", path, header.steps_done, header.steps)
    try:
        config = config_model.model_validate(header.config)
        model = build(config)
        model.load_state_dict(checkpoint.tensors)
    except (ValidationError, RuntimeError) as error:
        raise NsrError(
            f"the weights in {path} do not fit the network; "
            "the file is damaged, or the network's code has changed since it was trained"
        ) from error
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise NsrError(f"{path} is damaged: some weights are not finite")
    return model.eval(), config


def _unshared(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copy tied weights, which safetensors refuses."""
    uses = Counter(each.untyped_storage().data_ptr() for each in tensors.values())
    return {
        name: each.clone() if uses[each.untyped_storage().data_ptr()] > 1 else each
        for name, each in tensors.items()
    }


@dataclass
class Saver:
    header: Header
    out: Path
    model: nn.Module
    optimizers: Sequence[torch.optim.Optimizer]
    state: dict[str, Tensor]
    """The objective's."""
    data: Mapping[str, Tensor]
    seconds: float
    due: float = 0.0
    """When to save next, by ``time.monotonic``."""

    def __post_init__(self) -> None:
        """``fit`` can be called without ``nsr.train``, which has checked these."""
        for path in (self.out, _resume_file(self.out)):
            if path.is_symlink() or (path.exists() and not _is_checkpoint(path)):
                raise NsrError(
                    f"{path} is damaged or not from nsr, so even --overwrite leaves it alone; "
                    "move it, or choose another --out"
                )

    def save(self, done: int) -> None:
        if not parallel.is_first():
            return
        started = time.monotonic()
        current = self.header.model_copy(update={"steps_done": done})
        if done < current.steps:
            Checkpoint(current, self._snapshot()).save(_resume_file(self.out))
        Checkpoint(current, self.model.state_dict(), self.data).save(self.out)
        if done == current.steps:
            _resume_file(self.out).unlink(missing_ok=True)
        now = time.monotonic()
        self.due = now + max(self.seconds, (now - started) / _SAVING_SHARE)

    def restore(self) -> int:
        """Load what this job has already done, and give its number of steps."""
        if (saved := _earlier_work(self.header, self.out)) is None:
            return 0
        weights: dict[str, Tensor] = {}
        moments: dict[str, dict[int, dict[str, Tensor]]] = {name: {} for name in self._named()}
        for key, tensor in saved.tensors.items():
            match key.split("/"):
                case [optimizer, index, name] if optimizer in moments:
                    moments[optimizer].setdefault(int(index), {})[name] = tensor.clone()
                case ["objective", name]:
                    self.state[name] = tensor.clone()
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
        self.header.defaults = saved.header.defaults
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
        return tensors | {f"objective/{name}": each for name, each in self.state.items()}


def _is_checkpoint(path: Path) -> bool:
    try:
        with safe_open(path, framework="pt") as file:
            return "nsr" in (file.metadata() or {})
    except (SafetensorError, OSError):
        return False


def _resume_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.resume")


def latest_save(out: Path) -> Path:
    return _resume_file(out) if _resume_file(out).exists() else out


def _earlier_work(header: Header, out: Path) -> Checkpoint | None:
    """Refuse to write over anything but this job's own work."""
    path = latest_save(out)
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
        raise NsrError(f"{out} is unfinished and {_resume_file(out)} is gone; {_ADVICE}")
    return saved
