"""Keeps a run's summary in docs/results/runs, and fills in the pages' tables from what is kept.

A table is filled in if a comment such as this stands above it:

    <!-- kept: {run: depth-curve, rows: [pipeline], columns: boolean.depth} -->

Each heading, and each of the first columns that ``rows`` names, gives that field a value. A field
can be a pattern, as in ``score=distance {}``. ``labels`` gives a label other fields, or null to
leave its cells alone. All other keys hold for every cell. ``value`` names the figure, or lists
some, and if several kept rows match, a cell has their mean. A published figure in brackets stays.
"""

import argparse
import csv
import functools
import json
import re
import shutil
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

import nsr
from nsr.core.values.text import percentage

DOCS = Path(__file__).parent
KEPT = DOCS / "results" / "runs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]
TABLE = re.compile(r"^<!-- kept: (.*?) -->\n\n((?:\|[^\n]*\n)+)", re.M | re.S)
MOST_BYTES = 50_000  # Of a larger sweep, the overall scores are enough.

Fields = dict[str, Any]


def keep(run: Path, name: str) -> None:
    folder = KEPT / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file in ("accuracy.csv", "scores.csv", "overall.csv"):
        if (source := run / "report" / file).exists() and source.stat().st_size <= MOST_BYTES:
            (folder / file).write_text(source.read_text(encoding="utf-8"), encoding="utf-8")
    manifest = json.loads((run / "manifest.json").read_text(encoding="utf-8"))
    (folder / "settings.json").write_text(json.dumps(settings(manifest)) + "\n", encoding="utf-8")


def settings(manifest: Fields) -> Fields:
    """Sum a manifest up. Its cells repeat the same options hundreds of times."""
    cells, trainings = manifest["cells"], manifest["training"].values()
    return {
        "name": manifest["name"],
        "problems": sum(cell["n"] for cell in cells),
        "seeds": sorted({cell["seed"] for cell in cells}),
        "pipelines": _values_by(cells, "series"),
        "trainings": _values_by(trainings, "name"),
        "environments": manifest["environments"],
    }


def _values_by(entries: Iterable[Fields], label: str) -> Fields:
    """List, for each pipeline or training, the values that each option took."""
    found: Fields = {}
    for entry in entries:
        flat = {key: entry[key] for key in ("solver", "strategies", "steps") if key in entry}
        for component, options in entry["options"].items():
            own = options.items() if isinstance(options, dict) else [("file", options)]
            flat |= {f"{component.rpartition('/')[2]}.{key}": value for key, value in own}
        for key, value in flat.items():
            values = found.setdefault(entry[label], {}).setdefault(key, [])
            values += [value] * (value not in values)
    return found


def keep_predictions(run: Path, name: str) -> None:
    """Keep a traced depth sweep's curve, as predicted from depths 3 and 6."""
    fields = ["accuracy", "predicted", "low", "high", "calls"]
    with (KEPT / name / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["pipeline", "boolean.depth", *fields])
        for row in nsr.diagnose(run, fit={"boolean.depth": [3, 6]}).predictions:
            writer.writerow([row["pipeline"], row["by"]["boolean.depth"], *map(row.get, fields)])


@functools.cache
def kept_rows(run: str, table: str) -> list[dict[str, str]]:
    with (KEPT / run / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def figure(fields: Fields) -> str:
    """Give a percentage or the mean calls; a dash if all were refused; nothing if none was run."""
    if isinstance(values := fields.get("value"), list):
        return " / ".join(filter(None, (figure(fields | {"value": each}) for each in values)))
    fields = dict(fields)
    table = fields.pop("table", "scores" if "score" in fields else "accuracy")
    value = fields.pop("value", "mean" if table == "scores" else "accuracy")
    rows = [
        row
        for row in kept_rows(fields.pop("run"), table)
        if all(row[name].lower() == str(wanted).lower() for name, wanted in fields.items())
    ]
    if table == value == "accuracy" and rows and all(r.get("unsupported") == r["n"] for r in rows):
        return "\N{EN DASH}"
    if not (values := [float(row[value]) for row in rows if row[value]]):
        return ""
    if value == "calls":
        return f"{sum(values) / sum(int(row.get('n', 1)) for row in rows):,.0f}"
    return f"{percentage(statistics.fmean(values) / (100 if table == 'scores' else 1)):.1f}"


def filled_table(spec: Fields, table: str) -> str:
    keys, across, labels = spec.pop("rows"), spec.pop("columns"), spec.pop("labels", {})
    head, rule, *lines = table.splitlines()
    headings, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in (head, *lines))

    def meaning(field: str, label: str) -> Fields | None:
        name, _, pattern = field.partition("=")
        label = label.replace("`", "")
        return labels.get(label, {name: (pattern or "{}").format(label)})

    names = [""] * len(keys)
    for row in rows:
        names = [own or above for own, above in zip(row, names, strict=False)]
        for place in range(len(keys), len(headings)):
            parts = [*map(meaning, keys, names), meaning(across, headings[place])]
            if None not in parts:
                fields = functools.reduce(dict.__or__, parts, spec)
                row[place] = " ".join([figure(fields), *re.findall(r"\(.*\)", row[place])]).strip()
        if not any(row[len(keys) :]):
            raise LookupError(f"no kept figure for the row {names} of {spec}")
    return "".join(f"{line}\n" for line in (head, rule, *(f"| {' | '.join(r)} |" for r in rows)))


def filled(page: str) -> str:
    def fill(found: re.Match[str]) -> str:
        return found[0].replace(found[2], filled_table(yaml.safe_load(found[1]), found[2]))

    return TABLE.sub(fill, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", type=Path, help="each is kept under its folder's name")
    parser.add_argument("--predictions", action="store_true", help="keep their diagnosis's too")
    arguments = parser.parse_args()
    for each in arguments.runs:
        keep(each, each.resolve().name)
        if arguments.predictions:
            keep_predictions(each, each.resolve().name)
    for each in PAGES:
        each.write_text(filled(each.read_text(encoding="utf-8")), encoding="utf-8")
