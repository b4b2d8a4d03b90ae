"""The ``stack-rnn`` solver."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import nsr
from nsr.plugins.neural.checkpoints import load_network
from nsr.plugins.neural.machines.drawing import draw
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import run
from nsr.plugins.neural.machines.proof import prove
from nsr.plugins.neural.models.stack_rnn.examples import StackRnnTrainingOptions, tokens_of
from nsr.plugins.neural.models.stack_rnn.network import (
    ARCHITECTURE,
    Config,
    NetworkMachine,
    StackRnn,
)
from nsr.plugins.neural.models.stack_rnn.training import train
from nsr.plugins.neural.solver import BEYOND_TRAINING, NetworkSolver, outside, refuse_unknown


class StackRnnSolver(NetworkSolver):
    """Reads a problem's tokens once, left to right, and chooses an answer.

    Attributes:
        config: What the checkpoint says about the network.
        machine: The network's computation, which ``solve`` and ``prove`` share.
        grammar: The task's grammar, if it has one.
    """

    TrainingOptions = StackRnnTrainingOptions
    needs = (nsr.Tokenizable,)
    command_name = "stack-rnn"
    deterministic = True

    def load(self, checkpoint: Path) -> None:
        """Read the network. It is so small that it always answers on the CPU."""
        network, self.config = load_network(
            checkpoint, ARCHITECTURE, self.task.name, Config, StackRnn
        )
        self.machine = NetworkMachine(network, self.config)
        self.device = "cpu"
        self.trained_range = self.config.trained_range
        decode = cast(nsr.Tokenizable, self.task).decode_answer
        self._answers = [decode(tokens) for tokens in self.config.answers]
        task = self.task
        self.grammar = Grammar(task.grammar()) if isinstance(task, nsr.Grammatical) else None

    @classmethod
    def train(
        cls, task: Any, options: StackRnnTrainingOptions, job: nsr.TrainingJob
    ) -> dict[str, Any]:
        """Train a network from random weights."""
        return train(task, options, job)

    @classmethod
    def training_source(cls, task: Any, options: Any) -> Literal["generated", "domain"] | None:
        """Say whether the task's generator is used. Like its domain, its grammar ignores it."""
        return "generated" if options.source(task) == "generated" else "domain"

    def refusal(self, problem: Any) -> nsr.Refusal | None:
        """Refuse a problem with a token that the network never met."""
        return refuse_unknown(tokens_of(self.task, problem), frozenset(self.config.tokens))

    def solve(self, requests: Sequence[nsr.Request]) -> list[nsr.Attempt]:
        """Run the network on each problem's tokens."""
        return [self._attempt(tokens_of(self.task, request.problem)) for request in requests]

    def prove(self, strategies: Sequence[nsr.Strategy], on_progress: Any) -> nsr.Proof | None:
        """Check the network, alone, on every expression of the task's grammar."""
        if strategies or self.grammar is None:
            return None
        proof = prove(self.machine, self._answers, self.task, self.grammar)
        texts = [" ".join(tokens) for tokens in self.config.answers]
        return replace(proof, draw=partial(draw, self.machine, self.grammar, texts))

    def _attempt(self, tokens: Sequence[str]) -> nsr.Attempt:
        number, margin = run(self.machine, tokens)
        answer, reply = self._answers[number], " ".join(self.config.answers[number])
        failure = None
        if answer is None:
            failure = nsr.Failure("unparsed", "not-an-answer", f"the network chose '{reply}'")
        usage = nsr.Usage(input_tokens=len(tokens), output_tokens=1)
        measures = {"length": len(tokens), "depth": self.grammar and self.grammar.depth(tokens)}
        marks = BEYOND_TRAINING if outside(measures, self.config.trained_range) else frozenset()
        details = {"read_as": re.sub(r"(?<=\W) | (?=\W)", "", " ".join(tokens))}
        return nsr.Attempt(answer, failure, reply, margin, usage, marks=marks, details=details)
