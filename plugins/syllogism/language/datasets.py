"""Problems and labels as benchmarks publish them, with premises and hypothesis apart."""

import contextlib
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import nsr
from nsr.plugins.syllogism.language.grammar import STYLES, read_sentence
from nsr.plugins.syllogism.language.sentences import split_sentences
from nsr.plugins.syllogism.logic.query import Relation, Selection

log = logging.getLogger(__name__)

# The names for each part, the surest first. Any may end in _en, beside another language's.
_PREMISES = (
    r"premises?|(?:major|minor)(?:[ _-]?premise)?|(?:first|second|third)[ _-]?premise"
    r"|(?:premise|p)[ _-]?\d+|premise[ _-]?[a-d]",
    r"(?:sentence|statement|proposition|assumption|fact)[ _-]?\d+",
    "context|theory",
    "facts|rules",
)
_HYPOTHESIS = ("hypothesis", "conclusion", "sentence_?2", "question|query|claim|statement")
_LABEL = (
    "gold(?:[ _]label)?",
    "label",
    "target",
    "expected",
    "answer",
    "relation",
    "valid(?:ity)?",
)
_WHOLE_PROBLEM = {"problem", "problems", "text", "texts"}
_SYLLOGISM = "syllogism"
"""A column of premises and then a conclusion, which nothing need mark."""

_RELATIONS: dict[Relation, str] = {
    "entailment": "entailment entails entailed",
    "contradiction": "contradiction contradicts contradicted contradictory",
    "neutral": "neutral unknown uncertain undetermined",
}
_VERDICTS = {
    True: "true yes 1 valid follows",
    False: "false no 0 invalid notentailment nonentailment notentailed notvalid doesnotfollow",
}
_OPTION = re.compile(r"\(?([A-Za-z])[).:] *(.+)")


class Verdict(Selection):
    """A file's label, which says how the premises bear on the hypothesis but not which do."""


_LABELS = {word: Verdict(f) for f, words in _VERDICTS.items() for word in words.split()}
_LABELS |= {
    word: Verdict(relation == "entailment", (), relation)
    for relation, words in _RELATIONS.items()
    for word in words.split()
}


def read_label(value: Any) -> Verdict | None:
    return _LABELS.get(re.sub(r"[\s_-]|\.0?$", "", str(value).lower()))


