import itertools
import json
import random
import re

import pytest

import nsr
from boolean_oracle import literals_in, read_plain, value_of
from nsr.plugins.boolean.language.files import read_pla
from support import shared

EXACT = nsr.compose("boolean")
LAMP = ".i 3\n.o 1\n.ilb a b c\n.ob lamp\n.p 3\n110 1\n111 1\n101 1\n.e\n"


def solve(content):
    return EXACT.solve(read_pla(content.splitlines(), "t.pla"))


def required(rows, kind, bits):
    """What espresso(5) asks of one output for one assignment. None is a don't-care."""
    seen = {
        out for cube, out in rows if all(c in ("-", b) for c, b in zip(cube, bits, strict=True))
    }
    on, free, off = (letter in kind and s in seen for letter, s in zip("fdr", "1-0", strict=True))
    if on and off:
        return "clash"
    if off:
        return False
    if free:
        return None
    if on or "f" not in kind:
        return True
    return None if "r" in kind else False


@pytest.mark.parametrize("kind", ["f", "r", "fd", "fr", "dr", "fdr"])
def test_each_type_means_what_the_manual_says(kind):
    rng, everything = random.Random(kind), list(itertools.product("01", repeat=4))
    for _ in range(25):
        cubes = ["".join(rng.choices("01-", k=4)) for _ in range(rng.randint(0, 5))]
        rows = [(cube, rng.choice("110-~")) for cube in cubes]
        content = f".i 4\n.o 1\n.type {kind}\n" + "\n".join(map(" ".join, rows))
        wanted = [required(rows, kind, bits) for bits in everything]
        if "clash" in wanted:
            with pytest.raises(nsr.NsrError, match=r"true where line \d makes it false"):
                solve(content)
            continue
        (item,) = read_pla(content.splitlines(), "t.pla")
        formula, _, free = item.text.partition(" dontcare ")
        trees = [read_plain(each) for each in (formula, free or "false", solve(content)[0].answer)]
        for bits, want in zip(everything, wanted, strict=True):
            values = {f"x{i}": bit == "1" for i, bit in enumerate(bits, 1)}
            given, is_free, answer = (value_of(tree, values) for tree in trees)
            assert is_free == (want is None)
            assert is_free or given == answer == want


def test_each_output_is_a_problem_with_its_name():
    records = solve(
        ".i 2\n.o 4\n.ilb p q\n.ob both any never always\n11 1000\n1- 0100\n-1 0100\n-- 0001"
    )
    assert [(record.id, record.answer) for record in records] == [
        ("both", "p & q"),
        ("any", "p | q"),
        ("never", "false"),
        ("always", "true"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        LAMP.replace("\n", "\r\n"),
        "\ufeff" + LAMP,
        "# A lamp\n\n" + LAMP.replace("110 1", "  1 1 0\t1  # one"),
        LAMP.replace(" 1\n1", "|1\n1").replace(".o|1", ".o 1"),
        LAMP.replace("110 1\n111 1", "112 4\n000 3"),
        LAMP.replace("110 1", "11\n0\n1"),
        LAMP.replace("a b c", "a\n  b c"),
        LAMP.replace(".i 3\n.o 1", ".mv 4 3 1"),
        LAMP.replace(".i 3", ".model lamp\n.I 3").replace(".e", ".END"),
        LAMP.replace(".p 3", ".phase 0\n.pair 1 (a b)\n.p 99"),
        LAMP.replace(".e\n", ""),
        LAMP + "Made by hand.\n",
        "lamp\n" + LAMP,
        "2-bit lamp, v1.0\n----\n\n" + LAMP,
    ],
)
def test_other_spellings_of_a_file(cli, write, content):
    result = cli("solve", "--task", "boolean", "--input", write("lamp.PLA", content))
    assert result.stdout == "a & (b | c)\n"


@pytest.mark.parametrize("parser", ["infix", "algebra"])
@pytest.mark.parametrize("names", ["AB AC", "m0 m1"])
def test_names_that_look_like_products_or_minterms_are_names(cli, write, parser, names):
    path = write("t.pla", f".i 2\n.o 1\n.ilb {names}\n1- 1\n-1 1\n")
    result = cli("solve", "--task", "boolean", "--parser", parser, "--input", path)
    assert result.stdout.split()[::2] == names.split()


