"""The search of nsr certify beside uniform sampling and AALpy's oracles, at equal network steps.

The oracles are given the task's true machine as their hypothesis. What they ask does not depend
on the network until it errs, so it is recorded once and replayed in batches. Every method has
each answer on the way checked, and not only the last.
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from math import ceil, log
from typing import Any

import torch
from aalpy import oracles
from aalpy.automata import MooreMachine
from aalpy.SULs import AutomatonSUL
from harness import describe_machine
from stock_networks import TASKS, solver_of, stock
from torch import Tensor

import nsr
from nsr.plugins.neural import RecurrentSolver

_MANY = 10**7
ORACLES: dict[str, Callable[..., Any]] = {
    "random walk": lambda *a: oracles.RandomWalkEqOracle(*a, _MANY, reset_prob=0.001),
    "W-method": lambda *a: oracles.WMethodEqOracle(*a, max_number_of_states=30),
    "random W": lambda *a: oracles.RandomWMethodEqOracle(*a, 1000, walk_len=40),
    "state prefix": lambda *a: oracles.StatePrefixEqOracle(*a, 100, walk_len=200),
}
METHODS = ("nsr", "uniform", *ORACLES, "any peer")
Counter = Callable[[Tensor, Tensor], Tensor]


class SpentError(Exception):
    pass


@cache
def machine_of(name: str) -> tuple[list[list[int]], list[int]]:
    """Give the task's moves and answers, by number."""
    task: Any = nsr.compose(name).task
    states, moves = [task.start], []
    for state in states:
        following = [task.step(state, symbol) for symbol in task.symbols]
        states += [each for each in dict.fromkeys(following) if each not in states]
        moves.append([*map(states.index, following)])
    return moves, [[*task.answer_symbols].index(task.dump_answer(task.read(s))) for s in states]


@cache
def asked(name: str, method: str, budget: int) -> list[list[int]]:
    """List the inputs that a method asks about, the longest first."""
    (moves, answers), inputs, left = machine_of(name), [], budget
    setup = {n: (answers[n], dict(enumerate(row))) for n, row in enumerate(moves)}
    alphabet = list(range(len(moves[0])))

    class Recorder(AutomatonSUL):
        def pre(self) -> None:
            inputs.append([])
            super().pre()

        def step(self, letter: int | None = None) -> Any:
            nonlocal left
            if letter is not None:
                if (left := left - 1) < 0:
                    raise SpentError
                inputs[-1].append(letter)
            return super().step(letter)

    random.seed(0)
    system = Recorder(MooreMachine.from_state_setup(setup))
    with suppress(SpentError):
        while method in ORACLES:
            ORACLES[method](alphabet, system).find_cex(MooreMachine.from_state_setup(setup))
        while True:
            system.query(tuple(random.choices(alphabet, k=random.randint(41, 500))))
    return sorted(filter(None, inputs), key=len, reverse=True)


@cache
def columns(name: str, method: str, budget: int) -> list[Tensor]:
    """Give, for each position, the tokens of the inputs that are that long."""
    rows = [torch.tensor(each) for each in asked(name, method, budget)]
    packed = torch.nn.utils.rnn.pack_sequence(rows)
    return list(packed.data.split(packed.batch_sizes.tolist()))


@torch.inference_mode()
def peer_finds(solver: Any, name: str, method: str, budget: int) -> bool:
    moves, answers = map(torch.tensor, machine_of(name))
    size = len(columns(name, method, budget)[0])
    states, truth = solver.start().repeat(size, 1), torch.zeros(size, dtype=torch.int64)
    for tokens in columns(name, method, budget):
        states = solver.step(states[: len(tokens)], tokens)
        truth = moves[truth[: len(tokens)], tokens]
        if (solver.read(states).argmax(1) != answers[truth]).any():
            return True
    return False


def search(solver: Any, pipeline: nsr.Pipeline, budget: int) -> str | None:
    """Search as nsr certify does, without the shrinking."""
    for piece in solver.search(budget, 0):
        for tokens in piece.suspects:
            if pipeline.solve([" ".join(tokens)])[0].status != "correct":
                return f"{piece.method.replace('_', ' ')}, length {len(tokens):,}"
    return None


