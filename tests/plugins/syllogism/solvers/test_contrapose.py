import re
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import nsr
import syllogism_oracle as oracle
from nsr.plugins.syllogism import Selection
from nsr.plugins.syllogism.solvers import contrapose
from scripted_server import Fails, Says

GREEKS = "All men are mortal. No gods are mortal. All Greeks are men. So all Greeks are mortal."
CHAIN = "Aab, Ecd, Abc |- Aac"
NO = Says("<answer>does not follow</answer>")


def blind_to(*types, sees_clashes=False):
    """A solver that finds every walk but those of some types, as a network trained so does."""

    class Blind(nsr.SimpleSolver):
        def answer(self, problem, rng):
            if sees_clashes and problem.base.clash:
                return Selection(False, problem.base.clash, "inconsistent")
            found = problem.base.walks.prove(problem.hypothesis)
            is_seen = found and found.type not in types
            return Selection(True, found.premises) if is_seen else Selection(False)

    return Blind


def scripted(*answers):
    """A solver that answers the question as posed, and then each premise's, in this order."""

    class Scripted(nsr.SimpleSolver):
        def solve(self, requests):
            own = (answers[each.draw[0] if each.draw else 0] for each in requests)
            return [
                nsr.Attempt(failure=nsr.Failure(each, "code", "why"))
                if isinstance(each, str)
                else nsr.Attempt(Selection(bool(each), each))
                for each in own
            ]

        answer = None

    return Scripted


def compose(solver, *inner, kb=None, **options):
    options = {key.replace("__", "."): value for key, value in options.items()}
    return nsr.compose(
        "syllogism", solver=solver, strategies=["contrapose", *inner], options=options, kb=kb
    )


def lines(steps):
    return [text for step in steps for text in (step.text, *lines(step.steps))]


def test_a_proof_that_its_like_questions_do_not_confirm_is_dropped():
    lone, both = scripted((), (1, 3), (), ()), scripted((), (1, 3), (), (1, 3))
    pipelines = [compose(lone), *(compose(each, contrapose__confirm=True) for each in (lone, both))]
    records = [each.solve([CHAIN], trace=True)[0] for each in pipelines]
    assert [each.answer["follows"] for each in records] == [True, False, True]
    assert "(not taken: it is not confirmed)" in " ".join(lines(records[1].trace))


@pytest.mark.parametrize("confirm", [False, True])
@pytest.mark.parametrize("sees_clashes", [False, True])
@pytest.mark.parametrize("missing", range(1, 8))
def test_a_missing_type_is_proved_through_the_others(missing, sees_clashes, confirm):
    shape = {"syllogism__terms": 15, "syllogism__trees": 3, "syllogism__type": missing}
    shape["contrapose__confirm"] = confirm
    pipeline = compose(blind_to(missing, sees_clashes=sees_clashes), **shape)
    items = list(pipeline.generate(12))
    for item, record in zip(items, pipeline.solve(items), strict=True):
        assert (record.details["selection"], record.marks) == ("minimal", ("contraposed",))
        assert record.calls == 1 + len(item.problem.premises)


@pytest.mark.slow
@settings(max_examples=150)
@given(oracle.bases, st.data(), st.integers(1, 7), st.booleans())
def test_verdicts_and_proofs_agree_with_the_models(premises, data, missing, sees_clashes):
    assume(premises and oracle.consistent(premises))
    claims = [each for each in oracle.CLAIMS if each[1] != each[2]]
    valid = [each for each in claims if oracle.entails(premises, each)]
    hypothesis = data.draw(st.sampled_from(claims + 10 * valid))
    pipeline = compose(blind_to(missing, sees_clashes=sees_clashes))
    (record,) = pipeline.solve(oracle.problem_text(premises, hypothesis))
    assert record.answer["follows"] == (hypothesis in valid)
    if hypothesis in valid:
        cited = [premises[n - 1] for n in record.answer["premises"]]
        assert oracle.entails(cited, hypothesis)
        assert not any(oracle.entails(fewer, hypothesis) for fewer in oracle.without_each(cited))


def test_it_asks_in_one_batch_and_only_what_the_rule_says():
    batches = []

    class Spy(blind_to(2)):
        def solve(self, requests):
            batches.append([str(each.problem) for each in requests])
            return super().solve(requests)

    proved, direct = compose(Spy).solve([CHAIN, "Eab |- Eba"])
    assert batches == [
        [CHAIN, "Eab |- Eba"],
        ["Oac, Ecd, Abc |- Oab", "Aab, Oac, Abc |- Icd", "Aab, Ecd, Oac |- Obc"],
    ]
    assert (proved.answer["premises"], proved.details["denied"], proved.calls) == ([1, 3], 1, 4)
    assert (direct.status, direct.calls, direct.marks) == ("correct", 1, ())


