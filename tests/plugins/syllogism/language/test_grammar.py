import re

import pytest

import nsr

PIPELINE = nsr.compose("syllogism")


def parse(sentence):
    return PIPELINE.parser.parse(f"Axy |- {sentence}")


READINGS = {
    "I(cat, pet)": [
        *(f"{each} cat is a pet" for each in ("A certain", "One", "At least one", "Some")),
        "There is a cat that is a pet",
        "There exists at least one cat which is also a pet",
        "It is false that no cat is a pet",
        "It's certainly true that some cat is, in fact, a pet",
        "There exists a thing that is a cat and is also a pet",
    ],
    "I(cats, pets)": [
        "Certain cats are pets",
        "There are cats that are pets",
        "A portion of the cats are pets",
        "Among the cats, some are pets",
        "However, some cats are indeed pets",
        "There are objects which are cats that are pets",
    ],
    "O(cats, pet)": ["One of the cats is not a pet", "At least one of the cats isn't a pet"],
    "O(cats, pets)": ["cats are not all pets", "It is not the case that all cats are pets"],
    "A(cats, pets)": [
        "All of the cats are pets",
        "All the cats are pets",
        "cats are pets",
        "Only pets are cats",
        "None but pets are cats",
        "The only cats are pets",
        "It is a well-known fact that absolutely all cats are pets",
        "All cats are, without exception, classified as pets",
        "cats are always pets",
        "The set of cats is a subset of the set of pets",
    ],
    "A(cat, pet)": [
        "Any cat is a pet",
        "Each and every cat is a pet",
        "Every single cat is by definition a pet",
    ],
    "E(cats, pets)": [
        "None of the cats are pets",
        "cats are not pets",
        "cats are never pets",
        "Zero cats are pets",
        "There is no overlap between cats and pets",
        "cats and pets are mutually exclusive",
    ],
    "E(cat, pet)": [
        *(f"{each} cat is not a pet" for each in ("Each", "Every", "Any")),
        "There is no cat that is a pet",
        "Not a single cat is a pet",
        "It is not true that any cat is a pet",
        "It is never the case that any cat is a pet",
        "A cat is never a pet",
        "It is not true that a single cat is a pet",
        "It is false that there is any cat that is a pet",
        "There does not exist a cat that is a pet",
        "Nothing is both a cat and a pet",
        "No cat is ever a pet",
    ],
    "A(Ann, man)": ["Ann is a man", "Is the following statement true or false? Ann is a man"],
    "E(Max, sour)": ["Max is not sour", "It is not true that Max is sour"],
    "A(127, prime)": ["127 is prime"],
    "A(Minor poets, vain)": ["Minor poets are vain"],
    "A(machines, things that break)": ["All machines break", "machines break"],
    "A(Eve, things that fly)": ["Eve flies"],
    "O(living things, things that die)": ["Some living things do not die"],
    "E(dog, things that eat grass)": ["No dog eats grass", "Each dog doesn't eat grass"],
    "E(Emus, things that can fly)": ["Emus cannot fly"],
    "A(birds of prey, things that hunt mice)": ["All birds of prey hunt mice"],
    "A(animal that flies, things that have wings)": ["Every animal that flies has wings"],
    "A(birds that can't fly, slow)": ["All birds that can't fly are slow"],
    "O(birds, things that fly)": ["There are birds that don't fly"],
    "A(cats like that, rare)": ["All cats like that are rare"],
    "A(thing that is red, ripe)": [
        "Everything red is ripe",
        "Whatever is red is ripe",
        "If something is red, then it is ripe",
    ],
}


@pytest.mark.parametrize(("sentence", "claim"), [(s, c) for c in READINGS for s in READINGS[c]])
def test_sentences_with_one_reading(sentence, claim):
    query = parse(sentence)
    assert (query.written.notation, query.citation.assumption) == (claim, None)


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        ("A dog is a pet", "I(dog, pet)"),
        ("The whale is a mammal", "A(whale, mammal)"),
        ("No cat is not a pet", "A(cat, pet)"),
        ("Socrates was a man", "A(Socrates, man)"),
        ("There is a male teacher", "I(teacher, male)"),
        ("Some zorbs blick wugs daily", "I(zorbs, things that blick wugs daily)"),
    ],
)
def test_an_assumed_reading_is_stated_and_marked(sentence, claim):
    guessing = nsr.compose("syllogism", options={"syllogism.guess": True})
    (record,) = guessing.solve(f"{sentence}. Therefore {claim}", trace=True)
    assert (record.answer["premises"], record.marks) == ([1], ("assumed-reading",))
    assert record.trace[0].steps[0].text.startswith(f"{sentence}: {claim}  (")


