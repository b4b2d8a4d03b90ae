"""Taking a run's folder for writing."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nsr.core.experiments import journal
from nsr.core.experiments.manifest import NAME, Manifest
from nsr.core.formats.outputs import check_writable, making, not_ours, write_atomically, writing
from nsr.core.values.errors import NsrError, StoppedError
from nsr.core.values.hashes import file_hash
from nsr.core.values.json_text import json_text

ADVICE = "choose another --out"

_LOCK = ".lock"
_CHANGES_SHOWN = 5
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_folder(folder: Path) -> Manifest | None:
    """Refuse a folder that no run may write to. Give the manifest of a run that has begun in it."""
    check_writable(folder, (NAME, journal.NAME, _LOCK), ADVICE)
    if (folder / _LOCK).exists() and (folder / _LOCK).stat().st_size:  # Locking would empty it.
        raise not_ours([folder / _LOCK], ADVICE)
    if (folder / NAME).exists():
        old = Manifest.read(folder)
        return old if _has_work(folder) else None  # A mended command may then take its place.
    if _has_work(folder) or (folder / journal.NAME).exists():
        raise NsrError(f"{folder} holds records or checkpoints but no {NAME}; {ADVICE}")
    return None


@contextmanager
def claim(folder: Path, wanted: Manifest) -> Iterator[Manifest]:
    """Lock the folder, and give the manifest to go on with. A killed process leaves no lock."""
    _continued(folder, wanted)  # Before the lock too, so that a refusal leaves no trace.
    with making(folder), _locked(folder):
        manifest, present = _continued(folder, wanted), set(folder.iterdir())
        try:
            save_manifest(folder, manifest)
            journal.mend(folder)
            yield manifest
        except NsrError as error:
            if not (isinstance(error, StoppedError) or _has_work(folder)):
                _take_back(folder, present)
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _LOCK, blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except Timeout as error:
            raise NsrError(
                f"another run is writing to {folder}; wait for it, or {ADVICE}"
            ) from error
    try:
        yield
    except OSError as error:
        if error.errno not in _WRITE_FAULTS:
            raise
        advice = "what was done is kept, and the same command resumes"
        raise NsrError(f"cannot write to {folder}: {error.strerror}; {advice}") from error
    finally:
        lock.release()


def _take_back(folder: Path, present: set[Path]) -> None:
    """Leave nothing of a run that was refused before its first result, as by a server."""
    if folder / NAME not in present:
        for name in (journal.NAME, NAME, _LOCK):
            (folder / name).unlink(missing_ok=True)
    if folder / "checkpoints" not in present:
        with suppress(OSError):
            (folder / "checkpoints").rmdir()


def save_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / NAME, json_text(manifest.model_dump(), indent=1).encode())


def _has_work(folder: Path) -> bool:
    records = folder / journal.NAME
    return any(folder.glob("checkpoints/*")) or (records.exists() and records.stat().st_size > 0)


def _continued(folder: Path, wanted: Manifest) -> Manifest:
    if (old := check_folder(folder)) is None:
        return wanted
    changes = wanted.changes_from(old)
    for file, training in old.training.items():
        if training.hash and not (
            (folder / file).is_file() and file_hash(folder / file) == training.hash
        ):
            changes.append(f"{file} is not the checkpoint that it trained")
    if changes:
        causes = "; ".join(changes[:_CHANGES_SHOWN])
        raise NsrError(f"{folder} holds another configuration: {causes}. Choose another --out")
    weights = old.weights | wanted.weights
    return old.model_copy(
        update={"summary": wanted.summary, "report": wanted.report, "weights": weights}
    )
