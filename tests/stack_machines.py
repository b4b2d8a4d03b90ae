"""Boolean networks whose weights are written from a table, and a brute-force oracle for them."""

import itertools
from functools import cache

import torch

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint, Header
from nsr.plugins.neural.machines.machine import KEEP, POP, PUSH
from nsr.plugins.neural.models.stack_rnn.network import ARCHITECTURE, Config, StackRnn

TOKENS = ("true", "false", "~", "&", "|", "(", ")")
START = (False, True, False, 0)


def right_table(deepest=0):
    """A state is (an earlier term is true, this term is, a ~ is pending, depth up to a cap)."""
    flags = list(itertools.product((False, True), repeat=3))
    table = {}
    for (some, every, flip), depth in itertools.product(flags, range(deepest + 1)):
        state = (some, every, flip, depth)
        table[state, "true", None] = (some, every and not flip, False, depth)
        table[state, "false", None] = (some, every and flip, False, depth)
        table[state, "~", None] = (some, every, not flip, depth)
        table[state, "&", None] = state
        table[state, "|", None] = (some or every, True, False, depth)
        table[state, "(", None] = (False, True, False, min(depth + 1, deepest))
        outer_depths = {max(depth - 1, 0), depth} if depth == deepest else {max(depth - 1, 0)}
        for outer, below in itertools.product(flags, outer_depths):
            term = outer[1] and (some or every) != outer[2]
            table[state, ")", (*outer, below)] = (outer[0], term, False, below)
    return table


def config(width, hidden, states):
    answers = (("false",), ("true",))
    return Config(
        tokens=TOKENS, answers=answers, cell="relu", width=width, hidden=hidden, states=states
    )


@torch.no_grad()
def network_of(table):
    """Give each transition a hidden unit that fires for it alone."""
    states = sorted({state for state, _, _ in table})
    bits = len(states).bit_length()
    code = {
        state: [
            1.0 if bit else -1.0 for bit in (any(state[:2]), *(n >> i & 1 for i in range(bits)))
        ]
        for n, state in enumerate(states)
    }
    shape = config(bits + 1, len(table), len(states))
    network, nothing = StackRnn(shape), [0.0] * shape.width
    network.read.weight[:] = torch.tensor([code[s] + code.get(p, nothing) for s, _, p in table])
    needed = network.read.weight.abs().sum(1)
    is_own = torch.tensor([[token == own for _, own, _ in table] for token in TOKENS])
    network.embedding[:] = torch.where(is_own, 1 - needed, -100)
    network.write.weight[:] = 5 * torch.tensor([code[after] for after in table.values()]).T
    for each in (network.write.bias, network.answer.weight, network.answer.bias):
        each.zero_()
    network.answer.weight[1, 0] = 1
    network.codes[:] = torch.tensor(list(code.values()))
    network.start[:] = torch.tensor(code[START])
    network.rounds.fill_(True)
    set_actions(network)
    return network, shape


@torch.no_grad()
def set_actions(network, pushes=("(",), pops=(")",)):
    chosen = [PUSH if each in pushes else POP if each in pops else KEEP for each in TOKENS]
    network.actions[:] = torch.eye(3)[chosen]


def saved(network, shape, folder):
    """Write a checkpoint, and give the options that load it."""
    header = Header(
        architecture=ARCHITECTURE, task="boolean", config=shape.model_dump(), recipe={}, steps=0
    )
    Checkpoint(header, network.state_dict()).save(path := folder / "network.safetensors")
    return {"stack-rnn.checkpoint": path}


def pipeline_of(network, shape, folder):
    return nsr.compose("boolean", solver="stack-rnn", options=saved(network, shape, folder))


def value_of(tokens):
    """Python's own operators have the same precedence."""
    words = {"true": "True", "false": "False", "~": "not", "&": "and", "|": "or"}
    return eval(" ".join(words.get(token, token) for token in tokens))


@cache
def expressions(longest):
    """List every expression, shortest first, with its value. It uses no grammar of nsr's."""
    found, prefixes = [], [((), 0)]
    for _ in range(longest):
        longer = []
        for tokens, depth in prefixes:
            has_operand = tokens[-1:] in (("true",), ("false",), (")",))
            allowed = ("&", "|", ")")[: 3 if depth else 2] if has_operand else (*TOKENS[:3], "(")
            longer += [((*tokens, t), depth + (t == "(") - (t == ")")) for t in allowed]
        prefixes = longer
        found += [t for t, depth in prefixes if not depth and t[-1] in ("true", "false", ")")]
    return [(tokens, value_of(tokens)) for tokens in found]
