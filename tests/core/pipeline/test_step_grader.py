import json

import pytest

import nsr
from nsr.core.values.records import step_rows
from support import FIXTURES

REGISTRY = nsr.Registry(FIXTURES / "slips.py")


def compose(task="boolean", strategies=("ast-recursive",), **own):
    options = {f"slips.{key}": value for key, value in own.items()}
    return nsr.compose(
        task, solver="slips", strategies=strategies, options=options, registry=REGISTRY
    )


def solve(text, **how):
    return compose(**how).solve([text], keep_steps=True)[0].details


def test_a_step_is_graded_for_what_was_asked():
    details = solve("((1&0)|1) & ((1&0)&1)", on="(true & false)")
    assert details["steps"] == [
        ["(true & false)", "true", "wrong", 1, 1, "&", 2, "false"],
        ["(true | true)", "true", "right", 2, 1, "|", 1],
        ["(true & true)", "true", "right", 2, 1, "&", 1],
        ["(true & true)", "true", "right", 3, 1, "&", 1],
    ]
    assert (details["wrong_steps"], details["forgiven_steps"]) == (2, 1)
    assert details["first_wrong_step"]["node"] == 7


@pytest.mark.parametrize(
    ("text", "node", "forgiven"),
    [
        ("(2*3)*0", None, 1),
        ("(2*3)-(2*3)", None, 2),
        ("((2*3)*0)+(2*3)", 7, 1),
        ("((1+1)*3)+(2*3)", 7, 0),  # The other wrong step is a wave later.
        ("2*((2*3)*0+3)", 8, 1),
    ],
)
def test_the_step_to_blame(text, node, forgiven):
    details = solve(text, task="arithmetic", on="(2*3)")
    assert details.get("first_wrong_step", {}).get("node") == node
    assert details["forgiven_steps"] == forgiven


def test_an_error_that_made_no_difference_to_a_wrong_step_is_forgiven():
    details = solve("(1&0&1) & 0", on="(true & false)")
    assert (details["first_wrong_step"]["wave"], details["forgiven_steps"]) == (3, 1)


def test_a_forgiven_step_before_the_one_to_blame_is_kept_too():
    details = solve("((2*3)*0)+(2*3)", task="arithmetic", on="(2*3)")
    assert [details[f"{name}_wrong_step"]["node"] for name in ("earliest", "first")] == [2, 7]
    assert "earliest_wrong_step" not in solve("(2*3)+1", task="arithmetic", on="(2*3)")


def test_a_step_lists_the_answers_that_were_put_into_it():
    first = solve("(1+1)*(4-1)", task="arithmetic", on="(2*3)")["first_wrong_step"]
    assert (first["step"], first["given"]) == ("(2*3)", [["(1+1)", 2], ["(4-1)", 3]])


def test_a_step_with_no_answer_is_to_blame():
    first = solve("1 & (0|1)", silence=1)["first_wrong_step"]
    assert (first["step"], first["verdict"], first["node"]) == ("(false | true)", "unparsed", 3)


def test_a_case_is_named():
    first = solve("(A & 0) | ~A", on="(true & false)", closed=True)["first_wrong_step"]
    assert (first["case"], first["node"]) == ("A=true", None)


def test_a_vote_is_blamed_on_a_draw_that_gave_its_answer():
    pipeline = compose("arithmetic", ["majority-vote", "ast-recursive"], rate=0.7, silence=0.3)
    records = pipeline.solve(["1+1"] * 40, keep_steps=True)
    wrong = [each for each in records if each.status == "wrong"]
    assert {each.details["first_wrong_step"]["answer"] for each in wrong} == {3}


def test_every_draw_of_a_vote_is_a_step():
    steps = solve("1 & 0", strategies=["majority-vote"], rate=0.4)["steps"]
    assert {row[2] for row in steps} == {"right", "wrong"}
    assert sum(row[6] for row in steps) == 7


@pytest.mark.parametrize(
    "strategies",
    [
        ["ast-recursive"],
        ["majority-vote", "ast-recursive"],
        ["ast-recursive", "majority-vote"],
        ["ast-recursive", "verified"],
    ],
)
def test_steps_change_no_answer_and_explain_every_failure(strategies):
    pipeline = compose("arithmetic", strategies, rate=0.35, silence=0.02)
    items = list(pipeline.generate(30))
    plain, kept = pipeline.solve(items), pipeline.solve(items, keep_steps=True)
    assert [(r.answer, r.calls) for r in plain] == [(r.answer, r.calls) for r in kept]
    assert not any("steps" in record.details for record in plain)
    assert all(("first_wrong_step" in r.details) == (r.status != "correct") for r in kept)
    for text, answer, verdict, *_ in (row for r in kept for row in step_rows(r.to_dict())):
        assert (verdict == "right") == (answer == eval(text) % 5)


def test_many_steps_take_less_room_than_their_problem():
    pipeline = compose(rate=0.02, height=3)
    (item,) = nsr.generate("boolean", 1, options={"boolean.depth": 16})
    (record,) = pipeline.solve([item], keep_steps=True)
    rows = list(step_rows(record.to_dict()))
    assert sum(row.times for row in rows) == record.calls > 500
    assert sum(row.times for row in rows if row.is_wrong) == record.details["wrong_steps"] > 0
    assert len(json.dumps(record.details["steps"])) < len(record.input) / 2
    with pytest.raises(nsr.NsrError, match="damaged"):
        list(step_rows({"id": "1", "steps": record.details["steps"][8:]}))