@dataclass(frozen=True)
class Layout:
    """The columns that the user chose. The others are found by their usual names."""

    premises: str | None = None
    hypothesis: str | None = None
    label: str | None = None
    _labels: set[str] = field(default_factory=set, compare=False)
    _warnings: set[str] = field(default_factory=set, compare=False)

    def fits(self, names: Sequence[str], *, has_base: bool) -> bool:
        if self._whole(names):
            return True
        if not self._fits(names):
            return False
        if not (has_base or self._premises(names) or self._hypothesis(names) == [_SYLLOGISM]):
            raise ValueError(
                f"no column of premises is known among {nsr.shorten(', '.join(names), 200)}; "
                "name them with -o syllogism.premises_column=NAME+NAME, or give --kb"
            )
        return True

    def _fits(self, names: Sequence[str]) -> bool:
        if self != Layout():
            chosen = _chosen(self.premises) + _chosen(self.hypothesis) + _chosen(self.label)
            missing = [name for name in chosen if name not in names]
            is_header = len(missing) < len(chosen) or "input" in names
            if missing and (is_header or Layout()._fits(names)):
                raise ValueError(f"no '{missing[0]}' among {nsr.shorten(', '.join(names), 200)}")
            return not missing and bool(self._hypothesis(names))
        if _WHOLE_PROBLEM.intersection(names) or not self._hypothesis(names):
            return False
        # Alone, a question is a whole problem, and a hypothesis is about the knowledge base.
        is_whole = self._hypothesis(names) == [_SYLLOGISM]
        return is_whole or bool(self._premises(names) or _usual(names, _HYPOTHESIS[:2]))

    def _whole(self, names: Sequence[str]) -> str | None:
        """Give the column of whole problems, if the user chose only the label beside it."""
        if self.premises or self.hypothesis or not set(_chosen(self.label)).intersection(names):
            return None
        found = [name for name in names if name == "input"]
        if not (found or self._hypothesis(names)):
            found = [name for name in names if name in _WHOLE_PROBLEM]
        return found[0] if len(found) == 1 else None

    def item(self, row: Mapping[str, Any]) -> nsr.Item:
        names = list(row)
        label = _label(row, _chosen(self.label) or _usual(names, _LABEL))
        self._check_label(label)
        if whole := self._whole(names):
            if isinstance(row[whole], str) and row[whole].strip():
                return nsr.Item(row[whole], label=label)
            return nsr.Item("", label=label, error="the problem must be text, and not empty")
        self._check_columns(row)
        cells = [row[name] for name in self._premises(names)]
        parts = [each for cell in cells for each in (cell if isinstance(cell, list) else [cell])]
        hypothesis = row[self._hypothesis(names)[0]]
        if not all(isinstance(each, str | None) for each in (*parts, hypothesis)):
            return nsr.Item("", label=label, error="the premises and the hypothesis must be text")
        if self._hypothesis(names) == [_SYLLOGISM] and not cells:
            return nsr.Item(_concluded(hypothesis or ""), label=label)
        premises = [each.strip() for each in parts if each and each.strip()]
        # A question may only introduce the statement, as in "True or false? Max is sour."
        hypothesis = re.sub(
            r"^[^?]*\b(?:true|following)\b[^?]*\?\s*(?=\w)", "", hypothesis or "", flags=re.I
        )
        if not hypothesis.strip() or (cells and not premises):
            missing = "the premises are" if hypothesis.strip() else "the hypothesis is"
            return nsr.Item(
                " ".join([*premises, hypothesis]), label=label, error=f"{missing} empty"
            )
        return nsr.Item(_joined(premises, hypothesis.strip()), label=label)

    def _check_columns(self, row: Mapping[str, Any]) -> None:
        """Leave out no premises, unless the user chose the columns."""
        if self.premises:
            return
        names = list(row)
        read, hypothesis = self._premises(names), self._hypothesis(names)
        if read:
            unread = [name for each in _PREMISES for name in _usual(names, [each]) if row[name]]
            unread += [n for n in names if "premis" in n and n not in unread and _reads(row[n])]
        else:
            unread = [name for name in names if hypothesis != [_SYLLOGISM] and _reads(row[name])]
        if unread := [name for name in unread if name not in (*read, *hypothesis)]:
            others = f", or to {'+'.join(read)} if not" if read else ""
            raise nsr.NsrError(
                f"{' and '.join(map(repr, unread))} may hold premises; set "
                f"syllogism.premises_column={'+'.join([*unread, *read])} if so"
                + (others or f", or --column {hypothesis[0]} if not")
            )

    def _check_label(self, label: Any) -> None:
        if (verdict := read_label(label)) and not verdict.follows:
            self._labels.add(verdict.relation or str(label).strip().lower())
            if self._labels >= {"false", "neutral"}:
                self._warn(
                    "the label 'false' agrees with any hypothesis that does not follow; "
                    "if these labels mean by it that the opposite follows, write 'contradiction'"
                )

    def _warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)

    def _premises(self, names: Sequence[str]) -> list[str]:
        hypothesis = _chosen(self.hypothesis) or _usual(names, _HYPOTHESIS)
        return _chosen(self.premises) or _usual(
            [n for n in names if n not in hypothesis], _PREMISES
        )

    def _hypothesis(self, names: Sequence[str]) -> list[str]:
        found = _chosen(self.hypothesis) or _usual(names, (*_HYPOTHESIS, _SYLLOGISM))
        if not self.hypothesis and found == _usual(names, _HYPOTHESIS[2:3]):
            found += _usual(names, ["sentence_?[3-9]"])
        if len(found) > 1:
            raise ValueError(
                f"{' and '.join(map(repr, found))} could each hold the hypothesis; choose one with "
                "-o syllogism.hypothesis_column=NAME"
            )
        if any(names.count(name) > 1 for name in (*found, *self._premises(names))):
            raise ValueError("two columns of the problem have the same name")
        return found


def _chosen(option: str | None) -> list[str]:
    return [name.strip().casefold() for name in option.split("+")] if option else []


def _usual(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    for pattern in patterns:
        for ending in ("[ _]en(?:glish)?", ""):
            if found := [name for name in names if re.fullmatch(f"(?:{pattern}){ending}", name)]:
                return found
    return []


def _label(row: Mapping[str, Any], names: list[str]) -> Any:
    """A letter stands for one of the row's options. There, "False" says that the opposite holds."""
    label, options = row[names[0]] if names else None, row.get("options") or row.get("choices")
    for option in options if isinstance(options, list) else ():
        if (parts := _OPTION.fullmatch(str(option))) and parts[1] == str(label).strip():
            return {"true": "entailment", "false": "contradiction"}.get(parts[2].lower(), parts[2])
    return label


def _reads(cell: Any) -> bool:
    """Say whether a cell begins with a sentence that has a quantifier, "is" or "are"."""
    text = ". ".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    for sentence in split_sentences(text):
        with contextlib.suppress(nsr.ParseError):
            return not read_sentence(text, sentence, STYLES).could_be_heading
    return False


def _concluded(text: str) -> str:
    sentences = list(split_sentences(text))
    if len(sentences) < 2 or any(each.concludes for each in sentences):
        return text
    return f"{text[: sentences[-1].start]}Therefore {text[sentences[-1].start :]}"


def _joined(premises: list[str], hypothesis: str) -> str:
    # A comment runs to the end of its line.
    ended = (p + "\n" if "#" in p else p + " " if p[-1] in ".!;" else p + ". " for p in premises)
    return "".join(ended) + "Therefore " * bool(premises) + hypothesis
