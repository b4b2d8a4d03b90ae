"""From the words of a condition to the terminals of its grammar."""

import re
from collections.abc import Sequence

from lark import Token

from nsr import ParseError, shorten
from nsr.plugins.boolean.language.code.atoms import DOTS, Word
from nsr.plugins.boolean.language.lalr import pair_brackets, placed
from nsr.plugins.boolean.logic.formula import FALSE, TRUE

CONSTANTS = dict.fromkeys(("true", "True", "TRUE", "1"), TRUE)
CONSTANTS |= dict.fromkeys(("false", "False", "FALSE", "0"), FALSE)


def _table(**spellings: str) -> dict[str, str]:
    return {word: terminal for terminal, words in spellings.items() for word in words.split()}


_AFTER_OPERAND = _table(
    _OR="|| or",
    _AND="&& and",
    EQUALITY="== != === !== in is",
    ORDER="< <= > >= <=> instanceof",
    BITWISE="& | ^",
    OPERATOR="+ - * / % ** // << >> >>> @",
    DOT=" ".join(DOTS),
    QUESTION="?",
    COLON=":",
    COALESCE="??",
    IF="if",
    ELSE="else",
    RPAR=")",
)
_BEFORE_OPERAND = _table(NOT="not", BANG="!", PREFIX="- + ~ * & ** ::", LPAR="(")
_ENDS_OPERAND = {"CONSTANT", "NAME", "LITERAL", "ENCLOSED", "RPAR", "TYPE_TEST"}
_PREFIX_WORDS = {"await", "new", "sizeof", "typeof", "void"}
_STATEMENTS = {"if", "elif", "while", "return", "assert"}
_CHANGES = re.compile(r"\+\+|--|(?:[-+*/%&|^@:?]+|<<|>>>?)=")
# Round brackets that hold one of these are a tuple, a generator or a function.
_NOT_A_GROUP = {",", "for", "=>"}
_RIVALS = {
    **dict.fromkeys(("&&", "||"), ("and", "or", "not")),
    **dict.fromkeys(("and", "or"), ("&&", "||")),
    "not": ("&&", "||", "!"),
    "!": ("not",),
}
# What can both follow template arguments and start the right side of a comparison.
_AFTER_TEMPLATE = {"::", "(", "[", "{", "-", "+", "*", "&"}

# These match a text's shape, which has one character for each word: n for a name.
_SHAPES = {">>": "»", ">>>": "»", "::": "."} | dict.fromkeys(("AND", "OR", "XOR", "NOT"), "k")
_SHAPES |= dict.fromkeys(_PREFIX_WORDS - {"void"}, "p")
_TYPE_ARGUMENTS = r"<[n.,?<>»\[\]*]{0,60}?[>»]"
_TYPE = rf"n(?:\.n)*+(?:{_TYPE_ARGUMENTS})?(?:\[\])*"
_CAST = re.compile(rf"\({_TYPE}\)(?=[nlp])|\(n(?:n++\**+|\*++)\)")
_TYPE_TEST = re.compile(rf"k{_TYPE}n?(?=[k)?:&|]|$)")
_GENERIC = re.compile(r"n<[n.,?<\[\]*]{0,60}[>»]{1,3}(?=[(.])")


def condition_of(words: list[Word]) -> tuple[list[Word], str | None]:
    """Drop what surrounds a pasted condition, as in ``} else if (a) {``. Give its keyword too."""
    start = 0
    for optional in ("}", "else"):
        start += start < len(words) and words[start].text == optional
    is_statement = start + 1 < len(words) and words[start].text in _STATEMENTS
    rest = words[start + 1 :] if is_statement else words
    has_end = rest and rest[-1].text in ("{", ":", ";")
    return rest[:-1] if has_end else rest, words[start].text if is_statement else None


def terminals(text: str, words: Sequence[Word], *, is_statement: bool) -> list[Token]:
    """Give tokens whose values are the ranges of words that they cover."""
    for word in words:
        if word.kind == "sign" and _CHANGES.fullmatch(word.text):
            raise _side_effect(text, word)
    finder = _Finder(text, words, is_statement=is_statement)
    tokens: list[Token] = []
    index, follows_operand = 0, False
    while index < len(words):
        terminal, end = finder.operator(index) if follows_operand else finder.operand(index)
        tokens.append(placed(terminal, range(index, end), words[index].start, words[end - 1].end))
        index = end
        follows_operand = terminal in _ENDS_OPERAND
    _refuse_mixed_languages(text, words, tokens)
    _refuse_logic_in_templates(text, words, tokens)
    return tokens


def _refuse_mixed_languages(text: str, words: Sequence[Word], tokens: Sequence[Token]) -> None:
    used: set[str] = set()
    for token in tokens:
        word = words[token.value[0]]
        if token.type in ("_AND", "_OR", "NOT", "BANG"):
            if rivals := used.intersection(_RIVALS[word.text]):
                message = (
                    f"languages disagree on whether '{word.text}' or '{min(rivals)}' comes first; "
                    "write only && || !, or only and, or, not"
                )
                raise ParseError(message, text, word.start)
            used.add(word.text)
        elif word.text == "->" and all(_spaces(text, word)):
            message = "'->' may be a lambda or an implication; write a member without spaces"
            raise ParseError(message, text, word.start)


