import shutil
from random import Random

import pytest
import torch

import nsr
from nsr.plugins.neural.checkpoints import Checkpoint
from nsr.plugins.syllogism.solvers.gnn import pruning, solver
from nsr.plugins.syllogism.solvers.gnn.pruning import answer_together, one_proof
from support import FIXTURES, ROOT, outcomes, shared

EARLIER = ROOT / "plugins/syllogism/solvers/gnn/gnn-1.safetensors"
TWO_PROOFS = "Aab, Abd, Aac, Acd |- Aad"


def gnn(kb=None, **options):
    named = {key.replace("__", "."): value for key, value in options.items()}
    return nsr.compose("syllogism", solver="gnn", options=named, kb=kb)


def prune(selected, size, proofs):
    """Prune against an oracle that accepts any superset of one of the proofs."""
    asked = []

    def suffice(questions):
        for _, rows in questions:
            asked.append(rows)
            yield any(proof <= set(rows.tolist()) for proof in proofs)

    mask = torch.tensor([row in selected for row in range(size)], dtype=torch.bool)
    (kept,) = answer_together([one_proof(mask)], suffice)
    return set(kept.tolist()), len(asked)


@pytest.mark.parametrize("seed", range(40))
def test_any_selection_ends_as_one_minimal_proof(seed):
    rng = Random(seed)
    size = rng.randint(1, 60)
    proofs = [set(rng.sample(range(size), rng.randint(0, size))) for _ in range(rng.randint(1, 5))]
    kept, _ = prune(set(rng.sample(range(size), rng.randint(0, size))), size, proofs)
    assert kept in proofs
    assert not any(proof < kept for proof in proofs)


def test_few_questions_find_two_premises_among_thousands():
    assert prune(range(5000), 5000, [{700, 4000}, {4500, 4999}])[0] == {700, 4000}
    assert prune(range(5000), 5000, [{700, 4000}])[1] < 80


def test_it_keeps_the_earlier_of_two_proofs_and_counts_every_question():
    pipeline = gnn()
    valid, invalid = pipeline.solve([TWO_PROOFS, "Aab |- Aba"])
    assert (valid.answer["premises"], invalid.calls) == ([1, 2], 1)
    assert valid.calls >= 4
    assert pipeline.calls == valid.calls + 1


def test_the_mark_says_where_pruning_changed_the_selection():
    texts = [TWO_PROOFS, "Aab, Abd, Aac |- Aad", "Aab |- Aba"]
    pruned, plain = gnn().solve(texts), gnn(gnn__prune=False).solve(texts)
    assert [each.marks for each in pruned] == [("pruned",), (), ()]
    assert [each.answer["premises"] for each in plain] == [[1, 2, 3, 4], [1, 2], []]
    assert {(each.marks, each.calls) for each in plain} == {((), 1)}
    assert [each.status for each in plain] == ["wrong", "correct", "correct"]


def chain(length):
    return ", ".join(f"Ax{n}x{n + 1}" for n in range(length))


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("LONGEST_PROOF", 10, "a chain of more than 10 premises"),
        ("MOST_ROUNDS", 70, "more than 70 rounds"),
        ("MOST_PREMISES", 200, "more than 200 premises in all"),
    ],
)
def test_a_limit_costs_only_the_hypothesis_that_is_past_it(monkeypatch, limit, value, words):
    for module in (pruning, solver):
        monkeypatch.setattr(module, limit, value, raising=False)
    texts = [f"{chain(30)} |- {each}" for each in ("Ax0x30", "Ax0x3", "Ax30x0")]
    far, *others = together = gnn().solve(texts)
    assert (far.status, far.code, words in far.reason) == ("unsupported", "too-large", True)
    assert [each.status for each in others] == ["correct", "correct"]
    alone = [gnn().solve(text)[0] for text in texts]
    assert [(r.status, r.calls) for r in alone] == [(r.status, r.calls) for r in together]


