"""A forecast's band, its votes and its cost, each against the run that it foretells."""

import itertools
import math
import statistics

import pytest

import nsr
from nsr.core.analysis.diagnosis.chances import Rate, Vote
from nsr.plugins.strategies.majority_vote import MajorityVote, MajorityVoteOptions
from scripted_server import INPUT_TOKENS, OUTPUT_TOKENS
from support import FIXTURES

REGISTRY = nsr.Registry(FIXTURES / "slips.py")
VOTED = ["ast-recursive", "majority-vote"]


def run(folder, depths, n, task="arithmetic", vote=(), seed=0, strategies=VOTED, **own):
    nsr.Experiment.of_pipeline(
        task,
        solver="slips",
        strategies=[each for each in strategies if vote or each != "majority-vote"],
        options={f"slips.{key}": value for key, value in own.items()}
        | {f"majority-vote.{key}": value for key, value in dict(vote).items()},
        sweep={f"{task}.depth": depths},
        n=n,
        seeds=[seed],
        registry=REGISTRY,
    ).run(folder, trace=True)
    return folder


def unrun(folder, axes):
    return [r for r in nsr.diagnose(folder, predict=axes).predictions if r["accuracy"] is None]


def measured(folder):
    records = list(nsr.read_records(folder))
    accuracy = statistics.fmean(record.status == "correct" for record in records)
    return accuracy, statistics.fmean(record.calls for record in records)


class Letters(nsr.Task):
    generate = grade = reference = None


class Spells(nsr.Solver):
    def solve(self, requests):
        failed = nsr.Attempt(failure=nsr.Failure("unparsed", "noise", "no answer"))
        letters = [request.problem[request.draw[-1]] for request in requests]
        return [failed if each == "-" else nsr.Attempt(each) for each in letters]


@pytest.mark.parametrize("wrong", ["b", "bc"])
@pytest.mark.parametrize(("most", "lead"), [(4, None), (5, None), (5, 1), (5, 2), (4, 3)])
def test_a_votes_chances_are_those_of_every_order_of_draws(most, lead, wrong):
    chances = {"-": 0.2, "a": 0.8 * 0.7} | dict.fromkeys(wrong, 0.8 * 0.3 / len(wrong))
    orders = list(itertools.product(chances, repeat=most))
    strategy = MajorityVote(Spells(Letters()), MajorityVoteOptions(votes=most, lead=lead))
    expected = [0, 0, 0]
    for order, result in zip(orders, strategy.solve([*map(nsr.Request, orders)]), strict=True):
        figures = result.answer not in ("a", None), result.answer is None, len(result.draws)
        chance = math.prod(map(chances.get, order))
        expected = [total + chance * each for total, each in zip(expected, figures, strict=True)]
    found = Vote(most, lead).outcome(Rate(0.3), Rate(0.2), len(wrong))
    assert found == pytest.approx(expected, rel=1e-5 if wrong == "b" else 0.02)


def test_an_open_ended_lead_is_the_gamblers_ruin():
    wrong, _, draws = Vote(300, 6).outcome(Rate(0.05), Rate(0))
    assert (wrong, draws) == pytest.approx((1 / (1 + 19**6), 6 / 0.9), rel=1e-4)


@pytest.mark.slow
def test_an_error_that_the_pilot_lacks_falls_inside_the_band(tmp_path):
    pilot = run(tmp_path / "pilot", [2], 15, "boolean", silence=0.004)
    assert not nsr.diagnose(pilot).totals[0]["wrong"]
    (row,) = unrun(pilot, {"boolean.depth": [8]})
    accuracy, _ = measured(run(tmp_path / "deep", [8], 30, "boolean", silence=0.004))
    assert row["low"] < accuracy < row["predicted"] - 0.17


@pytest.mark.slow
def test_a_larger_pilot_narrows_the_band(tmp_path):
    def band(n):
        folder = run(tmp_path / str(n), [3], n, "boolean", rate=1e-9)
        return unrun(folder, {"boolean.depth": [5]})[0]["low"]

    assert band(5) < 0.3
    assert band(300) > 0.9


