"""What each provider's errors and limits mean for a run."""

import threading

import pytest

import nsr
from scripted_server import CROWDED, FLAGGED, Fails, Says
from support import KEY

WINDOW = "This model's maximum context length is"


def solve(solver, texts=("1", "1|0"), **own):
    own = {"model": "m", "max_wait": 0, "concurrency": 1, "retries": 1} | own
    options = {f"{solver}.{key}": value for key, value in own.items()}
    return nsr.compose("boolean", solver=solver, options=options).solve(texts)


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["anthropic", "openai"])
@pytest.mark.parametrize(
    ("fault", "status", "calls"),
    [
        (Fails(424, "The model could not process it"), "error", 2),
        (CROWDED, "error", 2),
        (Says("So", breaks="error", error=CROWDED.message), "error", 2),
        (FLAGGED, "refused", 1),
        (Fails(503, headers={"x-should-retry": "false"}), "error", 1),
        (Fails(400, headers={"x-should-retry": "true"}), "error", 2),
        (Fails(400, "Invalid prompt", fields={"code": "invalid_prompt"}), "refused", 1),
        (Fails(400, "It was filtered", fields={"code": "content_filter"}), "refused", 1),
        (Fails(400, "Output blocked by content filtering policy"), "refused", 1),
        *(
            (Fails(400, message), "unsupported", 1)
            for message in (
                f"'max_tokens' or 'max_completion_tokens' is too large: 4096. {WINDOW} 32768 "
                "tokens and your request has 30850 input tokens (4096 > 32768 - 30850).",
                f"{WINDOW} 8192 tokens. However, you requested 4096 output tokens and your prompt "
                "contains at least 4097 input tokens",
                f"{WINDOW} 2048 tokens. However, your request has 3000 input tokens.",
                f"{WINDOW} 8192 tokens. However, you requested about 13096 tokens (9000 of text "
                "input, 4096 in the output).",
                "You passed 99999 input characters and requested 4096 output tokens. However, the "
                "model's context length is only 8192 tokens",
                "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
                "input length and `max_tokens` exceed context limit: 199000 + 4096 > 200000",
            )
        ),
    ],
)
def test_a_fault_of_one_problem_costs_no_other(server, solver, fault, status, calls):
    server.script = [fault] * calls
    assert [record.status for record in solve(solver)] == [status, "correct"]
    assert len(server.bodies) == calls + 1


@pytest.mark.parametrize("solver", ["anthropic", "openai"])
@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Fails(429, fields={"code": "insufficient_quota"}), "quota is spent"),
        (Fails(429, fields={"details": {"error_code": "enforced_spend_limit_reached"}}), "quota"),
        (Fails(429, headers={"x-should-retry": "false"}), "quota is spent"),
        (Fails(402, "This request requires more credits"), "quota is spent"),
        *(
            (Fails(400, message), r"lower \w+\.max_tokens")
            for message in (
                "max_tokens=4096 cannot be greater than max_model_len=max_total_tokens=2048.",
                f"{WINDOW} 4096 tokens. However, you requested 4396 tokens (300 in the messages, "
                "4096 in the completion).",
                f"{WINDOW} 4096 tokens. However, you requested 4096 output tokens and your prompt "
                "contains 900 characters",
                f"{WINDOW} 4096 tokens. However, you requested about 4396 tokens (300 of text "
                "input, 4096 in the output).",
                *(
                    f"You passed {size} and requested 4096 output tokens. However, the model's "
                    "context length is only 4096 tokens"
                    for size in ("1 input tokens", "900 input characters")
                ),
            )
        ),
    ],
)
def test_a_fault_that_every_problem_would_meet_stops_the_run(server, solver, fault, advice):
    server.respond = lambda body: fault
    with pytest.raises(nsr.NsrError, match=advice):
        solve(solver)
    assert len(server.bodies) == 1


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["anthropic", "openai"])
@pytest.mark.parametrize(
    "fault",
    [Fails(400, "No room in the context window"), Fails(413, "Big"), Fails(500, "Ow"), FLAGGED],
)
def test_a_run_of_nothing_but_rejections_stops_and_resumes(server, cli, tmp_path, solver, fault):
    command = ["eval", "--task", "boolean", "--solver", solver, "-n", 9, "--out", tmp_path]
    command += ["-o", f"{solver}.model=m", "-o", f"{solver}.retries=0"]
    usual, server.respond = server.respond, lambda body: fault
    result = cli(*command)
    assert (result.exit_code, fault.message in result.stderr, len(server.bodies)) == (2, True, 5)
    server.respond = usual
    assert cli(*command).exit_code == 0
    assert [record.answer for record in nsr.read_records(tmp_path)] == ["true"] * 9