def test_the_trace_shows_each_question():
    (record,) = compose(scripted((), (2,), "unparsed", (1, 3))).solve(CHAIN, trace=True)
    assert lines(record.trace) == [
        "contrapose (a symbolic rule): suppose 'Oac'",
        "as posed: does not follow",
        "in place of [1], asked 'Oab': follows from 2 (not taken: it does not use [1])",
        "in place of [2], asked 'Icd': (unparsed)",
        "in place of [3], asked 'Obc': follows from 1, 3 (taken)",
    ]
    assert (record.status, record.counts) == ("correct", {"unanswered": 1})


@pytest.mark.parametrize(
    ("answers", "status", "selection"),
    [
        ([(), (), (), ()], "wrong", "none"),
        ([(), (3,), (1, 3), (1,)], "wrong", "none"),
        ([(), (1,), (2,), (3,)], "wrong", "insufficient"),
        ([(), (1, 2, 3), (1, 2, 3), (1, 2, 3)], "wrong", "not-minimal"),
        ([(), (1, 3, 9), (), ()], "wrong", "not-in-base"),
        ([(2,), (1, 3), (), ()], "wrong", "insufficient"),
        ([(), (), (1, 2, 3), (1, 3)], "correct", "minimal"),
    ],
)
def test_nothing_but_the_solver_finds_or_mends_a_proof(answers, status, selection):
    (record,) = compose(scripted(*answers)).solve(CHAIN)
    assert (record.status, record.details["selection"]) == (status, selection)


@pytest.mark.parametrize(
    ("answers", "status", "calls"),
    [
        (["error"], "error", 1),
        (["unsupported"], "unsupported", 1),
        (["unparsed", (), ()], "unparsed", 3),
        ([(), "unparsed", "refused"], "correct", 3),
        *(([(), (), each], each, 3) for each in ("error", "unsupported", "truncated")),
    ],
)
def test_a_question_that_was_cut_short_is_no_evidence(answers, status, calls):
    (record,) = compose(scripted(*answers)).solve("Aab, Acd |- Aad")
    assert (record.status, record.calls) == (status, calls)


def test_a_proof_stands_whatever_else_failed():
    assert compose(scripted("truncated", "error", (), (1, 3))).solve(CHAIN)[0].status == "correct"


@pytest.mark.parametrize("text", ["Aab", "Aaa", "Aab, Oab |- Acd", "Aab |- Oab", "Aab |- Acd"])
def test_the_provers_verdicts_stay_as_they_are(text):
    (alone,), (wrapped,) = nsr.compose("syllogism").solve(text), compose("prover").solve(text)
    assert (wrapped.answer, wrapped.status) == (alone.answer, alone.status)


def test_a_knowledge_base_and_complements_keep_their_place(write):
    kb = write("kb.txt", "All owls are birds\nAll cats are non-dogs\n")
    texts = ["All tabbies are cats. So no tabbies are dogs.", "No owls are dogs"]
    valid, invalid = compose(blind_to(6), kb=kb).solve(texts, trace=True, keep_steps=True)
    assert (valid.status, valid.answer["premises"], valid.calls) == ("correct", [2, 3], 4)
    assert (invalid.status, invalid.calls, len(invalid.details["steps"])) == ("correct", 3, 3)


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    class Guesser(nsr.SimpleSolver):
        def answer(self, problem, rng):
            return Selection(rng.random() < 0.4, rng.sample([1, 2, 3], 2))

    def answers():
        return [(r.answer, r.calls) for r in compose(Guesser, "majority-vote").solve([CHAIN] * 20)]

    together = answers()
    monkeypatch.setattr(contrapose, "_BATCH", 5)
    assert answers() == together
    assert len(set(map(str, together))) > 3


def test_a_base_past_the_limit_is_refused_before_any_call():
    sizes = []

    class Lazy(nsr.Solver):
        def solve(self, requests):
            sizes.append(sum(len(each.problem.base) for each in requests))
            return [nsr.Attempt(Selection(False))] * len(requests)

    pipeline = compose(Lazy)
    largest, past = (", ".join(f"Ax{n}y" for n in range(k)) + " |- Aab" for k in (1000, 1001))
    (record,) = pipeline.solve(past)
    assert (record.status, sizes) == ("unsupported", [])
    assert "at most 1,000 premises, not 1,001" in record.reason
    assert pipeline.solve(largest)[0].calls == 1001
    assert max(sizes) < 300_000


