"""Judging a selection of premises, and wording the result."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import nsr
from nsr.plugins.syllogism.language.datasets import Verdict
from nsr.plugins.syllogism.language.doubts import DOUBTFUL_MERGE, doubts
from nsr.plugins.syllogism.language.shapes import key_of
from nsr.plugins.syllogism.language.words import is_notation
from nsr.plugins.syllogism.language.writing import sentences_of
from nsr.plugins.syllogism.logic.propositions import cited
from nsr.plugins.syllogism.logic.query import Query, Selection, decide

log = logging.getLogger(__name__)

# The types whose conclusions need a term to have a member.
_NEEDS_MEMBERS = (3, 4)


def grade(query: Query, answer: Selection) -> nsr.Grade:
    if isinstance(answer, Verdict):
        relation = decide(query)[0]
        agrees = answer.follows == (relation == "entailment") and answer.relation in (
            None,
            relation,
        )
        return nsr.Grade(agrees, reason=None if agrees else f"the relation is {relation}")
    judged, found = _judge(query, answer), doubts(query)
    if not found:
        return judged
    for doubt in found:
        if doubt.mark == DOUBTFUL_MERGE:
            log.warning("%s; -o syllogism.terms=exact keeps them apart", doubt.text)
    details = {**judged.details, "doubts": [each._asdict() for each in found]}
    return replace(judged, details=details, marks=frozenset(each.mark for each in found))


def _judge(query: Query, answer: Selection) -> nsr.Grade:
    base = query.base
    known = [n for n in answer.premises if 1 <= n <= len(base)]
    written = query.citation.text if query.citation else None
    details: dict[str, Any] = {
        "question": written if written and not is_notation(written) else query.hypothesis.english,
        **_in_words(query, known),
    }
    if base.clash:
        return nsr.Grade(
            False, details, f"these premises cannot all be true: {base.clash_text}", ill_posed=True
        )

    proof = base.walks.prove(query.hypothesis)
    valid = proof is not None
    selection, reason, extra = "none", None, None
    if not answer.follows:
        reason = "the hypothesis does follow" if valid else None
    elif len(known) < len(answer.premises):
        selection, reason = "not-in-base", f"it cites what is not among the {len(base):,} premises"
    elif (inference := base.prove_from(known, query.hypothesis)) is None:
        selection = "insufficient"
        reason = "the cited premises do not suffice" if valid else "the hypothesis does not follow"
    elif len(known) > len(inference.premises):
        selection, extra = "not-minimal", len(known) - len(inference.premises)
        reason = f"the cited premises suffice, but so would {extra:,} fewer"
    else:
        selection = "minimal"
    if reason:
        details["expected_details"] = _in_words(query, proof.premises if proof else ())
    nnm = selection in ("minimal", "not-minimal") if valid else None
    return nsr.Grade(
        reason is None, details | {"selection": selection, "nnm": nnm, "hamming": extra}, reason
    )


def _in_words(query: Query, positions: Sequence[int]) -> dict[str, Any]:
    """Give what ``present`` needs to word these premises, since a record has no knowledge base."""
    citations = zip(positions, map(query.base.citation, positions), strict=True)
    return {
        "cited": [{"position": n, "text": c.text, "source": c.source} for n, c in citations],
        "merged": _merges(query, positions),
    }


def _merges(query: Query, positions: Sequence[int]) -> list[list[str]]:
    """List the spellings that these premises and the hypothesis take as one term."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for claim, citation in sentences_of(query, positions) if positions and query.citation else ():
        for term, word in zip(claim[1:], citation.spellings, strict=False):
            spellings[term].setdefault(key_of(word), word)
    return [list(words.values()) for words in spellings.values() if len(words) > 1]


def trim(query: Query, answer: Selection) -> Selection | None:
    """Give the answer less any needless premises, or None if it is not right even so."""
    base = query.base
    if base.clash:
        return answer if answer.relation == "inconsistent" else None
    if not answer.follows:
        return None if base.walks.prove(query.hypothesis) else answer
    known = (n for n in answer.premises if 1 <= n <= len(base))
    inference = base.prove_from(known, query.hypothesis)
    return inference and Selection(True, inference.premises, answer.relation)


def present(record: nsr.Record) -> nsr.Step:
    answer, details = record.answer, record.details
    lines = [cited(**each) for each in details.get("cited", ())]
    lines += [f"read as one term: {' = '.join(words)}" for words in details.get("merged", ())]
    open_ones = (each for each in details.get("doubts", ()) if each["mark"] != DOUBTFUL_MERGE)
    lines += [f"{each['mark']}: {each['text']}" for each in open_ones]
    if answer.get("relation") == "inconsistent":
        verdict = "inconsistent: these premises cannot all be true"
    elif answer.get("relation") == "contradiction":
        verdict = "does not follow: its contradictory does"
    elif not answer["follows"]:
        verdict = "does not follow"
    else:
        verdict = f"follows from {nsr.counted(len(answer['premises']), 'premise')}"
        if answer["premises"] == (record.expected or {}).get("premises"):
            verdict += f" (type {details['type']}, length {details['length']})"
            if details["type"] in _NEEDS_MEMBERS:
                verdict += ", given that no term is empty"
    return nsr.Step(verdict, tuple(map(nsr.Step, lines)))


def findings(query: Query, record: nsr.Record) -> nsr.Findings:
    """Give what ``nsr diagnose`` counts: the type and length, and the premises at fault."""
    base = query.base
    proof = None if base.clash else base.walks.prove(query.hypothesis)
    groups: dict[str, int | str] = {"type": "does not follow"}
    if proof:
        groups = {"type": proof.type, "length": proof.length}
    if record.status == "correct" or record.answer is None:
        return nsr.Findings(groups)

    follows = record.answer["follows"]
    cited = {n for n in record.answer["premises"] if follows and 1 <= n <= len(base)}
    # A hypothesis may have several proofs, so one among the cited premises comes first.
    proof = base.prove_from(sorted(cited), query.hypothesis) or proof
    needed = set(proof.premises if proof else ())
    faults = _named(query, "missed", needed - cited) | _named(query, "needless", cited - needed)
    return nsr.Findings(groups, faults)


def _named(query: Query, fault: str, positions: Collection[int]) -> dict[str, list[str]]:
    """Where every problem has its own premises, only their quantifiers can add up."""
    return {
        f"{fault} premise": [query.base.citation(n).text for n in sorted(positions)],
        f"{fault} quantifier": [query.base.premise(n).quantifier for n in sorted(positions)],
    }
