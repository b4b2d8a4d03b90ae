"""Does round-states make stock GRUs and LSTMs provably right? Every network gets a row."""

import argparse
import sys
import time

from harness import describe_machine
from stock_networks import score, solver_of, stock

import nsr

_SHARE, _SECONDS = 0.9, 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    print(f"{describe_machine()}\n")
    print("| Task | Network | Seed | Score | Rounded | States | CPU s |\n" + "|---" * 7 + "|")
    proved = []
    for task, kind, seed in stock(parser.parse_args().seeds):
        solver = solver_of(task, kind, seed)
        share, started = score(nsr.compose(task, solver=solver)), time.process_time()
        found = nsr.certify(nsr.compose(task, solver=solver, strategies=["round-states"]))
        seconds = time.process_time() - started
        verdict = (
            "proved" if found.holds else found.undecided or f"fails on `{found.counterexample}`"
        )
        cells = task, kind, seed, f"{share:.1%}", verdict, found.details["states"], f"{seconds:.1f}"
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        proved += [found.holds and seconds < _SECONDS] * (share == 1)
    print(f"\nof {len(proved)} that score 100%, {sum(proved)} are proved within {_SECONDS} s")
    sys.exit(sum(proved) < _SHARE * len(proved))


if __name__ == "__main__":
    main()
