import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsr
from support import json_lines, shared, shared_cases

BOOLEAN, SYLLOGISM = nsr.compose("boolean"), nsr.compose("syllogism")
PETS = "All cats are pets. No pets are weeds. All nettles are weeds. Ixy. So no cats are nettles"


def read(pipeline, problem, reply):
    attempt = nsr.read_reply(pipeline.task, pipeline.parser.parse(problem), reply)
    return attempt.failure.status if attempt.failure else pipeline.task.dump_answer(attempt.answer)


@pytest.mark.parametrize(
    "reply",
    [
        "<answer>A & ~p1</answer>",
        "<ANSWER>\r\n  A & ~p1.\r\n</ANSWER>\r\nI hope that helps!",
        "<answer>B</answer> No, wait. <answer>**A & ~p1**</answer>",
        "<answer>B</answer>\n\nWait, the answer is A & ~p1.",
        "<answer>A & ~p1</answer> is between <answer> tags, as asked.",
        "<answer>A & ~p1</answer>\nThe answer is shorter than the input.",
        "<answer>A &amp; ~p1",
        "<answer>\n```python\nA and not p1\n```\n</answer>",
        "<answer>The answer is `A & ~p1`</answer>",
        "<answer>(A & ~p1) | false = A & ~p1</answer>",
        r"<answer>\[ A \land \neg p_1 \]</answer>",
        r"<answer>$\boxed{A \wedge \overline{p_{1}}}$</answer>",
        r"So we get \boxed{A \land \lnot p_1}, which is short.",
        "<think>Answer: B</think>A & ~p1",
        "**Final Answer:** A ∧ ¬p1",
        "**Answer**: *A & ~p1*",
        "## Answer\n\n```\nA & ~p1\n```\nDone.",
        "Simplified: A & ~p1\nThis uses absorption.",
        "The simplified expression is:\n\n$$A \\land \\neg p_1$$\n\nThat is all.",
        "So the answer is A & ~p1, because B is absorbed.",
        "Answer: A & ~p1. I checked that the answer is correct.",
        "Answer: A &\n~p1",
        "Answer: A\n& ~p1\nDone",
        " A & ~p1 . \n",
        "<answer>A & ~p1</answer>\n**Verification of the answer:**\n1. If A is true, so is it.",
        "<answer>A & ~p1</answer>\nChecking the answer:\nA = 0, so both are 0.",
        "<answer>A & ~p1</answer> (Original answer: A, which was wrong)",
        "<answer>A & ~p1</answer>\nThe answer is false, if A is.",
        "<answer>A & ~p1</answer>\nI put it between <answer> and </answer> as asked.",
        "<answer>A</answer>\nThat was hasty.\n\n### ✅ **Final Answer**\nA & ~p1 ✔️",
        "<answer>A</answer>\nLet me see.\nAnswer: A & ~p1",
        "\\boxed{\\displaystyle A \\land \\neg p_1}\n\nThis answer is in simplest form.",
        r"\textbf{Answer:} $A & \~p1$",
        "The simplified Boolean expression is:\n- A & ~p1 (absorption)",
        "Answer: A\n  & ~p1\nThat is all.",
        "Answer:\nA & ~p1 & (A | B)\n= A & ~p1 (absorption)",
        "Answer: A & ~p1 & (A | B), which simplifies to A & ~p1.",
        "Answer: A & ~p1 & (A | B) → A & ~p1",
        "Is the answer: B?</think>\n\n'A & ~p1'",
        "```\nA & ~p1\n```",
        "[THINK]The answer is A. No.[/THINK]A & ~p1",
        "<reasoning>Answer: A</reasoning>\nA & ~p1</s>",
        "analysisThe answer is A?assistantfinalA & ~p1",
        "<|channel|>analysis<|message|>Answer: A<|end|><|start|>assistant"
        "<|channel|>final<|message|>A & ~p1<|return|>",
        "Answer: A & ~p1<|eot_id|>Answer: A",
        "A & ~p1\n\nQ: A | A\nA: The answer is A.",
        "<answer>A & ~p1</answer>\n\n**Problem 2:** A & A\n<answer>A</answer>",
        "Question: A & ~p1 & (A | B)\nLet me see.\nQ: Is B needed? No.\nAnswer: A & ~p1",
        "The answer is A, for the bracket.\nQ: And the rest?\n<answer>A & ~p1</answer>",
        '```json\n{"Answer": "A & ~p1", "why": "the answer is A, and then ~p1"}\n```',
        '{"steps": [{"result": "A"}], "final_answer": "A & ~p1"}',
        "#### Step 1\nB is absorbed.\n#### A & ~p1\n",
        r"\fbox{$A \land \neg p_1$}",
        r"\boxed{A \cdot \overline{p_1}}",
        r"\boxed{A\overline{p_1}}",
        "Answer: A p1'",
        "<|begin_of_box|>A & ~p1<|end_of_box|>",
        "The bracket evaluates to A. So the whole expression simplifies to **A & ~p1**.",
        "Hence, the expression `A & ~p1 & (A | B)` is equivalent to:\n\n`A & ~p1`",
        r"\boxed{~p1 & A} or, in order, \boxed{A & ~p1}",
        r"\boxed{A}, or rather \boxed{A & ~p1}",
        r"\boxed{A & A & ~p1} = \boxed{A & ~p1}",
    ],
)
def test_the_forms_of_a_formula(reply):
    assert read(BOOLEAN, "A & ~p1 & (A | B)", reply) == "A & ~p1"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Sorry",
        "1. I cannot solve this.",
        "A. I give up.",
        "Here is the simplified expression:\n\n1. Start with the bracket.\n2. We get A.",
        "<answer>A & B'</answer>",
        "Step 1 simplified: A\nFinal answer: something simplified",
        "The answer is not known",
        "The answer is X & Y",
        "I give up; it is too deep.",
        "<answer>I cannot simplify this</answer>",
        "<answer>unknown</answer>",
        "<answer>A</answer> Hmm. <answer>(A &</answer>",
        "Answer: A. No, wait. Answer: X",
        "Answer: A. But the answer is not correct.",
        "The answer is A or maybe B",
        "<think>The answer is A",
        "First, A & A = A",
        "[THINK]The answer is A",
        "analysisMaybe the answer is A",
        "<|channel|>analysis<|message|>The answer is A<|end|>",
        "So the bracket evaluates to A",
        "The expression evaluates to A. Or does it? I am lost.",
        r"Either \boxed{B} or \boxed{A}.",
        r"$\boxed{B}$, $\boxed{A}$",
        r"If B holds, \boxed{B}. Otherwise, \boxed{A}.",
        "<answer>B</answer> or maybe <answer>A</answer>",
        '{"answer": null}',
        '{"answer": ["A", "B"]}',
        "A & A = A\nThen B | B = B",
    ],
)
def test_what_is_no_formula(reply):
    assert read(BOOLEAN, "A & (A | B)", reply) == "unparsed"


