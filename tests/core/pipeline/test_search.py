"""Searching a black box for a failing input, and shrinking it."""

import re

import pytest

import nsr
from nsr.core.pipeline.shrinking import Trials
from nsr.core.values.text import compact
from scripted_server import Says

TIMES = "\N{MULTIPLICATION SIGN}"


def failing_where(is_wrong, task="parity", limit=None, margin=lambda text: None):
    class Faulty(nsr.Solver):
        def refusal(self, problem):
            return nsr.Refusal("context", "too long") if limit and len(problem) > limit else None

        def solve(self, requests):
            texts = [pipeline.parser.format(each.problem).replace(" ", "") for each in requests]
            answers = [self.task.reference(each.problem) for each in requests]
            failure = nsr.Attempt(failure=nsr.Failure("unparsed", "no", "no"))
            pairs = zip(texts, answers, strict=True)
            return [failure if is_wrong(t) else nsr.Attempt(a, margin=margin(t)) for t, a in pairs]

    pipeline = nsr.compose(task, solver=Faulty)
    return pipeline


@pytest.mark.parametrize(
    ("is_wrong", "smallest"),
    [
        (lambda text: text == "01101", "01101"),
        (lambda text: text.count("1") >= 313 and text.count("1") % 2, "1" * 313),
        (lambda text: "01" * 70 in text, "01" * 70),
        (lambda text: "110100011" in text, "110100011"),
    ],
)
def test_a_black_box_is_refuted_with_a_shrunk_input(is_wrong, smallest):
    certificate = nsr.certify(failing_where(is_wrong), budget=100_000)
    assert (certificate.counterexample, certificate.holds) == (smallest, False)


@pytest.mark.slow
def test_a_language_that_nests_is_searched_in_depth():
    pipeline = failing_where(lambda text: "(" * 25 in text, "arithmetic")
    found = nsr.certify(pipeline, budget=20_000).counterexample
    assert (found.count("("), len(found.replace(" ", "")) <= 103) == (25, True)


def test_low_margins_lead_to_a_fault():
    word = "0010111"
    pipeline = failing_where(lambda t: word * 9 in t, margin=lambda t: 1 / (1 + 9 * (t == word)))
    certificate = nsr.certify(pipeline, budget=30_000)
    assert (certificate.counterexample, "low_margins" in certificate.details) == (word * 9, True)


def test_the_search_goes_up_to_the_solvers_limit_and_claims_no_more():
    assert (
        len(
            nsr.certify(
                failing_where(lambda t: len(t) >= 95, limit=100), budget=9000
            ).counterexample
        )
        == 95
    )
    certificate = nsr.certify(failing_where(lambda text: False, limit=100), budget=9000)
    assert certificate.details["long_runs"].endswith("up to length 100")
    assert (certificate.holds, certificate.errors, certificate.problems <= 9000) == (False, 0, True)


def test_a_solver_that_answers_nothing_has_not_passed():
    with pytest.raises(nsr.NsrError, match="answered no input of the search: too long"):
        nsr.certify(failing_where(lambda text: False, limit=0.5), budget=500)


def test_a_budget_is_refused_where_it_has_no_use():
    with pytest.raises(nsr.NsrError, match="no grammar to search"):
        nsr.certify(nsr.compose("square-root"), budget=10)
    with pytest.raises(nsr.NsrError, match="no --height"):
        nsr.certify(nsr.compose("boolean"), budget=10, height=1)


def test_shrinking_needs_no_grammar():
    trials = Trials(failing_where(lambda text: "4" in text and "2" in text, "bucket-sort"))
    assert (trials.fails("0130134013100102031"), trials.shrink()) == (True, True)
    assert trials.failure.input == "42"


@pytest.fixture
def model(server):
    def respond(body):
        bits = re.search(r"\\n([01]+)\\n", str(body["messages"]))[1]
        return Says(f"<answer>{bits.count('1') % 2}</answer>")

    server.respond = respond
    return lambda *strategies, **own: nsr.compose(
        "parity",
        solver="anthropic",
        strategies=strategies,
        options={f"anthropic.{name}": value for name, value in own.items()},
    )


@pytest.mark.slow
def test_a_language_model_gets_few_calls_and_keeps_to_its_cap(model, server):
    capped = nsr.certify(model(max_calls=3), budget=10_000)
    assert (len(server.bodies), "max_calls" in capped.details["stopped"]) == (3, True)
    server.bodies.clear()
    assert nsr.certify(model()).errors == 0
    assert 3 <= len(server.bodies) <= 10
    server.bodies.clear()
    nsr.certify(model("majority-vote"))
    assert len(server.bodies) <= 14


@pytest.mark.slow
def test_our_cap_on_a_reply_is_no_fault_of_the_model(model, server):
    server.respond = lambda body: Says("Let me count", stop="max_tokens")
    with pytest.raises(nsr.NsrError, match="answered no input"):
        nsr.certify(model())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1" * 30, "1" * 30),
        ("0" + "1" * 99, f'"0" + "1" {TIMES} 99'),
        ("1+" * 40 + "2", f'"1+" {TIMES} 40 + "2"'),
        ("(" * 30 + "true" + ")" * 30, f'"(" {TIMES} 30 + "true" + ")" {TIMES} 30'),
    ],
)
def test_repeats_are_written_with_their_counts(text, shown):
    assert compact(text) == shown
