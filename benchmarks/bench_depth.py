"""The main job must be right on every generated expression, at each depth."""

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
        pipeline = nsr.compose(pipeline="boolean-recursive", options=options)
        summary = nsr.Summary(pipeline.stream(pipeline.generate(n)))
        perfect &= summary.correct == n
        print(f"{sampler:13}depth {depth:<5}{summary.correct:6} correct")
    sys.exit(not perfect)


if __name__ == "__main__":
    main()