def test_algebra_is_read_with_the_problem_s_names():
    assert read(BOOLEAN, "A & B | C", r"$\boxed{AB + C}$") == "(A & B) | C"
    assert read(BOOLEAN, "A & B & B", "<answer>AB</answer>") == "A & B"
    assert read(BOOLEAN, "clk & en | c", "Answer: clk * en + c") == "(clk & en) | c"
    assert read(BOOLEAN, "A & B", "Answer: X + Y") == "unparsed"


def test_between_tags_a_foreign_variable_is_an_answer():
    assert read(BOOLEAN, "A & (A | B)", "<answer>A & X</answer>") == "A & X"
    assert [read(BOOLEAN, each, "Answer: T") for each in ("1", "T & T")] == ["true", "T"]


@pytest.mark.parametrize(
    "reply",
    [
        "<answer>1, 2, 3</answer>",
        "<answer>Premises 3, 1 and 2.</answer>",
        "<answer>[1], [2], [3]</answer>",
        "<answer>P1-P3</answer>",
        '{"answer": [1, 2, 3]}',
        '{"follows": true, "premises": [1, 2, 3]}',
        '{"answer": ["All cats are pets", "No pets are weeds", "All nettles are weeds"]}',
        "[THINK]Answer: 4[/THINK]They chain.\n#### 1, 2, 3<|im_end|>",
        "They chain. Therefore, the hypothesis follows from premises 1, 2 and 3.",
        "<answer>1, 2, 3</answer> Is any premise needless? The answer is no.",
        "Answer:\n\n1. All cats are pets.\n\n2. No pets are weeds\n\nAll nettles are weeds\n\nDone",
        "Answer: 1, 2, 3\nThese form a chain.",
        "The answer is 1, 2 and 3, because they chain.",
        "Answer: Premises 1, 2 and 3 are needed.",
        r"\boxed{\left\{P_1, P_2, \mathbf{3}\right\}}",
        "<answer>premise1, premise2, premise3</answer>",
        r"\boxed{\{1, 2, 3\}}",
        "Answer: Yes, it follows from 1, 2, 3\n\nThe first joins the second.",
        "all cats are pets, no weeds are pets, all nettles are weeds",
        "Answer:\n1. Every nettle is a weed\n2. **All cats are pets**\n4. No pets are weeds",
        "Answer:\n- All cats are pets (1)\n- No pets are weeds (P2)\n- All nettles are weeds",
    ],
)
def test_the_forms_of_a_selection(reply):
    assert read(SYLLOGISM, PETS, reply) == {"follows": True, "premises": [1, 2, 3]}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<answer>Does not follow.</answer>", {"follows": False, "premises": []}),
        ('{"follows": false}', {"follows": False, "premises": []}),
        ("None", {"follows": False, "premises": []}),
        ("<answer>1, 2-99999</answer>", {"follows": True, "premises": [1, 2, 3, 4, 5]}),
        ("<answer>All owls are pets</answer>", {"follows": True, "premises": [0]}),
        ("All owls are pets", "unparsed"),
        ("<answer>\n1. Premise 1\n2) P3\n</answer>", {"follows": True, "premises": [1, 3]}),
        ("Answer: No. The conclusion does not follow.", {"follows": False, "premises": []}),
        (r"\boxed{\text{Does not follow.}}", {"follows": False, "premises": []}),
        ("<answer>(1), No pets are weeds</answer>", "unparsed"),
        ("Answer: yes", "unparsed"),
        (r"Premises \boxed{1} and \boxed{2}", "unparsed"),
        ("No chain. So the hypothesis does not follow.", {"follows": False, "premises": []}),
        ("Therefore, no cats are nettles.", "unparsed"),
        ("<answer>1, 2 or 3</answer>", "unparsed"),
        ("<answer>All cats are pets, 2, 3</answer>", "unparsed"),
        ("<answer>All cats are pets\nsomething else</answer>", "unparsed"),
        ("I do not know.", "unparsed"),
    ],
)
def test_other_replies_about_premises(reply, answer):
    assert read(SYLLOGISM, PETS, reply) == answer


