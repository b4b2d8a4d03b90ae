import itertools
import random

import pytest

import nsr

PIPELINE = nsr.compose("syllogism")
EXACT = nsr.compose("syllogism", options={"syllogism.terms": "exact"})
GUESS = nsr.compose("syllogism", options={"syllogism.guess": True})


def through(first, second, pipeline=PIPELINE):
    """Solve a syllogism whose middle term is written in two ways."""
    (record,) = pipeline.solve(f"Every zed is {first}. {second} y. Therefore every zed is y")
    return record.answer["relation"], record.marks


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a dog", "Dogs are"),
        ("a mouse", "All mice are"),
        ("a cactus", "All cacti are"),
        ("red", "All red things are"),
        ("red", "All things that are red are"),
        ("a friend of Taro's", "All Taro's friends are"),
        ("Taro's friend", "All friends of Taro are"),
        ("a friend of Taro", "All Taros friends are"),
        ("an ally of the State of Candy", "All the State of Candy's allies are"),
        ("a ranger's site", "All rangers sites are"),
        ("a thing that breaks", "All things that break are"),
    ],
)
def test_the_shapes_of_a_term_merge_unless_terms_are_exact(first, second):
    assert through(first, second) == ("entailment", ())
    assert through(first, second, EXACT) == ("neutral", ("lone-term",))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ammonia", "All ammonium is"),
        ("CO", "All Co is"),
        ("Polish", "All polish is"),
        ("a basis", "All bases are"),
        ("physics", "Every physic is"),
        ("a good", "Every goods is"),
    ],
)
def test_doubtful_spellings_merge_only_as_a_marked_guess(first, second, caplog):
    assert through(first, second) == ("neutral", ("kept-apart",))
    assert through(first, second, GUESS) == ("entailment", ("doubtful-merge",))
    assert f"'{first.split()[-1]}' and '{second.split()[1]}' are read as one term" in caplog.text
    assert through(first, second, EXACT)[0] == "neutral"


def test_a_merge_that_the_verdict_does_not_use_is_not_marked():
    text = "All CO is gas. All Co is metal. All cats are pets. So some pets are cats"
    assert PIPELINE.solve(text)[0].marks == GUESS.solve(text)[0].marks == ()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a wine glass", "All glasses of wine are"),
        ("tall", "All tall people are"),
        ("visible", "All things that are clearly visible are"),
        ("red", "All creatures that are red are"),
        ("kind", "All those who are kind are"),
        ("an owner", "All owners of things are"),
        ("Taro's friend", "All Paul's friends are"),
    ],
)
def test_different_terms_stay_apart(first, second):
    assert through(first, second)[0] == "neutral"


COOKS = "All Italians are cooks. All chefs are artists."


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        (f"{COOKS} So all Italians are artists", ["cooks", "chefs"]),
        (
            f"{COOKS} All chefs are busy. All cats are pets. So no artists are Italians",
            ["busy", "cooks"],
        ),
        ("All cooks are artists. So some chefs are artists", ["chefs", "cooks"]),
        ("All cats are pets. All dogs are pets. So some cats are dogs", []),
        ("Aab, Acd |- Aad", []),
    ],
)
def test_a_neutral_names_the_lone_terms_where_its_chains_end(text, terms):
    (record,) = PIPELINE.solve(text)
    assert record.marks == (("lone-term",) if terms else ())
    assert [term for each in record.details.get("doubts", ()) for term in each["terms"]] == terms


def test_the_leaves_of_a_taxonomy_are_not_lone_terms(write, cli):
    kb = write("kb.txt", f"All pugs are dogs. All dogs are pets. All cats are pets. {COOKS}")
    texts = ["Some dogs are cats", "All Italians are artists"]
    lines = cli("solve", "--task", "syllogism", "--kb", kb, *texts).stdout.splitlines()
    assert lines[:2] == ["does not follow"] * 2
    assert lines[2].startswith("  lone-term: 'cooks' stands in one sentence only")


def test_a_hypothesis_that_could_be_about_the_same_one():
    text = "One cat is a pet. All pets are tame. So {} cat is not tame"
    texts = [text.format("one"), text.format("some")]
    assert [each.marks for each in GUESS.solve(texts)] == [("assumed-reading",), ()]
    assert [each.status for each in PIPELINE.solve(texts)] == ["invalid", "correct"]


