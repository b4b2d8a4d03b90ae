"""The figures of the syllogism paper's tables, for one trial."""

from collections import defaultdict
from collections.abc import Iterator

import nsr
from nsr.plugins.syllogism.logic.propositions import Proposition

_ORDER = (
    *("valid", "invalid", "all", "unreadable", "NNM", "Hamming distance", "solver sufficed"),
    *(f"type {number}" for number in range(1, 8)),
    *("invalid, was valid", "invalid, was invalid"),
    *(f"permutation, {which}" for which in ("valid", "invalid", "all")),
    *("contradiction", "non-emptiness", "symmetry"),
)


class Scorecard:
    def __init__(self) -> None:
        self._totals: dict[str, list[float]] = defaultdict(lambda: [0, 0])
        self._said: dict[Proposition, bool] = {}
        """Whether the solver said that each hypothesis of a split follows."""

    def add(self, record: nsr.Record) -> None:
        for name, value in _measures(record):
            totals = self._totals[name]
            totals[0] += value
            totals[1] += 1
        if record.answer is not None and (hypothesis := record.details.get("hypothesis")):
            self._said[Proposition(*hypothesis)] = record.answer["follows"]

    def scores(self) -> dict[str, float]:
        found = {name: total / count for name, (total, count) in self._totals.items()}
        if not found.get("unreadable"):
            found.pop("unreadable", None)
        found |= {name: 100 * sum(kept) / len(kept) for name, kept in self._probes().items()}
        by_group = sorted(
            found.keys() - _ORDER, key=lambda name: (name.split()[0], len(name), name)
        )
        return {name: found[name] for name in (*_ORDER, *by_group) if name in found}

    def _probes(self) -> dict[str, list[bool]]:
        """Say of each posed pair whether its two answers keep the law. Truth plays no part."""
        probes, said = defaultdict(list), self._said
        for claim, follows in said.items():
            if claim.quantifier in "AE" and claim.contradictory in said:
                probes["contradiction"].append(not (follows and said[claim.contradictory]))
            if claim.quantifier == "A" and (weaker := claim._replace(quantifier="I")) in said:
                probes["non-emptiness"].append(said[weaker] or not follows)
            if claim.quantifier in "EI" and claim < claim.converse and claim.converse in said:
                probes["symmetry"].append(follows == said[claim.converse])
        return probes


def _measures(record: nsr.Record) -> Iterator[tuple[str, float]]:
    fields, right = record.details, 100 * (record.status == "correct")
    yield "all", right
    yield "unreadable", 100 * ("valid" not in fields)
    if "valid" not in fields:
        return
    yield _validity(fields["valid"]), right
    if fields["valid"]:
        yield f"type {fields['type']}", right
        yield "NNM", 100 * bool(fields.get("nnm"))
    if fields.get("hamming"):
        yield "Hamming distance", fields["hamming"]
    if fields["valid"] and "hypothesis" in fields:  # Under a split, the paper's detail as well.
        measure = "distance" if "distance" in fields else "length"
        yield f"{measure} {fields[measure]}", right
        yield f"NNM, type {fields['type']}", 100 * bool(fields.get("nnm"))
        if fields.get("hamming"):
            yield f"Hamming distance, type {fields['type']}", fields["hamming"]
    if "oracle-assisted" in record.marks:
        yield "solver sufficed", 0 if "fallback" in record.counts else right
    if (before := fields.get("valid_before")) is not None:
        for which in (_validity(before), "all"):
            yield f"permutation, {which}", 100 * bool(fields.get("right_before"))
        if not fields["valid"]:
            yield f"invalid, was {_validity(before)}", right


def _validity(follows: bool) -> str:
    return "valid" if follows else "invalid"
