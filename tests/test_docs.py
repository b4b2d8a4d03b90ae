"""The examples in the README and the docs give what they show."""

import doctest
import re
import runpy
import shlex

import pytest

import nsr
from support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=str)
def test_python_sessions(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "example",
    [
        example
        for page in PAGES
        for block in blocks(page, "console")
        for example in re.split(r"^\$ nsr ", block, flags=re.M)[1:]
    ],
    ids=lambda example: example[:70],
)
def test_shell_sessions(cli, example, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, _, shown = example.partition("\n")
    printed = cli(*shlex.split(command)).stdout.strip()
    is_shortened = shown.startswith("...\n")
    shown = shown.removeprefix("...\n").rstrip()
    assert (printed[-len(shown) :] if is_shortened else printed) == shown


def test_the_example_experiment_plans(write):
    path = write("example.yaml", blocks(ROOT / "docs/guides/experiments.md", "yaml")[0])
    assert len(nsr.Experiment.load(path, size="large").cells()) == 27


@pytest.mark.slow
def test_getting_started(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/tutorials/getting-started.md"
    write("majority.py", blocks(page, "python")[0])
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    results = [cli(*shlex.split(line)[1:]) for line in lines if line.startswith("nsr ")]
    assert [each.exit_code for each in results] == [0] * 5
    printed = " ".join(results[0].stdout.split())
    shown = re.findall(r"^transformer .*", page.read_text(encoding="utf-8"), re.M)
    assert [" ".join(row.split()) in printed for row in shown] == [True] * 3
    assert "majority" in results[-1].stdout


def test_the_plugin_tutorial(cli, write):
    write("coin.py", blocks(ROOT / "docs/guides/plugins.md", "python")[0])
    registry = write("mine.yaml", "plugins: {mine: coin.py}")
    pipeline = ["--task", "boolean", "--solver", "coin", "--strategy", "majority-vote"]
    result = cli("solve", "--registry", registry, *pipeline, "-o", "coin.bias=1", "0")
    assert (result.stdout, result.exit_code) == ("true\n", 1)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    def leads_somewhere(file, anchor):
        target = page.parent / file if file else page
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
        return anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "docs/write_reference.py"))


@pytest.mark.slow
def test_the_reference_is_current(reference):
    assert reference["page"]() == reference["PAGE"].read_text(encoding="utf-8"), "make reference"


@pytest.mark.slow
def test_public_names_are_documented_with_their_arguments(reference):
    def is_documented(value):
        arguments = value.parameters if value.is_function else ()
        text = value.docstring.value if value.docstring else ""
        return text and all(f"{each.name}:" in text for each in arguments)

    values = (each for _, objects in reference["public_objects"]() for each in objects)
    assert [each.path for each in values if not is_documented(each)] == []
