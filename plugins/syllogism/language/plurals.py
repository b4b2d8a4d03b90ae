"""What the singular of an English term could be.

A candidate counts only if it is a term as well, so offering too many does little harm, whereas an
inflection library commits to one.
"""

from collections.abc import Iterator

# Plural and singular endings, the regular ones first.
_ENDINGS = [
    pair.split(":")
    for pair in [
        "s:",
        "ses:s",
        "xes:x",
        "zes:z",
        "zzes:z",
        "ches:ch",
        "shes:sh",
        "oes:o",
        "ies:y",
        "lves:lf",
        "ives:ife",
        "eaves:eaf",
        "oaves:oaf",
        "ieves:ief",
        "ooves:oof",
        "arves:arf",
        "men:man",
        "children:child",
        "people:person",
        "mice:mouse",
        "lice:louse",
        "geese:goose",
        "teeth:tooth",
        "feet:foot",
        "oxen:ox",
        "dice:die",
        "ae:a",
        "i:us",
        "ia:ium",
        "ula:ulum",
        "mena:menon",
        "teria:terion",
        "genera:genus",
        "data:datum",
        "ices:ex",
        "ices:ix",
        "ses:sis",
        "xes:xis",
        "eaux:eau",
    ]
]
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
