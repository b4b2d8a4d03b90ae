"""The page in a real headless Chromium. The tests that need one skip without it."""

import re
import shutil

import pytest

import nsr
from nsr.core.analysis.page import browser as page_browser
from nsr.core.analysis.page.browser import MOST_NODES, Excerpts, browser_data
from nsr.core.analysis.page.rendering import page as render
from support import FIXTURES

HOSTILE = '</script><img src=x onerror="document.title=1"><!-- \x1b'
SLIP = "(true & false)"

EXPERIMENT = """
task: boolean
sweep: {boolean.depth: [2, 3]}
n: 20
pipelines:
  slips: {solver: slipper, strategies: ast-recursive, options: {ast-recursive.height: 1}}
  exact: {}
  talks: {solver: slipper}
"""


class Slipper(nsr.SimpleSolver):
    name = "slipper"

    def answer(self, problem, rng):
        answer = self.task.load_answer("true") if str(problem) == SLIP else None
        prompts = ([{"role": "user", "content": f"Evaluate {problem}"}],)
        return nsr.Attempt(answer or self.task.reference(problem), reply=HOSTILE, prompts=prompts)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "e.yaml").write_text(EXPERIMENT)
    registry = nsr.Registry().with_classes(solver=[Slipper])
    nsr.Experiment.load(folder / "e.yaml", registry=registry).run(folder / "out", trace=True)
    return nsr.Report(folder / "out")


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(chromium, report, tmp_path):
    """Any error of the script, and any request but for the page itself, fails the test."""
    faults, pages = [], []

    def open_it(report=report, **settings):
        path = tmp_path / "report.html"
        images = dict.fromkeys(("accuracy", "statuses", "cost"), b"")
        path.write_text(render(report, images), encoding="utf-8")
        pages.append(page := chromium.new_page(offline=True, **settings))
        page.on("pageerror", faults.append)
        page.on("request", lambda each: each.url == path.as_uri() or faults.append(each.url))
        page.goto(path.as_uri())
        return page

    yield open_it
    for each in pages:
        each.close()
    assert faults == []


def open_first(page):
    page.locator("#list summary").first.click()
    page.wait_for_selector("article")


@pytest.mark.slow
def test_from_a_score_to_the_wrong_step_in_two_clicks_and_beside_another_pipeline(
    open_page, report
):
    page = open_page(viewport={"width": 375, "height": 700})
    page.locator("#accuracy a").nth(1).click()
    assert page.text_content("#count") == f"{report.rows[1]['wrong']} found."
    open_first(page)
    assert f"{SLIP}\ngave true, not false" in page.text_content("article")
    assert page.locator(".lit").all_text_contents() == ["&"]
    assert page.locator(".within").count() == 2

    page.select_option("#beside", "exact")
    assert page.locator("article h3").all_text_contents() == [
        "wrong slips, depth 3",
        "correct exact, depth 3",
    ]
    assert len(set(page.locator("article dd:first-of-type").all_text_contents())) == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.slow
def test_filtering_and_searching_and_a_reply_stays_text(open_page):
    page = open_page()
    assert (page.text_content("#count"), page.locator("#list details").count()) == (
        "120 found.",
        25,
    )
    page.click("#more")
    assert page.locator("#list details").count() == 50
    page.select_option("#pipeline", "talks")
    page.select_option("#point", "depth 2")
    page.fill("#search", "no such text")
    assert page.text_content("#count") == "0 found."
    page.fill("#search", "ONERROR")
    assert page.text_content("#count") == "20 found."
    open_first(page)
    shown = page.text_content("article")
    assert "promptuser: Evaluate " in shown
    assert HOSTILE.replace("\x1b", "\\u{1b}") in shown
    assert (page.title(), page.locator("article img").count()) == ("e", 0)


@pytest.mark.slow
def test_the_page_says_what_it_left_out(open_page, monkeypatch):
    monkeypatch.setattr(page_browser, "MOST_RECORDS", 12)
    page = open_page()
    assert "holds 12 of the 120 records" in page.text_content("#records")
    assert page.text_content("#count") == "12 found; 108 more are left out of this page."


@pytest.mark.slow
def test_without_scripts_it_shows_the_tables_and_failed_examples(open_page):
    page = open_page(java_script_enabled=False)
    shown = [page.is_visible(each) for each in ("#accuracy", "#examples", "#records")]
    assert shown == [True, True, False]


