"""Ways to write a function by functions of fewer variables, and which are worth trying.

Each way yields its products one by one, and gives a later part the rows that earlier parts cover
as don't-cares. Applied to the negated function, it gives a product of sums.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from nsr.plugins.boolean.logic.evaluation import all_rows, columns
from nsr.plugins.boolean.logic.minimize.intervals import Interval, cofactors, exists, halves
from nsr.plugins.boolean.logic.minimize.plans import Plan, Solve

Terms = Iterator[Sequence[Plan]]

Cofactors = dict[tuple[int, int], int]
"""Each on and off table that fixing some variables can leave, and the rows that leave it."""

_SEEDS = 3

# How many candidates of one kind are tried.
_TRIED = 4


def drop(variable: int, function: Interval, solve: Solve) -> Terms:
    """Do without a variable that the don't-cares make needless."""
    yield [solve(function.without([variable]))]


def bidecompose(
    left: Sequence[int], right: Sequence[int], function: Interval, solve: Solve
) -> Terms:
    """Write ``g | h``, where ``g`` lacks the variables ``right``, and ``h`` lacks ``left``."""
    on, off, width = function
    barred = off
    for variable in left:
        barred = exists(barred, variable, width)
    first = solve(Interval(on & barred, off, width).without(right))
    yield [first]
    yield [solve(Interval(on & ~first.table, off, width).without(left))]


def divide(variable: int, function: Interval, solve: Solve) -> Terms:
    """Write ``(~x & g) | (x & h) | rest``, leaving to ``rest`` all that does not need ``x``."""
    on, off, width = function
    ons, offs = cofactors(on, variable, width), cofactors(off, variable, width)
    rest = 0
    for value, rows in enumerate((halves(width)[variable][0], columns(width)[variable])):
        quotient = solve(Interval(ons[value] & offs[1 - value], offs[value], width))
        rest |= ons[value] & ~quotient.table
        if quotient.table:
            yield [_literal(variable, rows, value), quotient]
    yield [solve(Interval(rest, offs[0] | offs[1], width))]


def expand(classes: Cofactors, function: Interval, solve: Solve) -> Terms:
    """Write a sum of ``g & h``, where ``g`` has only fixed variables, and ``h`` has none of them.

    With one fixed variable this is Shannon's expansion.
    """
    width = function.width
    parts = _cover(classes, width, solve)
    missing = function.on
    for place, part in enumerate(parts):
        wanted = barred = 0
        for (_, off), rows in classes.items():
            if part.table & off:
                barred |= rows
            elif needed := missing & rows & part.table:
                for later in parts[place + 1 :]:
                    if not later.table & off:
                        needed &= ~later.table
                if needed:
                    wanted |= rows
        if wanted:
            selector = solve(Interval(wanted, barred, width))
            missing &= ~(selector.table & part.table)
            yield [selector, part]


def _cover(classes: Cofactors, width: int, solve: Solve) -> list[Plan]:
    """Find plans such that each cofactor is a sum of some of them."""
    parts: list[Plan] = []
    pending = sorted(classes, key=lambda pair: pair[0].bit_count() - pair[1].bit_count())
    for place, (on, off) in enumerate(pending):
        for part in parts:
            if not part.table & off:
                on &= ~part.table
        if not on:
            continue
        for other_on, other_off in pending[place + 1 :]:
            if off and other_off and on & other_off == 0 and other_on:
                off |= other_off
                if not other_on & off:
                    on |= other_on
        parts.append(solve(Interval(on, off, width)))
    return parts


def _literal(variable: int, rows: int, value: int) -> Plan:
    return Plan(1, rows, 1, [[Plan(1, 1 << value)]], False, [variable])


