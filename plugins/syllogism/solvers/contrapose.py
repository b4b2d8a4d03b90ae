"""The ``contrapose`` strategy.

Premises prove a hypothesis when they clash with its denial, and any member of a clash is refuted by
the others. So one proof can be asked for in several forms, of which a solver may know only some.
Nothing here searches or checks: it writes the questions, and renumbers the solver's answer.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

import nsr
from nsr.plugins.syllogism.language.writing import Wording
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition
from nsr.plugins.syllogism.logic.query import Query, Selection

MOST_PREMISES = 1000
"""Each premise gets a question that holds the whole base, so the work grows with the square."""

# The most premises in all the questions of one batch.
_BATCH = 2**18

_CONTRAPOSED = frozenset({"contraposed"})

# Another question would meet the same refusal or the same exception.
_FINAL = ("unsupported", "error")
# These are no verdict of the solver's, so "does not follow" cannot rest on them.
_CUT_SHORT = (*_FINAL, "truncated")


class Contrapose(nsr.Strategy[Query, Selection]):
    """When the solver finds no proof, it asks once more for each premise.

    The denied hypothesis takes that premise's place, and the premise's denial is to be proved. Of
    the proofs that use the denied hypothesis, the shortest wins. The rule of contraposition is
    symbolic, so such an answer is marked ``contraposed``.
    """

    class Options(nsr.Options):
        confirm: bool = Field(
            default=False,
            description="Take a proof only if most of its premises that have the denied one's "
            "quantifier gave a proof too. It costs no call",
        )

    def __init__(self, inner: nsr.Solver[Query, Selection], options: Any = None) -> None:
        super().__init__(inner, options)
        self.converses = False

    def refusal(self, problem: Query) -> nsr.Refusal | None:
        if (count := len(problem.base)) > MOST_PREMISES:
            message = f"contrapose takes at most {MOST_PREMISES:,} premises, not {count:,}"
            return nsr.Refusal("too-large", f"{message}; it asks a question for each")
        return self.inner.refusal(problem)

    def solve(self, requests: Sequence[nsr.Request[Query]]) -> list[nsr.Attempt[Selection]]:
        results = list(self.inner.solve(requests))
        unproved = [index for index, each in enumerate(results) if _is_open(each)]
        replies = self._ask(each for index in unproved for each in _questions(requests[index]))
        for index in unproved:
            own = [next(replies) for _ in range(len(requests[index].problem.base))]
            results[index] = _conclude(requests[index], results[index], own, self.options.confirm)
        return results

    def _ask(self, questions: Iterable[nsr.Request[Query]]) -> Iterator[nsr.Attempt[Selection]]:
        batch, size = [], 0
        for question in questions:
            batch.append(question)
            if (size := size + len(question.problem.base)) >= _BATCH:
                yield from self.inner.solve(batch)
                batch, size = [], 0
        if batch:
            yield from self.inner.solve(batch)


def _is_open(attempt: nsr.Attempt[Selection]) -> bool:
    if attempt.answer is None:
        return attempt.failure is not None and attempt.failure.status not in _FINAL
    return not attempt.answer.follows and attempt.answer.relation != "inconsistent"


def _questions(request: nsr.Request[Query]) -> Iterator[nsr.Request[Query]]:
    query = request.problem
    premises, definitions = query.premises, query.base.definitions
    citations = [query.base.citation(n) for n in range(1, len(premises) + 1)]
    denial, wording = _denied(query.hypothesis, query.citation)
    for n, premise in enumerate(premises):
        base = Base(
            (*premises[:n], denial, *premises[n + 1 :]),
            (*citations[:n], wording, *citations[n + 1 :]),
            definitions,
        )
        goal, citation = _denied(premise, citations[n])
        yield replace(request.redraw(n + 1), problem=Query(base, goal, citation=citation))


def _denied(claim: Proposition, citation: Citation | None) -> tuple[Proposition, Citation]:
    """The denial keeps the sentence's grammar, so that an individual stays one in a prompt."""
    denial = claim.contradictory
    if citation is None or not any(citation.uses):
        return denial, Citation(str(denial))
    text = Wording([(claim, citation)])(denial)
    return denial, Citation(text, spellings=citation.spellings, uses=citation.uses)


