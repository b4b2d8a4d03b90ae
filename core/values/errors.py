"""The errors that nsr raises on purpose."""

from nsr.core.values.text import printable

_EXCERPT_RADIUS = 32


class NsrError(Exception):
    """Something the user must mend. It stops a run, and its message is all that is shown."""


class StoppedError(NsrError):
    """A run that has reached a cap. Nothing is wrong, and it can be resumed."""


class LimitError(Exception):
    """One problem is past a limit of size or time. It costs that problem, not the run.

    Args:
        code: Names the limit for programs, and becomes the record's ``code``.
        message: Says for people what was too large, and what the limit is.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class ParseError(NsrError):
    """A text that is not a problem. A parser raises it, and the record is ``invalid``.

    Args:
        message: What is wrong.
        text: The whole text.
        offset: The index in ``text`` of the fault.

    Attributes:
        line: The fault's line, counted from 1.
        column: The fault's column, counted from 1.
        excerpt: The text around the fault, with a caret beneath it.

    Examples:
        >>> print(ParseError("expected a digit", "1 + x", 4))
        line 1, column 5: expected a digit
          1 + x
              ^
    """

    def __init__(self, message: str, text: str, offset: int) -> None:
        from rich.cells import cell_len  # Here, to keep it out of every command's start.

        super().__init__(message, text, offset)
        self.message = message
        start = text.rfind("\n", 0, offset) + 1
        self.line = text.count("\n", 0, start) + 1
        self.column = offset - start + 1

        first = max(start, offset - _EXCERPT_RADIUS)
        before = ("..." if first > start else "") + text[first:offset]
        after = text[offset : offset + _EXCERPT_RADIUS + 1].partition("\n")[0].rstrip()
        if len(after) > _EXCERPT_RADIUS:
            after = after[:-1] + "..."
        before, after = (printable(part.replace("\t", " ")) for part in (before, after))
        self.excerpt = f"  {before}{after}\n  {' ' * cell_len(before)}^"

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message}\n{self.excerpt}"


def refuse_newer(file: object, version: int, known: int) -> None:
    """Stop at a file from a later release, whose meaning may have changed."""
    if version > known:
        raise NsrError(f"{file} has version {version}; this nsr reads {known}, so upgrade it")


def explain(error: BaseException) -> str:
    """Describe an exception without its traceback."""
    if isinstance(error, NsrError | LimitError):
        return str(error)
    return f"{type(error).__name__}: {error}"
