import csv
import json
import statistics
from html.parser import HTMLParser

import pytest

import nsr
from nsr.cli import terminal
from support import FIXTURES, json_lines

REGISTRY = nsr.Registry(FIXTURES / "fragile.yaml")
HOSTILE = '=cmd() <script>alert("x")</script> $\\bad$ \x1b[31m [bold]'


def evaluate(folder, skill=0.7, options=(), **more):
    options = {"fragile.skill": skill, **dict(options)}
    given = {"solver": "fragile", "options": options, "registry": REGISTRY, "n": 60} | more
    nsr.Experiment.of_pipeline("sums", **given).run(folder)
    return folder


def is_right(folder):
    return {r.id: r.status == "correct" for r in nsr.read_records(folder)}


def test_totals_come_from_the_records_and_the_last_one_counts(tmp_path):
    path = evaluate(tmp_path, skill=1) / "records.jsonl"
    records = json_lines(path.read_text())
    with path.open("a") as file:
        for record, status in zip(records, ("unparsed", "refused", "refused"), strict=False):
            file.write(json.dumps(record | {"status": status, "calls": 5}) + "\n")
    (row,) = nsr.Report(tmp_path).rows
    assert (row["n"], row["correct"], row["unparsed"], row["refused"]) == (60, 57, 1, 2)
    assert (row["accuracy"], row["calls"]) == (57 / 60, 57 + 15)
    assert row["best_constant"] == nsr.Summary(map(nsr.Record.from_dict, records)).best_constant


def test_runs_that_differ_only_in_seed_are_pooled(tmp_path):
    folders = [evaluate(tmp_path / str(seed), seeds=[seed]) for seed in range(3)]
    scores = [statistics.mean(is_right(folder).values()) for folder in folders]
    report = nsr.Report(*folders, folders[0])
    (row,) = report.rows
    assert (row["n"], row["seeds"], row["best"], report.warnings) == (180, 3, max(scores), [])
    assert (row["mean"], row["sd"]) == pytest.approx(
        (statistics.mean(scores), statistics.stdev(scores))
    )


def test_pipelines_on_the_same_problems_are_paired(tmp_path):
    one, voted = evaluate(tmp_path / "a"), evaluate(tmp_path / "b", strategies=["majority-vote"])
    pairs = [(right, is_right(one)[id_]) for id_, right in is_right(voted).items()]
    report = nsr.Report(one, voted)
    (row,) = report.differences
    assert (row["pipeline"], row["against"], report.warnings) == (
        "majority-vote(fragile)",
        "fragile",
        [],
    )
    assert (row["wins"], row["losses"]) == (pairs.count((True, False)), pairs.count((False, True)))
    assert row["low"] < row["difference"] == (row["wins"] - row["losses"]) / 60 < row["high"]
    (turned,) = nsr.Report(one, voted, baseline=row["pipeline"]).differences
    assert turned["difference"] == -row["difference"]


@pytest.mark.parametrize(("other", "shared"), [({"seeds": [1]}, []), ({"n": 20}, [20])])
def test_runs_on_different_problems_get_a_warning(tmp_path, other, shared):
    report = nsr.Report(evaluate(tmp_path / "a"), evaluate(tmp_path / "b", skill=0.2, **other))
    assert [row["pipeline"] for row in report.rows] == ["fragile in a", "fragile in b"]
    assert [row["n"] for row in report.differences] == shared
    assert "did not run on the same problems" in report.warnings[0]


@pytest.mark.slow
def test_grouping_by_any_field_and_averaging_another(cli, tmp_path):
    options = ["-o", "syllogism.hypotheses=valid", "-n", 300]
    cli("eval", "--task", "syllogism", *options, "--out", tmp_path)
    rows = json_lines(cli("report", tmp_path, "--by", "type", "--mean", "nnm", "--json").stdout)
    types = [record.details["type"] for record in nsr.read_records(tmp_path)]
    assert [(r["by"]["type"], r["n"]) for r in rows] == [(t, types.count(t)) for t in range(1, 8)]
    assert {row["means"]["nnm"] for row in rows} == {1}
    result = cli("report", tmp_path, "--by", "typ")
    assert (result.exit_code, "did you mean type" in result.stderr) == (2, True)


def test_a_swept_option_that_is_not_grouped_by_keeps_its_values_apart(tmp_path):
    sweep = {"fragile.skill": [0, 1]}
    nsr.Experiment.of_pipeline("sums", solver="fragile", sweep=sweep, registry=REGISTRY).run(
        tmp_path
    )
    rows = nsr.Report(tmp_path, by="status").rows
    assert [(row["pipeline"], row["by"]["status"]) for row in rows] == [
        ("fragile, fragile.skill=0.0", "wrong"),
        ("fragile, fragile.skill=1.0", "correct"),
    ]


