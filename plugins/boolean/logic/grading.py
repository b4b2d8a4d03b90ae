"""Judging a simplification."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import nsr
from nsr.plugins.boolean.logic.cases import Assignment
from nsr.plugins.boolean.logic.evaluation import evaluate
from nsr.plugins.boolean.logic.expansion import Size, size
from nsr.plugins.boolean.logic.formula import FALSE, NOT, TRUE, Formula
from nsr.plugins.boolean.logic.minimize import Shortest
from nsr.plugins.boolean.logic.order import hazard
from nsr.plugins.boolean.logic.semantics import Deadline, counterexample

Criterion = Literal["shortest", "shorter"]
Simplify = Callable[[Formula], Shortest]


def grade(
    problem: Formula, answer: Formula, criterion: Criterion, simplify: Simplify, deadline: Deadline
) -> nsr.Grade:
    """An answer must be equivalent, safe to paste, and as short as the criterion asks."""
    given, own = size(problem), size(answer)
    # A closed problem's value is already known, so it need not be evaluated again.
    witness = counterexample(
        problem if problem.variables or problem.dont_care else simplify(problem).formula,
        answer,
        deadline,
    )
    details: dict[str, Any] = {
        "equivalent": witness is None,
        "shorter": own < given,
        "minimal": False,
        "input_literals": given.literals,
        "answer_literals": own.literals,
        "counterexample": witness,
    }
    if problem.variables:  # Without any, both criteria ask for the same constant.
        details |= {"criterion": criterion, "shortest": False}
    if witness is not None:
        return nsr.Grade(False, details, _difference(answer, witness))
    if problem.program:
        danger = hazard(problem, answer, deadline)
        details["safe"] = danger is None
        if danger:
            return nsr.Grade(False, details, f"not safe to paste: {danger}")
    is_enough = criterion == "shorter" and own < given and bool(problem.variables)
    try:
        best = simplify(problem)
        least = size(best.formula)
        details["minimal"] = False if own > least else best.proved or None
        excess = _excess(problem, answer, best, simplify)
    except nsr.LimitError:
        if not is_enough:
            raise
        return nsr.Grade(True, details | {"minimal": None, "shortest": None})

    if not problem.variables:
        reason = "an expression without variables needs true or false"
        return nsr.Grade(True, details) if own <= least else nsr.Grade(False, details, reason)
    details["shortest"] = excess is None
    if criterion == "shortest":
        return nsr.Grade(excess is None, details, excess and f"equivalent, but {excess}")
    if is_enough or own <= least:
        return nsr.Grade(True, details)
    sizes = f"the input has {_words(given)}, the answer {_words(own)}, and {_words(least)} suffice"
    return nsr.Grade(False, details, f"equivalent, but no smaller: {sizes}")


def _excess(problem: Formula, answer: Formula, best: Shortest, simplify: Simplify) -> str | None:
    """Say why an equivalent answer is not a shortest one."""
    own, least = size(answer).literals, size(best.formula).literals
    # A program may need some, as in "save() and False" or "return !!x".
    needed = _leftovers(best.formula) if problem.program else Counter()
    if (left := _leftovers(answer) - needed) and not (problem.program and own < least):
        return f"it still holds a {min(left)}"
    if own <= least:
        return None
    # An unproved reference may owe its length to how the input was written. So an answer that
    # took another road passes if the search can take nothing from it either.
    if not best.proved and size(answer) < size(problem):
        again = simplify(replace(answer, dont_care=problem.dont_care, program=problem.program))
        if own <= size(again.formula).literals:
            return None
    return f"not the shortest: it has {nsr.counted(own, 'literal')}, and {least:,} suffice"


def _leftovers(formula: Formula) -> Counter[str]:
    labels = formula.tree.labels
    constants = labels.count(TRUE) + labels.count(FALSE) if len(labels) > 1 else 0
    doubled = sum(last == NOT == first[0] for first, last in itertools.pairwise(labels))
    return Counter({"constant": constants, "double negation": doubled})


def saving(problem: Formula, answer: Formula, shortest: Formula) -> float:
    """Give the share of the possible saving that an answer makes, in literals plus nodes."""
    if size(answer) <= size(shortest):
        return 1.0
    given, own, least = (sum(size(each)) for each in (problem, answer, shortest))
    # Fewer nodes can outweigh more literals in that sum, but only a shortest answer earns all.
    return max(0.0, (given - max(own, least + 1)) / max(given - least, 1))


def _difference(answer: Formula, witness: dict[str, bool]) -> str | None:
    if not witness:
        return None
    own, given = (TRUE, FALSE) if evaluate(answer.tree.labels, witness) else (FALSE, TRUE)
    where = nsr.shorten(str(Assignment(witness)), 200)
    return f"not equivalent: with {where} the input is {given} and the answer {own}"


def _words(measure: Size) -> str:
    return f"{nsr.counted(measure.literals, 'literal')} in {nsr.counted(measure.nodes, 'node')}"
