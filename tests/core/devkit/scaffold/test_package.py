"""`.ci/check-plugins` installs these packages with pip. Here their one file is loaded."""

import tomllib

import pytest

import nsr


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    ["solver", "strategy", "parser", "task", "sequence", "network"],
)
def test_a_new_plugin_is_listed_and_conforms(cli, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(cli("plugin", "new", "my-Own_1", "--kind", kind).stdout.splitlines()) == 4
    project = tomllib.loads((tmp_path / "my-Own_1/pyproject.toml").read_text())["project"]
    path = f"my-Own_1/{project['entry-points']['nsr']['my-Own_1']}.py"
    listed = nsr.Registry(path).list({"network": "solver", "sequence": "task"}.get(kind, kind))
    assert "my-Own_1" in [row["name"] for row in listed]
    assert len((tmp_path / path).read_text().splitlines()) <= (50 if kind == "network" else 60)
    assert cli("plugin", "check", path).exit_code == 0
    assert "run pip install -e ./my-Own_1" in cli("plugin", "check", "my-Own_1").stderr


def test_a_new_solver_runs_under_every_strategy_that_takes_it(cli, tmp_path):
    path = nsr.new_plugin("mine", parent=tmp_path) / "nsr_mine.py"
    command = ["solve", "--plugin", path, "--task", "boolean", "--solver", "mine"]
    command += [
        x for each in ("ast-recursive", "verified", "majority-vote") for x in ("--strategy", each)
    ]
    assert cli(*command, "-o", "mine.slips=0.1", "(A & ~A) | (B & 1)").stdout == "B\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [("../up", "cannot name"), ("exact", "is taken"), ("llm", "is taken"), ("here", "exists")],
)
def test_a_bad_name_writes_nothing(name, message, tmp_path):
    (tmp_path / "here").mkdir()
    with pytest.raises(nsr.NsrError, match=message):
        nsr.new_plugin(name, parent=tmp_path)
    assert [each.name for each in tmp_path.rglob("*")] == ["here"]
