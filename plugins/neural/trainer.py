"""The set-up and the loop that every network's training shares. It resumes exactly."""

import logging
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal, Protocol

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.optim import Optimizer

from nsr import NsrError, TrainingJob, derive_seed
from nsr.plugins.neural import parallel
from nsr.plugins.neural.checkpoints import Checkpoint, Header, Saver, latest_save
from nsr.plugins.neural.devices import (
    Device,
    DeviceOptions,
    Network,
    keep_recurrence_in_float32,
    seeded,
)

__all__ = ["Objective", "Training", "fit", "muon_optimizers"]

_POINTS = 100

_WARM_UP = 0.1


class Objective(Protocol):
    """What a network learns. A step's batch must follow from its number and ``state`` alone.

    Attributes:
        state: Tensors that are saved and restored with the weights.
    """

    state: dict[str, Tensor]

    def losses(self, step: int) -> Iterator[Tensor]:
        """Yield the step's loss in parts, each small enough for memory, that add up to it.

        Under ``torchrun``, yield only those of ``parallel.share`` of the batch.
        """


class TrainingOptions(DeviceOptions):
    """The base of a network's training options: its device, and ``save_seconds``.

    When you add an option to a released network, name it in ``added_later``. Trainings that were
    begun without it then still resume.
    """

    save_seconds: float = Field(default=10.0, ge=0, description="Time between saves")

    def recipe(self, job: TrainingJob, fingerprint: str) -> dict[str, Any]:
        """Give what must be the same for a run to resume. The hardware may change.

        Args:
            job: The job, for its seed.
            fingerprint: A text that differs whenever the training data does.

        Returns:
            The ``recipe`` for the checkpoint's header.
        """
        hardware = {"device", "precision", "compile", "save_seconds"}
        settings = self.model_dump(mode="json", exclude=hardware | self.unset_additions())
        return {**settings, "seed": job.seed, "data_fingerprint": fingerprint}


class Training:
    """The set-up around ``fit``: the device, the seed, the header and the final figures.

    Args:
        architecture: The kind of network, for its checkpoint.
        task: The task to learn.
        options: ``TrainingOptions`` that have a ``learning_rate``.
        job: What the user asked for.

    Attributes:
        options: The options to train with. A training that resumes keeps the defaults under which
            it began.
        device: The ``Device`` that they chose.
    """

    def __init__(self, architecture: str, task: Any, options: Any, job: TrainingJob) -> None:
        self._architecture, self._task, self._job = architecture, task, job
        self._defaults: dict[str, Any] = {}
        if not job.overwrite:
            with suppress(NsrError):  # fit says what is wrong with the file, if there is one.
                self._defaults = Checkpoint.load(latest_save(job.out)).header.defaults
        unset = type(options).model_fields.keys() - options.model_fields_set
        earlier = {key: value for key, value in self._defaults.items() if key in unset}
        self.options = options.model_copy(update=earlier)
        self.device = Device(options)

    def steps(self, default: int) -> int:
        """Give the number of steps: the user's, or else this default."""
        return self._defaults.get("steps", default) if self._job.steps is None else self._job.steps

    def build(self, make: Callable[[], Network]) -> Network:
        """Make the network with weights that follow from the seed, and put it on the device."""
        with seeded(self._job.seed):
            return self.device.move(make())

    def fit(
        self,
        model: nn.Module,
        objective: Objective,
        config: BaseModel,
        steps: int,
        fingerprint: str,
        *,
        figures: Callable[[], Mapping[str, Any]] = dict,
        recipe: Mapping[str, Any] = {},
        **how: Any,
    ) -> dict[str, Any]:
        """Train the network, and give what ``Trainable.train`` returns.

        Args:
            model: The network.
            objective: Gives each step's loss.
            config: What rebuilds the network from its checkpoint.
            steps: The most steps to take.
            fingerprint: A text that differs whenever the training data does.
            figures: Gives further figures about the trained network.
            recipe: What to store in the recipe beside the options, or in their place.
            **how: Further arguments of the function ``fit``, such as ``optimizer``.

        Returns:
            The figures.
        """
        options, job = self.options, self._job
        header = Header(
            architecture=self._architecture,
            task=self._task.name,
            config=config.model_dump(),
            recipe=options.recipe(job, fingerprint) | dict(recipe),
            steps=steps,
        )
        usual = {"learning_rate": options.learning_rate, "save_seconds": options.save_seconds}
        how = usual | {"device": self.device} | how
        found = fit(model, objective, header, job, **how)
        model.eval()
        with self.device.autocast(), torch.no_grad():
            return found and found | dict(figures())


