"""What the benchmarks share: timing, the hardware line, and checking a target."""

import os
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = models[0] if models else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def meets(label: str, ratio: float, target: float) -> bool:
    """Print a speed ratio (the peer's time over ours) beside its target."""
    verdict = "met" if ratio >= target else "MISSED"
    print(f"{label}: {ratio:.2f} times as fast (target {target:.2f}: {verdict})")
    return ratio >= target
