"""The suite's tasks that need more than a stack."""

import math
from collections.abc import Sequence
from random import Random

import nsr


class Duplicate(nsr.SequenceTask):
    """``011`` gives ``011011``."""

    symbols = "01"
    rules = "Write these bits twice in a row."

    def answer(self, symbols: Sequence[str]) -> str:
        return "".join(symbols) * 2

    def answer_length(self, problem: str) -> int:
        return 2 * len(problem)


class MissingDuplicate(nsr.SequenceTask):
    """``011021`` gives 1."""

    symbols, answer_symbols = "0123", "01"
    shortest = 2
    rules = (
        "A string of bits was written twice in a row, and then one bit was replaced by a 2. "
        "Ignore a 3 at the end. Which bit does the 2 hide?"
    )

    def draw(self, rng: Random, length: int) -> list[str]:
        bits = rng.choices("01", k=length // 2) * 2
        bits[rng.randrange(len(bits))] = "2"
        return bits + ["3"] * (length % 2)

    def answer(self, symbols: Sequence[str]) -> str:
        half = len(symbols) // 2
        return symbols[(symbols.index("2") + half) % (2 * half)]

    def fault(self, symbols: Sequence[str]) -> tuple[int, str] | None:
        text, half = "".join(symbols), len(symbols) // 2
        if 0 <= (place := text.find("3")) < 2 * half:
            return place, "a 3 can only pad an odd length, at the end"
        if text[2 * half :] not in ("", "3"):
            return 2 * half, "expected a 3 at the end, since the length is odd"
        if text.count("2") != 1:
            place = text.find("2", text.index("2") + 1) if "2" in text else len(text)
            return place, "expected exactly one 2, which hides a bit"
        for place in range(half, 2 * half):
            if {text[place], text[place - half]} == {"0", "1"}:
                return place, f"expected {text[place - half]}, as in the first half"
        return None

    def answer_length(self, problem: str) -> int:
        return 1


class OddsFirst(nsr.SequenceTask):
    """``0101`` gives ``1100``: the places are counted from 0."""

    symbols = "01"
    rules = "Write the 2nd, 4th, 6th... of these bits, followed by the 1st, 3rd, 5th..."

    def answer(self, symbols: Sequence[str]) -> str:
        return "".join([*symbols[1::2], *symbols[::2]])

    def answer_length(self, problem: str) -> int:
        return len(problem)


class BinaryAddition(nsr.SequenceTask):
    """``01+11`` gives ``101``, with the lowest bit first."""

    sign = "+"
    symbols, answer_symbols = "01+", "01"
    shortest, terminated = 3, True
    rules = (
        "Add these binary numbers, which are written with the lowest bit first. "
        "Write the sum in the same way, with no 0s after its highest 1."
    )

    def combine(self, first: int, second: int) -> int:
        return first + second

    def draw(self, rng: Random, length: int) -> str:
        size = rng.randint(1, length - 2)
        return self.sign.join(_positive(rng, each)[::-1] for each in (size, length - 1 - size))

    def answer(self, symbols: Sequence[str]) -> str:
        first, second = (int(each[::-1], 2) for each in "".join(symbols).split(self.sign))
        return f"{self.combine(first, second):b}"[::-1]

    def fault(self, symbols: Sequence[str]) -> tuple[int, str] | None:
        first, sign, second = "".join(symbols).partition(self.sign)
        if not sign:
            return len(first), f"expected {self.sign} and a second number"
        if first and second and sign not in second:
            return None
        return (len(first) + 1 + max(0, second.find(sign)) if first else 0), "expected 0 or 1"

    def answer_length(self, problem: str) -> int:
        return len(problem)


class BinaryMultiplication(BinaryAddition):
    """``01*11`` gives ``011``, with the lowest bit first."""

    sign = "*"
    symbols = "01*"
    rules = (
        "Multiply these binary numbers, which are written with the lowest bit first. "
        "Write the product in the same way, with no 0s after its highest 1."
    )

    def combine(self, first: int, second: int) -> int:
        return first * second

    def answer_length(self, problem: str) -> int:
        return len(problem) - 1


class SquareRoot(nsr.SequenceTask):
    """``011010`` gives ``101``, with the highest bit first."""

    symbols = "01"
    rules = (
        "This binary number is written with the highest bit first. Write its square root, rounded "
        "down, in the same way. Pad it with leading 0s to half as many bits, rounded up."
    )

    def draw(self, rng: Random, length: int) -> str:
        return _positive(rng, length)

    def answer(self, symbols: Sequence[str]) -> str:
        bits = "".join(symbols)
        return f"{math.isqrt(int(bits, 2)):0{self.answer_length(bits)}b}"

    def answer_length(self, problem: str) -> int:
        return (len(problem) + 1) // 2


class BucketSort(nsr.SequenceTask):
    """``2042`` gives ``0224``."""

    symbols = "01234"
    rules = "Sort these digits from the least to the greatest, and keep every repeat."

    def answer(self, symbols: Sequence[str]) -> list[str]:
        return sorted(symbols)

    def answer_length(self, problem: str) -> int:
        return len(problem)


def _positive(rng: Random, bits: int) -> str:
    return f"{rng.randrange(1, 2**bits):0{bits}b}"
