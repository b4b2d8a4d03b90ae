"""Time and memory against length: at ten times the size, linear work costs ten times as much."""

import tracemalloc
from functools import partial

from harness import describe_machine, timed

import nsr

SHAPES = {
    "nested": lambda size: "1&(" * size + "0" + ")" * size,
    "chain": lambda size: "false or " * size + "true",
}


def main() -> None:
    print(describe_machine())
    pipelines = {
        "main job": nsr.compose(pipeline="boolean-recursive"),
        "stack": nsr.compose("boolean", solver="stack"),
    }
    for name, pipeline in pipelines.items():
        for shape, make in SHAPES.items():
            for size in (10_000, 100_000):
                solve = partial(pipeline.solve, make(size))
                (record,), seconds = timed(solve)
                tracemalloc.start()
                solve()
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                print(f"{name:9}{shape:7}{size:8,}{seconds:7.2f} s{peak:7.1f} MB  {record.status}")


if __name__ == "__main__":
    main()
