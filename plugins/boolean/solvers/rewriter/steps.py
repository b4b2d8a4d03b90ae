"""The training data: steps, drawn at random, and their shortest formulas.

A step is one operator over shortest formulas. Each function has one such formula here, so a step is
a row of three numbers: the operator's token and two truth tables. ``~`` has one operand and leaves
the other 0, and so does a lone leaf, whose operator is ``PAD``. Only training uses this module.
"""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nsr.plugins.boolean.logic.evaluation import all_rows, columns
from nsr.plugins.boolean.logic.formula import AND, BINARY, IFF, IMPLIES, NOT, OR, XOR
from nsr.plugins.boolean.logic.minimize import table
from nsr.plugins.boolean.solvers.rewriter.network import IDS, LEAVES, NAMES, SLOTS
from nsr.plugins.neural import EOS, EQUALS, PAD

Array = NDArray[np.int64]

_ONES = all_rows(len(NAMES))
_COLUMNS = columns(len(NAMES))
_LEAF_TABLES = (0, _ONES, *(each for column in _COLUMNS for each in (column, _ONES ^ column)))
_OPERATOR_SHARES = {
    IDS[AND]: 0.38,
    IDS[OR]: 0.38,
    IDS[IMPLIES]: 0.06,
    IDS[XOR]: 0.05,
    IDS[IFF]: 0.05,
    IDS[NOT]: 0.05,
    PAD: 0.03,
}
# How often an operand has 0, 1, 2, ... literals. Recursion meets long ones rarely.
_SIZE_WEIGHTS = (9, 22, 20, 17, 12, 8, 5, 3, 2, 1, 0.5, 0.2, 0.2, 0.05, 0.05, 0.02, 0.05)
_HELD_OUT_BITS = 5  # One step in 32.
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@cache
def _formulas() -> tuple[NDArray[np.int8], Array]:
    """Give, by truth table, a shortest formula in prefix notation and its number of literals."""
    operands = np.fromfile(table.PATH, "<u2").reshape(-1, 2).tolist()
    known = {each: bytes([IDS[leaf]]) for each, leaf in zip(_LEAF_TABLES, LEAVES, strict=True)}

    def spell(function: int) -> bytes:
        if function not in known:
            left, right = operands[function]
            operator = IDS[AND if left & right == function else OR]
            known[function] = bytes([operator]) + spell(left) + spell(right)
        return known[function]

    spelled = np.array([spell(function) for function in range(_ONES + 1)])
    tokens = spelled.view(np.int8).reshape(len(spelled), -1)
    literals = (np.count_nonzero(tokens, 1) + 1) // 2
    literals[[0, _ONES]] = 0
    return tokens, literals


def _support(functions: Array) -> Array:
    """Give a bit for each variable on which a function depends."""
    mask = np.zeros_like(functions)
    for i, column in enumerate(_COLUMNS):
        mask |= ((functions ^ functions << (1 << i)) & column != 0) << i
    return mask


@cache
def _functions(variables: int) -> tuple[Array, NDArray[np.float64]]:
    """List the functions of the first variables, and their cumulative weights as operands."""
    functions = np.flatnonzero(_support(np.arange(_ONES + 1)) < 1 << variables)
    sizes = _formulas()[1][functions]
    weights = np.array(_SIZE_WEIGHTS)[sizes] / np.bincount(sizes)[sizes]
    return functions, np.cumsum(weights)


def _possible(steps: Array) -> Array:
    """Keep what the network can be asked: after renaming, no variable is skipped."""
    operator, left, right = steps.T
    right *= operator > IDS[NOT]
    used = _support(left) | _support(right)
    no_gap = used & (used + 1) == 0
    return steps.compress(no_gap & ((operator != PAD) | (_formulas()[1][left] <= 1)), axis=0)


def is_held_out(steps: Array) -> NDArray[np.bool_]:
    """Say which steps training never draws. They all have four variables."""
    operator, left, right = steps.T.astype(np.uint64)
    mixed = (operator << 32 | left << 16 | right) * _HASH_FACTOR
    has_last = (_support(steps[:, 1]) | _support(steps[:, 2])) >= 1 << (len(NAMES) - 1)
    held_out: NDArray[np.bool_] = has_last & (mixed >> (64 - _HELD_OUT_BITS) == 0)
    return held_out


