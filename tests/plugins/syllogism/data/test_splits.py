from collections import Counter
from functools import cache

import pytest

import nsr
from support import FIXTURES, json_lines

SMALL = {"terms": 36, "trees": 3}


def compose(solver="prover", kb=None, **options):
    named = {f"syllogism.{key}": value for key, value in (SMALL | options).items()}
    return nsr.compose("syllogism", solver=solver, options=named, kb=kb)


@cache
def parts(**options):
    """Give each part as the reference's record of each hypothesis."""
    pipeline = compose(**options)
    training = [
        nsr.Item(str(q), problem=q, measures=pipeline.task.describe(q))
        for q in pipeline.task.training_problems()
    ]
    return tuple(
        {record.input: record for record in pipeline.solve(items)}
        for items in (training, pipeline.generate(10**6))
    )


def field(part, name):
    return [record.details[name] for record in part.values() if record.details["valid"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"split": "stratified"},
        *({"split": s, "type_2": t} for s in ("short", "long") for t in ("tested", "trained")),
        {"split": "removed", "removed": "3+5"},
        {"split": "combinations", "chain": 3},
    ],
    ids=str,
)
def test_no_split_leaks(options):
    train, test = parts(**options)
    assert train
    assert test
    assert not train.keys() & test.keys()


def test_the_stratified_split_has_the_papers_shares():
    train, test = parts(split="stratified")
    assert len(train) + len(test) == 36 * 35 * 4
    trained, tested = (Counter(r.details["type"] for r in part.values()) for part in (train, test))
    assert tested.keys() == {None, *range(1, 8)}
    for kind, count in (trained + tested).items():
        assert trained[kind] == round(count * (0.75 if kind else 0.2))


@pytest.mark.slow
@pytest.mark.parametrize("split", ["short", "long"])
def test_the_authors_train_on_every_inference_that_they_do_not_test(split):
    def valid(part):
        return {text for text, record in part.items() if record.details["valid"]}

    everything = set().union(*map(valid, parts(split="stratified")))
    train, test = parts(split=split, length_split="authors")
    ours, _ = parts(split=split)
    assert valid(train) == everything - set(test) > valid(ours)
    assert set(train) - valid(train) == set(ours) - valid(ours)
    lengths = {record.details["length"] for record in test.values()}
    assert split == "long" or lengths == {1, 2, 3, 4, 5}


def test_short_lengths_are_all_tested_and_never_trained():
    train, test = parts(split="short", type_2="tested")
    everything = [n for part in parts(split="stratified") for n in field(part, "length")]
    assert min(field(train, "length")) == 6
    assert sorted(field(test, "length")) == sorted(n for n in everything if n <= 5)
    assert field(test, "distance") == [6 - n for n in field(test, "length")]


def test_the_longest_lengths_are_counted_for_each_type():
    train, test = parts(split="long", type_2="tested")
    for kind in range(1, 8):
        seen, unseen = (
            [r.details["length"] for r in part.values() if r.details["type"] == kind]
            for part in (train, test)
        )
        assert max(seen, default=-9) <= max(unseen) - 5 < min(unseen)
    assert set(field(test, "distance")) == {1, 2, 3, 4, 5}


def test_type_2_can_go_untested_or_be_trained_in_full():
    tested, untested, trained = (
        parts(split="long", type_2=each) for each in ("tested", "untested", "trained")
    )
    assert tested[0].keys() == untested[0].keys()
    assert untested[1].keys() == trained[1].keys()
    assert set(field(tested[1], "type")) - set(field(trained[1], "type")) == {2}
    chains = sum(field(part, "type").count(2) for part in parts(split="stratified"))
    assert field(trained[0], "type").count(2) == chains


def test_removed_types_are_the_test_and_nothing_else_is():
    train, test = parts(split="removed", removed="3+5")
    assert (set(field(train, "type")), set(field(test, "type"))) == ({1, 2, 4, 6, 7}, {3, 5})


def test_a_removed_type_can_be_tested_with_invalid_hypotheses_that_were_not_trained_on():
    train, test = parts(split="removed", removed="3+5", hypotheses="invalid")
    assert train.keys() == parts(split="removed", removed="3+5")[0].keys()
    assert (len(test) > 1000, field(test, "type"), train.keys() & test.keys()) == (True, [], set())


def test_no_training_inference_combines_two_premises_of_the_chain():
    train, test = parts(split="combinations", chain=3)
    proofs = [set(r.answer["premises"]) for r in test.values() if r.details["type"] == 2]
    chain = set().union(*(each for each in proofs if len(each) == 2))
    assert len(chain) == 3
    assert max(len(chain & set(r.answer["premises"])) for r in train.values()) == 1
    assert min(len(chain & set(r.answer["premises"])) for r in test.values()) == 2


def test_a_runs_seed_changes_the_order_and_only_split_seed_the_split():
    first, second, other = (
        [item.text for item in compose(split="stratified", split_seed=own).generate(10**6, seed=s)]
        for own, s in ((0, 0), (0, 1), (1, 0))
    )
    assert first != second
    assert set(first) == set(second) != set(other)


