"""Most tests use a tiny model with random weights. One downloads SmolLM2, or skips."""

import json
import re
import shutil
import sys

import pytest

import nsr
from nsr.plugins.llm.prompting import correct_replies, worked_reply
from scripted_server import Says
from support import FIXTURES, on_each_device

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TINY_MODEL = FIXTURES / "chat-model"
PROMPT = FIXTURES / "cache-v1.txt"


pytestmark = pytest.mark.slow


def named(options):
    return {f"huggingface.{key}": value for key, value in options.items()}


def compose(*strategies, **own):
    options = named({"model": str(TINY_MODEL), "prompt": PROMPT, "max_tokens": 40} | own)
    return nsr.compose("boolean", solver="huggingface", strategies=strategies, options=options)


def train(out, steps, items=None, **own):
    options = named({"model": str(TINY_MODEL), "prompt": PROMPT} | own)
    return nsr.train("boolean", "huggingface", out, steps=steps, items=items, options=options)


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_reply_does_not_depend_on_its_batch(temperature, tmp_path):
    texts = ["1", "1 & (0 | 1)", "~0", "A | B | C | D"]
    alone, together = (
        [
            r.reply
            for r in compose(batch=n, temperature=temperature, cache=str(tmp_path / str(n))).solve(
                texts
            )
        ]
        for n in (1, 4)
    )
    assert alone == together
    assert len(set(alone)) > 1


def test_sampled_votes_differ():
    (record,) = compose("majority-vote", temperature=1).solve("1")
    # The draws follow the model's path, and two short replies can be the same by chance.
    assert len(set(record.details["replies"])) > 3


def test_limits():
    cut, too_long = compose(max_tokens=2).solve(["1", "1" + "&1" * 99])
    assert (cut.status, cut.output_tokens, too_long.code) == ("truncated", 2, "context")
    with pytest.raises(nsr.StoppedError):
        compose(max_calls=2).solve(["A", "B", "C"])
    assert [r.counts for r in compose().solve(["A", "B", "C"])] == [{"cached": 1}] * 2 + [{}]


@on_each_device
def test_fine_tuning_teaches_the_steps_and_the_checkpoint_holds_the_rest(tmp_path, device):
    texts = ["1 & 0", "1 | 0"]
    assert [record.status for record in compose().solve(texts)] != ["correct"] * 2
    train(tmp_path / "out", 150, texts, learning_rate=0.02, device=device)
    options = named({"checkpoint": tmp_path / "out", "max_tokens": 60, "device": device})
    pipeline = nsr.compose("boolean", solver="huggingface", options=options)
    assert [record.reply for record in pipeline.solve(texts)] == [
        "(true & false) = false\n<answer>false</answer>",
        "(true | false) = true\n<answer>true</answer>",
    ]
    assert pipeline.trusted_height == 1


def test_a_version_1_adapter_still_answers():
    pipeline = compose(checkpoint=FIXTURES / "adapter-v1.safetensors", max_tokens=60)
    assert [record.status for record in pipeline.solve(["1 & 0", "1 | 0"])] == ["correct"] * 2


@pytest.mark.parametrize("own", [{}, {"checkpoint": FIXTURES / "adapter-v1.safetensors"}])
def test_bfloat16_leaves_the_rotary_frequencies_exact(own):
    exact, narrow = (
        compose(precision=each, **own).solver.inner.model.network
        for each in ("float32", "bfloat16")
    )
    assert {str(each.dtype) for each in narrow.parameters()} == {"torch.bfloat16"}
    assert narrow.model.rotary_emb.inv_freq.tolist() == exact.model.rotary_emb.inv_freq.tolist()


def test_worked_steps_go_from_the_inside_out():
    pipeline = nsr.compose("boolean")
    steps = worked_reply(pipeline.task, pipeline.parser.parse("(A & (B | 1)) | ~(0 & C)"))
    assert steps.splitlines() == [
        "(B | true) = true",
        "(A & true) = A",
        "(false & C) = false",
        "~false = true",
        "(A | true) = true",
        "<answer>true</answer>",
    ]


def test_it_learns_from_a_runs_correct_replies_alone(server, tmp_path, write):
    options, sweep = {"boolean.variables": 0}, {"boolean.depth": [2, 3]}
    server.respond = lambda body: Says("Answer: true")
    run = tmp_path / "run"
    nsr.Experiment.of_pipeline(
        "boolean", solver="anthropic", options=options, sweep=sweep, n=8
    ).run(run)
    records = list(nsr.read_records(run))
    right = [r.input for r in records if r.expected == "true" and r.details["depth"] == 2]
    printed = write("r.jsonl", "\n".join(json.dumps(record.to_dict()) for record in records))
    for source in (run, printed):
        pairs = correct_replies(source, "depth=2", nsr.compose("boolean").parser)
        assert [(str(problem), reply) for problem, reply in pairs] == [
            (t, "Answer: true") for t in right
        ]
    assert train(tmp_path / "out", 1, records=run, select="depth=2")["examples"] == len(right) < 8
    with pytest.raises(nsr.NsrError, match="nothing to train on"):
        train(tmp_path / "none", 1, records=run, select="depth=9")


@pytest.mark.parametrize(
    ("solver", "module"), [("huggingface", "transformers"), ("openai", "openai")]
)
def test_a_missing_extra_is_named(solver, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(nsr.NsrError, match=rf"pip install .*\[{solver}\]"):
        nsr.compose("boolean", solver=solver)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(nsr.NsrError, match="to a hub name or a folder"):
        compose(model=str(tmp_path))


def test_a_real_model_by_its_hub_name(write):
    try:
        pipeline = compose(
            model=SMOLLM, prompt=write("p.txt", "What is the capital of {problem}?"), max_tokens=12
        )
    except nsr.NsrError as error:
        if "cannot load" not in str(error):
            raise
        pytest.skip(f"{SMOLLM} cannot be downloaded")
    records = pipeline.solve(["France", "Japan"])
    assert ("Paris" in records[0].reply, "Tokyo" in records[1].reply) == (True, True)
    assert re.fullmatch("[0-9a-f]{40}", pipeline.solver.inner.model.revision)


def test_thinking_samples_as_the_model_advises_unless_a_temperature_is_set(tmp_path):
    folder = shutil.copytree(TINY_MODEL, tmp_path / "model")
    path = folder / "generation_config.json"
    advice = {"do_sample": True, "temperature": 5.0}

    def replies(**own):
        pipeline = compose("majority-vote", model=str(folder), max_tokens=6, thinking=True, **own)
        (record,) = pipeline.solve("1")
        return set(record.details.get("replies", [record.reply]))

    path.write_text(json.dumps(json.loads(path.read_text()) | advice))
    greedy = replies(temperature=0)
    assert (len(greedy), len(replies())) == (1, 7)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"top_k": 1}))
    assert replies() == greedy


def test_a_reply_ends_before_a_stop_sequence():
    own = {"checkpoint": FIXTURES / "adapter-v1.safetensors", "max_tokens": 60}
    records = compose(stop="</answer>", **own).solve(["1 & 0", "1 | 0"])
    assert [(r.status, r.reply[-13:]) for r in records] == [
        ("correct", "<answer>false"),
        ("correct", "\n<answer>true"),
    ]


def test_the_context_is_found_in_a_nested_configuration(monkeypatch):
    import transformers

    network = transformers.AutoModelForCausalLM.from_pretrained(TINY_MODEL)
    network.config = transformers.LlavaConfig(text_config={"max_position_embeddings": 5})
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM, "from_pretrained", lambda *_, **__: network
    )
    assert "the context is 5" in compose().solve("1 & 0")[0].reason