def test_the_legend_marks_help_the_training_range_and_the_papers_figures(write, tmp_path):
    text = """
    task: boolean
    options: {boolean.variables: 2}
    sweep: {boolean.depth: [2, 3, 5]}
    n: 5
    pipelines: {helped: {solver: transformer, strategies: [verified, ast-recursive]}}
    report: {published: [{label: theirs, beside: helped, accuracy: {5: 0.25, 18: 0.5}}]}
    """
    nsr.Experiment.load(write("e.yaml", text)).run(tmp_path / "out")
    report = nsr.Report(tmp_path / "out")
    assert [(r["published"], r["within_training"]) for r in report.rows] == [
        (None, True),
        (None, True),
        (0.25, False),
    ]
    figure = report.figure()
    first, *_, band, last = (text.get_text() for text in figure.legends[0].get_texts())
    assert (first, last) == ("helped (case split, oracle assisted)", "the paper's: theirs")
    assert band.startswith("trained on")
    assert list(figure.axes[0].get_xticks()) == [2, 3, 5, 18]
    assert nsr.Report(tmp_path / "out", by="variables").rows[0]["published"] is None


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow
def test_text_stays_text_in_every_output(cli, write, tmp_path):
    folder = evaluate(tmp_path / "run", skill=0, options={"fragile.reply": write("r", HOSTILE)})
    result = cli("report", folder, "--by", "reply")
    shown = HOSTILE.replace("\x1b", "\\x1b")
    assert shown in result.stdout

    out = folder / "report"
    page = Page((out / "report.html").read_text(encoding="utf-8"))
    assert page.tags.count("script") == 2  # The browser and its data.
    assert f"reply{shown}" in page.text
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"] * 3
    (row,) = csv.DictReader((out / "accuracy.csv").read_text(encoding="utf-8").splitlines())
    assert (row["reply"], row["wrong"]) == (f"'{shown}", "60")
    assert json.loads((out / "report.json").read_text())["rows"][0]["by"] == {"reply": HOSTILE}
    for name in ("accuracy", "statuses", "cost"):
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_a_narrow_terminal_gets_a_table_in_parts_and_not_in_broken_words(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(terminal, "_PIPED_WIDTH", 40)
    lines = cli("report", evaluate(tmp_path)).stdout.splitlines()
    assert max(map(len, lines)) <= 40
    assert sum(line.startswith("fragile ") for line in lines) > 2
    assert any("95% interval" in line for line in lines)


@pytest.mark.slow
def test_a_pipeline_without_the_swept_option_is_compared_at_every_point(cli, write, tmp_path):
    text = """
    task: sums
    sweep: {majority-vote.votes: [1, 3]}
    pipelines: {plain: {solver: fragile}, voted: {solver: fragile, strategies: majority-vote}}
    """
    cli("run", write("e.yaml", text), "--registry", FIXTURES / "fragile.yaml", "--out", tmp_path)
    report = nsr.Report(tmp_path)
    assert [(d["by"]["majority-vote.votes"], d["n"]) for d in report.differences] == [
        (1, 100),
        (3, 100),
    ]
    assert [len(line.get_xdata()) for line in report.figure().axes[0].lines[:2]] == [2, 2]


def test_a_fixed_option_lines_up_with_a_swept_one(tmp_path):
    def run(name, **given):
        nsr.Experiment.of_pipeline("boolean", n=5, **given).run(tmp_path / name)
        return tmp_path / name

    swept = run("swept", sweep={"boolean.depth": [1, 2]})
    more, other = (
        run("more", options={"boolean.depth": 3}),
        run("other", solver="sympy", options={"boolean.depth": 2}),
    )
    report = nsr.Report(swept, more, other)
    points = [(row["pipeline"], row["by"]["boolean.depth"]) for row in report.rows]
    assert points == [("exact", 1), ("exact", 2), ("exact", 3), ("sympy", 2)]
    assert [(each["by"], each["n"]) for each in report.differences] == [({"boolean.depth": 2}, 5)]


def test_runs_of_different_plugin_code_are_not_pooled(write, tmp_path):
    registry = write("r.yaml", f"plugins: {{toys: {FIXTURES}/toys.py, fragile: mine.py}}")
    for seed in (0, 1):
        write("mine.py", (FIXTURES / "fragile.py").read_text() + "\n" * seed)
        evaluate(tmp_path / str(seed), seeds=seed, registry=nsr.Registry(registry))
    assert len(nsr.Report(tmp_path / "0", tmp_path / "1").rows) == 2
