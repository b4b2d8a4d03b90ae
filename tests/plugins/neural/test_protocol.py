"""How the field trains sequence networks: step labels, blanks, growing lengths, linear RNNs."""

import pytest
import torch
from torch import nn

import nsr
from nsr.plugins.neural import EOS, EQUALS, PAD, SequenceSolver, decoding
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.neural.devices import seeded
from nsr.plugins.neural.models.linear_rnn import LinearRnn, LinearRnnShape, Recurrence
from nsr.plugins.neural.models.lstm import Lstm, LstmShape
from nsr.plugins.neural.models.transformer import Decoder, TransformerShape

ZERO, ONE = EOS + 1, EOS + 2


@pytest.fixture
def train(tmp_path):
    """Train, and give a function that makes the pipeline for a length."""

    def train(task, solver, steps, lengths="1-8", **own):
        out, name = tmp_path / "net.safetensors", getattr(solver, "name", solver)
        options = {f"{name}.{key}": value for key, value in own.items()}
        options[f"{task}.length"] = lengths
        nsr.train(task, solver, out, steps=steps, options=options, overwrite=True)
        return lambda length=8, **more: nsr.compose(
            task,
            solver=solver,
            options={f"{name}.checkpoint": out, f"{task}.length": length} | more,
        )

    return train


def accuracy(pipeline, count=200):
    return nsr.Summary(pipeline.stream(pipeline.generate(count))).correct / count


def spy(read, writes=None):
    """A solver that notes what it reads, and writes these tokens into its last places."""

    class Module(nn.Embedding):
        def forward(self, tokens):
            read.append(tokens)
            logits = super().forward(tokens)
            if writes and not self.training and tokens.shape[1] > 9:
                logits[:, -len(writes) :] = 9 * torch.eye(logits.shape[2])[writes]
            return logits

    class Spy(SequenceSolver):
        name = "spy"

        @classmethod
        def build(cls, shape, size):
            return Module(size, size)

    return Spy


@pytest.mark.slow
def test_an_lstm_with_step_labels_tracks_s3_at_five_times_its_length(train):
    assert accuracy(train("permutations", "lstm", 1000, "1-12", labels="steps")(60)) > 0.9


@pytest.mark.slow
def test_a_linear_rnn_learns_parity_only_with_negative_eigenvalues(train):
    recipe = {"labels": "steps", "width": 16, "heads": 8, "batch": 32, "learning_rate": 0.02}
    signed, plain = (
        accuracy(train("parity", "linear-rnn", 250, **recipe, negative_eigenvalues=each)(200))
        for each in (True, False)
    )
    assert signed > 0.9
    assert plain < 0.7


@pytest.mark.parametrize("updates", [1, 2])
def test_the_eigenvalues_lie_where_the_option_says(updates):
    def eigenvalues(negative):
        with seeded(0):
            layer = Recurrence(LinearRnnShape(updates=updates, negative_eigenvalues=negative))
            return torch.linalg.eigvals(layer.transitions(torch.randn(50, 64))[0].double())

    signed, plain = eigenvalues(True), eigenvalues(False)
    assert signed.real.min() < -0.9
    assert signed.abs().max() < 1.001
    assert plain.real.min() > -0.001
    assert plain.imag.abs().max() < 0.001


@pytest.mark.parametrize(
    "model", [Lstm(LstmShape(width=8), 7), LinearRnn(LinearRnnShape(layers=2), 7)], ids=type
)
def test_reading_in_pieces_changes_nothing(model, monkeypatch):
    monkeypatch.setattr(decoding, "_PIECE", 12)
    tokens = torch.randint(7, (3, 30))
    with torch.no_grad():
        whole = model(tokens)
        assert torch.allclose(model.logits_at(tokens, tokens > 2), whole[tokens > 2], atol=1e-4)
        last = model.next_logits(tokens, decoding.Cache(30))
        assert torch.allclose(last, whole[:, -1], atol=1e-4)


