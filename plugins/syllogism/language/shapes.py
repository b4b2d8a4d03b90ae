"""The shapes that one term can take, and whether two spellings are surely one term."""

import itertools
import re
import unicodedata
from typing import NamedTuple

from nsr.plugins.syllogism.language.lexicon import (
    FUNCTION_WORDS,
    is_english_plural,
    plain_verb,
    singulars,
)
from nsr.plugins.syllogism.language.padding import unpadded
from nsr.plugins.syllogism.logic.propositions import Use

_THINGS_THAT = re.compile(r"things that (\S+)(.*)")
_THINGS = re.compile(r"(.+) (?:thing|being)s?")
_OWNER_FIRST = re.compile(r"(.+?)(?:'s|(?<=s)') (.+)")
_OWNER_LAST = re.compile(r"(.+?) of (.+?)(?:'s|(?<=s)')?")
_OF_A_NAME = re.compile(r" of (?:the )?[A-Z]")
_MAY_VARY = re.compile(r"'|\.$|\b(?:things?|beings?|that|which|who|as|the|of|inside)\b")
_LONGEST = 300
# Their plurals are also those of "base", "axe" and "ellipse".
_SHARED_PLURALS = ("basis", "axis", "ellipsis")


class Spelling(NamedTuple):
    word: str
    use: Use

    @property
    def core(self) -> "Spelling":
        """The same without its padding, as "car" is of "object that is a car"."""
        padding, word = unpadded(self.word) if Use.CELL not in self.use else ("", self.word)
        if not padding:
            return self._replace(word=word)
        use = Use.UNKNOWN if padding.endswith(" of ") else Use.BARE
        use = Use.SINGULAR | Use.ARTICLE if padding.endswith((" a ", " an ")) else use
        return Spelling(word, use | Use.CAPITAL if word[0].isupper() else use)


def key_of(word: str) -> str:
    """Give a term without its letter case and hyphens."""
    folded = unicodedata.normalize("NFC", word.casefold())
    return folded.replace("-", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def shapes(word: str) -> list[str]:
    """List the keys under which a term is known, its own first.

    >>> shapes("red things"), shapes("Taro's friends")[1:]
    (['red things', 'red'], ['friends of taro', 'taros friends'])
    """
    key = key_of(word)
    if len(key) > _LONGEST or not _MAY_VARY.search(key):
        return [key]
    plain = _without_things(re.sub(r"^the |(?<= of )the |\.$", "", unpadded(key)[1]))
    plain = re.sub(r"\binside (?:of )?", "in ", plain)
    if parts := _OWNER_FIRST.fullmatch(plain):
        others = [f"{parts[2]} of {parts[1]}", plain.replace("'", "")]
    elif parts := _OWNER_LAST.fullmatch(plain):
        others = [f"{parts[1]} of {parts[2]}"]
        # Only for a name, or "glasses of wine" would meet "wine glasses".
        if _OF_A_NAME.search(word):
            others.append(f"{parts[2].removesuffix('s')}s {parts[1]}")
    else:
        others = [plain]
    return list(dict.fromkeys([key, *others]))


def _without_things(key: str) -> str:
    if parts := _THINGS_THAT.fullmatch(key):
        return f"things that {plain_verb(parts[1])}{parts[2]}"
    if (parts := _THINGS.fullmatch(key)) and "'" not in key:
        return parts[1] if FUNCTION_WORDS.isdisjoint(parts[1].split()) else key
    return key


def are_one(first: Spelling, second: Spelling) -> bool:
    """Say whether the grammar leaves no doubt that two spellings are one term."""
    if may_differ(first, second):
        return False
    if key_of(first.word) == key_of(second.word):
        return True
    first, second = first.core, second.core
    return any(
        one == other
        or _is_plural(one, first, other, second)
        or _is_plural(other, second, one, first)
        for one, other in itertools.product(shapes(first.word), shapes(second.word))
    )


def may_differ(first: Spelling, second: Spelling) -> bool:
    """As with "Polish" and "polish", "Rose" and "every rose", or "the king" and "a king"."""
    first, second = first.core, second.core
    if first.word == second.word:
        return False
    for one, other in ((first, second), (second, first)):
        if one.word.lower().startswith("the ") and Use.ARTICLE in other.use:
            return True
        is_name = Use.SINGULAR | Use.BARE in one.use and not other.use & (Use.BARE | Use.COMMON)
        is_meant = (
            Use.CAPITAL in one.use
            or Use.CELL in one.use & other.use
            or (is_name and other.use & (Use.SINGULAR | Use.PLURAL))
        )
        if is_meant and one.word[0].lower() == other.word[0] != one.word[0]:
            return True
    return differ_in_case(first.word, second.word)


def _is_plural(plural: str, as_plural: Spelling, singular: str, as_singular: Spelling) -> bool:
    if singular not in singulars(plural) or Use.SINGULAR in as_plural.use:
        return False
    words = plural.split(" ")
    at, word = next((i, b) for i, b in enumerate(singular.split(" ")) if words[i] != b)
    is_head = at == len(words) - 1 or words[at + 1] in FUNCTION_WORDS
    # With no article it is an adjective or a name: goods are not what is good, nor Bill a bill.
    use = as_singular.use & (Use.BARE | Use.SINGULAR | Use.PLURAL | Use.COMMON)
    is_adjective = (
        (use == Use.BARE and "'" not in key_of(as_singular.word))
        or (use == Use.BARE | Use.SINGULAR and " " not in as_singular.word)
        or key_of(as_singular.word).startswith(f"{singular} thing")
    )
    # "Ammonia" looks like the plural of "ammonium", so a Latin ending needs a sign of number.
    is_shown = Use.PLURAL in as_plural.use or Use.ARTICLE in as_singular.use
    is_shown = is_shown or (Use.BARE in as_plural.use and not word.endswith("ium"))
    is_borrowed = is_shown and word not in _SHARED_PLURALS
    return is_head and not is_adjective and (is_english_plural(words[at], word) or is_borrowed)


def spelling_in(text: str, word: str, use: Use) -> Spelling:
    """In a sentence that is all capitals, they say nothing."""
    is_shouted = text.isupper() and " " in text and Use.CELL not in use and "(" not in text
    return Spelling(word.lower(), use & ~Use.CAPITAL) if is_shouted else Spelling(word, use)


def differ_in_case(first: str, second: str) -> bool:
    """Say whether two spellings differ in case by more than the capital that begins a word."""
    pairs = zip(*(each.replace("-", " ").split() for each in (first, second)), strict=False)
    return any(
        a != b and a.lower() == b.lower() and (at > 0 or len(one) == len(other) == 1)
        for one, other in pairs
        for at, (a, b) in enumerate(zip(one, other, strict=False))
    )
