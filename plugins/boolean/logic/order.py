"""Conditions of programs, where it matters what is evaluated and when.

A condition runs from left to right, and stops once its value is settled. Each call may give any
result, and may change what every fallible atom gives afterwards. So a *state* has a value for
each free atom, and one for each other atom after each number of calls. An answer is *safe* if in
every state it makes the input's calls, gives the input's value, and evaluates a fallible atom only
where the input does so too, after as many calls.
"""

import heapq
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import NamedTuple, TypeVar

from nsr import LimitError, counted, shorten
from nsr.plugins.boolean.logic.expansion import Size, expand, size
from nsr.plugins.boolean.logic.formula import (
    AND,
    ARITIES,
    FALSE,
    NOT,
    OR,
    TRUE,
    Formula,
    Program,
    opposite,
    variable_of,
)
from nsr.plugins.boolean.logic.minimize import Shortest, shortest
from nsr.plugins.boolean.logic.semantics import Clauses, Deadline

MAX_STEPS = 200_000
"""How often a check may meet atoms again, after another number of calls."""

# The search counts its work in nodes visited, so that no result depends on the clock.
_WORK, _WORK_WITHOUT_GAIN, _WORK_ON_ORDERS = 600_000, 40_000, 5_000
_TRIES_WITHOUT_GAIN = 40
_PROOF_WORK = 10  # For each node, beside 1 for a trial on samples.
_SAMPLES = 2048
_MINIMIZED_VARIABLES, _MINIMIZER_WORK = 8, 100

_Key = TypeVar("_Key")
_YES, _NO, _NEXT = -1, -2, -3
_DUAL = {AND: OR, OR: AND}
_NEUTRAL = {AND: TRUE, OR: FALSE}


def hazard(problem: Formula, answer: Formula, deadline: Deadline) -> str | None:
    """Say how an answer can behave otherwise than the problem."""
    return _Judge(problem, deadline).hazard(expand(answer).tree.labels) if problem.program else None


def arranged(problem: Formula, answer: Formula, deadline: Deadline) -> Formula:
    """Put an answer's operands in a safe order if one is found. A written answer keeps its own."""
    if problem.program is None or answer.written:
        return answer
    search, plain = _Search(problem, deadline), expand(answer)
    for form in search.orders(plain):
        if form.size == size(plain) and search.is_safe(form):
            return Formula.from_postfix(form.postfix())
    return answer


def shortest_safe(problem: Formula, pure: Shortest, deadline: Deadline) -> Shortest:
    """Give the shortest safe answer found. ``pure`` is the shortest without regard to safety."""
    answer = _Search(problem, deadline).run(pure.formula)
    return Shortest(as_written(answer), pure.proved and size(answer) <= size(pure.formula))


def as_written(answer: Formula) -> Formula:
    """Make the order of an answer's operands a part of it."""
    return replace(answer, written=answer.tokens, program=None)


class _Test(NamedTuple):
    """A leaf, with the tests or the results that it leads to."""

    atom: str
    yes: int
    no: int
    is_negated: bool


def _tests(labels: Sequence[str]) -> list[_Test]:
    """Compile a formula to jumps. The test that runs first comes last."""
    tests: list[_Test] = []
    pending = [(_YES, _NO, False)]
    for label in reversed(labels):
        yes, no, is_negated = pending.pop()
        yes, no = (len(tests) - 1 if each == _NEXT else each for each in (yes, no))
        if label == NOT:
            pending.append((no, yes, True))
        elif label in _DUAL:
            left = (_NEXT, no) if label == AND else (yes, _NEXT)
            pending += ((*left, is_negated), (yes, no, is_negated))
        elif label[0] == NOT or label == FALSE:
            tests.append(_Test(opposite(label), no, yes, True))
        else:
            tests.append(_Test(label, yes, no, is_negated))
    return tests


class _Logic(NamedTuple):
    """Sets of states, as the bits of a number or as a SAT solver's literals."""

    where: Callable[[str], int]
    both: Callable[[int, int], int]
    negated: Callable[[int], int]

    def add(self, sets: dict[_Key, int], key: _Key, states: int) -> None:
        if key in sets:
            states = self.negated(self.both(self.negated(states), self.negated(sets[key])))
        sets[key] = states


def _bits(values: Callable[[str], int]) -> _Logic:
    return _Logic(lambda name: -1 if name == TRUE else values(name), operator.and_, operator.invert)


_Event = tuple[str, str]
"""What a condition does, and to which value of a state."""


