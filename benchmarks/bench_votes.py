"""One problem of a million dependent steps, with a solver that errs on one draw in 20.

A vote that stops at a lead is beside the smallest fixed vote that is as reliable. The solver's
errors all agree, which is the worst case for a vote.
"""

import argparse
import functools
import itertools
import math
import resource
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from random import Random
from typing import Any

from harness import describe_machine

import nsr

_SLIP, _CAP = 0.05, 99


class Slipping(nsr.Solver):
    """Costs next to nothing, so that the time is nsr's own.

    It also counts the steps that were given a wrong value, since five of those would cancel.
    """

    trusted_height = 1
    wrong = 0

    def __init__(self, task: nsr.Task, options: Any = None) -> None:
        super().__init__(task, options)
        self._random, self._step, self._right = Random(1).random, None, 0

    @functools.cached_property
    def _answers(self) -> list[nsr.Attempt]:
        return [nsr.Attempt(k % 5, usage=nsr.Usage(calls=1), solver=self.name) for k in range(6)]

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        if (step := requests[0].problem) is not self._step:
            given, added, _ = map(str, self.task.to_tree(step).labels)
            Slipping.wrong += self._step is not None and int(given) != self._right
            self._step, self._right = step, (int(given) + int(added)) % 5
        return [self._answers[self._right + (self._random() < _SLIP)] for _ in requests]


def solve(steps: int, vote: dict[str, int]) -> dict[str, Any]:
    digits = Random(0).choices(range(5), k=steps + 1)
    text = "(" * steps + str(digits[0]) + "".join(f"+{digit})" for digit in digits[1:])
    pipeline = nsr.compose(
        "arithmetic",
        solver=Slipping,
        strategies=["ast-recursive", "majority-vote"],
        options={f"majority-vote.{key}": value for key, value in vote.items()},
    )
    memory, started = peak_bytes(), time.process_time()
    (record,) = pipeline.solve([text])
    return {
        "right": record.answer == sum(digits) % 5 and record.details["waves"] == steps,
        "wrong steps": Slipping.wrong,
        "calls a step": record.calls / steps,
        "CPU us a step": 1e6 * (time.process_time() - started) / steps,
        "bytes a step": (peak_bytes() - memory) / steps,
    }


def peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(steps: int, **vote: int) -> dict[str, Any]:
    with ProcessPoolExecutor(1) as process:  # So that each has a peak of its own.
        found = process.submit(solve, steps, vote).result()
    figures = (f"{k} {v:,.2f}" if type(v) is float else f"{k} {v}" for k, v in found.items())
    print(f"{steps:>9,} steps, {vote}: {', '.join(figures)}", flush=True)
    return found


def fixed_vote_error(votes: int) -> float:
    wrong = range(votes // 2 + 1, votes + 1)
    return sum(math.comb(votes, k) * _SLIP**k * (1 - _SLIP) ** (votes - k) for k in wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--lead", type=int, default=6)
    size = parser.parse_args()
    error = 1 / (1 + ((1 - _SLIP) / _SLIP) ** size.lead)
    fixed = next(votes for votes in itertools.count(1, 2) if fixed_vote_error(votes) <= error)
    print(f"{describe_machine()}\na step errs with chance {error:.2g}, as with {fixed} fixed votes")

    measure(size.steps // 100, votes=1)
    measure(size.steps // 100, votes=fixed)
    small, large = (measure(size.steps // k, lead=size.lead, votes=_CAP) for k in (10, 1))
    checks = {
        "right at every step": large["right"] and not large["wrong steps"],
        "under half the calls": large["calls a step"] < fixed / 2,
        "linear time": large["CPU us a step"] < 1.5 * small["CPU us a step"],
        "linear memory": large["bytes a step"] < 1.5 * small["bytes a step"],
    }
    for name, holds in checks.items():
        print(f"{name}: {'met' if holds else 'MISSED'}")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
