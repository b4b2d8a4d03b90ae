"""The ``stack-rnn`` solver."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

import nsr
from nsr.plugins.neural.checkpoints import load_network
from nsr.plugins.neural.machines.drawing import draw
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import run, write
from nsr.plugins.neural.machines.proof import prove
from nsr.plugins.neural.models.stack_rnn.examples import StackRnnTrainingOptions, tokens_of
from nsr.plugins.neural.models.stack_rnn.network import (
    ARCHITECTURE,
    BLANK,
    Config,
    NetworkMachine,
    StackRnn,
)
from nsr.plugins.neural.models.stack_rnn.training import train
from nsr.plugins.neural.solver import BEYOND_TRAINING, NetworkSolver, outside, refuse_unknown

# A finite machine's stack holds a state for each token, so its answer is at most a multiple longer.
_BLANKS_A_TOKEN = 100


class StackRnnSolver(NetworkSolver):
    """Reads a problem's tokens once, left to right, and chooses an answer or writes one.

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
        self.decoding = "blanks" if BLANK in self.config.tokens else None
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
        return [self._attempt(request.problem) for request in requests]

    def prove(self, strategies: Sequence[nsr.Strategy], on_progress: Any) -> nsr.Proof | None:
        """Check the network, alone, on every expression of the task's grammar."""
        if strategies or self.grammar is None:
            return None
        proof = prove(self.machine, self._answers, self.task, self.grammar)
        texts = [" ".join(tokens) for tokens in self.config.answers]
        return replace(proof, draw=partial(draw, self.machine, self.grammar, texts))

    def _attempt(self, problem: Any) -> nsr.Attempt:
        tokens, failure = tokens_of(self.task, problem), None
        if self.decoding == "blanks":
            words, margin, is_whole = self._write(problem, tokens)
            answer = cast(nsr.Tokenizable, self.task).decode_answer(words) if is_whole else None
        else:
            number, margin = run(self.machine, tokens)
            words, answer, is_whole = self.config.answers[number], self._answers[number], True
        reply = " ".join(words)
        if answer is None:
            message = f"the network wrote '{nsr.shorten(reply)}'"
            failure = nsr.Failure("unparsed", "not-an-answer", message)
            if not is_whole:
                failure = nsr.Failure("truncated", "no-end", f"{message} and no end")
        usage = nsr.Usage(
            input_tokens=len(tokens), output_tokens=len(words) if self.decoding else 1
        )
        measures = {"length": len(tokens), "depth": self.grammar and self.grammar.depth(tokens)}
        marks = BEYOND_TRAINING if outside(measures, self.config.trained_range) else frozenset()
        details = {"read_as": re.sub(r"(?<=\W) | (?=\W)", "", " ".join(tokens))}
        return nsr.Attempt(answer, failure, reply, margin, usage, marks=marks, details=details)

    def _write(self, problem: Any, tokens: Sequence[str]) -> tuple[Sequence[str], float, bool]:
        """Give the tokens for the blanks, the least margin, and whether the blanks were enough."""
        answers, known = self.config.answers, self.task.answer_length(problem)
        blanks = _BLANKS_A_TOKEN * (len(tokens) + 1) if known is None else known + (() in answers)
        words, least = list[str](), math.inf
        for number, margin in islice(write(self.machine, tokens, BLANK), blanks):
            least = min(least, margin)
            if not answers[number]:
                return words, least, True
            words += answers[number]
        return words, least if blanks else 0.0, known is not None
