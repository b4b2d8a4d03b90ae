import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import pytest

import nsr
from nsr.plugins.questions import worker
from scripted_server import Says
from support import ROOT, json_lines

CITIES = ["Rome", "Paris", "St. Louis"]


class Silent(nsr.SimpleSolver):
    def answer(self, problem, rng):
        return "?"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def graded(answer, reply, columns=(), **own):
    item = nsr.Item("Which?", label=answer, reply=reply, columns=dict(columns))
    return nsr.grade("questions", [item], options={f"questions.{k}": v for k, v in own.items()})[0]


@pytest.mark.parametrize(
    ("answer", "same", "others"),
    [
        ("New York", ["new  york.", "**New York**", '"NEW YORK".'], ["York", "New York or Rome"]),
        (
            "1,000",
            ["1000.0", "1e3", "$1,000.00", "$1{,}000$", "+1000."],
            ["1.000", "1,00,0", "1 0"],
        ),
        (0, ["0.0", "-0"], ["false", "0.0000001"]),
        (-0.5, ["\u22120.50", "-1/2", "-.5"], ["0.5", "--0.5", "-0.5%"]),
        (10**20 + 1, ["100000000000000000001"], ["1e20"]),
        (False, ["False"], ["true", "0"]),
        ("1, 2", ["1,2", "1 , 2"], ["12", "1 2", "2, 1"]),
        ("100, 200", ["100,200"], ["100200"]),
        (42, ["6 * (3 + 4) = 6 * 7 = 42."], ["42 + 1 = 43", "41 or x = 42"]),
        ("2 + 2 = 4", ["2+2=4"], ["4", "3 + 1 = 4"]),
        ("$5", ["5", "$5.00"], ["£5"]),
        ("-1/2", ["- 1 / 2"], ["1/2"]),
        (1000, ["1 000"], ["10 00"]),
        ("x**2", ["`x**2`", "x ** 2"], ["x2", "x*2"]),
        ("5!", ["5!"], ["5"]),
        ("2²", ["2²"], ["22", "4"]),
        ("(B)", ["B", "b."], ["A"]),
        ('{"result": 1}', ['{"result":1}'], ["1"]),
        ("She has 9.\n#### 18", ["18"], ["9"]),
    ],
)
def test_which_answers_are_the_same(answer, same, others):
    statuses = [graded(answer, f"<answer>{each}</answer>").status for each in same + others]
    assert statuses == ["correct"] * len(same) + ["wrong"] * len(others)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Paris.", "Paris"),
        ("**Answer:** Paris\n\nIt lies on the Seine.", "Paris"),
        ("**The answer is Paris.**", "Paris"),
        ("The answer is **Paris**, a large city.", "Paris"),
        ("The answer is St. Louis. It has an arch.", "St. Louis"),
        ("The answer is 3.5 because 7 / 2 = 3.5.", "3.5"),
        ("The answer is 42. So we have 42 apples.", "42"),
        ("Answer: Paris\nThe answer is correct because it is the capital.\nThanks", "Paris"),
        ("So $\\boxed{\\text{Paris}}$.", "Paris"),
        ("6 * 7 = 42\n#### 42", "42"),
        ('{"answer": 42}', "42"),
        ("<think>The answer is Rome</think>Paris", "Paris"),
        ("<answer>Rome</answer> No, wait. <answer>Paris</answer>", "Paris"),
        ("The answer is 12. Wait, actually it's 13.", "13"),
        ("The answer is Paris. Actually, it is correct.", "Paris"),
        ("The answer is Paris. No, wait, it is Rome.", None),
        ("The answer is 12.\nNo, 12.5.", None),
        ("The answer is Rome. The answer is Paris.", None),
        ("I don't think the answer is Paris.", None),
        ("Let me see.\nThere are many cities.", None),
        ("<answer></answer>", None),
        ("", None),
    ],
)
def test_reading_a_reply(reply, answer):
    assert graded("Paris", reply).answer == answer


