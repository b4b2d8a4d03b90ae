"""Whether gnn selects one minimal proof where there are many: in an ontology, and with cycles."""

import argparse
import itertools
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from harness import describe_machine

import nsr
from nsr.plugins.syllogism import Proposition, Query
from nsr.plugins.syllogism.logic.base import Base

# The types of inference that a base of A and E premises has.
FORMS = {"A": 2, "E": 6, "I": 4, "O": 3}


def has_cycle(base: Base) -> bool:
    chains = (each for each in base.premises if each.quantifier == "A")
    return any(base.walks.prove(Proposition("A", b, a)) for _, a, b in chains)


def with_cycles(rng: Random) -> Iterator[Query]:
    """Give five valid hypotheses from each random consistent base that has a cycle."""
    while True:
        terms = [f"x{n}" for n in range(rng.randint(3, 12))]
        count = rng.randint(3, 2 * len(terms))
        base = Base(
            Proposition(rng.choice("AAAAAEIO"), *rng.sample(terms, 2)) for _ in range(count)
        )
        if not base.clash and has_cycle(base):
            claims = (
                Proposition(q, *two) for q in FORMS for two in itertools.permutations(terms, 2)
            )
            valid = list(filter(base.walks.prove, claims))
            yield from (Query(base, each) for each in rng.sample(valid, min(5, len(valid))))


def measure(name: str, options: dict[str, Any], queries: list[Query]) -> tuple[float, float]:
    """Print a row, and give the shares of sufficient and of minimal answers, with pruning."""

    def solve(*, prune: bool) -> tuple[list[nsr.Attempt], list[nsr.Grade]]:
        pipeline = nsr.compose("syllogism", solver="gnn", options=options | {"gnn.prune": prune})
        attempts = pipeline.solver.solve([nsr.Request(query) for query in queries])
        answered = (pair for pair in zip(queries, attempts, strict=True) if not pair[1].failure)
        return attempts, [pipeline.task.grade(query, each.answer) for query, each in answered]

    attempts, grades = solve(prune=True)
    sufficient, minimal = sum(g.details["nnm"] for g in grades), sum(g.correct for g in grades)
    unpruned = sum(each.correct for each in solve(prune=False)[1])
    marked = sum("pruned" in each.marks for each in attempts)
    calls = sum(each.usage.calls for each in attempts) / len(queries)
    counts = " | ".join(f"{n:,}" for n in (len(queries), sufficient, minimal, unpruned, marked))
    print(f"| {name} | {counts} | {calls:.1f} |", flush=True)
    return sufficient / len(queries), minimal / len(queries)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ontology", type=Path)
    parser.add_argument("-n", type=int, default=2000, help="hypotheses of each form")
    parser.add_argument("--checkpoint", type=Path, help="by default, the shipped one")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    own = {"gnn.checkpoint": arguments.checkpoint} if arguments.checkpoint else {}
    print(describe_machine(), end="\n\n")
    print("| Valid hypotheses | Asked | Sufficient | Minimal | Unpruned | Marked | Calls each |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    met = []
    for form, kind in FORMS.items():
        pipeline = nsr.compose("syllogism", kb=arguments.ontology, options={"syllogism.type": kind})
        queries = [item.problem for item in pipeline.generate(arguments.n)]
        met.append(measure(f"{arguments.ontology.name}, {form}", own, queries)[1] >= 0.99)
    queries = list(itertools.islice(with_cycles(Random(0)), 5 * arguments.n))
    met.append(measure("Random bases with cycles", own, queries)[0] >= 0.999)
    print(f"\nTargets, 99% minimal and 99.9% sufficient: {'met' if all(met) else 'MISSED'}")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
