"""Reading Berkeley PLA, the format of espresso, as one problem for each output."""

from collections.abc import Iterable, Iterator, Sequence

from nsr import Item, NsrError, shorten
from nsr.plugins.boolean.language.lexicon import tokenize
from nsr.plugins.boolean.language.lookalikes import beyond_doubt
from nsr.plugins.boolean.language.notation import spell
from nsr.plugins.boolean.language.pla_syntax import Pla, Row, parse_pla
from nsr.plugins.boolean.logic.formula import DONT_CARE, FALSE, NOT, TRUE

_ALLOWS = {"0": str.maketrans("01-", "101"), "1": str.maketrans("01-", "011")}


def read_pla(lines: Iterable[str], name: str) -> Iterator[Item]:
    """Read a PLA file. The whole of it is checked before the first problem is given.

    Args:
        lines: The file's lines.
        name: The file's name, for messages.

    Yields:
        An item for each output, whose id is its name from ``.ob``. The variables have the names
        from ``.ilb``, or else ``x1``, ``x2`` and so on.

    Raises:
        NsrError: The file is malformed, or makes an output both true and false.

    Examples:
        >>> lines = [".i 2", ".o 1", ".ilb a b", ".ob lamp", "11 1", "0- -"]
        >>> [(item.id, item.text) for item in read_pla(lines, "lamp.pla")]
        [('lamp', '(a & b) dontcare ~a')]
    """
    pla = parse_pla(lines, name)
    inputs = pla.names.get(".ilb") or [f"x{i + 1}" for i in range(pla.counts[".i"])]
    ids = pla.names.get(".ob") or [""] * pla.counts[".o"]
    variables = [_variable(each, name) for each in inputs]
    products = {row.inputs: _product(row.inputs, variables) for row in pla.rows}
    for output, id_ in enumerate(ids):
        on, _, off = _sets(pla, output)
        if clash := _overlap(on, off):
            raise NsrError(
                f"{name}:{clash[0].line}: this row makes output {id_ or output + 1} true where "
                f"line {clash[1].line} makes it false"
            )
    for output, id_ in enumerate(ids):
        text = beyond_doubt(_problem(pla, output, products), inputs)
        yield Item(text, id=id_, source=f"{name}, output {id_ or output + 1}")


def _sets(pla: Pla, output: int) -> list[list[Row]]:
    """Give the rows that make an output true, a don't-care, and false."""
    return [
        [row for row in pla.rows if row.outputs[output] == symbol] if letter in pla.type else []
        for letter, symbol in zip("fdr", "1-0", strict=True)
    ]


def _problem(pla: Pla, output: int, products: dict[str, str]) -> str:
    def total(*sets: Sequence[Row]) -> str:
        return " | ".join(products[row.inputs] for rows in sets for row in rows) or FALSE

    on, free, off = _sets(pla, output)
    dont_cares = []
    if free:  # A don't-care overrides a true row, but not a false one.
        clear = not _overlap(free, off)
        dont_cares.append(total(free) if clear else f"({total(free)}) & ~({total(off)})")
    if "f" in pla.type and "r" in pla.type:
        dont_cares.append(f"~({total(on, off)})")
    formula = total(on) if "f" in pla.type else f"~({total(off)})"
    return f"{formula} {DONT_CARE} {' | '.join(dont_cares)}" if dont_cares else formula


def _overlap(rows: Sequence[Row], others: Sequence[Row]) -> tuple[Row, Row] | None:
    """Find a row of each list such that some assignment fits both."""
    if not rows or not others:
        return None
    # For each input and value, a bit for each of the others that allows it.
    allowing = [
        {value: int(column.translate(table), 2) for value, table in _ALLOWS.items()}
        for column in map("".join, zip(*(row.inputs for row in others), strict=True))
    ]
    for row in rows:
        fitting = (1 << len(others)) - 1
        for value, masks in zip(row.inputs, allowing, strict=True):
            if value != "-":
                fitting &= masks[value]
        if fitting:
            return row, others[len(others) - fitting.bit_length()]
    return None


def _product(inputs: str, variables: Sequence[str]) -> str:
    pairs = zip(inputs, variables, strict=True)
    literals = [(NOT if value == "0" else "") + each for value, each in pairs if value != "-"]
    return f"({' & '.join(literals)})" if len(literals) > 1 else "".join(literals) or TRUE


def _variable(label: str, name: str) -> str:
    """Write an input's name so that the default parser reads it as that one variable."""
    for word in (spell([label], "plain"), f"⟨{label}⟩"):
        tokens = tokenize(f"x & {word}")[2:]
        if [(token.type, token.value) for token in tokens] == [("NAME", label)]:
            return word
    raise NsrError(f"{name}: an input cannot be called '{shorten(label, 40)}'; change it in .ilb")