@pytest.mark.parametrize(
    "columns",
    [
        {"options": CITIES},
        {"choices": "Rome | Paris | St. Louis"},
        {"choices": str(CITIES)},
        {"options": ["A) Rome", "B) Paris", "C) St. Louis"]},
        {"options": dict(zip("ABC", CITIES, strict=True))},
        {"choices": {"text": CITIES, "label": list("ABC")}},
        dict(zip("abc", CITIES, strict=True)),
        dict(zip("abcn", [*CITIES, 3], strict=True)),
        {f"choice{number}": city for number, city in enumerate(CITIES)},
        dict(zip(("option_1", "option_2", "option_3"), CITIES, strict=True)),
    ],
)
@pytest.mark.parametrize("answer", ["B", "paris"])
def test_options(columns, answer):
    right = ["B", "(b)", "Paris.", "B. Paris", "Answer: (B) Paris", "B. It is the capital."]
    right += ["The answer is B, Paris.", "Answer: Paris (B)"]
    others = ["A", "Rome", "B. Rome", "A or B", "Paris or Rome", "A city", "D", "B, C", "Rome (B)"]
    records = [graded(answer, reply, columns) for reply in right + others]
    assert [each.status for each in records] == ["correct"] * 8 + ["wrong"] * 9
    assert records[0].input == "Which?\nA. Rome\nB. Paris\nC. St. Louis"


def test_a_reply_that_names_two_options_is_not_read_as_the_first():
    two = ["The answer is (A) or (B).", "Answer: A) and B)", "A. Rome is wrong. B. Paris is right."]
    one = ["Answer: (A) Rome\n(B) and (C) are wrong.", "The answer is A. It is old, and B is not."]
    statuses = [graded("A", reply, {"options": CITIES}).status for reply in two + one]
    assert statuses == ["unparsed"] * 3 + ["correct"] * 2
    assert (
        graded("B", "Answer: (B) Both A and C", {"options": ["x", "Both A and C", "y"]}).answer
        == "B"
    )


def test_a_row_whose_answer_is_in_doubt_is_invalid():
    numbers = {"choices": ["1", "2", "3", "4"]}
    assert "position" in graded(2, "C", numbers).reason
    assert graded(2, "C", numbers, answer_is="from-0").status == "correct"
    assert [graded(each, "C", numbers).expected for each in ("2", 4)] == ["B", "D"]
    both = {"target": 24, "answer": "4 * 6"}
    assert "'target' and 'answer' differ" in graded(None, "24", both).reason
    item = nsr.Item("Make 24", reply="4 * 6", columns=both)
    (named,) = nsr.grade("questions", [item], options={"questions.answer": "answer"})
    assert named.status == "correct"
    assert "none empty" in graded("C", "C", {"a": "x", "b": "", "c": "y", "d": "z"}).reason
    assert graded("B", "y", {"a": "x", "b": "y", "c": "", "d": None}).status == "correct"


def test_an_answer_may_be_a_position_wherever_the_options_are():
    cities, numbers = dict(zip("abc", CITIES, strict=True)), {"a": 7, "b": 8, "c": 9, "d": 10}
    assert "answer_is" in graded("1", "B", cities).reason
    for columns in (cities, numbers):
        assert graded("1", "B", columns, answer_is="from-0").status == "correct"
    item = nsr.Item("Which?\nA. Rome\nB. Paris", label=2, reply="B")
    (record,) = nsr.grade("questions", [item], options={"questions.answer_is": "from-1"})
    assert record.status == "correct"


def test_two_columns_of_answers_must_agree():
    differing = graded(None, "2", {"answer": "3", "correct_answer": "2"})
    assert "'answer' and 'correct_answer' differ" in differing.reason
    for columns in (
        {"answer": "So 1 + 1.\n#### 2", "ground_truth": 2.0, "label": "easy"},
        {"answer": "B", "gold": "2", "options": ["1", "2"]},
    ):
        assert graded(None, "2", columns).status == "correct"


def test_an_answer_that_says_more_is_wrong_and_marked():
    records = [
        graded(18, reply) for reply in ("She has 18 eggs.", "18 or 19", "18.5", "-18", "181")
    ]
    assert {record.status for record in records} == {"wrong"}
    assert [record.marks for record in records] == [("contains-answer",)] * 2 + [()] * 3


def test_an_answer_that_could_name_two_options_is_not_guessed():
    cities, groups = {"options": CITIES}, {"options": ["B", "A", "O"]}
    for record in (graded(1, "B", cities), graded("A", "B", groups)):
        assert (record.status, "answer_is" in record.reason) == ("invalid", True)
    assert [graded(1, "B", cities, answer_is=f"from-{n}").expected for n in (0, 1)] == ["B", "A"]
    assert [graded("A", "B", groups, answer_is=x).expected for x in ("text", "letter")] == [
        "B",
        "A",
    ]
    assert graded(3, "3", {"a": 2, "b": 3}).details["a"] == 2


