import re

import pytest
import torch

import nsr
from nsr.core.analysis.diagnosis.diagnosis import _smallest
from nsr.plugins.neural import CausalSolver, ClassifierSolver
from recurrent_networks import trapped, turning
from scripted_server import Says
from support import json_lines

PLUGIN = """
import nsr

class Tired(nsr.SimpleSolver):
    "Reads only so many symbols of a problem."

    class Options(nsr.Options):
        reach: int = 6

    def answer(self, problem, rng):
        return self.task.answer(self.task.encode_problem(problem)[: self.options.reach])

@nsr.hookimpl
def nsr_solvers():
    return [nsr.Entry("tired", "", Tired)]
"""


def faulty(fault):
    """``fault`` takes a problem and its right answer, and gives the answer."""

    class Faulty(nsr.SimpleSolver):
        def answer(self, problem, rng):
            return fault(problem, self.task.reference(problem))

    return Faulty


def wrong_if(test):
    return faulty(lambda problem, right: ("1" if right == "0" else "0") if test(problem) else right)


def diagnosed(folder, task, solver, lengths, n=10, options=None, **how):
    sweep = {f"{getattr(task, '__name__', task)}.length": lengths}
    experiment = nsr.Experiment.of_pipeline(task, solver=solver, sweep=sweep, n=n, options=options)
    experiment.run(folder)
    return nsr.diagnose(folder, registry=experiment.registry, **how)


def inputs(folder):
    return {record.id: record.input for record in nsr.read_records(folder)}


def test_accuracy_by_length_and_by_output_position(tmp_path):
    def fault(problem, right):
        flipped = right[:2] + str(1 - int(right[2])) + right[3:5]
        return {4: right, 6: flipped, 8: None}[len(problem)]

    found = diagnosed(tmp_path, "reverse", faulty(fault), [4, 6, 8])
    figures = ("length", "accuracy", "token_accuracy", "unanswered")
    assert [tuple(round(row[name], 3) for name in figures) for row in found.lengths] == [
        (4, 1, 1, 0),
        (6, 0, 0.667, 0),
        (8, 0, 0, 10),
    ]
    assert [(row["n"], row["accuracy"]) for row in found.positions] == [
        *[(20, 1), (20, 1), (20, 0.5), (20, 1)],
        *[(10, 1), (10, 0)],
    ]
    assert (len(found.failures), found.lost_states, found.warnings) == (20, [], [])


def test_the_end_of_an_answer_and_a_foreign_symbol_are_wrong_in_their_place(tmp_path):
    found = diagnosed(tmp_path, "binary-addition", faulty(lambda _, right: right + "x"), [3])
    assert [row["accuracy"] for row in found.positions] == [1, 1, 0]


def test_a_state_is_lost_where_the_trap_is_first_sprung(tmp_path):
    found = diagnosed(tmp_path, "parity", trapped("00110"), [80], n=30)
    texts = inputs(tmp_path)
    assert len(found.lost_states) == len(found.failures) > 5
    # Some are right again before their end, so bisecting would miss the first.
    assert any(texts[row["id"]].count("00110") == 3 for row in found.lost_states)
    for row in found.lost_states:
        prefix = texts[row["id"]][: row["position"]]
        assert prefix.index("00110") == len(prefix) - 5
        state = str(prefix.count("1") % 2)
        assert (row["before"], row["symbol"], row["expected"]) == (state, "0", state)
        assert row["exact"]
        assert row["answer"] != state


def test_only_positions_with_a_label_are_asked_about(tmp_path):
    found = diagnosed(tmp_path, "flat-arithmetic", wrong_if(lambda p: len(p) > 7), [21], n=3)
    assert [row["position"] for row in found.lost_states] == [9] * 3


@pytest.mark.slow
def test_a_late_loss_is_bisected_and_said_to_be_a_bound(tmp_path):
    found = diagnosed(tmp_path, "parity", wrong_if(lambda p: len(p) >= 1234), [3000], n=1)
    assert [(row["position"], row["exact"]) for row in found.lost_states] == [(1234, False)]


