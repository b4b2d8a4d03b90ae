import dataclasses
import itertools
from collections import Counter

import pytest

import nsr
from nsr.core.values.records import step_rows
from nsr.plugins.strategies.majority_vote import MajorityVote, MajorityVoteOptions

FAILED = nsr.Attempt(failure=nsr.Failure("unparsed", "noise", "no answer"))


class Words(nsr.Task):
    generate = reference = None

    def same_answer(self, problem, first, second):
        return first.lower() == second.lower()


class Scripted(nsr.Solver):
    """The problem is the script: one character for each draw, with - for a failure."""

    batches = ()

    def solve(self, requests):
        self.batches += (len(requests),)
        chars = [request.problem[request.draw[-1]] for request in requests]
        return [FAILED if char == "-" else nsr.Attempt(char) for char in chars]


def vote(script):
    strategy = MajorityVote(Scripted(Words()), MajorityVoteOptions(votes=len(script)))
    return strategy.solve([nsr.Request(script, trace=True)])[0]


@pytest.mark.parametrize(
    ("script", "answer", "trace"),
    [
        ("abb", "b", "vote: 2 for b, 1 for a"),
        ("aaBbb", "B", "vote: 3 for B, 2 for a"),
        ("baab", "b", "vote: 2 for b, 2 for a"),
        ("--a", "a", "vote: 1 for a, 2 failed"),
        ("--", None, "vote: 2 failed"),
    ],
)
def test_counting(script, answer, trace):
    attempt = vote(script)
    assert (attempt.answer, attempt.trace[0].text) == (answer, trace)


def test_a_redraw_changes_nothing_but_the_draw():
    request = nsr.Request(*((each.name,) for each in dataclasses.fields(nsr.Request)))
    assert request.redraw(4) == dataclasses.replace(request, draw=("draw", 4))


def one_by_one(script, lead):
    for drawn in range(1, len(script) + 1):
        ranked = [*Counter(script[:drawn].replace("-", "")).most_common(), (None, 0), (None, 0)]
        if ranked[0][1] - ranked[1][1] >= lead:
            return ranked[0][0], drawn, {}
    return ranked[0][0], drawn, {"vote-capped": 1}


@pytest.mark.parametrize("lead", [1, 2, 3, 5])
def test_a_lead_stops_where_drawing_one_by_one_would(lead):
    scripts = ["".join(each) for each in itertools.product("abc-", repeat=5)]
    strategy = MajorityVote(Scripted(Words()), MajorityVoteOptions(votes=5, lead=lead))
    attempts = strategy.solve([nsr.Request(script) for script in scripts])
    expected = [one_by_one(script, lead) for script in scripts]
    assert [(each.answer, len(each.draws), each.counts) for each in attempts] == expected
    assert sum(strategy.inner.batches) == sum(drawn for _, drawn, _ in expected)


def test_a_round_is_one_batch_and_the_trace_shows_the_cap():
    strategy = MajorityVote(Scripted(Words()), MajorityVoteOptions(votes=6, lead=3))
    attempts = strategy.solve([nsr.Request(s, trace=True) for s in ("aaa", "abaaa", "ababab")])
    assert strategy.inner.batches == (9, 4, 1)
    assert [each.trace[0].text for each in attempts] == [
        "vote: 3 for a",
        "vote: 4 for a, 1 for b",
        "vote: 3 for a, 3 for b; capped before a lead of 3",
    ]


def test_a_lead_that_cannot_be_reached_is_refused():
    with pytest.raises(nsr.NsrError, match="lead of 8 cannot be reached in 7 votes"):
        nsr.compose("boolean", strategies=["majority-vote"], options={"majority-vote.lead": 8})


def test_under_recursion_records_count_capped_votes_in_any_batch(toys):
    options = {"adder.slip": 0.3, "majority-vote.lead": 2, "majority-vote.votes": 3}
    strategies = ["ast-recursive", "majority-vote"]
    pipeline = nsr.compose("sums", strategies=strategies, options=options, registry=toys)
    items = list(pipeline.generate(10))
    records = pipeline.solve(items, keep_steps=True)
    assert sum(record.calls for record in records) == pipeline.calls
    assert records == [pipeline.solve([item], keep_steps=True)[0] for item in items]
    assert nsr.Summary(records).counts["vote-capped"] > 0
    for record in records:
        assert sum(row.times for row in step_rows(record.to_dict(), "draws")) == record.calls


def score(toys, *strategies):
    pipeline = nsr.compose(
        "sums", strategies=strategies, options={"adder.slip": 0.1}, registry=toys
    )
    records = pipeline.solve(pipeline.generate(200))
    assert sum(record.calls for record in records) == pipeline.calls
    return nsr.Summary(records).accuracy, pipeline.calls


@pytest.mark.slow
def test_both_nestings_help_and_voting_on_subtrees_helps_most(toys):
    alone, calls = score(toys, "ast-recursive")
    outer, outer_calls = score(toys, "majority-vote", "ast-recursive")
    inner, inner_calls = score(toys, "ast-recursive", "majority-vote")
    assert alone < outer < inner
    assert inner > 0.97
    assert outer_calls == inner_calls == 7 * calls


@pytest.mark.parametrize(("slip", "votes", "warns"), [(0, 7, True), (0, 1, False), (0.1, 7, False)])
def test_it_warns_when_the_draws_cannot_differ(toys, caplog, slip, votes, warns):
    options = {"adder.slip": slip, "majority-vote.votes": votes}
    nsr.compose(
        "sums", strategies=["majority-vote", "ast-recursive"], options=options, registry=toys
    )
    assert ("cannot differ" in caplog.text) == warns
