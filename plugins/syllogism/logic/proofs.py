"""The evidence for a verdict: a proof in the traditional moods, or a countermodel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nsr.plugins.syllogism.logic.inference import (
    ABOVE,
    APART,
    BELOW,
    BY_DEFINITION,
    STAGES,
    Inference,
    Node,
)
from nsr.plugins.syllogism.logic.propositions import Proposition


class Line(NamedTuple):
    claim: Proposition
    rule: str
    uses: tuple[int, ...] = ()
    """Earlier lines, from 1; for the rule ``premise``, a position in the base."""


# By the quantifiers of what is known so far and of the next premise.
_MOODS = {
    "AA": "Barbara",
    "AE": "Celarent",
    "AI": "Disamis",
    "AO": "Bocardo",
    "EA": "Camestres",
    "IA": "Darii",
    "IE": "Ferio",
    "OA": "Baroco",
}


def write_proof(
    premises: Sequence[Proposition], hypothesis: Proposition, inference: Inference
) -> list[Line]:
    lines: list[Line] = []
    terms = [hypothesis.subject, *(move.node[1] for move in inference.walk)]
    for term, (node, position) in zip(terms, inference.walk, strict=False):
        claim, known = _claim(hypothesis, node), len(lines)
        if position is None:
            if known:
                lines.append(Line(claim, "conversion by limitation", (known,)))
            continue
        if position == BY_DEFINITION:
            premise = Proposition("E", term, node[1])
            lines.append(Line(premise, "definition"))
        else:
            premise = premises[position - 1]
            lines.append(Line(premise, "premise", (position,)))
        if premise.quantifier in "EI" and premise.predicate != node[1]:
            lines.append(Line(premise.converse, "conversion", (len(lines),)))
        if known:
            mood = _MOODS[lines[known - 1].claim.quantifier + premise.quantifier]
            lines.append(Line(claim, mood, (known, len(lines))))
        elif lines[-1].claim != claim:
            lines.append(Line(claim, "subalternation", (len(lines),)))
    return lines or [Line(hypothesis, "identity")]


def _claim(hypothesis: Proposition, node: Node) -> Proposition:
    """Say what the walk has proved on reaching a node."""
    stage, term = node
    if stage == BELOW:
        return Proposition("A", term, hypothesis.subject)
    universal = STAGES[hypothesis.quantifier][0] == ABOVE
    return Proposition(("AE" if universal else "IO")[stage == APART], hypothesis.subject, term)


def individuals(claims: Sequence[Proposition]) -> Iterator[list[str]]:
    """Give each individual as its terms: first for the I and O claims in turn, then for terms.

    Each belongs only to what the A claims force, so it breaks no E or O claim.
    """
    above = defaultdict(list)
    for quantifier, subject, predicate in claims:
        if quantifier == "A":
            above[subject].append(predicate)

    def closure(*roots: str) -> list[str]:
        terms = list(dict.fromkeys(roots))
        own = set(terms)
        for term in terms:
            fresh = [each for each in dict.fromkeys(above.get(term, ())) if each not in own]
            own.update(fresh)
            terms += fresh
        inhabited.update(own)
        return terms

    inhabited: set[str] = set()
    existential = (each for each in claims if each.quantifier in "IO")
    for roots in dict.fromkeys(
        each[1:] if each.quantifier == "I" else each[1:2] for each in existential
    ):
        yield closure(*roots)
    # The lowest terms first, because their individuals serve the terms above as well.
    higher = {term for terms in above.values() for term in terms}
    for term in sorted((term for each in claims for term in each[1:]), key=higher.__contains__):
        if term not in inhabited:
            yield closure(term)
