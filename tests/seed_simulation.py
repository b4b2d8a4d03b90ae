"""Simulated experiments whose true accuracy is known. Run it to print the intervals' coverage."""

from typing import NamedTuple

import numpy as np

from nsr.core.analysis.intervals import Sample, accuracy_interval, difference_interval, wilson

PROBLEMS = 200
ACCURACY, BASELINE = 0.7, 0.6


class Case(NamedTuple):
    seeds: int
    spread: float
    """The SD of the seeds' true accuracies."""
    shares_problems: bool = False
    is_bell_shaped: bool = True
    """Otherwise one seed in four fails to learn."""
    is_trained: bool = True
    """Otherwise one model meets every seed, and any spread comes from the seeds' problems."""
    problems: int = PROBLEMS

    def __str__(self):
        spread = f"SD {100 * self.spread:g} points" if self.is_bell_shaped else "a quarter fail"
        seeds = f"{self.seeds} {'trained seeds' if self.is_trained else 'seeds of one model'}"
        size = "" if self.problems == PROBLEMS else f", {self.problems} problems each"
        return f"{seeds}, {spread}, {'one file' if self.shares_problems else 'generated'}{size}"


CASES = [
    Case(3, 0),
    Case(3, 0.1),
    Case(10, 0.1),
    Case(8, 0, shares_problems=True),
    Case(3, 0.1, shares_problems=True),
    Case(3, 0, is_bell_shaped=False),
    Case(10, 0, is_bell_shaped=False),
    Case(2, 0, is_trained=False, problems=40),
    Case(3, 0, is_trained=False),
    Case(3, 0, shares_problems=True, is_trained=False),
    Case(3, 0.1, shares_problems=True, is_trained=False),
    Case(3, 0.1, is_trained=False),
    Case(10, 0.1, is_trained=False),
]


def coverage(case, trials):
    """Give how often the truth is in the intervals: accuracy, difference, and seeds pooled."""
    rng, covered = np.random.default_rng(0), np.zeros(3)
    for _ in range(trials):
        skills = rng.normal(ACCURACY, case.spread, (case.seeds, 1))
        if not case.is_bell_shaped:
            skills += np.where(rng.random((case.seeds, 1)) < 0.25, -0.45, 0.15)
        # A solver gets a problem right if its skill is above that problem's difficulty for it.
        difficulty = rng.random((2, 1 if case.shares_problems else case.seeds, case.problems))
        ours, theirs = difficulty[0] < skills, difficulty[1] < BASELINE
        counts = np.stack([ours, ours & ~theirs, ~ours & theirs]).sum(2).T.tolist()
        alone, paired = [], []
        for seed, (right, wins, losses) in enumerate(counts):
            place = seed, 0 if case.shares_problems else seed, case.problems
            training = seed if case.is_trained else None
            alone.append(Sample(*place, right, 0, training))
            paired.append(Sample(*place, wins, losses, training))
        found = (
            (accuracy_interval(alone), ACCURACY),
            (difference_interval(paired), ACCURACY - BASELINE),
            (wilson(int(ours.sum()), ours.size), ACCURACY),
        )
        covered += [low <= truth <= high for (low, high, *_), truth in found]
    return covered / trials


if __name__ == "__main__":
    print("| Case | Accuracy | Difference | Seeds pooled |\n|---|---|---|---|")
    for each in CASES:
        print(f"| {each} | {' | '.join(f'{share:.1%}' for share in coverage(each, 5000))} |")
