"""Reading Boolean algebra, and writing answers with the same signs."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from lark import Token
from pydantic import Field

import nsr
from nsr.plugins.boolean.language.algebra.lexer import (
    BARS,
    DECLARED,
    KEYWORD,
    LETTER,
    Lexer,
    Terms,
    check_lists,
)
from nsr.plugins.boolean.language.lalr import (
    Grammar,
    GrammarError,
    check_length,
    explain_at,
    pair_brackets,
)
from nsr.plugins.boolean.language.lookalikes import Doubt, chained_gate
from nsr.plugins.boolean.language.notation import Style
from nsr.plugins.boolean.logic.formula import DONT_CARE, FALSE, TRUE, Formula, variable_of

# Names that read back when nothing stands between them.
_SHORT_NAME = re.compile(rf"{LETTER}(?:[0-9]+|[₀-₉]+|_[0-9]+|_\{{\w+\}}|(?:\[[0-9]+\])+)?")
_RUN = re.compile(rf"(?<![\\_{{])(?<!{LETTER})({LETTER}++)((?:[0-9]+|_[a-zA-Z]+)?)")
_LETTER_AS_SIGN = re.compile(r"[A-Z)'] x [A-Z(~¬]|[\w)'] [vV] [\w(~¬]|[A-Z)]\^c")
_MINTERM = re.compile(r"[mM]_?\d+")
_TEXTBOOK_PRODUCT = re.compile("A?B?C?(?:DE?)?(?:EF)?|P?Q?R?|W?X?Y?Z?", re.IGNORECASE)


class AlgebraOptions(nsr.Options):
    words: bool = Field(
        default=False, description="Read a run of letters, such as clk, as one name and no product"
    )
    guess: bool = Field(
        default=False,
        description="Read every run of letters as a product, and minterms as having the fewest "
        "variables, even where the text may mean something else",
    )


class AlgebraParser(nsr.Parser[Formula]):
    """Reads sums and products, primes and bars, and lists of minterms with don't-cares."""

    Options = AlgebraOptions
    options: AlgebraOptions

    def __init__(self, task: Any, options: Any = None) -> None:
        super().__init__(task, options)
        # A record has two answers, and each is written in the style of the same text.
        self._lex = lru_cache(maxsize=1)(lambda text: Lexer(text, words=self.options.words))

    def parse(self, text: str) -> Formula:
        check_length(text)
        lexer = self._lex(text)
        formula = _read(text, lexer)
        if not self.options.guess and (doubt := self._doubt(text, lexer, formula)):
            raise nsr.ParseError(f"{doubt[0]} (algebra.guess=true guesses)", text, doubt[1])
        return formula

    def format(self, problem: Formula) -> str:
        names = problem.variables
        if odd := [name for name in names if not re.fullmatch(DECLARED, name)]:
            raise nsr.NsrError(f"algebra cannot name '{nsr.shorten(odd[0])}'; leave out --parser")
        style = _style([], {}, "·")
        parts = (
            style.write(each, keep_grouping=True) for each in (problem, problem.dont_care) if each
        )
        is_clear = all(_SHORT_NAME.fullmatch(x) and not _MINTERM.fullmatch(x) for x in names)
        header = "" if is_clear else f"f({', '.join(names)}) = "
        return header + f" {DONT_CARE} ".join(parts)

    def dump_answer(self, answer: Formula, text: str) -> str:
        lexer = self._lex(text)
        signs = (each.value for each in lexer.tokens if each.type == "_AND")
        sign = next((each for each in signs if len(each) == 1 or each[0] == "\\"), "")
        spellings = lexer.spellings
        written = _style(lexer.tokens, spellings, sign).write(answer)
        names = (spellings.get(name, name) for name in answer.variables)
        # Side by side, o and r would be the word "or", and A and 1 the name A1.
        is_clear = all(map(_SHORT_NAME.fullmatch, names)) and not KEYWORD.search(written)
        is_clear = is_clear and {TRUE, FALSE}.isdisjoint(answer.tree.labels)
        if sign or (is_clear and not self.options.words):
            return written
        return _style(lexer.tokens, spellings, "·").write(answer)

    def load_answer(self, value: Any, text: str) -> Formula:
        try:
            return _read(str(value), Lexer(str(value), words=self.options.words, header=text))
        except nsr.ParseError as error:
            raise ValueError(error.message) from error

    def _doubt(self, text: str, lexer: Lexer, formula: Formula) -> Doubt | None:
        """Say how a text that the grammar takes may have been meant otherwise."""
        tokens = lexer.tokens
        if chain := chained_gate(tokens):
            return chain[0], tokens[chain[1]].start_pos or 0
        if lexer.declared:
            return None
        if lists := [each for each in tokens if isinstance(each.value, Terms)]:
            fix = f"list them as in f({', '.join(formula.variables) or 'A, B'}) ="
            return f"the rows depend on the number of variables; {fix}", lists[0].start_pos or 0
        if lexer.spellings and all(map(_MINTERM.fullmatch, lexer.spellings)):
            return "these may be minterms or variables; list the variables as in f(a, b) =", 0
        if sign := _LETTER_AS_SIGN.search(text):
            fix = "write + for or, · for and, and ' for not"
            return f"a letter in '{sign[0]}' may be an operator; {fix}", sign.start() + 2
        if not self.options.words and (word := _word(text, tokens)):
            fix = "set algebra.words=true for whole names, or list the variables as in f(a, Cin) ="
            return f"{nsr.shorten(word[0], 30)} may be one name or a product; {fix}", word.start()
        return None


