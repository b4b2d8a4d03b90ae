"""The suite's tasks, against definitions and distributions that share no code with them."""

import itertools
import math
import re
from collections import Counter
from functools import cache
from random import Random

import pytest
from sympy.combinatorics import AlternatingGroup, Permutation, SymmetricGroup

import nsr
from nsr.plugins.neural.machines.grammar import Grammar, Sampler
from scripted_server import Says
from support import json_lines, shared


def value(expression):
    return eval(expression) % 5  # Only the task's own digits and signs get here.


def run_stack(text):
    stack = re.match("[01]*", text)[0]
    for action in text[len(stack) :]:
        stack = {"2": stack[:-1], "3": stack + "0", "4": stack + "1"}[action]
    return stack[::-1]


def solution(text):
    (digit,) = (x for x in "01234" if value(text[:-2].replace("x", x)) == int(text[-1]))
    return digit


def hidden_bit(text):
    (bit,) = (b for b in "01" if re.fullmatch(r"(.+)\1[3]?", text.replace("2", b)))
    return bit


def binary(text):
    result = eval(re.sub("[01]+", lambda number: "0b" + number[0][::-1], text))
    return bin(result)[:1:-1]


def root(text):
    bits = ""
    for rest in reversed(range(math.ceil(len(text) / 2))):
        bits += "01"[int(bits + "1" + "0" * rest, 2) ** 2 <= int(text, 2)]
    return bits


ORACLES = {
    "parity": lambda text: text.count("1") % 2,
    "even-pairs": lambda text: sum(a != b for a, b in itertools.pairwise(text)) % 2,
    "cycle-navigation": lambda text: (text.count("2") - text.count("0")) % 5,
    "flat-arithmetic": value,
    "arithmetic": value,
    "solve-equation": solution,
    "reverse": lambda text: "".join(reversed(text)),
    "stack-manipulation": run_stack,
    "duplicate": lambda text: text + text,
    "missing-duplicate": hidden_bit,
    "odds-first": lambda text: "".join(b for k in (1, 0) for i, b in enumerate(text) if i % 2 == k),
    "binary-addition": binary,
    "binary-multiplication": binary,
    "square-root": root,
    "bucket-sort": lambda text: "".join(digit * text.count(digit) for digit in "01234"),
}
ALL = [*ORACLES, "permutations"]
REGISTRY = nsr.Registry()


def compose(name, length="1-40", **more):
    options = {f"{name}.length": length} | more.pop("options", {})
    return nsr.compose(name, options=options, registry=REGISTRY, **more)


@pytest.mark.parametrize("name", ORACLES)
def test_answers_agree_with_an_oracle(name):
    pipeline = compose(name, "1-60")
    records = pipeline.solve(item.text for item in pipeline.generate(200))
    assert [str(each.answer) for each in records] == [str(ORACLES[name](e.input)) for e in records]
    assert {(each.status, each.details["token_accuracy"]) for each in records} == {("correct", 1)}
    assert all(each.details["length"] == len(each.input) for each in records)


@pytest.mark.parametrize("name", ORACLES)
def test_every_target_of_the_suite_is_given_at_its_length(name):
    path = shared(f"data/chomsky/{name}.jsonl")
    rows, pipeline = json_lines(path.read_text(encoding="utf-8")), compose(name)
    records = pipeline.solve(row["input"] for row in rows)
    assert [str(each.answer) for each in records] == [row["target"] for row in rows]
    for length, size in {(row["length"], len(row["input"])) for row in rows}:
        assert {len(item.text) for item in compose(name, length).generate(5)} == {size}


def uniform(*places):
    texts = ["".join(each) for each in itertools.product(*places)]
    return dict.fromkeys(texts, 1 / len(texts))


def mixed(parts):
    parts, whole = list(parts), Counter()
    for part in parts:
        whole.update({text: chance / len(parts) for text, chance in part.items()})
    return whole


def positive(bits):
    return [text for text in uniform(*["01"] * bits) if "1" in text]


@cache
def nested(length, signs):
    if length < 5:
        return uniform([["d", "-d", "(d)", "(-d)"][length - 1].replace("d", d) for d in "01234"])
    return mixed(
        {
            f"({a}{sign}{b})": p * q
            for a, p in nested(left, signs).items()
            for b, q in nested(length - 3 - left, signs).items()
        }
        for left in range(1, length - 3)
        for sign in signs
    )


def equations(length):
    whole = Counter()
    for text, chance in nested(length - 2, "+-").items():
        for start in range(len(text)):
            place = re.compile(r"\d").search(text * 2, start).start() % len(text)
            whole[f"{text[:place]}x{text[place + 1 :]}={value(text)}"] += chance / len(text)
    return whole


def two_numbers(sign):
    return lambda n: mixed(uniform(positive(k), sign, positive(n - 1 - k)) for k in range(1, n - 1))


