"""95% confidence intervals: for one seed and for several, alone and in paired comparisons."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

from nsr.core.analysis.series import Outcomes, is_option

WILSON, AGRESTI_MIN, STUDENT = "Wilson", "Agresti-Min", "Student's t"

_QUANTILE, _CHANCE = 0.975, 0.05
_Z = NormalDist().inv_cdf(_QUANTILE)

Groups = Mapping[int, Mapping[str, Any]]


class Sample(NamedTuple):
    """What one seed scored on one set of problems."""

    seed: int
    problems: Hashable
    """Equal for two samples that have the same problems."""
    total: int
    wins: float
    """The right answers or, in a comparison, the problems that only the first got right."""
    losses: float = 0
    training: Hashable = None
    """The seed that the solver, or each of the two, was trained with. None if it was not."""
    partial: float = 0
    """The sum of x(1 - x) over scores or leads of size x, by which partial credit varies less."""


class Interval(NamedTuple):
    low: float
    high: float
    method: str


def wilson(correct: float, total: int, partial: float = 0) -> tuple[float, float]:
    """Wilson's interval for a share, which stays sensible at 0% and 100%."""
    centre = correct + _Z**2 / 2
    spread = _Z * math.sqrt(correct * (total - correct) / total - partial + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return low if correct else 0.0, high if correct < total else 1.0


def paired(wins: float, losses: float, total: int, partial: float = 0) -> tuple[float, float]:
    """Agresti and Min's interval for a difference of shares measured on the same items."""
    lead, discordant, count = wins - losses, wins + losses - partial + 1, total + 2
    spread = _Z * math.sqrt(discordant - lead**2 / count)
    return max(-1.0, (lead - spread) / count), min(1.0, (lead + spread) / count)


def accuracy_interval(samples: Sequence[Sample]) -> Interval:
    """Give the interval of the mean accuracy over all problems and, if several ran, all seeds."""
    wins, _, distinct, partial = _on_distinct_problems(samples)
    low, high, method = _over_seeds(samples, Interval(*wilson(wins, distinct, partial), WILSON))
    return Interval(max(0.0, low), min(1.0, high), method)


def difference_interval(samples: Sequence[Sample]) -> Interval:
    """Give the same for the lead of one pipeline over another."""
    of_problems = Interval(*paired(*_on_distinct_problems(samples)), AGRESTI_MIN)
    low, high, method = _over_seeds(samples, of_problems)
    return Interval(max(-1.0, low), min(1.0, high), method)


def _on_distinct_problems(samples: Sequence[Sample]) -> tuple[float, float, int, float]:
    """Scale the wins and losses so that a problem counts once, however often it was posed."""
    sizes: dict[Hashable, int] = {}
    for each in samples:
        sizes[each.problems] = max(each.total, sizes.get(each.problems, 0))
    total, wins, losses = sums(samples)
    distinct = sum(sizes.values())
    partial = sum(each.partial for each in samples)
    return wins * distinct / total, losses * distinct / total, distinct, partial * distinct / total


def _over_seeds(samples: Sequence[Sample], of_problems: Interval) -> Interval:
    by_seed = defaultdict(list)
    for each in samples:
        by_seed[each.seed].append(each)
    if (count := len(by_seed)) == 1:
        return of_problems
    # Imported here, because it is slow to load. These are quantiles of chi-squared and Student's t.
    from scipy.special import chdtri, stdtrit

    total, wins, losses = sums(samples)
    mean = (wins - losses) / total
    gaps = [(abs(w - x - mean * n), n) for n, w, x in map(sums, by_seed.values())]
    if len({each.training for each in samples}) == 1:
        # One model only met more problems, unless its seeds fail the chi-squared test of being
        # alike. Without Yates's correction, a few errors that fall in one seed would fail it.
        scatter = sum(max(0.0, gap - 0.5) ** 2 / n for gap, n in gaps)
        variance = (wins + losses - sum(each.partial for each in samples)) / total - mean**2
        if scatter <= variance * chdtri(count - 1, _CHANCE):
            return of_problems
    # A ratio estimator's standard error. With seeds of equal size it is their SD over sqrt(count).
    squares = sum(gap**2 for gap, _ in gaps)
    spread = float(stdtrit(count - 1, _QUANTILE)) * math.sqrt(squares * count / (count - 1)) / total
    # Seeds with problems of their own already vary with the problems, though by chance they may
    # all agree. Seeds that share their problems do not, so there the two variances add.
    share_problems = len({each.problems for each in samples}) < len(samples)
    combine = math.hypot if share_problems else max
    below, above = max(0.0, mean - of_problems.low), max(0.0, of_problems.high - mean)
    return Interval(mean - combine(spread, below), mean + combine(spread, above), STUDENT)


def sums(samples: Iterable[Sample]) -> tuple[int, float, float]:
    """Add up the problems, the wins and the losses."""
    counts = ((each.total, each.wins, each.losses) for each in samples)
    total, wins, losses = map(sum, zip(*counts, strict=True))
    return int(total), wins, losses


def differences(
    cells: Sequence[Outcomes], baseline: str | None, groups: Groups
) -> Iterator[tuple[str, str, int, dict[str, Any]]]:
    """Give a series, an earlier one or the baseline, a group, and how far the first is ahead."""
    by_series: dict[str, dict[str, list[Outcomes]]] = defaultdict(lambda: defaultdict(list))
    for each in cells:
        by_series[each.series][each.cell.problems].append(each)
    pairs: Iterator[tuple[str, str]] = itertools.combinations(by_series, 2)
    if baseline is not None:
        pairs = ((baseline, name) for name in by_series if name != baseline)
    for against, name in pairs:
        samples = defaultdict(list)
        for problems, own in by_series[name].items():
            for seed, first, second in _matched(own, by_series[against].get(problems, [])):
                for group, sample in _compared(seed, first, second, groups):
                    samples[group].append(sample)
        for group in filter(samples.__contains__, groups):
            yield name, against, group, _figures(samples[group])


def _compared(
    seed: int, first: Outcomes, second: Outcomes, groups: Groups
) -> Iterator[tuple[int, Sample]]:
    leads: dict[int, Counter[float]] = defaultdict(Counter)
    common = cache(lambda one, other: _common(one, other, groups))
    for pair, count in Counter(zip(first.scored(), second.scored(), strict=False)).items():
        (one, ours), (other, theirs) = pair
        if one and other and (group := common(one, other)):
            leads[group][ours - theirs] += count
    training = first.training_seed, second.training_seed
    for group, own in leads.items():
        wins = sum(lead * count for lead, count in own.items() if lead > 0)
        losses = sum(-lead * count for lead, count in own.items() if lead < 0)
        partial = sum(abs(lead) * (1 - abs(lead)) * count for lead, count in own.items())
        yield group, Sample(seed, first.problems, own.total(), wins, losses, training, partial)


def _figures(samples: list[Sample]) -> dict[str, Any]:
    total, wins, losses = sums(samples)
    low, high, method = difference_interval(samples)
    return {
        "n": total,
        "difference": (wins - losses) / total,
        "low": low,
        "high": high,
        "wins": wins,
        "losses": losses,
        "seeds": len({each.seed for each in samples}),
        "interval": method,
    }


def _common(first: int, second: int, groups: Groups) -> int | None:
    """A pipeline that lacks an option is compared with each value of that option."""
    for one, other in ((first, second), (second, first)):
        lacking = {name for name, value in groups[other].items() if value is None}
        if all(
            (name in lacking and is_option(name)) or groups[other][name] == value
            for name, value in groups[one].items()
        ):
            return one
    return None


def _matched(
    first: list[Outcomes], second: list[Outcomes]
) -> Iterator[tuple[int, Outcomes, Outcomes]]:
    """A file's problems are the same under every seed, so there the seeds are paired in turn.

    The side with fewer seeds starts over, so that none of the other's is left out.
    """
    ours, theirs = (sorted({each.cell.seed for each in side}) for side in (first, second))
    longer = ours if len(ours) >= len(theirs) else theirs
    for turn, seed in enumerate(longer if theirs else ()):
        pair = (ours[turn % len(ours)], theirs[turn % len(theirs)])
        for one, other in itertools.product(first, second):
            if (one.cell.seed, other.cell.seed) == pair:
                yield seed, one, other
