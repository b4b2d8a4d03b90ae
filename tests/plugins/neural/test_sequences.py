"""The harness on a task of strings, written with no more than a task must have."""

import pytest
import torch
from torch import nn

import nsr
from nsr.plugins.neural import EOS, EQUALS, Cache, IncrementalNetwork, SequenceSolver
from nsr.plugins.neural.data import Encoding, Scratchpad


class Reverse(nsr.Task):
    name = "strings"

    class Options(nsr.Options):
        length: int | nsr.Range = nsr.Range(1, 10)

    def generate(self, rng):
        return "".join(rng.choices("01", k=nsr.Range.of(self.options.length).draw(rng)))

    def reference(self, problem):
        return problem[::-1]

    def describe(self, problem):
        return {"length": len(problem), "ones": problem.count("1")}

    def vocabulary(self):
        return "01"

    def encode_problem(self, problem):
        return problem

    def encode_answer(self, answer):
        return answer

    def decode_answer(self, tokens):
        return "".join(tokens)


class Square(Reverse):
    def reference(self, problem):
        return problem[::-1] * len(problem)


class Parity(Reverse):
    def reference(self, problem):
        return str(problem.count("1") % 2)


class ParityBySteps(Parity):
    def step_labels(self, problem):
        return {n: self.reference(problem[: n + 1]) for n in range(len(problem))}


class Text(nsr.Parser):
    def parse(self, text):
        return text

    def format(self, problem):
        return problem


class Wired(IncrementalNetwork):
    """Writes its prompt backwards so many times, whatever its weight."""

    def __init__(self, size, times):
        super().__init__()
        self.size, self.times, self.weight = size, times, nn.Parameter(torch.zeros(()))

    def forward(self, tokens):
        return self.weight * torch.ones(*tokens.shape, self.size)

    def next_logits(self, tokens, cache: Cache):
        if cache.state is None:
            assert (tokens[:, -1] == EQUALS).all()
            answer = tokens[:, 1:-1].flip(1).repeat(1, self.times(tokens.shape[1] - 2))
            cache.state = iter(nn.functional.pad(answer, (0, 1), value=EOS).T)
        return nn.functional.one_hot(next(cache.state), self.size).float()


def wired(times=lambda length: 1):
    build = classmethod(lambda cls, shape, size: Wired(size, times))
    return type("Net", (SequenceSolver,), {"name": "net", "build": build})


@pytest.fixture
def trained(tmp_path):
    def train(task, solver, options=(), steps=4):
        name, out = getattr(solver, "name", solver), tmp_path / "out"
        nsr.train(task, solver, out, steps=steps, parser=Text, options=dict(options))
        return lambda length=1, **more: nsr.compose(
            task,
            parser=Text,
            solver=solver,
            options={f"{name}.checkpoint": out, "strings.length": length}
            | {f"{name}.{key}": value for key, value in more.items()},
        )

    return train


def outcomes(pipeline, n=5):
    return {(each.status, each.marks) for each in pipeline.solve(pipeline.generate(n))}


BEYOND = {("correct", ("beyond-training",))}


@pytest.mark.parametrize("lengths", ["1-10", 10])
def test_a_perfect_network_is_right_at_thirty_times_its_training_length(trained, lengths):
    at = trained(Reverse, wired(), {"strings.length": lengths})
    assert outcomes(at(11)) == outcomes(at(300)) == BEYOND


def test_answers_may_grow_faster_than_their_problems(trained):
    assert outcomes(trained(Square, wired(lambda length: length))(60), 1) == BEYOND


def test_a_network_that_never_ends_is_stopped_and_a_limit_is_named(trained):
    at = trained(Reverse, wired(lambda length: 100))
    (endless,) = at().solve("01" * 10)
    assert (endless.status, endless.output_tokens) == ("truncated", 44)
    (limited,) = at(max_tokens=30).solve("01" * 10)
    assert limited.reason.endswith("no end within net.max_tokens")


def test_a_task_that_knows_its_answers_length_is_taken_at_its_word(trained):
    class Known(Reverse):
        def answer_length(self, problem):
            return len(problem)

        def reference(self, problem):
            assert len(problem) <= 10 or not solving
            return super().reference(problem)

    solving = True
    pipeline = trained(Known, wired(lambda length: 100))()
    (attempt,) = pipeline.solver.solve([nsr.Request("01" * 10)])
    assert attempt.usage.output_tokens == 21


def test_every_measure_decides_what_is_beyond_training(tmp_path):
    out, solver = tmp_path / "out", wired()
    nsr.train(Reverse, solver, out, steps=1, parser=Text, items=["01", "0010", "100"])
    pipeline = nsr.compose(Reverse, parser=Text, solver=solver, options={"net.checkpoint": out})
    records = pipeline.solve(["01", "010", "00001", "1", "11"])
    assert [each.marks for each in records] == [
        ("seen-in-training",),
        (),
        *[("beyond-training",)] * 3,
    ]


@pytest.mark.slow
def test_step_labels_teach_parity_where_final_ones_do_not(tmp_path):
    def accuracy(labels):
        options = {
            "lstm.labels": labels,
            "lstm.width": 32,
            "lstm.batch": 32,
            "strings.length": "20-30",
        }
        figures = nsr.train(
            ParityBySteps,
            "lstm",
            tmp_path / labels,
            steps=500,
            parser=Text,
            options=options | {"lstm.learning_rate": 0.03},
        )
        return figures["training"]["accuracy"]

    assert accuracy("final") < 0.7
    assert accuracy("steps") > 0.95


def test_the_scratchpad_writes_the_same_labels():
    target = Scratchpad(Encoding(ParityBySteps())).target("110")
    assert "".join(target) == "[IS]1[IS]0[IS]0[ANSWER]0"


@pytest.mark.parametrize("solver", ["lstm", "stack-rnn"])
def test_step_labels_are_refused_where_a_task_has_none(trained, solver):
    with pytest.raises(nsr.NsrError, match="has no intermediate labels"):
        trained(Parity, solver, {f"{solver}.labels": "steps"})


@pytest.mark.parametrize(("task", "labels"), [(Parity, "final"), (ParityBySteps, "steps")])
def test_the_learned_stack_needs_only_tokens(tmp_path, task, labels):
    out, options = tmp_path / "out", {"stack-rnn.examples": 50, "stack-rnn.batch": 4}
    options["stack-rnn.labels"] = labels
    figures = nsr.train(task, "stack-rnn", out, steps=5, parser=Text, options=options)
    options = {"stack-rnn.checkpoint": out}
    (record,) = nsr.compose(task, parser=Text, solver="stack-rnn", options=options).solve("01" * 9)
    assert (figures["labels"], record.answer in "01") == (labels, True)
    assert record.marks == ("beyond-training",)


def test_a_run_warns_once_of_a_network_beyond_its_training(cli, tmp_path):
    sweep = ["--sweep", "parity.length=41,42", "-n", 2, "--out", tmp_path, "--json"]
    result = cli("eval", "--task", "parity", "--solver", "lstm", *sweep)
    assert result.stderr.count("but was trained") == 1
