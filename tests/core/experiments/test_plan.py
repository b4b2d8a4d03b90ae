import json
import shutil
import sys

import pytest

import nsr
from support import FIXTURES, FRAGILE, json_lines, outcomes

VOTES = """
task: boolean
n: 4
sweep: {boolean.depth: [1, 2], majority-vote.votes: [1, 3]}
options: {transformer.temperature: 1.0}
pipelines:
  plain: {solver: stack}
  voted: {solver: transformer, strategies: majority-vote}
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", [row["name"] for row in nsr.Registry().list("experiment")])
def test_named_experiments_plan_at_every_size(name):
    (shown,) = nsr.Registry().show(name)
    # One small base keeps this quick; the options are checked all the same.
    small = {"syllogism.base": 1} if "syllogism.base" in str(shown.get("sizes")) else {}
    sizes = [None, *shown.get("sizes", ())]
    plans = [nsr.Experiment.load(name, size=size, options=small).cells() for size in sizes]
    assert all(plans)
    if name.startswith("depth-"):
        assert [100_000 in {cell.get("steps") for cell in each} for each in plans] == [False, True]


def test_what_show_prints_can_be_saved_and_run(cli, write):
    path = write("mine.yaml", cli("show", "depth-curve").stdout)
    assert nsr.Experiment.load(path).cells() == nsr.Experiment.load("depth-curve").cells()


def test_a_dry_run_shows_the_cells_and_writes_nothing(cli, write, tmp_path):
    result = cli("run", write("e.yaml", VOTES), "--dry-run", "--json", "--out", tmp_path / "out")
    cells = json_lines(result.stdout)
    assert [cell["pipeline"] for cell in cells] == ["plain"] * 2 + ["voted"] * 4
    assert "majority-vote.votes" not in cells[0]
    assert "6 cells, 24 problems" in result.stderr
    assert not (tmp_path / "out").exists()


def test_pipelines_see_the_same_problems_and_solve_gives_the_same_answers(write, tmp_path):
    nsr.Experiment.load(write("e.yaml", VOTES)).run(tmp_path / "out")
    records = list(nsr.read_records(tmp_path / "out"))
    by_cell = [[r for r in records if r.details["cell"] == n] for n in range(1, 7)]
    texts = [[record.input for record in cell] for cell in by_cell]
    assert texts[0] == texts[2] == texts[3] != texts[1] == texts[4] == texts[5]
    options = {"boolean.depth": 2, "transformer.temperature": 1, "majority-vote.votes": 3}
    alone = nsr.compose(
        "boolean", solver="transformer", strategies="majority-vote", options=options
    )
    solved = alone.solve(alone.generate(4))
    assert [(r.input, r.answer, r.calls) for r in solved] == [
        (r.input, r.answer, r.calls) for r in by_cell[5]
    ]


@pytest.mark.slow
def test_training_comes_first_and_the_manifest_says_what_ran(tmp_path):
    nsr.Experiment.load(FIXTURES / "experiment-v1.yaml", size="larger").run(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    first, second = manifest["training"].values()
    assert (first["steps"], second["seed"]) == (3, 1)
    assert first["hash"] != second["hash"]
    trained, shipped = manifest["cells"][0], manifest["cells"][-1]
    assert (trained["n"], trained["trusted_height"], shipped["trusted_height"]) == (5, 1, 3)
    assert trained["options"]["boolean/boolean"]["negation"] is False
    assert shipped["options"]["neural/transformer"]["checkpoint"].startswith("sha256:")
    (environment,) = manifest["environments"]
    assert {"torch", "nsr-workbench"} <= environment["packages"].keys()
    assert environment["device"]
    assert [row["accuracy"] == 1 for row in nsr.Report(tmp_path).rows] == [False, False, True, True]


def test_a_registry_with_one_experiment_runs_with_its_plugins_and_paths(write, tmp_path):
    shutil.copy(FIXTURES / "toys.py", tmp_path)
    write("a.txt", "[1 1]\n[2 2]\n")
    write("b.csv", "id,input\nsame,[1 2]\nsame,[0 1]\nbad,[x]\n")
    text = "{task: sums, input: [a.txt, b.csv], pipelines: {add: {solver: adder}}}"
    path = write("mine.yaml", f"plugins: {{toys: toys.py}}\nexperiments: {{mine: {text}}}")
    nsr.Experiment.load(path).run(tmp_path / "out")
    assert len(outcomes(tmp_path / "out")) == 5
    rows = nsr.Report(tmp_path / "out").rows
    assert [(r["by"]["data"], r["correct"], r["invalid"]) for r in rows] == [
        ("a.txt", 2, 0),
        ("b.csv", 2, 1),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "pipelines: {a: {solvr: stack}}",
            "e.yaml:2: pipelines.a.solvr: unknown key; did you mean solver",
        ),
        ("pipelines: {}", "e.yaml:2: pipelines"),
        ("pipelines: [nope]", "unknown pipeline 'nope'"),
        ("pipelines: {a: {trained: x}}", "unknown training 'x'"),
        ("pipelines: {a: {}}\nseeds: [1, 1]", "e.yaml:3: seeds: a value is repeated"),
        ("pipelines: {a: {}}\nsweep: {boolean.depth: [3, '3']}", "which are the same"),
        ("pipelines: {a: {}}\nsweep: {boolean.depth: [3, x]}", "cannot be 'x'"),
        ("pipelines: {a: {}}\nsweep: {bolean.depth: [3]}", "did you mean boolean"),
        ("pipelines: {a: {}}\noptions: {transformer.device: cpu}", "has no effect"),
        ("pipelines: {a: {}, b: {options: {boolean.depth: 2}}}", "would see different problems"),
        (
            "pipelines: {a: {solver: transformer, options: {transformer.checkpoint: no.st}}}",
            "no.st",
        ),
        ("pipelines: {a: {trained: t}}\ntraining: {t: {solver: stack}}", "cannot be trained"),
        (
            "pipelines: {a: {solver: stack, trained: t}}\ntraining: {t: {solver: transformer}}",
            "cannot load",
        ),
        ("pipelines: {a: {}}\nreport: {baseline: b}", "unknown pipeline 'b'"),
        ("pipelines: {a: {}}\ninput: missing.txt", "cannot read"),
        (
            "pipelines: {a: {trained: t, options: {transformer.checkpoint: x}}}\n"
            "training: {t: {solver: transformer}}",
            "no effect on a pipeline that is 'trained'",
        ),
        (
            f"pipelines: {{a: {{}}}}\ninput: {FIXTURES}/run-v1/problems.txt\n"
            "sweep: {boolean.depth: [3, 9]}",
            "no effect on an input file",
        ),
        ("pipelines: {a: {}}\nversion: 2", "upgrade"),
        (f"pipelines: {{a: {{}}}}\nseeds: {list(range(10_001))}", "the limit is 10,000"),
    ],
    ids=lambda text: text[:60],
)
def test_a_faulty_experiment_stops_before_anything_is_written(cli, write, tmp_path, text, message):
    result = cli("run", write("e.yaml", f"task: boolean\n{text}"), "--out", tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sweep", "fragile.skill"], "is not COMPONENT.KEY=V1,V2"),
        (["--sweep", "fragile.skill=1", "-o", "fragile.skill=0"], "both set and swept"),
        (["--jobs", "2", "--scheduler", "tcp://127.0.0.1:1"], "either"),
    ],
)
def test_faulty_arguments(cli, tmp_path, arguments, message):
    result = cli("eval", *FRAGILE, *arguments, "--out", tmp_path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_pipeline_that_sets_a_swept_option_keeps_its_value(write):
    text = VOTES + "  fixed: {strategies: majority-vote, options: {majority-vote.votes: 2}}"
    cells = nsr.Experiment.load(write("e.yaml", text)).cells()
    assert ["majority-vote.votes" in c for c in cells if c["pipeline"] == "fixed"] == [False] * 2


def test_one_value_needs_no_list():
    (cell,) = nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": "12"}, seeds=3).cells()
    assert (cell["boolean.depth"], cell["seed"]) == (12, 3)


def test_without_dask_the_message_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nsr.core.experiments.cluster", None)
    result = cli("eval", *FRAGILE, "--jobs", 2, "--out", tmp_path)
    assert (result.exit_code, "pip install '.[dask]'" in result.stderr) == (2, True)


def test_a_dry_run_of_several_tasks_has_one_column_for_an_option_that_they_share(cli, write):
    file = write(
        "e.yaml", "task: [parity, reverse]\nsweep: {task.length: [3, 5]}\npipelines: {a: {}}"
    )
    heading, first, *_ = cli("run", file, "--dry-run").stdout.splitlines()
    shown = dict(zip(heading.split(), first.split(), strict=True))
    assert (shown["task"], shown["length"]) == ("parity", "3")
