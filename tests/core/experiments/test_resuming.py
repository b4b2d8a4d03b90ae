import os
import resource
import shutil
import signal
import subprocess

import pytest

import nsr
from support import FIXTURES, FRAGILE, NSR, count_lines, json_lines, outcomes, run_nsr, wait_until

EVAL = ["eval", *FRAGILE, "--sweep", "fragile.skill=0.3,0.8", "-n", "150", "--out"]
TOTAL = 300


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert run_nsr(*EVAL, folder).returncode == 0
    assert {answer[2] for answer in outcomes(folder).values()} == {"correct", "wrong"}
    return folder


def start(folder):
    command, slow = [*NSR, *map(str, EVAL), folder], os.environ | {"FRAGILE_SECONDS": "0.02"}
    before = count_lines(folder)
    process = subprocess.Popen(
        command,
        env=slow,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: count_lines(folder) > before, process)
    return process


def assert_resumes(cli, folder, unbroken):
    assert cli(*EVAL, folder).exit_code == 0
    assert outcomes(folder) == outcomes(unbroken)
    assert count_lines(folder) == TOTAL


@pytest.mark.slow
def test_after_ctrl_c_and_two_kills(cli, tmp_path, unbroken):
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        process = start(tmp_path)
        process.send_signal(number)
        _, errors = process.communicate()
        assert count_lines(tmp_path) < TOTAL
        if number == signal.SIGINT:
            assert process.returncode == 1
            assert "the same command resumes" in errors
    assert "is unfinished" in nsr.Report(tmp_path).warnings[0]
    assert_resumes(cli, tmp_path, unbroken)


@pytest.mark.slow
@pytest.mark.parametrize("cut", [1, 30, 5000])
def test_after_a_torn_last_line(cli, tmp_path, unbroken, cut):
    shutil.copytree(unbroken, tmp_path, dirs_exist_ok=True)
    os.truncate(tmp_path / "records.jsonl", (tmp_path / "records.jsonl").stat().st_size - cut)
    assert len(outcomes(tmp_path)) < TOTAL
    assert_resumes(cli, tmp_path, unbroken)


@pytest.mark.slow
def test_after_a_full_disk(cli, tmp_path, unbroken):
    result = run_nsr(
        *EVAL, tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000,) * 2)
    )
    assert result.returncode == 1
    assert "the same command resumes" in result.stderr
    assert_resumes(cli, tmp_path, unbroken)


@pytest.mark.slow
def test_a_damaged_line_is_reported_and_its_problem_redone(cli, tmp_path, unbroken):
    shutil.copytree(unbroken, tmp_path, dirs_exist_ok=True)
    lines = (tmp_path / "records.jsonl").read_bytes().split(b"\n")
    lines[6:8] = b"\0" * 9, b'{"version": 1, "cell": 9, "number": 1}'
    (tmp_path / "records.jsonl").write_bytes(b"\n".join(lines))
    assert "records.jsonl:7: skipped a damaged line (2 in all)" in cli(*EVAL, tmp_path).stderr
    assert outcomes(tmp_path) == outcomes(unbroken)


@pytest.mark.slow
def test_errors_cost_only_their_problems_and_are_tried_again(cli, tmp_path, unbroken, monkeypatch):
    monkeypatch.setenv("FRAGILE_RAISES", "7 100")
    result = cli(*EVAL, tmp_path)
    assert result.exit_code == 1
    assert "not today" in result.stderr
    failed = {id_ for id_, outcome in outcomes(tmp_path).items() if outcome[2] == "error"}
    assert failed == {"1-7", "1-100", "2-7", "2-100"}
    before = (tmp_path / "records.jsonl").read_bytes()

    monkeypatch.delenv("FRAGILE_RAISES")
    assert cli(*EVAL, tmp_path).exit_code == 0
    assert (tmp_path / "records.jsonl").read_bytes().startswith(before)
    assert (count_lines(tmp_path), outcomes(tmp_path)) == (TOTAL + 4, outcomes(unbroken))
    assert [(row["n"], row["error"]) for row in nsr.Report(tmp_path).rows] == [(150, 0)] * 2


@pytest.mark.slow
def test_a_second_writer_is_refused(cli, tmp_path):
    process = start(tmp_path)
    result = cli(*EVAL, tmp_path)
    process.kill()
    process.communicate()
    assert result.exit_code == 2
    assert "another run is writing" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["-n", "151"], "n was 150 and is now 151"),
        (["--seed", "3"], "seed was 0 and is now 3"),
        (["--seed", "0", "--seed", "1"], "seeds 0, 1"),
        (["--strategy", "majority-vote"], "strategies was []"),
        (["-o", f"fragile.reply={__file__}"], "fragile.reply was None"),
    ],
)
def test_a_changed_configuration_is_refused_with_the_cause(cli, unbroken, change, cause):
    result = cli(*EVAL, unbroken, *change)
    assert (result.exit_code, count_lines(unbroken)) == (2, TOTAL)
    assert cause in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("name", "cause"), [("reply", "fragile.reply"), ("problems", "input")])
