"""Helpers for tests, among them a Boolean oracle that shares no code with nsr."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
NSR = [str(Path(sys.executable).with_name("nsr"))]

TINY = {
    "transformer.layers": 1,
    "transformer.heads": 2,
    "transformer.width": 16,
    "transformer.context": 40,
    "transformer.height": 2,
    "transformer.batch": 16,
}


def shared(name):
    """Give the path of a public data file, or skip the test."""
    path = Path(os.environ.get("NSR_SHARED", ROOT.parent / "shared")) / name
    if not path.exists():
        pytest.skip(f"{name} is not in ../shared or $NSR_SHARED")
    return path


def shared_cases(task):
    rows = json_lines(shared("cases.jsonl").read_text(encoding="utf-8"))
    return [row for row in rows if row["task"] == task]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def flags(options):
    return [part for name, value in options.items() for part in ("-o", f"{name}={value}")]


def run_nsr(*arguments, **options):
    """Run the installed command in a process of its own."""
    command = [*NSR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def word(value):
    return "true" if value else "false"


_WORDS = {
    True: ["true", "True", "TRUE", "1", "⊤"],
    False: ["false", "False", "fAlSe", "0", "⊥"],
    "not": ["~", "!", "¬", "not ", "NOT "],
    "and": ["&", " && ", " and ", " And ", "∧"],
    "or": ["|", " || ", " or ", " OR ", "∨"],
}
_BINDING = {"or": 1, "and": 2, "not": 3}

closed_trees = st.recursive(
    st.booleans(),
    lambda parts: (
        st.tuples(st.just("not"), parts) | st.tuples(st.sampled_from(["and", "or"]), parts, parts)
    ),
    max_leaves=25,
)


def value_of(tree):
    if isinstance(tree, bool):
        return tree
    values = [value_of(child) for child in tree[1:]]
    return {"not": not values[0], "and": all(values), "or": any(values)}[tree[0]]


def typed(tree, rng, binding=0):
    """Write a tree as a person might: mixed spellings, and few brackets beyond the needed ones."""
    if isinstance(tree, bool):
        text, own = rng.choice(_WORDS[tree]), 4
    else:
        operator, own = rng.choice(_WORDS[tree[0]]), _BINDING[tree[0]]
        parts = [typed(child, rng, own + i) for i, child in enumerate(tree[1:])]
        text = operator + parts[0] if len(parts) == 1 else operator.join(parts)
    if own < binding or rng.random() < 0.15:
        return rng.choice(["({})", "[ {} ]"]).format(text)
    return text


@st.composite
def closed_expressions(draw):
    """Give a text and its value."""
    tree = draw(closed_trees)
    return typed(tree, draw(st.randoms(use_true_random=True))), value_of(tree)
