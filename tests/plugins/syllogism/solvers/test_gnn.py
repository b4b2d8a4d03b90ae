from collections import Counter
from random import Random

import pytest
import torch
from safetensors.torch import load_file

import nsr
from nsr.plugins.syllogism import Proposition, Query
from nsr.plugins.syllogism.logic.base import Base
from nsr.plugins.syllogism.logic.inference import Walks
from nsr.plugins.syllogism.solvers.gnn import training
from nsr.plugins.syllogism.solvers.gnn.network import Config, Gnn, Graph
from nsr.plugins.syllogism.solvers.gnn.training import LARGEST_TREE, draw_example, rewired_example
from support import FIXTURES, ROOT, shared


def gnn(kb=None, checkpoint=None, **options):
    named = {f"syllogism.{key}": value for key, value in options.items()}
    named |= {"gnn.checkpoint": checkpoint} if checkpoint else {}
    return nsr.compose("syllogism", solver="gnn", options=named, kb=kb)


def accuracy(pipeline, n):
    return nsr.Summary(pipeline.stream(pipeline.generate(n))).accuracy


def answers(pipeline, queries):
    return [each.answer for each in pipeline.solver.solve(list(map(nsr.Request, queries)))]


def test_sending_messages_in_parts_changes_no_answer(monkeypatch):
    pipeline = nsr.compose("syllogism", solver="gnn", options={"syllogism.hypotheses": "valid"})
    items = list(pipeline.generate(10))
    whole = [record.answer for record in pipeline.solve(items)]
    monkeypatch.setattr("nsr.plugins.syllogism.solvers.gnn.network._MESSAGES", 7)
    assert [record.answer for record in pipeline.solve(items)] == whole


def test_the_shipped_network_is_small():
    assert (ROOT / "plugins/syllogism/solvers/gnn/gnn.safetensors").stat().st_size < 2_000_000


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ds1.json", "ds2.json", "ds3.json"])
def test_the_published_bases(name):
    pipeline = gnn(shared(f"data/syllogistic-logic/{name}"))
    right, total = Counter(), Counter()
    for record in pipeline.stream(pipeline.generate(17_160)):
        for key in (record.details["type"], f"valid: {record.details['valid']}"):
            right[key] += record.status == "correct"
            total[key] += 1
    assert min(right[key] / total[key] for key in total) >= 0.995


@pytest.mark.slow
@pytest.mark.parametrize("hypotheses", ["valid", "invalid"])
def test_generated_bases(hypotheses):
    assert accuracy(gnn(hypotheses=hypotheses, per_base=200), 600) >= 0.995


@pytest.mark.slow
def test_a_chain_far_longer_than_any_it_trained_on():
    length = 60 * LARGEST_TREE
    chain = ", ".join(f"Ax{n}x{n + 1}" for n in range(length))
    texts = [f"{chain}, Ex{length}y |- {h}" for h in (f"Ax0x{length}", "Eyx0", f"Ax{length}x0")]
    records = gnn().solve(texts)
    assert [len(record.answer["premises"]) for record in records] == [length, length + 1, 0]


def test_no_search_has_a_part_in_its_answer(monkeypatch):
    pipeline = gnn(hypotheses="valid")
    queries = [item.problem for item in pipeline.generate(50)]
    expected = list(map(pipeline.task.reference, queries))
    monkeypatch.delattr(Walks, "search")
    monkeypatch.delattr(Walks, "prove")
    assert answers(pipeline, queries) == expected
    with torch.no_grad():
        pipeline.solver.inner.model.steps.zero_()
    assert answers(pipeline, queries) != expected


def test_names_and_batch_have_no_say(monkeypatch):
    pipeline = gnn(redundant=10, terms=30, hypotheses="valid")
    queries = [item.problem for item in pipeline.generate(40)]
    expected = answers(pipeline, queries)

    def renamed(claim):
        return Proposition(claim.quantifier, claim.subject[::-1], claim.predicate[::-1])

    base = Base(map(renamed, queries[0].premises))
    others = answers(pipeline, [Query(base, renamed(each.hypothesis)) for each in queries])
    assert others == expected
    monkeypatch.setattr("nsr.plugins.syllogism.solvers.gnn.solver._STATES", 1)
    assert answers(pipeline, queries) == expected


@pytest.mark.parametrize("seed", range(5))
def test_settling_reaches_the_fixed_point_of_training(seed):
    torch.manual_seed(seed)
    config = Config(width=8, levels=4, verdict_passes=1, prunes=True)
    model, example = Gnn(config), draw_example(Random(seed))
    graph = Graph(example.premises, list(example.labels), torch.device("cpu"))
    marked = graph.hypotheses[:, 1].unique()
    settled, _ = model.settle(graph, marked, 9999)
    assert settled.equal(model.spread(graph, marked, rounds=9999))
    assert not settled.equal(model.spread(graph, marked, rounds=1))