def test_a_changed_file_is_refused_but_a_moved_one_is_not(cli, write, tmp_path, name, cause):
    def run(suffix):
        files = [
            "-o",
            f"fragile.reply={tmp_path}/reply{suffix}",
            "--input",
            tmp_path / f"problems{suffix}",
        ]
        return cli("eval", *FRAGILE, *files, "--out", tmp_path / "out")

    for each in ("reply1", "problems1", "reply2", "problems2"):
        write(each, "[1 1]")
    assert (run(1).exit_code, run(2).exit_code) == (0, 0)
    write(f"{name}2", "[1 2]")
    assert f"the contents of {cause} differ" in run(2).stderr


def test_a_replaced_checkpoint_is_refused(tmp_path):
    experiment = nsr.Experiment.load(FIXTURES / "experiment-v1.yaml")
    experiment.run(tmp_path)
    shutil.copy(*sorted(tmp_path.glob("checkpoints/*")))
    with pytest.raises(nsr.NsrError, match="is not the checkpoint that it trained"):
        experiment.run(tmp_path)


@pytest.mark.slow
def test_a_run_that_could_not_start_can_be_mended(cli, write, tmp_path):
    command = ["eval", "--task", "boolean", "--solver", "transformer", "-n", 2, "--out", tmp_path]
    assert cli(*command, "-o", f"transformer.checkpoint={write('bad', 'x')}").exit_code == 2
    assert cli(*command).exit_code == 0


@pytest.mark.slow
def test_a_run_of_format_version_1_opens_and_resumes(cli, tmp_path):
    shutil.copytree(FIXTURES / "run-v1", tmp_path, dirs_exist_ok=True)
    assert [(r.id, r.answer) for r in nsr.read_records(tmp_path)] == [("1-1", "A"), ("1-2", "true")]
    command = ["eval", "--task", "boolean", "--input", tmp_path / "problems.txt", "--out", tmp_path]
    assert cli(*command).exit_code == 0
    assert (count_lines(tmp_path), nsr.Report(tmp_path).rows[0]["correct"]) == (3, 3)


def test_a_newer_run_and_a_stray_folder_are_refused(cli, write, tmp_path):
    write("records.jsonl", "mine\n")
    assert "no manifest.json" in cli(*EVAL, tmp_path).stderr
    write("manifest.json", '{"version": 99}')
    assert "upgrade" in cli("report", tmp_path).stderr
    assert (tmp_path / "records.jsonl").read_text() == "mine\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["solve", "eval"])
def test_a_solver_that_prints_and_exits_spoils_one_problem(cli, tmp_path, monkeypatch, command):
    monkeypatch.setenv("FRAGILE_EXITS", "2")
    out = ["--out", tmp_path] if command == "eval" else []
    result = cli(command, *FRAGILE, "-o", "fragile.skill=1", "-n", 3, "--json", *out)
    lines = json_lines(result.stdout)
    assert sum(line.get("correct", line.get("status") == "correct") for line in lines) == 2
    assert "SystemExit: no model" in result.stderr


def test_a_run_goes_on_with_the_description_that_it_began_with(write, tmp_path):
    write("first.yaml", "{task: boolean, n: 3, pipelines: {a: {solver: exact}}}")
    write("second.yaml", "{task: boolean, n: 4, pipelines: {a: {}, b: {solver: exact}}}")
    before = nsr.Registry(write("before.yaml", "experiments: {mine: first.yaml}"))
    after = "{experiments: {mine: second.yaml}, superseded: {second.yaml: first.yaml}}"
    after = nsr.Registry(write("after.yaml", after))
    nsr.Experiment.load("mine", registry=before).run(tmp_path / "old")
    records = tmp_path / "old" / "records.jsonl"
    records.write_text(records.read_text().splitlines(keepends=True)[0])
    for folder, count in (("old", 3), ("new", 8), ("new", 8)):
        nsr.Experiment.load("mine", registry=after).run(tmp_path / folder)
        assert count_lines(tmp_path / folder) == count
    with pytest.raises(nsr.NsrError, match="n was 3 and is now 4"):
        nsr.Experiment.load("mine", only=["b"], registry=after).run(tmp_path / "old")
