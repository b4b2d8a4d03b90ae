import itertools
import json

import pytest

import nsr
from nsr.core.pipeline import pipeline as pipeline_module
from support import FIXTURES

TEXTS = ["[1 1]", "[2 2]", "[0 1]", "[1 2]", "1"]


def adder(toys, **options):
    return nsr.compose("sums", options={f"adder.{k}": v for k, v in options.items()}, registry=toys)


def statuses(records):
    return [record.status for record in records]


def test_wrong_answers_are_graded_wrong(toys):
    assert statuses(adder(toys).solve(TEXTS)) == ["correct"] * 5
    assert statuses(adder(toys, slip=1).solve(TEXTS)) == ["wrong"] * 5


def test_a_refusal_has_a_code_and_costs_no_call(toys):
    pipeline = adder(toys, refuses="[2 2]")
    refused = pipeline.solve(TEXTS)[1]
    assert (refused.status, refused.code, refused.calls) == ("unsupported", "taboo", 0)
    assert pipeline.calls == 4


def test_an_exception_costs_only_the_problem_that_raised_it(toys):
    records = adder(toys, crashes="[0 1]").solve(TEXTS)
    assert statuses(records) == ["correct", "correct", "error", "correct", "correct"]
    assert records[2].reason == "adder raised ZeroDivisionError: oops"


@pytest.mark.parametrize(
    ("fault", "message"), [("stops", "the key is missing"), ("forgets", "one nsr.Attempt for each")]
)
def test_a_fault_of_the_whole_solver_stops_the_run(toys, fault, message):
    with pytest.raises(nsr.NsrError, match=message):
        adder(toys, **{fault: True}).solve(TEXTS)


def test_unreadable_texts_keep_their_place_in_the_output(toys):
    records = adder(toys).solve(["1", "x", "]", "2"])
    assert statuses(records) == ["correct", "invalid", "invalid", "correct"]
    assert [record.id for record in records] == ["1", "2", "3", "4"]
    assert "the parser sums raised IndexError" in records[2].reason


def test_results_depend_on_the_seed_and_not_on_the_batch_size(toys, monkeypatch):
    pipeline = adder(toys, slip=0.5)
    together = pipeline.solve(TEXTS * 8, seed=1)
    assert together != pipeline.solve(TEXTS * 8, seed=2)
    assert len({record.answer for record in together[::5]}) > 1, "equal texts draw independently"
    monkeypatch.setattr(pipeline_module, "_BATCH_ITEMS", 3)
    assert pipeline.solve(TEXTS * 8, seed=1) == together


def test_an_endless_input_streams(toys):
    assert next(adder(toys).stream(itertools.repeat("1"))).status == "correct"


def test_what_was_read_before_the_input_broke_is_solved(toys):
    def inputs():
        yield "1"
        raise nsr.NsrError("the disk is gone")

    records = adder(toys).stream(inputs())
    assert next(records).status == "correct"
    with pytest.raises(nsr.NsrError, match="disk"):
        next(records)


def test_a_files_label_never_grades_but_a_wrong_one_is_reported(caplog):
    labels = ["True", 1, True, "false", "perhaps"]
    items = [nsr.Item("true", label=label, source=f"f:{n}") for n, label in enumerate(labels)]
    assert statuses(nsr.compose("boolean").solve(items)) == ["correct"] * 5
    assert [message.split(": ")[0] for message in caplog.messages] == ["f:3", "f:4"]


def test_an_attempt_is_an_answer_or_a_failure():
    for fields in ({}, {"answer": 0, "failure": nsr.Failure("error", "x", "y")}):
        with pytest.raises(ValueError, match="either"):
            nsr.Attempt(**fields)


def test_the_summary_keeps_every_status_in_the_denominator(toys):
    summary = nsr.Summary(adder(toys, refuses="2").solve(["1", "1", "2", "x"]))
    assert (summary.total, summary.accuracy) == (4, 0.5)
    # Over all the ways to halve 1, 1 and 2, a third of the guesses are right.
    assert summary.best_constant == pytest.approx(1 / 3 * 3 / 4, abs=0.04)
    assert summary.statuses == {"correct": 2, "unsupported": 1, "invalid": 1}


def test_every_field_of_a_version_1_record_is_still_written():
    stored = [json.loads(line) for line in (FIXTURES / "records-v1.jsonl").read_text().splitlines()]
    pipeline = nsr.compose("boolean", solver="stack", strategies=["ast-recursive"])
    records = pipeline.solve([row["input"] for row in stored], trace=True)
    for row, record in zip(stored, records, strict=True):
        assert row.items() <= json.loads(json.dumps(record.to_dict())).items()
