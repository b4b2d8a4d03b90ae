"""The training labels, checked against an evaluator that shares no code with them."""

import numpy as np
import pytest

import nsr
from boolean_oracle import value_of
from nsr.plugins.boolean.solvers.rewriter import steps
from nsr.plugins.boolean.solvers.rewriter.network import IDS, LONGEST, RenamingEncoding
from nsr.plugins.neural import EOS, EQUALS

WORDS = {number: token for token, number in IDS.items()}
OPERATORS = {"&": "and", "|": "or", "^": "xor", "->": "implies", "<->": "iff"}
ROWS = [{name: bool(row >> i & 1) for i, name in enumerate("abcd")} for row in range(16)]


def words(row):
    return [WORDS[token] for token in row if token in WORDS]


def stacks(backwards):
    """Give the waiting subformulas after each token."""
    stack = []
    for word in backwards:
        if word in OPERATORS:
            stack.append((OPERATORS[word], stack.pop(), stack.pop()))
        elif word[0] == "~":
            stack.append(("not", word[1:] or stack.pop()))
        else:
            stack.append({"true": True, "false": False}.get(word, word))
        yield list(stack)


def table(tree):
    return sum(value_of(tree, row) << number for number, row in enumerate(ROWS))


@pytest.fixture(scope="module")
def drawn():
    parity = [[IDS["^"], 0x6996, 0x9669], [IDS["&"], 0x6996, 0xFFFF]]
    rng = np.random.default_rng(0)
    return np.concatenate((parity, steps.draw(rng, 200, 4), steps.draw_read_once(rng, 40)))


def test_answers_are_equivalent_and_shortest(drawn):
    pipeline = nsr.compose("boolean")
    encoding, frame = RenamingEncoding(pipeline.task), pipeline.parser.parse("a & b & c & d")
    for question, answer in zip(steps.questions(drawn), steps.answers(drawn), strict=True):
        (*_, [asked]), (*_, [written]) = stacks(words(question)), stacks(words(answer)[::-1])
        assert table(asked) == table(written)
        assert answer[len(words(answer))] == EOS
        problem = encoding.decode_answer(frame, words(question)[::-1])
        formula = encoding.decode_answer(frame, words(answer))
        assert pipeline.task.grade(problem, formula).details["minimal"]
        # The solver would put this very question. `~` on a variable is one literal there.
        if words(question) != ["a", "~"]:
            assert encoding.encode_problem(problem) == words(question)
    assert steps.answers(drawn).shape[1] == LONGEST + 1


def test_tables_are_those_of_the_waiting_subformulas(drawn):
    questions = steps.questions(drawn)
    for question, slots in zip(questions, steps.operand_tables(questions), strict=True):
        *before, last = ([table(tree) for tree in stack] for stack in stacks(words(question)))
        found = [[each for each in token if each >= 0] for token in slots]
        end = list(question).index(EQUALS)
        assert found == [*before, [], last, *[[]] * (len(question) - end - 1)]


def test_held_out_steps_are_never_drawn_for_training():
    rng = np.random.default_rng(1)
    held_out = set(map(tuple, steps.draw(rng, 500, 4, held_out=True)))
    assert len(held_out) > 400
    assert held_out.isdisjoint(map(tuple, steps.draw(rng, 50_000, 4)))
    assert not steps.is_held_out(steps.draw_read_once(rng, 2000)).any()
    assert not steps.is_held_out(steps.every_step(3)).any()
