"""Tables, data frames and displays for notebooks and papers."""

import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

import nsr
from nsr.core.analysis.series import Wording

HOSTILE = r"""[1] *a_b* <i>x</i> \input{x} $&%#^~| `c` --"q" [l](u) &amp; é ∧ 中 ð"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    sweep = {"boolean.depth": [1, 2]}
    nsr.Experiment.of_pipeline("boolean", strategies="ast-recursive", sweep=sweep, n=4).run(folder)
    return folder


@pytest.fixture(scope="module")
def hostile(run):
    return nsr.Report(run, labels={"ast-recursive(exact)": HOSTILE, "depth": HOSTILE})


@pytest.mark.slow
def test_frames_have_the_pipelines_label_and_the_swept_options(run):
    report = nsr.Report(run)
    keys = ["pipeline", "boolean.depth"]
    rows = [["ast-recursive(exact)", 1], ["ast-recursive(exact)", 2]]
    assert report.to_pandas()[keys].to_numpy().tolist() == rows
    assert report.to_pandas()["low"].dtype == float
    for records in (report.to_pandas("records"), nsr.to_pandas(nsr.read_records(run))):
        assert records[keys].to_numpy().tolist() == [row for row in rows for _ in range(4)]
    with pytest.raises(nsr.NsrError, match="did you mean records"):
        report.to_pandas("record")


def test_without_pandas_the_message_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(nsr.NsrError, match=r"pip install '\.\[pandas\]'"):
        nsr.Report(run).to_pandas()


def test_markdown_keeps_text_as_text(hostile):
    tokens = MarkdownIt("commonmark").enable("table").parse(hostile.to_markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert [cell[0].content for cell in cells[3:5]] == [HOSTILE, "100.0 [51.0, 100.0]"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_compiles(hostile, tmp_path):
    tables = "\n".join(map(hostile.to_latex, ("summary", "accuracy", "statuses")))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{start}\n{tables}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "t.tex"]
    result = subprocess.run(command, cwd=tmp_path, input=b"", capture_output=True, timeout=200)
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-1500:]


def test_latex_is_escaped(hostile):
    assert r"{}[1] *a\_b* \textless{}i" in hostile.to_latex()
    assert r"\textbackslash{}input\{x\} \$\&\%\#" in hostile.to_latex()


@pytest.mark.slow
def test_a_notebook_shows_reports_figures_and_records(hostile):
    page = hostile._repr_html_()
    assert ("<img" in page, "&lt;i&gt;" in page, "<i>" in page) == (True, True, False)
    assert hostile.figure()._repr_png_().startswith(b"\x89PNG")
    (record,) = nsr.compose("boolean").solve(["<script>"])
    assert "&lt;script&gt;" in record._repr_html_()
    assert "<script>" not in record._repr_html_()


@pytest.mark.slow
def test_labels_can_be_given_on_the_command_line(cli, run):
    assert cli("report", run, "--label", "boolean.depth").exit_code == 2
    cli("report", run, "--label", "boolean.depth = Nesting")
    assert (run / "report" / "summary.md").read_text().splitlines()[::2][:2] == [
        "| pipeline | Nesting 1 | Nesting 2 |",
        "| exact + ast-recursive | 100.0 [51.0, 100.0] | 100.0 [51.0, 100.0] |",
    ]


def test_plain_words_tell_like_named_options_apart():
    axes = ["task.depth", "training.task.depth", "a.batch", "b.batch", "a.learning_rate"]
    words = Wording({"rotary": "RoPE"}, axes, {"task"})
    assert list(map(words.field, axes)) == [
        "depth",
        "training depth",
        "a batch",
        "b batch",
        "learning rate",
    ]
    assert words.series("outer(inner(a)), a.learning_rate=0.1") == (
        "a + inner + outer, learning rate 0.1"
    )
    assert words.series("direct, rotary") == "direct, RoPE"