def faults(size: int, rng: random.Random) -> Iterator[tuple[str, Counter, float]]:
    """Each is a number in the state that every token changes, and the value that sets it off."""

    def word(length: int) -> list[int]:
        return rng.choices(range(size), k=length)

    def matching(tokens: list[int]) -> tuple[Counter, float]:
        wanted = torch.tensor([*tokens, -1])
        return lambda n, t: torch.where(t == wanted[n.long()], n + 1, t == tokens[0]), len(tokens)

    for rarity in (4, 8, 12):
        yield f"a word, 1e-{rarity}", *matching(word(ceil(rarity / log(size, 10))))
    for rarity in (4, 5):
        # The state holds the last tokens as one number, so nothing shows that the word is near.
        span = size ** round(rarity / log(size, 10))
        yield (
            f"a hidden word, 1e-{rarity}",
            lambda n, t, s=span: (n * size + t) % s,
            rng.randrange(span),
        )
    for times in (50, 5000):
        yield f"a token {times:,} times", *matching(word(1) * times)
    yield "a pattern 100 times", *matching([*rng.sample(range(size), 2), *word(1)] * 100)
    for length in (1000, 20_000):
        yield f"length {length:,}", lambda n, t: n + 1, length
    yield "a surplus of 500", lambda n, t: n + (t == 0) * 1 - (t == 1) * 1, 500


def planted(name: str, host: Any, counter: Counter, goal: float) -> type[RecurrentSolver]:
    """Once the counter has reached its goal, every answer is off by one.

    The host's natural faults would hide that. So the task's true state is carried too, and turns
    the logits to the right answer. The host's states and margins stay, as false leads.
    """
    moves, answers = map(torch.tensor, machine_of(name))

    class Planted(host):
        def start(self) -> Tensor:
            return torch.cat((super().start(), torch.zeros(3)))

        def step(self, states: Tensor, tokens: Tensor) -> Tensor:
            truth, count, is_off = states[:, -3:].T
            count = counter(count, tokens)
            added = moves[truth.long(), tokens], count, is_off.maximum(count == goal)
            return torch.column_stack((super().step(states[:, :-3], tokens), *added))

        def read(self, states: Tensor) -> Tensor:
            logits = super().read(states[:, :-3])
            turn = logits.argmax(1) - answers[states[:, -3].long()] - states[:, -1].long()
            return logits.gather(
                1, (turn[:, None] + torch.arange(logits.shape[1])) % logits.shape[1]
            )

    return Planted


def compare(label: str, name: str, network: type[RecurrentSolver], budget: int) -> dict[str, bool]:
    pipeline = nsr.compose(name, solver=network)
    solver = network(pipeline.task)
    peers = {each: peer_finds(solver, name, each, budget) for each in ("uniform", *ORACLES)}
    ours = search(solver, pipeline, budget)
    others = ", ".join(filter(peers.get, peers)) or "none"
    print(f"{name}, {label}: nsr: {ours or 'nothing'}; peers: {others}", flush=True)
    return {"nsr": bool(ours), **peers, "any peer": any(peers.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--budget", type=int, default=250_000)
    size = parser.parse_args()
    print(f"{describe_machine()}, {size.budget:,} steps for each method")
    found: dict[str, list[dict[str, bool]]] = {"natural": [], "planted": []}
    for name, kind, seed in (each for each in stock(size.seeds) if each[0] in size.tasks):
        network = solver_of(name, kind, seed)
        found["natural"].append(compare(f"{kind} {seed}", name, network, size.budget))
    for name in size.tasks:
        host = solver_of(name, "lstm", size.seeds[0])
        for label, *fault in faults(len(host.tokens), random.Random(f"{name} {size.seeds[0]}")):
            found["planted"].append(compare(label, name, planted(name, host, *fault), size.budget))
    for kind, rows in found.items():
        sums = ", ".join(f"{method} {sum(row[method] for row in rows)}" for method in METHODS)
        print(f"{kind}, of {len(rows)} networks: {sums}")
    rows = [*found["natural"], *found["planted"]]
    theirs = [row["nsr"] for row in rows if row["any peer"]]
    rest = [row["nsr"] for row in found["planted"] if not row["any peer"]]
    print(f"nsr finds {sum(theirs)} of the {len(theirs)} faults that some peer finds")
    print(f"and {sum(rest)} of the {len(rest)} planted ones that all miss")
    sys.exit(not all(theirs) or 2 * sum(rest) <= len(rest))


if __name__ == "__main__":
    main()
