"""Accuracy of the shipped transformer against depth, directly and under recursion."""

import argparse
import sys

from harness import describe_machine

import nsr

ROWS = [*(("paper", depth) for depth in (3, 6, 9, 12, 15, 18)), ("deepest-leaf", 1000)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=1000)
    n = parser.parse_args().n

    print(f"{n} expressions a row; {describe_machine()}")
    perfect = True
    for sampler, depth in ROWS:
        options = {"boolean.sampler": sampler, "boolean.depth": depth}
        direct, recursive = (
            nsr.Summary(pipeline.stream(pipeline.generate(n)))
            for pipeline in (
                nsr.compose("boolean", solver="transformer", strategies=each, options=options)
                for each in ([], ["ast-recursive"])
            )
        )
        perfect &= recursive.correct == n
        print(
            f"{sampler:13}depth {depth:<5} constant guess {direct.best_constant:.1%}  "
            f"recursive {recursive.accuracy:.1%}  direct {dict(direct.statuses)}"
        )
    sys.exit(not perfect)


if __name__ == "__main__":
    main()
