"""GRUs and LSTMs trained in plain PyTorch on final answers, as a stranger would bring them."""

from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

import nsr
from nsr.plugins.neural import RecurrentSolver

FOLDER = Path("build/stock-networks")
TASKS = ("parity", "even-pairs", "cycle-navigation", "permutations")
WIDTH, BATCH, LONGEST, MOST_STEPS, EXTRA_STEPS = 64, 64, 40, 1000, 150


class Stock(nn.Module):
    def __init__(self, kind: str, tokens: int, answers: int) -> None:
        super().__init__()
        self.tokens, self.head = nn.Embedding(tokens, 16), nn.Linear(WIDTH, answers)
        self.body = {"gru": nn.GRU, "lstm": nn.LSTM}[kind](16, WIDTH, batch_first=True)
        self.size = WIDTH * (2 if kind == "lstm" else 1)

    def step(self, states: Tensor, tokens: Tensor) -> Tensor:
        inputs, weights = self.tokens(tokens), self.body.all_weights[0]
        if self.size == WIDTH:
            return torch.gru_cell(inputs, states, *weights)
        return torch.cat(torch.lstm_cell(inputs, states.chunk(2, 1), *weights), 1)


def train(task: Any, kind: str, seed: int) -> Stock:
    """Lengths grow to 40 as it masters them, and it stops soon after."""
    torch.manual_seed(seed)
    symbols, answers, rng = [*task.symbols], [*task.answer_symbols], Random(seed)
    model = Stock(kind, len(symbols), len(answers))
    optimizer, longest, left = torch.optim.Adam(model.parameters(), 5e-3), 3, EXTRA_STEPS
    for _ in range(MOST_STEPS):
        length = rng.randint(1, longest)
        drawn = [task.draw(rng, length) for _ in range(BATCH)]
        tokens = torch.tensor([[*map(symbols.index, each)] for each in drawn])
        labels = [answers.index(task.dump_answer(task.answer(each))) for each in drawn]
        logits = model.head(model.body(model.tokens(tokens))[0][:, -1])
        loss = nn.functional.cross_entropy(logits, torch.tensor(labels))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        if loss < 0.1 and 2 * length > longest:
            longest = min(LONGEST, longest + 1)
        if (left := left - (longest == LONGEST)) == 0:
            break
    return model


def stock(seeds: list[int]) -> list[tuple[str, str, int]]:
    return list(product(TASKS, ("gru", "lstm"), seeds))


def solver_of(task_name: str, kind: str, seed: int) -> type[RecurrentSolver]:
    """Train the network, unless an earlier benchmark has."""
    task: Any = nsr.compose(task_name).task
    if not (path := FOLDER / f"{task_name}-{kind}-{seed}.pt").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        torch.save(train(task, kind, seed).state_dict(), path)
    model = Stock(kind, len(task.symbols), len(task.answer_symbols))
    model.load_state_dict(torch.load(path, weights_only=True))

    class Mine(RecurrentSolver):
        tokens, answers = task.symbols, task.answer_symbols

        def start(self) -> Tensor:
            return torch.zeros(model.size)

        def step(self, states: Tensor, tokens: Tensor) -> Tensor:
            return model.step(states, tokens)

        def read(self, states: Tensor) -> Tensor:
            return model.head.forward(states[:, :WIDTH])

    return Mine


def score(pipeline: nsr.Pipeline) -> float:
    """Give the share right of 460 sampled problems, one of each length from 41 to 500."""
    task: Any = pipeline.task
    rng = Random(0)
    texts = [" ".join(task.draw(rng, length)) for length in range(41, 501)]
    return nsr.Summary(pipeline.stream(texts)).correct / len(texts)
