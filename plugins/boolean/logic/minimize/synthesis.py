"""A short formula from truth tables alone, by a search over decompositions."""

from functools import partial

from nsr.plugins.boolean.logic.evaluation import all_rows
from nsr.plugins.boolean.logic.minimize.decomposition import Candidate, candidates
from nsr.plugins.boolean.logic.minimize.intervals import Interval, cofactors, widened
from nsr.plugins.boolean.logic.minimize.plans import Plan
from nsr.plugins.boolean.logic.minimize.table import VARIABLES, cheapest
from nsr.plugins.boolean.logic.semantics import Deadline

_LEVELS = 3
_MOST_STEPS = 400
UNLIMITED = 2**62

# The dearer bound is tried up to so many variables, on a plan within so many literals of the other.
_RESTRICTED_WIDTH, _RESTRICTED_GAP = 7, 3

# The search does not shrink its first, greedy formula by more than about this factor.
_HOPELESS = 2


def lower_bound(function: Interval) -> int:
    """Count what single variables show.

    A variable that can raise the value occurs plain, and one that can lower it occurs negated.
    Khrapchenko's bound is better for functions like xor.
    """
    if not (pairs := function.on.bit_count() * function.off.bit_count()):
        return 0
    counts = [count for pair in function.edges() for count in pair if count]
    return max(1, len(counts), -(-(sum(counts) ** 2) // pairs))


def restriction_bound(function: Interval) -> int:
    """Fix variables of little influence, until the table knows the rest.

    Putting a constant for a variable removes at least its own literals from any formula. The work
    doubles with each variable.
    """
    on, off, width = function
    if width <= VARIABLES:
        return cheapest(function)[0]
    edges = function.edges()
    variable = min(range(width), key=lambda each: sum(edges[each]))
    others = [each for each in range(width) if each != variable]
    halves = zip(cofactors(on, variable, width), cofactors(off, variable, width), strict=True)
    rest = max(restriction_bound(Interval(*half, width).projected(others)) for half in halves)
    return rest + sum(map(bool, edges[variable]))


class Synthesis:
    """Finds plans. What it gives for a function does not depend on what it was asked before."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._found: dict[Interval, tuple[int, Plan]] = {}

    def plan(self, function: Interval, rival: int = UNLIMITED) -> Plan | None:
        """Find a plan, unless it would have far more literals than a ``rival`` has."""
        if function not in self._found:
            search = _NestedSearch(self._deadline)
            if not (first := search.greedy(function, _HOPELESS * rival)):
                return None
            self._found[function] = first[0], search.improved(function, first[1])
        size, plan = self._found[function]
        return plan if size <= _HOPELESS * rival else None


class _TooLargeError(Exception):
    pass


class _NestedSearch:
    """At level 0 it takes the first candidate.

    At a higher level it tries every candidate one level lower, and repeats the best at its own
    level. Each part has fewer variables than the whole, which bounds the depth of the calls.
    """

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._known: dict[Interval, tuple[int, Plan]] = {}
        self._room = UNLIMITED
        # A budget of work rather than of time, so that the result is the same on any machine.
        self._steps = 0

    def greedy(self, function: Interval, most: int) -> tuple[int, Plan] | None:
        """Give a first plan and its size, in literals or in parts, unless that is over ``most``."""
        self._room = most
        try:
            plan = self._solve(0, function)
        except _TooLargeError:
            return None
        size, self._room = max(plan.cost, len(self._known)), UNLIMITED
        return (size, plan) if size <= most else None

    def improved(self, function: Interval, plan: Plan) -> Plan:
        """Raise the level until the steps run out. There are more where more may be gained."""
        self._steps = min(max(0, plan.cost - plan.bound - 2) ** 2 // 8, _MOST_STEPS)
        for level in range(1, _LEVELS + 1):
            if self._steps > 0 and not plan.proved:
                plan = self._solve(level, function)
        return plan

    def _solve(self, level: int, function: Interval) -> Plan:
        """Leave out unused variables and fix the sign, so that equal functions are solved once."""
        on, off, width = function
        if not on or not off:
            return Plan(0, all_rows(width) if on else 0, 0, [[Plan(0, on != 0)]], False, ())
        variables = function.support()
        small = function.projected(variables) if len(variables) < width else function
        negated = small.on > small.off
        plan = self._best(level, small.negated() if negated else small)
        table = widened(plan.table, variables, width) ^ (all_rows(width) if negated else 0)
        return Plan(plan.cost, table, plan.bound, [[plan]], negated, variables)

    def _best(self, level: int, function: Interval) -> Plan:
        if function not in self._known:
            self._known[function] = 0, self._first(function)
            if len(self._known) > self._room:
                raise _TooLargeError
        reached, plan = self._known[function]
        if reached < level and self._steps > 0 and not plan.proved:
            plan = self._better(plan, level, function)
            self._known[function] = level, plan
        return plan

    def _first(self, function: Interval) -> Plan:
        if function.width <= VARIABLES:
            cost, table = cheapest(function)
            return Plan(cost, table, bound=cost)
        self._deadline.check("the search for a shorter formula")
        candidate = next(candidates(function))
        plan = self._apply(candidate, 0, function)
        if candidate.lossless:
            return plan
        bound = lower_bound(function)
        if function.width <= _RESTRICTED_WIDTH and 0 < plan.cost - bound <= _RESTRICTED_GAP:
            bound = max(bound, restriction_bound(function))
        return plan._replace(bound=bound)

    def _better(self, best: Plan, level: int, function: Interval) -> Plan:
        leader, least = None, UNLIMITED
        for candidate in candidates(function):
            if (plan := self._apply(candidate, level - 1, function, least)).cost < least:
                leader, least = candidate, plan.cost
                best = _shorter(best, plan)
            if self._steps <= 0 or best.proved:
                break
        if leader and self._steps > 0 and not best.proved:
            best = _shorter(best, self._apply(leader, level, function))
        return best

    def _apply(
        self, candidate: Candidate, level: int, function: Interval, limit: int = UNLIMITED
    ) -> Plan:
        """Solve a candidate's parts. A plan that reaches the limit is left unfinished."""
        self._steps -= 1 + (1 << function.width >> 12)  # Wide tables are slower to work on.
        decompose, negated, lossless = candidate
        side = function.negated() if negated else function
        terms, cost, bound, table = [], 0, 0, 0
        for term in decompose(side, partial(self._solve, level)):
            product = -1
            for part in term:
                cost, bound, product = cost + part.cost, bound + part.bound, product & part.table
            if cost >= limit:
                return Plan(cost, 0)
            table |= product
            terms.append(term)
        table ^= all_rows(function.width) if negated else 0
        return Plan(cost, table, bound if lossless else 0, terms, negated)


def _shorter(old: Plan, new: Plan) -> Plan:
    return new._replace(bound=old.bound) if new.cost < old.cost else old
