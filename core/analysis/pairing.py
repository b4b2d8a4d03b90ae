"""Comparing series on the problems that they share."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nsr.core.analysis.intervals import Sample, difference_interval, sums
from nsr.core.analysis.outcomes import Outcomes, decode
from nsr.core.analysis.series import is_option

Groups = Mapping[int, Mapping[str, Any]]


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
    leads: dict[int, Counter[int]] = defaultdict(Counter)
    for codes, count in Counter(zip(first.codes, second.codes, strict=False)).items():
        (one, ours), (other, theirs) = map(decode, codes)
        if one and other and (group := _common(one, other, groups)):
            leads[group][(ours == "correct") - (theirs == "correct")] += count
    training = first.training_seed, second.training_seed
    for group, own in leads.items():
        yield group, Sample(seed, first.problems, own.total(), own[1], own[-1], training)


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
