"""Writing files without harm to the user's: nsr replaces or removes only what it wrote itself."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from nsr.core.values.errors import NsrError

_UNFINISHED = "*"


class OwnFiles:
    """The files in a folder that nsr wrote for one purpose, and that nobody has changed since.

    Their hashes are listed in the hidden file ``.PURPOSE.nsr`` beside them. ``recognise`` says
    whether a file that is not on the list shows by its contents that it is nsr's.
    """

    def __init__(
        self,
        folder: Path,
        purpose: str,
        advice: str,
        recognise: Callable[[Path], bool] = lambda path: False,
    ) -> None:
        self._folder, self._advice, self._recognise = folder, advice, recognise
        self._list = folder / f".{purpose}.nsr"
        check_writable(folder, [self._list.name], advice)
        self._hashes: dict[str, list[str]] = {}
        try:
            with writing(folder), suppress(FileNotFoundError):
                listed = json.loads(self._list.read_bytes())["written by nsr"]
                self._hashes = {name: list(hashes) for name, hashes in listed.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise not_ours([self._list], advice) from None

    def check(self, names: Iterable[str]) -> None:
        """Refuse unless each of these names is free, or nsr's to replace."""
        with writing(self._folder):
            taken = [name for name in names if os.path.lexists(self._folder / name)]
            if theirs := [self._folder / name for name in taken if not self._owns(name)]:
                raise not_ours(theirs, self._advice)
        check_writable(self._folder, taken, self._advice)

    def write(self, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
        """Write ``files``, or refuse them all. Of ``stale``, remove those that are nsr's."""
        with writing(self._folder), making(self._folder):
            new = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
            self.check(name for name in files if self._found(name) != new[name])
            stale = [name for name in stale if self._owns(name)]
            # With both versions on the list, the same command mends whatever a crash leaves.
            self._save({name: self._found(name) + new.get(name, []) for name in (*files, *stale)})
            for name, content in files.items():
                write_atomically(self._folder / name, content)
            for name in stale:
                (self._folder / name).unlink()
            self._save(new)

    @contextmanager
    def lent(self, names: Callable[[], Iterable[str]]) -> Iterator[None]:
        """Let a plugin write the files that ``names`` gives, and note afterwards what it left."""
        self.check(names())
        with making(self._folder):
            self._save({_UNFINISHED: []})  # A killed plugin must be able to resume.
            try:
                yield
            finally:
                left = {name: self._found(name) for name in names() if not self._is_signed(name)}
                self._save({name: found for name, found in left.items() if found})

    def _owns(self, name: str) -> bool:
        if name in self._hashes:
            return any(found in self._hashes[name] for found in self._found(name))
        return self._is_signed(name) or (_UNFINISHED in self._hashes and bool(self._found(name)))

    def _is_signed(self, name: str) -> bool:
        return _is_plain(self._folder / name) and self._recognise(self._folder / name)

    def _found(self, name: str) -> list[str]:
        """Give the hash of the file, if there is one."""
        if not _is_plain(self._folder / name):
            return []
        with (self._folder / name).open("rb") as file:
            return [hashlib.file_digest(file, "sha256").hexdigest()]

    def _save(self, hashes: dict[str, list[str]]) -> None:
        self._hashes = hashes
        with writing(self._folder):
            if hashes:
                write_atomically(self._list, json.dumps({"written by nsr": hashes}).encode())
            else:
                self._list.unlink(missing_ok=True)


def not_ours(paths: Iterable[Path], advice: str) -> NsrError:
    listed = ", ".join(map(str, paths))
    return NsrError(
        f"nsr replaces only files that it wrote and nobody has changed, and not {listed}; "
        f"move what is in the way, or {advice}"
    )


def check_writable(folder: Path, names: Iterable[str], advice: str) -> None:
    """Find out, without writing, whether these files can be written in this folder."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not os.path.isdir(nearest):  # noqa: PTH112  Path.is_dir can raise.
        raise NsrError(f"cannot write to {folder}: {nearest} is not a folder; {advice}")
    taken = [folder / name for name in names if os.path.lexists(folder / name)]
    if odd := [path for path in taken if not _is_plain(path)]:
        raise not_ours(odd, advice)
    for path, mode in ((nearest, os.W_OK | os.X_OK), *((path, os.W_OK) for path in taken)):
        if not os.access(path, mode, effective_ids=os.access in os.supports_effective_ids):
            raise NsrError(f"cannot write to {path}: it is read-only; {advice}")


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn what the file system objects to into a message."""
    try:
        yield
    except OSError as error:
        raise NsrError(f"cannot write to {place}: {error.strerror}") from error


@contextmanager
def making(folder: Path) -> Iterator[None]:
    """Make a folder and its parents, and after an error take back those that stayed empty."""
    new = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for each in new:
            with suppress(OSError):
                each.rmdir()
        raise


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_plain(path: Path) -> bool:
    """nsr makes no links, so a link is the user's, wherever it leads."""
    return os.path.lexists(path) and not path.is_symlink() and path.is_file()
