import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

import nsr
from nsr.plugins.llm.cache import Cache, Reply
from scripted_server import Says
from support import FIXTURES, NSR, json_lines, wait_until

CLAUDE = ["--task", "boolean", "--solver", "anthropic"]


def compose(*strategies, **own):
    options = {f"anthropic.{key}": value for key, value in own.items()}
    return nsr.compose("boolean", solver="anthropic", strategies=strategies, options=options)


def test_a_rerun_costs_nothing_and_votes_stay_apart(server):
    server.script = [Says(f"Answer: {each}") for each in ("true", "false") * 3]
    (first,), (again,) = (compose("majority-vote", output_price=1e5).solve("1") for _ in range(2))
    assert (len(server.bodies), first.details["votes"], again.counts) == (7, [4, 3], {"cached": 7})
    assert (first.output_tokens, first.details["cost"], len(first.details["replies"])) == (70, 7, 7)
    assert again.details == first.details


def test_a_lead_shares_the_cache_of_a_fixed_vote_and_keeps_to_a_cap(server):
    def solve(text, lead, **own):
        options = {"majority-vote.lead": lead} | {f"anthropic.{k}": v for k, v in own.items()}
        how = {"solver": "anthropic", "strategies": ["majority-vote"], "options": options}
        return nsr.compose("boolean", **how).solve(text)[0]

    solve("1", None)
    assert (solve("1", 3).counts, len(server.bodies)) == ({"cached": 3}, 7)
    with pytest.raises(nsr.NsrError, match="max_calls"):
        solve("0", 3, max_calls=2)
    assert (solve("0", 3).calls, len(server.bodies)) == (3, 10)


def test_a_dry_run_gives_the_least_and_the_most_calls_of_a_lead(cli):
    vote = ["--strategy", "majority-vote", "-o", "majority-vote.lead=2"]
    result = cli("eval", *CLAUDE, *vote, "--dry-run", "--json")
    assert [(c["calls"], c["most_calls"]) for c in json_lines(result.stdout)] == [(200, 700)]
    assert "700 if every vote reaches its cap" in result.stderr


def test_every_setting_is_in_the_key_and_nothing_else_is(server):
    for same in ({}, {"concurrency": 2, "retries": 0, "input_price": 1, "max_calls": 0}):
        compose(**same).solve("1")
    assert len(server.bodies) == 1
    settings = {"model": "m", "max_tokens": 9, "thinking": "adaptive", "effort": "low"}
    settings |= {"temperature": 1, "base_url": f"{server.url}/other"}
    for key, value in settings.items():
        compose(**{key: value}).solve("1")
    compose().solve("1", seed=1)
    assert len(server.bodies) == 8


@pytest.mark.slow
@pytest.mark.parametrize("cap", ["max_calls=5", "max_total_tokens=500"])
def test_a_cap_spans_the_cells_and_the_same_command_goes_on(server, cli, tmp_path, cap):
    command = ["eval", *CLAUDE, "--sweep", "boolean.depth=4,5,6,7", "-n", 3, "--out", tmp_path]
    capped = [*command, "-o", f"anthropic.{cap}", "-o", "anthropic.concurrency=1"]
    for spent in (5, 10):
        result = cli(*capped)
        assert (result.exit_code, len(server.bodies)) == (1, spent)
        assert f"stopped: the cap anthropic.{cap} is reached" in result.stderr
    assert cli(*command).exit_code == 0
    assert (len(server.bodies), len(set(server.prompts))) == (12, 12)


@pytest.mark.slow
def test_a_cap_spans_workers(server, tmp_path):
    command = [*NSR, "eval", *CLAUDE, "-n", "60", "--jobs", "2", "-o", "anthropic.max_calls=11"]
    result = subprocess.run([*command, "--out", tmp_path], capture_output=True, text=True)
    assert (result.returncode, "stopped: the cap" in result.stderr) == (1, True)
    assert 0 < len(server.bodies) <= 11