@pytest.mark.parametrize(
    ("task", "options"),
    [("boolean", {"boolean.variables": 4}), ("syllogism", {"syllogism.terms": 9})],
)
def test_what_a_task_writes_it_reads(task, options):
    own = nsr.compose(task, options=options).task
    for problem in (own.sample(0, number) for number in range(1, 60)):
        reply = f"<answer>{own.write_answer(problem, own.reference(problem))}</answer>"
        assert own.grade(problem, nsr.read_reply(own, problem, reply).answer).correct


@pytest.mark.slow
@given(
    st.lists(
        st.sampled_from(
            ["<answer>", "</answer>", "Answer:", r"\boxed{", *"}A&(.\n`1-=", "All ", " are "]
        )
    )
)
def test_no_reply_breaks_a_reader(pieces):
    for pipeline, problem in ((BOOLEAN, "A"), (SYLLOGISM, PETS)):
        assert read(pipeline, problem, "".join(pieces))


def test_the_shared_cases():
    for case in shared_cases("grade"):
        given, right = case["input"], case["right_answer"]
        (record,) = nsr.grade("boolean", [nsr.Item(given["question"], reply=given["response"])])
        assert (
            record.status == {True: "correct", False: "wrong", None: "unparsed"}[right["correct"]]
        )
        if right["extracted"] is not None:
            assert record.answer == BOOLEAN.task.dump_answer(
                BOOLEAN.task.load_answer(right["extracted"])
            )


