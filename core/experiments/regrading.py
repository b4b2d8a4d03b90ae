"""Scoring a finished run afresh, from what it has kept."""

import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from nsr.core.experiments import journal
from nsr.core.experiments.folder import ADVICE, claim
from nsr.core.experiments.manifest import NAME, Manifest
from nsr.core.experiments.restoring import Restorer
from nsr.core.formats.outputs import check_writable, making, writing
from nsr.core.formats.replies import read_reply
from nsr.core.pipeline.grader import Grader
from nsr.core.pipeline.problems import parse_item
from nsr.core.registry.registry import Registry
from nsr.core.specs.task import Parser
from nsr.core.values.attempts import Attempt
from nsr.core.values.contracts import STOP_DETAIL
from nsr.core.values.errors import NsrError
from nsr.core.values.items import Item
from nsr.core.values.json_text import json_value
from nsr.core.values.paths import FilePath

_VERDICT = ("answer", "status", "expected", "code", "reason")


def regrade(
    folder: FilePath,
    *,
    out: FilePath | None = None,
    options: Mapping[str, Any] | None = None,
    kb: FilePath | None = None,
    registry: Registry | None = None,
) -> int:
    """Score a run afresh, without calling its solver.

    Where one reply of a language model gave the answer, that reply is read again. Otherwise the
    answer is graded again.

    Args:
        folder: The run's folder.
        out: A new folder for the result. By default, the run is changed in place.
        options: The files that the task or parser had as options, and any options to change.
        kb: The knowledge base that the run was made with.
        registry: Where to look the task up.

    Returns:
        How many records changed.

    Examples:
        >>> nsr.Experiment.of_pipeline("boolean", n=3).run("three")
        >>> nsr.regrade("three")
        0
    """
    folder, registry = Path(folder), registry or Registry()
    manifest, restorer = Manifest.read(folder), Restorer(folder, registry, options or {}, kb)

    @cache
    def parser_of(number: int) -> Parser[Any]:
        return restorer.parser(manifest.cells[number - 1])

    for number in range(1, len(manifest.cells) + 1):
        parser_of(number)  # A missing file is found before anything is written.
    if out is not None and Path(out).resolve() != folder.resolve():
        folder = _copied(folder, Path(out))
    with claim(folder, manifest):
        rows = (
            (old, _rescored(old, parser_of(old["cell"])))
            for old in journal.latest(folder, manifest.cells)
        )
        return journal.append_all(folder, (new for old, new in rows if new != old))


def _copied(folder: Path, out: Path) -> Path:
    """Copy the run's own files, and not their modes, since the run may be read-only."""
    check_writable(out, [], ADVICE)
    with writing(out), making(out):
        if any(out.iterdir()):
            raise NsrError(f"{out} is not empty; {ADVICE}")
        for pattern in (NAME, journal.NAME, "checkpoints/*", "tensorboard/*/*"):
            for path in filter(Path.is_file, folder.glob(pattern)):
                copy = out / path.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
    return out


def _rescored(old: dict[str, Any], parser: Parser[Any]) -> dict[str, Any]:
    item = parse_item(parser, Item(old["input"]))
    if item.error:
        return old
    if old.get(STOP_DETAIL) == "end" and old.get("reply") is not None:
        attempt = read_reply(parser.task, item.problem, old["reply"])
    elif old.get("answer") is not None:
        attempt = Attempt(parser.load_answer(old["answer"], item.text))
    else:
        return old
    record = Grader(parser, old["solver"]).grade(item, attempt)
    verdict = {name: getattr(record, name) for name in _VERDICT}
    new: dict[str, Any] = json_value(old | dict(record.details) | verdict)
    return new if any(new[name] != old.get(name) for name in ("answer", "status")) else old