def _refuse_logic_in_templates(text: str, words: Sequence[Word], tokens: Sequence[Token]) -> None:
    """``f<a && b>(c)`` is one call in C++, and two comparisons anywhere else."""
    # For each open group: every "<" that may open template arguments, and the last && or ||.
    openers: list[list[Word]] = [[]]
    joints = [-1]
    for before, token, after in zip([*tokens[:1], *tokens], tokens, tokens[1:], strict=False):
        word, following = words[token.value[0]], words[after.value[0]].text
        spaces = _spaces(text, word)
        if token.type in ("_AND", "_OR"):
            joints[-1] = word.start
        elif token.type == "LPAR":
            openers.append([])
            joints.append(-1)
        elif token.type == "RPAR":
            del openers[-1], joints[-1]
        elif word.text == "<" and before.type == "NAME":
            if not (all(spaces) and openers[-1] and not all(_spaces(text, openers[-1][-1]))):
                openers[-1].append(word)
        elif word.text in (">", ">>", ">>>") and openers[-1] and following in _AFTER_TEMPLATE:
            opener = openers[-1][-len(word.text) :][0]
            del openers[-1][-len(word.text) :]
            is_sign = following in "-+*&" and (spaces[0] or not spaces[1])
            compares = following != "::" and (is_sign or all(spaces + _spaces(text, opener)))
            if opener.start < joints[-1] and not compares:
                message = (
                    "'<' may open template arguments that hold && or ||; put round brackets "
                    "around each such argument, or around each comparison"
                )
                raise ParseError(message, text, opener.start)


def _spaces(text: str, word: Word) -> tuple[bool, bool]:
    return text[word.start - 1 : word.start].isspace(), text[word.end : word.end + 1].isspace()


class _Finder:
    """Finds the terminal that starts at a word, and the index of the word after it."""

    def __init__(self, text: str, words: Sequence[Word], *, is_statement: bool) -> None:
        self._text, self._words = text, words
        self._is_statement = is_statement
        self._closers = pair_brackets(text, ((word.text, word.start) for word in words))
        self._shape = "".join(map(_shape, words))

    def operand(self, index: int) -> tuple[str, int]:
        word = self._words[index]
        is_member = index > 0 and self._words[index - 1].text in DOTS
        # In "if (ready) run();" the brackets are no cast.
        if (index or not self._is_statement) and (cast := _CAST.match(self._shape, index)):
            return "PREFIX", cast.end()
        if index in self._closers and (is_member or not self._is_group(index)):
            return "ENCLOSED", self._closers[index] + 1
        if word.text in CONSTANTS and not is_member:
            return "CONSTANT", index + 1
        if word.text in _PREFIX_WORDS and self._shape.startswith(("n", "l", "p"), index + 1):
            return "PREFIX", index + 1
        if word.kind == "name":
            self._check_name(word)
            return "NAME", self._end_of_name(index)
        if word.kind == "literal":
            return "LITERAL", index + 1
        return _BEFORE_OPERAND.get(word.text) or self._misplaced(word), index + 1

    def operator(self, index: int) -> tuple[str, int]:
        word = self._words[index]
        if word.text in ("(", "["):
            return "ENCLOSED", self._closers[index] + 1
        if [each.text for each in self._words[index : index + 2]] in (["not", "in"], ["is", "not"]):
            return "EQUALITY", index + 2
        if word.text == "instanceof" and (test := _TYPE_TEST.match(self._shape, index)):
            return "TYPE_TEST", test.end()
        return _AFTER_OPERAND.get(word.text) or self._misplaced(word), index + 1

    def _end_of_name(self, index: int) -> int:
        """Take in type arguments, as in ``List<T>()``, but not the shift in ``i < n >> (k)``."""
        if generic := _GENERIC.match(self._shape, index):
            signs = "".join(word.text for word in self._words[index : generic.end()])
            if signs.count("<") == signs.count(">"):
                return generic.end()
        return index + 1

    def _is_group(self, index: int) -> bool:
        if self._words[index].text != "(":
            return False
        inner, end = index + 1, self._closers[index]
        while inner < end and self._words[inner].text not in _NOT_A_GROUP:
            inner = self._closers.get(inner, inner) + 1
        return inner == end > index + 1

    def _check_name(self, word: Word) -> None:
        for offset, character in enumerate(word.text):
            if character not in "$#" and not f"_{character}".isidentifier():
                message = f"unexpected character {character!r}"
                raise ParseError(message, self._text, word.start + offset)

    def _misplaced(self, word: Word) -> str:
        """Refuse what has a better message than the grammar's. The grammar refuses the rest."""
        if word.text == "=":
            raise _side_effect(self._text, word)
        if word.kind == "name":
            self._check_name(word)
        if word.text in ("AND", "OR", "XOR", "NOT", "xor", "=>"):
            message = f"'{word.text}' is no operator of a condition; the default parser reads it"
            raise ParseError(message, self._text, word.start)
        return "MISPLACED"


def _shape(word: Word) -> str:
    if word.kind == "sign" and word.text not in _SHAPES:
        return word.text if len(word.text) == 1 else {"&&": "&", "||": "|"}.get(word.text, "o")
    return _SHAPES.get(word.text, word.kind[0])


def _side_effect(text: str, word: Word) -> ParseError:
    message = (
        f"'{shorten(word.text)}' changes a variable, which nsr cannot follow; "
        "do that before the condition"
    )
    return ParseError(message + ", and compare with '=='" * (word.text == "="), text, word.start)
