"""Putting the question of ``nsr inspect`` to the ability of the task that answers it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nsr.core.formats.outputs import OwnFiles
from nsr.core.specs.knowledge import Grounded, Inspection, Queryable
from nsr.core.specs.task import Parser
from nsr.core.values.errors import NsrError
from nsr.core.values.paths import FilePath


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
