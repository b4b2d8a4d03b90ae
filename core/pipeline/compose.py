"""From names and options to work: ``compose``, ``generate``, ``train``, ``inspect``.

Each takes the same three steps: resolve the names, resolve the options, build.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nsr.core.formats.outputs import OwnFiles
from nsr.core.formats.prompts import read_template, write_prompt
from nsr.core.pipeline.building import build_parser, build_pipeline
from nsr.core.pipeline.pipeline import Pipeline
from nsr.core.pipeline.problems import generate_items
from nsr.core.pipeline.training import ignored_task_options, run_training
from nsr.core.registry.components import Choice
from nsr.core.registry.composition import (
    resolve_options,
    resolve_pipeline,
    resolve_task,
    resolve_training,
)
from nsr.core.registry.registry import Registry
from nsr.core.registry.settings import parse_settings
from nsr.core.specs.abilities import Grounded, Inspection, Queryable
from nsr.core.specs.solver import OnProgress, TrainingJob, ignore_progress
from nsr.core.specs.task import Parser, Task
from nsr.core.values.errors import NsrError
from nsr.core.values.items import Item
from nsr.core.values.types import FilePath

log = logging.getLogger(__name__)


def examine(
    parser: Parser[Any],
    text: str | None,
    export: FilePath | None,
    proofs: int | None,
    consequences: bool,
    about: str | None,
) -> Inspection:
    task = parser.task
    consequences = consequences or about is not None
    if not isinstance(task, Grounded):
        raise NsrError(f"the task {task.name} has no knowledge base to inspect")
    if proofs is not None and (consequences or text is None or proofs < 1):
        raise NsrError(
            "--proofs takes a limit of 1 or more and a problem, and no --consequences or --about"
        )
    problem = None if text is None or consequences else parser.parse(text)
    if proofs is None and not consequences:
        inspection = task.inspect_kb(problem)
    elif not isinstance(task, Queryable):
        raise NsrError(f"the task {task.name} cannot list proofs or consequences")
    elif proofs is None:
        inspection = task.list_consequences(parser, text or "", about)
    else:
        inspection = task.list_proofs(problem, proofs)
    if export is not None:
        _export(task, Path(export), problem)
    return inspection


def _export(task: Grounded, path: Path, problem: Any) -> None:
    """The task writes in a scratch folder, so that no plugin need take care of users' files."""
    if not path.parent.is_dir():
        raise NsrError(f"cannot write {path}: there is no folder {path.parent}")
    own = OwnFiles(path.parent, path.name, "choose another --export")
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, path.name)
        try:
            task.export_kb(draft, problem)
        except NsrError as error:
            raise NsrError(str(error).replace(str(draft), str(path))) from error
        own.write({each.name: each.read_bytes() for each in Path(scratch).iterdir()})


