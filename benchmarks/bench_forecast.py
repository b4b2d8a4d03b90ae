"""How often the 95% band of `nsr diagnose --predict` holds the deep run that it foretells.

Each trial draws a solver with planted errors, from too rare for the pilot to common, runs a shallow
pilot, predicts, and then makes the deep run. The peer is a Wilson interval around the estimate.
"""

import argparse
import logging
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from harness import describe_machine
from scipy.stats import binom

import nsr
from nsr.core.analysis.intervals import wilson

_PROBLEMS = 100
# The height of a step, and the depths of the pilot and of the deep run.
_TASKS = {"boolean": (2, 3, 7), "arithmetic": (1, 4, 16)}
_VOTES = [{"votes": 3}, {"votes": 5}, {"lead": 2, "votes": 9}, {"lead": 3, "votes": 9}]


class Planted(nsr.SimpleSolver):
    class Options(nsr.Options):
        height: int = 1
        salt: int = 0
        slips: float = 0
        silence: float = 0
        flaws: float = 0
        """The share of steps that are always wrong."""
        uneven: float = 0
        """The mean of the steps' own error rates, which differ widely."""

    def __init__(self, task: nsr.Task, options: Any) -> None:
        super().__init__(task, options)
        self.deterministic = not (options.slips or options.silence or options.uneven)
        self.trusted_height = options.height
        self._known: dict[str, tuple[float, Any]] = {}

    def answer(self, problem: Any, rng: Random) -> Any:
        options = self.options
        if (text := str(problem)) not in self._known:
            own = Random(f"{options.salt} {text}")
            rate = options.slips + (own.random() < options.flaws)
            rate += options.uneven and own.betavariate(3 * options.uneven, 3 - 3 * options.uneven)
            self._known[text] = rate, self.task.reference(problem)
        rate, right = self._known[text]
        if rng.random() < options.silence:
            return None
        if rng.random() >= rate:
            return right
        if isinstance(right, int):
            return (right + rng.randint(1, 2)) % 5
        return type(right).constant(str(right) == "false")


def spread(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


KINDS: dict[str, Callable[[Random], dict[str, float]]] = {
    "random wrong answers": lambda rng: {"slips": spread(rng, 5e-4, 0.1)},
    "random silence": lambda rng: {"silence": spread(rng, 5e-4, 0.03)},
    "steps that are always wrong": lambda rng: {"flaws": spread(rng, 3e-3, 0.1)},
    "uneven errors, another vote": lambda rng: {"uneven": spread(rng, 0.01, 0.25)},
}


def trial(kind: str, seed: int, folder: Path) -> dict[str, float]:
    rng, task = Random(f"{kind} {seed}"), [*_TASKS][seed % len(_TASKS)]
    height, shallow, deep = _TASKS[task]
    planted = {"height": height, "salt": seed, **KINDS[kind](rng)}
    first, second = rng.sample([{}, *_VOTES], 2) if "vote" in kind else ({}, {})
    if first and not second:
        second = {"votes": 1}

    def run(name: str, depth: int, vote: dict[str, Any]) -> Path:
        options = {f"Planted.{key}": value for key, value in planted.items()}
        nsr.Experiment.of_pipeline(
            task,
            solver=Planted,
            strategies=["ast-recursive", *["majority-vote"] * bool(vote)],
            options=options | {f"majority-vote.{key}": value for key, value in vote.items()},
            sweep={f"{task}.depth": [depth]},
            n=_PROBLEMS,
            seeds=[seed],
        ).run(folder / name, trace=name == "pilot")
        return folder / name

    rule = {"lead": None} | second if second else {}
    axes = {f"{task}.depth": [deep]} | {f"majority-vote.{k}": [v] for k, v in rule.items()}
    found = nsr.diagnose(run("pilot", shallow, first), predict=axes)
    (row,) = (each for each in found.predictions if each["accuracy"] is None)
    records = list(nsr.read_records(run("deep", deep, second)))
    measured = statistics.fmean(record.status == "correct" for record in records)
    low, high = wilson(row["predicted"] * _PROBLEMS, _PROBLEMS)
    return {
        "held": row["low"] <= measured <= row["high"],
        "peer": low <= measured <= high,
        "width": row["high"] - row["low"],
        "off": abs(row["predicted"] - measured),
        "calls": abs(row["calls"] / statistics.fmean(record.calls for record in records) - 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    arguments = parser.parse_args()
    logging.getLogger("nsr").setLevel(logging.ERROR)
    print(describe_machine())
    is_met = True
    for kind in KINDS:
        rows = []
        for seed in range(arguments.seed, arguments.seed + arguments.trials):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(trial(kind, seed, Path(folder)))
        held, peer = (sum(row[name] for row in rows) for name in ("held", "peer"))
        width, off, calls = (
            100 * statistics.median(row[name] for row in rows) for name in ("width", "off", "calls")
        )
        print(
            f"{kind}: {held} of {len(rows)} held (Wilson: {peer}); by the median, {width:.0f} "
            f"points wide, the estimate {off:.1f} points off, the calls {calls:.1f}% off",
            flush=True,
        )
        is_met &= held >= binom.ppf(0.01, len(rows), 0.95)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