def test_a_new_base_is_posed_whole_and_compared_with_the_old(write):
    old, new = write("old.txt", "Aab\nAbc\n"), write("new.txt", "Aab\nAcb\n")
    pipeline = compose(split="stratified", base=old, new_base=new)
    records = {r.input: r.details for r in pipeline.solve(pipeline.generate(99))}
    assert len(records) == 24
    seen = [
        [records[h][k] for k in ("valid", "valid_before", "right_before")]
        for h in ("Aab", "Aac", "Acb")
    ]
    assert seen == [[True, True, True], [False, True, False], [True, False, False]]
    assert {q.premises[1].subject for q in pipeline.task.training_problems()} == {"b"}


def test_kb_and_base_give_the_same_split(write):
    path = write("base.txt", "Aab\nAbc\nEcd\nIde\n")
    by_kb, by_base = compose(kb=path, split="stratified"), compose(base=path, split="stratified")
    assert by_kb.solve(by_kb.generate(99)) == by_base.solve(by_base.generate(99))
    with pytest.raises(nsr.NsrError, match="both name the base"):
        compose(kb=path, base=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chain": 2}, "chain needs split=combinations"),
        ({"new_base": 2}, "need a split"),
        ({"split": "removed", "removed": "8"}, "types from 1 to 7"),
        ({"split": "combinations", "chain": 30}, "no chain of 30"),
        ({"split": "stratified", "new_base": "1"}, "no problem to pose"),
        ({"split": "stratified", "terms": 800}, "at most 700 terms"),
        ({"split": "stratified", "base": "nowhere.txt"}, "nowhere.txt"),
    ],
)
def test_a_split_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(nsr.NsrError, match=message):
        list(compose(**options).generate(1))


def test_redundant_premises_follow_from_the_rest():
    (plain,), (padded,) = (compose(redundant=n).generate(1) for n in (0, 4))
    own = plain.problem.premises
    assert padded.problem.premises[: len(own)] == own
    texts = [
        f"{', '.join(map(str, own))} |- {each}" for each in padded.problem.premises[len(own) :]
    ]
    assert [record.answer["follows"] for record in compose().solve(texts)] == [True] * 4


@pytest.mark.slow
def test_an_experiment_trains_once_for_each_training_part(cli, tmp_path):
    spec = tmp_path / "e.yaml"
    spec.write_text(
        "task: syllogism\n"
        "options: {syllogism: {split: long, terms: 30, trees: 3}}\n"
        "sweep: {syllogism.type_2: [tested, untested, trained], syllogism.part: [test, train]}\n"
        "n: 40\n"
        "training: {m: {solver: mlp, steps: 1, options: {mlp.width: 4}}}\n"
        "pipelines: {mlp: {trained: m}}\n"
    )
    rows = json_lines(cli("run", spec, "--out", tmp_path / "run", "--json").stdout)
    assert len(list((tmp_path / "run/checkpoints").iterdir())) == 2
    marked = {(r["by"]["syllogism.part"], r["marks"].get("seen-in-training", 0)) for r in rows}
    assert (len(rows), marked) == (6, {("test", 0), ("train", 40)})


def test_a_named_experiment_takes_a_users_bases_and_pipelines(cli, write, monkeypatch):
    monkeypatch.chdir(write("a.txt", "Aab\nAbc\n").parent)
    write("b.txt", "Aab\nAcb\nEbd\n")
    sweeps = [
        x for key in ("base", "new_base") for x in ("--sweep", f"syllogism.{key}=a.txt,b.txt")
    ]
    shown = cli("run", "syllogism-new-base", "--only", "cnn", *sweeps, "--dry-run", "--json")
    cells = [(c["pipeline"], c["syllogism.new_base"], c["n"]) for c in json_lines(shown.stdout)]
    assert cells == [("cnn", "b.txt", 48), ("cnn", "a.txt", 24)]
    shown = cli(
        "run",
        "syllogism-stratified",
        "--kb",
        "a.txt",
        "-o",
        "syllogism.part=train",
        "--only",
        "gnn",
        "--dry-run",
        "--json",
    )
    assert [cell["n"] for cell in json_lines(shown.stdout)] == [9]
    assert "has no pipeline 'cn'" in cli("run", "syllogism-short", "--only", "cn").stderr


def test_a_split_that_a_pipeline_sets_reaches_its_training(write, tmp_path):
    spec = write(
        "e.yaml",
        "task: syllogism\n"
        "training: {m: {solver: mlp, steps: 1, options: {mlp.width: 4}}}\n"
        "pipelines: {m: {trained: m, options: {syllogism: {split: long, terms: 30}}}}\n",
    )
    nsr.Experiment.load(spec).run(tmp_path / "run")
    assert nsr.Report(tmp_path / "run").rows[0]["marks"] == {}


def test_a_run_from_before_the_splits_pairs_with_a_new_one(tmp_path):
    options = {"syllogism.terms": 12, "syllogism.trees": 3}
    nsr.Experiment.of_pipeline("syllogism", solver="gnn", n=2, options=options).run(tmp_path)
    report = nsr.Report(FIXTURES / "run-v1-syllogism", tmp_path)
    assert ([each["n"] for each in report.differences], report.warnings) == ([2], [])
