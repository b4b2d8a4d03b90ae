"""What nsr knows of English words: the closed classes, and singulars and plurals.

A candidate counts only if it is a term as well, so offering too many does little harm, whereas an
inflection library commits to one.
"""

import re
from collections.abc import Iterator


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


QUANTIFIER_WORDS = _words("all every each no none some")


COPULAS = _words("is are isn't aren't")


PAST_COPULAS = {"was": "is", "were": "are"}


ARTICLES = _words("a an")


RELATIVES = _words("that who which")


AUXILIARIES = _words("do does did can could will would has have had must may might should")

CONNECTIVES = _words(
    "and or nor but either neither both & if iff unless except provided when whenever while "
    "whereas implies because since although though assuming"
)


HEDGES = _words("only never always sometimes usually often mostly probably also necessarily")


CONCLUDERS = _words("therefore hence thus ergo consequently accordingly |- |= ⊢ ⊨ ∴")


RESERVED = QUANTIFIER_WORDS | COPULAS | CONNECTIVES | HEDGES | CONCLUDERS | {"not"}
"""A term that holds one of these must be quoted."""

PREPOSITIONS = _words(
    "of in on at to for from with without by about inside outside within under over above below "
    "near between among into through during after before against like than as"
)


FUNCTION_WORDS = PREPOSITIONS | RELATIVES | ARTICLES | _words("the this these those whose whom")

AMOUNTS = _words(
    "most many few fewer fewest several numerous various half third thirds quarter quarters "
    "percent majority minority lot lots plenty couple handful dozen dozens more less least much "
    "little enough almost nearly exactly hardly scarcely barely virtually certain any one two "
    "three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty "
    "seventy eighty ninety hundred hundreds thousand thousands million millions countless multiple "
    "zero nil nought naught thirteen fourteen fifteen sixteen seventeen eighteen nineteen billion "
    "billions trillion trillions umpteen innumerable myriad myriads"
)
"""They count, so a subject with one of these is no bare plural."""


MEASURES = _words("loads tons heaps scores masses numbers bunches bulk rest remainder part parts")
"""These count before "of"."""


ADVERBS = _words(
    "generally typically normally commonly frequently occasionally rarely seldom hardly perhaps "
    "maybe possibly likely unlikely largely mainly partly allegedly supposedly apparently "
    "presumably arguably reportedly seemingly conceivably ostensibly purportedly hopefully "
    "solely exclusively merely"
)


PRONOUNS = _words("i you he she it we they there here what how why where this that these those")


UNCHANGED_PLURALS = _words("cattle deer elk fish moose salmon sheep swine trout tuna")

COMMON_VERBS = _words(
    "bark bear bite blow break breathe bring build burn buy carry catch cause chase climb come "
    "conduct contain cook cry dance die dream drink drive eat enjoy exist fail fall fear feed "
    "feel fight find float flow fly get give go grow hate hear help hide hold hunt jump keep kill "
    "know laugh lay learn lie like live lose love make melt move need own pass pay play produce "
    "purr read require ride run rust say see sell shine sing sink sit sleep smell smile smoke "
    "speak stand steal study swim take talk teach tell think travel use visit walk want wear win "
    "work write"
)
"""Any verb can be read. These only decide where a subject ends, if that is in doubt."""


def _pairs(text: str) -> list[list[str]]:
    return [pair.split(":") for pair in text.split()]


# Plural and singular endings.
_ENGLISH = _pairs(
    "s: ses:s xes:x zes:z zzes:z ches:ch shes:sh oes:o ies:y lves:lf ives:ife eaves:eaf oaves:oaf "
    "ieves:ief ooves:oof arves:arf men:man children:child people:person mice:mouse lice:louse "
    "geese:goose teeth:tooth feet:foot oxen:ox dice:die"
)


_BORROWED = _pairs(
    "ae:a i:us ia:ium ula:ulum mena:menon teria:terion genera:genus data:datum ices:ex ices:ix "
    "ses:sis xes:xis eaux:eau"
)


_ENDINGS = _ENGLISH + _BORROWED


_IRREGULAR = ("men", "children", "people", "mice", "geese", "teeth", "feet", "oxen")


_VERB_ENDING = re.compile(
    r"(?:(?<=ss|sh|zz)|(?<=[^a]ch)|(?<=[eo]ach)|(?<=[^h]o|.x))es$|(?<![su'])s$"
)


_LAST_LETTERS = {plural[-1] for plural, _ in _ENDINGS}


_NOT_PLURAL = ("ss", "news")


_MOST_WORDS = 12


def singulars(term: str) -> Iterator[str]:
    """Change one word at a time, since the noun may be first, as in "birds of prey".

    >>> "bird of prey" in singulars("birds of prey")
    True
    """
    words = term.split(" ")
    for index, word in enumerate(words if len(words) <= _MOST_WORDS else ()):
        if len(word) > 2 and word[-1] in _LAST_LETTERS and not word.endswith(_NOT_PLURAL):
            for plural, singular in _ENDINGS:
                if word.endswith(plural):
                    changed = word.removesuffix(plural) + singular
                    yield " ".join([*words[:index], changed, *words[index + 1 :]])


def is_english_plural(plural: str, singular: str) -> bool:
    """Say whether one word is the plural of another by an ending that is not Latin or Greek."""
    return any(plural.endswith(p) and plural.removesuffix(p) + s == singular for p, s in _ENGLISH)


def looks_plural(word: str) -> bool:
    is_regular = word.endswith("s") and not word.endswith(("ss", "us", "is", "'s"))
    return len(word) > 2 and (is_regular or word.endswith(_IRREGULAR))


def plain_verb(verb: str) -> str:
    """Give a verb as it is after a plural.

    >>> [plain_verb(each) for each in ("breaks", "flies", "dies", "teaches", "has", "pass")]
    ['break', 'fly', 'die', 'teach', 'have', 'pass']
    """
    if verb == "has":
        return "have"
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return _VERB_ENDING.sub("", verb)
