import json

import pytest
import yaml
from dask.system import CPU_COUNT

import nsr
from support import FIXTURES, json_lines, outcomes, run_nsr

REGISTRY = ["--registry", FIXTURES / "learners.yaml"]


@pytest.fixture(scope="module")
def registry():
    return nsr.Registry(FIXTURES / "learners.yaml")


@pytest.fixture
def experiment(write):
    """Write an experiment that trains the memorizer, with these keys in its training."""

    def write_experiment(training=(), **keys):
        spec = {"task": "boolean", "n": 4, "pipelines": {"direct": {"trained": "table"}}} | keys
        spec["training"] = {"table": {"solver": "memorizer", **dict(training)}}
        return write("e.yaml", yaml.safe_dump(spec, sort_keys=False))

    return write_experiment


def learned(folder):
    """Give what each checkpoint holds, in the manifest's order."""
    files = json.loads((folder / "manifest.json").read_text())["training"]
    return [json.loads((folder / file).read_text()) for file in files]


def test_a_training_has_task_options_apart_from_the_tests(experiment, registry, tmp_path):
    path = experiment({"options": {"boolean.depth": 1}}, options={"boolean.depth": 3})
    nsr.Experiment.load(path, registry=registry).run(tmp_path / "out")
    assert learned(tmp_path / "out")[0]["depths"] == [1]
    assert {each.details["depth"] for each in nsr.read_records(tmp_path / "out")} == {3}


def test_a_training_reads_files_of_its_own_and_a_change_to_them_is_refused(
    experiment, registry, write, tmp_path
):
    write("a.csv", "note,formula\nx,1 & 0\n")
    write("b.csv", "formula\n1 | 0\n")
    write("test.txt", "1 | 0\n1 & 1\n")
    path = experiment({"input": ["a.csv", "b.csv"], "column": "formula"}, input="test.txt")
    nsr.Experiment.load(path, registry=registry).run(tmp_path / "out")
    assert len(learned(tmp_path / "out")[0]["answers"]) == 2
    assert [each.status for each in nsr.read_records(tmp_path / "out")] == ["correct", "unparsed"]
    write("b.csv", "formula\n1 | 1\n")
    with pytest.raises(nsr.NsrError, match=r"the contents of training table\.input differ"):
        nsr.Experiment.load(path, registry=registry).run(tmp_path / "out")
    write("b.csv", "formula\n1 |\n")
    with pytest.raises(nsr.NsrError, match=r"b\.csv:2"):
        nsr.Experiment.load(path, registry=registry)


def test_training_axes_get_a_checkpoint_each_and_test_axes_share_it(experiment, registry, tmp_path):
    sweep = {"boolean.depth": [1, 2], "steps": [3, 5], "training.boolean.depth": [0, 4]}
    loaded = nsr.Experiment.load(
        experiment(sweep=sweep), sweep={"memorizer.tag": ["1", "2"]}, registry=registry
    )
    loaded.run(tmp_path / "out")
    assert [(e["steps"], *e["depths"], e["tag"]) for e in learned(tmp_path / "out")] == [
        (steps, depth, tag) for steps in (3, 5) for depth in (0, 4) for tag in (1, 2)
    ]
    rows = nsr.Report(tmp_path / "out", registry=registry).rows
    assert len(rows) == 16
    assert rows[-1]["by"] == {key: max(each) for key, each in sweep.items()} | {"memorizer.tag": 2}


def test_the_callers_steps_replace_a_trainings_own(experiment, cli):
    command = ["run", experiment({"steps": 9}), *REGISTRY, "--dry-run", "--json"]
    for flags, steps in ((["--sweep", "steps=1,2"], [1, 2]), (["-o", "steps=4"], [4])):
        assert [cell["steps"] for cell in json_lines(cli(*command, *flags).stdout)] == steps


def test_each_task_has_its_own_axes_options_and_checkpoints(experiment, registry, tmp_path):
    path = experiment(
        {"options": {"boolean.depth": 2, "clock.depth": 1}, "monitor": {"clock.depth": [1]}},
        task=["boolean", "clock"],
        sweep={"boolean.depth": [1, 2], "clock.depth": [3, 4, 5]},
        pipelines={
            "direct": {"trained": "table"},
            "exact": {"task": "boolean"},
        },
    )
    loaded = nsr.Experiment.load(path, registry=registry)
    assert [(cell["task"], cell["pipeline"]) for cell in loaded.cells()] == [
        *[("boolean", label) for label in ("direct", "exact") for _ in range(2)],
        *[("clock", "direct")] * 3,
    ]
    loaded.run(tmp_path / "out")
    assert [each["depths"] for each in learned(tmp_path / "out")] == [[2], [1]]
    assert len(nsr.Experiment.load(path, only="exact", registry=registry).cells()) == 2