def with_a_hole(n):
    strings = [text * 2 for text in uniform(*["01"] * (n // 2))]
    return mixed(
        {f"{s[:i]}2{s[i + 1 :]}" + "3" * (n % 2): 1} for s in strings for i in range(len(s))
    )


def bits(n):
    return uniform(*["01"] * n)


DISTRIBUTIONS = {
    "parity": (5, bits),
    "even-pairs": (5, bits),
    "cycle-navigation": (4, lambda n: uniform(*["012"] * n)),
    "flat-arithmetic": (4, lambda n: uniform("01234", "+-*", "01234")),
    "arithmetic": (6, lambda n: nested(n, "+-*")),
    "solve-equation": (8, equations),
    "reverse": (5, bits),
    "stack-manipulation": (
        4,
        lambda n: mixed(uniform(*["01"] * k, *["234"] * (n - k)) for k in range(1, n)),
    ),
    "duplicate": (5, bits),
    "missing-duplicate": (7, with_a_hole),
    "odds-first": (5, bits),
    "binary-addition": (6, two_numbers("+")),
    "binary-multiplication": (6, two_numbers("*")),
    "square-root": (4, lambda n: uniform(positive(n))),
    "bucket-sort": (3, lambda n: uniform(*["01234"] * n)),
    "permutations": (2, lambda n: uniform(S3, " ", S3)),
}
S3 = ["123", "132", "213", "231", "312", "321"]


def excess(texts, chances):
    """Give Pearson's statistic, in standard deviations above its mean."""
    counts = Counter(texts)
    assert counts.keys() <= chances.keys()
    expected = {text: chance * counts.total() for text, chance in chances.items()}
    statistic = sum((counts[text] - due) ** 2 / due for text, due in expected.items())
    return (statistic - len(chances) + 1) / math.sqrt(2 * len(chances) - 2)


@pytest.mark.parametrize("name", ALL)
def test_problems_have_the_suites_exact_distribution(name):
    length, distribution = DISTRIBUTIONS[name]
    task, rng = compose(name, length).task, Random(0)
    texts = [str(task.generate(rng)) for _ in range(4000)]
    chances = distribution(length)
    assert excess(texts, chances) < 4
    if len({round(each, 9) for each in chances.values()}) > 1:
        assert excess(texts, uniform(chances)) > 8, "the test could not tell them apart"


def features(text, answer):
    """Each symbol's share and first place, and the answer's size."""
    symbols = "01234+-*(x"
    shares = [text.count(each) for each in symbols] + [text.find(each) for each in symbols]
    return [each / len(text) for each in (*shares, len(answer), answer.count("1"))]


@pytest.mark.parametrize("name", ORACLES)
def test_the_suites_own_draws_look_like_ours(name):
    rows = json_lines(shared(f"data/chomsky/{name}.jsonl").read_text(encoding="utf-8"))
    gaps, variances = Counter(), Counter()
    for length in {row["length"] for row in rows}:
        theirs = [features(r["input"], r["target"]) for r in rows if r["length"] == length]
        ours = [features(i.text, str(i.label)) for i in compose(name, length).generate(100)]
        for number, own in enumerate(zip(*ours, strict=True)):
            mean = sum(own) / len(own)
            gaps[number] += sum(each[number] - mean for each in theirs)
            variances[number] += len(theirs) * sum((x - mean) ** 2 for x in own) / len(own)
    assert [n for n in gaps if abs(gaps[n]) > 4.5 * math.sqrt(variances[n]) + 1e-9] == []


def test_a_range_of_lengths_is_uniform_and_a_short_one_is_raised():
    lengths = [len(item.text) for item in compose("parity", "3-12").generate(1000)]
    assert excess(lengths, dict.fromkeys(range(3, 13), 0.1)) < 4
    least = {name: {len(each.text) for each in compose(name, 1).generate(9)} for name in ORACLES}
    assert {name: sizes for name, sizes in least.items() if sizes != {1}} == {
        "missing-duplicate": {2},
        **{name: {3} for name in ("solve-equation", "binary-addition", "binary-multiplication")},
    }


@pytest.mark.parametrize(
    ("name", "group"),
    [("S3", SymmetricGroup(3)), ("a5", AlternatingGroup(5)), ("S5", SymmetricGroup(5))],
)
def test_permutations_multiply_as_in_sympy(name, group):
    def written(permutation):
        return "".join(str(place + 1) for place in permutation.array_form)

    pipeline = compose("permutations", options={"permutations.group": name})
    assert sorted(pipeline.task.vocabulary()) == sorted(map(written, group.elements))
    for item in pipeline.generate(10):
        words = [Permutation([int(digit) - 1 for digit in word]) for word in item.text.split()]
        products = [written(each) for each in itertools.accumulate(words, lambda a, b: b * a)]
        assert pipeline.task.step_labels(item.problem) == dict(enumerate(products))
        assert item.label == products[-1]
    word, before, after = re.search(r"(\d+) turns (\d+) into (\d+)", pipeline.task.rules).groups()
    assert pipeline.task.step(before, word) == after


@pytest.mark.parametrize(
    ("name", "text", "column"),
    [
        ("parity", "01 21", 4),
        ("parity", " , ", 1),
        ("flat-arithmetic", "1 + * 2", 5),
        ("flat-arithmetic", "12", 2),
        ("flat-arithmetic", "1+2-", 5),
        ("permutations", "123 122", 5),
        ("permutations", "123 12345", 5),
        ("stack-manipulation", "01310", 4),
        ("missing-duplicate", "0110", 5),
        ("missing-duplicate", "0220", 3),
        ("missing-duplicate", "0211", 3),
        ("missing-duplicate", "021", 3),
        ("missing-duplicate", "0232", 3),
        ("binary-addition", "+1", 1),
        ("binary-addition", "11+", 4),
        ("binary-addition", "11", 3),
        ("binary-addition", "1+1+1", 4),
        ("binary-multiplication", "1+1", 2),
        ("solve-equation", "(x+x)=1", 4),
        ("solve-equation", "(1+2)=3", 6),
        ("solve-equation", "(x+2=3", 5),
        ("solve-equation", "x)=3", 2),
        ("solve-equation", "x+1", 4),
        ("solve-equation", "x=", 3),
        ("solve-equation", "x=12", 4),
    ],
)
def test_a_malformed_problem_is_invalid_with_its_place(name, text, column):
    (record,) = compose(name).solve([text])
    assert (record.status, record.reason.split(":")[0]) == ("invalid", f"line 1, column {column}")


@pytest.mark.parametrize("name", [name for name in ORACLES if name != "arithmetic"])
def test_any_short_text_is_refused_or_answered_rightly(name):
    task, rng, answered = compose(name, "1-9").task, Random(0), 0
    for _ in range(600):
        symbols = [*task.generate(rng)]
        place = rng.randrange(len(symbols))
        symbols[place : place + rng.randrange(2)] = rng.choices(task.symbols, k=rng.randrange(3))
        try:
            problem = task.parse("".join(symbols))
        except nsr.ParseError:
            continue
        answered += 1
        assert task.reference(problem) == str(ORACLES[name](problem))
        assert len(task.reference(problem)) <= task.answer_length(problem)
    assert answered > 50


@pytest.mark.slow
@pytest.mark.parametrize("name", ALL)
def test_a_language_model_is_asked_voted_on_and_scored(name, server):
    pipeline = compose(
        name,
        "3-9",
        solver="openai",
        strategies=["majority-vote"],
        options={"openai.model": "m", "openai.temperature": 1, "majority-vote.votes": 3},
    )
    task, items = pipeline.task, list(pipeline.generate(4))
    right = {
        nsr.write_prompt(task, each.problem): task.write_answer(
            each.problem, task.reference(each.problem)
        )
        for each in items
    }
    assert all(each.text in nsr.write_prompt(task, each.problem) for each in items)
    server.script = [Says("I cannot tell.")]
    server.respond = lambda body: Says(f"<answer>{right[body['messages'][0]['content']]}</answer>")
    records = pipeline.solve(items)
    assert [(e.status, e.details["token_accuracy"]) for e in records] == [("correct", 1)] * 4


@pytest.mark.slow
def test_all_fifteen_share_a_sweep_and_a_report(cli, write, tmp_path):
    sweep = "".join(f"  {name}.length: [5, 41]\n" for name in ORACLES)
    path = write(
        "all.yaml",
        f"task: [{', '.join(ORACLES)}]\nn: 2\npipelines:\n  exact: {{}}\nsweep:\n{sweep}",
    )
    result = cli("run", path, "--out", tmp_path / "run")
    assert result.exit_code == 0, result.stderr
    records = list(nsr.read_records(tmp_path / "run"))
    seen = {(e.task, e.details["length"], e.details["token_accuracy"]) for e in records}
    assert seen == set(itertools.product(ORACLES, [5, 41], [1]))


def test_the_grammar_of_equations_derives_just_what_is_read_with_its_answers():
    task = nsr.compose("solve-equation").task
    grammar, rng = Grammar(task.grammar()), Random(0)
    sampler = Sampler(grammar, depth=5, length=30)
    for tokens, value, _ in (sampler.draw(rng) for _ in range(300)):
        left, right = "".join(tokens).split("=")
        roots = [str(x) for x in range(5) if eval(left, {"x": x}) % 5 == int(right)]
        assert roots == [grammar.values[value]] == [task.reference(task.read_tokens(tokens))]
    sampler = Sampler(grammar, depth=5, length=6)
    drawn = {"".join(sampler.draw(rng).tokens[:-2]) for _ in range(6000)}
    lefts = ("".join(each) for n in range(1, 5) for each in itertools.product("0x+-()", repeat=n))
    read = {left for left in lefts if task.fault(left + "=0") is None}
    assert {left for left in drawn if not set(left) & set("1234")} == read
