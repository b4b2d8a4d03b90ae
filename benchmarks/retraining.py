"""How well gnn, trained on one base, does on bases that it never saw. It reports the worst case."""

import argparse
import itertools
import logging
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from harness import describe_machine

import nsr
from nsr.plugins.syllogism import Query
from nsr.plugins.syllogism.data.splits import labelled
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.solvers.gnn.training import draw_premises

TARGET = 0.97
GENERATED, LEAST_VALID, MOST_ASKED = 20, 100, 1000
NO_REWIRING = {"gnn.rewire": 0, "gnn.graphs": 2}  # As many graphs as with it, to compare fairly.
RECIPES = {
    "all help": {},
    "no rewiring": NO_REWIRING,
    "no help": {**NO_REWIRING, "gnn.dropout": 0, "gnn.bare": 0},
}

Test = tuple[list[Query], list[Query]]
"""The valid hypotheses of a base, and the invalid ones."""


def questions_about(base: Base, rng: Random) -> Test:
    labels = labelled(base)
    kinds = ([h for h in labels if bool(labels[h]) == wanted] for wanted in (True, False))
    valid, invalid = (
        [Query(base, h) for h in rng.sample(kind, min(len(kind), MOST_ASKED))] for kind in kinds
    )
    return valid, invalid


def generated(rng: Random) -> Iterator[Test]:
    """Half are shaped like the paper's. The rest branch either way, and may have cycles."""
    for like_the_papers in itertools.cycle((True, False)):
        bases = (Base(draw_premises(rng, like_the_papers)) for _ in itertools.count())
        tests = (questions_about(base, rng) for base in bases)
        yield next(test for test in tests if len(test[0]) >= LEAST_VALID)


def accuracy(pipeline: nsr.Pipeline, queries: list[Query]) -> float:
    attempts = pipeline.solver.solve([nsr.Request(query) for query in queries])
    grades = map(pipeline.task.grade, queries, (each.answer for each in attempts))
    return statistics.mean(each.correct for each in grades)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bases", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("build/retraining"), help="to resume from")
    arguments, rng = parser.parse_args(), Random(nsr.derive_seed(0, "retraining"))
    logging.disable(logging.WARNING)
    given = {
        path: questions_about(nsr.compose("syllogism", kb=path).task.background.base, rng)
        for path in arguments.bases
    }
    varied = list(itertools.islice(generated(rng), GENERATED))

    rows: dict[tuple[str, str], list[list[float]]] = {}
    for (recipe, options), path, seed in itertools.product(
        RECIPES.items(), given, range(arguments.seeds)
    ):
        out = arguments.out / f"{path.stem}-{seed}-{recipe.replace(' ', '-')}.safetensors"
        options = {**options, "syllogism.split": "stratified"}
        nsr.train("syllogism", "gnn", out, seed=seed, kb=path, options=options)
        others = [test for other, test in given.items() if other != path]
        for name, prune in ((recipe, True), (f"{recipe}, unpruned", False)):
            own = {"gnn.checkpoint": out, "gnn.prune": prune}
            pipeline = nsr.compose("syllogism", solver="gnn", options=own)
            for where, tests in (("the other bases", others), ("generated bases", varied)):
                found = [[accuracy(pipeline, part) for part in test] for test in tests]
                rows.setdefault((name, where), []).extend(found)
                worst = " ".join(f"{min(each):.1%}" for each in zip(*found, strict=True))
                print(f"{out.stem}, {name}, {where}: at worst {worst}", file=sys.stderr)

    print(f"{describe_machine()}\n\n| Training | Tested on | Valid | Worst | Invalid | Worst |")
    print("|---|---|---:|---:|---:|---:|")
    for names, found in rows.items():
        parts = zip(*found, strict=True)
        figures = [f"{100 * f(part):.1f}" for part in parts for f in (statistics.mean, min)]
        print(f"| {' | '.join([*names, *figures])} |")
    least = min(row[0] for (name, _), each in rows.items() if name == "all help" for row in each)
    print(f"\nTarget, {TARGET:.0%} of the valid at worst: {'met' if least >= TARGET else 'MISSED'}")
    return int(least < TARGET)


if __name__ == "__main__":
    sys.exit(main())
