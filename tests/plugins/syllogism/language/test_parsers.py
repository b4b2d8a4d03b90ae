import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsr

PIPELINE = nsr.compose("syllogism")
parse = PIPELINE.parser.parse


def read(text):
    query = parse(text)
    return [tuple(each) for each in (*query.premises, query.hypothesis)]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Aab", ("A", "a", "b")),
        ("Ox61x54.", ("O", "x61", "x54")),
        ("e( big cats , animals)", ("E", "big cats", "animals")),
        ("EVERY DOG IS A MAMMAL", ("A", "DOG", "MAMMAL")),
        ("Some #1 hits are in C# # or so", ("I", "#1 hits", "in C#")),
        ("1. All cats are type 2.\n", ("A", "cats", "type 2")),
        ("Major premise: **Some of my cats are 猫。**", ("I", "my cats", "猫")),
        ("each a is b", ("A", "a", "b")),
        ("All A students are smart", ("A", "A students", "smart")),
        ("None of the owls are elk", ("E", "owls", "elk")),
        ("Some ice isn\N{RIGHT SINGLE QUOTATION MARK}t an element!", ("O", "ice", "element")),
        ("Not every bird of prey is nocturnal", ("O", "bird of prey", "nocturnal")),
        ("- Some St. Bernards are type 2.5.", ("I", "St. Bernards", "type 2.5")),
        ("(3) No кошки are 犬", ("E", "кошки", "犬")),
        ('"All बिल्ली are cats-and-dogs"', ("A", "बिल्ली", "cats-and-dogs")),
    ],
)
def test_sentences(text, claim):
    assert read(f"Apq |- {text}")[1:] == [claim]


@pytest.mark.parametrize(
    "text",
    [
        "Aab, Obc |- Iac",
        "{Aab Obc} ⊢ I(a, c)",
        "All a are b. Some b are not c. Therefore some a are c.",
        "all a are b not all b are c so some a are c",
        "All a are b and some b aren't c; hence, Iac",
        "1. All a are b 2. Some b are not c 3. Therefore some a are c",
        "P1: Every a is a b\r\nP2: Some b is not c\r\n\r\nC: Some a is c",
        "Premise 1: All a are b.\nPremise 2: Obc.\nConclusion: some a are c",
        "• All a are b\n• Some b are not c\n∴ Some a are c",
        "a) All a are b\nb) Some b are not c\nc) Some a are c?",
    ],
)
def test_ways_to_write_an_argument(text):
    assert read(text) == [("A", "a", "b"), ("O", "b", "c"), ("I", "a", "c")]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("Max is a man. All men are Max. So Aab", 1, "identity is outside"),
        ("Aab. Most cats are pets. So Aab", 6, "cannot count"),
        ("All cats are not dogs", 1, "write 'No cats are dogs' or 'Not all cats are dogs'"),
        ("Cat facts", 1, "it has no premises"),
        ("All cats are pets", 1, "it has no premises"),
        ("All cats and dogs are pets", 1, "'and' is outside"),
        ("All pets are cats or dogs", 1, "'or' is outside"),
        ("Some cats are never pets", 1, "'never' is outside"),
        ("No one is perfect", 1, "names no class"),
        ("All a are b provided all c are d. So Acd", 1, "'provided' is outside"),
        ("All a are b as all c are d. So Acd", 1, "'all' cannot stand inside"),
        ("Aab, Abc |- !Aac", 13, "unexpected '!Aac'"),
        ("All a are b #cute. So Iab", 1, "unexpected '#cute'"),
        ("All a are b // or so", 1, "unexpected '//'"),
        ("All a are b\t0.9", 13, "not a whole sentence"),
        ("Are all dogs animals?", 1, "must begin with its quantifier"),
        ("If Aab then Aba", 1, "not a whole sentence"),
        (f"All {'non-' * 11}a are b", 1, "more than 10 'non-'"),
        pytest.param(f"A(a, {'non-' * 10_000}b)", 1, "more than 10 'non-'", id="10,000 non-"),
        ("All", 1, "not a whole sentence"),
        ("Some are cats", 1, "a term is missing"),
        ("Acats", 1, "the compact form"),
        ("A(cats)", 1, "takes two terms"),
        ("A(cats, )", 1, "a term is missing"),
        ("All cats are pets - mostly", 1, "unexpected '-'"),
        ("~Aab", 1, "unexpected '~'"),
        ("All ca\u200bts are pets", 1, "invisible"),
        ("Aab, Abc, Aac", 11, "put 'Therefore' or |- before it"),
        ("Aab |- Iab, Iba", 13, "nothing may follow"),
        ("Aab |-", 7, "a hypothesis is missing"),
        ("", 1, "there is no hypothesis"),
    ],
)
def test_what_is_outside_the_fragment_gets_a_cause(text, column, message):
    with pytest.raises(nsr.ParseError) as caught:
        parse(text)
    assert message in caught.value.message
    assert caught.value.column == column