@pytest.mark.parametrize(
    "text",
    [
        "Rose is a woman. All roses are flowers. So Rose is a flower.",
        "Bill is a man. Every bill is a document. So Bill is a document.",
        "Tom is short. All shorts are clothes. So Tom is clothes.",
        "Ann is not the owner. So Ann is not an owner.",
        "Tom is a king. So Tom is the king.",
        "Poles are Europeans. All poles are sticks. So all Poles are sticks.",
        "A(Poles, Europeans), A(poles, sticks) |- I(sticks, Europeans)",
        "All things that are good are nice. All goods are wares. So some wares are nice.",
        "All things that are CO are gas. All Co is metal. So some gas is metal.",
    ],
)
def test_a_name_or_an_adjective_may_not_be_the_noun(text):
    outcomes = [(r.answer["relation"], r.marks) for p in (PIPELINE, GUESS) for r in p.solve(text)]
    assert outcomes == [("neutral", ("kept-apart",)), ("entailment", ("doubtful-merge",))]


@pytest.mark.parametrize("subject", ["Another cat", "Part of the cake"])
def test_an_indefinite_subject_is_no_individual(subject):
    (record,) = PIPELINE.solve(f"{subject} is white. {subject} is big. So some white thing is big")
    assert record.status == "invalid"


@pytest.mark.parametrize(
    "text",
    [
        "Dogs are pets. Rex is a dog. So Rex is a pet",
        "Gold is a metal. All gold is yellow. So some metal is yellow",
        "All dogs are brown. So the dog is brown",
        "All cats are pets too. All pets are tame as well. So all cats are tame",
        "No spy is certainly loyal. All moles are spies. So no mole is certainly loyal",
        "Every cactus is green. Some plants are cacti. So some plants are green",
        "Each one of the cats is a pet. Tom is a cat. So Tom is a pet",
        "ALL DOGS ARE PETS. Rex is a dog. So Rex is a pet",
        "A dog is a pet. All pets are tame. So some dog is tame",
        "Tom is the king. The king is bald. So Tom is bald",
        "Socrates was a man. All men were mortal. So Socrates was mortal",
        "Everyone who is big is calm. Everyone who is calm is shy. So everyone who is big is shy",
        "All whales are considered fish. All orcas are whales. So all orcas are considered fish",
        "All things that are called art are dear. Mona is called art. So Mona is dear",
        "Not everything that is a cat is a pet. So some cats are not pets",
        "There is at least one thing that is both a cat and a pet. So some cats are pets",
        "There is no cat that is not a pet. Tom is a cat. So Tom is a pet",
    ],
)
def test_what_follows_in_every_reading_needs_no_option(text):
    (record,) = PIPELINE.solve(text)
    assert (record.answer["relation"], record.marks) == ("entailment", ())


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("The dog is brown. Rex is a dog. So Rex is brown", "every dog", "one dog"),
        ("The dogs are brown. Rex is a dog. So Rex is brown", "all dogs", "certain dogs"),
        ("Al's cat is shy. Tom is a cat of Al. So Tom is shy", "every Al's cat", "one Al's cat"),
        (
            "A dog is a pet. Rex is a dog. So Rex is a pet",
            "Some dog is a pet",
            "Every dog is a pet",
        ),
        ("A dog is a non-cat. So no dog is a cat", "Some dog", "Every dog"),
        ("Some dog is a pet. So a dog is a pet", "Some dog is a pet", "Every dog is a pet"),
        ("Some cat is shy. Is it true that any cat is shy?", "Every cat", "Some cat"),
        ("No cat is not shy. So some cat is shy", "Every cat is shy", "No cat is shy"),
        ("Tom was a boy. All boys are young. So Tom is young", "all times", "the past"),
        ("Everyone who is big is vain. Rex is big. So Rex is vain", "everything", "people"),
        ("There is a toy gun. So some gun is toy", "Some gun are toy", "'toy gun'"),
        ("No spy is certainly loyal. So no spy is loyal", "loyal", "certainly loyal"),
        ("Not all spies are by nature loyal. So some spies are not loyal", "loyal", "by nature"),
        ("It is false that all cats are always pets. So some cats are not pets", "pets", "always"),
        ("All orcas are called fish. So all orcas are fish", "are fish", "called fish"),
        ("Ann is a single mother. Every single mother is busy. So Ann is busy", "y mo", "e mo"),
        (
            "Some zorbs blick wugs daily. So some zorbs are things that blick wugs daily",
            "blick",
            "",
        ),
    ],
)
def test_readings_with_different_verdicts_are_both_shown(text, first, second):
    (record,) = PIPELINE.solve(text)
    assert (record.status, record.answer) == ("invalid", None)
    one, _, other = record.reason.partition("has two readings: as ")[2].partition("; as ")
    assert first in one
    assert second in other
    assert "syllogism.guess=true" in other
    assert GUESS.solve(text)[0].status == "correct"


