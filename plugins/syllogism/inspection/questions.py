"""Every minimal proof of a hypothesis, and everything that follows from premises."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import nsr
from nsr.plugins.syllogism.language.doubts import doubts
from nsr.plugins.syllogism.language.readings import check_premises
from nsr.plugins.syllogism.language.terms import Hints, Terms
from nsr.plugins.syllogism.language.words import checked_term, unquoted
from nsr.plugins.syllogism.language.writing import Wording, cited_premises
from nsr.plugins.syllogism.logic import consequences
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.consequences import minimal_proofs
from nsr.plugins.syllogism.logic.propositions import Proposition
from nsr.plugins.syllogism.logic.query import Query, decide

# What follows can be quadratic in a base, and the premises that it cites cubic.
_MOST_CONSEQUENCES, _MOST_CITED = 100_000, 2_000_000
_GROUPS = {"premise": "premises", "new": "conclusions", "weaker": "weaker forms and conversions"}


def list_proofs(query: Query, limit: int) -> nsr.Inspection:
    base, relation = query.base, decide(query)[0]
    if base.clash:
        return _clash(base)
    claim = query.hypothesis.contradictory if relation == "contradiction" else query.hypothesis
    inferences, complete = minimal_proofs(base, claim, limit)
    proofs = [list(each.premises) for each in inferences]
    needed = sorted(set(proofs[0]).intersection(*proofs)) if proofs and complete else []
    count = nsr.counted(len(proofs), "minimal proof")
    count = count if complete else f"the shortest {count}, and there may be more"
    verdict = {
        "entailment": f"follows: {count}",
        "contradiction": f"does not follow, but its contradictory does: {count}",
    }.get(relation, "does not follow")
    lines = [nsr.Step(verdict), *(_citing(base, f"proof {n}", p) for n, p in enumerate(proofs, 1))]
    if complete and len(proofs) > 1:
        lines.append(_citing(base, f"in every proof{'' if needed else ': no premise'}", needed))
    found = doubts(query)
    lines += [nsr.Step(f"{each.mark}: {each.text}") for each in found]
    details = {
        "hypothesis": str(query.hypothesis),
        "relation": relation,
        "proofs": proofs,
        "complete": complete,
        "in_every_proof": needed if complete else None,
        "cited": _cited(base, itertools.chain(*proofs)),
        "marks": sorted({each.mark for each in found}),
    }
    return nsr.Inspection(True, lines, details)


def list_consequences(terms: Terms, base: Base, word: str | None) -> nsr.Inspection:
    if not base:
        raise nsr.NsrError("there are no premises")
    if base.clash:
        check_premises(base, () if terms.guess else base.clash)
        return _clash(base)
    term = None if word is None else _known_term(terms, base, word)
    found, complete = _gathered(_about(base, term))
    check_premises(base, () if terms.guess else sorted({*itertools.chain(*found.values())}))
    stated = set(base.premises)
    groups = {claim: _group(claim, found, stated, term) for claim in found}
    cited = _cited(base, itertools.chain(*found.values()))
    worded = Wording(cited_premises(base, (each["position"] for each in cited)))
    rows = [
        {"text": worded(claim), "claim": [*claim], "premises": [*found[claim]], "kind": kind}
        for claim, kind in groups.items()
    ]
    lines: list[nsr.Step] = []
    for kind, title in _GROUPS.items():
        # Of an individual, "all" and "some" say the same.
        shown = {row["text"]: row for row in reversed(rows) if row["kind"] == kind}
        said = {step.text.rpartition("  (")[0] for line in lines for step in line.steps}
        steps = [nsr.Step(_from(row)) for text, row in shown.items() if text not in said][::-1]
        lines.append(nsr.Step(f"{title}: {f'{len(steps):,}' if steps else 'none'}", tuple(steps)))
    if not complete:
        lines.append(nsr.Step("the list is cut off here; ask --about a narrower term"))
    details = {"term": term, "consequences": rows, "complete": complete, "cited": cited}
    return nsr.Inspection(True, lines, details)


def _known_term(terms: Terms, base: Base, word: str) -> str:
    try:
        term = terms.lookup(checked_term(unquoted(word.strip())))
    except ValueError as error:
        raise nsr.NsrError(str(error)) from None
    if term not in consequences.all_terms(base):
        nearest = nsr.shorten(Hints().nearest(term, base))
        raise nsr.NsrError(
            f"no premise mentions '{nsr.shorten(term)}'; the nearest term is '{nearest}'"
        )
    return term


def _about(base: Base, term: str | None) -> Iterator[consequences.Consequence]:
    for subject in consequences.all_terms(base) if term is None else [term]:
        yield from consequences.about_subject(base, subject)
    if term is not None:
        yield from consequences.about_predicate(base, term)


def _gathered(
    found: Iterable[consequences.Consequence],
) -> tuple[dict[Proposition, tuple[int, ...]], bool]:
    kept: dict[Proposition, tuple[int, ...]] = {}
    cited = 0
    for claim, premises in found:
        if len(kept) == _MOST_CONSEQUENCES or cited > _MOST_CITED:
            return kept, False
        kept[claim] = premises
        cited += len(premises)
    return kept, True


def _group(
    claim: Proposition, found: dict[Proposition, Any], stated: set[Proposition], term: str | None
) -> str:
    quantifier, subject, predicate = claim
    if claim in stated:
        return "premise"
    stronger = {
        "I": [Proposition("A", subject, predicate), Proposition("A", predicate, subject)],
        "O": [Proposition("E", subject, predicate)],
    }.get(quantifier, [])
    is_converse = quantifier in "EI" and (
        claim.converse in stated or (predicate == term if term else predicate < subject)
    )
    return "weaker" if is_converse or any(each in found for each in stronger) else "new"


def _from(row: dict[str, Any]) -> str:
    premises = nsr.shorten(", ".join(map(str, row["premises"])), 60)
    return f"{row['text']}  ({f'from {premises}' if premises else 'by definition'})"


def _citing(base: Base, text: str, positions: Iterable[int]) -> nsr.Step:
    return nsr.Step(text, tuple(nsr.Step(base.cite(position)) for position in positions))


def _cited(base: Base, positions: Iterable[int]) -> list[dict[str, Any]]:
    citations = ((n, base.citation(n)) for n in sorted(set(positions)))
    return [{"position": n, "text": each.text, "source": each.source} for n, each in citations]


def _clash(base: Base) -> nsr.Inspection:
    lines = [_citing(base, "inconsistent: these premises cannot all be true", base.clash)]
    return nsr.Inspection(False, lines, {"relation": "inconsistent", "clash": list(base.clash)})