def test_labels_that_are_not_answers_to_prefixes_blame_no_position(tmp_path):
    class Last(nsr.SequenceTask):
        symbols = "01"

        def answer(self, symbols):
            return symbols[-1]

        def step_labels(self, problem):
            return {0: str(1 - int(problem[0]))}

    found = diagnosed(tmp_path, Last, wrong_if(bool), [5])
    assert found.lost_states == []
    assert "not the answers to its prefixes" in found.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "length", "fails", "least", "is_proved"),
    [
        ("parity", 200, lambda p: "00110" in p, 5, True),
        ("parity", 200, lambda p: p.count("1") > 30, 31, False),
        ("parity", 60, lambda p: len(p) == 60 or p == "0110111", 7, True),
        ("reverse", 90, lambda p: len(p) == 90 or (20 < len(p) < 23 and p[0] != p[-1]), 21, False),
        ("flat-arithmetic", 99, lambda p: p.count("*") > 3, 9, False),
        ("missing-duplicate", 151, lambda p: p.count("1") > 50, 52, False),
        ("solve-equation", 99, lambda p: p[:-1].count("4") > 5, 15, False),
        ("binary-addition", 80, lambda p: p.count("1") > 25, 27, False),
        ("stack-manipulation", 99, lambda p: p.count("2") > 9, 10, False),
    ],
)
def test_a_failure_shrinks_to_a_valid_one_of_the_least_length(
    tmp_path, task, length, fails, least, is_proved
):
    found = diagnosed(tmp_path, task, wrong_if(fails), [length], n=8, shrink=1)
    (row,) = found.counterexamples
    assert (len(row["smallest"]), row["shortest"], row["finished"]) == (least, is_proved, True)
    (record,) = nsr.compose(task, solver=wrong_if(fails)).solve([row["smallest"]])
    assert (record.status, record.answer) == ("wrong", row["answer"])


def test_a_shorter_input_without_an_answer_leaves_the_shortest_unproved(tmp_path):
    class Picky(wrong_if(lambda p: len(p) > 3)):
        def refusal(self, problem):
            return nsr.Refusal("odd", "no") if problem == "01" else None

    (row,) = diagnosed(tmp_path, "parity", Picky, [9], n=1, shrink=1).counterexamples
    assert (row["length"], row["shortest"]) == (4, False)


def test_a_drift_shrinks_to_the_token_that_causes_it(tmp_path):
    solver = wrong_if(lambda problem: problem.count("1") >= 700)
    (row,) = diagnosed(tmp_path, "parity", solver, [1600], n=1, shrink=1).counterexamples
    assert (row["smallest"], row["finished"]) == ("1" * 700, True)


def test_a_long_failure_with_no_pattern_shows_its_two_ends():
    text = f"{3**400:b}"
    assert _smallest({"smallest": text}) == text
    assert _smallest({"smallest": "1" * 700}) == '"1" \N{MULTIPLICATION SIGN} 700'


class Echo(CausalSolver):
    """It repeats the last token, which is right only for the first of a reversed string."""

    tokens = "01"

    def load(self):
        return torch.nn.Embedding.from_pretrained(torch.eye(2))


class LastBit(ClassifierSolver):
    tokens = answers = "01"
    load = Echo.load


@pytest.mark.slow
def test_a_strangers_networks_are_diagnosed(tmp_path):
    causal = diagnosed(tmp_path / "a", "reverse", Echo, [8], n=40, shrink=1)
    assert [row["accuracy"] == 1 for row in causal.positions] == [True] + [False] * 7
    assert causal.counterexamples[0]["smallest"] in ("01", "10")
    assert nsr.Report(tmp_path / "a").rows[0]["decoding"] == "autoregressive"
    found, texts = diagnosed(tmp_path / "b", "parity", LastBit, [9]), inputs(tmp_path / "b")
    assert found.lost_states
    assert all(row["position"] == texts[row["id"]].index("1") + 2 for row in found.lost_states)
    # The drift passes a quarter turn at the 16th 1.
    drifting = diagnosed(tmp_path / "c", "parity", turning(drift=0.1), [50], n=3, shrink=1)
    assert drifting.counterexamples[0]["smallest"] == "1" * 16