def test_a_problem_is_refused_exactly_when_its_readings_differ():
    forms = {
        "Every {} is a {}": ["A"],
        "No {} is a {}": ["E"],
        "Some {} is a {}": ["I"],
        "A {} is a {}": ["I", "A"],
        "A {} is not a {}": ["O", "E"],
        "No {} is not a {}": ["A", "E"],
    }
    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        sentences = [(rng.choice(list(forms)), rng.sample("pqrs", 2)) for _ in range(4)]
        readings = itertools.product(*([q + a + b for q in forms[f]] for f, (a, b) in sentences))
        texts = [f"{', '.join(premises)} |- {claim}" for *premises, claim in readings]
        first, *others = (each.answer["relation"] for each in PIPELINE.solve(texts))
        expected = first if set(others) <= {first, "inconsistent"} else None
        *premises, claim = (form.format(*terms) for form, terms in sentences)
        (record,) = PIPELINE.solve(f"{'. '.join(premises)}. So {claim}")
        assert (record.answer and record.answer["relation"]) == expected, record.input
        outcomes.add(expected)
    assert len(outcomes) == 5


def test_unclear_premises_of_a_base_matter_only_where_they_are_used(write):
    lines = [f"The kind{n} is a mammal." for n in range(200)]
    kb = write("kb.txt", "\n".join([*lines, "All mammals are animals", "No rocks are animals"]))
    texts = ["No rocks are mammals", "Some rocks are big", "Some kind7 is an animal"]
    records = nsr.compose("syllogism", kb=kb).solve([*texts, "Every kind7 is an animal"])
    assert [each.status for each in records] == ["correct"] * 3 + ["invalid"]
    assert "(kb.txt:8) has two readings" in records[3].reason
    with pytest.raises(nsr.NsrError, match="about every kind7 or as about one kind7"):
        nsr.inspect("syllogism", kb, about="kind7")


def test_too_many_readings_are_refused_with_the_limit():
    premises = " ".join(f"The t{n} is a t{n + 1}." for n in range(12))
    clear = " ".join(f"Every t{n} is a u{n}. Every u{n} is a t{n + 1}." for n in range(12))
    text = f"{premises} {clear} So every t0 is a t12"
    assert "the limit of 500" in PIPELINE.solve(text)[0].reason


@pytest.mark.parametrize(
    ("rows", "question", "relation"),
    [
        ("Poles,Europeans\npoles,sticks", "Some sticks are Europeans", "neutral"),
        ("Poles,Europeans\nRods,poles", "All Rods are Europeans", "neutral"),
        ("Poles,Europeans\npoles,sticks", "All poles are sticks", "entailment"),
        ("Poles,Europeans\npoles,sticks", "Every Pole is a European", "entailment"),
        ("Poles,Europeans\nrods,sticks", "All poles are Europeans", "neutral"),
        ("Dog,Mammal\nMammals,Animal", "All dogs are animals", "entailment"),
    ],
)
def test_letter_case_in_a_table(write, rows, question, relation):
    kb = write("kb.csv", f"child,parent\n{rows}\n")
    (record,) = nsr.compose("syllogism", kb=kb).solve(question)
    assert record.answer["relation"] == relation
    if relation == "neutral":
        assert record.details["doubts"][0]["terms"] == ["Poles", "poles"]
    guessing = nsr.compose("syllogism", kb=kb, options={"syllogism.guess": True})
    assert guessing.solve(question)[0].answer["follows"]


def test_a_word_that_only_resembles_a_class_stays_apart_from_it(write):
    stanzas = "[Term]\nid: T:1\nname: ion\n\n[Term]\nid: T:2\nname: ammonium\nis_a: T:1\n"
    pipeline = nsr.compose("syllogism", kb=write("a.obo", f"format-version: 1.4\n\n{stanzas}"))
    records = pipeline.solve(["All ammonia is an ion", "All ammonium is a type of ion"])
    assert [(r.answer["follows"], r.marks) for r in records] == [
        (False, ("kept-apart",)),
        (True, ()),
    ]
