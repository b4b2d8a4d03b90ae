import random
from functools import partial

import pytest

from nsr.plugins.boolean.logic.evaluation import evaluate
from nsr.plugins.boolean.logic.minimize import table
from nsr.plugins.boolean.logic.minimize.circuit import Circuit
from nsr.plugins.boolean.logic.minimize.covers import factored_covers
from nsr.plugins.boolean.logic.minimize.decomposition import candidates
from nsr.plugins.boolean.logic.minimize.intervals import Interval
from nsr.plugins.boolean.logic.minimize.plans import build
from nsr.plugins.boolean.logic.minimize.synthesis import (
    Synthesis,
    _NestedSearch,
    lower_bound,
    restriction_bound,
)
from nsr.plugins.boolean.logic.semantics import Deadline


def random_function(seed, width):
    rng = random.Random(seed)
    shares = rng.choice([(1, 1, 0), (1, 6, 0), (2, 2, 1), (1, 1, 4)])
    rows = [0, 1, *rng.choices(range(3), shares, k=2**width - 2)]
    rng.shuffle(rows)
    on, off = (sum(1 << row for row, kind in enumerate(rows) if kind == k) for k in (0, 1))
    return Interval(on, off, width)


def fits(gate, function, names):
    """Evaluate row by row, with none of the minimizer's operations on tables."""
    postfix = gate.postfix()
    for row in range(2**function.width):
        value = evaluate(postfix, {name: row >> i & 1 for i, name in enumerate(names)})
        if (function.off if value else function.on) >> row & 1:
            return False
    return True


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(24))
def test_every_candidate_fits_and_none_beats_the_lower_bound(seed):
    """The search keeps only the shortest, so a faulty candidate could otherwise go unseen."""
    names = "abcdef"[: 5 + seed % 2]
    function, circuit = random_function(seed, len(names)), Circuit()
    apply = partial(_NestedSearch(Deadline(60))._apply, level=0, function=function)
    gates = [build(circuit, apply(candidate), names) for candidate in candidates(function)]
    gates += factored_covers(circuit, function, names, 100, careful=True)
    plan = Synthesis(Deadline(60)).plan(function)
    for gate in [*gates, build(circuit, plan, names)]:
        assert fits(gate, function, names)
        assert gate.cost >= max(plan.bound, restriction_bound(function))


def test_the_lower_bound_holds_where_the_minimum_is_known_and_is_met_by_parity():
    for function in range(0, 2**16, 41):
        least = table.minimal(Circuit(), function, "abcd").cost
        assert lower_bound(Interval.of(function, 0, 4)) <= least
    assert lower_bound(Interval.of(0x6996, 0, 4)) == 16


def test_a_plan_does_not_depend_on_earlier_questions():
    function, synthesis = random_function(1, 5), Synthesis(Deadline(60))
    assert synthesis.plan(function, rival=1) is None
    plan = synthesis.plan(function)
    assert synthesis.plan(function, rival=1) is None
    assert plan == Synthesis(Deadline(60)).plan(function)
