"""Bringing what earlier releases stored up to date as it is read. No other code knows old files.

Checkpoints have a list of their own, in the neural plugin.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from nsr.core.values.hashes import fingerprint

Data = dict[str, Any]


@cache
def _history() -> Data:
    history: Data = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return history


def current_names(text: str) -> str:
    """Rename components in the text of a manifest, an experiment or a registry file."""
    for old, new in _history()["renamed"].items():
        text = text.replace(old, new)
    return text


def _rename_components(manifest: Data) -> None:
    tasks = [cell["task"] for cell in manifest["cells"]]
    manifest |= json.loads(current_names(json.dumps(manifest)))
    for cell, old in zip(manifest["cells"], tasks, strict=True):
        if (task := cell["task"]) != old:  # So that it still pairs with new runs.
            origin = [cell["input"]] if cell["input"] else [cell["options"][task], cell["seed"]]
            cell["problems"] = fingerprint(task, *origin, cell["options"].get("kb"))


def _keep_earlier_rules(manifest: Data) -> None:
    defaults = manifest["defaults"] = {}
    for entry in (*manifest["cells"], *manifest["training"].values()):
        for component, options in entry["options"].items():
            for key, value in _history()["earlier_rules"].get(component, {}).items():
                if key not in options:
                    options[key] = defaults.setdefault(component, {})[key] = value


def _keep_earlier_recipes(manifest: Data) -> None:
    """A sequence network drew and searched all its examples. Others had other defaults."""
    for training in manifest["training"].values():
        options = training["options"][training["solver"]]
        if "hard_fraction" in options:
            own = manifest["defaults"].setdefault(training["solver"], {})
            options["all_examples"] = own["all_examples"] = True
        if earlier := _history()["earlier_training"].get(training["solver"]):
            manifest["defaults"].setdefault(training["solver"], {}).update(earlier)
            options |= earlier | options


def _keep_no_shots(manifest: Data) -> None:
    """Unset, a language model's number of worked examples was 0."""
    for cell in manifest["cells"]:
        if cell["options"].get(cell["solver"], {}).get("shots") == 0:
            manifest["defaults"].setdefault(cell["solver"], {})["shots"] = 0


MANIFEST: dict[int, tuple[Callable[[Data], None], ...]] = {
    1: (_rename_components, _keep_earlier_rules, _keep_earlier_recipes, _keep_no_shots),
}
"""What brings a manifest from each version to the next."""


def _name_the_criterion(record: Data) -> None:
    if "shorter" in record and record.get("variables") and "criterion" not in record:
        record |= {"criterion": "shorter", "shortest": record["minimal"] is not False}


RECORD: tuple[Callable[[Data], None], ...] = (_name_the_criterion,)
"""Records only ever gain fields, so they have one version, and each of these sees them all."""

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # NaN was once stored as it is.


def read_record(line: str) -> Data:
    record: Data = _DECODER.decode(line)
    for migrate in RECORD:
        migrate(record)
    return record


def migrate_manifest(manifest: Data) -> Data:
    while migrations := MANIFEST.get(manifest["version"]):
        for migrate in migrations:
            migrate(manifest)
        manifest["version"] += 1
    return manifest
