"""The real SDK's Message Batches against the scripted server."""

import subprocess

import pytest

import nsr
from scripted_server import CANCELLED, EXPIRES, Fails, Says
from support import NSR, flags, wait_until

TEXTS = ["1" + "|1" * n for n in range(5)]
BATCH = {"anthropic.batch": True, "anthropic.max_wait": 0.01}


def compose(*strategies, **own):
    options = BATCH | {f"anthropic.{key}": value for key, value in own.items()}
    return nsr.compose("boolean", solver="anthropic", strategies=strategies, options=options)


def sizes(server):
    return [len(entries) for entries in server.batches.values()]


@pytest.mark.slow
def test_a_batch_costs_half_and_shares_the_cache(server):
    server.script = [Says("Answer: false"), Says("Answer: true", "max_tokens")]
    records = compose(output_price=1e5, system="Be brief.", temperature=1).solve(TEXTS)
    assert [each.status for each in records] == ["wrong", "truncated", *["correct"] * 3]
    assert (records[0].details["cost"], server.bodies[0]["system"]) == (0.5, "Be brief.")
    again = compose(batch=False, system="Be brief.", temperature=1).solve(TEXTS)
    assert ([each.counts for each in again], sizes(server)) == ([{"cached": 1}] * 5, [5])


@pytest.mark.slow
def test_recursion_sends_one_batch_a_wave(server):
    pipeline = compose("ast-recursive")
    records = pipeline.solve(pipeline.generate(20))
    assert len(server.batches) == max(each.details["waves"] for each in records) > 1


def test_expired_and_failed_entries_are_sent_again(server):
    too_long = Fails(400, "prompt is too long")
    server.script = [EXPIRES, Fails(529), too_long, Says("true"), Says("true"), EXPIRES, None]
    server.script.append(EXPIRES)
    records = compose(retries=2, max_calls=8).solve(TEXTS)
    assert [each.status for each in records] == [
        "error",
        "correct",
        "unsupported",
        *["correct"] * 2,
    ]
    assert (sizes(server), records[1].counts) == ([5, 2, 1], {"retried": 1})


def test_an_entry_that_is_sent_again_counts_towards_the_cap(server):
    server.respond = lambda body: EXPIRES
    with pytest.raises(nsr.StoppedError, match="the cap"):
        compose(max_calls=7).solve(TEXTS)
    assert sizes(server) == [5, 2]


@pytest.mark.parametrize("stopped", [3, 0])
def test_a_cancel_stops_the_run_and_loses_no_reply(server, stopped):
    server.script, server.cancelled = [CANCELLED] * stopped, {"msgbatch_0"}
    with pytest.raises(nsr.StoppedError, match="msgbatch_0 was cancelled"):
        compose().solve(TEXTS)
    assert sizes(server) == [5]
    assert [each.status for each in compose().solve(TEXTS)] == ["correct"] * 5
    assert sum(sizes(server)) == 5 + stopped


def test_a_batch_whose_every_entry_is_rejected_stops_the_run(server):
    server.respond = lambda body: Fails(400, "prompt is too long")
    with pytest.raises(nsr.NsrError, match=r"every request fails.*prompt is too long"):
        compose().solve(TEXTS)


@pytest.mark.parametrize("status", [429, 504])
def test_a_batch_is_made_once_though_its_creation_fails(server, status):
    server.create_faults = [Fails(status)]
    assert [each.status for each in compose(max_calls=5).solve(TEXTS)] == ["correct"] * 5
    assert sizes(server) == [5]


@pytest.mark.parametrize(
    ("cap", "sent"), [({"max_calls": 3}, [3]), ({"max_total_tokens": 200}, [1, 1])]
)
def test_caps_hold(server, cap, sent):
    with pytest.raises(nsr.StoppedError, match="the cap"):
        compose(**cap).solve(TEXTS)
    assert sizes(server) == sent
    compose().solve(TEXTS)
    assert sum(sizes(server)) == 5


@pytest.mark.slow
@pytest.mark.parametrize("batch", [True, False])
def test_a_killed_run_takes_its_batch_up_again(server, cli, tmp_path, batch):
    server.batches_end = False
    command = ["eval", "--task", "boolean", "--solver", "anthropic", "-n", "12", "--out", tmp_path]
    with subprocess.Popen([*NSR, *command, *flags(BATCH)], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: server.batches, process)
        process.kill()
    server.batches_end = True
    assert cli(*command, *flags(BATCH | {"anthropic.batch": batch})).exit_code == 0
    assert (sizes(server), len(server.bodies), len([*nsr.read_records(tmp_path)])) == ([12], 12, 12)
