"""The trace: how the text was read, and a checked proof or countermodel."""

from collections.abc import Iterable, Iterator

import nsr
from nsr.plugins.syllogism.language.individuals import names_individual
from nsr.plugins.syllogism.language.words import is_notation
from nsr.plugins.syllogism.language.writing import Wording, sentences_of
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.checker import proves, satisfies
from nsr.plugins.syllogism.logic.inference import Inference
from nsr.plugins.syllogism.logic.proofs import Line, individuals, write_proof
from nsr.plugins.syllogism.logic.propositions import Citation, Proposition, Use
from nsr.plugins.syllogism.logic.query import Query

# A whole model can be quadratic in the size of its base.
_MEMBERSHIPS_SHOWN = 100_000


def readings(query: Query, cited: Iterable[int]) -> Iterator[nsr.Step]:
    """Show how the problem's own sentences were read, and these premises of the knowledge base."""
    if query.merged:
        merges = tuple(nsr.Step(f"{word} = {term}") for word, term in query.merged)
        yield nsr.Step("read as one term", merges)
    own = range(query.background + 1, len(query.base) + 1)
    known = sorted(n for n in {*cited, *own} if 1 <= n <= len(query.base))
    steps = tuple(
        nsr.Step(_reading(claim, citation))
        for claim, citation in (sentences_of(query, known) if query.citation else ())
        if not is_notation(citation.text) and Use.CLASS not in citation.uses[0]
    )
    if steps:
        yield nsr.Step("read as", steps)


def _reading(claim: Proposition, citation: Citation) -> str:
    note = citation.assumption
    if not note and Use.SINGULAR in citation.uses[0] and names_individual(citation.uses):
        note = "about an individual" if claim.subject[0].isupper() else None
    return f"{citation.text}: {claim.notation}" + (f"  ({note})" if note else "")


def explain(query: Query) -> Iterator[nsr.Step]:
    base, hypothesis = query.base, query.hypothesis
    if base.refutation:
        position, claim, inference = base.refutation
        title = f"proof against {base.cite(position) if position else claim}"
        yield _proof(title, query, claim.contradictory, inference)
    elif found := base.walks.prove(hypothesis):
        yield _proof("proof", query, hypothesis, found)
    else:
        if found := base.walks.prove(hypothesis.contradictory):
            yield _proof("proof of the contradictory", query, hypothesis.contradictory, found)
        yield _countermodel(query)


def _proof(title: str, query: Query, conclusion: Proposition, inference: Inference) -> nsr.Step:
    premises = query.premises
    lines = write_proof(premises, conclusion, inference)
    if not proves(lines, premises, conclusion, query.base.definitions):
        raise AssertionError(f"the checker rejects the proof of {conclusion}")
    worded = Wording(sentences_of(query, inference.premises))
    steps = (
        nsr.Step(f"{n}. {_words(query.base, line, worded)}") for n, line in enumerate(lines, 1)
    )
    return nsr.Step(f"{title} (checked)", tuple(steps))


def _words(base: Base, line: Line, worded: Wording) -> str:
    if line.rule == "premise":
        text, source, *_ = base.citation(line.uses[0])
        return f"{text}  (premise {line.uses[0]}{f', {source}' if source else ''})"
    uses = f" from {' and '.join(map(str, line.uses))}" if line.uses else ""
    return f"{worded(line.claim)}  ({line.rule}{uses})"


def _countermodel(query: Query) -> nsr.Step:
    claims = (query.hypothesis.contradictory, *query.premises, *query.base.definitions)
    model: list[list[str]] = []
    memberships, state = 0, "checked"
    for terms in individuals(claims):
        if memberships > _MEMBERSHIPS_SHOWN:
            state = "too large to list in full"
            break
        model.append(terms)
        memberships += len(terms)
    if state == "checked" and not satisfies(model, claims):
        raise AssertionError(f"the checker rejects the countermodel of {query.hypothesis}")
    steps = (nsr.Step(f"individual {n} is only in: {', '.join(t)}") for n, t in enumerate(model, 1))
    denial = Wording(sentences_of(query, ()))(claims[0])
    return nsr.Step(
        f"countermodel ({state}): the premises hold, and so does '{denial}'", tuple(steps)
    )