@pytest.mark.slow
def test_the_band_covers_deep_runs(tmp_path):
    """benchmarks/bench_forecast.py has many more trials."""
    held, widths = 0, []
    for seed in range(12):
        own = {("rate", "silence")[seed % 2]: 0.002 * 1.4**seed}
        folder = run(tmp_path / str(seed), [3, 10], 30, seed=seed, **own)
        _, row = nsr.diagnose(folder, fit={"arithmetic.depth": [3]}).predictions
        held += row["low"] <= row["accuracy"] <= row["high"]
        widths.append(row["high"] - row["low"])
    assert held >= 11
    assert statistics.median(widths) < 0.75


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    return run(tmp_path_factory.mktemp("pilot"), [2, 4], 60, vote={"votes": 3}, rate=0.15, on="2*3")


@pytest.mark.slow
def test_figures_say_whether_they_were_fitted_on(cli, pilot):
    assert cli("diagnose", pilot).stdout.count("in-sample") == 2
    shown = cli("diagnose", pilot, "--fit", "arithmetic.depth=2").stdout
    assert (shown.count("in-sample"), shown.count("held out")) == (1, 1)


def test_only_the_step_that_votes_cannot_mend_is_named(tmp_path):
    own = {"rate": 0.2, "on": "(true & false)"}
    found = nsr.diagnose(run(tmp_path, [3], 30, "boolean", {"votes": 3}, **own))
    assert len(found.steps) > 5
    assert [(row["step"], row["answer"]) for row in found.outvoted] == [("(true & false)", "true")]


@pytest.mark.slow
@pytest.mark.parametrize("vote", [{"lead": None, "votes": 1}, {"lead": 3, "votes": 15}])
def test_another_vote_is_foretold_with_its_calls(pilot, tmp_path, vote):
    axes = {f"majority-vote.{key}": [value] for key, value in vote.items()}
    (row,) = unrun(pilot, axes | {"arithmetic.depth": [8]})
    accuracy, calls = measured(run(tmp_path, [8], 100, vote=vote, rate=0.15, on="2*3"))
    assert row["low"] < accuracy < row["high"]
    assert row["predicted"] == pytest.approx(accuracy, abs=0.12)
    assert row["calls"] == pytest.approx(calls, rel=0.06)


def test_a_vote_is_added_to_a_pilot_without_one_and_cannot_mend_a_sure_error(tmp_path):
    folder = run(tmp_path, [4], 30, on="*3")
    (row,), (accuracy, calls) = unrun(folder, {"majority-vote.lead": [3]}), measured(folder)
    assert accuracy < 1
    assert (row["predicted"], row["calls"]) == pytest.approx((accuracy, 3 * calls), rel=1e-4)


def test_steps_after_a_silence_cost_nothing(tmp_path):
    folder = run(tmp_path, [10], 60, silence=0.15)
    (row,) = nsr.diagnose(folder).predictions
    assert row["calls"] == pytest.approx(measured(folder)[1], rel=0.15)


def test_a_pilot_that_never_asked_twice_says_so(tmp_path):
    folder = run(tmp_path, [12], 10, strategies=[], rate=0.4)
    found = nsr.diagnose(folder, predict={"majority-vote.votes": [9]})
    assert "make the pilot with a vote" in found.warnings[0]
    after, before = found.predictions
    assert after["low"] < before["accuracy"] < after["high"]


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        ("majority-vote.led=2", "did you mean lead"),
        ("majority-vote.lead=4", "cannot be reached in 3 votes"),
        ("majority-vote.lead=2,two", "cannot be 'two'"),
        ("majority-vote.votes=0", "majority-vote.votes"),
    ],
)
def test_a_bad_vote_is_refused(cli, pilot, axis, message):
    result = cli("diagnose", pilot, "--predict", axis)
    assert result.exit_code
    assert message in result.stderr


@pytest.mark.slow
def test_a_paid_pilot_gives_the_cost_without_a_call(server, tmp_path):
    options = {"openai.model": "m", "openai.input_price": 3, "openai.output_price": 15}
    how = {"solver": "openai", "strategies": VOTED, "options": options | {"majority-vote.votes": 2}}
    nsr.Experiment.of_pipeline("boolean", **how, n=3).run(tmp_path, trace=True)
    sent = len(server.bodies)
    (row,) = unrun(tmp_path, {"majority-vote.votes": [6]})
    assert len(server.bodies) == sent
    assert row["calls"] == pytest.approx(3 * measured(tmp_path)[1])
    price = (3 * INPUT_TOKENS + 15 * OUTPUT_TOKENS) / 1e6
    assert row["cost"] == pytest.approx(row["calls"] * price, rel=1e-4)
