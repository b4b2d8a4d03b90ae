"""The figures in the results pages are those of the runs kept under docs/results."""

import json
import re
import runpy
from types import SimpleNamespace

import pytest

import nsr
from support import ROOT

script = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/keep_results.py")))
PAGES = {
    page.relative_to(ROOT).as_posix().removeprefix("docs/results/"): page.read_text(
        encoding="utf-8"
    )
    for page in script.PAGES
}
WITH_TABLES = [name for name, text in PAGES.items() if "<!-- kept" in text]
RUNS = sorted(folder.name for folder in script.KEPT.iterdir())


@pytest.mark.parametrize("name", WITH_TABLES)
def test_tables_have_the_kept_figures(name):
    assert len(script.TABLE.findall(PAGES[name])) == PAGES[name].count("<!-- kept")
    assert script.filled(PAGES[name]) == PAGES[name], "python docs/keep_results.py"


def test_a_changed_figure_is_noticed():
    page = PAGES["trees.md"]
    changed = page.replace("| Direct | 94.0 |", "| Direct | 94.1 |")
    assert changed != page
    assert script.filled(changed) == page


def test_a_row_that_no_run_has_is_refused():
    with pytest.raises(LookupError, match="Recursed"):
        script.filled(PAGES["trees.md"].replace("| Recursive |", "| Recursed |"))


@pytest.mark.parametrize("run", RUNS)
def test_a_kept_run_is_shown_and_has_its_settings(run):
    comments = " ".join(spec for text in PAGES.values() for spec, _ in script.TABLE.findall(text))
    assert run in re.findall(r"run: ([\w-]+)", comments)
    text = (script.KEPT / run / "settings.json").read_text(encoding="utf-8")
    assert '"/' not in text, "a kept run holds no absolute path"
    planned = json.loads(text)["problems"]
    table = "accuracy" if (script.KEPT / run / "accuracy.csv").exists() else "overall"
    assert sum(int(row["n"]) for row in script.kept_rows(run, table)) == planned


def test_a_run_is_kept_and_fills_a_table(tmp_path, monkeypatch):
    monkeypatch.setitem(script.keep.__globals__, "KEPT", tmp_path)
    nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": [1, 2]}, n=4).run(tmp_path / "a")
    nsr.Report(tmp_path / "a").save(tmp_path / "a/report")
    script.keep(tmp_path / "a", "mine")
    kept = json.loads((tmp_path / "mine/settings.json").read_bytes())
    assert (kept["problems"], kept["pipelines"]["exact"]["boolean.depth"]) == (8, [1, 2])
    head = "<!-- kept: {run: mine, rows: [pipeline], columns: boolean.depth} -->\n\n"
    head += "| | 1 | 2 | 3 |\n|-|-|-|-|\n"
    assert script.filled(f"{head}| `exact` | 7 (50) | | 7 |\n") == (
        f"{head}| `exact` | 100.0 (50) | 100.0 |  |\n"
    )