@pytest.mark.slow
def test_a_network_that_the_run_trained_is_found_again(cli, write, tmp_path):
    text = """
    task: parity
    sweep: {parity.length: [30]}
    n: 30
    training: {lstm: {solver: lstm, steps: 1, options: {parity.length: 1-5, lstm.width: 8}}}
    pipelines: {lstm: {trained: lstm}}
    """
    nsr.Experiment.load(write("one.yaml", text)).run(tmp_path / "run")
    assert nsr.Report(tmp_path / "run").rows[0]["decoding"] == "autoregressive"
    found = nsr.diagnose(tmp_path / "run", shrink=1)
    (row,) = found.counterexamples
    options = {"lstm.checkpoint": tmp_path / "run" / row["checkpoint"]}
    pipeline, texts = (
        nsr.compose("parity", solver="lstm", options=options),
        inputs(tmp_path / "run"),
    )
    assert pipeline.solve([row["smallest"]])[0].status == row["status"] != "correct"
    lost = found.lost_states[0]
    records = pipeline.solve(texts[lost["id"]][: end + 1] for end in range(lost["position"]))
    assert [each.status == "correct" for each in records] == [True] * (len(records) - 1) + [False]


@pytest.mark.slow
def test_a_language_model_is_asked_only_with_shrink_and_within_one_cap(server, tmp_path):
    def respond(body):
        (bits,) = re.findall(r"^[01]+$", body["messages"][0]["content"], re.M)
        return Says(f"<answer>{(bits.count('1') + (len(bits) > 3)) % 2}</answer>")

    server.respond = respond
    free = diagnosed(tmp_path, "parity", "openai", [12], n=4, options={"openai.model": "m"})
    assert (len(server.bodies), free.lengths[0]["accuracy"], free.lost_states) == (4, 0, [])
    assert "only --shrink" in free.warnings[0]
    capped = nsr.diagnose(tmp_path, shrink=2, options={"openai.max_calls": 3})
    assert len(server.bodies) == 4 + 3
    assert all("stopped at a cap" in each for each in capped.warnings)
    assert [row["finished"] for row in capped.counterexamples] == [False]
    whole = nsr.diagnose(tmp_path, shrink=1)
    assert [(row["length"], row["shortest"]) for row in whole.counterexamples] == [(4, True)]
    assert [row["position"] for row in whole.lost_states] == [4]
    assert len(server.bodies) < 60


@pytest.mark.slow
def test_the_command_keeps_groups_apart_and_works_without_the_plugin(cli, write, tmp_path):
    plugin, out = ["--plugin", write("tired.py", PLUGIN)], tmp_path / "run"
    sweep = {"permutations.group": ["S3", "S5"], "permutations.length": "1-20:1"}
    registry = nsr.Registry(plugin[1])
    nsr.Experiment.of_pipeline(
        "permutations", solver="tired", sweep=sweep, n=3, registry=registry
    ).run(out)
    shown = " ".join(cli("diagnose", out, *plugin).stdout.split())
    assert "pipeline permutations.group 1-2 3-4 5-6 7-8 9-10" in shown
    assert re.search(r"tired S5 100.0 100.0 100.0 0.0 [\d. ]+ 7 First position", shown)
    assert "tired S5 25 7 7 7" in shown
    assert "output position" not in shown
    alone = cli("diagnose", out, "--json")
    assert {row["kind"] for row in json_lines(alone.stdout)} == {"length", "position", "failure"}
    assert "lost states of 'tired' are not shown" in alone.stderr