def compose(
    task: Choice | None = None,
    *,
    parser: Choice | None = None,
    solver: Choice | None = None,
    strategies: Sequence[Choice] = (),
    options: Mapping[str, Any] | None = None,
    pipeline: str | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Pipeline:
    """Build a pipeline from its components, or from its name in the registry.

    A component is given by its name or by its class. A class needs no plugin: its options go
    under its attribute ``name`` or, if it has none, under the name of the class.

    Args:
        task: The task.
        parser: The parser. By default, the task's own.
        solver: The solver. By default, the task's own.
        strategies: The strategies that wrap the solver, outermost first.
        options: Values by ``"component.key"``, as ``-o`` takes them on the command line.
        pipeline: A named pipeline, in place of the four arguments that choose components.
        kb: The file of a knowledge base.
        registry: Where to look names up. By default, the built-in and installed plugins.

    Returns:
        The pipeline, with its solver loaded.

    Raises:
        NsrError: A name or an option is wrong, or a file cannot be read.

    Examples:
        >>> nsr.compose("boolean", solver="exact").solve(["a & b | a & ~b"])[0].answer
        'a'
        >>> class Echo(nsr.SimpleSolver):
        ...     def answer(self, problem, rng):
        ...         return problem
        >>> nsr.compose("boolean", solver=Echo).solve(["a | b"])[0].solver
        'Echo'
    """
    settings = parse_settings(options or {})
    composition = resolve_pipeline(
        registry or Registry(), settings, task, parser, solver, strategies, pipeline
    )
    configuration = resolve_options(composition, settings)
    return build_pipeline(configuration, build_parser(configuration, kb))


def generate(
    task: Choice,
    n: int,
    *,
    seed: int = 0,
    prompts: bool | FilePath = False,
    parser: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> Iterator[Item]:
    """Generate labelled problems, without loading a solver.

    Args:
        task: The task, by name or class.
        n: How many problems.
        seed: Each problem depends on this and on its position, never on ``n``.
        prompts: True puts each problem's ``prompt`` among its measures. A file does the same
            with the template that it holds.
        parser: The parser that writes each problem's text.
        options: As for ``compose``.
        kb: As for ``compose``.
        registry: As for ``compose``.

    Returns:
        The items, one at a time.

    Examples:
        >>> items = nsr.generate("boolean", 3, options={"boolean.depth": 5})
        >>> [item.measures["depth"] for item in items]
        [5, 5, 5]
    """
    reader = load_parser(registry, task, parser, options, kb)
    items = generate_items(reader, n, seed)
    if prompts is False:
        return items
    template = None if prompts is True else read_template(Path(prompts))
    return (
        replace(
            each,
            measures={**each.measures, "prompt": write_prompt(reader.task, each.problem, template)},
        )
        for each in items
    )


def train(
    task: Choice,
    solver: Choice,
    out: FilePath,
    *,
    steps: int | None = None,
    seed: int = 0,
    items: Iterable[Item | str] | None = None,
    overwrite: bool = False,
    parser: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
    on_progress: OnProgress = ignore_progress,
    monitor: Mapping[str, Sequence[Any]] | None = None,
    tensorboard: FilePath | None = None,
) -> Mapping[str, Any]:
    """Train a solver and write its checkpoint. After an interruption, the same call resumes.

    Args:
        task: The task, by name or class.
        solver: A ``Trainable`` solver, by name or class.
        out: The checkpoint to write.
        steps: How many optimizer steps. By default, the solver decides.
        seed: The seed of the weights and the data.
        items: Your own problems. By default, the solver chooses its data.
        overwrite: Whether another training's checkpoint at ``out`` may be replaced.
        parser: The parser that reads ``items``.
        options: As for ``compose``, with the solver's training options.
        kb: As for ``compose``.
        registry: As for ``compose``.
        on_progress: Called with the steps done, the steps in all, and figures such as the loss.
        monitor: Values of the task's options, as in ``{"TASK.depth": [3, 8]}``, at which to
            measure the accuracy as it trains. The figure ``curve`` then has it beside the loss.
        tensorboard: A folder in which to write the same curves for TensorBoard.

    Returns:
        The solver's figures about the training, as JSON values.

    Examples:
        >>> small = {"transformer.height": 1}
        >>> nsr.train("boolean", "transformer", "t.safetensors", steps=2, options=small)["steps"]
        2
    """
    composition = resolve_training(registry or Registry(), task, solver, parser)
    settings = parse_settings(options or {})
    configuration = resolve_options(composition, settings)
    for message in ignored_task_options(configuration, settings, has_input=items is not None):
        log.warning("%s", message)
    job = TrainingJob(
        out=Path(out),
        steps=steps,
        seed=seed,
        overwrite=overwrite,
        on_progress=on_progress,
        tensorboard=None if tensorboard is None else Path(tensorboard),
    )
    return run_training(configuration, job, items, kb, monitor)


def inspect(
    task: Choice,
    kb: FilePath | None,
    text: str | None = None,
    *,
    proofs: int | None = None,
    consequences: bool = False,
    about: str | None = None,
    export: FilePath | None = None,
    parser: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Inspection:
    """Examine a knowledge base.

    Args:
        task: A ``Grounded`` task, by name or class.
        kb: The file of the knowledge base, or None if ``text`` has all the premises.
        text: A problem to show in the base. For ``consequences`` and ``about``, further premises.
        proofs: List the problem's minimal proofs instead, up to this many.
        consequences: List everything that follows instead.
        about: List everything that follows about this term instead.
        export: A file to write the base to, in the format that its suffix names.
        parser: As for ``compose``.
        options: As for ``compose``.
        registry: As for ``compose``.

    Returns:
        What the task finds.

    Examples:
        >>> _ = Path("pets.txt").write_text("All cats are pets. No pets are wild.")
        >>> nsr.inspect("syllogism", "pets.txt").usable
        True
    """
    reader = load_parser(registry, task, parser, options, kb)
    if export is not None and kb and Path(export).exists() and Path(export).samefile(kb):
        raise NsrError(f"exporting to {export} would replace the knowledge base")
    if kb is None and text is None:
        raise NsrError("there is nothing to inspect; give a knowledge base (--kb) or a text")
    return examine(reader, text, export, proofs, consequences, about)


def load_task(task: Choice, options: Mapping[str, Any], registry: Registry) -> Task[Any, Any]:
    """Build a task alone, to read files with. Options of other components are passed over."""
    composition = resolve_task(registry, task)
    own = [each for each in parse_settings(options) if composition.task.is_named(each.component)]
    lenient = [replace(each, is_default=True) for each in own]  # A namesake may take it.
    return build_parser(resolve_options(composition, lenient)).task


def load_parser(
    registry: Registry | None,
    task: Choice,
    parser: Choice | None,
    options: Mapping[str, Any] | None,
    kb: FilePath | None,
) -> Parser[Any]:
    composition = resolve_task(registry or Registry(), task, parser)
    return build_parser(resolve_options(composition, parse_settings(options or {})), kb)