def test_a_language_model_is_asked_in_words_and_a_rerun_is_free(server):
    def respond(body):
        asked = "Hypothesis: Some Greeks are not men" in body["messages"][0]["content"]
        return Says("<answer>1, 3</answer>") if asked else NO

    server.respond = respond
    (first,), (again,) = (compose("anthropic").solve(GREEKS) for _ in range(2))
    assert (first.status, first.marks, first.reply) == ("correct", ("contraposed",), None)
    assert (first.calls, first.output_tokens, len(first.details["replies"])) == (4, 40, 4)
    assert sum("\n3. Some Greeks are not mortal\n" in each for each in server.prompts) == 1
    assert (len(server.bodies), again.counts, again.answer) == (4, {"cached": 4}, first.answer)
    assert nsr.compose("syllogism", solver="anthropic").solve(GREEKS)[0].counts == {"cached": 1}


def test_an_individual_stays_one_in_the_prompts(server):
    server.respond = lambda body: NO
    compose("anthropic").solve("Socrates is a man. All men are mortal. So Socrates is mortal.")
    said = {line for each in server.prompts for line in re.findall(".*Socrates.*", each)}
    assert {"1. Socrates is not mortal", "Hypothesis: Socrates is not a man"} < said
    assert not any("Some Socrates" in line for line in said)


def test_a_cap_stops_it_and_the_same_command_goes_on(server):
    server.respond = lambda body: NO
    capped = {"anthropic__max_calls": 3, "anthropic__concurrency": 1}
    with pytest.raises(nsr.StoppedError, match="max_calls=3"):
        compose("anthropic", **capped).solve(GREEKS)
    assert len(server.bodies) == 3
    (record,) = compose("anthropic", **capped).solve(GREEKS)
    assert (record.calls, len(server.bodies), len(set(server.prompts))) == (4, 4, 4)


def test_a_lost_call_is_an_error_and_not_a_verdict(server):
    server.script, server.respond = [NO, NO, Fails(500)], lambda body: NO
    options = {"anthropic__retries": 0, "anthropic__concurrency": 1}
    (record,) = compose("anthropic", **options).solve(GREEKS)
    assert (record.status, "the denial of premise 2" in record.reason) == ("error", True)


def test_a_dry_run_counts_the_questions(server):
    assert compose("anthropic").estimate_calls(["Aab, Acd |- Aad", CHAIN]) == 3 + 1
    assert not server.bodies


@pytest.mark.slow
def test_the_graph_network_answers_many_bases_together_as_it_does_each_alone():
    shape = {"syllogism.terms": 15, "syllogism.trees": 3, "syllogism.redundant": 3}
    pipeline = nsr.compose("syllogism", solver="gnn", options=shape | {"syllogism.per_base": 1})
    requests = [nsr.Request(item.problem) for item in pipeline.generate(60)]
    requests += [nsr.Request(pipeline.parser.parse(text)) for text in ("Aaa", "Aab, Aab |- Iab")]
    together = pipeline.solver.solve(requests)
    assert any(each.marks for each in together)
    for request, attempt in zip(requests, together, strict=True):
        alone = pipeline.solver.solve([request, request])[0]
        assert attempt.margin == pytest.approx(alone.margin, abs=1e-3)
        assert replace(attempt, margin=None) == replace(alone, margin=None)


@pytest.mark.slow
def test_the_graph_network_supplies_the_chains_and_its_pruning_shows():
    class Doubter(nsr.Strategy):
        """Withholds the answer to the question as posed."""

        def solve(self, requests):
            attempts = self.inner.solve(requests)
            no = {"answer": Selection(False), "marks": frozenset()}
            return [
                a if r.draw else replace(a, **no) for r, a in zip(requests, attempts, strict=True)
            ]

    texts = ["Aab, Abd, Aac, Acd, Ede |- Eae", "Aab, Abc, Ecd |- Iad"]
    valid, invalid = compose("gnn", Doubter).solve(texts)
    assert (valid.status, valid.marks) == ("correct", ("contraposed", "pruned"))
    assert (invalid.status, invalid.marks, invalid.calls) == ("correct", (), 4)
    assert "pruned" not in compose("gnn", Doubter, gnn__prune=False).solve(texts)[0].marks