@pytest.mark.parametrize(
    ("training", "keys", "message"),
    [
        ({"options": {"boolean.depth": 6, "memorizer.data": "domain"}}, {}, "ignores the option"),
        (
            {"options": {"boolean.depth": 2}, "input": str(FIXTURES / "run-v1/problems.txt")},
            {},
            "the problems that it is given",
        ),
        (
            {"options": {"memorizer.data": "domain"}},
            {"sweep": {"training.boolean.depth": [1, 2]}},
            "set memorizer.data=generated",
        ),
        ({"steps": 3}, {"sweep": {"steps": [1, 2]}}, "each training sets it itself"),
        ({}, {"sweep": {"steps": [1, "many"]}}, "steps cannot be 'many'"),
        ({}, {"sweep": {"memorizer.tag": [1, "1"]}}, "twice"),
        ({}, {"sweep": {"training.boolean.dept": [1]}}, "did you mean depth"),
        ({"monitor": {"boolean.depth": [-1]}}, {}, "cannot be -1"),
        ({"monitor": {"memorizer.tag": [1]}}, {}, "only an option of boolean"),
    ],
)
def test_a_faulty_training_stops_the_run_first(experiment, cli, tmp_path, training, keys, message):
    result = cli("run", experiment(training, **keys), *REGISTRY, "--out", tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("own", "shared"),
    [
        ({"memorizer.data": "domain"}, {"boolean.depth": 2}),
        ({"memorizer.data": "domain", "boolean.negation": True, "boolean.time_limit": 5}, {}),
        ({"boolean.depth": 6, "boolean.sampler": "paper"}, {}),
    ],
)
def test_shared_options_and_those_that_count_are_accepted(experiment, registry, own, shared):
    path = experiment({"options": own}, options=shared)
    assert len(nsr.Experiment.load(path, registry=registry).cells()) == 1


def test_a_run_that_began_with_an_ignored_option_resumes(experiment, registry, tmp_path):
    own, depth = {"memorizer.data": "domain"}, {"boolean.depth": 2}
    for options in (own, own | depth):
        path = experiment({"options": options}, options=depth)
        nsr.Experiment.load(path, registry=registry).run(tmp_path / "out")
    assert len(learned(tmp_path / "out")) == 1
    with pytest.raises(nsr.NsrError, match="ignores the option"):
        nsr.Experiment.load(path, registry=registry).run(tmp_path / "new")


def test_nsr_train_warns_of_an_ignored_option_and_monitors_accuracy(cli, tmp_path):
    command = ["train", *REGISTRY, "--task", "boolean", "--solver", "memorizer"]
    command += ["--out", tmp_path / "table", "-o", "boolean.depth=1"]
    result = cli(*command, "-o", "memorizer.data=domain", "--monitor", "boolean.depth=0,5")
    assert "warning: training ignores the option boolean.depth" in result.stderr
    assert "accuracy at boolean.depth=0: 100%\naccuracy at boolean.depth=5: 0%" in result.stdout
    assert "warning" not in cli(*command).stderr


@pytest.mark.slow
def test_jobs_train_at_once_each_on_a_gpu_of_its_own(experiment, registry, tmp_path, monkeypatch):
    path = experiment(seeds=[0, 1], options={"boolean.depth": 1})
    nsr.Experiment.load(path, registry=registry).run(tmp_path / "serial")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    monkeypatch.setenv("MEMORIZERS_MEET", "2")
    result = run_nsr("run", path, *REGISTRY, "--jobs", 2, "--out", "spread", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert {each["gpus"] for each in learned(tmp_path / "spread")} == {"3", "5"}
    assert {each["trim"] for each in learned(tmp_path / "spread")} == {None}
    assert {each["threads"] for each in learned(tmp_path / "spread")} == {
        str(max(1, CPU_COUNT // 2))
    }
    assert outcomes(tmp_path / "spread") == outcomes(tmp_path / "serial")
