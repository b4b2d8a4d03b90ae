"""The time from nothing to one answer, beside sympy's. Each is the best of several processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import describe_machine, timed

ROUNDS = 15
NSR = Path(sys.executable).with_name("nsr")
COMMANDS = {
    "nsr list": [NSR, "list"],
    "nsr solve, boolean": [NSR, "solve", "--task", "boolean", "a & b | a & ~b"],
    "nsr solve, syllogism": [NSR, "solve", "--task", "syllogism", "Aab, Abc |- Aac"],
    "sympy": [sys.executable, "-c", "import sympy; print(sympy.simplify_logic('a & b | a & ~b'))"],
}


def main() -> int:
    print(describe_machine())
    best = dict.fromkeys(COMMANDS, float("inf"))
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, so a checkout gets some too.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(ROUNDS):
            for name, command in COMMANDS.items():
                _, seconds = timed(
                    lambda own=command: subprocess.run(
                        own, check=True, capture_output=True, env=environment
                    )
                )
                best[name] = min(best[name], seconds)
    for name, seconds in best.items():
        print(f"{name}: {seconds:.2f} s")
    return max(best.values()) > best["sympy"]


if __name__ == "__main__":
    sys.exit(main())
