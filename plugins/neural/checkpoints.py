"""Checkpoints: safetensors files that carry their own configuration."""

import json
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from nsr import NsrError

__all__ = ["Checkpoint", "Header", "load_network"]

log = logging.getLogger(__name__)

VERSION = 1
_METADATA_KEY = "nsr"

Config = TypeVar("Config", bound=BaseModel)
Network = TypeVar("Network", bound=nn.Module)


class Header(BaseModel):
    """Everything in a checkpoint but the tensors."""

    version: int = VERSION
    architecture: str
    task: str
    config: dict[str, Any]
    """What the architecture needs to rebuild and use the network."""
    recipe: dict[str, Any]
    """Every setting that shaped the training. A run resumes only under the same recipe."""
    steps: int
    steps_done: int = 0


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    tensors: Mapping[str, Tensor]

    def save(self, path: Path) -> None:
        """Write atomically: whatever happens, ``path`` holds the old file or the new one."""
        tensors = {name: each.detach().cpu().contiguous() for name, each in self.tensors.items()}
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
            return cls(Header.model_validate(fields), tensors)
        except (SafetensorError, OSError) as error:
            raise NsrError(f"{path} is damaged or not a safetensors file: {error}") from error
        except (KeyError, TypeError, json.JSONDecodeError, ValidationError) as error:
            raise NsrError(f"{path} was not written by nsr train") from error


def load_network(
    path: Path,
    architecture: str,
    task: str,
    config_model: type[Config],
    build: Callable[[Config], Network],
) -> tuple[Network, Config]:
    """Rebuild a checkpoint's network for inference, or say why the file is not the right one."""
    checkpoint = Checkpoint.load(path)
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
        raise NsrError(f"{path} is damaged: its weights do not fit its configuration") from error
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise NsrError(f"{path} is damaged: some weights are not finite")
    return model.eval(), config
