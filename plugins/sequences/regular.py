"""The tasks that finitely many states can solve."""

from functools import cache, cached_property
from itertools import combinations, permutations
from random import Random
from typing import Any, Literal

from pydantic import Field, field_validator

import nsr


class Parity(nsr.SequenceTask):
    """``1101`` gives 1."""

    symbols = "01"
    rules = "Count the 1s in these bits. The answer is 1 if the count is odd, and 0 if it is even."
    start = 0

    def step(self, state: int, symbol: str) -> int:
        return state ^ int(symbol)


class EvenPairs(nsr.SequenceTask):
    """``0111`` gives 1. The state is the first bit and the last."""

    symbols = "01"
    rules = (
        "Count the pairs of neighbouring bits that are 01 or 10. "
        "The answer is 1 if the count is odd, and 0 if it is even."
    )
    start = ""

    def step(self, state: str, symbol: str) -> str:
        return (state[:1] or symbol) + symbol

    def read(self, state: str) -> bool:
        return state[:1] != state[1:]


class CycleNavigation(nsr.SequenceTask):
    """``2210`` gives 1."""

    symbols = "012"
    rules = (
        "Places 0 to 4 form a cycle, and you start at 0. Each digit is a move: 0 goes one place "
        "back, 1 stays, and 2 goes one place forward. At which place do you end?"
    )
    start = 0

    def step(self, state: int, symbol: str) -> int:
        return (state + int(symbol) - 1) % 5


class FlatArithmetic(nsr.SequenceTask):
    """``1+2*3`` gives 2. The state is the sum so far, the open product, and if a digit is due."""

    symbols = "01234+-*"
    rules = "Evaluate this modulo 5, with * before + and -. For example, 1-3 is 3."
    start = (0, 1, True)

    def draw(self, rng: Random, length: int) -> list[str]:
        return [rng.choice("+-*" if place % 2 else "01234") for place in range((length - 1) | 1)]

    def step(self, state: tuple[int, int, bool], symbol: str) -> tuple[int, int, bool] | None:
        total, product, needs_digit = state
        if symbol.isdigit() != needs_digit:
            return None
        if needs_digit:
            return total, product * int(symbol) % 5, False
        if symbol == "*":
            return total, product, True
        return (total + product) % 5, 1 if symbol == "+" else 4, True

    def read(self, state: tuple[int, int, bool]) -> int | None:
        total, product, needs_digit = state
        return None if needs_digit else (total + product) % 5


class Permutations(nsr.SequenceTask):
    """``213 132`` gives ``231``. Each element is one token, and so is the product."""

    class Options(nsr.SequenceTask.Options):
        train_apart = frozenset({"group"})

        group: Literal["S3", "A5", "S5"] = Field(
            default="S3", description="S3 has 6 elements, A5 has 60 and S5 has 120"
        )

        @field_validator("group", mode="before")
        @classmethod
        def _in_capitals(cls, value: Any) -> Any:
            return value.upper() if isinstance(value, str) else value

    options: Options
    check_options = ({"length": "1-6"}, {"group": "A5"}, {"group": "S5"})

    def __init__(self, options: Any = None) -> None:
        super().__init__(options)
        kind, size = self.options.group
        self.start = "12345"[: int(size)]
        self.symbols = [
            "".join(each)
            for each in permutations(self.start)
            if kind == "S" or sum(a > b for a, b in combinations(each, 2)) % 2 == 0
        ]
        turn, rest = "231" + self.start[3:], self.start[3:]
        self.rules = (
            f"A row of digits starts as {self.start}. Each word below rearranges it, from the "
            "first word to the last. A word lists, for each new place, the old place that "
            f"fills it: {turn} turns 321{rest} into 213{rest}. What is the row at the end?"
        )

    @cached_property
    def answer_symbols(self) -> list[str]:
        return list(self.symbols)

    def step(self, state: str, symbol: str) -> str:
        return _rearranged(state, symbol)


@cache
def _rearranged(row: str, places: str) -> str:
    return "".join(row[int(place) - 1] for place in places)
