"""The chance of an error at each step: estimated from a run's draws, and carried through a vote."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc, gammaincinv, gammaln

from nsr.core.analysis.diagnosis.survey import Outcomes, StepCounts
from nsr.core.analysis.intervals import wilson
from nsr.core.values.contracts import REJECTED_FAILURE
from nsr.core.values.records import WRONG

NO_ANSWER = "no answer"
ERRORS = (WRONG, NO_ANSWER, REJECTED_FAILURE)
"""A wrong answer goes on up the tree, none ends the problem, and a rejected step stays unsolved."""

SIDES = ESTIMATE, WORST, BEST = range(3)
"""Chances come as estimated, and as bad and as good as the counts allow."""

# An error that n steps did not show can still have a rate of 3 in n, with 95% confidence.
_UNSEEN = 3
_Z = 1.96
_TINY = 1e-12
_RISKS_REMEMBERED = 100_000

Shape = tuple[Any, ...]
"""A step's height, and perhaps its operator and right answer."""


class Rate(NamedTuple):
    """A beta distribution of one step's chance of an error."""

    mean: float
    strength: float = 1 / _TINY
    """How many draws the mean is worth. Near 0, the step errs always or never."""


class Vote(NamedTuple):
    """A rule for when to stop drawing. ``Vote()`` is a single draw."""

    most: int = 1
    lead: int | None = None

    def outcome(self, wrong: Rate, failed: Rate, rivals: float = 1) -> tuple[float, float, float]:
        """Give the chances of a wrong result and of none, and the mean number of draws.

        ``wrong`` is among the draws with an answer, and is shared by ``rivals`` wrong answers.
        """
        if self.most == 1:
            return wrong.mean * (1 - failed.mean), failed.mean, 1.0
        if not (wrong.mean or failed.mean):
            return 0.0, 0.0, self.lead or self.most
        return _outcome(self, _rounded(wrong), _rounded(failed), rivals)


def _rounded(rate: Rate) -> Rate:
    return Rate(float(f"{rate.mean:.3g}"), float(f"{rate.strength:.2g}"))


@lru_cache(100_000)
def _outcome(vote: Vote, wrong: Rate, failed: Rate, rivals: float) -> tuple[float, float, float]:
    losing, running = _race(vote, rivals)
    errors = _beta_binomial(vote.most, wrong.mean, wrong.strength)
    answers = _beta_binomial(vote.most, 1 - failed.mean, failed.strength)
    return (
        float(answers[-1] @ (errors * losing).sum(1)) if wrong.mean else 0.0,
        float(answers[-1, 0]) if failed.mean else 0.0,
        round(float((answers[:-1] @ (errors * running).sum(1)).sum()), 6),
    )


def _beta_binomial(most: int, mean: float, strength: float) -> np.ndarray:
    """Give, at [n, k], the chance of k hits in n draws."""
    mean, strength = min(max(mean, _TINY), 1 - _TINY), max(strength, _TINY)
    counts = np.arange(most + 1)
    hits, misses, both = (
        np.append(0, np.log(share * strength + counts[:-1]).cumsum()) - gammaln(counts + 1)
        for share in (mean, 1 - mean, 1)
    )
    missed = counts[:, None] - counts
    return np.exp(np.where(missed < 0, -np.inf, hits + misses[missed] - both[:, None]))


