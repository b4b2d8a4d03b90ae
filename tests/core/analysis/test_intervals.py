import random
import statistics

import pytest
from scipy import stats

from nsr.core.analysis.intervals import (
    Sample,
    accuracy_interval,
    difference_interval,
    paired,
    wilson,
)
from nsr.core.values.text import percent
from seed_simulation import CASES, Case, coverage


@pytest.mark.parametrize(
    ("correct", "total", "interval"),
    # Newcombe (1998), Two-sided confidence intervals for the single proportion, Table I.
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson_intervals(correct, total, interval):
    assert wilson(correct, total) == pytest.approx(interval, abs=5e-5)


def test_paired_intervals_cover_the_truth_95_times_in_100():
    rng, covered = random.Random(0), 0
    for _ in range(2000):
        draws = rng.choices("wls", (0.15, 0.05, 0.8), k=100)
        low, high = paired(draws.count("w"), draws.count("l"), 100)
        covered += low <= 0.1 <= high
    assert 1860 <= covered <= 1940


def test_one_seed_gets_scipys_wilson_interval():
    theirs = stats.binomtest(81, 263).proportion_ci(method="wilson")
    assert accuracy_interval([Sample(0, "a", 263, 81)])[:2] == pytest.approx(tuple(theirs))


def test_seeds_that_disagree_get_scipys_t_interval():
    leads = [70, -18, 14]
    samples = [Sample(n, n, 200, max(lead, 0), max(-lead, 0)) for n, lead in enumerate(leads)]
    theirs = stats.ttest_1samp([lead / 200 for lead in leads], 0).confidence_interval()
    assert difference_interval(samples)[:2] == pytest.approx(tuple(theirs))
    assert (statistics.mean(leads), round(theirs.low, 2), round(theirs.high, 2)) == (
        22,
        -0.44,
        0.66,
    )


def test_seeds_that_agree_keep_the_uncertainty_of_their_problems():
    own = accuracy_interval([Sample(seed, seed, 50, 50) for seed in range(3)])
    assert own[:2] == pytest.approx(wilson(150, 150))
    shared = difference_interval([Sample(seed, "file", 50, 9, 2) for seed in range(8)])
    assert shared[:2] == pytest.approx(paired(9, 2, 50))


@pytest.mark.parametrize("scores", [(35, 39), (40, 40), (0, 0), (40, 40, 37)])
def test_a_fixed_models_seeds_are_pooled_and_trained_ones_are_not(scores):
    fixed = [Sample(seed, seed, 40, score) for seed, score in enumerate(scores)]
    theirs = stats.binomtest(sum(scores), 40 * len(scores)).proportion_ci(method="wilson")
    assert accuracy_interval(fixed)[:2] == pytest.approx(tuple(theirs))
    trained = [each._replace(training=each.seed) for each in fixed]
    assert accuracy_interval(trained).method == "Student's t"


def test_two_seeds_are_pooled_exactly_when_scipys_test_finds_them_alike():
    for score in range(1, 40):
        is_alike = stats.chi2_contingency([[30, 10], [score, 40 - score]]).pvalue >= 0.05
        found = accuracy_interval([Sample(0, 0, 40, 30), Sample(1, 1, 40, score)])
        assert (found.method == "Wilson") == is_alike


def test_a_difference_of_fixed_models_is_pooled_too():
    samples = [Sample(0, 0, 40, 12, 2), Sample(1, 1, 40, 8, 3)]
    assert difference_interval(samples) == (*paired(20, 5, 80), "Agresti-Min")


# The manual gives these as the method's limits.
LIMITS = [case for case in CASES if not case.is_bell_shaped] + [
    Case(3, 0.1, shares_problems, is_trained=False) for shares_problems in (False, True)
]


@pytest.mark.parametrize("case", [case for case in CASES if case not in LIMITS], ids=str)
def test_intervals_cover_the_mean_over_seeds_and_problems(case):
    accuracy, difference, _ = coverage(case, trials=500)
    assert min(accuracy, difference) >= 0.925


@pytest.mark.parametrize(
    ("share", "text"),
    [(2 / 3, "66.67%"), (0.99999, "99.99%"), (1, "100%"), (0.29, "29%"), (0, "0%")],
)
def test_percentages_are_rounded_but_never_up_to_100(share, text):
    assert percent(share) == text