@pytest.fixture
def run(tmp_path):
    """Run a pipeline, on these lines if there are any, and give its report."""

    def run_it(task, lines=(), by=None, labels=None, **settings):
        if lines:
            (tmp_path / "input.txt").write_text("\n".join(lines))
            settings["inputs"] = [tmp_path / "input.txt"]
        registry = nsr.Registry(FIXTURES / "slips.py")
        experiment = nsr.Experiment.of_pipeline(task, registry=registry, **settings)
        experiment.run(tmp_path / "run", trace=True)
        return nsr.Report(tmp_path / "run", by=by, labels=labels, registry=registry)

    return run_it


def fields(page, row=0):
    page.locator("#list summary").nth(row).click()
    article = page.locator("#list details").nth(row).locator("article")
    article.wait_for()
    names, texts = (article.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, texts, strict=True))


def search(page, text):
    page.fill("#search", text)
    return page.text_content("#count")


@pytest.mark.slow
def test_premises_are_in_words_even_without_their_file(open_page, run, tmp_path):
    kb = tmp_path / "kb.txt"
    kb.write_text(
        "All cats are pets\nAll pets are animals\nAll cats are hunters\nAll hunters are animals"
    )
    lines, options = ["All cats are animals", "Some pets are cats"], {"gnn.prune": False}
    report = run("syllogism", lines, solver="gnn", kb=kb, options=options)
    kb.unlink()
    page = open_page(report)
    wrong, right = fields(page), fields(page, 1)
    assert "[4] All hunters are animals  (kb.txt:4)" in wrong["answer"]
    assert wrong["expected"] == (
        "follows from 2 premises (type 2, length 2)\n"
        "  [1] All cats are pets  (kb.txt:1)\n  [2] All pets are animals  (kb.txt:2)"
    )
    assert (right["input"], right["expected"]) == (lines[1], "the same")
    assert search(page, "all hunters are") == "1 found."
    assert "[3] All cats are hunters" in page.text_content("#examples")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"syllogism.split": "stratified"}, {"syllogism.terms": 300}])
def test_rows_on_a_shared_base_show_their_hypotheses(open_page, run, tmp_path, options):
    page = open_page(run("syllogism", n=6, options={"syllogism.hypotheses": "valid", **options}))
    records = list(nsr.read_records(tmp_path / "run"))
    rows = page.locator("#list code").all_text_contents()
    assert len({row[:25] for row in rows}) == len({each.input for each in records}) > 1
    shown, hypothesis = fields(page), records[0].input.split()[-1]
    assert re.findall(r"x\d+", shown["question"]) == re.findall(r"x\d+", hypothesis)
    assert " are " in shown["question"]
    assert all(each["text"] in shown["answer"] for each in records[0].details["cited"])


LONG = [" | ".join(f"({'a' if n != 300 else name} & 0)" for n in range(600)) for name in "pq"]


@pytest.mark.slow
def test_search_reads_long_problems_whole_with_any_spacing(open_page, run):
    page = open_page(run("boolean", [*LONG, "x&(y |z)"]))
    for text in (LONG[0], LONG[1].replace(" ", ""), "(Q&0)", " x & ( y|z ) "):
        assert search(page, text) == "1 found."
    assert search(page, "(r & 0)") == "0 found."


@pytest.mark.slow
def test_search_says_when_a_long_problem_had_no_room(open_page, run, monkeypatch):
    monkeypatch.setattr(page_browser, "MOST_WHOLE", len(LONG[0]))
    page = open_page(run("boolean", LONG))
    remark = "1 were searched without the middle of their long texts."
    assert search(page, LONG[1]) == f"1 found; {remark}"
    assert search(page, "(q & 0)") == f"0 found; {remark}"


@pytest.mark.slow
def test_back_forward_and_reloading_keep_the_filters_with_their_list(open_page):
    page = open_page()

    def state():
        values = (page.input_value(each) for each in ("#pipeline", "#point", "#search"))
        return (*values, page.text_content("#count"))

    page.select_option("#pipeline", "talks")
    search(page, "onerror")
    page.locator("#accuracy a").nth(2).click()
    typed, clicked = ("talks", "", "onerror", "40 found."), ("exact", "depth 2", "", "20 found.")
    assert state() == clicked
    for move, wanted in [(page.go_back, typed), (page.go_forward, clicked), (page.reload, clicked)]:
        move()
        assert state() == wanted
    page.goto("about:blank")
    page.go_back()
    assert state() == clicked


