"""Reading the formula that a language model gives as its answer."""

import re
from collections.abc import Iterator

import nsr
from nsr.plugins.boolean.formula import ARITIES, FALSE, IFF, NOT, TRUE, Formula, variable_of
from nsr.plugins.boolean.parser import parse_formula

_EQUALS = r"(?<![<=!])==?(?![>=])"
_EQUIVALENT = r"≡|\\equiv\b"
# Where an answer runs on into prose.
_ENDS = (
    re.compile(r"\n(?!\s?[&|∧∨])"),
    re.compile(
        r"[.!](?:\s|$)|[,;]? (?:because|since|which|as|by|so)\b| \((?:by|since|because)\b|[✓✅]"
    ),
)
_VARIABLE = re.compile(r"\w_?\d*")
_CONSTANTS = {"T": TRUE, "F": FALSE}


def read_formula(problem: Formula, text: str, tagged: bool) -> Formula | None:
    """A variable that the problem lacks is a wrong answer between tags, and prose elsewhere."""
    for part in _readings(problem, text, tagged):
        try:
            answer = _in_own_names(problem, parse_formula(part))
        except nsr.ParseError:
            continue
        foreign = set(answer.variables).difference(problem.variables)
        if not foreign or (tagged and all(map(_VARIABLE.fullmatch, foreign))):
            return answer
    return None


def _readings(problem: Formula, text: str, tagged: bool) -> Iterator[str]:
    """Give the last side of an equation: of the whole text, and then of its beginning."""
    sides = _EQUALS if IFF in problem.tree.labels else f"{_EQUALS}|{_EQUIVALENT}"
    beginnings = [text]
    for end in _ENDS[tagged:]:
        beginnings.append(end.split(beginnings[-1], maxsplit=1)[0].rstrip(" .*"))
    for each in dict.fromkeys(beginnings):
        *before, last = re.split(sides, each)
        if all(map(_is_formula, before)):
            yield last


def _is_formula(text: str) -> bool:
    try:
        return bool(parse_formula(text))
    except nsr.ParseError:
        return False


def _in_own_names(problem: Formula, answer: Formula) -> Formula:
    """LaTeX writes ``p1`` as ``p_1``, and a truth value as ``T``."""
    known = {name.replace("_", ""): name for name in problem.variables}
    labels = []
    for label in answer.tree.labels:
        if label in ARITIES or (name := variable_of(label)) in problem.variables:
            labels.append(label)
        else:
            own = known.get(name.replace("_", "")) or _CONSTANTS.get(name, name)
            labels += [own, NOT] if label != name else [own]
    return Formula.from_postfix(labels)
