import json

import pytest

import nsr
from support import flags, json_lines

FIRST, SECOND, THEN = "All cats are pets", "No pets are wild", "Some cats are wild"
BOTH = f"{FIRST}. {SECOND}."
QUESTION = f"Is the following statement true or false? {THEN}."
FILES = {
    "plain.csv": f"premises,hypothesis,label\n{BOTH},{THEN},contradiction\n",
    "two.csv": f"Premise 1;Premise 2;Conclusion;Validity\r\n{FIRST};{SECOND};{THEN};Invalid\r\n",
    "moods.csv": f"major,minor,conclusion,valid\n{FIRST},{SECOND},{THEN},FALSE\n",
    "languages.tsv": f"premises_ja\thypothesis_ja\tpremises_en\thypothesis_en\tgold\n"
    f"猫\t犬\t{BOTH}\t{THEN}\tcontradiction\n",
    "statements.csv": f"statement_1,statement_2,conclusion,valid\n{FIRST},{SECOND},{THEN},no\n",
    "sentences.csv": f"sentence1,sentence2,conclusion,valid\n{FIRST},{SECOND},{THEN},no\n",
    "whole.json": json.dumps([{"syllogism": f"{BOTH} {THEN}.", "validity": False}]),
    "list.jsonl": json.dumps({"premises": [FIRST, SECOND], "conclusion": THEN, "label": False}),
    "nli.jsonl": json.dumps({"sentence1": BOTH, "sentence2": THEN, "gold_label": "not_entailment"}),
    "choices.json": json.dumps(
        [{"context": BOTH, "question": QUESTION, "options": ["A) True", "B) False"], "answer": "B"}]
    ),
}


def solve(cli, path, **options):
    chosen = flags({f"syllogism.{key}_column": name for key, name in options.items()})
    return cli("solve", "--task", "syllogism", "--json", "--input", path, *chosen)


@pytest.mark.parametrize("name", FILES)
def test_columns_are_found_by_their_usual_names(cli, write, name):
    (record,) = json_lines(solve(cli, write(name, FILES[name])).stdout)
    assert (record["answer"]["relation"], record["label_agrees"]) == ("contradiction", True)


def test_a_row_s_columns_do_not_pass_for_the_task_s_fields(write, tmp_path):
    rows = f"premises,hypothesis,valid,type\n{BOTH},{THEN},no,x\nMost are.,{THEN},yes,x"
    experiment = nsr.Experiment.of_pipeline("syllogism", inputs=[write("rows.csv", rows)])
    experiment.run(tmp_path / "run")
    report = nsr.Report(tmp_path / "run", by=["row_type"])
    assert [(row["by"], row["n"]) for row in report.rows] == [({"row_type": "x"}, 2)]
    assert "unreadable" in report.to_markdown("scores")


def test_options_choose_other_columns(cli, write):
    path = write("odd.csv", f"x,y,z,truth,label\n{FIRST},{SECOND},{THEN},contradiction,valid\n")
    result = solve(cli, path, premises="x+Y", hypothesis="z", label="truth")
    assert json_lines(result.stdout)[0]["label_agrees"]
    assert "no 'w' among x, y" in solve(cli, path, premises="x", hypothesis="w").stderr


def test_a_column_with_the_whole_problem_is_still_read_alone(cli, write):
    path = write("old.csv", "problem,hypothesis\nAab |- Iab,Eab\n")
    assert json_lines(solve(cli, path).stdout)[0]["answer"]["follows"]


def test_the_summary_counts_the_labels_and_lists_those_that_disagree(cli, write):
    labels = ["contradiction", "neutral", "entailment", "invalid", "perhaps", ""]
    rows = [f"r{n},{BOTH},{THEN},{label}" for n, label in enumerate(labels)]
    rows += [f"r6,{BOTH},,valid", f"r7,,{THEN},valid"]
    lines = solve(cli, write("set.csv", "\n".join(["id,premise,hypothesis,gold", *rows]))).stderr
    listed = lines.partition("2 of 7 labels agree, 2 could not be checked, 3 disagree:\n")[2]
    assert [f"(id r{n})" in listed for n in range(6)] == [False, True, True, False, True, False]
    assert "'neutral', but the answer is" in listed
    assert "the relation is contradiction" in listed