class _Judge:
    """Runs answers beside one problem."""

    def __init__(self, problem: Formula, deadline: Deadline) -> None:
        self._program = problem.program or Program()
        self._free = {TRUE, *problem.variables} - self._program.fallible - self._program.calls
        self._tests, self._deadline = _tests(problem.tree.labels), deadline
        self._samples = _bits(cache(lambda name: Random(name).getrandbits(_SAMPLES)))
        self._sampled: dict[_Event, int] | None = None

    def passes_samples(self, labels: Sequence[str]) -> bool:
        """Rule out most unsafe answers at a fraction of the cost of ``hazard``."""
        if (tests := _tests(labels)) == self._tests:
            return True
        self._sampled = self._sampled or self._run(self._tests, self._samples)
        own = self._run(tests, self._samples)
        return not any(states for _, states in self._faults(self._sampled, own, self._samples))

    def hazard(self, labels: Sequence[str]) -> str | None:
        program, tests = self._program, _tests(labels)
        if program.gives_bits and labels[-1] in program.values:
            return f"it returns {shorten(labels[-1])} itself, where C gives 0 or 1 for the input"
        if tests == self._tests:
            return None
        with Clauses(self._deadline) as clauses:
            logic = _Logic(clauses.leaf, lambda *pair: clauses.gate(AND, pair), operator.neg)
            faults = self._faults(self._run(self._tests, logic), self._run(tests, logic), logic)
            fails = clauses.gate(OR, [clauses.leaf(FALSE), *(states for _, states in faults)])
            if (state := clauses.example([fails])) is None:
                return None
        logic = _bits(lambda name: -state[name])
        given, own = self._run(self._tests, logic), self._run(tests, logic)
        fault = next(fault for fault, states in self._faults(given, own, logic) if states)
        seen = (name for (verb, name), states in [*given.items(), *own.items()] if states)
        values = (f"{name} is {str(state[name]).lower()}" for name in seen if name in state)
        where = shorten(", ".join(dict.fromkeys(values)), 200)
        return f"{fault}, where {where}"

    def _run(self, tests: Sequence[_Test], logic: _Logic) -> dict[_Event, int]:
        """Give the states in which each thing happens."""
        events: dict[_Event, int] = {}
        # The states that reach each test, by the number of calls that they have made.
        reaching: dict[int, dict[int, int]] = defaultdict(dict)
        reaching[len(tests) - 1][0] = logic.where(TRUE)
        steps = 0
        for place, (atom, yes, no, is_negated) in reversed(list(enumerate(tests))):
            self._deadline.check("the check of what is evaluated")
            is_call, is_free = atom in self._program.calls, atom in self._free
            verb = "calls" if is_call else "tests" if is_free else "evaluates"
            if (steps := steps + len(reaching[place]) - 1) > MAX_STEPS:
                message = f"following its calls takes over {MAX_STEPS:,} steps, which is the limit"
                raise LimitError("too-many-calls", message)
            for calls, states in reaching.pop(place).items():
                name = atom if is_free or not calls else f"{atom} after {counted(calls, 'call')}"
                logic.add(events, (verb, name), states)
                value = logic.where(name)
                for target, holds in ((yes, value), (no, logic.negated(value))):
                    taken = logic.both(states, holds)
                    if target >= 0:
                        logic.add(reaching[target], calls + is_call, taken)
                        continue
                    if target == _YES:
                        logic.add(events, ("is", TRUE), taken)
                    if atom in self._program.values and not is_negated:
                        logic.add(events, ("returns", name), taken)
        return events

    def _faults(
        self, given: dict[_Event, int], own: dict[_Event, int], logic: _Logic
    ) -> Iterator[tuple[str, int]]:
        never = logic.negated(logic.where(TRUE))
        for event in sorted(own | given):  # Calls come first, as they explain the rest.
            (verb, name), mine, its = event, own.get(event, never), given.get(event, never)
            if verb != "tests":
                extra = logic.both(mine, logic.negated(its))
                yield f"only the answer {verb} {shorten(name)}", extra
            if verb not in ("tests", "evaluates"):
                yield f"only the input {verb} {shorten(name)}", logic.both(its, logic.negated(mine))


@dataclass(eq=False, repr=False, slots=True)
class _Form:
    """A run of ``&`` or of ``|``, or a leaf: a constant, ``x``, ``~x`` or ``~~x``."""

    label: str
    operands: tuple["_Form", ...]
    size: Size
    first: int
    """The earliest place in the problem of any of its atoms."""
    has_call: bool
    has_repeat: bool
    """Whether it has a constant, or an atom that the problem has twice. Savings start at those."""

    def postfix(self) -> list[str]:
        backwards, pending = [], [self]
        while pending:
            form = pending.pop()
            if form.operands:
                backwards += [form.label] * (len(form.operands) - 1)
                pending += form.operands
            else:
                backwards += (NOT, form.label[1:]) if form.label[:2] == NOT * 2 else (form.label,)
        return backwards[::-1]