def test_names_that_are_no_identifiers_read_back():
    (record,) = solve(".i 6\n.o 1\n.ilb op<0> ack[1] or 1 CS# is\n111101 1")
    problem = EXACT.parser.parse(record.answer)
    assert set(problem.variables) == {"op<0>", "ack[1]", "or", "1", "CS#", "is"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (LAMP, "", "t.pla: a PLA file needs .i and .o"),
        (LAMP, "a & b\nb | c\n", "t.pla: a PLA file needs .i and .o"),
        (".i 3", "000 1\n.i 3", "t.pla:1: expected .i and .o before '000 1'"),
        (".i 3", "type fr\n.i 3", "t.pla:1: expected .i and .o before 'type fr'"),
        ("110 1", "lamp", "t.pla:6: an input is 0, 1 or -, not 'l'"),
        (".i 3", ".i three", "t.pla:1: .i takes a number"),
        (".i 3", ".i 999999999", "t.pla:1: .i is 100,000 at most"),
        (".i 3\n.o 1", ".mv 5 3 4 1", "t.pla:1: .mv makes multiple-valued"),
        (".o 1", ".o 0", "t.pla:2: a PLA needs at least one output"),
        ("a b c", "a b", "t.pla:3: .ilb has 2 names for 3 inputs"),
        ("a b c", "a b a", "t.pla:3: two inputs are called 'a'"),
        ("a b c", "a b true", "an input cannot be called 'true'"),
        (".p 3", ".type on", "t.pla:5: .type is one of"),
        (".p 3", ".tpye fr", "t.pla:5: unknown keyword .tpye; did you mean .type?"),
        (".p 3", ".kiss", "t.pla:5: .kiss makes multiple-valued"),
        (".p 3", ".o 1", "t.pla:5: .o is given twice"),
        ("110 1", "11 1", "t.pla:6: this row has 3 symbols for 3 inputs and 1 output"),
        ("110 1", "1100 1", "t.pla:6: this row has 5 symbols"),
        ("110 1", "1x0 1", "t.pla:6: an input is 0, 1 or -, not 'x'"),
        ("110 1", "110 y", "t.pla:6: an output is 0, 1, - or ~, not 'y'"),
        (".e", ".type fr", "t.pla:9: .type must come before the rows"),
        ("101 1\n.e\n", "", "t.pla:7: the file ends without .e, after 2 of 3 rows"),
        (".e\n", ".e\n000 1", "t.pla:10: the PLA goes on after .e"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_file_gets_one_message_and_no_answer(old, new, message):
    with pytest.raises(nsr.NsrError, match=re.escape(message)):
        next(read_pla(LAMP.replace(old, new).splitlines(), "t.pla"))


def test_the_real_input_cases(cli, write):
    cases = map(json.loads, shared("real-input-cases.jsonl").read_text().splitlines())
    files = [(case["input"], case["right_answer"]) for case in cases if case["task"] == "file"]
    assert files
    for file, right in files:
        path = write(file["name"], file["content"])
        answer = cli("solve", "--task", "boolean", "--input", path).stdout.strip()
        assert (answer, literals_in(answer)) == (right["example"], right["min_literals"])


@pytest.mark.parametrize(
    ("parser", "answer"),
    [("infix", "door & key"), ("algebra", "door·key"), ("code", "door && key && !dark")],
)
def test_any_parser_writes_the_answer_in_its_style(parser, answer, write, tmp_path, caplog):
    path = write("t.pla", ".i 3\n.o 1\n.ilb door key dark\n110 1\n111 -\n")
    pipeline = nsr.compose("boolean", parser=parser)
    (record,) = pipeline.solve(nsr.read_items(path, task=pipeline.task))
    assert (record.status, record.answer) == ("correct", answer)
    assert ("no don't-cares" in caplog.text) == (parser == "code")
    nsr.Experiment.of_pipeline("boolean", parser=parser, inputs=[path]).run(tmp_path / "run")
    assert [each.answer for each in nsr.read_records(tmp_path / "run")] == [record.answer]


@pytest.mark.parametrize("parser", ["code", "algebra"])
@pytest.mark.parametrize("names", ["n-rst clk-en", "1 2", "a<0> a<1>"])
def test_a_name_that_another_syntax_cannot_write_is_named(cli, write, parser, names):
    path = write("odd.pla", f".i 2\n.o 1\n.ilb {names}\n10 1\n.e\n")
    result = cli("solve", "--task", "boolean", "--parser", parser, "--input", path)
    assert f"{parser} cannot name" in result.stdout + result.stderr