def _read(text: str, lexer: Lexer) -> Formula:
    tokens = lexer.tokens
    pair_brackets(text, ((each.value, each.start_pos or 0) for each in tokens))
    try:
        postfix = _GRAMMAR.postfix(tokens)
    except GrammarError as error:
        raise explain_at(text, tokens, error) from None
    if (name := lexer.function) and len(name) > 1 and set(name) <= lexer.spellings.keys():
        raise nsr.ParseError("this is an equation; give one side of it", text, text.index("="))

    names: Sequence[str] = ()
    if lists := [each for each in tokens if isinstance(each.value, Terms)]:
        free = lists[-1].value if lists[-1].type == "FREE_TERMS" else None
        if lexer.spellings and not lexer.declared:
            message = "a list of terms needs the variables in order; begin with f(a, b, c) ="
            raise nsr.ParseError(message, text, lists[0].start_pos or 0)
        terms = [each.value for each in lists if each.type == "TERMS"]
        names = check_lists(text, terms, free, lexer.declared)

    parts: list[list[str]] = [[]]
    for each in postfix:
        if each is None:
            parts.append([])
        else:
            parts[-1] += each.postfix(names) if isinstance(each, Terms) else (each,)
    formula, *dont_care = map(Formula.from_postfix, parts)
    return replace(formula, dont_care=dont_care[0]) if dont_care else formula


def _word(text: str, tokens: Sequence[Token]) -> re.Match[str] | None:
    """Find a run of letters that looks more like a name than a product."""
    letters = {each.start_pos for each in tokens if each.type == "NAME" and len(each.value) == 1}
    runs = {match[1]: match for match in _RUN.finditer(text) if match.start() in letters}
    uses = Counter(letter for run in runs for letter in set(run))
    has_signs = any(each.type == "_AND" for each in tokens)
    for run, match in runs.items():
        if _TEXTBOOK_PRODUCT.fullmatch(run) and not (match[2] or run.istitle()):
            continue
        has_own_letters = sum(uses[letter] == 1 for letter in run) * 2 >= len(run) > 1
        is_jumbled = len(run) > 2 and sorted(run) not in (list(run), list(reversed(run)))
        is_capitalized = len(run) > 2 and run.istitle()
        is_numbered = len(run) > 1 and match[2]
        if is_capitalized or is_numbered or has_own_letters + is_jumbled + has_signs >= 2:
            return match
    return None


def _style(tokens: Sequence[Token], spellings: Mapping[str, str], sign: str) -> Style:
    """Negate as the text first does."""
    negations = (each for each in tokens if each.type in ("_NOT", "_PRIME"))
    mark = next((each.value for each in negations if not each.value.isalpha()), "'")
    is_prefix = mark in ("~", "!", "¬")

    def leaf(label: str, is_negated: bool) -> str:
        if label in (TRUE, FALSE):
            return "1" if label == TRUE else "0"
        name = spellings.get(variable_of(label), variable_of(label))
        if label == variable_of(label):
            return name
        if mark in BARS:
            return name[0] + BARS[0] + name[1:] if _SHORT_NAME.fullmatch(name) else name + BARS[0]
        if mark[0] == "\\":
            return f"{mark}{{{name}}}"
        return mark + name if is_prefix else name + mark

    negation = (mark, "") if is_prefix else ("", "'")
    conjunction = f" {sign} " if sign[:1] == "\\" else sign
    return Style(leaf, conjunction, " + ", negation, brackets_products=False)


class _AlgebraGrammar(Grammar):
    def terms(self, children: list[Token]) -> None:
        self.labels.append(children[0].value)


_GRAMMAR = _AlgebraGrammar(Path(__file__).with_name("grammar.lark"))
