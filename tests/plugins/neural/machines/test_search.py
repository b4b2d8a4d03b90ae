"""The search of ``nsr certify``, on networks whose faults are known."""

import json
from itertools import product

import numpy as np
import pytest
import torch

import nsr
from nsr.plugins.neural.machines.automaton import NO_VALUE, automaton_of
from nsr.plugins.neural.machines.grammar import Grammar
from recurrent_networks import Turning, tabled, trapped, turning

pytestmark = pytest.mark.slow


def failing_input(solver, task="parity", **arguments):
    """Search, and check the verdict against ``solve``."""
    pipeline = nsr.compose(task, solver=solver)
    certificate = nsr.certify(pipeline, **arguments)
    assert (certificate.scope, certificate.holds) == ("search", False)
    if (text := certificate.counterexample) is not None:
        assert pipeline.solve([text])[0].status != "correct"
    return text


@pytest.fixture
def certify(cli, monkeypatch):
    def run(solver, *arguments):
        pipeline = nsr.compose("parity", solver=solver)
        with monkeypatch.context() as patch:
            patch.setattr(nsr, "compose", lambda **_: pipeline)
            return cli("certify", "--task", "parity", *arguments)

    return run


def test_a_drift_is_shown_compactly_and_whole_in_json(certify):
    shown = certify(turning(drift=1e-3))
    assert '  "1" \N{MULTIPLICATION SIGN} 1571 => 0, not 1' in shown.stdout.splitlines()
    assert (shown.exit_code, "certified" in shown.stdout) == (1, False)
    assert json.loads(certify(turning(drift=0.01), "--json").stdout)["counterexample"] == "1" * 158


def test_a_right_network_is_never_called_certified(certify):
    shown = certify(Turning, "--budget", 30_000)
    lines = dict(line.split(": ") for line in shown.stdout.splitlines()[:-1])
    assert {"short inputs", "repeated patterns", "steered inputs", "long runs"} < lines.keys()
    assert 25_000 < int(lines["steps"].replace(",", "")) <= 30_000
    assert shown.stdout.endswith("no failing input found; this is no proof\n")
    assert (shown.exit_code, "certified" in shown.stdout) == (1, False)


def test_a_drift_over_tens_of_thousands_of_tokens():
    solver = turning(leak=7e-5)(nsr.compose("parity").task)
    found = next(each for each in solver.search(2_000_000, 0) if each.suspects)
    assert "".join(found.suspects[0]) == "0" * 22_440


def test_a_drift_that_no_single_token_shows():
    class Alternating(Turning):
        """It keeps the last token, and slips only where the next one differs."""

        def start(self):
            return torch.tensor([1.0, 0.0, 0.0], dtype=torch.float64)

        def step(self, states, tokens):
            point = torch.view_as_complex(super().step(states[:, :2], tokens))
            point = point * (0.02j * (states[:, 2] != tokens)).exp()
            return torch.stack((point.real, point.imag, tokens.double()), 1)

    assert len(failing_input(Alternating)) == 79


@pytest.mark.parametrize("word", ["0110100", "1101000111010110001011100101001101110001"])
def test_one_rare_fault_is_found_and_shrunk(word):
    assert failing_input(trapped(word), budget=200_000) == word


def test_the_steps_are_the_networks_own_and_stay_within_the_budget():
    class Counting(Turning):
        steps = 0

        def step(self, states, tokens):
            Counting.steps += len(tokens)
            return super().step(states, tokens)

    pipeline = nsr.compose("parity", solver=Counting)
    pipeline.solve(["0"])
    for budget in (1, 7, 100, 5000):
        Counting.steps, shown = 0, []
        found = nsr.certify(pipeline, budget=budget, on_progress=lambda *a, s=shown: s.append(a))
        assert Counting.steps == found.problems <= budget
        assert shown[-1][:2] == (found.problems, budget)


def test_the_seed_fixes_the_search():
    pipeline = nsr.compose("parity", solver=trapped("0110100110010111"))
    one, other = (nsr.certify(pipeline, budget=50_000, seed=3).to_dict() for _ in range(2))
    assert one == other


def test_a_suspect_that_solve_gets_right_is_no_verdict():
    class Mended(turning(drift=0.1)):
        def solve(self, requests):
            return [nsr.Attempt(self.task.reference(each.problem)) for each in requests]

    assert failing_input(Mended, budget=5000) is None


def test_a_state_that_overflows_is_a_failure():
    class Growing(Turning):
        def step(self, states, tokens):
            return 1e3 * super().step(states, tokens)

    assert 103 <= len(failing_input(Growing)) <= 106


def test_only_well_formed_inputs_count():
    """It is wrong only after ``4*4*4*4*4*4``, and answers anything on malformed input."""
    task = nsr.compose("flat-arithmetic").task
    states, table, word = [(task.start, 0)], [], "4*4*4*4*4*4"
    for state, matched in states:
        table.append([])
        for symbol in task.symbols:
            hit = matched + 1 if word[matched:][:1] == symbol else int(symbol == "4")
            after = (task.step(state, symbol) or task.start, hit)
            states += [after] * (after not in states)
            table[-1].append(states.index(after))
    outputs = [((task.read(state) or 0) + (matched == len(word))) % 5 for state, matched in states]
    solver = tabled(table, outputs, task.symbols, "01234")
    assert failing_input(solver, "flat-arithmetic", budget=100_000) == word


@pytest.mark.parametrize("name", ["even-pairs", "flat-arithmetic", "permutations"])
def test_the_automaton_is_the_task(name):
    task = nsr.compose(name).task
    automaton = automaton_of(grammar := Grammar(task.grammar()))
    for columns in (c for n in (1, 2, 3) for c in product(range(len(automaton.tokens)), repeat=n)):
        state, tokens = 0, [automaton.tokens[each] for each in columns]
        for column in columns:
            state = automaton.table[state, column]
        if task.fault(tokens):
            assert automaton.values[state] == NO_VALUE
        else:
            assert grammar.values[automaton.values[state]] == task.reference(
                task.read_tokens(tokens)
            )


def test_a_tour_has_more_different_words_than_chance():
    automaton = automaton_of(Grammar(nsr.compose("parity").task.grammar()))
    inputs = automaton.tour(4, 256, np.random.default_rng(0), np.zeros(1024, np.uint8))
    words = {tuple(row[start : start + 10]) for row in inputs.T for start in range(247)}
    assert len(words) > 720  # Uniform draws give about 634.


def test_a_language_that_nests_has_no_automaton():
    assert automaton_of(Grammar(nsr.compose("arithmetic").task.grammar())) is None
