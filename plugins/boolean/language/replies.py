"""Reading the formula that a language model gives as its answer."""

import itertools
import re
from contextlib import suppress

import nsr
from nsr.plugins.boolean.language.algebra.parser import AlgebraOptions, AlgebraParser
from nsr.plugins.boolean.language.code.parser import CodeParser
from nsr.plugins.boolean.language.parser import parse_formula
from nsr.plugins.boolean.logic.formula import (
    ARITIES,
    FALSE,
    IFF,
    IMPLIES,
    NOT,
    TRUE,
    Formula,
    variable_of,
)

_EQUALS = r"(?<![<=!])==?(?![>=]|[^⟨⟩]{0,500}⟩)|,? (?:which )?(?:simplifies to|reduces to|equals)\b"
_EQUIVALENT = r"≡|\\equiv\b"
# Where an answer runs on into prose.
_LINE_END = re.compile(r"\n(?!\s{0,20}(?:[&|∧∨=≡→⇒]|[-=]>|\\[a-z]|(?:and|or)\b))")
_CLAUSE_END = re.compile(
    r"[.!]\s|[,;]? (?:because|since|which(?! simplifies| reduces| equals)|as|by|so)\b"
)
_ENDS = {"tagged": [_CLAUSE_END], "marked": [_LINE_END, _CLAUSE_END], "bare": []}
_NOTE = re.compile(r" \([A-Za-z][A-Za-z' ]{4,60}\)\s*$")
_LIST_ITEM = re.compile(r"\d+[.)]\s")
_VARIABLE = re.compile(r"\w_?\d*")
_ALGEBRA = re.compile(r"[+·*']|\\(?:cdot|times)\b|\A\W*[A-Z]{2,}\W*\Z|\w\\(?:overline|bar)\b")
_NOT_ALGEBRA = re.compile(r"[&|]")
_CONSTANTS = {"T": TRUE, "F": FALSE}


def read_formula(problem: Formula, text: str, form: str) -> Formula | None:
    """A variable that the problem lacks is a wrong answer between tags, and prose elsewhere."""
    if _LIST_ITEM.match(text):  # Its number is no truth value.
        return None
    sides = _EQUALS if IFF in problem.tree.labels else f"{_EQUALS}|{_EQUIVALENT}"
    beginnings = [text.removeprefix("- ")]
    for end in _ENDS[form]:
        beginnings.append(end.split(beginnings[-1], maxsplit=1)[0].rstrip(" .*"))
    for each in dict.fromkeys(beginnings):
        if answer := _condition(problem, each):
            return answer
        *before, last = (
            _formula(problem, side) or _formula(problem, _NOTE.sub("", side))
            for side in re.split(sides, each)
        )
        if last and all(before):
            if len(before) == 1 and before[0] and _is_operand(problem, before[0]):
                last = Formula.from_postfix([*before[0].tree.labels, *last.tree.labels, IFF])
            answer = _in_own_names(problem, _after_arrow(problem, last))
            foreign = set(answer.variables).difference(problem.variables)
            if not foreign or (form == "tagged" and all(map(_VARIABLE.fullmatch, foreign))):
                return answer
    return None


def _is_operand(problem: Formula, side: Formula) -> bool:
    """In ``a = b`` the sign is an operator, since no chain of steps starts from a variable."""
    is_own = len(side.tree) == 1 and set(problem.variables).intersection(side.variables)
    return bool(is_own) and len(problem.variables) > 1


def _condition(problem: Formula, text: str) -> Formula | None:
    """Read source code, if the problem has atoms such as ``n > 0`` and the text has no others."""
    if not all(map(str.isidentifier, problem.variables)):
        with suppress(ValueError):
            formula = CodeParser(None).load_answer(text, text)
            if set(formula.variables) <= set(problem.variables):
                return formula
    return None


def _formula(problem: Formula, text: str) -> Formula | None:
    """Read algebra where it shows and uses only the problem's names, and else the usual signs."""
    if _ALGEBRA.search(text) and not _NOT_ALGEBRA.search(text):
        with suppress(ValueError):
            words = not all(map(_VARIABLE.fullmatch, problem.variables))
            formula = AlgebraParser(None, AlgebraOptions(words=words)).load_answer(text, "")
            if set(_in_own_names(problem, formula).variables) <= set(problem.variables):
                return formula
    try:
        return parse_formula(text)
    except nsr.ParseError:
        return None


def _after_arrow(problem: Formula, answer: Formula) -> Formula:
    """In ``problem -> result`` the arrow means "becomes"."""
    labels, own = answer.tree.labels, problem.tree.labels
    rest = labels[len(own) : -1]
    operands = itertools.accumulate(1 - ARITIES.get(label, 0) for label in rest)
    is_one_tree = min(operands, default=0) == 1
    if labels[-1] in (IMPLIES, IFF) and labels[: len(own)] == own and is_one_tree:
        return Formula.from_postfix(rest)
    return answer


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
