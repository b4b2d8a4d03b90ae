import itertools
import random
import re

import pytest

import nsr
from boolean_oracle import assignments, read_plain, values_of
from nsr.plugins.boolean.language import files
from nsr.plugins.boolean.language.files import read_dimacs

EXACT = nsr.compose("boolean")
TWO = "c three clauses\np cnf 3 3\n1 2 0\n1 -2 0\n-1 3 0\n"


@pytest.mark.parametrize("seed", range(20))
def test_the_answer_is_true_where_every_clause_is(seed):
    rng, names = random.Random(seed), [f"x{i}" for i in range(1, 7)]
    literals = [*range(-6, 0), *range(1, 7)]
    clauses = [rng.choices(literals, k=rng.randint(1, 4)) for _ in range(seed % 10)]
    lines = [f"p cnf 6 {len(clauses)}", *(" ".join(map(str, [*each, 0])) for each in clauses)]
    (record,) = EXACT.solve(read_dimacs(lines, "t.cnf"))
    assert values_of(read_plain(record.answer), names) == [
        all(any(row[f"x{abs(n)}"] == (n > 0) for n in clause) for clause in clauses)
        for row in assignments(names)
    ]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TWO.replace("\n", "\r\n"),
        "p  cnf\t3  3 \n\n 1 2 0 1\nc in a clause\n-2\n0 -1 +3 0",
        TWO.removesuffix("0\n"),
        TWO + "%\n0\n\n",
        TWO + "0\n",
        TWO + "0\n%\n0\n",
        TWO.removesuffix("0\n") + "\n0\n",
        TWO.upper(),
        TWO.replace("cnf 3", "cnf 300"),
    ],
)
def test_other_spellings_of_a_file(cli, write, content):
    path = write("two.txt", content)
    assert (
        cli("solve", "--task", "boolean", "--input", path, "--format", "cnf").stdout == "x1 & x3\n"
    )


def test_an_empty_clause_is_false():
    assert EXACT.solve(read_dimacs(["p cnf 1 2", "1 0", "0"], "t.cnf"))[0].answer == "false"


def test_a_lone_zero_does_not_hide_an_empty_clause_before_it():
    assert EXACT.solve(read_dimacs(["p cnf 1 2", "1 0", "0", "0"], "t.cnf"))[0].answer == "false"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TWO, "c nothing", "t.cnf: a DIMACS file starts with 'p cnf VARIABLES CLAUSES'"),
        ("p cnf 3 3\n", "", "t.cnf:2: a DIMACS file starts with"),
        ("p cnf 3 3", "p wcnf 3 3", "not with 'p wcnf 3 3'"),
        ("1 2 0", "1 2", "t.cnf:2: the header promises 3 clauses, but the file has 2"),
        ("1 2 0", "0 1 2 0", "but the file has 4"),
        ("1 2 0", "1 0 2 0", "but the file has 4"),
        ("1 2 0", "1 -4 0", "t.cnf:3: -4 is past the header's 3 variables"),
        ("1 2 0", "x1 2 0", "t.cnf:3: a clause has only numbers, not 'x1'"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_file_gets_one_message(old, new, message):
    with pytest.raises(nsr.NsrError, match=re.escape(message)):
        read_dimacs(TWO.replace(old, new).splitlines(), "t.cnf")


def test_a_file_past_the_limit_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(files, "MAX_LENGTH", 1000)
    with pytest.raises(nsr.NsrError, match="1,000 characters at most"):
        read_dimacs(itertools.chain(["p cnf 2 2"], itertools.repeat("1 2 0")), "t.cnf")
