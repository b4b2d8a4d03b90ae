"""The peak memory of a run, of resuming it and of its report, beside a run a tenth as long."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import describe_machine, timed

SIZES = (100_000, 1_000_000)
MOST_GROWTH = 1.2


def peak_megabytes(*arguments: str) -> float:
    command = [str(Path(sys.executable).with_name("nsr")), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"nsr {arguments[0]} failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(n: int) -> list[float]:
    with tempfile.TemporaryDirectory() as out:
        run = ("eval", "--task", "boolean", "-o", "boolean.depth=2", "-n", str(n), "--out", out)
        first, seconds = timed(lambda: peak_megabytes(*run))
        records = Path(out, "records.jsonl")
        os.truncate(records, records.stat().st_size - 10_000)
        peaks = [first, peak_megabytes(*run), peak_megabytes("report", out)]
    print(f"{n:9,}{seconds:8.0f} s" + "".join(f"{peak:8.0f} MB" for peak in peaks))
    return peaks


def main() -> None:
    print(describe_machine())
    print(f"{'records':>9}{'time':>10}{'eval':>11}{'resume':>11}{'report':>11}")
    small, large = map(measure, SIZES)
    sys.exit(any(b > MOST_GROWTH * a for a, b in zip(small, large, strict=True)))


if __name__ == "__main__":
    main()