@pytest.mark.parametrize(
    "subject",
    [
        "Most",
        "Few",
        "A few",
        "Many",
        "Almost all",
        "Almost no",
        "Not many",
        "At least two",
        "At most three",
        "3",
        "50% of",
        "One third of",
        "A number of",
        "The majority of",
        "No more than 3",
        "Only some",
        "Not only",
        "Any two",
        "Usually",
        "Perhaps",
        "In Spain",
        "All but two",
        "Some or all",
        "Zero black",
        "Thirteen",
        "Twenty-one",
        "Loads of",
        "Apparently",
    ],
)
def test_what_counts_or_hedges_is_refused_with_no_rewording(subject):
    with pytest.raises(nsr.ParseError) as caught:
        parse(f"{subject} cats are pets")
    assert not re.search(r"cats|pets", caught.value.message)


@pytest.mark.parametrize(
    "sentence",
    [
        "Cats are rarely pets",
        "Some cats never bark",
        "Only cats are not pets",
        "Only Max is sour",
        "All cats do not bark",
        "All cats must not bark",
        "No cats eat any fish",
        "It is false that cats are pets",
        "Max and Sam are cats",
        "He is a cat",
        "Everyone is mortal",
        "All cats pets",
        "There are cats",
        "A few cats are never pets",
        "A certain cat is never a pet",
        "Every cat that is never fed is thin",
        "It is possible that all cats are pets",
        "It is believed that cats are pets",
        "It is not certain that all cats are pets",
        "It does not follow that all cats are pets",
        "This suggests that all cats are pets",
        "No cats are always pets",
        "Some cats are not necessarily pets",
        "Cats are not always pets",
        "All cats are, in theory, pets",
        "Some red things that are big",
    ],
)
def test_what_has_no_single_syllogistic_reading_is_refused(sentence):
    with pytest.raises(nsr.ParseError):
        parse(sentence)


@pytest.mark.parametrize(
    "opener",
    [
        "From this it follows that",
        "From these premises, we can therefore conclude that",
        "It logically follows, then, that",
        "It can be deduced that",
        "This necessarily means that",
        "As a result,",
        "The logical conclusion is that",
        "It is therefore true that",
        "It must be the case that",
        "Thus, it is certain that",
    ],
)
def test_ways_to_bring_in_the_hypothesis(opener):
    query = PIPELINE.parser.parse(f"It must be true that no a are b. {opener} no b are a.")
    assert (*query.premises, query.hypothesis) == (("E", "a", "b"), ("E", "b", "a"))


@pytest.mark.parametrize(
    "premise",
    [
        "Any object that is a tram is a vehicle",
        "Every single item which is a tram is a type of vehicle",
        "All entities classified as trams are kinds of vehicle",
        "Every tram belongs to the category of vehicles",
        "All members of the class of trams are things that are vehicles",
        "Anyone who is a tram is a vehicle",
        "All those who are trams are vehicles",
        "Each and every single one of the trams is a vehicle",
    ],
)
def test_padding_before_a_term(premise):
    texts = [f"{premise}. So all {claim}" for claim in ("trams are vehicles", "vehicles are trams")]
    assert [r.answer["relation"] for r in PIPELINE.solve(texts)] == ["entailment", "neutral"]


def test_both_readings_of_all_not_can_be_typed_back():
    with pytest.raises(nsr.ParseError) as caught:
        parse("All of the cats are not pets")
    offered = re.findall(r"'([^']*pets)'", caught.value.message)
    assert [parse(each).written.notation for each in offered] == ["E(cats, pets)", "O(cats, pets)"]


def test_a_prompt_speaks_of_an_individual_as_the_problem_did():
    query = PIPELINE.parser.parse("Max is a cat and Sam is not a cat, so Max is not Sam")
    assert PIPELINE.task.prompt_fields(query) == {
        "premises": "1. Max is a cat\n2. Sam is not a cat",
        "hypothesis": "Max is not Sam",
    }
