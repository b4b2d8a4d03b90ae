"""Loading a large knowledge base and answering a query, beside the same at a tenth of the size."""

import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from harness import describe_machine, timed

import nsr

# Ten times the size may take this many times the time, or the memory.
MOST_GROWTH = 16


def taxonomy(terms: int) -> Iterator[str]:
    """A tree with five kinds under each, of which the first two exclude each other."""
    for term in range(1, terms):
        yield f"All kind{term} are kind{(term - 1) // 5}"
        if term % 5 == 2:
            yield f"No kind{term} are kind{term - 1}"
    yield f"Some kind0 are not kind{terms - 1}"


def chain(terms: int) -> Iterator[str]:
    """One chain, with every tenth step said to be strict."""
    for term in range(1, terms):
        yield f"All kind{term - 1} are kind{term}"
        if term % 10 == 0:
            yield f"Some kind{term} are not kind{term - 1}"
    yield f"All kind0 are kind{terms - 1}"


def measure(lines: list[str]) -> tuple[float, float]:
    """The last line is the hypothesis. Give the seconds, and the peak of Python's memory in MB."""

    def work() -> None:
        (record,) = nsr.compose("syllogism", kb=path).solve(lines[-1])
        if not (record.status == "correct" and record.answer["follows"]):
            sys.exit(f"{lines[-1]}: {record.status}")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "base.txt")
        path.write_text("\n".join(lines[:-1]))
        _, seconds = timed(work)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> None:
    print(describe_machine())
    measure(list(chain(20)))  # Start-up is not timed.
    linear = True
    for shape in (taxonomy, chain):
        small, large = (measure(list(shape(terms))) for terms in (10_000, 100_000))
        for terms, (seconds, megabytes) in (("10,000", small), ("100,000", large)):
            print(f"{shape.__name__:10}{terms:>8} terms{seconds:7.2f} s{megabytes:7.0f} MB")
        linear &= all(b / a <= MOST_GROWTH for a, b in zip(small, large, strict=True))
    sys.exit(not linear)


if __name__ == "__main__":
    main()
