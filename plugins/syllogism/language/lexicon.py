"""The closed classes of English words that the grammar knows."""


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
