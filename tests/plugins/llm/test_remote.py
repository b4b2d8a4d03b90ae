"""The real SDKs against a scripted server."""

import socket
import threading

import pytest

import nsr
from scripted_server import Fails, Says
from support import KEY

both = pytest.mark.parametrize("solver", ["anthropic", "openai"])
TRUE, FALSE = Says("<answer>true</answer>"), Says("<answer>false</answer>")


def compose(solver="anthropic", task="boolean", **own):
    options = {
        f"{solver}.{key}": value for key, value in ({"model": "m", "max_wait": 0} | own).items()
    }
    return nsr.compose(task, solver=solver, options=options)


def solve(cli, solver, *more):
    return cli("solve", "--task", "boolean", "--solver", solver, "-o", f"{solver}.model=m", *more)


@both
def test_a_reply_is_read_counted_and_priced(server, solver):
    server.script = [Says("Hmm \ud83d. <answer>A</answer>")]
    (record,) = compose(solver, input_price=3, output_price=15).solve("A | (A & B)")
    assert (record.status, record.answer, record.reply) == (
        "correct",
        "A",
        "Hmm \ud83d. <answer>A</answer>",
    )
    assert (record.input_tokens, record.output_tokens, record.details["cost"]) == (100, 10, 0.00045)
    assert "\nA | (A & B)\n" in server.prompts[0]
    assert "temperature" not in server.bodies[0]


@both
def test_it_selects_premises(server, solver):
    server.script = [Says("<answer>1, 3</answer>")]
    assert compose(solver, "syllogism").solve("Aab, Ecd, Abc |- Aac")[0].status == "correct"
    assert "2. No c are d\n3. All b are c\n\nHypothesis: All a are c" in server.prompts[0]


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"max_tokens": 64000}, {"max_tokens": 64000, "stream": True}),
        ({"thinking": "2048"}, {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
        ({"thinking": "adaptive"}, {"thinking": {"type": "adaptive"}}),
        (
            {"effort": "high", "temperature": 0},
            {"output_config": {"effort": "high"}, "temperature": 0},
        ),
    ],
)
def test_settings_reach_the_server(server, options, sent):
    assert compose(**options).solve("1")[0].status == "correct"
    assert sent.items() <= server.bodies[0].items()


def test_bedrock(server, monkeypatch):
    own = {"bedrock": True, "base_url": server.url}
    with pytest.raises(nsr.NsrError, match=r"set anthropic\.region"):
        compose(**own)
    with pytest.raises(nsr.NsrError, match="no AWS credentials"):
        compose(**own, region="us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    server.script = [Says("<answer>false</answer>", breaks="ended")]
    (record,) = compose(**own, region="us-east-1").solve("1")
    assert (record.status, record.counts) == ("correct", {"retried": 1})
    assert server.paths[0] == "/model/m/invoke-with-response-stream"
    assert "anthropic_version" in server.bodies[0]
    assert "Credential=dummy-id/" in server.headers[0]["authorization"]


@both
@pytest.mark.parametrize(
    "fault",
    [Fails(429), Fails(529), *(Says(FALSE.text, breaks=how) for how in ("cut", "ended", "error"))],
    ids=str,
)
def test_a_passing_fault_is_retried_in_sight_and_never_graded(server, solver, fault, caplog):
    server.script = [fault, fault]
    (record,) = compose(solver).solve("1")
    assert (record.status, record.counts, len(server.bodies)) == ("correct", {"retried": 2}, 3)
    assert "retry 2 of 4" in caplog.text


@both
def test_retry_after_is_obeyed_up_to_a_limit(server, solver, caplog):
    server.script = [Fails(429, headers={"retry-after": each}) for each in ("0.1", "86400")]
    compose(solver, max_wait=0.2).solve("1")
    assert [each.partition("retry ")[2] for each in caplog.messages] == [
        "1 of 4 in 0.1 s",
        "2 of 4 in 0.2 s",
    ]


@both
def test_retries_end_and_the_error_is_not_cached(server, solver):
    server.script = [Says(FALSE.text, breaks="ended")] * 3
    pipeline = compose(solver, retries=2)
    (failed,), (again,) = pipeline.solve("1"), pipeline.solve("1")
    assert (failed.status, failed.reply, again.status, len(server.bodies)) == (
        "error",
        None,
        "correct",
        4,
    )


@both
def test_each_way_to_have_no_answer_has_its_status(server, solver):
    server.script = [
        Says(TRUE.text + " or rather", "max_tokens"),
        Says("", "refusal"),
        Says("I cannot work this out."),
        FALSE,
        Fails(400, "prompt is too long: 300000 tokens"),
    ]
    records = compose(solver, concurrency=1).solve(["1" + "|1" * n for n in range(5)])
    assert [r.status for r in records] == [
        "truncated",
        "refused",
        "unparsed",
        "wrong",
        "unsupported",
    ]
    assert records[0].reply.endswith("or rather")


@both
@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Fails(401, f"the key {KEY} is invalid"), "_API_KEY to a valid key"),
        (Fails(404, "model: m"), ".model (now m)"),
        (Fails(400, "temperature is not allowed"), "temperature is not allowed"),
    ],
    ids=["key", "model", "setting"],
)
def test_a_lasting_fault_stops_at_once_with_one_line(server, cli, solver, fault, advice):
    server.respond = lambda body: fault
    result = solve(cli, solver, "-o", f"{solver}.concurrency=1", "1", "0", "1&1")
    (line,) = result.stderr.splitlines()
    assert (advice in line, KEY in line, result.exit_code, len(server.bodies)) == (
        True,
        False,
        2,
        1,
    )


