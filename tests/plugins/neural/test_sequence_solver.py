import pytest
import torch
from torch import nn

import nsr
from nsr.plugins.neural import Cache, Encoding, SequenceSolver
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.data import DataOptions, Scratchpad, prepare_examples
from nsr.plugins.neural.decoding import next_logits
from nsr.plugins.neural.models.lstm import Lstm, LstmShape
from support import TINY

SHALLOW = {"height": 1, "batch": 16, "learning_rate": 0.03}


class Gru(nn.Module):
    def __init__(self, size, width, both_ways=False):
        super().__init__()
        self.tokens = nn.Embedding(size, width)
        self.body = nn.GRU(width, width, batch_first=True, bidirectional=both_ways)
        self.head = nn.Linear(width * (1 + both_ways), size)

    def forward(self, tokens):
        return self.head(self.body(self.tokens(tokens))[0])


class Mine(SequenceSolver):
    name = "mine"

    class Shape(nsr.Options):
        width: int = 16

    @classmethod
    def build(cls, shape, vocabulary_size):
        return Gru(vocabulary_size, shape.width)


def built_by(make):
    return type(
        "Mine", (Mine,), {"name": "mine", "build": classmethod(lambda *given: make(given[2]))}
    )


@pytest.fixture
def trained(tmp_path):
    """Train a solver, and give a pipeline that runs it. Bare option names are the solver's."""

    def train(solver, options, steps=2, task="boolean", registry=None, **job):
        name, out = getattr(solver, "name", solver), tmp_path / "out"
        named = {key if "." in key else f"{name}.{key}": value for key, value in options.items()}
        nsr.train(task, solver, out, steps=steps, options=named, registry=registry, **job)
        options = {f"{name}.checkpoint": out}
        return nsr.compose(task, solver=solver, options=options, registry=registry)

    return train


@pytest.mark.slow
@pytest.mark.parametrize("solver", [Mine, "lstm"])
def test_a_module_and_its_shape_are_enough_for_a_certificate(trained, solver):
    certificate = nsr.certify(trained(solver, SHALLOW | {"width": 32, "optimizer": "muon"}, 200))
    assert (certificate.problems, certificate.holds) == (12, True)


def test_the_lstms_cache_changes_nothing():
    model, tokens = Lstm(LstmShape(layers=2, width=8), 7), torch.tensor([[1, 4, 5, 2, 4]])
    cache = Cache(5)
    pieces = [next_logits(model, part, cache) for part in tokens.split([4, 1], dim=1)]
    torch.testing.assert_close(torch.cat(pieces), model(tokens)[0, 3:])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda size: Gru(size, 8, both_ways=True), "looks ahead at the answer"),
        (lambda size: nn.Embedding(size, 5), r"for \[2, 4\] and 11 tokens it gave \[2, 4, 5\]"),
        (lambda size: nn.Sequential(nn.Embedding(size, 4), nn.GRU(4, size)), "gave a tuple"),
    ],
)
def test_a_module_that_breaks_the_contract_is_refused(trained, make, message, tmp_path):
    with pytest.raises(nsr.NsrError, match=message):
        trained(built_by(make), SHALLOW)
    assert not any(tmp_path.iterdir())


def test_tied_weights_and_dropout_work(trained):
    def make(size):
        model = nn.Sequential(nn.Embedding(size, 8), nn.Dropout(), nn.Linear(8, size))
        model[2].weight = model[0].weight
        return model

    first, second = trained(built_by(make), SHALLOW).solve(["1 & 0"] * 2)
    assert first.margin == second.margin > 0


def test_changed_code_is_named_as_the_cause(trained, tmp_path):
    trained(Mine, SHALLOW)
    wider = built_by(lambda size: Gru(size, 20))
    with pytest.raises(nsr.NsrError, match=r"code has changed.*--overwrite"):
        trained(wider, SHALLOW)
    with pytest.raises(nsr.NsrError, match="code has changed"):
        nsr.compose("boolean", solver=wider, options={"mine.checkpoint": tmp_path / "out"})


def test_an_encoding_reads_answers_with_the_problem_in_hand(trained):
    class Unchanged(Encoding):
        def vocabulary(self):
            return ["anything", "same"]

        def encode_problem(self, problem):
            return ["anything"]

        def target(self, problem):
            return ["same"]

        def decode_answer(self, problem, tokens):
            return problem if tokens == ["same"] else None

    class Copier(Mine):
        encoding = Unchanged
        name = "copier"

    assert trained(Copier, SHALLOW, 20).solve("rain & wind")[0].answer == "rain & wind"