def test_a_row_without_an_answer_is_invalid_with_its_line(cli, write):
    rows = "Quiz\r\nQuestion;Label;Answer;Reply\r\n1+1?;sums;2;2\r\n;;;\r\n2+2?;4; ;4\r\n"
    result = cli("grade", "--task", "questions", "--input", write("q.csv", rows), "--json")
    first, second = json_lines(result.stdout)
    assert (first["status"], first["row_label"], second["status"]) == ("correct", "sums", "invalid")
    assert "q.csv:5: invalid: the row has no answer" in result.stderr
    assert "agree" not in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "flags", "shown"),
    [
        (
            "q.json",
            '{"questions": [{"question": "1+1?", "answer": 2, "reply": "2"}]}',
            "",
            "1 of 1",
        ),
        ("q.csv", "question,input,answer,reply\nSum?,1 1,2,2\n", "", "could each hold"),
        ("q.csv", "question,input,answer,reply\nSum?,1 1,2,2\n", "--column input", "1 of 1"),
    ],
)
def test_the_question_and_the_answer_are_found_or_asked_for(
    cli, write, name, content, flags, shown
):
    file = write(name, content)
    assert shown in cli("grade", "--task", "questions", "--input", file, *flags.split()).stderr


def test_no_solver_sees_the_answer():
    class Spy(nsr.Solver):
        def solve(self, requests):
            return [nsr.Attempt(f"{vars(each.problem)} {vars(self.task)}") for each in requests]

    items = [nsr.Item("Which?", label="xyzzy", columns={"note": "xyzzy"})]
    (record,) = nsr.compose("questions", solver=Spy).solve(items)
    assert ("Which?" in record.answer, "xyzzy" in record.answer) == (True, False)
    with pytest.raises(nsr.NsrError, match="only the file can check"):
        nsr.compose("questions", solver=Spy, strategies=["verified"]).solve(items)


@pytest.mark.slow
def test_from_a_file_to_a_curve(cli, write, server, tmp_path):
    rows = [
        {
            "question": f"Say {n}.",
            "answer": n * 1000,
            "hops": n,
            "meta": {"odd": str(n % 2)},
            "seed": 9,
        }
        for n in (10, 2, 1)
    ]
    file, out = write("q.jsonl", lines(*rows)), tmp_path / "run"
    server.respond = lambda body: Says("The answer is 2,000.")
    command = ["eval", "--task", "questions", "--input", file, "--solver", "anthropic"]
    command += ["--strategy", "majority-vote", "--trace", "--out", out]
    assert "21 metered calls" in cli(*command, "--dry-run").stderr
    assert cli(*command).exit_code == 0
    assert "000" not in json.dumps([body["messages"] for body in server.bodies])
    curve = [(row["by"]["hops"], row["accuracy"]) for row in nsr.Report(out, by=["hops"]).rows]
    assert curve == [(1, 0), (2, 1), (10, 0)]
    nested = nsr.Report(out, by=["Meta.odd"]).rows
    assert [(row["by"]["Meta.odd"], row["accuracy"]) for row in nested] == [(0, 0.5), (1, 0)]
    assert {(r.details["seed"], r.details["row_seed"]) for r in nsr.read_records(out)} == {(0, 9)}
    verdicts = [nsr.read_steps(record)[0]["verdict"] for record in nsr.read_records(out)]
    assert verdicts == ["wrong", "right", "wrong"]
    assert nsr.regrade(out) == 0

    for change, part in ({"answer": 2000}, "input differ"), ({"hops": 5}, "other columns differ"):
        write("q.jsonl", lines(*rows[:2], rows[2] | change))
        assert part in cli(*command).stderr


