"""Testing time for each token, and memory, up to ten times the Chomsky hierarchy suite's lengths.

The peer is the same module, given each batch whole by a plain PyTorch loop. nsr's time includes
parsing and grading. Each figure comes from a process of its own, on one thread.
"""

import logging
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import torch
from harness import describe_machine

import nsr
from nsr.plugins.neural import BOS, EOS, EQUALS

LENGTHS, BATCH = (500, 5000), 128
MOST_SLOWDOWN, MOST_GROWTH_MB = 1.5, 100
# The problems at each length, and the network's options.
NETWORKS = {
    "lstm": (256, {}),
    "linear-rnn": (256, {}),
    "transformer": (16, {"positions": "rotary", "layers": 2, "heads": 2, "width": 32}),
}


def with_nsr(pipeline, problems):
    summary = nsr.Summary(pipeline.stream(problems))
    assert summary.total == len(problems)


@torch.inference_mode()
def with_torch(pipeline, problems):
    for start in range(0, len(problems), BATCH):
        batch = problems[start : start + BATCH]
        rows = [[BOS, *(EOS + 1 + int(bit) for bit in each), EQUALS] for each in batch]
        pipeline.solver.inner.model(torch.tensor(rows))[:, -1].argmax(1)


def measure(test, name, checkpoint, length, count):
    """Give the microseconds for a token, and the peak of the process in megabytes."""
    options = {f"{name}.checkpoint": checkpoint, f"{name}.device": "cpu", "parity.length": length}
    pipeline = nsr.compose("parity", solver=name, options=options)
    problems = [each.text for each in pipeline.generate(count)]
    assert pipeline.solve(problems[:1])[0].status != "unsupported"
    started = time.process_time()
    test(pipeline, problems)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1e6 * seconds / (count * length), peak / 2 ** (20 if sys.platform == "darwin" else 10)


def main() -> int:
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    print(f"CPU time on one thread; {describe_machine()}", flush=True)
    met = True
    for name, (count, own) in NETWORKS.items():
        with tempfile.TemporaryDirectory() as folder:
            out, own = Path(folder, name), own | {"decoding": "blanks", "device": "cpu", "batch": 8}
            options = {f"{name}.{key}": value for key, value in own.items()}
            nsr.train("parity", name, out, steps=20, options=options)
            found = {}
            for test, length in ((t, n) for t in (with_nsr, with_torch) for n in LENGTHS):
                with multiprocessing.get_context("fork").Pool(1) as pool:
                    found[test, length] = pool.apply(measure, (test, name, out, length, count))
                speed, peak = found[test, length]
                print(f"{name}, {test.__name__}, {length}: {speed:.2f} µs a token, {peak:.0f} MB")
        short, long = (found[with_nsr, each] for each in LENGTHS)
        met &= long[1] - short[1] <= MOST_GROWTH_MB
        # Attention compares every pair of tokens.
        met &= name == "transformer" or long[0] <= MOST_SLOWDOWN * short[0]
    return not met


if __name__ == "__main__":
    sys.exit(main())
