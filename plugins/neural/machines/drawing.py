"""Drawing a finite machine for Graphviz, with the states that act alike merged."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import nsr
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import POP, PUSH, Machine, State
from nsr.plugins.neural.machines.proof import MAX_CASES, Search


@dataclass
class TableMachine:
    """A ``Machine`` whose states are numbers.

    Attributes:
        actions: Each token's action, with its margin.
        steps: The state that follows each state, token and popped state that can occur.
        answers: The number of the answer in each state in which an expression can end.
        start: The first state.
    """

    actions: dict[str, tuple[int, float]]
    steps: dict[tuple[int, str, int | None], int]
    answers: dict[int, int]
    start: State = 0
    is_finite: bool = True

    @property
    def states(self) -> list[int]:
        """Every state, in order."""
        return sorted({0, *self.steps.values()})

    def step(self, state: int, token: str, popped: int | None) -> tuple[State, float]:
        """Look up the next state."""
        return self.steps[state, token, popped], math.inf

    def answer(self, state: int) -> tuple[int, float]:
        """Look up the answer."""
        return self.answers[state], math.inf


def minimize(machine: Machine, grammar: Grammar) -> TableMachine:
    """Merge states until no two that read the same tokens can be merged.

    Args:
        machine: A finite machine whose pushes and pops pair up within each rule.
        grammar: The language. What the machine would do on other input does not count.

    Returns:
        A machine that gives the same answer to every expression.
    """
    table = _tabulate(machine, grammar)
    reads: dict[int, set[str]] = {state: set() for state in table.states}
    for state, token, _ in table.steps:
        reads[state] |= {token} if table.actions[token][0] != POP else set()
    for later in table.states:
        for earlier in (states := table.states):
            can_merge = earlier < later and later in states and reads[earlier] == reads[later]
            answers = {table.answers.get(earlier), table.answers.get(later)} - {None}
            if can_merge and len(answers) < 2 and (merged := _merge(table, earlier, later)):
                table = merged
                break
    return _renamed(table, {state: n for n, state in enumerate(table.states)})


def _tabulate(machine: Machine, grammar: Grammar) -> TableMachine:
    search = Search(machine, grammar)
    for _ in search.outcomes(MAX_CASES) if search.is_balanced and machine.is_finite else ():
        pass
    if not search.is_complete:
        raise nsr.NsrError("this network is not a finite machine whose stack follows its input")
    names = {s: n for n, s in enumerate(dict.fromkeys([machine.start, *search.steps.values()]))}
    steps = {
        (names[state], token, names.get(popped)): names[after]
        for (state, token, popped), after in search.steps.items()
    }
    return TableMachine(machine.actions, steps, {names[s]: a for s, a in search.answers.items()})


def _merge(table: TableMachine, first: int, second: int) -> TableMachine | None:
    """Merge two states and all that this entails. Give None if two answers would clash."""
    names = {state: state for state in table.states}
    pairs = [(first, second)]
    while pairs:
        for pair in pairs:
            kept, dropped = sorted(names[each] for each in pair)
            if kept != dropped:
                names = {state: kept if name == dropped else name for state, name in names.items()}
        merged = _renamed(table, names)
        if any(merged.answers[names[state]] != own for state, own in table.answers.items()):
            return None
        successors = (
            (names[after], merged.steps[_key(names, *key)]) for key, after in table.steps.items()
        )
        pairs = [(one, other) for one, other in successors if one != other]
    return merged


def _renamed(table: TableMachine, names: Mapping[int, int]) -> TableMachine:
    steps = {_key(names, *key): names[after] for key, after in table.steps.items()}
    return TableMachine(table.actions, steps, {names[s]: a for s, a in table.answers.items()})


def _key(
    names: Mapping[int, int], state: int, token: str, popped: int | None
) -> tuple[int, str, int | None]:
    return names[state], token, None if popped is None else names[popped]


def draw(machine: Machine, grammar: Grammar, answers: Sequence[str]) -> str:
    """Write a minimized machine in the DOT language.

    Args:
        machine: A finite machine whose pushes and pops pair up within each rule.
        grammar: Its language.
        answers: The text of the answer that each of its numbers stands for.

    Returns:
        A graph of the steps that pop nothing, and a table for each token that pops.
    """
    table = minimize(machine, grammar)
    lines = [
        'graph [rankdir=LR, fontname="Helvetica", nodesep=0.45, ranksep=0.9, pad=0.2]',
        'node [fontname="Helvetica", shape=circle, style=filled, fillcolor="#eeeeee"]',
        'edge [fontname="Helvetica"]',
        'start [shape=plaintext, style=""]',
        "start -> 0",
    ]
    for state, number in table.answers.items():
        answer = escape(answers[number])
        lines.append(f'{state} [peripheries=2, fillcolor="#dcebf7", label=<{state}<br/>{answer}>]')
    edges = defaultdict(list)
    for (state, token, popped), after in table.steps.items():
        if popped is None:
            edges[state, after, table.actions[token][0] == PUSH].append(escape(token))
    for (state, after, pushes), tokens in edges.items():
        style = ', style=dashed, color="#d55e00", fontcolor="#d55e00"' if pushes else ""
        style += ", tailport=sw, headport=s" if pushes and state == after else ""
        label = ", ".join(tokens) + " push" * pushes
        lines.append(f"{state} -> {after} [label=< {label} >{style}]")
    popping = dict.fromkeys(token for _, token, popped in table.steps if popped is not None)
    for number, token in enumerate(popping):
        lines.append(f'pop{number} [shape=plaintext, style="", label=<{_pop_table(table, token)}>]')
    return "\n  ".join(["digraph machine {", *lines]) + "\n}"


def _pop_table(table: TableMachine, token: str) -> str:
    steps = {
        (state, popped): after
        for (state, own, popped), after in table.steps.items()
        if own == token and popped is not None
    }
    states, tops = (sorted(set(each)) for each in zip(*steps, strict=True))
    rows = [["popped:", *map(str, tops)]]
    rows += [[f"in {s}", *(str(steps.get((s, top), "")) for top in tops)] for s in states]
    title = f'<tr><td colspan="{len(tops) + 1}">The state after {escape(token)}</td></tr>'
    body = "".join(_row(row, is_heading=not number) for number, row in enumerate(rows))
    return f'<table border="0" cellborder="1" cellspacing="0" cellpadding="5">{title}{body}</table>'


def _row(cells: Sequence[str], is_heading: bool) -> str:
    shades = ("#eeeeee" if is_heading or not n else "white" for n in range(len(cells)))
    own = (f'<td bgcolor="{shade}">{cell}</td>' for shade, cell in zip(shades, cells, strict=True))
    return f"<tr>{''.join(own)}</tr>"