def test_the_gradient_of_spreading_is_autograds():
    torch.manual_seed(0)
    model = Gnn(Config(width=8, levels=4, verdict_passes=1, prunes=True))
    example = draw_example(Random(0))
    graph = Graph(example.premises, list(example.labels), torch.device("cpu"))
    marked = graph.hypotheses[:, 1].unique()
    plain = model._start(graph, marked)
    for _ in range(3):
        sent = model._rounded(plain[graph.senders] @ model.steps[graph.relations])
        receivers = graph.receivers[:, None, None].expand_as(sent)
        plain = plain.scatter_reduce(0, receivers, sent, "amax")
    ours, weights = model.spread(graph, marked, 3), torch.randn_like(plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, [model.mark, model.steps], weights) for each in (ours, plain)),
        atol=1e-3,
        rtol=1e-3,
    )


def test_the_curriculum_is_consistent_and_has_every_type():
    examples = [draw_example(Random(seed)) for seed in range(40)]
    inferences = [each for example in examples for each in example.labels.values() if each]
    assert {each.type for each in inferences} == set(range(1, 8))
    assert max(each.length for each in inferences if each.type == 2) < LARGEST_TREE


def test_a_rewired_base_has_new_shapes_but_only_the_given_hypotheses():
    given = draw_example(Random(0))
    examples = [rewired_example(given, Random(seed)) for seed in range(30)]
    assert all(each.labels and each.labels.keys() <= given.labels.keys() for each in examples)
    assert len({each.premises for each in examples}) > 25
    assert any(
        label and not given.labels[h] for each in examples for h, label in each.labels.items()
    )


@pytest.mark.parametrize("copies", [None, 3])
def test_rewiring_never_shows_a_removed_type(tmp_path, monkeypatch, copies):
    shown = []

    class Spy(training.LabelledGraph):
        def __init__(self, example, device):
            shown.append(example)
            super().__init__(example, device)

    monkeypatch.setattr(training, "LabelledGraph", Spy)
    options = {"syllogism.terms": 15, "syllogism.trees": 3, "syllogism.split": "removed"}
    options |= {"syllogism.removed": "2+6", "gnn.rewire": 1, "gnn.copies": copies, "gnn.width": 4}
    nsr.train("syllogism", "gnn", tmp_path / "net", steps=6, options=options)
    given, *rewired = shown
    assert len(rewired) == (copies or 12)
    assert all(each.labels.keys() <= given.labels.keys() for each in rewired)
    assert not copies or all(len(each.labels) > 0.8 * len(given.labels) for each in rewired)
    types = {label.type for each in rewired for label in each.labels.values() if label}
    assert types >= {3, 4}
    assert not types & {2, 6}


def test_copies_without_rewiring_are_refused(tmp_path):
    with pytest.raises(nsr.NsrError, match="no effect"):
        nsr.train("syllogism", "gnn", tmp_path / "net", steps=1, options={"gnn.copies": 3})


@pytest.mark.parametrize(
    ("split", "rewires"), [("stratified", True), ("removed", False), ("long", False)]
)
def test_rewiring_does_not_bring_back_what_a_split_holds_out(tmp_path, split, rewires):
    def weights(name, **recipe):
        options = {"syllogism.split": split, **{f"gnn.{key}": recipe[key] for key in recipe}}
        nsr.train("syllogism", "gnn", tmp_path / name, steps=3, options=options)
        return load_file(tmp_path / name)

    usual = weights("usual")
    plain, rewired = weights("plain", rewire=0, graphs=1), weights("rewired", rewire=0.75, graphs=2)
    same = [all(usual[key].equal(other[key]) for key in usual) for other in (plain, rewired)]
    assert same == [not rewires, rewires]


@pytest.mark.parametrize("text", ["Aaa", "Aab |- Acd", "Aab, Aba |- Iac", "Aaa, Aab |- Eab"])
def test_odd_little_problems(text):
    assert gnn().solve(text)[0].status == "correct"


@pytest.mark.slow
def test_what_it_learns_on_one_base_holds_on_a_longer_one_with_other_terms(tmp_path, write):
    def chain(letter, length):
        return write(
            f"{letter}.txt", "".join(f"A{letter}{n}{letter}{n + 1}\n" for n in range(length))
        )

    nsr.train("syllogism", "gnn", tmp_path / "out", steps=200, kb=chain("a", 9))
    assert accuracy(gnn(chain("b", 30), tmp_path / "out", hypotheses="valid"), 300) > 0.9


def test_without_a_base_it_trains_on_generated_ones(tmp_path):
    assert nsr.train("syllogism", "gnn", tmp_path / "out", steps=2)["bases"] == 8


def test_a_version_1_checkpoint_still_answers():
    assert accuracy(gnn(checkpoint=FIXTURES / "selectors-v1/gnn.safetensors"), 200) > 0.99


def test_a_graph_without_some_premises_is_that_of_the_rest():
    premises = [Proposition(*each) for each in ("Aab", "Ecd", "Obc", "Iad")]
    whole, rest = (Graph(own, premises, torch.device("cpu")) for own in (premises, premises[:3]))
    kept = whole.keeping(torch.tensor([True, True, True, False]))
    for name in ("premises", "senders", "receivers", "relations"):
        assert getattr(kept, name).equal(getattr(rest, name))
    assert len(whole.senders) == 8