def separations(function: Interval, order: Sequence[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Find two groups of variables such that the function is ``g | h``, and each lacks one group.

    That is so when no true row is barred from both, by a false row that differs from it only within
    the group (Mishchenko, Steinbach and Perkowski, 2001).
    """
    on, off, width = function
    barred = [on & exists(off, variable, width) for variable in range(width)]
    first, *others = _components(order, lambda i, j: barred[i] & barred[j])
    if others:
        rest = [variable for group in others for variable in group]
        if not on & function.without(first).off & function.without(rest).off:
            yield first, rest
            return
    pairs = itertools.combinations(order, 2)
    found: list[list[list[int]]] = []
    for i, j in (pair for pair in pairs if not barred[pair[0]] & barred[pair[1]]):
        if any(i in a + b and j in a + b for a, b in found):
            continue
        groups, offs = [[i], [j]], [exists(off, i, width), exists(off, j, width)]
        for variable in (each for each in reversed(order) if each not in (i, j)):
            for side in (0, 1) if len(groups[0]) <= len(groups[1]) else (1, 0):
                if not on & offs[1 - side] & (wider := exists(offs[side], variable, width)):
                    groups[side].append(variable)
                    offs[side] = wider
                    break
        yield groups[0], groups[1]
        found.append(groups)
        if len(found) == _SEEDS:
            return


def bound_sets(function: Interval, order: Sequence[int]) -> Iterator[Cofactors]:
    """Find groups of variables that leave few different cofactors, and give those."""
    width = function.width
    found: dict[frozenset[int], Cofactors] = {}
    seeds = list(itertools.islice(_seeds(function, order), _SEEDS))
    first = fix(function, seeds[0]) if seeds else {}
    if is_best := _varying(first) == 1:  # Then a greedy search need not wait for the others.
        yield first
    for seed in seeds:
        if not any(set(seed) <= group for group in found):
            found |= _grown(function, seed, order)
    if is_best:
        del found[frozenset(seeds[0])]
    for group in sorted(found, key=lambda group: _estimate(len(group), width, found[group])):
        yield found[group]


def fix(function: Interval, variables: Iterable[int]) -> Cofactors:
    """Give the cofactors that fixing these variables can leave."""
    classes = {(function.on, function.off): all_rows(function.width)}
    for variable in variables:
        classes = _fix_another(classes, variable, function.width)
    return classes


def _fix_another(classes: Cofactors, variable: int, width: int) -> Cofactors:
    low, shift = halves(width)[variable]
    finer: Cofactors = {}
    for (on, off), rows in classes.items():
        (on0, on1), (off0, off1) = cofactors(on, variable, width), cofactors(off, variable, width)
        finer[on0, off0] = finer.get((on0, off0), 0) | rows & low
        finer[on1, off1] = finer.get((on1, off1), 0) | rows & low << shift
    return finer


def _seeds(function: Interval, order: Sequence[int]) -> Iterator[Sequence[int]]:
    on, off, width = function
    steps = halves(width)
    slopes = [(on ^ on >> shift) & low for low, shift in steps]
    summands = _components(order, lambda i, j: (slopes[i] ^ slopes[i] >> steps[j][1]) & steps[j][0])
    if len(summands) > 1:
        yield min(summands, key=len)
    pairs, taken = [], set()
    for i, j in itertools.combinations(order, 2):
        if j in taken:
            continue
        low, a, b = steps[i][0] & steps[j][0], steps[i][1], steps[j][1]
        quarters = [on & low, on >> a & low, on >> b & low, on >> a + b & low]
        if len(set(quarters)) < 4:
            rows = set(zip(quarters, [off >> s & low for s in (0, a, b, a + b)], strict=True))
            if len(rows) < 4:
                pairs.append((_varying(rows), len(rows), (i, j)))
                taken.add(j)
    pairs.sort(key=lambda pair: pair[:2])
    yield from (pair for _, _, pair in pairs)


def _grown(
    function: Interval, seed: Sequence[int], order: Sequence[int]
) -> dict[frozenset[int], Cofactors]:
    """Add, again and again, the variable that leaves the fewest cofactors."""
    width = function.width
    group, classes = frozenset(seed), fix(function, seed)
    found = {group: classes}
    while len(group) < width - 2:
        variable = min(
            (x for x in order if x not in group), key=lambda x: _count(classes, x, width)
        )
        group, classes = group | {variable}, _fix_another(classes, variable, width)
        if len(classes) > len(group) + 2:
            break
        found[group] = classes
    return found


def _count(classes: Cofactors, variable: int, width: int) -> tuple[int, int]:
    low, shift = halves(width)[variable]
    finer = {(on & low, off & low) for on, off in classes}
    finer |= {(on >> shift & low, off >> shift & low) for on, off in classes}
    return _varying(finer), len(finer)


def _varying(classes: Iterable[tuple[int, int]]) -> int:
    return sum(1 for on, off in classes if on and off)


def _estimate(size: int, width: int, classes: Cofactors) -> tuple[int, int]:
    """Prefer to write the rest of the function once; otherwise, to halve the variables."""
    if _varying(classes) <= 1:
        return 0, size
    return 1, (len(classes) - 1) * size**3 + _varying(classes) * (width - size) ** 3


def _components(variables: Sequence[int], linked: Callable[[int, int], int]) -> list[list[int]]:
    groups, left = [], list(variables)
    while left:
        group = [left.pop(0)]
        for member in group:
            joining = [other for other in left if linked(member, other)]
            group += joining
            left = [other for other in left if other not in joining]
        groups.append(group)
    return groups


class Candidate(NamedTuple):
    """A decomposition to try.

    Attributes:
        decompose: Gives its products.
        negated: Whether it is applied to the negated function.
        lossless: Whether the shortest formulas for its parts make a shortest for the whole.
    """

    decompose: Callable[[Interval, Solve], Terms]
    negated: bool = False
    lossless: bool = False


def candidates(function: Interval) -> Iterator[Candidate]:
    """List candidates lazily, since a greedy search takes only the first."""
    on, off, width = function
    edges = function.edges()
    needless = [variable for variable, pair in enumerate(edges) if pair == (0, 0)]
    for variable in needless[:_TRIED]:
        yield Candidate(partial(drop, variable))
    order = sorted(range(width), key=lambda variable: -sum(edges[variable]))
    sides = (False, True) if on.bit_count() <= off.bit_count() else (True, False)

    splits = []
    for negated in sides:
        for left, right in separations(function.negated() if negated else function, order):
            candidate = Candidate(partial(bidecompose, left, right), negated)
            if shared := width - len(left) - len(right):
                splits.append((shared, candidate))
            elif on | off == all_rows(width):
                yield candidate._replace(lossless=True)
                return
            else:
                yield candidate
    splits.sort(key=lambda split: split[0])

    kinds = (
        (each for classes in bound_sets(function, order) for each in _expansions(classes, sides)),
        (candidate for _, candidate in splits[:_TRIED]),
        (each for x in order[:_TRIED] for each in _by_variable(function, x, edges[x], sides)),
    )
    for row in itertools.zip_longest(*kinds):
        yield from filter(None, row)


def _by_variable(
    function: Interval, variable: int, edges: tuple[int, int], sides: Sequence[bool]
) -> Iterator[Candidate]:
    # Where a variable can both raise and lower the value, either side has the same parts.
    yield from _expansions(fix(function, [variable]), [False] if all(edges) else sides)
    for negated in sides:
        yield Candidate(partial(divide, variable), negated)


def _expansions(classes: Cofactors, sides: Sequence[bool]) -> Iterator[Candidate]:
    for negated in sides:
        own = {(off, on): rows for (on, off), rows in classes.items()} if negated else classes
        yield Candidate(partial(expand, own), negated)
