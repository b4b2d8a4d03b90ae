"""What a report says of seeds, floors and training, from real runs."""

import csv
import json
import random
import statistics

import pytest

import nsr
from support import FIXTURES

FRAGILE = nsr.Registry(FIXTURES / "fragile.yaml")
LEARNERS = nsr.Registry(FIXTURES / "learners.yaml")

TWO_TASKS = """
task: [clock, boolean]
sweep: {boolean.depth: [1, 2, 6], clock.depth: [1, 4], steps: [5, 30]}
n: 12
seeds: [0, 1]
training:
  table:
    solver: memorizer
    options: {boolean.depth: 2-3, clock.depth: 1}
    monitor: {boolean.depth: [0]}
pipelines: {direct: {trained: table}}
report: {labels: {direct: By heart, clock.depth: Levels}}
"""


def on_file(folder, seeds, skill=1, **more):
    path = folder.parent / "problems.txt"
    path.write_text("".join(f"[{n % 3} {n // 3 % 3}]\n" for n in range(30)))
    given = {"solver": "fragile", "options": {"fragile.skill": skill}, "registry": FRAGILE} | more
    nsr.Experiment.of_pipeline("sums", inputs=[path], seeds=seeds, **given).run(folder)
    return folder


def bands(axes):
    extents = (each.get_path().get_extents(each.get_patch_transform()) for each in axes.patches)
    return [tuple(each.intervalx) for each in extents]


def constant_guess(answers):
    names = {"id": "", "input": "", "task": "", "solver": "", "strategies": ()}
    records = (nsr.Record(status="wrong", expected=each, **names) for each in answers)
    return nsr.Summary(records).best_constant


@pytest.fixture(scope="module")
def two_tasks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-tasks")
    (folder / "e.yaml").write_text(TWO_TASKS)
    nsr.Experiment.load(folder / "e.yaml", registry=LEARNERS).run(folder / "out")
    return nsr.Report(folder / "out", registry=LEARNERS)


def test_repeating_a_file_under_more_seeds_does_not_narrow_the_interval(tmp_path):
    (one,), (eight,) = (nsr.Report(on_file(tmp_path / str(n), range(n))).rows for n in (1, 8))
    assert (one["interval"], eight["interval"], eight["n"]) == ("Wilson", "Wilson", 240)
    assert round(one["low"], 2) == 0.89
    assert (eight["low"], eight["high"]) == pytest.approx((one["low"], 1))


def test_nor_does_a_generator_that_gives_every_seed_the_same_problems(tmp_path):
    class Fixed(nsr.TreeTask):
        leaves, operators = range(3), (nsr.Operator("max", max),)

        def sample(self, seed, number):
            return super().sample(0, (number + seed) % 30)

    nsr.Experiment.of_pipeline(Fixed, n=30, seeds=range(4)).run(tmp_path)
    assert round(nsr.Report(tmp_path).rows[0]["low"], 2) == 0.89


def test_a_baseline_with_one_seed_is_paired_with_every_seed_of_the_other(tmp_path):
    sure = on_file(tmp_path / "sure", [0])
    report = nsr.Report(sure, on_file(tmp_path / "chance", range(3), skill=0.5))
    (paired,) = report.differences
    assert (paired["n"], paired["seeds"], paired["interval"]) == (90, 3, "Agresti-Min")
    assert paired["difference"] == pytest.approx(report.rows[1]["accuracy"] - 1)


def test_the_root_operator_is_a_higher_floor_than_a_constant(tmp_path):
    nsr.Experiment.of_pipeline("boolean", options={"boolean.depth": 4}, n=400).run(tmp_path)
    (row,) = nsr.Report(tmp_path).rows
    assert row["best_constant"] < 0.56 < 0.67 < row["root_guess"] < 0.78


def test_no_guess_is_scored_on_what_it_was_fitted_on_under_another_seed(write, tmp_path):
    path = write("in.txt", "".join(f"a{n} & b{n}\n" for n in range(10)))
    nsr.Experiment.of_pipeline("boolean", inputs=[path], seeds=[0, 1, 2]).run(tmp_path / "out")
    (row,) = nsr.Report(tmp_path / "out").rows
    assert (row["best_constant"], row["root_guess"]) == (0, 0)


