"""The published labels. Each test skips without its data."""

import csv
import json
import re

import pytest

import nsr
from support import json_lines, shared, shared_cases

PROVER = nsr.compose("syllogism")


def either_way(text):
    """E and I premises may be written either way round."""
    quantifier, *terms = re.findall(r"[AEIO]|x\d+", text)
    return (quantifier, *(sorted(terms) if quantifier in "EI" else terms))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ds1.json", "ds2.json", "ds3.json"])
def test_the_syllogism_papers_labels(name):
    path = shared(f"data/syllogistic-logic/{name}")
    data = json.loads(path.read_text())
    expected = dict.fromkeys(data["inferences"].pop("-1"), (False, None, set()))
    for kind, inferences in data["inferences"].items():
        for chains, hypothesis in inferences:
            premises = [p for each in chains for p in data["KB"]["a_chains"].get(each, [each])]
            expected[hypothesis] = (True, int(kind), set(map(either_way, premises)))
    assert len(expected) == 17_160

    for record in nsr.compose("syllogism", kb=path).stream(expected):
        cited = {either_way(each["text"]) for each in record.details["cited"]}
        assert (record.answer["follows"], record.details["type"], cited) == expected[record.input]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["syllogisms_2_premises.jsonl", "syllogisms_believable.jsonl"])
def test_the_conclusions_of_english_syllogisms(name):
    for row in json_lines(shared(f"data/soft-syllogistic-reasoners/{name}").read_text()):
        _, premises, options, _ = row["text"].split("\n\n")
        conclusions = [each for each in options.splitlines()[1:] if each != "Nothing follows."]
        records = PROVER.solve(f"{premises} Therefore {each}" for each in conclusions)
        pairs = zip(conclusions, records, strict=True)
        found = {each.lower()[:-1] for each, record in pairs if record.answer["follows"]}
        assert (found or {"nothing follows"}) == set(row["answer"].lower()[:-1].split(" or "))


@pytest.mark.slow
def test_the_gold_sets_on_pseudo_words():
    folder = shared("data/meta-learning-logic")
    bases = json.loads((folder / "error_analysis_test.json").read_text())
    replies = json.loads((folder / "o3-mini_api_meta_core_normal.json").read_text())
    for kind, by_length in replies.items():
        for length, rows in by_length.items():
            for hypothesis, row in rows.items():
                premises = bases[row["kb_id"]]["KB"]
                text = f"{'. '.join(premises)}. Therefore {hypothesis}"
                (record,) = PROVER.solve(text)
                cited = {each["text"] for each in record.details["cited"]}
                assert cited == set(row["answer"].split(", "))
                assert (record.details["type"], record.details["length"]) == (
                    int(kind),
                    int(length),
                )


def test_the_shared_cases():
    for case in shared_cases("syllogism"):
        problem, right = case["input"], case["right_answer"]
        (record,) = PROVER.solve(f"{'. '.join(problem['premises'])}. So {problem['hypothesis']}")
        answer = record.answer
        assert (answer["follows"], answer["relation"]) == (right["follows"], right["relation"])
        cited = [problem["premises"][n - 1] for n in answer["premises"]]
        assert cited in (right["minimal_premise_sets"] or [[]])


def test_the_shared_cases_of_real_input():
    rows = json_lines(shared("real-input-cases.jsonl").read_text(encoding="utf-8"))
    for case in (row for row in rows if row["task"] == "syllogism"):
        (record,) = nsr.compose("syllogism", options=case.get("options")).solve(case["input"])
        assert record.answer["relation"] == case["right_answer"]["relation"]


def test_the_shared_cases_of_misread_english():
    rows = json_lines(shared("misread-cases.jsonl").read_text(encoding="utf-8"))
    cases = [row for row in rows if row["task"] == "syllogism" and "kb" not in row]
    assert cases
    for case in cases:
        (record,), right = PROVER.solve(case["input"]), case["right_answer"]
        outcome = record.answer["relation"] if record.answer else record.status
        assert outcome in (right["relation"], *right.get("also_acceptable", ()))


@pytest.mark.parametrize(("guess", "least"), [(True, 322), (False, 306)])
def test_neubaroco(guess, least):
    prover = nsr.compose("syllogism", options={"syllogism.guess": guess})
    path = shared("data/neubaroco/NeuBAROCO_NLI_odd_ids.tsv")
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    wanted = {row["ID"] for row in rows if row["inference-type"] == "syllogism"}
    records = [r for r in prover.solve(nsr.read_items(path, task=prover.task)) if r.id in wanted]
    assert nsr.Summary(records).labels.agree >= least
    unmarked = {r.id for r in records if r.details["label_agrees"] is False and not r.marks}
    assert unmarked == {"205", "609", "617", "625", "693", "695"}  # Their labels are wrong.


def test_prontoqa():
    items = nsr.read_items(shared("data/prontoqa/dev_first_250.json"), task=PROVER.task)
    summary = nsr.Summary(PROVER.stream(items))
    assert (summary.labels.agree, summary.marks) == (250, {})


def test_pato_is_the_same_base_in_both_formats():
    bases = []
    for suffix in ("obo", "owl"):
        pipeline = nsr.compose("syllogism", kb=shared(f"data/pato/pato-simple.{suffix}"))
        bases.append(pipeline.parser.parse("A(PATO:0000322, PATO:0000001)").premises)
        assert pipeline.solve("All reds are qualities")[0].answer["follows"]
    assert bases[0] == bases[1]
    assert [sum(each.quantifier == q for each in bases[0]) for q in "AE"] == [2227, 67]
