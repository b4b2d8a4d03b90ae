"""Trains stack-rnn with its defaults on each task and seed, certifies it, and gives its score.

The checkpoints go to build/stack-rnn, so a second run goes on where the first stopped.
"""

import argparse
import statistics
import time
from pathlib import Path

import nsr

TASKS = (
    "parity",
    "even-pairs",
    "cycle-navigation",
    "flat-arithmetic",
    "boolean",
    "arithmetic",
    "solve-equation",
    "reverse",
    "stack-manipulation",
)
PROBLEMS = 500


def study(task, seed, folder):
    out, started = folder / f"{task}-{seed}.safetensors", time.process_time()
    figures = nsr.train(task, "stack-rnn", out, seed=seed)
    seconds = time.process_time() - started
    longer = {"boolean.sampler": "deepest-leaf", "boolean.depth": "6-100"}
    options = longer if task == "boolean" else {f"{task}.length": "41-500"}
    pipeline = nsr.compose(
        task, solver="stack-rnn", options=options | {"stack-rnn.checkpoint": out}
    )
    records = pipeline.stream(pipeline.generate(PROBLEMS, seed=1000 + seed))
    score = statistics.fmean(
        each.to_dict().get("token_accuracy", each.status == "correct") for each in records
    )
    verdict = "no grammar"
    if isinstance(pipeline.task, nsr.Grammatical):
        certificate = nsr.certify(pipeline)
        wrong = [f"wrong on {each.input}" for each in certificate.examples]
        verdict = "certified" if certificate.holds else [*wrong, certificate.undecided][0]
    stack = f"{figures['pushes'] or '-'} / {figures['pops'] or '-'}"
    cells = (task, seed, figures["steps"], round(seconds), stack, f"{score:.3%}", verdict)
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("build/stack-rnn"))
    given = parser.parse_args()
    print(
        "| Task | Seed | Steps | CPU seconds | Pushes / pops | Score | Verdict |\n"
        + "|---" * 7
        + "|"
    )
    for task in given.tasks:
        for seed in range(given.seeds):
            print(study(task, seed, given.out), flush=True)