def scores(right: int, examples: int) -> dict[str, float]:
    return {"examples": examples, "errors": examples - right, "accuracy": right / examples}


def fit(
    model: nn.Module,
    objective: Objective,
    header: Header,
    job: TrainingJob,
    *,
    learning_rate: float,
    save_seconds: float,
    optimizer: Optimizer | Sequence[Optimizer] | None = None,
    schedule: Literal["one-cycle", "constant"] | Callable[[int], float] = "one-cycle",
    until: Callable[[int], bool] = lambda done: False,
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
            A function gives each step's share of the peak.
        until: Is asked after each step, with the number done, whether to end the training there.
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
    optimizer = optimizer or adamw(weights)
    optimizers = [optimizer] if isinstance(optimizer, Optimizer) else optimizer
    header = header.model_copy(deep=True)
    files = Saver(header, job.out, model, optimizers, objective.state, data or {}, save_seconds)
    done = 0 if job.overwrite else files.restore()
    with (
        parallel.joined(torch_device),
        torch.random.fork_rng([torch_device] if torch_device.type == "cuda" else []),
        tensorboard_writer(job.tensorboard if parallel.is_first() else None, done) as writer,
    ):
        curve = CurveRecorder(header, model, job, writer)
        if not parallel.all_agree(done, torch_device):
            raise NsrError(f"the processes found different files at {job.out}; it must be shared")
        if not done:
            files.save(done)  # Finds an unwritable path before any work is at stake.
        while done < header.steps:
            _start_step(optimizers, learning_rate * _share(schedule, done, header.steps))
            _seed_dropout(torch_device, derive_seed(job.seed, "dropout", done, parallel.rank()))
            loss = _accumulate(weights, iter(objective.losses(done)), device)
            if not math.isfinite(loss):
                raise NsrError(f"the loss is {loss} at step {done + 1}; lower the learning rate")
            if gradient_norm is not None:
                nn.utils.clip_grad_norm_(weights, gradient_norm)
            for each in optimizers:
                each.step()
            done += 1
            ends = until(done)
            if parallel.is_first():
                curve.add(done, loss, ends)
            done = header.steps if ends else done
            if done == header.steps or time.monotonic() >= files.due:
                files.save(done)
            if parallel.is_first():
                job.on_progress(done, header.steps, {"loss": loss})
    taken = header.curve[-1]["step"] if header.curve else header.steps
    figures: dict[str, Any] = {"checkpoint": str(job.out), "steps": taken}
    figures |= {"parameters": sum(each.numel() for each in weights), "device": str(torch_device)}
    return figures | {"curve": header.curve} if parallel.is_first() else {}


def muon_optimizers(
    model: nn.Module, hidden: Iterable[nn.Module] | None = None, weight_decay: float = 0.1
) -> list[Optimizer]:
    """Make optimizers for ``fit`` that often need far fewer steps than AdamW alone.

    Args:
        model: The network.
        hidden: Its hidden layers. By default, all but its embeddings and its last ``nn.Linear``.
        weight_decay: That of the hidden layers' matrices.

    Returns:
        Muon for those matrices, scaled to suit AdamW's learning rate, and AdamW for the rest.
    """
    if hidden is None:
        outer: list[nn.Module] = [
            each for each in model.modules() if isinstance(each, nn.Embedding)
        ]
        outer += [each for each in model.modules() if isinstance(each, nn.Linear)][-1:]
        inner = set(model.parameters()) - _weights_of(outer)
    else:
        inner = _weights_of(hidden)
    inner = {each for each in inner if each.ndim == 2}
    optimizers = [adamw(each for each in model.parameters() if each not in inner)]
    if matrices := [each for each in model.parameters() if each in inner]:
        muon = CpuMuon if matrices[0].is_cpu else torch.optim.Muon
        optimizers.append(muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"))
    return optimizers


class CpuMuon(torch.optim.Muon):
    """torch's Muon, but in float32. Most CPUs emulate its bfloat16, over ten times more slowly."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Move each matrix along its orthogonalized Nesterov momentum."""
        for group in self.param_groups:
            rate, momentum, (a, b, c) = group["lr"], group["momentum"], group["ns_coefficients"]
            for matrix in (each for each in group["params"] if each.grad is not None):
                past = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
                update = matrix.grad.lerp(past.lerp_(matrix.grad, 1 - momentum), momentum)
                is_tall = matrix.shape[0] > matrix.shape[1]
                wide = (update.T if is_tall else update) / update.norm().clamp(min=group["eps"])
                for _ in range(group["ns_steps"]):
                    gram = wide @ wide.T
                    wide = wide.addmm(gram.addmm(gram, gram, beta=b, alpha=c), wide, beta=a)
                matrix.mul_(1 - rate * group["weight_decay"])
                matrix.sub_(
                    wide.T if is_tall else wide, alpha=0.2 * rate * max(matrix.shape) ** 0.5
                )


def adamw(weights: Iterable[nn.Parameter], weight_decay: float = 0.01) -> Optimizer:
    return torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)


def _weights_of(layers: Iterable[nn.Module]) -> set[nn.Parameter]:
    return {weight for each in layers for weight in each.parameters()}


def _start_step(optimizers: Sequence[Optimizer], learning_rate: float) -> None:
    for optimizer in optimizers:
        optimizer.zero_grad()
        for group in optimizer.param_groups:
            group["lr"] = learning_rate


def _share(schedule: str | Callable[[int], float], step: int, steps: int) -> float:
    if schedule != "one-cycle":
        return schedule(step) if callable(schedule) else 1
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


class CurveRecorder:
    """Adds points to ``header.curve``, so that they are saved and resumed with the weights."""

    def __init__(self, header: Header, model: nn.Module, job: TrainingJob, writer: Any) -> None:
        self._header, self._model, self._job, self._writer = header, model, job, writer

    def add(self, done: int, loss: float, is_last: bool) -> None:
        header = self._header
        header.recent_losses.append(loss)
        is_due = is_last or self._is_due(done, self._job.evaluations)
        evaluates = self._job.evaluate is not None and is_due
        if not (evaluates or is_last or self._is_due(done, _POINTS)):
            return
        mean = float(f"{statistics.fmean(header.recent_losses):.6g}")
        accuracies = self._evaluate(done) if evaluates else {}
        point = {"step": done, "loss": mean}
        header.curve.append(point | {"accuracy": accuracies} if accuracies else point)
        header.recent_losses.clear()
        if self._writer is not None:
            self._writer.add_scalar("loss", mean, done)
            for label, accuracy in accuracies.items():
                self._writer.add_scalar(f"accuracy/{label}", accuracy, done)

    def _is_due(self, done: int, times: int) -> bool:
        return done * times // self._header.steps > (done - 1) * times // self._header.steps

    def _evaluate(self, done: int) -> dict[str, float]:
        assert self._job.evaluate is not None
        finished = self._header.model_copy(update={"steps": done, "steps_done": done})
        with tempfile.TemporaryDirectory() as folder, _no_warnings():
            path = Path(folder, self._job.out.name)
            Checkpoint(finished, self._model.state_dict()).save(path)
            return dict(self._job.evaluate(path))


@contextmanager
def tensorboard_writer(folder: Path | None, done: int) -> Iterator[Any]:
    """Open torch's writer, if there is a folder. Events after step ``done`` are replaced."""
    if folder is None:
        yield None
        return
    try:
        from torch.utils.tensorboard import SummaryWriter

        writer = SummaryWriter(str(folder), purge_step=done + 1, flush_secs=10)
    except ImportError as error:
        raise NsrError("TensorBoard needs `pip install '.[tensorboard]'`") from error
    except OSError as error:
        raise NsrError(f"cannot write {folder}: {error.strerror}") from error
    with writer:
        yield writer


@contextmanager
def _no_warnings() -> Iterator[None]:
    """Each evaluation would warn again that its problems are beyond the training."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.WARNING))
    try:
        yield
    finally:
        logging.disable(before)