@lru_cache(32)
def _race(vote: Vote, rivals: float) -> tuple[np.ndarray, np.ndarray]:
    """Give, at [n, k], how the orders of n answers with k wrong ones stand.

    The first table has the share that are lost if no more come, the second the share that are
    still open. The orders are counted exactly; only how wrong answers split is sampled.
    """
    size, lead = vote.most + 1, vote.lead or vote.most
    samples = 1 if rivals == 1 else min(20_000, max(20, 4_000_000 // size**2))
    picks = (np.random.default_rng(0).random((samples, size, 1)) * rivals).astype(int)
    picks[:, 0] = -1
    ranked = np.sort((picks == np.arange(math.ceil(rivals) + 1)).cumsum(1), axis=2)
    first, second, wrong = ranked[..., -1], ranked[..., -2], np.arange(size)
    tie = 1 - 1 / (1 + (ranked == first[..., None]).sum(2))  # A tie goes to whichever came first.
    losing, running = np.zeros((size, size)), np.zeros((size, size))
    still, lost = np.tile(1.0 * (wrong == 0), (samples, 1)), np.zeros(size)
    running[0, 0] = 1
    for n in range(1, size):
        right = n - wrong
        still, lost = ((each * right + np.roll(each, 1, -1) * wrong) / n for each in (still, lost))
        is_lost = first - np.maximum(right, second) >= lead
        lost += (still * is_lost).mean(0)
        still *= ~is_lost & (right - first < lead)
        losing[n] = lost + (still * np.where(first == right, tie, first > right)).mean(0)
        running[n] = still.mean(0)
    return losing, running


class Risk(NamedTuple):
    """What may happen at one step."""

    chances: list[list[float]]
    """Of each of ``ERRORS``, on each of ``SIDES``."""
    draws: float
    slip: float
    """The greatest chance, at each asking, of a random error that the run could have missed."""
    flaw: float
    """The same for an error that this step would make every time."""
    doubt: float
    """The chance, from the errors that were seen, that it is such a step."""
    is_measured: bool
    """Whether the run had steps so tall."""


class ErrorModel:
    def __init__(self, counts: StepCounts, is_deterministic: bool) -> None:
        self._by_text, self._is_deterministic = counts.by_text, is_deterministic
        self._chances = [_Chance(counts, error, is_deterministic) for error in ERRORS]
        every = [*counts.by_text.values(), *counts.pooled.values()]
        self.asked = sum(each.asked for each in every)
        self.wrong = sum(each.wrong for each in every)
        self._instead_of: dict[str, Counter[str]] = defaultdict(Counter)
        self._any: Counter[str] = Counter()
        self.asked_at: Counter[int] = Counter()
        self.wrong_at: Counter[int] = Counter()
        self._distinct_at = Counter(each.height for each in counts.by_text.values())
        for each in counts.pooled.values():
            self._distinct_at[each.height] += each.asked
        self._agreed = self._compared = 0.0
        for each in every:
            self.asked_at[each.height] += each.asked
            self.wrong_at[each.height] += each.wrong
            if given := _wrong_answers(each):
                self._instead_of[each.expected].update(given)
                self._any.update([each.expected, *given])
        for each in counts.by_text.values():
            agreed, compared = _agreement(each)
            self._agreed += agreed / max(1, compared)
            self._compared += compared > 0
        retried = any(each.wrong and each.asked > 1 for each in counts.by_text.values())
        self.is_sticking_unknown = bool(self.wrong) and not (retried or is_deterministic)
        self._evidence = lru_cache(None)(self._count_evidence)
        # Steps that were never measured differ only in their shape.
        self._risk = lru_cache(_RISKS_REMEMBERED)(self._assess)

    def _count_evidence(self, height: int) -> tuple[int, int]:
        """Count the draws and the distinct steps that are at least as tall."""
        taller = [each for each in self.asked_at if each >= height]
        return sum(self.asked_at[h] for h in taller), sum(self._distinct_at[h] for h in taller)

    def risk(self, text: str, shape: Shape, vote: Vote) -> Risk:
        return self._risk(text if text in self._by_text else None, shape, vote)

    def _assess(self, text: str | None, shape: Shape, vote: Vote) -> Risk:
        own = None if text is None else self._by_text[text]
        outcomes = [self._after_vote(own, shape, vote, side) for side in SIDES]
        asked, distinct = self._evidence(shape[0])
        slip = 0.0 if self._is_deterministic else min(1.0, _UNSEEN / max(1, asked))
        # A flaw spoils at least every other draw, so each draw halves its chance of hiding.
        hidden = 1.0 if own is None else 0.0 if self._is_deterministic else 0.5**own.asked
        return Risk(
            [chances for chances, _ in outcomes],
            outcomes[ESTIMATE][1],
            vote.outcome(Rate(slip), Rate(0))[0],
            hidden * min(1.0, _UNSEEN / max(1, distinct)),
            hidden * min(1.0, sum(each.sticking(shape) for each in self._chances)),
            asked > 0,
        )

    def _after_vote(
        self, own: Outcomes | None, shape: Shape, vote: Vote, side: int
    ) -> tuple[list[float], float]:
        if not self.wrong:
            return [0.0] * len(ERRORS), vote.lead or vote.most
        wrong, *failures = (each.of(own, shape, side) for each in self._chances)
        failed = sum(each.mean for each in failures)
        lost, none, draws = vote.outcome(
            wrong._replace(mean=min(1.0, wrong.mean / max(_TINY, 1 - failed))),
            max(failures)._replace(mean=min(1.0, failed)),
            self._rivals(own, side) if vote.most > 1 else 1,
        )
        return [lost, *(each.mean and none * each.mean / failed for each in failures)], draws

    def _rivals(self, own: Outcomes | None, side: int) -> float:
        """Say among how many answers, in effect, a step's wrong draws are shared."""
        usual = (self._agreed + 1) / (self._compared + 1)
        if side != ESTIMATE and self._compared:
            usual = wilson(self._agreed, int(self._compared))[side == WORST]
        agreed, compared = _agreement(own) if own else (0, 0)
        return min(8, round(2 * (compared + 4) / max(_TINY, agreed + 4 * usual)) / 2)

    def wrong_answer(self, text: str, expected: str, rng: Random) -> str:
        """Draw from what was answered to this step, or else in place of its right answer."""
        own = self._by_text.get(text)
        is_telling = own is not None and rng.random() < self._chances[0].trust(own.asked)
        pool = (
            (own and is_telling and _wrong_answers(own))
            or self._instead_of.get(expected)
            or {answer: times for answer, times in self._any.items() if answer != expected}
        )
        return rng.choices([*pool], [*pool.values()])[0]

    def outvoted(self) -> Iterator[tuple[str, Outcomes, str]]:
        """Give the steps whose commonest answer is wrong, and that answer, unless by bad luck."""
        repeated = sum(each.asked > 2 for each in self._by_text.values())
        for text, own in self._by_text.items():
            answer, times = max(_wrong_answers(own).items(), key=lambda x: x[1], default=("", 0))
            if times <= own.asked - own.wrong:
                continue
            elsewhere = (self.wrong - own.wrong + 1) / (self.asked - own.asked + 2)
            luck = repeated * bdtrc(own.wrong - 1, own.asked, min(0.5, elsewhere))
            # Where errors stick to many steps, a few draws are enough to tell.
            rate = self._chances[0].of(own, (own.height, own.operator, own.expected), BEST).mean
            is_usual = rate * times / own.wrong > 1 - rate
            if self._is_deterministic or (own.asked > 2 and (luck < 0.05 or is_usual)):
                yield text, own, answer


class _Chance:
    """One kind of error. A step's own rate is blended with that of the steps like it.

    The blend is the beta-binomial one. Its weight comes from how far errors stick to the same
    steps: wholly for a deterministic solver, and not at all for one that slips at random.
    """

    def __init__(self, counts: StepCounts, error: str, is_deterministic: bool) -> None:
        self._error = error
        steps = [(each, self._errors(each)) for each in counts.by_text.values()]
        own = [(each.asked, errors) for each, errors in steps]
        self._correlations = [1.0] * len(SIDES) if is_deterministic else _correlations(own)
        self._groups: dict[Shape, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for each, errors in steps:
            # Asking again tells less, the more the answers repeat.
            self._add(each, errors, 1 / (1 + (each.asked - 1) * self._correlations[ESTIMATE]))
        for each in counts.pooled.values():
            self._add(each, self._errors(each), 1)
        seen = self._groups[()][1] or 1
        self._scales = [1, gammaincinv(seen + 1, 0.975) / seen, gammaincinv(seen, 0.025) / seen]
        # Each step takes its share of the uncertainty in the sum of all the steps' own errors.
        shift = _Z / math.sqrt(sum(errors * (1 - errors / asked) for asked, errors in own) or 1)
        self._shifts = [0, shift, -shift]
        self._rate = lru_cache(None)(self._group_rate)

    def _errors(self, step: Outcomes) -> int:
        return sum(
            times
            for (verdict, _), times in step.errors.items()
            if (verdict if verdict in ERRORS else NO_ANSWER) == self._error
        )

    def _add(self, step: Outcomes, errors: int, weight: float) -> None:
        shape = (step.height, step.operator, step.expected)
        for length in range(len(shape) + 1):
            group = self._groups[shape[:length]]
            group[0] += weight * step.asked
            group[1] += weight * errors

    def _group_rate(self, shape: Shape) -> float:
        asked, errors = self._groups[()]
        if not errors:
            return 0.0
        rate = errors / asked
        for length in range(1, len(shape) + 1):
            # The wider group's rate counts for as many steps as hold one error.
            asked, errors = self._groups.get(shape[:length], (0.0, 0.0))
            rate = (errors + 1) / (asked + 1 / rate)
        return rate

    def trust(self, asked: int, side: int = ESTIMATE) -> float:
        """Give the weight of a step's own rate."""
        correlation = self._correlations[side]
        return asked * correlation / (1 + (asked - 1) * correlation)

    def sticking(self, shape: Shape) -> float:
        return self._correlations[ESTIMATE] * self._rate(shape)

    def of(self, step: Outcomes | None, shape: Shape, side: int) -> Rate:
        rate = min(1.0, float(self._scales[side]) * self._rate(shape))
        strength = 1 / max(_TINY, self._correlations[side]) - 1
        if step is None or not rate:
            return Rate(rate, strength)
        own, trust = self._errors(step) / step.asked, self.trust(step.asked, side)
        own = min(1.0, max(0.0, own + self._shifts[side] * own * (1 - own)))
        return Rate(trust * own + (1 - trust) * rate, strength + step.asked)


def _correlations(steps: Sequence[tuple[int, int]]) -> list[float]:
    """Estimate the intraclass correlation from each step's askings and errors, by their pairs."""
    pairs = sum(asked * (asked - 1) for asked, _ in steps)
    one_wrong = sum(errors * (asked - 1) for asked, errors in steps)
    both_wrong = sum(errors * (errors - 1) for _, errors in steps)
    if one_wrong in (0, pairs):  # With no error asked again, nothing says whether errors stick.
        return [1.0] * len(SIDES) if one_wrong else [0.5, 1.0, 0.0]
    rate, again = one_wrong / pairs, both_wrong / one_wrong
    retried = sum(errors for asked, errors in steps if asked > 1)
    least, most = wilson(again * retried, retried)
    return [max(0.0, (each - rate) / (1 - rate)) for each in (again, most, least)]


def _wrong_answers(step: Outcomes) -> dict[str, int]:
    return {answer: n for (verdict, answer), n in step.errors.items() if verdict == WRONG}


def _agreement(step: Outcomes) -> tuple[float, int]:
    """Say how many of a step's further wrong answers agree with any one, and of how many."""
    if (total := sum(given := _wrong_answers(step).values())) < 2:
        return 0, 0
    return sum(times * (times - 1) for times in given) / total, total - 1
