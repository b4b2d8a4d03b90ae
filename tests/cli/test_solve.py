import subprocess

import pytest

from support import FIXTURES, NSR, json_lines, run_nsr

MAIN_JOB = ["solve", "--task", "boolean", "--solver", "transformer", "--strategy", "ast-recursive"]
SUMS = ["solve", "--registry", FIXTURES / "toys.yaml", "--task", "sums"]


@pytest.mark.slow
def test_the_main_job_exactly_as_written_from_another_folder(tmp_path):
    result = run_nsr(*MAIN_JOB, cwd=tmp_path, input="standard input is not read")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 10)
    assert "generating 10 problems" in result.stderr
    assert "10 of 10 correct (100%; best constant guess" in result.stderr


def test_standard_output_is_one_answer_a_line(cli, write):
    result = cli(*MAIN_JOB, "1 | 0", "1 &", "--input", write("more.txt", "# note\n~1\n"))
    assert (result.exit_code, result.stdout) == (1, "true\n(invalid)\nfalse\n")
    assert "problem 2: invalid: line 1, column 4" in result.stderr
    assert "2 of 3 correct (66.67%; best constant guess 0%), 1 invalid" in result.stderr


def test_json_records(cli):
    result = cli(*MAIN_JOB, "--json", "-n", 3, "-o", "boolean.depth=7")
    records = json_lines(result.stdout)
    assert [(each["id"], each["status"], each["depth"], each["waves"]) for each in records] == [
        (id_, "correct", 7, 3) for id_ in "123"
    ]
    assert all(each["calls"] > 3 and each["answer"] in ("true", "false") for each in records)


def test_a_wrong_answer_exits_with_1_and_says_what_was_expected(cli):
    result = cli(*SUMS, "-o", "adder.slip=1", "0")
    assert result.exit_code == 1
    assert f"problem 1: wrong: answered {result.stdout.strip()}, not 0" in result.stderr


def test_a_long_trace_is_abridged_but_whole_in_json(cli):
    command = [*MAIN_JOB, "--trace", "~" * 174 + "1"]
    lines = cli(*command).stdout.splitlines()
    assert lines[:2] == ["wave 1: 1 subtree", "  ~~~true => false"]
    assert "... 18 more (--json has them all)" in lines
    assert len(json_lines(cli(*command, "--json").stdout)[0]["trace"]) == 58


@pytest.mark.slow
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_generate_pipes_into_solve(cli, form):
    problems = cli("generate", "--task", "boolean", "-n", 4, "--seed", 3, *form).stdout
    piped = json_lines(run_nsr("solve", "--task", "boolean", "--json", "-", input=problems).stdout)
    direct = json_lines(cli("solve", "--task", "boolean", "--json", "-n", 4, "--seed", 3).stdout)
    assert [each | {"source": None} for each in piped] == direct


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "1"], "name a task"),
        ([*MAIN_JOB, "-o", "boolean.depth"], "COMPONENT.KEY=VALUE"),
        ([*MAIN_JOB, "-o", "boolean.depth=99"], "would pass the limit"),
        ([*MAIN_JOB, "--input", "absent.txt"], "cannot read absent.txt"),
        ([*MAIN_JOB, "--input", FIXTURES.parents[1] / "src/nsr/py.typed"], "holds no problems"),
        (["--registry", "absent.yaml", "list"], "cannot read absent.yaml"),
        ([*SUMS, "-o", "adder.stops=true"], "the key is missing"),
    ],
)
def test_a_command_that_cannot_start_exits_with_2(cli, arguments, message):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_run_that_stops_early_keeps_its_results_and_exits_with_1(cli):
    result = cli(*MAIN_JOB, "1", "--input", "absent.txt")
    assert (result.exit_code, result.stdout) == (1, "true\n")


@pytest.mark.parametrize("fault", ["adder.stops=true", "adder.crashes=1"])
def test_only_debug_shows_a_traceback(cli, fault):
    assert "Traceback" not in cli(*SUMS, "-o", fault, "1").stderr
    assert "Traceback" in cli(*SUMS, "-o", fault, "1", "--debug").stderr
    assert "Traceback" in cli("--debug", *SUMS, "-o", fault, "1").stderr


def test_text_stays_text_in_the_terminal(cli):
    result = cli(*MAIN_JOB, "[/bold] \x1b[2J \u202e")
    assert r"[/bold] \x1b[2J \u202e" in result.stderr


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly():
    command = [*NSR, "generate", "--task", "boolean", "-n", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.slow
def test_redirected_output_is_utf_8_under_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert run_nsr("solve", "--task", "boolean", "λ & λ").stdout == "λ\n"


@pytest.mark.parametrize("command", ["solve", "grade"])
def test_the_summary_counts_the_lines_that_start_with_a_hash(cli, write, command):
    path = write("t.jsonl", '# a\n{"input": "1 & 0", "reply": "false"}\n#{"input": "1"}\n')
    summary = cli(command, "--task", "boolean", "--input", path).stderr.splitlines()[-1]
    assert summary.startswith("1 of 1 correct, 2 skipped for starting with #")
