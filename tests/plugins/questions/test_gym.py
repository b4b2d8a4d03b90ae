import json

import pytest

import nsr
from nsr.plugins.questions import gym, worker
from scripted_server import Says

pytestmark = pytest.mark.slow

NO_ANSWER = ("boxnet", "rush_hour")


def generate(name, n=1, seed=0, **own):
    options = {f"gym.{key}": value for key, value in {"name": name, **own}.items()}
    return list(nsr.generate("gym", n, seed=seed, options=options))


def statuses(item, *answers):
    items = [nsr.Item(item.text, reply=f"<answer>\n{each}\n</answer>") for each in answers]
    return [record.status for record in nsr.grade("gym", items)]


def test_every_generator_poses_a_problem_and_takes_its_own_answer_but_no_nonsense():
    with pytest.raises(nsr.NsrError, match="has no generator") as refusal:
        generate("?")
    names = str(refusal.value).partition("choose from ")[2].split(", ")
    assert len(names) > 100
    found = {}
    for name in sorted(set(names) - {"composite", *NO_ANSWER}):
        (item,) = generate(name)
        found[name] = statuses(item, item.label, "nonsense")
    assert {name: each for name, each in found.items() if each != ["correct", "wrong"]} == {}
    with pytest.raises(nsr.NsrError, match="at least one dataset"):
        generate("composite")
    for (item,) in map(generate, NO_ANSWER):
        assert (item.label, statuses(item, "[]")) == (None, ["wrong"])


def test_only_a_full_score_is_right():
    (item,) = generate("chain_sum")
    value = sum(
        map(
            int,
            item.problem.question.split(":")[1]
            .strip(" =")
            .replace("- ", "-")
            .replace("+ ", "")
            .split(),
        )
    )
    assert statuses(item, value, f"**{value}**", value + 1, f"{value} or 7") == [
        "correct",
        "correct",
        "wrong",
        "wrong",
    ]
    first, second = generate("puzzle24", 2)
    assert statuses(first, first.label, second.label) == ["correct", "wrong"]
    reward = nsr.reward_function("gym")
    replies = [f"The answer is {value}.", f"<answer>1{value}</answer>"]
    assert reward(completions=replies, input=[item.text] * 2) == [1, 0]


@pytest.mark.parametrize("name", [*worker._EVALUATING, *worker._PARSING])
def test_a_reply_is_never_run(name, tmp_path):
    made = tmp_path / "made"
    assert statuses(generate(name)[0], f"open({str(made)!r}, 'w')") == ["wrong"]
    assert not made.exists()


def test_bad_settings_are_explained():
    faults = [
        ({"max_term": 3}, "choose from max_terms"),
        ({"max_terms": "many"}, "gym.max_terms: Input should be a valid integer"),
        ({"max_terms": 1}, "max_terms must be >= min_terms"),
        ({"level": 99}, "has the levels 0 to"),
    ]
    for own, message in faults:
        with pytest.raises(nsr.NsrError, match=message):
            generate("chain_sum", **own)


def test_a_sweep_gives_accuracy_against_difficulty(cli, server, tmp_path):
    def add_up_to_three(body):
        terms = body["messages"][0]["content"].split(":")[1].split("=")[0]
        numbers = list(map(int, terms.replace("- ", "-").replace("+ ", "").split()))
        return Says(f"<answer>{sum(numbers) + (len(numbers) > 3)}</answer>")

    server.respond = add_up_to_three
    command = [
        "eval",
        "--task",
        "gym",
        "-o",
        "gym.name=chain_sum",
        "--solver",
        "anthropic",
        "-n",
        2,
    ]
    command += ["--strategy", "majority-vote", "--strategy", "self-reflection", "--out", tmp_path]
    command += ["-o", "majority-vote.votes=2", "--sweep", "gym.terms=10,3"]
    assert cli(*command).exit_code == 0
    curve = [(row["by"]["gym.terms"], row["accuracy"]) for row in nsr.Report(tmp_path).rows]
    assert curve == [(3, 1), (10, 0)]
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    version = worker.require("reasoning-gym", "gym")
    assert manifest["cells"][0]["options"]["questions/gym"]["package"].endswith(version)
    assert nsr.regrade(tmp_path) == 0
    assert "gym.settings was" in cli(*command, "-o", "gym.max_digits=9").stderr
    lengths = [
        sum(len(x.problem.question) for x in generate("chain_sum", 9, level=n)) for n in (0, 3)
    ]
    assert lengths[0] < lengths[1]


def test_inspect_scores_it(tmp_path):
    from inspect_ai import eval
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from nsr.plugins.llm.inspect_task import problems

    output = ModelOutput.from_content("mock", f"Answer: {generate('chain_sum')[0].label}")
    output.usage = ModelUsage()  # Or the mock would download a tokenizer.
    model = get_model("mockllm/model", custom_outputs=[output])
    task = problems("gym", n=1, options={"gym.name": "chain_sum"})
    (log,) = eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert log.results.scores[0].metrics["accuracy"].value == 1


def test_an_endless_answer_costs_one_problem_and_a_new_worker_poses_the_same(monkeypatch):
    before = [generate(name, 2) for name in ("countdown", "word_ladder", "knights_knaves")]
    with monkeypatch.context() as patch:
        patch.setitem(worker.SECONDS, "score", 0.2)
        assert statuses(before[0][0], "9**9**9") == ["unsupported"]
    gym._generated.cache_clear()
    assert [generate(name, 2) for name in ("countdown", "word_ladder", "knights_knaves")] == before
    assert generate("countdown", 2, seed=1) != before[0]