@both
def test_without_a_key_nothing_is_sent(cli, solver, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_CONFIG_DIR")
    for name in ("HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it tried to connect"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it tried to connect"))
    result = solve(cli, solver, "1")
    assert f"there is no key; set {solver.upper()}_API_KEY" in result.stderr
    assert result.exit_code == 2


@pytest.mark.slow
@both
def test_a_key_reaches_no_file_and_no_message(
    server, cli, solver, tmp_path, cache_file, monkeypatch
):
    server.script = [Fails(500, f"Bearer {KEY}")] * 2
    run = ["--task", "boolean", "--solver", solver, "-o", f"{solver}.model=m", "--debug"]
    own = [
        "-o",
        f"{solver}.retries=1",
        "-o",
        f"{solver}.max_wait=0",
        "-o",
        f"{solver}.concurrency=1",
    ]
    output = cli("eval", *run, *own, "-n", 2, "--out", tmp_path).output
    assert KEY in str(server.headers[0])
    assert "Bearer [key]" in output
    output += solve(cli, solver, "-o", f"{solver}.base_url=http://me:{KEY}@127.0.0.1:1", "1").output
    monkeypatch.setenv(f"{solver.upper()}_API_KEY", f"{KEY}\n")
    output += cli("solve", *run, "1").output
    assert ("must not hold a password" in output, "stray character" in output) == (True, True)
    files = [cache_file, *(path for path in tmp_path.rglob("*") if path.is_file())]
    assert KEY not in output + "".join(path.read_text("latin-1") for path in files)


@both
@pytest.mark.parametrize("how", ["-o", "--sweep"])
@pytest.mark.parametrize(
    "url",
    [
        "http://bob:SECRET@HOST",
        "http://SECRET@HOST",
        "bob:SECRET@HOST",
        "http://HOST/SECRET@HOST",
        "http://HOST/v1?key=SECRET",
        "http://HOST/v1#SECRET",
        "SECRET",
    ],
)
def test_an_address_with_a_secret_is_refused_unseen(server, cli, tmp_path, solver, how, url):
    given = f"{solver}.base_url={url.replace('HOST', server.url.removeprefix('http://'))}"
    run = ["--task", "boolean", "--solver", solver, "-o", f"{solver}.model=m", how, given]
    result = cli("eval", *run, "--out", tmp_path / "run")
    assert (result.exit_code, "base_url must" in result.stderr) == (2, True)
    assert "SECRET" not in result.output
    assert not (tmp_path / "run").exists()
    with pytest.raises(nsr.NsrError) as caught:
        compose(solver, base_url=given.partition("=")[2])
    assert "SECRET" not in str(caught.value.__cause__)


@both
def test_a_server_that_is_not_there_stops_the_run(server, solver):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pipeline = compose(
            solver, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}", retries=1
        )
        with pytest.raises(nsr.NsrError, match=r"cannot reach http://127\.0\.0\.1"):
            pipeline.solve(["1", "0"])


def test_calls_run_together_up_to_the_limit_and_come_back_in_order(server):
    barrier, running, most = threading.Barrier(3, timeout=30), set(), []

    def respond(body):
        running.add(id(body))
        barrier.wait()
        most.append(len(running))
        barrier.wait()
        running.remove(id(body))
        return Says(f"Answer: {body['messages'][0]['content'].splitlines()[2]}")

    server.respond = respond
    texts = [f"x{n}" for n in range(9)]
    assert [record.answer for record in compose(concurrency=3).solve(texts)] == texts
    assert max(most) == 3


def test_a_users_template_replaces_the_prompt(server, write):
    compose(prompt=write("p.txt", "\ufeffIs {problem} in $\\boxed{x}$?\r\nSay.\r\n")).solve("1|0")
    assert server.prompts == ["Is true | false in $\\boxed{x}$?\nSay."]
    with pytest.raises(nsr.NsrError, match=r"has no \{problem\}"):
        compose(prompt=write("p.txt", "Solve {problme}")).solve("1")


def test_an_aborted_reply_is_retried(server):
    server.script = [Says(FALSE.text, "abort")]
    assert compose("openai").solve("1")[0].counts == {"retried": 1}


def test_a_reply_of_an_unknown_form_stops_the_run_and_is_paid_once(server):
    server.respond = lambda body: Says(["some", "list", "of", "parts"])
    with pytest.raises(nsr.NsrError, match="cannot be read"):
        compose("openai", concurrency=1).solve(["1", "0"])
    assert len(server.bodies) == 1