def test_the_shared_cases_of_real_models():
    rows = json_lines(shared("real-input-cases.jsonl").read_text(encoding="utf-8"))
    for case in (row for row in rows if row["task"] == "grade"):
        given, right = case["input"], case["right_answer"]
        (record,) = nsr.grade("boolean", [nsr.Item(given["question"], reply=given["response"])])
        assert record.status == right["status"], case["kind"]


def test_the_real_replies_of_big_bench_hard():
    rows = json.loads(shared("data/bbh/code-davinci-002-cot.json").read_text())["outputs"]
    questions = (row["input"].rpartition("Q: ")[2].partition("\n")[0] for row in rows)
    items = [nsr.Item(q, reply=row["prediction"]) for q, row in zip(questions, rows, strict=True)]
    assert nsr.Summary(nsr.grade("boolean", items)).statuses == {
        "correct": 232,
        "wrong": 14,
        "unparsed": 4,
    }


@pytest.mark.slow
def test_the_real_replies_on_pseudo_words():
    folder = shared("data/meta-learning-logic")
    bases = json.loads((folder / "error_analysis_test.json").read_text())
    replies = json.loads((folder / "o3-mini_api_meta_core_normal.json").read_text())
    rows = [pair for kind in replies.values() for own in kind.values() for pair in own.items()]
    items = [
        nsr.Item(
            f"{'. '.join(bases[row['kb_id']]['KB'])}. So {hypothesis}", reply=row["prediction"]
        )
        for hypothesis, row in rows
    ]
    verdicts = Counter()
    for (_, row), record in zip(rows, nsr.grade("syllogism", items), strict=True):
        is_plain = set(row["prediction"].split(", ")) <= set(bases[row["kb_id"]]["KB"])
        verdicts[is_plain, record.details.get("selection", record.status)] += 1
    # 843 replies cite premises word for word. Ten more do so by number, or with a full stop.
    assert (verdicts[True, "not-minimal"], verdicts[False, "not-minimal"]) == (843, 10)
    assert (verdicts.total(), verdicts[True, "minimal"], verdicts[False, "minimal"]) == (1120, 0, 7)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (r"The answer is \boxed{False} or the answer is \boxed{True}.", "unparsed"),
        (r"The answer is \boxed{False}, or perhaps the answer is \boxed{True}.", "unparsed"),
        (r"Either \boxed{False} or, as a final guess, \boxed{True}.", "unparsed"),
        (r"The answer is \boxed{False}. Wait, the answer is \boxed{True}.", "true"),
        (r"The answer is not \boxed{True}.", "~true"),
        (r"It is \boxed{False}, not \boxed{True}.", "false"),
        ("The answer is True. Wait, that's wrong. The expression evaluates to False.", "false"),
        ("Answer: True\n\nWait, I made a mistake. It should be False.", "false"),
        ("Answer: True. Wait, let me check. The expression is as I said.", "true"),
        ('Step 1 gives {"result": true}. Negating it, the answer is False.', "false"),
        ('{"result": true}', "true"),
        ("The expression evaluates to **True**.\n\nLet me know if you need more!", "true"),
    ],
)
def test_hedges_denials_and_second_thoughts(reply, answer):
    assert read(BOOLEAN, "not (True and False)", reply) == answer


CLOSED = "not (True and False)"