def draw(rng: np.random.Generator, count: int, variables: int, *, held_out: bool = False) -> Array:
    """Draw steps of at most so many variables, from the training part or the held-out one."""
    functions, cumulative = _functions(variables)
    found = np.zeros((0, 3), np.int64)
    while len(found) < count:
        operators = rng.choice(list(_OPERATOR_SHARES), 2 * count, p=list(_OPERATOR_SHARES.values()))
        operands = functions[cumulative.searchsorted(rng.random((2 * count, 2)) * cumulative[-1])]
        steps = _possible(np.column_stack((operators, operands)))
        found = np.concatenate((found, steps[is_held_out(steps) == held_out]))
    return found[:count]


def draw_read_once(rng: np.random.Generator, count: int) -> Array:
    """Draw the last steps of expressions that name each of four variables once, as in a long xor.

    Held-out steps are dropped, so there can be fewer than ``count``.
    """
    literals = rng.permuted(np.tile(_COLUMNS, (count, 1)), axis=1)
    w, x, y, z = (literals ^ _ONES * rng.integers(2, size=literals.shape)).T
    inner, middle, root = rng.choice([IDS[each] for each in BINARY], (3, count))
    pair = _apply(inner, w, x)
    chain, balanced = (_apply(middle, pair, y), z), (pair, _apply(middle, y, z))
    operands = np.where(rng.random(count) < 0.5, chain, balanced).T
    steps = np.column_stack((root, rng.permuted(operands, axis=1)))
    return steps[~is_held_out(steps)]


@cache
def every_step(variables: int) -> Array:
    """List the steps of at most so many variables. Past 3 they are too many."""
    functions = _functions(variables)[0]
    binary = np.meshgrid([IDS[each] for each in BINARY], functions, functions)
    unary = np.meshgrid([PAD, IDS[NOT]], functions, [0])
    grids = [np.stack(grid, -1).reshape(-1, 3) for grid in (unary, binary)]
    return _possible(np.concatenate(grids))


def _apply(operator: Array, left: Array, right: Array) -> Array:
    results = {
        AND: left & right,
        OR: left | right,
        XOR: left ^ right,
        IFF: left ^ right ^ _ONES,
        IMPLIES: (left ^ _ONES) | right,
        NOT: left ^ _ONES,
    }
    return np.select([operator == IDS[each] for each in results], list(results.values()), left)


def _packed(*parts: NDArray[np.integer]) -> Array:
    """Join rows of tokens, and move the padding to their ends."""
    rows = np.column_stack(parts).astype(np.int64)
    rows = np.take_along_axis(rows, np.argsort(rows == PAD, axis=1, kind="stable"), 1)
    return rows[:, : np.count_nonzero(rows, 1).max()]


def questions(steps: Array) -> Array:
    """Give the tokens that the encoder reads, up to ``=``, in padded rows."""
    operator, left, right = steps.T
    backwards = _formulas()[0][:, ::-1]
    second = backwards[right] * (operator > IDS[NOT])[:, None]
    return _packed(second, backwards[left], operator, np.full(len(steps), EQUALS))


def answers(steps: Array) -> Array:
    """Give the tokens that the decoder should write, up to ``[EOS]``, in padded rows."""
    return _packed(_formulas()[0][_apply(*steps.T)], np.full(len(steps), EOS))


def operand_tables(rows: Array) -> Array:
    """Give the truth tables of the subformulas that wait for their operator, after each token.

    Args:
        rows: What ``questions`` gave.

    Returns:
        ``[row, token, slot]``, with the oldest subformula in the first slot. -1 is no label.
    """
    leaf_tables = np.full(max(IDS.values()) + 1, -1)
    leaf_tables[[IDS[leaf] for leaf in LEAVES]] = _LEAF_TABLES
    each = np.arange(len(rows))
    stack = np.full((len(rows), SLOTS + 1), -1)
    top = np.full(len(rows), -1)
    history = []
    for token in rows.T:
        leaf, binary = leaf_tables[token], token > IDS[NOT]
        value = np.where(leaf >= 0, leaf, _apply(token, stack[each, top], stack[each, top - 1]))
        stack[each[binary], top[binary]] = -1
        top += (leaf >= 0) * 1 - binary
        stack[each, top] = value
        history.append(stack[:, :SLOTS].copy())
    tables = np.stack(history, 1)
    tables[rows == PAD] = -1
    # The root may be an xor, which is hard for one LSTM step. Its table is due at `=`.
    tables[:, :-1][rows[:, 1:] == EQUALS] = -1
    return tables


def fingerprint() -> str:
    """Identify the target formulas, so that a run cannot resume on others."""
    return hashlib.sha256(_formulas()[0].tobytes()).hexdigest()[:16]
