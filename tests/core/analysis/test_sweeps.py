import json
import random
import statistics

import pytest

import nsr
from nsr.core.analysis.intervals import Sample, accuracy_interval, wilson
from support import json_lines

PLUGIN = """
import nsr

class Fading(nsr.SimpleSolver):
    "Right on the first `reach` tokens, and 0 after them."

    class Options(nsr.Options):
        reach: int = 4
        writes: str | None = None
        longest: int = 100

    def __init__(self, task, options=None):
        super().__init__(task, options)
        self.decoding, self.trained_range = self.options.writes, {"length": (1, 4)}

    def refusal(self, problem):
        return nsr.Refusal("context", "too long") if len(problem) > self.options.longest else None

    def answer(self, problem, rng):
        right, reach = self.task.reference(problem), self.options.reach + rng.randrange(2)
        if len(right) == 1:
            return right if len(problem) <= reach else "0"
        return right[:reach].ljust(len(right), "0")

@nsr.hookimpl
def nsr_solvers():
    return [nsr.Entry("fading", "", Fading)]
"""
EXPERIMENT = """
task: [reverse, parity]
sweep: {reverse.length: 4-12:4, parity.length: 4-12:4}
n: 20
seeds: [0, 1]
pipelines:
  near: {solver: fading}
  far_$: {solver: fading, options: {fading.reach: 8}}
report: {metric: token_accuracy}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweeps")
    (folder / "fading.py").write_text(PLUGIN)
    (folder / "mine.yaml").write_text(EXPERIMENT)
    registry = nsr.Registry(folder / "fading.py")
    nsr.Experiment.load(folder / "mine.yaml", registry=registry).run(folder / "run")
    return folder / "run"


def share(record):
    return statistics.mean(a == b for a, b in zip(record.answer, record.expected, strict=True))


def chosen(run, pipeline, task, **details):
    wanted = {"pipeline": pipeline, **details}.items()
    return [r for r in nsr.read_records(run) if r.task == task and wanted <= r.details.items()]


def row_of(rows, pipeline, task, length=None):
    return next(
        row
        for row in rows
        if (row["pipeline"], row["by"]["task"], row["by"].get(f"{task}.length"))
        == (pipeline, task, length)
    )


def test_each_metric_has_its_own_accuracy_floor_and_differences(run):
    near, far = (chosen(run, name, "reverse", length=12) for name in ("near", "far_$"))
    tokens, exact = nsr.Report(run), nsr.Report(run, metric="Exact match")
    by_token, whole = (row_of(each.rows, "near", "reverse", 12) for each in (tokens, exact))
    assert by_token["accuracy"] == pytest.approx(statistics.mean(map(share, near)))
    assert whole["accuracy"] == statistics.mean(r.answer == r.expected for r in near)
    assert by_token["exact_match"] == whole["accuracy"]
    assert whole["token_accuracy"] == pytest.approx(by_token["accuracy"])
    assert whole["best_constant"] < 0.05 < 0.42 < by_token["best_constant"] < 0.58
    lead = row_of(tokens.differences, "far_$", "reverse", 12)
    gap = statistics.mean(map(share, far)) - by_token["accuracy"]
    assert 0 < lead["low"] < lead["difference"] == pytest.approx(gap)
    assert "token accuracy" in tokens.figure().axes[0].get_ylabel()


def test_the_token_floor_knows_what_a_position_gives_away(tmp_path):
    nsr.Experiment.of_pipeline("bucket-sort", options={"bucket-sort.length": 200}, n=40).run(
        tmp_path
    )
    (row,) = nsr.Report(tmp_path, metric="token_accuracy").rows
    assert 0.85 < row["best_constant"] < 0.95


def test_a_sweep_is_summed_up_in_one_score_for_each_seed(run):
    report = nsr.Report(run)
    scores = [
        statistics.mean(
            statistics.mean(map(share, chosen(run, "near", "reverse", length=n, seed=seed)))
            for n in (4, 8, 12)
        )
        for seed in (0, 1)
    ]
    row = row_of(report.overall, "near", "reverse")
    assert [*row["by_seed"].values(), row["best"], row["mean"]] == pytest.approx(
        [*scores, max(scores), statistics.mean(scores)]
    )
    head, _, first, second, _, note = report.to_markdown("tasks").splitlines()
    assert head == r"| task | near | far\_\$ | best constant |"
    assert first.startswith(f"| reverse | {100 * max(scores):.1f} ({100 * row['mean']:.1f}) |")
    assert second.startswith("| parity |")
    assert "length 4 to 12" in note
    assert r"task & near & far\_\$ & best constant \\" in report.to_latex("tasks")


def test_a_missing_answer_scores_0_and_a_missing_point_flatters_no_seed(run, tmp_path):
    (tmp_path / "manifest.json").write_bytes((run / "manifest.json").read_bytes())
    with (tmp_path / "records.jsonl").open("w") as file:
        for record in json_lines((run / "records.jsonl").read_text()):
            if record["task"] == "parity":
                del record["token_accuracy"]
                record |= {"status": "unsupported", "answer": None}
            if (record["seed"], record["length"]) != (1, 12):
                file.write(json.dumps(record) + "\n")
    report = nsr.Report(tmp_path)
    assert {(row["to"], row["seeds"]) for row in report.overall} == {(8, 2)}
    assert row_of(report.overall, "near", "parity")["best"] == 0
    assert "| parity | no answers |" in report.to_markdown("tasks")


def report_of(text, run, folder):
    (folder / "other.yaml").write_text(text)
    registry = nsr.Registry(run.parent / "fading.py")
    nsr.Experiment.load(folder / "other.yaml", registry=registry).run(folder / "run")
    return nsr.Report(folder / "run")


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_the_table_says_who_was_absent_what_was_refused_and_how_networks_wrote(run, tmp_path):
    text = """
    task: [reverse, parity]
    sweep: {reverse.length: [2, 4], parity.length: [2, 4]}
    n: 4
    pipelines:
      a: {solver: fading, task: reverse, options: {fading: {writes: blanks, longest: 2}}}
      b: {solver: fading, options: {fading.writes: autoregressive}}
    """
    report = report_of(text, run, tmp_path)
    _, _, first, second, _, note = report.to_markdown("tasks").splitlines()
    assert first.startswith(r"| reverse | 50.0\* | 100.0 |")
    assert second.startswith("| parity | not run | 100.0 |")
    ways = "into blanks (a), or token by token (b)"
    assert ways in note
    assert "Trained on length 1 to 4." in note
    assert all(ways in report.to_latex(name) for name in ("summary", "accuracy", "overall"))
    assert {"a (into blanks)", "b (token by token)"} <= set(legend(report.figure()))


def test_each_kind_of_problem_has_a_panel_and_a_floor_along_the_length(run, tmp_path):
    text = """
    task: permutations
    sweep: {permutations.group: [S3, A5], permutations.length: [3, 6]}
    n: 60
    pipelines: {a: {solver: fading, options: {fading: {writes: blanks}}}}
    """
    report = report_of(text, run, tmp_path)
    figure = report.figure()
    assert [(each.get_title(), each.get_xlabel()) for each in figure.axes] == [
        ("group S3", "length"),
        ("group A5", "length"),
    ]
    small, large = (row["best_constant"] for row in report.overall)
    assert large < 0.06 < 0.08 < small
    assert legend(figure)[-2:] == ["networks write into blanks", "trained on length 1 to 4"]
    assert "| permutations, group A5 |" in report.to_markdown("tasks")


def test_lengths_that_were_drawn_are_summed_up_like_a_sweep(tmp_path):
    nsr.Experiment.of_pipeline("parity", options={"parity.length": "1-25"}, n=300).run(tmp_path)
    report = nsr.Report(tmp_path, by="length")
    assert [(row["from"], row["to"], row["best"]) for row in report.overall] == [(1, 25, 1)]
    head, _, first, *_ = report.to_markdown().splitlines()
    assert head == "| point | exact |"
    assert first.startswith("| length 1 | 100.0 [")


@pytest.mark.slow
def test_many_tasks_all_have_their_place_in_the_figures(run, tmp_path):
    tasks = ["parity", "reverse", "duplicate", "odds-first", "even-pairs"]
    sweep = ", ".join(f"{task}.length: 1-25:1" for task in tasks)
    text = f"{{task: {tasks}, sweep: {{{sweep}}}, n: 1, pipelines: {{a: {{solver: exact}}}}}}"
    report = report_of(text, run, tmp_path)
    for name in ("accuracy", "cost"):
        assert [each.get_title() for each in report.figure(name).axes] == tasks
    bars = report.figure("statuses").axes[0].get_yticklabels()
    assert [each.get_text() for each in bars] == [f"{task}, a" for task in tasks]


def test_a_metric_that_is_unknown_or_missing_is_refused(tmp_path):
    nsr.Experiment.of_pipeline("syllogism", n=2).run(tmp_path)
    with pytest.raises(nsr.NsrError, match="syllogism have no token_accuracy"):
        nsr.Report(tmp_path, metric="token-accuracy")
    with pytest.raises(nsr.NsrError, match="choose exact_match or token_accuracy"):
        nsr.Report(tmp_path, metric="f1")


@pytest.mark.slow
def test_the_command_writes_the_table_under_either_metric(cli, run, tmp_path):
    result = cli("report", run, "--metric", "exact_match", "--out", tmp_path)
    assert "Tasks and pipelines" in result.stdout
    assert (tmp_path / "tasks.md").read_text().splitlines()[-1].startswith("Accuracy in percent")
    assert {"tasks.tex", "overall.csv", "overall.md"} <= {each.name for each in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("lengths", "scale"),
    [
        ("10,100,1000", "log"),
        ("1,2,4,8,16,32", "log"),
        ("1-9:2,100,500", "log"),
        ("1-41:10", "linear"),
        ("3,6,12", "linear"),
        ("1,1000", "linear"),
    ],
)
def test_the_axis_is_logarithmic_where_the_points_call_for_it(tmp_path, lengths, scale):
    sweep = {"parity.length": lengths.split(",")}
    nsr.Experiment.of_pipeline("parity", sweep=sweep, n=1).run(tmp_path)
    report = nsr.Report(tmp_path)
    (axes,) = report.figure().axes
    left, right = axes.get_xlim()
    assert axes.get_xscale() == scale
    assert left < report.overall[0]["from"] < report.overall[0]["to"] < right


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda rng: rng.getrandbits(50).bit_count() / 50, 0.5),
        (lambda rng: rng.random(), 0.5),
        (lambda rng: 0.99 * (rng.random() > 0.03), 0.99 * 0.97),
    ],
)
def test_an_interval_of_partial_credit_holds_the_mean(draw, mean):
    rng, held = random.Random(0), 0
    for _ in range(400):
        scores = [draw(rng) for _ in range(40)]
        sample = Sample(0, "", 40, sum(scores), partial=sum(x * (1 - x) for x in scores))
        low, high, _ = accuracy_interval([sample])
        held += low <= mean <= high
        assert low >= wilson(sum(scores), 40)[0]
    assert held >= 0.93 * 400


def test_null_can_be_one_of_a_sweeps_values(tmp_path):
    sweep = {"majority-vote.lead": [1, 2, None]}
    nsr.Experiment.of_pipeline("parity", strategies=["majority-vote"], sweep=sweep, n=2).run(
        tmp_path
    )
    (axes,) = nsr.Report(tmp_path).figure().axes
    assert [each.get_text() for each in axes.get_xticklabels()] == ["1", "2", "(none)"]