@pytest.mark.slow
def test_a_killed_run_resumes_without_paying_twice(server, cli, tmp_path):
    release = threading.Event()
    server.script = [Says("Answer: true")] * 7
    server.respond = lambda body: release.wait(60) and Says("Answer: true")
    command = ["eval", *CLAUDE, "-n", "12", "-o", "anthropic.concurrency=1", "--out", tmp_path]
    with subprocess.Popen([*NSR, *command], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(server.bodies) == 8, process)
        process.kill()
    release.set()
    assert cli(*command).exit_code == 0
    assert not set(server.prompts[:7]) & set(server.prompts[8:])
    assert (len(server.bodies), len([*nsr.read_records(tmp_path)])) == (13, 12)


def test_a_dry_run_estimates_the_calls_with_no_key(cli):
    strategies = ["--strategy", "self-reflection", "--strategy", "verified"]
    result = cli("eval", *CLAUDE, "--strategy", "majority-vote", *strategies, "--dry-run", "--json")
    assert [cell["calls"] for cell in json_lines(result.stdout)] == [100 * 7 * 2]
    assert "about 1,400 metered calls" in result.stderr


@pytest.mark.slow
def test_the_estimate_is_what_recursion_then_makes(server):
    pipeline = compose("ast-recursive")
    estimate = pipeline.estimate_calls(pipeline.generate(3))
    assert not server.bodies
    assert estimate == sum(record.calls for record in pipeline.solve(pipeline.generate(3))) > 3


def test_without_input_solve_makes_few_calls(server, cli):
    assert len(cli("solve", *CLAUDE).stdout.splitlines()) == len(server.bodies) == 3
    assert len(cli("solve", *CLAUDE, "--strategy", "majority-vote").stdout.splitlines()) == 1
    many = cli("solve", *CLAUDE, "--strategy", "ast-recursive", "--strategy", "majority-vote")
    assert ("give -n 1" in many.stderr, len(server.bodies)) == (True, 10)


@pytest.mark.slow
def test_processes_share_a_cache_and_agree_on_the_first_reply(cache_file):
    script = (
        "import os; from nsr.plugins.llm.cache import *; cache = Cache(None)\n"
        "reply = Reply(str(os.getpid()), 'end', 1, 1)\n"
        "print([cache.keep(str(n), reply, '').text for n in range(100)])\n"
        "print(sum(cache.reserve('run', 90, None) for _ in range(60)))"
    )
    started = [subprocess.Popen([sys.executable, "-c", script], stdout=-1) for _ in range(3)]
    seen, reserved = zip(*(each.communicate()[0].splitlines() for each in started), strict=True)
    assert (len(set(seen)), sum(map(int, reserved))) == (1, 90)


def test_a_version_1_cache_still_answers(server, cache_file):
    cache_file.parent.mkdir(exist_ok=True)
    shutil.copy(FIXTURES / "cache-v1.sqlite", cache_file)
    pipeline = compose(
        model="m", base_url="http://127.0.0.1:1", max_calls=0, prompt=FIXTURES / "cache-v1.txt"
    )
    (record,) = pipeline.solve("A & A")
    assert (record.reply, record.input_tokens) == ("Answer: A", 3)


def test_a_file_that_is_not_this_cache_is_left_alone(write, tmp_path):
    with pytest.raises(nsr.NsrError, match="not a database"):
        Cache(str(write("notes", "my notes" * 99)))
    Cache(str(tmp_path / "new")).keep("k", Reply("", "end", 0, 0), "")
    for name, change, message in [
        ("new", "PRAGMA user_version = 2", "has version 2"),
        ("other", "CREATE TABLE t (x)", "another program's"),
    ]:
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(change)
        with pytest.raises(nsr.NsrError, match=message):
            Cache(str(tmp_path / name))


def test_a_metered_fallback_is_guarded_too(server, cli):
    command = ["--task", "boolean", "--strategy", "verified", "-o", "verified.fallback=anthropic"]
    assert len(cli("solve", *command).stdout.splitlines()) == 3
    assert "about 100 metered calls" in cli("eval", *command, "--dry-run").stderr