@pytest.mark.parametrize("positions", ["learned", "rotary", "alibi", "randomized"])
def test_an_encoder_looks_ahead_but_not_at_padding(positions):
    model = Decoder(TransformerShape(causal=False, positions=positions), 7).eval()
    tokens = torch.randint(ZERO, 7, (2, 300))
    with torch.no_grad():
        whole, wanted = model(tokens), torch.arange(300).expand(2, -1) >= 20
        padded = model(nn.functional.pad(tokens, (0, 5), value=PAD))[:, :300]
        assert torch.allclose(padded, whole, atol=1e-4)
        assert torch.allclose(model.logits_at(tokens, wanted), whole[wanted], atol=1e-4)
        tokens[:, 1] = EQUALS
        assert not torch.allclose(model(tokens)[:, 0], whole[:, 0], atol=1e-4)


@pytest.mark.parametrize("way", ["blanks", "autoregressive"])
def test_only_token_by_token_shows_a_network_its_answer(train, tmp_path, way):
    read = []
    at = train("reverse", spy(read), 3, "4", decoding=way)
    accuracy(at(4), 5)
    following = {token for each in read[2:] for token in each[:, 6:].flatten().tolist()}
    assert (following == {EQUALS}) == (way == "blanks")
    assert Checkpoint.load(tmp_path / "net.safetensors").header.config["decoding"] == way


@pytest.mark.parametrize(
    ("writes", "status", "share"),
    [
        ([ONE, ONE, ONE, EOS, ZERO, ZERO], "correct", 1),
        ([ONE, ONE, ONE, EOS, ONE, EOS], "correct", 1),
        ([ONE, EOS, ONE, EOS, ZERO, ZERO], "wrong", 3 / 4),
        ([ONE] * 6, "wrong", 3 / 4),
        ([ZERO] * 6, "wrong", 0),
    ],
)
def test_each_blank_counts_up_to_the_right_answers_end(train, writes, status, share):
    at = train("binary-addition", spy([], writes), 1, "3", decoding="blanks")
    (record,) = at().solve(["011+1"])
    assert (record.expected, record.status) == ("111", status)
    assert record.details["token_accuracy"] == share


@pytest.mark.parametrize("sampling", ["one-length", "growing"])
def test_a_batch_has_one_length(train, sampling):
    read = []
    train("parity", spy(read), 100, "1-20", sampling=sampling, batch=9, examples=500)
    batches = [each for each in read if len(each) == 9][:100]
    lengths = [{row.index(EQUALS) - 1 for row in each.tolist()} for each in batches]
    assert set(map(len, lengths)) == {1}
    assert (max(set.union(*lengths[:15])) < 10) == (sampling == "growing")
    assert max(set.union(*lengths[70:])) > 15


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_weight_decay_shrinks_the_weights(train, optimizer):
    def size(decay):
        at = train("parity", "lstm", 5, width=8, optimizer=optimizer, weight_decay=decay)
        return at().solver.inner.model.cells.weight_hh_l0.norm()

    assert size(200) < 0.6 * size(0)


@pytest.mark.slow
def test_a_transformer_takes_step_labels_and_blanks_and_is_voted_on(train, tmp_path):
    recipe = {"labels": "steps", "decoding": "blanks", "width": 32, "layers": 1, "batch": 32}
    train("even-pairs", "transformer", 200, "1-4", **recipe, learning_rate=0.01)
    options = {"transformer.checkpoint": tmp_path / "net.safetensors", "even-pairs.length": 4}
    options["transformer.temperature"] = 1
    voted = nsr.compose(
        "even-pairs", solver="transformer", strategies=["majority-vote"], options=options
    )
    assert accuracy(voted, 50) > 0.9


@pytest.mark.parametrize(
    ("solver", "options", "message"),
    [
        ("transformer", {"causal": False}, "would show it the answer"),
        ("lstm", {"decoding": "blanks", "scratchpad": True}, "cannot read a scratchpad"),
        ("linear-rnn", {"updates": 3, "negative_eigenvalues": False}, "can have negative"),
    ],
)
def test_options_that_would_mislead_are_refused(train, solver, options, message):
    with pytest.raises(nsr.NsrError, match=message):
        train("parity", solver, 1, **options)