_Change = Callable[[_Form], Iterable[_Form]]


class _Search:
    """Proposes changes freely, and keeps those that the judge finds safe."""

    def __init__(self, problem: Formula, deadline: Deadline) -> None:
        self._problem, self._deadline = problem, deadline
        self._program = problem.program or Program()
        self._judge = _Judge(problem, deadline)
        self._counts = Counter(variable_of(label) for label in problem.tree.labels)
        self._places = {name: place for place, name in enumerate(self._counts)}
        self._forms: dict[tuple[str, tuple[_Form, ...]], _Form] = {}
        self._minimized = cache(self._minimize)
        self._work = 0

    def run(self, pure: Formula) -> Formula:
        """Search from the shortest safe form so far, and through those that are no longer."""
        best = Formula(self._problem.tree)
        least, goal, numbers = size(best), size(pure), itertools.count()
        start = self._read(best)
        queue, seen = [(start.size, next(numbers), start)], set()
        candidates: Iterable[_Form] = itertools.chain([start], self.orders(pure))
        patience = max(_WORK_WITHOUT_GAIN, _TRIES_WITHOUT_GAIN * _PROOF_WORK * least.nodes)
        limit = patience
        while least > goal:
            for form in candidates:
                if self._work > min(limit, _WORK):
                    return best
                if form in seen or form.size > max(least, start.size):
                    continue
                seen.add(form)
                if form.size >= least:
                    if form.size.literals <= least.literals and self._is_likely(form):
                        heapq.heappush(queue, (form.size, next(numbers), form))
                elif self.is_safe(form):
                    best, least = Formula.from_postfix(form.postfix()), form.size
                    heapq.heappush(queue, (least, next(numbers), form))
                    limit = self._work + patience
                    if form is not start:
                        break
            if not queue:
                break
            form = heapq.heappop(queue)[2]
            changes = (self._cuts, self._factorings, self._rewritings, self._moves)
            candidates = itertools.chain(*(self._changed(form, change) for change in changes))
        return best

    def orders(self, formula: Formula) -> Iterator[_Form]:
        """Give a formula with its operands in some orders, those nearest the problem's first."""
        found = [self._read(formula, in_order=True)]
        seen, limit = set(found), self._work + _WORK_ON_ORDERS
        yield found[0]
        for known in found:
            for form in self._changed(known, self._moves):
                if self._work > limit:
                    return
                if form not in seen:
                    seen.add(form)
                    found.append(form)
                    yield form

    def is_safe(self, form: _Form) -> bool:
        if not self._is_likely(form):
            return False
        self._work += _PROOF_WORK * form.size.nodes
        return self._judge.hazard(form.postfix()) is None

    def _is_likely(self, form: _Form) -> bool:
        self._work += form.size.nodes
        return self._judge.passes_samples(form.postfix())

    def _changed(self, root: _Form, change: _Change) -> Iterator[_Form]:
        """Apply a change at each place in turn, the outer places first."""
        places = [(root, 0, 0)]  # Each with the entry of its parent, and its index there.
        for entry, (form, _, _) in enumerate(places):
            places += ((each, entry, index) for index, each in enumerate(form.operands))
            for new in change(form):
                whole, at = new, entry
                while at:
                    _, at, index = places[at]
                    whole = self._splice(places[at][0], index, index + 1, whole)
                yield whole

    def _cuts(self, form: _Form) -> Iterator[_Form]:
        if form.label[:2] == NOT * 2:
            yield self._form(form.label[2:])
        if form.has_repeat:
            yield from map(self._form, (TRUE, FALSE))
        # In a long run, there is only time for the likeliest.
        likely = [i for i, each in enumerate(form.operands) if each.has_repeat]
        for index in reversed(range(len(form.operands)) if len(form.operands) < 9 else likely):
            yield self._splice(form, index, index + 1)

    def _factorings(self, form: _Form) -> Iterator[_Form]:
        """Take what two operands share out of them, to stand before or after the rest."""
        inner = _DUAL.get(form.label, "")
        parts = {
            index: each.operands or (each,)
            for index, each in enumerate(form.operands)
            if each.has_repeat
        }
        holders: dict[_Form, list[int]] = defaultdict(list)
        for second, own in parts.items():
            for shared in dict.fromkeys(own):
                for first in holders[shared]:
                    left, right = list(parts[first]), list(own)
                    left.remove(shared)
                    right.remove(shared)
                    rest = self._join(form.label, [self._join(inner, x) for x in (left, right)])
                    between = form.operands[first + 1 : second]
                    for pair in ((shared, rest), (rest, shared)):
                        new = self._join(inner, pair)
                        yield self._splice(form, first, second + 1, new, *between)
                        yield self._splice(form, first, second + 1, *between, new)
                holders[shared].append(second)

    def _rewritings(self, form: _Form) -> Iterator[_Form]:
        """Let the minimizer rewrite a run, or the operands between its calls."""
        stop, spans = 0, [(0, len(form.operands))] if form.operands else []
        for has_call, group in itertools.groupby(each.has_call for each in form.operands):
            start, stop = stop, stop + len(list(group))
            spans += [] if has_call else [(start, stop)]
        for start, stop in dict.fromkeys(spans):
            for new in self._minimized(self._join(form.label, form.operands[start:stop])):
                yield self._splice(form, start, stop, new)

    def _minimize(self, form: _Form) -> list[_Form]:
        self._work += form.size.nodes
        part = Formula.from_postfix(form.postfix())
        count = len(part.variables)
        if count == form.size.literals or count > _MINIMIZED_VARIABLES:
            return []
        self._work += _MINIMIZER_WORK << max(0, count - 3)
        pure = shortest(part, self._deadline).formula
        return list(itertools.islice(self.orders(pure), 12 if size(pure) < form.size else 0))

    def _moves(self, form: _Form) -> Iterator[_Form]:
        operands = form.operands
        for distance in range(1, len(operands)):
            for start in range(len(operands) - distance):
                first, *between, last = operands[start : (stop := start + distance + 1)]
                yield self._splice(form, start, stop, last, first, *between)
                yield self._splice(form, start, stop, *between, last, first)

    def _read(self, formula: Formula, *, in_order: bool = False) -> _Form:
        """Move the negations to the leaves, which changes nothing of what is evaluated."""
        top: list[_Form] = []
        runs: list[tuple[str, list[_Form], list[_Form], int]] = []
        pending = [("", top, 0)]  # The run that an operand belongs to, and the negations above it.
        for label in reversed(formula.tree.labels):
            parent, siblings, negations = pending.pop()
            if label == NOT:
                pending.append((parent, siblings, negations + 1))
            elif label in _DUAL:
                if (sign := _DUAL[label] if negations % 2 else label) != parent:
                    runs.append((sign, [], siblings, len(siblings)))
                    siblings.append(self._form(TRUE))  # It holds the place.
                    siblings = runs[-1][1]
                pending += [(sign, siblings, negations)] * 2
            else:
                leaf = opposite(label) if negations % 2 else label
                is_made_boolean = negations and leaf in self._program.values
                siblings.append(self._form(NOT * 2 + leaf if is_made_boolean else leaf))
        for sign, operands, siblings, place in reversed(runs):
            operands.reverse()
            if in_order:
                operands.sort(key=lambda each: each.first)
            siblings[place] = self._join(sign, operands)
        return top[0]

    def _splice(self, run: _Form, start: int, stop: int, *new: _Form) -> _Form:
        return self._join(run.label, (*run.operands[:start], *new, *run.operands[stop:]))

    def _join(self, label: str, operands: Sequence[_Form]) -> _Form:
        """Make a run, without the operands that plainly make no difference."""
        neutral = self._form(_NEUTRAL[label])
        deciding = self._form(opposite(neutral.label))
        flat = [x for each in operands for x in (each.operands if each.label == label else [each])]
        self._work += 1 + len(flat) // 4
        kept: list[_Form] = []
        known = {neutral}
        for index, each in enumerate(flat, 1):
            # The last operand may be the value that is returned.
            if each not in known or (self._program.values and index == len(flat)):
                kept.append(each)
                known = {neutral} if each.has_call else known
                known.update(() if each.has_call else (each,))
            if each is deciding:
                while len(kept) > 1 and not (kept[-2].has_call or self._program.values):
                    del kept[-2]
                break
        return self._form(label, tuple(kept)) if len(kept) > 1 else (*kept, neutral)[0]

    def _form(self, label: str, operands: tuple[_Form, ...] = ()) -> _Form:
        """Give the one object for this form, so that forms compare without recursion."""
        if (form := self._forms.get((label, operands))) is not None:
            return form
        if operands:
            literals, nodes = map(sum, zip(*(each.size for each in operands), strict=True))
            form = _Form(
                label,
                operands,
                Size(literals, nodes + len(operands) - 1),
                min(each.first for each in operands),
                any(each.has_call for each in operands),
                any(each.has_repeat for each in operands),
            )
        else:
            atom, is_constant = label.lstrip(NOT), label in ARITIES
            form = _Form(
                label,
                (),
                Size(int(not is_constant), 1 + (label[:2] == NOT * 2)),
                self._places.get(atom, len(self._places)),
                atom in self._program.calls,
                is_constant or self._counts[atom] > 1,
            )
        self._forms[label, operands] = form
        return form