@pytest.mark.parametrize(
    ("singular", "plural"),
    [
        ("dog", "dogs"),
        ("man", "men"),
        ("person", "people"),
        ("wolf", "wolves"),
        ("pony", "ponies"),
        ("bus", "buses"),
        ("cactus", "cacti"),
        ("bird of prey", "birds-of-prey"),
    ],
)
def test_singular_meets_plural_in_either_order_and_the_trace_shows_it(singular, plural):
    for text in (
        f"Every x is a {singular}. All {plural} are y. Therefore Axy",
        f"Every {singular} is y. Therefore all {plural} are y",
        f"All {plural} are y. Therefore every {singular} is y",
    ):
        (record,) = PIPELINE.solve(text, trace=True)
        assert record.answer["follows"]
        assert set(record.trace[0].steps[0].text.split(" = ")) == {singular, plural}


@pytest.mark.parametrize(
    "text", ["All acta are y. Therefore all actas are y", "Every plan is y. So all planes are y"]
)
def test_look_alikes_stay_apart(text):
    assert not PIPELINE.solve(text)[0].answer["follows"]


def test_an_answer_shows_the_merges_that_it_rests_on(cli):
    text = "All rubies are red. Red things are wares. Every ware is y. So all rubies are wares"
    lines = cli("solve", "--task", "syllogism", text).stdout.splitlines()
    assert lines[3:] == ["  read as one term: red = Red things"]


def test_warnings(caplog):
    nsr.compose("syllogism").solve(["No reptiles are cats. So no reptiels are non-cats"] * 2)
    assert (
        caplog.messages.count("no premise mentions 'reptiels'; the nearest term is 'reptiles'") == 1
    )
    assert "non-cats" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("parser", ["mixed", "english", "notation"])
@pytest.mark.parametrize("words", [False, True])
def test_generated_problems_read_back(parser, words):
    pipeline = nsr.compose("syllogism", parser=parser, options={"syllogism.words": words})
    for item in pipeline.generate(20):
        query = pipeline.parser.parse(item.text)
        assert (query.premises, query.hypothesis) == (
            item.problem.premises,
            item.problem.hypothesis,
        )


@pytest.mark.parametrize(("parser", "text"), [("english", "Aab"), ("notation", "All a are b")])
def test_a_narrow_parser_names_the_wide_one(parser, text):
    assert "'mixed'" in nsr.compose("syllogism", parser=parser).solve(text)[0].reason


PIECES = [
    "all",
    "no",
    "some",
    "not",
    "is",
    "are",
    "a",
    "cats",
    "Aab",
    "A(",
    ",",
    ")",
    ".",
    "|-",
    "so",
    "1.",
    "2",
    "and",
    "?",
    "-",
    "one",
    "aren't",
    "\n",
    "if",
    *("there", "that", "only", "Max", '"', "bark", "non-cats", "of", "everything", "it", "do"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map(" ".join))
def test_any_text_parses_or_raises_a_parse_error(text):
    try:
        query = parse(text)
    except nsr.ParseError as error:
        assert error.message  # noqa: PT017
    else:
        assert parse(PIPELINE.parser.format(query)).hypothesis == query.hypothesis


@pytest.mark.parametrize("parser", ["mixed", "english", "notation"])
@pytest.mark.parametrize(
    "name", ["1,4-dioxane", "cats and dogs", 'a "b" \\', "x (y", "the end.", "All a are b", "x (y)"]
)
def test_any_name_can_be_quoted_and_is_written_so_that_it_reads_back(parser, name):
    reader = nsr.compose("syllogism", parser=parser).parser
    term = json.dumps(name)
    text = f"A({term}, z) |- I(z, {term})"
    if parser != "notation":
        text = f"All {term} are z. So some z are {term}"
    for query in (first := reader.parse(text), reader.parse(reader.format(first))):
        assert (*query.premises, query.hypothesis) == (("A", name, "z"), ("I", "z", name))


def test_the_nearest_term_is_found_among_many_without_comparing_them_all(write, caplog):
    rows = "".join(f"kind {number:04}x,root\n" for number in range(3000))
    kb = write("kb.csv", f"child,parent\n{rows}reptiles,root\n")
    nsr.compose("syllogism", kb=kb).solve(["A(reptiels, root)", "A(teptiles, root)"])
    assert caplog.text.count("the nearest term is 'reptiles'") == 2
