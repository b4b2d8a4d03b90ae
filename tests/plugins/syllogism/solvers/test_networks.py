import pytest
import torch

import nsr
from nsr.plugins.syllogism.solvers.networks.models import (
    Cnn,
    Config,
    Encoder,
    Mlp,
    OneBaseMlp,
    Rnn,
    build_mlp,
)
from support import FIXTURES

SOLVERS = ["mlp", "rnn", "cnn", "transformer"]
SMALL = {"syllogism.terms": 6, "syllogism.trees": 1, "syllogism.premises": 6}
SPLIT = SMALL | {"syllogism.split": "stratified"}


def tokens(*shape, seed):
    return torch.randint(9, (*shape, 3), generator=torch.Generator().manual_seed(seed))


def joined(base, hypotheses):
    return torch.cat([base.expand(len(hypotheses), -1, -1), hypotheses[:, None]], 1)


def config(premises=10, **more):
    base = tokens(premises, seed=0).tolist()
    return Config(terms=list("abcde"), premises=premises, width=7, base=base, **more)


def train(solver, out, task=SPLIT, steps=None, **own):
    options = task | {f"{solver}.{key}": value for key, value in ({"width": 32} | own).items()}
    return nsr.train("syllogism", solver, out, steps=steps, options=options)


def load(solver, path, options=SPLIT, **more):
    options = options | {f"{solver}.checkpoint": path}
    return nsr.compose("syllogism", solver=solver, options=options, **more)


@pytest.mark.parametrize("embedding", [None, 4])
@pytest.mark.parametrize(
    ("build", "settings"),
    [
        (Mlp, {}),
        (Encoder, {}),
        *((Rnn, {"cell": cell}) for cell in ("simple", "lstm", "gru")),
        *((Cnn, {"premises": count}) for count in (5, 6, 7, 8, 9)),
    ],
)
def test_the_folded_form_is_the_naive_one_with_the_same_gradients(build, settings, embedding):
    torch.manual_seed(0)
    model = build(own := config(embedding=embedding, **settings)).double()
    base, hypotheses = tokens(own.premises, seed=1), tokens(4, seed=2)
    folded, naive = model(base, hypotheses), model.naive(joined(base, hypotheses))
    torch.testing.assert_close(folded, naive)
    assert not folded.allclose(folded[:1])  # Pooling may hide a hypothesis or two, but not all.
    gradients = (
        torch.autograd.grad(each.square().sum(), [*model.parameters()]) for each in (folded, naive)
    )
    torch.testing.assert_close(*gradients)


def test_training_one_shift_is_training_the_whole_perceptron():
    home, other = tokens(10, seed=0), tokens(10, seed=5)
    models = []
    for build in (OneBaseMlp, Mlp):
        torch.manual_seed(0)
        model = build(config())
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
        for step in range(20):
            hypotheses = tokens(4, seed=step)
            logits = (
                model.naive(joined(home, hypotheses)) if build is Mlp else model(home, hypotheses)
            )
            optimizer.zero_grad()
            (logits - 1).square().mean().backward()
            optimizer.step()
        models.append(model.eval())
    folded, whole = models
    for base in (home, other):
        expected = whole.naive(joined(base, hypotheses))
        torch.testing.assert_close(folded(base, hypotheses), expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(
            folded.naive(joined(base, hypotheses)), expected, atol=1e-4, rtol=0
        )
    assert not torch.allclose(folded(home, hypotheses), folded(other, hypotheses), atol=0.01)
    assert isinstance(build_mlp(config()), OneBaseMlp)


@pytest.mark.slow
@pytest.mark.parametrize("solver", SOLVERS)
def test_each_learns_its_training_part_and_the_records_say_so(solver, tmp_path):
    recipe = {"validation": 0, "learning_rate": 0.02, "schedule": "one-cycle", "batch": 64}
    figures = train(solver, tmp_path / "out", steps=400, **recipe)
    pipeline = load(solver, tmp_path / "out", SPLIT | {"syllogism.part": "train"})
    summary = nsr.Summary(pipeline.solve(pipeline.generate(999)))
    assert summary.accuracy == figures["training"]["accuracy"] > summary.best_constant + 0.2
    assert summary.marks == {"seen-in-training": summary.total}
    pipeline = load(solver, tmp_path / "out")
    assert not nsr.Summary(pipeline.solve(pipeline.generate(999))).marks


@pytest.mark.parametrize("solver", SOLVERS)
def test_without_a_checkpoint_it_says_how_to_make_one(cli, solver):
    result = cli("solve", "--task", "syllogism", "--solver", solver)
    assert f"nsr train --task syllogism --solver {solver} --out FILE" in result.stderr
    assert result.exit_code == 2


def test_a_resumed_run_with_dropout_ends_with_the_same_bytes(tmp_path, monkeypatch):
    def stop(done, *_):
        if done == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr("nsr.plugins.neural.checkpoints._SAVING_SHARE", float("inf"))
    job = {"steps": 9, "options": SPLIT | {"transformer.save_seconds": 0}}
    with pytest.raises(KeyboardInterrupt):
        nsr.train("syllogism", "transformer", tmp_path / "a", **job, on_progress=stop)
    for name in "ab":
        nsr.train("syllogism", "transformer", tmp_path / name, **job)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_base_of_another_size_or_vocabulary_is_refused(tmp_path):
    train("cnn", tmp_path / "out", steps=0)
    six = "Ax1x2, Ax2x3, Ax3x4, Ax4x5, Ax5x6, Ox6x1"
    texts = [
        f"{six} |- Ax1x3",
        "Ax1x2 |- Ax1x2",
        f"{six} |- Ax1y",
        f"{six.replace('x5', 'y')} |- Ax1x2",
    ]
    codes = [record.code for record in load("cnn", tmp_path / "out", SMALL).solve(texts)]
    assert codes == [None, "size", "vocabulary", "vocabulary"]
    with pytest.raises(nsr.NsrError, match="of the kind cnn"):
        load("mlp", tmp_path / "out")


def test_it_can_train_on_many_bases_but_not_on_bases_of_several_sizes(tmp_path):
    figures = train("mlp", tmp_path / "out", SMALL, steps=2, bases=3, validation=0)
    assert figures["training"]["examples"] == 3 * 6 * 5 * 4
    with pytest.raises(nsr.NsrError, match="1 to 2 premises"):
        nsr.train("syllogism", "mlp", tmp_path / "b", items=["Aab |- Aab", "Aab, Abc |- Aac"])


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_version_1_checkpoint_still_answers(solver):
    base = {"syllogism.base": FIXTURES / "selectors-v1/base.txt", "syllogism.split": "stratified"}
    path = FIXTURES / f"selectors-v1/{solver}.safetensors"
    pipeline = load(solver, path, base | {"syllogism.part": "train"})
    assert nsr.Summary(pipeline.solve(pipeline.generate(999))).accuracy == 1


def test_the_hybrid_is_always_right_even_with_an_untrained_network(tmp_path):
    train("mlp", tmp_path / "out", steps=0)
    pipeline = load("mlp", tmp_path / "out", strategies=["verified"])
    summary = nsr.Summary(pipeline.solve(pipeline.generate(999)))
    assert (summary.accuracy, summary.marks) == (1, {"oracle-assisted": summary.total})
    assert summary.counts["trimmed"] > 0
    assert summary.counts["fallback"] > 0
    alone = load(
        "mlp", tmp_path / "out", SPLIT | {"verified.fallback": None}, strategies=["verified"]
    )
    assert (
        nsr.Summary(alone.solve(alone.generate(999))).correct
        == summary.total - summary.counts["fallback"]
    )
