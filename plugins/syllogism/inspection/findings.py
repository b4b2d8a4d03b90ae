"""Clashes, redundant premises, cycles and near-duplicate terms."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import networkx as nx

import nsr
from nsr.plugins.syllogism.inspection.graph import inclusions, to_graph
from nsr.plugins.syllogism.language.background import Background
from nsr.plugins.syllogism.language.classes import ClassNames
from nsr.plugins.syllogism.language.explanation import explain
from nsr.plugins.syllogism.language.readings import check_premises
from nsr.plugins.syllogism.language.shapes import key_of
from nsr.plugins.syllogism.logic.base import Base, clash_of
from nsr.plugins.syllogism.logic.inference import STAGES, inference_in
from nsr.plugins.syllogism.logic.propositions import QUANTIFIERS
from nsr.plugins.syllogism.logic.query import Query

# Each redundant premise takes a search, so the list has a limit.
_MOST_VISITS = 10_000_000

# Among shorter words, one letter's difference is seldom a slip.
_SLIP_LENGTHS = range(5, 60)


def inspect(background: Background, query: Query | None) -> nsr.Inspection:
    base, merged = (query.base, query.merged) if query else (background.base, background.merged)
    clashes = [list(clash_of(each)) for each in base.refutations()]
    redundant, unchecked = _redundant(base)
    if not background.terms.guess:
        check_premises(base, itertools.chain(*clashes))
        redundant = [
            (n, rest)
            for n, rest in redundant
            if not any(base.citation(each).assumption for each in (n, *rest))
        ]
    order = {term: index for index, term in enumerate(base.terms)}
    graph = to_graph(base, query.hypothesis if query else None)
    components = nx.strongly_connected_components(inclusions(graph))
    cycles = [sorted(terms, key=order.__getitem__) for terms in components if len(terms) > 1]
    similar = _near_duplicates(base.terms, background.terms.classes)
    counts = Counter(premise.quantifier for premise in base.premises)
    details: dict[str, Any] = {
        "terms": len(base.terms),
        "premises": {quantifier: counts[quantifier] for quantifier in QUANTIFIERS},
        "consistent": not clashes,
        "clashes": clashes,
        "redundant": [{"premise": n, "follows_from": list(rest)} for n, rest in redundant],
        "unchecked_for_redundancy": unchecked,
        "cycles": cycles,
        "near_duplicates": similar,
        "merged": dict(merged),
    }
    lines = list(_lines(base, details))
    if background.omissions:
        omissions = background.omissions()
        lines += omissions.lines
        details |= omissions.details
    if query and not clashes:
        caption = details["hypothesis"] = graph.graph["caption"]
        lines.append(nsr.Step(caption, tuple(explain(query))))
    return nsr.Inspection(not clashes, lines, details)


def _lines(base: Base, found: dict[str, Any]) -> Iterator[nsr.Step]:
    def citing(text: str, positions: Iterable[int]) -> nsr.Step:
        return nsr.Step(text, tuple(nsr.Step(base.cite(position)) for position in positions))

    def redundant(premise: int, follows_from: list[int]) -> nsr.Step:
        verdict = "follows from" if follows_from else "is always true"
        return citing(f"{base.cite(premise)} {verdict}", follows_from)

    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["premises"].items())
    size = f"{nsr.counted(found['terms'], 'term')}, {nsr.counted(len(base), 'premise')} ({kinds})"
    yield nsr.Step(f"{size}; no term is empty")
    clashes = [citing("these cannot all be true", each) for each in found["clashes"]]
    yield _section("clashes", clashes, len(base.contradicted))
    yield _section("redundant premises", [redundant(**each) for each in found["redundant"]])
    if unchecked := found["unchecked_for_redundancy"]:
        yield nsr.Step(f"not checked for redundancy, as it would take long: {unchecked:,}")
    for title, groups, joint in (
        ("cycles of terms that include each other", found["cycles"], ", "),
        ("near-duplicate terms, kept apart", found["near_duplicates"], ", "),
        ("spellings read as one term", found["merged"].items(), " = "),
    ):
        yield _section(title, [nsr.Step(joint.join(group)) for group in groups])


def _section(title: str, steps: Sequence[nsr.Step], total: int | None = None) -> nsr.Step:
    total = total or len(steps)
    shown = f", of which the first {len(steps)} are listed" if total > len(steps) else ""
    return nsr.Step(f"{title}: {f'{total:,}' if total else 'none'}{shown}", tuple(steps))


def _redundant(base: Base) -> tuple[list[tuple[int, tuple[int, ...]]], int]:
    """List the premises that follow from the others, and count those left unchecked."""
    universal = [premise for premise in base.premises if premise.quantifier == "A"]
    leaving = Counter(premise.subject for premise in universal)
    entering = Counter(premise.predicate for premise in universal)
    found, visits, unchecked = [], 0, 0
    for position, premise in enumerate(base.premises, 1):
        quantifier, subject, predicate = premise
        if (
            quantifier == "A"
            and subject != predicate
            and 1 in (leaving[subject], entering[predicate])
        ):
            continue  # There is no other way out of its subject, or into its predicate.
        if visits > _MOST_VISITS:
            unchecked += 1
            continue
        tree = base.walks.search((STAGES[quantifier][0], subject), without=position)
        visits += len(tree)
        if inference := inference_in(tree, premise):
            found.append((position, inference.premises))
    return found, unchecked


def _near_duplicates(terms: Iterable[str], classes: ClassNames | None) -> list[list[str]]:
    """Group terms that are equal once each has lost at most one letter, other than its first."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for term in terms:
        key = key_of(classes.spelling(term) if classes else term).replace(" ", "")
        groups[key][term] = None
        for index in range(1, len(key)) if len(key) in _SLIP_LENGTHS else ():
            if not key[index].isdigit():
                groups[key[:index] + key[index + 1 :]][term] = None
    distinct = dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1)
    return [list(group) for group in distinct]