def test_the_best_constant_of_60_equally_likely_answers_is_one_in_60():
    rng = random.Random(0)
    found = [constant_guess(rng.choices(range(60), k=200)) for _ in range(40)]
    assert statistics.mean(found) == pytest.approx(1 / 60, abs=0.002)


def test_the_best_constant_finds_a_common_answer_whatever_the_order():
    assert constant_guess("aa") == 1
    assert constant_guess(["a"] * 150 + ["b"] * 30 + [None] * 20) == 0.75
    assert 0.45 < constant_guess("ab" * 100) == constant_guess(sorted("ab" * 100)) <= 0.5
    assert constant_guess([*range(3000), *["a"] * 1000]) == pytest.approx(0.25)


def test_only_trained_seeds_get_students_t_and_a_point_each(two_tasks, tmp_path):
    assert {row["interval"] for row in two_tasks.rows} == {"Student's t"}
    figure = two_tasks.figure()
    dots = [line for line in figure.axes[0].lines if line.get_alpha() and len(line.get_xdata())]
    drawn = sorted((round(x), y) for line in dots for x, y in line.get_xydata())
    clock = [row for row in two_tasks.rows if row["by"]["task"] == "clock"]
    assert drawn == sorted((r["by"]["clock.depth"], r[n]) for r in clock for n in ("best", "worst"))

    fixed = nsr.Report(on_file(tmp_path / "fixed", range(3), skill=0.8))
    assert (fixed.rows[0]["trained_seeds"], "pooled" in fixed.to_markdown()) == ({}, True)


def test_a_difference_has_students_t_if_either_side_was_trained(write, tmp_path):
    text = """
    task: boolean
    n: 10
    seeds: [0, 1]
    training: {table: {solver: memorizer}}
    pipelines: {a: {solver: exact}, b: {solver: exact}, c: {trained: table}}
    """
    nsr.Experiment.load(write("e.yaml", text), registry=LEARNERS).run(tmp_path / "out")
    found = [each["interval"] for each in nsr.Report(tmp_path / "out").differences]
    assert found == ["Agresti-Min", "Student's t", "Student's t"]


@pytest.mark.parametrize(
    ("measures", "trained", "band"),
    [
        (lambda n, _: {"size": 2 * n}, {"size": (4, 8)}, [(2, 4)]),
        (lambda n, _: {"tokens": 2 * n}, {"tokens": (0, 7)}, [(1, 3)]),
        (lambda n, _: {"size": n}, {"size": (0, 5)}, [(0, 5)]),
        (lambda n, _: {"size": n, "area": n * n}, {"size": (1, 8), "area": (1, 9)}, [(1, 3)]),
        (lambda n, leaf: {"size": n + leaf}, {"size": (1, 4)}, [(1, 2)]),
        (lambda n, _: {"size": n + 20}, {"size": (1, 8)}, []),
    ],
)
def test_the_band_follows_the_problems_and_not_an_options_name(tmp_path, measures, trained, band):
    class Sized(nsr.TreeTask):
        leaves, operators = range(3), (nsr.Operator("max", max),)

        class Options(nsr.TreeTask.Options):
            size: int = 1

        def describe(self, problem):
            return measures(self.options.size, int(problem.tree.labels[0]))

    class Trained(nsr.SimpleSolver):
        trained_range = trained

        def answer(self, problem, rng):
            return 0

    sweep = {"Sized.size": [1, 2, 3, 4, 8]}
    nsr.Experiment.of_pipeline(Sized, solver=Trained, sweep=sweep, n=20).run(tmp_path)
    assert bands(nsr.Report(tmp_path).figure().axes[0]) == band