@pytest.mark.parametrize(
    "reply",
    [
        "I don't think the answer is False. The answer is True.",
        "The answer is True. I do not believe that the answer is False.",
        "The answer is True. Had the not been left out, the answer is False.",
        "The answer is True. If there were no negation, we would get \\boxed{False}.",
        "The expression evaluates to True. If the not were missing, the answer is False.",
        "<answer>True</answer> However, if the not were missing, the answer is False.",
        "<answer>True</answer> The bracket was \\boxed{False}.",
        "One might think the answer is False, but the answer is True.",
        "If the bracket holds, the answer is False. It does not, so the answer is True.",
        "The bracket: \\boxed{False}\nSo the final value is True.",
        "The bracket is \\boxed{False}, so the answer is \\boxed{True}.",
        "For the bracket, the answer is False. So the answer is True.",
        "The answer is False. No, it is True.",
        "The answer is False. Wait, it's True.",
        "The answer is True. Actually, it is easy to see why.",
        "The answer is False. Let me recheck. The answer is True.",
        "For the bracket, the answer is False.\n\n**Final Answer**\n\\[ \\boxed{True} \\]",
        "Final Answer: The final answer is $\\boxed{True}$. I hope it is correct.",
        "Answer: True. The bracket is False.",
        "Answer: True\n\nTrue and False = False\nnot False = True",
        "\\boxed{True}, because True and False is False.",
        "Answer: not (True and False) = not False = True",
        "The bracket is not True, so the answer is True.",
        "Since the bracket doesn't hold the answer is True.",
        "There is no doubt that the answer is True.",
        "If we evaluate the bracket first, the answer is True.",
        "Let me see if it holds:\nAnswer: True",
        "Answer: True\n\nReasoning: The bracket is False.",
        "The answer is True. You might pick False, but that is wrong.",
        "<answer>True</answer> If the not were missing, it would be <answer>False</answer>",
        "I think the answer is True.",
        "Answer\uff1aTrue\u3002",
        "**Final answer**\uff1a True",
        "With the bracket gone, this simplifies to True.",
        "We get not False, which reduces to **True**.",
        "<|START_THINKING|>Answer: 0<|END_THINKING|><|START_RESPONSE|>True<|END_RESPONSE|>",
        "<|think_start|>Answer: False<|think_end|>True",
        "<|channel>thought\nAnswer: False<channel|>True",
        "[Reasoning] The bracket is False. Answer: True",
    ],
)
def test_a_rule_decides_among_answers(reply):
    assert read(BOOLEAN, CLOSED, reply) == "true"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I don't think the answer is False.", "not commit"),
        ("I doubt the answer is \\boxed{False}.", "not commit"),
        ("It is not true that the answer is False.", "not commit"),
        ("I\u2019m not sure the answer is True.", "not commit"),
        ("Some say the answer is False.", "not commit"),
        ("I disagree that the answer is False.", "not commit"),
        ("My friend insists the answer is False.", "not commit"),
        ("Step 1: \\boxed{False}. Step 2: negate it. Thus True.", "conflict"),
        ("The answer is False. No, True.", "conflict"),
        ("The answer is False, which is wrong.", "takes its answer back"),
        ("[BEGIN PLAN]The answer is False. Hm.[END PLAN]True", "conflict"),
        ("Maybe the answer is False.", "not commit"),
        ("I am not saying the answer is False.", "not commit"),
        ("Nobody would conclude the answer is False.", "not commit"),
        ("The intermediate answer is False. Negate it.", "no answer"),
        ("Answer: False. Wait, I mean True.", "conflict"),
        ("The answer is False. Scratch that: True.", "conflict"),
        ("Answer: False\nEdit: True", "conflict"),
        ("If the not were dropped, the answer is False.", "no answer"),
        ("I don't think the expression evaluates to False.", "no answer"),
        ("The answer is False. Hm, I can't say the answer is False.", "takes its answer back"),
        ("The answer is False. Wait, that's wrong.", "takes its answer back"),
        ("The answer is False. The answer is True.", "conflict"),
        ("Answer: \\boxed{False}\nAnswer: \\boxed{True}", "conflict"),
        ("The answer is True. If we drop the not, the answer is False.", "conflict"),
        ("The answer is True. Using OR instead, the answer is False.", "conflict"),
        ("The answer is True. A common mistake gives \\boxed{False}.", "conflict"),
        ("\\boxed{True}. With OR for AND, the answer is False.", "conflict"),
        ("The answer is True. Without the not, the final answer is False.", "conflict"),
        ("Step 1: \\boxed{False}\nStep 2: \\boxed{True}", "conflict"),
        ("The bracket is \\boxed{False}. Its negation is True.", "conflict"),
        ("The bracket is \\boxed{False}, so the whole expression is True.", "conflict"),
        ("Answer: True and False = False, so not False = True", "conflict"),
        ("Answer:\nTrue and False = False\nnot False = True", "conflict"),
        ("Answer: False. Negating that gives True.", "conflict"),
        ("<mull>The answer is False. Hm.</mull>True. The not flips it.", "conflict"),
        ("[[plan]]Answer: False\n[[/plan]]\nWe get True.", "conflict"),
        ("Thinking...\nThe answer is False. Hm.\n...done thinking.\n\n**True**", "conflict"),
    ],
)
def test_an_answer_that_no_rule_decides_is_unparsed(reply, reason):
    (record,) = nsr.grade("boolean", [nsr.Item(CLOSED, reply=reply)])
    assert (record.status, reason in record.reason) == ("unparsed", True), record.reason


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is A. When A is false, the expression is false.",
        "Answer: A\nCheck:\nFor A = 0, the result is 0.",
        "\\boxed{A}\nThis uses the law B | ~B = 1.",
        "The answer is A. The original expression is equivalent to A & (A | B).",
        "The answer is A & A. This simplifies to A.",
        "Simplified: A & A\nSimplified: A",
    ],
)
def test_an_explanation_is_no_rival(reply):
    assert read(BOOLEAN, "A & (A | B)", reply) == "A"


