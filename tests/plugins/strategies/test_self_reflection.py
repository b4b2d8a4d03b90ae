import pytest

import nsr
from scripted_server import Fails, Says


def compose(*strategies, solver="anthropic", **options):
    named = {key.replace("__", ".").replace("_", "-"): value for key, value in options.items()}
    return nsr.compose("boolean", solver=solver, strategies=strategies, options=named)


def says(*answers):
    return [Says(f"Answer: {each}") if isinstance(each, str) else each for each in answers]


def test_the_problem_and_only_the_previous_reply_go_back(server):
    server.script = says("B", "A & B", "A")
    (record,) = compose("self-reflection", self_reflection__rounds=2).solve(
        "A | (A & B)", trace=True
    )
    assert (record.status, record.calls, record.counts) == ("correct", 3, {"revised": 1})
    assert record.details["replies"] == ["Answer: B", "Answer: A & B", record.reply]
    problem, reply, check = server.bodies[2]["messages"]
    assert problem == server.bodies[0]["messages"][0]
    assert (reply, check["role"]) == ({"role": "assistant", "content": "Answer: A & B"}, "user")
    assert [step.text for step in record.trace[0].steps] == [
        "first: B",
        "check 1: A & B",
        "check 2: A",
    ]


@pytest.mark.parametrize(
    ("script", "status", "calls"),
    [
        (says("true", "false"), "wrong", 2),
        (says("true", Says("That all holds.")), "correct", 2),
        (says(Says("First we", "max_tokens"), "true"), "correct", 2),
        (says(Says("No.", "refusal")), "refused", 1),
        (says("true", Fails(500)), "error", 2),
    ],
)
def test_the_last_answer_wins_but_an_error_shows(server, script, status, calls):
    server.script = script
    (record,) = compose("self-reflection", anthropic__retries=0).solve("1")
    assert (record.status, record.calls) == (status, calls)


def test_a_direct_runs_reply_serves_as_the_first(server):
    compose().solve("1")
    assert compose("self-reflection").solve("1")[0].counts == {"cached": 1}


@pytest.mark.parametrize(
    ("strategies", "calls"),
    [
        (["ast-recursive", "self-reflection"], 4),
        (["majority-vote", "self-reflection"], 14),
        (["verified", "self-reflection"], 2),
        (["self-reflection", "verified"], 2),
        (["self-reflection", "self-reflection"], 4),
    ],
)
def test_it_nests(server, strategies, calls):
    (record,) = compose(*strategies).solve("~~~~~~1")
    assert (record.status, record.calls) == ("correct", calls)


@pytest.mark.parametrize(
    ("inner", "solver"),
    [
        (["majority-vote"], "anthropic"),
        (["ast-recursive"], "anthropic"),
        ([], "transformer"),
        ([], "exact"),
    ],
)
def test_it_refuses_what_has_no_single_reply(server, inner, solver):
    with pytest.raises(nsr.NsrError, match="needs one raw reply"):
        compose("self-reflection", *inner, solver=solver).solve("1")
    assert not server.bodies