def test_marks_that_have_not_settled_give_no_verdict(monkeypatch):
    for module in (pruning, solver):
        monkeypatch.setattr(module, "MOST_ROUNDS", 10)
    (record,) = gnn(gnn__prune=False).solve(f"{chain(30)} |- Ax0x30")
    assert record.status == "unsupported"


@pytest.mark.slow
def test_a_very_long_proof_is_refused_at_the_first_question():
    text = f"{chain(3000)} |- Ax0x3000"
    (record,) = gnn().solve(text)
    assert (record.status, record.calls) == ("unsupported", 2)
    assert gnn(gnn__prune=False).solve(text)[0].status == "correct"


def test_a_cycle_does_not_make_it_select_too_little():
    assert gnn().solve("Abc, Aab, Abd, Ibc, Acb |- Acd")[0].answer["premises"] == [3, 5]


@pytest.mark.slow
def test_asking_in_small_batches_changes_nothing(monkeypatch):
    pipeline = gnn(syllogism__hypotheses="valid", syllogism__redundant=32)
    items = list(pipeline.generate(60))
    whole = [(each.status, each.answer, each.calls) for each in pipeline.solve(items)]
    monkeypatch.setattr("nsr.plugins.syllogism.solvers.gnn.solver._ASKED_AGAIN", 50)
    assert [(each.status, each.answer, each.calls) for each in pipeline.solve(items)] == whole
    assert {status for status, _, _ in whole} == {"correct"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [2, 3, 4, 6])
def test_a_real_ontology(kind):
    pipeline = gnn(shared("data/pato/pato-simple.obo"), syllogism__type=kind)
    assert nsr.Summary(pipeline.stream(pipeline.generate(150))).accuracy >= 0.99


def test_an_earlier_checkpoint_answers_as_it_did():
    (record,) = gnn(gnn__checkpoint=EARLIER).solve(TWO_PROOFS)
    assert (record.answer["premises"], record.calls) == ([1, 2, 3, 4], 1)


@pytest.fixture
def earlier_run(tmp_path):
    """A run of release 848e6e7 with the weights that it shipped, cut off after two records."""
    folder = shutil.copytree(FIXTURES / "run-v1-gnn", tmp_path / "run")
    lines = (folder / "records.jsonl").read_text().splitlines(keepends=True)
    (folder / "records.jsonl").write_text("".join(lines[:2]))
    return folder


def redundant(**more):
    options = {"terms": 12, "trees": 3, "redundant": 8, "hypotheses": "valid"}
    named = {f"syllogism.{key}": value for key, value in options.items()}
    return nsr.Experiment.of_pipeline("syllogism", solver="gnn", n=8, options=named | more)


def test_an_earlier_run_goes_on_with_the_weights_that_it_began_with(earlier_run, tmp_path):
    redundant().run(earlier_run)
    assert outcomes(earlier_run) == outcomes(FIXTURES / "run-v1-gnn")
    redundant().run(tmp_path / "new")
    assert outcomes(earlier_run) != outcomes(tmp_path / "new")
    assert {each.status for each in nsr.read_records(tmp_path / "new")} == {"correct"}


def test_weights_that_the_user_names_are_not_swapped(earlier_run):
    newer = EARLIER.with_name("gnn.safetensors")
    with pytest.raises(nsr.NsrError, match="checkpoint differ"):
        redundant(**{"gnn.checkpoint": newer}).run(earlier_run)


def test_an_earlier_training_ends_as_the_network_that_it_began_as(tmp_path):
    folder = shutil.copytree(FIXTURES / "selectors-v1", tmp_path / "selectors")
    out, options = folder / "unfinished-gnn.safetensors", {"gnn.width": 4}
    assert Checkpoint.load(out).header.steps_done == 2
    nsr.train("syllogism", "gnn", out, steps=4, kb=folder / "base.txt", options=options)
    header = Checkpoint.load(out).header
    assert (header.steps_done, header.config["prunes"]) == (4, False)
