"""Recurrent networks for parity, built by hand so that their faults are known."""

import math

import torch

from nsr.plugins.neural import RecurrentSolver


class Turning(RecurrentSolver):
    """Each 1 turns a point by half a circle and ``drift``, and each 0 by ``leak``."""

    tokens = answers = "01"
    drift = leak = 0.0

    def start(self):
        return torch.tensor([1.0, 0.0], dtype=torch.float64)

    def step(self, states, tokens):
        angles = states.new_tensor([self.leak, math.pi + self.drift])[tokens]
        return torch.view_as_real(torch.view_as_complex(states.contiguous()) * (1j * angles).exp())

    def read(self, states):
        return torch.stack((states[:, 0], -states[:, 0]), 1)


def turning(**angles):
    return type("Turning", (Turning,), angles)


def tabled(table, outputs, symbols="01", answers="01"):
    """A one-hot state that follows ``table[state][token]`` from state 0."""
    moves, logits = torch.tensor(table), torch.eye(len(answers))[torch.tensor(outputs)]
    states = torch.eye(len(table))
    methods = {
        "start": lambda self: states[0],
        "step": lambda self, now, tokens: states[moves[now.argmax(1), tokens]],
        "read": lambda self, now: now @ logits,
    }
    return type("Tabled", (RecurrentSolver,), {"tokens": symbols, "answers": answers, **methods})


def trapped(word):
    """Right, except that it misses a flip whenever the input so far ends in ``word``."""

    def after(matched, bit):
        text = word[:matched] + bit
        return max(n for n in range(len(word) + 1) if text.endswith(word[:n]))

    table = [
        [2 * (n := after(matched, bit)) + (odd ^ int(bit) ^ (n == len(word))) for bit in "01"]
        for matched in range(len(word) + 1)
        for odd in (0, 1)
    ]
    return tabled(table, [0, 1] * (len(word) + 1))