def test_an_answer_s_own_end_is_no_rival():
    assert read(BOOLEAN, "a | b", "Answer: a = b") == "(a & b) | (~a & ~b)"
    assert read(BOOLEAN, "A & B", "Answer: A &\nB") == "A & B"
    assert read(SYLLOGISM, PETS, "Answer:\n1\n2\n3") == {"follows": True, "premises": [1, 2, 3]}


def test_the_shared_cases_that_were_misread():
    rows = json_lines(shared("misread-cases.jsonl").read_text(encoding="utf-8"))
    for case in (row for row in rows if row["task"] == "grade"):
        given, right = case["input"], case["right_answer"]
        (record,) = nsr.grade("boolean", [nsr.Item(given["question"], reply=given["response"])])
        assert record.status in (right["status"], *right.get("also_acceptable", ())), case["kind"]


@pytest.mark.parametrize("sign", ["≡", "==", "=", r"\equiv"])
def test_an_equation_between_variables_is_an_equivalence(sign):
    item = nsr.Item("(a & b) | (~a & b)", reply=f"<answer>a {sign} b</answer>")
    assert [record.status for record in nsr.grade("boolean", [item])] == ["wrong"]
    assert read(BOOLEAN, item.text, f"<answer>Y {sign} b</answer>") == "b"


@pytest.mark.parametrize("answer", ["n > 0", "n>0", "⟨n > 0⟩"])
def test_a_reply_may_be_in_the_problem_s_own_code(answer):
    item = nsr.Item("n > 0 && ok || n > 0 && !ok", reply=f"<answer>{answer}</answer>")
    assert [record.status for record in nsr.grade("boolean", [item], parser="code")] == ["correct"]


def test_the_keys_of_a_selection_come_in_any_order():
    reply = '{"premises": [1, 2, 3], "reason": "a chain", "follows": true}'
    assert read(SYLLOGISM, PETS, reply) == {"follows": True, "premises": [1, 2, 3]}