def test_the_range_and_the_marks_are_those_of_the_training_data(trained, tmp_path):
    options = {"data": "generated", "examples": 60, "boolean.depth": "2-3"}
    pipeline = trained(Mine, options)
    assert pipeline.solver.trained_range["depth"] == (2, 3)
    task = nsr.compose("boolean", options={"boolean.depth": "2-3"}).task
    recipe = Mine.TrainingOptions(data="generated", examples=60)
    seen = set(map(str, Mine.training_problems(task, recipe, nsr.TrainingJob(out=tmp_path))))
    others = {each.text for each in nsr.generate("boolean", 60, options={"boolean.depth": 2})}
    records = pipeline.solve(sorted(seen | others))
    assert {each.input for each in records if "seen-in-training" in each.marks} == seen
    assert others - seen


def test_held_out_problems_are_not_marked_as_seen(trained, tmp_path):
    pipeline = trained(Mine, SHALLOW | {"holdout": 0.5})
    records = pipeline.solve(map(str, pipeline.task.domain(1)))
    hashes = Checkpoint.load(tmp_path / "out").data["seen"]
    assert 0 < sum("seen-in-training" in each.marks for each in records) == len(hashes) < 12


def test_a_domain_that_is_too_large_gives_way_to_generated_problems(trained, toys, tmp_path):
    pipeline = trained(Mine, {"batch": 4}, task="sums", registry=toys)
    assert Checkpoint.load(tmp_path / "out").header.recipe["data"] == "generated"
    assert Mine.training_source(pipeline.task, Mine.TrainingOptions()) == "generated"
    with pytest.raises(nsr.NsrError, match=r"set mine\.data=generated"):
        trained(Mine, {"data": "domain"}, task="sums", registry=toys)


@pytest.mark.parametrize(
    ("positions", "longest"),
    [("learned", 40), ("randomized", 160), ("none", 300), ("rotary", 300), ("alibi", 300)],
)
def test_each_position_scheme_takes_inputs_up_to_its_limit(trained, tmp_path, positions, longest):
    trained("transformer", TINY | {"height": 1, "positions": positions})
    options = {"transformer.checkpoint": tmp_path / "out", "transformer.max_tokens": 300}
    pipeline = nsr.compose("boolean", solver="transformer", options=options)
    fits, too_long = pipeline.solve("~" * (longest - 5 + extra) + "1" for extra in (0, 1))
    assert (fits.input_tokens, too_long.code) == (longest - 2, "context")


def test_a_scratchpad_has_a_step_for_each_operator():
    pipeline = nsr.compose("arithmetic")
    target = Scratchpad(Encoding(pipeline.task)).target(pipeline.parser.parse("((1-3)*(-4+2))"))
    assert "".join(target) == "(1-3)[IS]3(-4+2)[IS]3(3*3)[IS]4[ANSWER]4"


@pytest.mark.slow
def test_a_network_learns_to_write_its_steps(trained):
    own = {"width": 32, "scratchpad": True, "optimizer": "muon"}
    pipeline = trained("lstm", SHALLOW | own, 200)
    (record,) = pipeline.solve("1 & 0")
    assert record.reply == "( true & false ) [IS] false [ANSWER] false [EOS]"
    assert nsr.certify(pipeline).holds
    assert pipeline.solver.inner.config.room(100, {}) >= 300


def test_the_architectures_experiment_plans_at_both_sizes():
    assert len(nsr.Experiment.load("architectures").cells()) == 7 * 2 * 2 * 3 * 6
    assert len(nsr.Experiment.load("architectures", size="large").cells()) == 7 * 2 * 2 * 3 * 8


def test_a_trees_step_labels_stand_where_each_subtree_ends():
    pipeline = nsr.compose("arithmetic")
    problems, options = [pipeline.parser.parse("((1-3)*(2+2))")], DataOptions(labels="steps")
    examples = prepare_examples(problems, Encoding(pipeline.task), options, 0, "")
    tokens = examples.config.vocabulary.tokens
    labels = {n: tokens[each] for n, each in enumerate(examples.step_labels[0].tolist()) if each}
    assert labels == {6: "3", 12: "4", 13: "2"}