@pytest.mark.slow
def test_the_guides_commands_plan(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    guide = (ROOT / "docs/guides/questions.md").read_text("utf-8").replace("\\\n", "")
    commands = re.findall(r"^nsr (eval .*)", guide, re.M)
    plans = [cli(*shlex.split(each), "--dry-run").stderr for each in commands]
    assert re.findall(r"(\d+) metered calls", "".join(plans)) == ["60", "200", "150"]


def test_columns_reach_the_records_of_any_task(write):
    rows = "input,Hops,status,depth,steps,code\n1 & 0, 3E+00 ,new,99,4,007\n1 &,,old,,,\n"
    rows += "1 | 0,,,0,,\n"
    good, bad, alike = nsr.compose("boolean").solve(nsr.read_items(write("b.csv", rows)))
    assert alike.details["row_depth"] == alike.details["depth"] == 0
    own = {"hops": 3, "row_status": "new", "row_depth": 99, "row_steps": 4, "row_code": "007"}
    assert (good.status, good.details["depth"]) == ("correct", 0)
    assert own.items() <= good.to_dict().items()
    assert (bad.status, bad.details) == ("invalid", {"row_status": "old"})


def test_samples_of_lm_eval(cli, write):
    written = {
        "doc": {"question": "6 * 3?", "answer": "6 * 3 = 18\n#### 18", "hops": 2},
        "target": "6 * 3 = 18\n#### 18",
        "resps": [[" The answer is 18.\n\nQ: 2 * 2? The answer is 4."]],
    }
    scored = {
        "doc": {"question": "Which?", "choices": CITIES, "answer": 1, "hops": 3},
        "target": "1",
        "arguments": {f"gen_args_{x}": {"arg_0": "Which?", "arg_1": f" {x}"} for x in "ABC"},
        "resps": [[[score, "False"]] for score in ("-10.5", "-2.5", "-3")],
    }
    only_in_the_prompt = {
        "doc": {"goal": "Stay dry", "label": 0, "hops": 4},
        "target": 0,
        "arguments": [["Stay dry?", " Take a coat"], ["Stay dry?", " Swim"]],
        "resps": [[[-9.5, False]], [[-1.5, False]]],
    }
    in_two_parts = only_in_the_prompt | {"doc": {"question": "Stay", "input": "dry", "hops": 5}}
    samples = [written, scored, only_in_the_prompt, in_two_parts]
    rows = [each | {"doc_id": n} for n, each in enumerate(samples)]
    result = cli(
        "grade", "--task", "questions", "--input", write("s.jsonl", lines(*rows)), "--json"
    )
    found = [(row["answer"], row["status"], row["hops"]) for row in json_lines(result.stdout)]
    assert found == [
        ("18", "correct", 2),
        ("B", "correct", 3),
        ("B", "wrong", 4),
        ("B", "wrong", 5),
    ]
    assert json_lines(result.stdout)[2]["input"] == "Stay dry?\nA. Take a coat\nB. Swim"


def test_dotted_names_and_rewards(cli, write):
    file = write("n.jsonl", lines({"q": {"text": "1+1?"}, "a": {"all": [2]}, "reply": "2"}))
    own = ["--column", "q.text", "-o", "questions.answer=a.all.0"]
    assert cli("grade", "--task", "questions", "--input", file, *own).exit_code == 0
    file = write("o.csv", "input,output\n1+1?,2\n")
    task = nsr.compose("questions", solver=Silent, options={"questions.answer": "output"})
    assert task.solve(nsr.read_items(file, task=task.task))[0].expected == "2"
    task = nsr.compose("questions", solver=Silent, options={"questions.answer": "2"})
    headless = nsr.read_items(write("h.csv", "1+1?,2\n2+2?,4\n"), column="1", task=task.task)
    assert [record.expected for record in task.solve(headless)] == ["2", "4"]
    reward = nsr.reward_function("questions")
    assert reward(completions=["2", "2"], input=["1+1?", "1+2?"], answer=[2, 3]) == [1, 0]
    with pytest.raises(nsr.NsrError, match="no answer"):
        reward(completions=["2"], input=["1+1?"])


@pytest.mark.slow
def test_mathematical_expressions(tmp_path):
    def status(pair):
        return graded(pair[0], f"<answer>{pair[1]}</answer>", math=True).status

    right = [("\\frac{1}{2}", "0.5"), ("(x+1)^2", "$x^2 + 2x + 1$"), ("2\\sqrt{2}", "\\sqrt{8}")]
    wrong = [("x^2", "x^3"), ("0.0000001", "0.0000002"), ("listen", "silent"), ("2x", "2x or 3x")]
    wrong += [("\\frac{1}{2}", f"open({str(tmp_path / 'made')!r}, 'w')")]
    with ThreadPoolExecutor(2) as pool:  # As on a cluster's worker.
        assert list(pool.map(status, right + wrong)) == ["correct"] * 3 + ["wrong"] * 5
    assert not (tmp_path / "made").exists()
    assert graded("\\frac{1}{2}", "0.5").status == "wrong"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["questions", "-o", "questions.math=true"], "pip install '.[math]'"),
        (["gym", "-o", "gym.name=chain_sum"], "pip install '.[gym]'"),
        (["questions"], "give your file as --input"),
    ],
)
def test_what_is_missing_is_named(cli, monkeypatch, server, tmp_path, arguments, advice):
    def version(name, real=metadata.version):
        return real("absent" if name in ("math-verify", "reasoning-gym") else name)

    monkeypatch.setattr(worker.metadata, "version", version)
    result = cli("eval", "--solver", "anthropic", "--out", tmp_path / "run", "--task", *arguments)
    assert advice in result.stderr
