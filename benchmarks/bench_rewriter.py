"""How often the rewriter's answer is equivalent and shortest, by the size of the shortest one."""

import argparse
import sys
from collections.abc import Sequence

import numpy as np

import nsr
from nsr.plugins.boolean import Formula
from nsr.plugins.boolean.logic.expansion import size
from nsr.plugins.boolean.solvers.rewriter import steps
from nsr.plugins.boolean.solvers.rewriter.network import IDS, RenamingEncoding

BANDS = {"all": (0, 16), "3+": (3, 16), "0-2": (0, 2), "3-4": (3, 4), "5-6": (5, 6)}
BANDS |= {"7-8": (7, 8), "9+": (9, 16)}
TARGETS = {"all": 0.9, "3+": 0.75}


def report(label: str, pipeline: nsr.Pipeline, records: Sequence[nsr.Record]) -> dict[str, float]:
    right = np.array([bool(record.details.get("minimal")) for record in records])
    needed = np.array([size(pipeline.parser.parse(each.expected)).literals for each in records])
    shares = {}
    print(label)
    for band, (low, high) in BANDS.items():
        if len(within := right[(low <= needed) & (needed <= high)]):
            shares[band] = within.mean()
            print(
                f"  {band:>4} literals: {within.sum():5} of {len(within):5} ({within.mean():.2%})"
            )
    return shares


def texts(pipeline: nsr.Pipeline, rows: steps.Array) -> list[str]:
    words = {number: token for token, number in IDS.items()}
    encoding, frame = RenamingEncoding(pipeline.task), Formula.from_postfix(list("AB&C&D&"))
    prefixes = ([words[t] for t in row[::-1] if t in words] for row in steps.questions(rows))
    return [str(encoding.decode_answer(frame, prefix)) for prefix in prefixes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkpoint")
    arguments = parser.parse_args()
    n, seed = arguments.n, arguments.seed
    options = {"rewriter.checkpoint": arguments.checkpoint} if arguments.checkpoint else {}

    alone = nsr.compose("boolean", solver="rewriter", options=options)
    rng = np.random.default_rng(seed)
    unseen = np.unique(steps.draw(rng, 2 * n, 4, held_out=True), axis=0)
    report("steps never seen", alone, alone.solve(texts(alone, unseen)))
    uniform = np.array([(IDS["|"], table, 0) for table in rng.choice(2**16, n, replace=False)])
    report("f | false, for any function f", alone, alone.solve(texts(alone, uniform)))
    options |= {"boolean.variables": 4, "boolean.depth": 9}
    deep = nsr.compose("boolean", solver="rewriter", strategies=["ast-recursive"], options=options)
    shares = report("depth 9, under recursion", deep, deep.solve(deep.generate(n, seed=seed)))
    sys.exit(any(shares[band] < target for band, target in TARGETS.items()))


if __name__ == "__main__":
    main()