@pytest.mark.slow
def test_tables_name_the_criterion_and_give_the_share_of_shortest_answers(cli, write, tmp_path):
    replies = {"(A & true) | (A & B)": "A | (A & B)", "B & B": "B", "1 & 0": "false", "C | C": None}

    class Lazy(nsr.SimpleSolver):
        def answer(self, problem, rng):
            reply = next(r for text, r in replies.items() if self.task.load_answer(text) == problem)
            return reply and self.task.load_answer(reply)

    path = write("in.txt", "\n".join(replies))
    for name in ("shorter", "shortest"):
        given = {"solver": Lazy, "inputs": [path], "options": {"boolean.criterion": name}}
        nsr.Experiment.of_pipeline("boolean", **given).run(tmp_path / name)
    shown = cli("report", tmp_path / "shorter").stdout.split()
    assert {"criterion", "shorter", "shortest", "75%", "50%"} <= set(shown)
    out = tmp_path / "shorter" / "report"
    (row,) = csv.DictReader((out / "accuracy.csv").read_text().splitlines())
    assert (row["criterion"], row["accuracy"], row["shortest"]) == ("shorter", "0.75", "0.5")
    assert "| Lazy | shorter | 75.0 [" in (out / "summary.md").read_text()
    assert r"Lazy, shortest answers &  & 50.0 \\" in (out / "summary.tex").read_text()
    assert ">shorter</td>" in (out / "report.html").read_text(encoding="utf-8")
    strict = nsr.Report(tmp_path / "shortest")
    assert strict.to_markdown().splitlines()[2:4] == ["| Lazy | shortest | 50.0 [15.0, 85.0] |", ""]
    both = nsr.Report(tmp_path / "shorter", tmp_path / "shortest")
    assert [row["criterion"] for row in both.rows] == ["shorter", "shortest"]
    lenient = {"boolean.criterion": "shorter", "boolean.variables": 2}
    sweep = nsr.Experiment.of_pipeline(
        "boolean", options=lenient, sweep={"boolean.depth": [2, 3]}, n=5
    )
    sweep.run(tmp_path / "sweep")
    summed = nsr.Report(tmp_path / "sweep")
    assert "| exact | 100.0 | shorter | 100.0 |" in summed.to_markdown("overall")
    assert "Criterion: shorter." in summed.to_markdown("tasks")


def test_accuracy_is_also_given_without_the_problems_seen_in_training(two_tasks):
    mixed = [row for row in two_tasks.rows if 0 < row["correct"] < row["n"]]
    assert mixed
    for row in mixed:  # The memorizer is right exactly on what it has seen.
        assert (row["unseen_n"], row["unseen_accuracy"]) == (row["n"] - row["correct"], 0)
    assert "| 0% of " in two_tasks.to_markdown("accuracy")


def test_each_task_has_a_panel_with_the_range_that_it_was_trained_on(two_tasks):
    clock, boolean = (figure := two_tasks.figure()).axes
    assert [(each.get_title(), each.get_xlabel()) for each in figure.axes] == [
        ("clock", "Levels"),
        ("boolean", "depth"),
    ]
    assert (bands(boolean), len(clock.patches)) == ([(2, 3)], 1)
    legend = [text.get_text() for text in figure.legends[0].get_texts()]
    assert legend[:2] == ["By heart, training steps 5", "By heart, training steps 30"]
    assert {"trained on depth 2 to 3 (boolean)", "trained on Levels 1 (clock)"} <= set(legend)


def test_an_axis_in_another_unit_gets_no_band(two_tasks):
    report = nsr.Report(two_tasks.runs[0].folder, by="steps", registry=LEARNERS)
    assert [list(axes.patches) for axes in report.figure().axes] == [[], []]
    assert [row["training_steps"] for row in report.rows] == [5, 30, 5, 30]


def test_training_curves_are_listed_and_drawn(two_tasks):
    last = two_tasks.curves[-1]
    assert (last["by"], last["seed"], last["step"]) == ({"task": "boolean", "steps": 30}, 1, 30)
    panels = two_tasks.figure("training").axes
    assert [axes.get_ylabel() for axes in panels] == ["loss", "loss", "accuracy at depth 0"]
    assert [len(line.get_xdata()) for line in panels[0].lines] == [5, 30, 5, 30]
    json.dumps(two_tasks.curves, allow_nan=False)


def test_labels_that_would_run_together_are_thinned(tmp_path):
    sweep = {"arithmetic.length": [10, 15, 30, 160]}
    nsr.Experiment.of_pipeline("arithmetic", sweep=sweep, n=2).run(tmp_path)
    labels = nsr.Report(tmp_path).figure().axes[0].get_xticklabels()
    assert [each.get_text() for each in labels] == ["10", "30", "160"]
