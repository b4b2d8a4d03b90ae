"""Random Boolean expressions and their brute-force values. It shares no code with nsr."""

import itertools
import re

from hypothesis import strategies as st

_WORDS = {
    True: ["true", "True", "TRUE", "1", "⊤", r"\text{true}", r"\top "],
    False: ["false", "False", "fAlSe", "0", "⊥", r"\mathrm{False}"],
    "not": ["~", "!", "¬", "not ", "NOT ", r"\neg ", r"\lnot\,"],
    "and": ["&", " && ", " and ", " And ", "∧", r"\land ", r"\&", r" \And ", r"\wedge "],
    "xor": ["^", " xor ", " XOR ", "⊕", r"\oplus "],
    "or": ["|", " || ", " or ", " OR ", "∨", r"\lor ", r"\mid ", r"\ \vee\ "],
    "implies": [" -> ", " => ", "=>", "→", r"\Rightarrow "],
    "iff": ["<->", " <=> ", "↔", r"\iff "],
}
# A text with signs of both groups looks like code, and is refused.
_CLASHING = ({"&", "|", "^", " -> "}, {" && ", " || ", " and ", "not "})
_BINDING = {"iff": 1, "implies": 2, "or": 3, "xor": 4, "and": 5, "not": 6}
_MEANING = {
    "not": lambda a: not a,
    "and": lambda a, b: a and b,
    "xor": lambda a, b: a != b,
    "or": lambda a, b: a or b,
    "implies": lambda a, b: b or not a,
    "iff": lambda a, b: a == b,
}
PLAIN = ("and", "or")
EVERY = (*PLAIN, "xor", "implies", "iff")


def random_tree(rng, leaves, names=(), operators=EVERY):
    if leaves == 1:
        tree = rng.choice(names) if names and rng.random() < 0.9 else rng.random() < 0.5
    else:
        left = rng.randint(1, leaves - 1)
        parts = (random_tree(rng, each, names, operators) for each in (left, leaves - left))
        tree = (rng.choice(operators), *parts)
    while rng.random() < 0.2:
        tree = ("not", tree)
    return tree


def value_of(tree, values=None):
    if isinstance(tree, tuple):
        return _MEANING[tree[0]](*(value_of(child, values) for child in tree[1:]))
    return tree if isinstance(tree, bool) else values[tree]


def typed(tree, rng, binding=0, unused=None):
    """Write a tree as a person might: mixed spellings, and few brackets beyond the needed ones."""
    unused = unused or rng.choice(_CLASHING)
    if isinstance(tree, tuple):
        spellings = [word for word in _WORDS[tree[0]] if word not in unused]
        operator, own = rng.choice(spellings), _BINDING[tree[0]]
        extra = (1, 0) if tree[0] == "implies" else (0, 1)
        parts = [typed(child, rng, own + extra[i], unused) for i, child in enumerate(tree[1:])]
        text = operator + parts[0] if len(parts) == 1 else operator.join(parts)
    else:
        text, own = rng.choice(_WORDS[tree]) if isinstance(tree, bool) else tree, 7
    if own < binding or rng.random() < 0.15:
        return rng.choice(["({})", "[ {} ]", r"\left({}\right)"]).format(text)
    return text


def assignments(names):
    rows = itertools.product((False, True), repeat=len(names))
    return [dict(zip(names, row, strict=True)) for row in rows]


def read_plain(text):
    """Read an answer over ``~ & |`` by recursive descent."""
    tokens = [*re.findall(r"\w+|\S", text), "end"][::-1]

    def run(symbol, name, operand):
        tree = operand()
        while tokens[-1] == symbol:
            tokens.pop()
            tree = (name, tree, operand())
        return tree

    def whole():
        return run("|", "or", lambda: run("&", "and", operand))

    def operand():
        if (token := tokens.pop()) == "~":
            return ("not", operand())
        if token == "(":
            tree = whole()
            assert tokens.pop() == ")"
            return tree
        assert token.isidentifier()
        return {"true": True, "false": False}.get(token, token)

    tree = whole()
    assert tokens == ["end"]
    return tree


def values_of(tree, names):
    return [value_of(tree, row) for row in assignments(names)]


def literals_in(text):
    return sum(name not in ("true", "false") for name in re.findall(r"\w+", text))


@st.composite
def expressions(draw, names=(), operators=EVERY, leaves=25):
    """Give a text and its tree."""
    rng = draw(st.randoms(use_true_random=True))
    tree = random_tree(rng, rng.randint(1, leaves), names, operators)
    return typed(tree, rng), tree


def closed_expressions(operators=EVERY):
    """Give a text and its value."""
    return expressions((), operators).map(lambda case: (case[0], value_of(case[1])))