@pytest.mark.slow
@pytest.mark.parametrize("labels", [None, {"2": "chain", "4": "chain"}])
def test_each_accuracy_lists_only_its_own_records(open_page, run, labels):
    lines = ["Aab |- Aab", "Aab |- Iab", "Aab |- Iba", *(f"Aab |- {q}ba" for q in "AEO")]
    page = open_page(run("syllogism", lines, by=["type"], labels=labels))
    for link, count in zip(page.locator("#accuracy a").all(), (1, 2, 3), strict=True):
        link.click()
        assert page.text_content("#count") == f"{count} found."
    assert page.input_value("#point") == "type (none)"


def slipping(run, task, text, **options):
    named = {f"slips.{key}": value for key, value in options.items()}
    return run(task, [text], solver="slips", strategies=["ast-recursive"], options=named)


@pytest.mark.slow
def test_a_step_with_no_answer(open_page, run):
    shown = fields(open_page(slipping(run, "boolean", "1 & (0|1)", silence=1)))
    assert shown["wrong step"] == (
        "(false | true)\ngave no answer (unparsed); the right one is true"
    )


@pytest.mark.slow
def test_the_first_wrong_step_is_lit_and_a_later_one_is_explained(open_page, run):
    page = open_page(slipping(run, "arithmetic", "2*((2*3)*0+3)", on="(2*3)"))
    shown = fields(page)
    assert shown["first wrong step"] == "(2*3)\ngave 2, not 1"
    assert shown["step to blame"] == (
        "(2*3)\ngave 2, not 1\n"
        "Earlier answers were put in for parts of the problem:\n  3 for (((2*3)*0)+3)"
    )
    for style, nodes_below in ((".lit", 2), (".blamed", 8)):
        assert page.locator(f"svg:has({style}) .within").count() == nodes_below


@pytest.mark.slow
def test_a_step_of_a_case_names_it(open_page, run):
    report = slipping(run, "boolean", "(A & 0) | ~A", on="(true & false)", closed=True)
    assert "in the case A=true" in fields(open_page(report))["wrong step"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["transformer + ast-recursive + majority-vote", "x" * 80])
def test_a_phone_shows_the_accuracy(open_page, run, name):
    sweep = {"boolean.depth": [2], "boolean.variables": [0, 2]}
    report = run("boolean", n=4, sweep=sweep, labels={"exact": name})
    page = open_page(report, viewport={"width": 320, "height": 600})
    for link in page.locator("#accuracy a").all():
        box = link.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] <= 320 - 16
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.slow
def test_show_more_puts_the_keyboard_on_the_first_new_row(open_page):
    page = open_page()
    for shown in (25, 50, 75, 100):
        page.press("#more", "Enter")
        assert (
            page.locator("#list summary").nth(shown).evaluate("e => e === document.activeElement")
        )
    assert page.is_hidden("#more")


@pytest.mark.parametrize("limit", [("MOST_RECORDS", 7), ("MOST_CHARACTERS", 2000)])
def test_whole_problems_are_kept_and_failures_come_first(report, monkeypatch, limit):
    monkeypatch.setattr(page_browser, *limit)
    records = browser_data(report)["records"]
    assert 0 < len(records) == 3 * len({each["problem"] for each in records}) < 12
    assert "wrong" in {each["status"] for each in records}


def test_a_large_tree_is_cut_around_its_wrong_step():
    depth = 50_000
    labels = ("0", *(part for level in range(depth) for part in ("1", f"op{level}")))
    excerpts = Excerpts(nsr.Tree(labels, (0, *(0, 2) * depth)))
    shown, arities, lit = excerpts.around(labels.index("op777"))
    assert (shown[lit], shown[0], shown[-1]) == ("op777", "…", "…")
    assert len(nsr.Tree(tuple(shown), tuple(arities))) < 2 * MOST_NODES
    assert excerpts.around(None)[0][-1] == labels[-1]
