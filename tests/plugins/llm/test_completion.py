"""Plain completion, for base models. The last test downloads distilgpt2, or skips."""

import json
import shutil

import pytest

import nsr
from scripted_server import Says
from support import FIXTURES, KEY

ITEM = nsr.Item("What is 2 + 2?", label=4)


def remote(*strategies, task="questions", others=(), **own):
    own = {"model": "m", "completion": True} | own
    options = {f"openai.{key}": value for key, value in own.items()} | dict(others)
    return nsr.compose(task, solver="openai", strategies=strategies, options=options)


def test_a_server_gets_one_text_with_examples_and_stops(server, write):
    examples = write("e.csv", "question,answer\nWhat is 1 + 2?,3\nWhat is 2 + 2?,4\n")
    server.script = [Says(" <answer>4")]
    (record,) = remote(others={"questions.examples": examples}).solve([ITEM])
    assert (record.status, record.reply) == ("correct", " <answer>4</answer>")
    (body,) = server.bodies
    assert (server.paths, body["stop"]) == (
        ["/v1/completions"],
        ["\n\n", "\nQuestion:", "</answer>"],
    )
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert body["prompt"].split("\n\n")[1:] == [
        "Question: What is 1 + 2?\nAnswer: <answer>3</answer>",
        "Question: What is 2 + 2?\nAnswer:",
    ]
    assert record.details["prompts"] == [[{"role": "user", "content": body["prompt"]}]]


def test_without_examples_the_first_line_is_the_answer(server, caplog):
    server.script = [Says(" 5\nThat was easy"), Says(" 4")]
    (record,) = remote("self-reflection").solve([ITEM])
    assert (record.status, record.counts["revised"]) == ("correct", 1)
    assert "2 + 2?\nAnswer: 5\nThat was easy\n\nQuestion: Check" in server.bodies[1]["prompt"]
    assert "gets none: give a file" in caplog.text
    with pytest.raises(nsr.NsrError, match=r"questions\.examples"):
        remote(shots=2).solve([ITEM])


@pytest.mark.parametrize(("own", "shown"), [({}, 5), ({"shots": 0}, 0), ({"shots": 2}, 2)])
def test_a_generated_task_shows_its_rules_once(server, own, shown):
    remote(task="boolean", **own).solve("1 & 0")
    prompt = server.bodies[0]["prompt"]
    assert (prompt.count("Question:"), prompt.count("De Morgan")) == (shown + 1, 1)


@pytest.mark.slow
def test_a_run_with_examples_does_not_resume_without_but_an_old_one_resumes(cli, server, tmp_path):
    command = ["eval", "--task", "boolean", "--solver", "openai", "-o", "openai.model=m", "-n", 1]
    base = [*command, "-o", "openai.completion=true", "--out", tmp_path / "base"]
    assert cli(*base).exit_code == 0
    assert "shots was None and is now 0" in cli(*base, "-o", "openai.shots=0").stderr

    assert cli(*command, "--out", tmp_path / "old").exit_code == 0
    manifest = json.loads((path := tmp_path / "old/manifest.json").read_text())
    own = manifest["cells"][0]["options"]["llm/openai"]
    del own["completion"]
    own["shots"], manifest["version"] = 0, 1
    path.write_text(json.dumps(manifest))
    assert cli(*command, "--out", tmp_path / "old").exit_code == 0


@pytest.mark.slow
def test_examples_give_way_to_a_short_context_and_a_checkpoint_keeps_its_mode(tmp_path, write):
    base = shutil.copytree(FIXTURES / "chat-model", tmp_path / "base")
    (base / "chat_template.jinja").unlink()
    own = {"huggingface.prompt": write("p.txt", "{problem}"), "huggingface.model": str(base)}

    def prompt(options):
        options = options | {"huggingface.max_tokens": 2}
        (record,) = nsr.compose("boolean", solver="huggingface", options=options).solve("1")
        assert record.status != "unsupported"
        return record.details["prompts"][0][0]["content"]

    assert prompt(own).count("Question:") < 6
    with pytest.raises(nsr.NsrError, match="no chat template"):
        prompt(own | {"huggingface.completion": False})
    own |= {"huggingface.model": str(FIXTURES / "chat-model"), "huggingface.completion": True}
    nsr.train("boolean", "huggingface", tmp_path / "t", steps=1, items=["0"], options=own)
    assert prompt({"huggingface.checkpoint": tmp_path / "t"}) == "Question: true\nAnswer:"


@pytest.mark.slow
def test_distilgpt2_follows_examples_and_can_be_fine_tuned(tmp_path, write):
    model = {"huggingface.model": "distilbert/distilgpt2"}
    short = {"huggingface.max_tokens": 12, "huggingface.prompt": write("p.txt", "{question}")}
    rows = "".join(f"Say {word}.,{word}\n" for word in ("cat", "tree", "blue", "door", "fish"))
    examples = {"questions.examples": write("e.csv", f"question,answer\n{rows}")}
    try:
        pipeline = nsr.compose("questions", solver="huggingface", options=model | short | examples)
    except nsr.NsrError as error:
        pytest.skip(str(error))
    (record,) = pipeline.solve([nsr.Item("Say house.", label="house")])
    assert (record.status, record.details["stop"]) == ("correct", "end")

    secret, out = [nsr.Item("The word?", label="plum")], tmp_path / "tuned"
    recipe = model | {"huggingface.prompt": tmp_path / "p.txt", "huggingface.learning_rate": 3e-3}
    nsr.train("questions", "huggingface", out, steps=20, items=secret, options=recipe)
    tuned = nsr.compose(
        "questions", solver="huggingface", options=short | {"huggingface.checkpoint": out}
    )
    assert [each.solve(secret)[0].status == "correct" for each in (pipeline, tuned)] == [
        False,
        True,
    ]
