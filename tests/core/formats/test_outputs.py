"""Every command that writes: it harms no file of the user's, and a refusal leaves nothing."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import nsr
from nsr.core.formats import outputs
from support import FIXTURES, ROOT, TINY

pytestmark = pytest.mark.slow

EVAL = ["eval", "--task", "boolean", "-n", 2]
TAXONOMY = ROOT / "examples" / "taxonomy.txt"
LEARNERS = nsr.Registry(FIXTURES / "learners.yaml")
THEIRS = "replaces only files that it wrote"


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


@contextmanager
def refused(folder, message=THEIRS):
    before = contents(folder)
    with pytest.raises(nsr.NsrError, match=message):
        yield
    assert contents(folder) == before


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def run(out, **how):
    nsr.Experiment.of_pipeline("boolean", **{"n": 2, **how}).run(out)


def memorize(out, **how):
    return nsr.train("clock", "memorizer", out, registry=LEARNERS, **how)


def train(out, **how):
    return nsr.train("boolean", "transformer", out, steps=2, options=TINY, **how)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """A report of one run, and one of two, which alone has differences."""
    runs = tmp_path_factory.mktemp("runs")
    run(runs / "a")
    run(runs / "b", strategies=["majority-vote"])
    return nsr.Report(runs / "a"), nsr.Report(runs / "a", runs / "b")


@pytest.fixture(scope="module")
def saved(reports, tmp_path_factory):
    out = tmp_path_factory.mktemp("saved")
    reports[1].save(out)
    return out


def test_a_report_leaves_the_users_files_under_names_that_it_does_not_need(reports, tmp_path):
    names = ("scores.csv", "curves.csv", "training.png", "differences.tex")
    mine = [put(tmp_path / name) for name in names]
    reports[0].save(tmp_path)
    reports[0].save(tmp_path)
    assert [path.read_text() for path in mine] == ["mine"] * 4


def test_a_report_refuses_a_name_that_is_the_users(reports, tmp_path):
    put(tmp_path / "summary.tex")
    with refused(tmp_path, "summary.tex"):
        reports[0].save(tmp_path)


@pytest.mark.parametrize("has_list", [True, False])
def test_a_redone_report_removes_its_stale_files_unless_edited(reports, saved, tmp_path, has_list):
    out = shutil.copytree(saved, tmp_path / "report")
    if not has_list:
        (out / ".report.nsr").unlink()
    put(out / "differences.csv")
    reports[0].save(out)
    assert [path.name for path in out.glob("differences.*")] == ["differences.csv"]
    assert "majority-vote" not in (out / "summary.tex").read_text()


@pytest.mark.parametrize("has_list", [True, False])
def test_any_edit_makes_a_reports_file_the_users(saved, tmp_path, has_list):
    from nsr.core.analysis.files import check_room

    out = shutil.copytree(saved, tmp_path / "report")
    if not has_list:
        (out / ".report.nsr").unlink()
    for path in out.glob("[!.]*"):
        check_room(out)
        path.write_bytes(path.read_bytes() + b"% mine\n")
        shutil.copystat(saved / path.name, path)
        with refused(out, path.name):
            check_room(out)
        shutil.copy2(saved / path.name, path)


def test_the_tables_of_an_earlier_release_are_known(reports, tmp_path):
    for path in (FIXTURES / "report-v1").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    reports[0].save(tmp_path)
    assert not list(tmp_path.glob("differences.*"))


def test_a_report_that_stops_halfway_can_be_redone(reports, saved, tmp_path, monkeypatch):
    out, write = shutil.copytree(saved, tmp_path / "report"), outputs.write_atomically

    def fill_disk(path, content):
        if path.name == "summary.md":
            raise OSError(28, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_atomically", fill_disk)
        with pytest.raises(nsr.NsrError, match="No space left"):
            reports[0].save(out)
    reports[0].save(out)
    assert not list(out.glob("differences.*"))


def test_eval_and_grade_refuse_before_any_work(cli, tmp_path):
    put(tmp_path / "project/report/summary.tex")
    run(tmp_path / "run")
    put(tmp_path / "run/report/accuracy.csv")
    before = contents(tmp_path)
    for command in ([*EVAL, "--out", tmp_path / "project"], ["grade", tmp_path / "run"]):
        result = cli(*command)
        assert (result.exit_code, THEIRS in result.stderr) == (2, True)
        assert "changed\n" not in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ["", "mine"])
@pytest.mark.parametrize("name", ["manifest.json", "records.jsonl", "checkpoints/a.safetensors"])
def test_a_run_refuses_the_users_files_under_its_names(tmp_path, name, text):
    put(tmp_path / name, text)
    with refused(tmp_path, "manifest.json"):
        run(tmp_path)
    with refused(tmp_path, "manifest.json"):
        nsr.grade("boolean", [nsr.Item("1", reply="true")], out=tmp_path)


def test_a_run_leaves_the_users_lock_file(tmp_path):
    put(tmp_path / ".lock")
    with refused(tmp_path):
        run(tmp_path)


@pytest.mark.parametrize("target", ["elsewhere", "nowhere"])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("records.jsonl", lambda out, _: run(out)),
        (".lock", lambda out, _: run(out)),
        (".report.nsr", lambda out, report: report.save(out)),
        ("kb.dot", lambda out, _: nsr.inspect("syllogism", TAXONOMY, export=out / "kb.dot")),
        ("net", lambda out, _: memorize(out / "net", overwrite=True)),
        ("net.resume", lambda out, _: memorize(out / "net", overwrite=True)),
    ],
)
def test_a_link_is_neither_followed_nor_replaced(reports, tmp_path, name, write, target):
    put(tmp_path / "elsewhere", "")
    (tmp_path / name).symlink_to(target)
    with refused(tmp_path):
        write(tmp_path, reports[0])
    assert (tmp_path / name).is_symlink()


def test_a_linked_folder_is_written_to(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "out").symlink_to("disk")
    run(tmp_path / "out")
    assert len(list(nsr.read_records(tmp_path / "disk"))) == 2


def test_an_export_replaces_only_its_own_earlier_self(tmp_path):
    out = tmp_path / "kb.dot"
    nsr.inspect("syllogism", TAXONOMY, export=out)
    nsr.inspect("syllogism", TAXONOMY, "All beagles are mammals", export=out)
    assert "crimson" in out.read_text()
    put(out, out.read_text() + "// mine")
    with refused(tmp_path):
        nsr.inspect("syllogism", TAXONOMY, export=out)
    with refused(tmp_path, f"cannot export to {tmp_path}"):
        nsr.inspect("syllogism", TAXONOMY, export=tmp_path / "kb.doc")
    with refused(tmp_path, "unicorns"):
        nsr.inspect("syllogism", TAXONOMY, about="unicorns", export=tmp_path / "new.dot")


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["net", "net.resume"])
@pytest.mark.parametrize("learn", [memorize, train])
def test_no_training_takes_a_users_file(tmp_path, learn, name, overwrite):
    put(tmp_path / name)
    with refused(tmp_path):
        learn(tmp_path / "net", overwrite=overwrite, tensorboard=tmp_path / "logs")


def test_a_checkpoint_in_a_plugins_own_format_is_ours_until_edited(tmp_path):
    out = tmp_path / "net"
    memorize(out)
    memorize(out, steps=3)
    assert json.loads(out.read_text())["steps"] == 3
    put(out)
    with refused(tmp_path):
        memorize(out)


def test_tensorboard_hides_no_events_of_the_users(tmp_path):
    pytest.importorskip("tensorboard")
    for _ in range(2):
        train(tmp_path / "net", tensorboard=tmp_path / "logs", overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs", "net"]
    put(tmp_path / "logs/events.out.tfevents.1.mine")
    with refused(tmp_path, "tfevents.1.mine"):
        train(tmp_path / "other", tensorboard=tmp_path / "logs")


WRITERS = {
    "run": lambda out, _: run(out),
    "grade": lambda out, _: nsr.grade("boolean", [nsr.Item("1", reply="true")], out=out),
    "report": lambda out, report: report.save(out),
    "export": lambda out, _: nsr.inspect("syllogism", TAXONOMY, export=out / "kb.dot"),
    "train": lambda out, _: memorize(out / "net"),
    "plugin": lambda out, _: nsr.new_plugin("mine", parent=out),
}


@pytest.mark.parametrize("inner", ["", "inner"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_in_place_of_a_folder_is_named(reports, tmp_path, writer, inner):
    out = put(tmp_path / "file") / inner
    with refused(tmp_path, f"cannot write.*{tmp_path}"):
        WRITERS[writer](out, reports[0])


@contextmanager
def read_only(folder):
    """Modes do not bind root, so it acts as another user meanwhile."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or 65534)
    try:
        if not os.access(ROOT / "registry.yaml", os.R_OK, effective_ids=True):
            pytest.skip("only root can read this checkout, and root can write anywhere")
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.skipif(not hasattr(os, "seteuid"), reason="needs POSIX users")
@pytest.mark.parametrize("writer", [*WRITERS, "regrade"])
def test_a_read_only_folder_is_named(reports, writer):
    write = WRITERS.get(writer, lambda out, _: nsr.regrade(out))
    with tempfile.TemporaryDirectory() as name:  # Other users cannot enter pytest's folders.
        out = Path(name)
        if writer == "regrade":
            run(out)
        write(out, reports[0])  # It also imports what the other user might not be able to.
        shutil.rmtree(out / "mine", ignore_errors=True)
        with refused(out, f"cannot write to {out}.*(read-only|denied)"), read_only(out):
            write(out, reports[0])


