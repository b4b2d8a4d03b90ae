"""Training and testing an LSTM on strings, beside a plain PyTorch loop, on one thread.

Both have the same module, problems, batch size and steps. nsr's time includes making the data,
saving and the final scoring and, with over 1,000 --steps, its search for hard examples.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import torch
from harness import describe_machine
from torch import nn

import nsr
from nsr.plugins.neural import BOS, EOS, EQUALS, PAD
from nsr.plugins.neural.models.lstm import LstmSolver

BATCH, TESTS, TEST_LENGTH = 128, 2000, 100
MOST_TRAINING, MOST_TESTING, MOST_SECONDS_A_STEP = 1.2, 1.5, 10
IDS = {"0": EOS + 1, "1": EOS + 2}

# With one length the plain loop needs no padding, which is its best case.
CASES = (("parity", 20), ("parity", "1-40"), ("reverse", 10))


def plain_training(task, steps):
    model, rng = LstmSolver.build(LstmSolver.Shape(), EOS + 3), Random(0)
    optimizer = torch.optim.AdamW(model.parameters(), 2e-3, fused=True)
    for _ in range(steps):
        rows, targets = [], []
        for problem in (task.generate(rng) for _ in range(BATCH)):
            answer = [*map(IDS.get, task.reference(problem)), EOS]
            rows.append([BOS, *map(IDS.get, problem), EQUALS, *answer[:-1]])
            targets.append([PAD] * (len(problem) + 1) + answer)
        width = max(map(len, rows))
        tokens, wanted = (
            torch.tensor([row + [PAD] * (width - len(row)) for row in each])
            for each in (rows, targets)
        )
        logits = model(tokens).flatten(0, 1)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, wanted.flatten(), ignore_index=PAD).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


@torch.inference_mode()
def plain_testing(model, task, problems):
    """Write greedily until every row has ended, or is as long as its problem."""
    right = 0
    for start in range(0, len(problems), BATCH):
        batch = problems[start : start + BATCH]
        tokens = torch.tensor([[BOS, *map(IDS.get, each), EQUALS] for each in batch])
        state, written, ended = None, [], torch.zeros(len(batch), 1, dtype=torch.bool)
        while len(written) <= TEST_LENGTH and not ended.all():
            outputs, state = model.cells(model.tokens(tokens), state)
            tokens = model.head(outputs[:, -1:]).argmax(2)
            written.append(tokens)
            ended |= tokens == EOS
        for problem, row in zip(batch, torch.cat(written, 1).tolist(), strict=True):
            wanted = [*map(IDS.get, task.reference(problem)), EOS]
            right += row[: len(wanted)] == wanted
    return right


def cpu_time(work):
    started = time.process_time()
    return work(), time.process_time() - started


def within(label, ours, plain, most):
    print(f"{label}: {ours:.2f} s against {plain:.2f} s, {ours / plain:.2f} times (at most {most})")
    return ours <= most * plain


def task_at(name, length):
    return nsr.compose(name, options={f"{name}.length": length}).task


def compare(name, length, steps, out):
    options = {"lstm.device": "cpu", "lstm.data": "generated", f"{name}.length": length}
    label, task = f"{name} at length {length}", task_at(name, length)
    _, plain = cpu_time(lambda: plain_training(task, steps))
    _, ours = cpu_time(lambda: nsr.train(name, "lstm", out, steps=steps, options=options))
    met = within(f"{label}, training", ours, plain, MOST_TRAINING)

    options = {"lstm.device": "cpu", "lstm.checkpoint": out, f"{name}.length": TEST_LENGTH}
    pipeline = nsr.compose(name, solver="lstm", options=options)
    problems = [each.text for each in pipeline.generate(TESTS)]
    model = pipeline.solver.inner.model
    right, plain = cpu_time(lambda: plain_testing(model, pipeline.task, problems))
    summary, ours = cpu_time(lambda: nsr.Summary(pipeline.stream(problems)))
    assert abs(summary.correct - right) <= TESTS // 100, "they may differ only by rounding"
    return within(f"{label}, testing", ours, plain, MOST_TESTING) and met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=400)
    steps = parser.parse_args().steps
    torch.set_num_threads(1)
    print(f"CPU time on one thread; {describe_machine()}", flush=True)
    plain_training(task_at("parity", 5), 2)  # So that neither side pays for torch's imports.
    with tempfile.TemporaryDirectory() as folder:
        met = [compare(name, length, steps, Path(folder, str(length))) for name, length in CASES]
        command = [Path(sys.executable).with_name("nsr"), "train", "--task", "boolean"]
        command += ["--solver", "transformer", "--steps", "1", "--out", Path(folder, "one")]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
    print(f"nsr train --steps 1 on the Boolean domain: {seconds:.1f} s (at most 10)")
    return not (all(met) and seconds <= MOST_SECONDS_A_STEP)


if __name__ == "__main__":
    sys.exit(main())