def test_problems_that_are_all_too_long_do_not_stop_the_run(server):
    too_long, true = Fails(400, "prompt is too long"), Says("true")
    server.respond = lambda body: too_long if "x9" in body["messages"][-1]["content"] else true
    records = solve("openai", ["x9", "~x9"], system="Be brief.", shots=1)
    assert [record.status for record in records] == ["unsupported"] * 2
    assert server.bodies[-1]["messages"][:-1] == server.bodies[0]["messages"][:-1]


def test_calls_that_crowd_a_shared_context_are_tried_again_alone(server):
    together, busy = threading.Barrier(4, timeout=30), threading.Lock()

    def respond(body):
        if server.bodies.count(body) == 1:
            together.wait()
            return CROWDED
        if not busy.acquire(blocking=False):
            return CROWDED
        threading.Event().wait(0.05)
        busy.release()
        return Says("true")

    server.respond = respond
    records = solve("openai", ["1" + "|1" * n for n in range(4)], concurrency=4)
    assert [(each.status, each.counts) for each in records] == [("correct", {"retried": 1})] * 4


def test_the_one_model_that_takes_between_tools(server):
    (record,) = solve("anthropic", "1", model="claude-sonnet-5-5", thinking="between_tools")
    assert (record.status, server.bodies[0]["thinking"]) == ("correct", {"type": "between_tools"})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "claude-sonnet-5-6", "thinking": "between_tools"}, "not take between_tools"),
        ({"model": "claude-opus-5-5", "thinking": "between_tools"}, "not take between_tools"),
        ({"model": "claude-sonnet-5-5", "thinking": "between_tools", "effort": "max"}, "to high"),
        ({"model": "claude-haiku-4-5", "thinking": "adaptive"}, "no adaptive"),
        ({"model": "claude-sonnet-5-6", "temperature": 0}, "takes no temperature"),
        ({"model": "claude-sonnet-5-6", "thinking": "disabled"}, "switched off"),
        ({"model": "global.anthropic.claude-fable-5", "thinking": "disabled"}, "switched off"),
        ({"model": "claude-opus-4-7", "thinking": 2048}, "no budget"),
        ({"model": "claude-haiku-4-5", "thinking": 2048, "temperature": 0}, "while it thinks"),
    ],
)
def test_what_a_claude_model_refuses_is_refused_before_any_call(server, settings, cause):
    with pytest.raises(nsr.NsrError, match=cause):
        solve("anthropic", **settings)
    assert not server.bodies


def test_a_temperature_goes_under_the_api_version_that_has_one(server):
    for own in ({"temperature": 0}, {"thinking": "disabled"}):
        assert solve("anthropic", "1", model="claude-sonnet-4-6", **own)[0].status == "correct"
    assert [each["anthropic-version"][:4] for each in server.headers] == ["2023", "2026"]


@pytest.mark.parametrize(
    ("model", "version"),
    [
        ("us.anthropic.claude-3-7-sonnet-20250219-v1:0", "bedrock-2023-05-31"),
        ("anthropic.claude-sonnet-4-20250514-v1:0", "bedrock-2023-05-31"),
        ("global.anthropic.claude-sonnet-5-6", "2026-10-21"),
    ],
)
def test_bedrock_gets_the_api_version_that_the_model_knows(server, monkeypatch, model, version):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    own = {"bedrock": True, "base_url": server.url, "region": "us-east-1", "model": model}
    assert solve("anthropic", "1", **own)[0].status == "correct"
    assert server.bodies[0]["anthropic_version"] == version


def test_any_endpoint_of_a_reasoning_model_gets_the_newer_name_of_the_limit(server):
    assert [record.status for record in solve("openai", model="o3")] == ["correct"] * 2
    assert ["max_completion_tokens" in body for body in server.bodies] == [False, True, True]


def test_a_prompt_that_ollama_cuts_is_not_graded(server, caplog):
    server.respond = lambda body: Says("Answer: true", read=2048, fingerprint="fp_ollama")
    fits, cut = solve("openai", ["1" + "|1" * 600, "1" + "|1" * 6000])
    assert (fits.status, cut.status, cut.code) == ("correct", "unsupported", "context")
    assert "OLLAMA_CONTEXT_LENGTH" in cut.reason
    assert caplog.text.count("may cut a long prompt") == 1