def _proof(position: int, reply: nsr.Attempt[Selection]) -> tuple[int, ...] | None:
    """Give the hypothesis's premises, if the reply uses its denial, which is at ``position``."""
    answer = reply.answer
    if answer is None or position not in answer.premises:
        return None
    if answer.relation == "inconsistent":  # The rest of the base proves it without this premise.
        return tuple(n for n in answer.premises if n != position)
    return answer.premises if answer.follows else None


def _confirmed(
    proofs: dict[int, tuple[int, ...]], premises: Sequence[Proposition]
) -> dict[int, tuple[int, ...]]:
    """Denying either of two like members of a clash asks for the same type of inference."""

    def is_confirmed(denied: int) -> bool:
        own = (n for n in proofs[denied] if 1 <= n <= len(premises))
        alike = [n for n in own if premises[n - 1].quantifier == premises[denied - 1].quantifier]
        return 2 * sum(n in proofs for n in alike) > len(alike) or not alike

    return {n: proof for n, proof in proofs.items() if is_confirmed(n)}


def _conclude(
    request: nsr.Request[Query],
    first: nsr.Attempt[Selection],
    replies: Sequence[nsr.Attempt[Selection]],
    confirm: bool,
) -> nsr.Attempt[Selection]:
    numbered = list(enumerate(replies, 1))
    proofs = {n: proof for n, reply in numbered if (proof := _proof(n, reply)) is not None}
    if confirm:
        proofs = _confirmed(proofs, request.problem.premises)
    failures = [(n, reply.failure) for n, reply in numbered if reply.failure]
    cut_short = [(n, failure) for n, failure in failures if failure.status in _CUT_SHORT]
    # In the place of a premise that is not needed, the denial can give a proof with a detour.
    chosen = min(proofs, key=lambda n: len(proofs[n]), default=None)
    result = first
    if chosen is not None:
        answer = Selection(True, proofs[chosen])
        result = nsr.Attempt(answer, marks=_CONTRAPOSED, details={"denied": chosen})
    elif cut_short:
        position, failure = cut_short[0]
        message = f"asked for the denial of premise {position}: {failure.message}"
        result = nsr.Attempt(failure=replace(failure, message=message))
    if request.trace:
        result = replace(result, trace=(*first.trace, _trace(request, first, replies, chosen)))
    result = result.built_on([first, *replies])
    if failures:
        unanswered = result.counts.get("unanswered", 0) + len(failures)
        result = replace(result, counts={**result.counts, "unanswered": unanswered})
    return result


def _trace(
    request: nsr.Request[Query],
    first: nsr.Attempt[Selection],
    replies: Sequence[nsr.Attempt[Selection]],
    chosen: int | None,
) -> nsr.Step:
    query = request.problem
    steps = [nsr.Step(f"as posed: {_outcome(first)}")]
    for n, reply in enumerate(replies, 1):
        goal = _denied(query.base.premise(n), query.base.citation(n))[1].text
        text = f"in place of [{n}], asked '{goal}': {_outcome(reply)}"
        if n == chosen:
            steps.append(nsr.Step(f"{text} (taken)", reply.trace))
        elif reply.answer and reply.answer.follows and _proof(n, reply) is None:
            steps.append(nsr.Step(f"{text} (not taken: it does not use [{n}])"))
        elif chosen is None and _proof(n, reply) is not None:
            steps.append(nsr.Step(f"{text} (not taken: it is not confirmed)"))
        else:
            steps.append(nsr.Step(text))
    denial = _denied(query.hypothesis, query.citation)[1].text
    return nsr.Step(f"contrapose (a symbolic rule): suppose '{denial}'", tuple(steps))


def _outcome(attempt: nsr.Attempt[Selection]) -> str:
    if attempt.failure:
        return f"({attempt.failure.status})"
    assert attempt.answer is not None
    cited = ", ".join(map(str, attempt.answer.premises)) or "no premise"
    if attempt.answer.relation == "inconsistent":
        return f"a clash of {cited}"
    return f"follows from {cited}" if attempt.answer.follows else "does not follow"