def test_labels_that_equal_the_answer_count_too():
    items = [nsr.Item("1 & 0", label=label) for label in ("false", "true", None)]
    labels = nsr.Summary(nsr.compose("boolean", solver="exact").solve(items)).labels
    assert (labels.agree, labels.disagree) == (1, 1)


def test_facts_and_rules_are_both_premises(cli, write):
    path = write("a.csv", f"facts,rules,question,answer\n{FIRST},{SECOND},{THEN},contradiction\n")
    assert json_lines(solve(cli, path).stdout)[0]["label_agrees"]


def test_a_column_that_may_hold_premises_is_not_dropped_in_silence(cli, write):
    path = write("a.csv", "context,premise,hypothesis\n" + f"{FIRST},{SECOND},{THEN}\n" * 2)
    assert solve(cli, path).stderr.count("syllogism.premises_column=context+premise") == 1
    assert solve(cli, path).stdout == ""
    assert len(json_lines(solve(cli, path, premises="context+premise").stdout)) == 2


@pytest.mark.parametrize(
    ("header", "row", "chosen"),
    [
        ("input,claim", f"{BOTH},{THEN}", {"premises": "input"}),
        ("premises,input", f"{BOTH},{THEN}", {"hypothesis": "input"}),
        ("input,premises,claim", f"|- {FIRST},{BOTH},{THEN}", {"hypothesis": "claim"}),
        ("input,label", f"{BOTH} Therefore {THEN},valid", {}),
        ("problem,label", f"{BOTH} Therefore {THEN},valid", {}),
    ],
)
def test_chosen_columns_beat_the_usual_names(cli, write, header, row, chosen):
    path = write("a.csv", f"{header},truth\n{row},contradiction\n")
    (record,) = json_lines(solve(cli, path, label="truth", **chosen).stdout)
    assert (record["answer"]["relation"], record["label_agrees"]) == ("contradiction", True)


def test_a_chosen_column_that_is_missing_is_named(cli, write):
    result = solve(cli, write("a.csv", f"input\n{BOTH} Therefore {THEN}\n"), label="truth")
    assert (result.stdout, "no 'truth' among input" in result.stderr) == ("", True)


def test_an_oddly_named_premise_is_not_dropped(cli, write):
    path = write("a.csv", f"premise 1,premise 2 (if any),conclusion\n{FIRST},{SECOND},{THEN}\n")
    assert "'premise 2 (if any)' may hold premises" in solve(cli, path).stderr


@pytest.mark.parametrize("names", [("given", "question"), ("premises", "input")])
def test_a_question_is_never_answered_without_its_premises(cli, write, names):
    path = write("a.csv", f"{','.join(names)}\n{BOTH},{THEN}\n")
    (record,) = json_lines(solve(cli, path).stdout)
    assert (record["status"], "premises_column" in record["reason"]) == ("invalid", True)


def test_a_conclusion_is_never_answered_without_its_premises(cli, write):
    path = write("a.csv", f"left,right,conclusion\n{FIRST},{SECOND},{THEN}\n")
    alone = solve(cli, path)
    assert (alone.stdout, "left, right, conclusion" in alone.stderr) == ("", True)
    command = ("solve", "--task", "syllogism", "--kb", write("kb.txt", BOTH), "--input")
    assert "premises_column=left+right" in cli(*command, path).stderr
    plain = write("b.csv", f"id,topic,conclusion\n1,pet facts,{THEN}\n")
    assert "its contradictory does" in cli(*command, plain).stdout


def test_the_second_of_three_sentences_is_not_taken_for_the_hypothesis(cli, write):
    path = write("a.csv", f"sentence1,sentence2,sentence3\n{FIRST},{SECOND},{THEN}\n")
    assert "could each hold the hypothesis" in solve(cli, path).stderr
    (record,) = json_lines(solve(cli, path, hypothesis="sentence3").stdout)
    assert record["answer"]["relation"] == "contradiction"


@pytest.mark.parametrize(("third", "warnings"), [("Uncertain", 1), ("True", 0)])
def test_false_beside_a_neutral_label_is_questioned(cli, write, third, warnings):
    rows = "".join(f"{BOTH},{THEN},{label}\n" for label in ("False", third, "False"))
    result = solve(cli, write("a.csv", "premises,conclusion,label\n" + rows))
    assert result.stderr.count("write 'contradiction'") == warnings