def test_a_read_only_run_is_graded_into_a_folder_that_is_not(tmp_path):
    run(tmp_path / "run")
    put(tmp_path / "run/comparison/summary.md")
    (tmp_path / "run/records.jsonl").chmod(0o444)
    nsr.regrade(tmp_path / "run", out=tmp_path / "new")
    assert (tmp_path / "new/records.jsonl").stat().st_mode & 0o200
    assert not (tmp_path / "new/comparison").exists()


class Picky(nsr.SimpleSolver):
    class Options(nsr.Options):
        refuses: str = "never"

    def __init__(self, task, options):
        super().__init__(task, options)
        if options.refuses == "building":
            raise nsr.NsrError("it refuses")

    def answer(self, problem, rng):
        if self.options.refuses == "solving":
            raise nsr.NsrError("it refuses")
        return self.task.reference(problem)


@pytest.mark.parametrize("values", [["never", "building"], ["solving"]])
def test_a_refused_run_leaves_no_folder(tmp_path, values):
    with refused(tmp_path, "it refuses"):
        run(tmp_path / "runs/new", solver=Picky, sweep={"Picky.refuses": values})


@pytest.mark.parametrize(
    "address",
    [
        "http://bob:hunter2@127.0.0.1:9",
        "http://bob:hunter2,x@127.0.0.1:9",
        "bob:hunter2@127.0.0.1:9",
        "http://127.0.0.1:9/v1?key=hunter2",
        "http://127.0.0.1:9/#hunter2",
    ],
)
@pytest.mark.parametrize(
    ("flag", "form"),
    [
        ("-o", "anthropic.base_url={}"),
        ("-o", "anthropic.timeout={}"),
        ("-o", "anthropic.base_url:{}"),
        ("--sweep", "anthropic.base_url=http://127.0.0.1:9,{}"),
        ("--sweep", "anthropic.base_url={},"),
    ],
)
def test_a_refused_secret_is_neither_kept_nor_shown(cli, server, tmp_path, address, flag, form):
    given = ["--solver", "anthropic", flag, form.format(address), "--debug"]
    result = cli(*EVAL, *given, "--out", tmp_path / "x")
    assert result.exit_code == 2
    assert "hunter2" not in result.output
    assert not any(tmp_path.iterdir())
