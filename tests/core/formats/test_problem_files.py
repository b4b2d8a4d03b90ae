import json
from collections import Counter

import pytest

import nsr

A, B = "true | false", "not (1 && 0)"
ROWS = [{"input": A, "target": "True"}, {"input": B, "target": "True"}]

SAME_PROBLEMS = {
    "plain.txt": f"{A}\n{B}",
    "comments.txt": f"# two problems\n\n{A}\n   \n  # another\n{B}\n",
    "no-suffix": f"{A}\n{B}\n",
    "rows.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "strings.jsonl": f'"{A}"\n"{B}"\n',
    "rows-in-disguise.json": "\n".join(map(json.dumps, ROWS)),
    "rows-with-no-suffix": "\n".join(map(json.dumps, ROWS)),
    "upper.JSONL": f'{{"Input": "{A}"}}\n{{"EXPRESSION": "{B}"}}',
    "list.json": json.dumps(ROWS, indent=2),
    "list-in-disguise.jsonl": json.dumps(ROWS, indent=2),
    "strings.json": json.dumps([A, B]),
    "list-with-no-suffix": json.dumps(ROWS, indent=2),
    "bbh.json": json.dumps({"canary": "x", "text": "about", "tags": ["a"], "examples": ROWS}),
    "comma.csv": f"id,input,target\na,{A},True\nb,{B},True\n",
    "semicolon.csv": f"Target;Expression\nTRUE;{A}\nTRUE;{B}\n",
    "tabs-in.csv": f"input\ttarget\n{A}\ttrue\n{B}\ttrue\n",
    "pipe.csv": f'input|target\n"{A}"|true\n{B}|true\n',
    "tab.tsv": f"n\t INPUT \n1\t{A}\n2\t{B}\n",
    "quoted.csv": f'"id", "input"\n"1", "{A}"\n"2", "{B}"\n',
    "excel.csv": f"sep=;\ninput;note;;\n{A};a, b;;\n;;;\n{B};;;\n",
    "title.csv": f"Expressions,,\nfor week 3,,\n,,\nid,input,\n1,{A},\n2,{B},\n",
    "index.csv": f",input\n0,{A}\n1,{B}\n",
    "unnamed-column.csv": f"input,\n{A},note\n{B},\n",
    "one-column.csv": f"input\n{A}\n{B}\n",
    "no-header.csv": f"{A}\n{B}\n",
    "no-header-padded.csv": f"{A};;\n{B};;\n",
}


@pytest.mark.parametrize("name", SAME_PROBLEMS)
@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_every_form_gives_the_same_problems(write, name, bom, newline):
    items = list(nsr.read_items(write(name, bom + SAME_PROBLEMS[name].replace("\n", newline))))
    assert [(item.text, item.error) for item in items] == [(A, None), (B, None)]


def test_ids_labels_and_lines_are_kept(write):
    path = write("t.csv", f'ID,Label,Input\nq1,True,"true\n| false"\nq2,,{B}\n')
    got = [(item.id, item.label, item.source) for item in nsr.read_items(path)]
    assert got == [("q1", "True", f"{path}:2"), ("q2", None, f"{path}:4")]


def test_a_skipped_title_is_mentioned(write, caplog):
    list(nsr.read_items(write("t.csv", f"Week 3\ninput\n{A}\n")))
    assert "t.csv:1: skipped, being above the header: Week 3" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("t.txt", b"1\n\n\xac0\n0\n", "3", "not UTF-8"),
        ("t.txt", "1\n\n  1 & & 0\n0\n", "3", "column 7: expected an operand"),
        ("t.jsonl", '"1"\n{"input": "1"\n"0"\n', "2", "not JSON"),
        ("t.jsonl", '"1"\n{"other": "1"}\n"0"\n', "2", "no 'input' among 'other'"),
        ("t.jsonl", '"1"\n{"input": "1", "input": "0"}\n"0"\n', "2", "could each hold"),
        ("t.jsonl", '"1"\n{"input": null}\n"0"\n', "2", "empty"),
        ("t.jsonl", '"1"\n["1"]\n"0"\n', "2", "must be text"),
        pytest.param("t.jsonl", '"1"\n' + "[" * 10**5 + '\n"0"', "2", "too large", id="deep"),
        ("t.json", '{"examples": [\n"1",\n\n{"input": {}},\n"0"]}', "4 (item 2)", "must be text"),
        ("t.csv", "input,n\n1,a\n1,b,c\n0,d\n", "3", "3 cells in a table of 2 columns"),
        ("t.csv", "input,n\n1,a\n,b\n0,d\n", "3", "empty"),
        ("t.csv", 'input,n\n1,a\n"1,b\n0,d\n', "3", "quotation mark"),
        ("t.csv", "1\n1,0\n0\n", "2", "2 cells in a table of 1 column"),
    ],
)
def test_a_bad_row_is_reported_and_the_others_are_solved(write, name, content, line, cause):
    path = write(name, content)
    first, bad, last = nsr.compose("boolean").solve(nsr.read_items(path))
    assert (first.answer, bad.status, last.answer) == ("true", "invalid", "false")
    assert bad.source == f"{path}:{line}"
    assert cause in bad.reason


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "1,0\n0,1\n", "--column NUMBER"),
        ("t.csv", "a,b\n0,1\n", "none is called 'input'"),
        ("t.csv", "problem,expression\n1,0\n", "t.csv:1: 'problem' and 'expression' could each"),
        ("t.csv", "input\n1\n".encode("utf-16"), "not UTF-8"),
        ("t.xlsx", b"PK\x03\x04\x14\x00\x00\x00", "save the sheet as CSV"),
        ("t.json", '[\n"1",\n"0" "1"]', "t.json:3: column 5: not JSON"),
        ("t.json", '{"rules": []}', "under 'examples'"),
        ("t.json", "3", "must be a list"),
    ],
)
def test_an_unreadable_or_ambiguous_file_is_refused(write, name, content, message):
    with pytest.raises(nsr.NsrError, match=message):
        list(nsr.read_items(write(name, content)))


@pytest.mark.parametrize(
    ("name", "content", "choice"),
    [
        ("t.csv", "problem,expression\n1,0\n", {"column": "Expression"}),
        ("t.tsv", "1\t0\n", {"column": "2"}),
        ("t.jsonl", '{"input": "1", "mine": false}', {"column": "mine"}),
        ("t.dat", "n,input\n1,0\n", {"format": "csv"}),
    ],
)
def test_the_user_can_settle_an_ambiguity(write, name, content, choice):
    (record,) = nsr.compose("boolean").solve(nsr.read_items(write(name, content), **choice))
    assert record.answer == "false"


def test_a_long_cell_is_read_whole(write):
    text = "true & " * 50_000 + "true"
    assert [item.text for item in nsr.read_items(write("t.csv", f"input\n{text}\n"))] == [text]


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(nsr.NsrError, match=f"cannot read {path}"):
            list(nsr.read_items(path))


class Sums(nsr.Task):
    """A task with a format and with columns of its own."""

    def generate(self, rng):
        return 0

    def reference(self, problem):
        return problem

    def file_readers(self):
        return {"sum": lambda lines, name: [nsr.Item("+".join(map(str.strip, lines)), source=name)]}

    def file_parser(self):
        raise AssertionError("reading a file parses nothing")

    def reads_columns(self, names):
        if names.count("left") > 1:
            raise ValueError("two columns are called 'left'")
        return {"left", "right"} <= set(names)

    def read_row(self, row):
        return nsr.Item(f"{row['left']}+{row['right']}", label=row.get("gold"))


@pytest.mark.parametrize(
    ("name", "content", "choice"),
    [
        ("t.SUM", "\ufeff1\r\n2\r\n", {}),
        ("t.txt", "1\n2\n", {"format": "sum"}),
        ("t.csv", "Sums\n\nRight;Question;LEFT\n2;what?;1\n", {}),
        ("t.json", '{"left": 1, "right": 2}', {}),
        ("t.json", '{"rows": [{"left": 1, "right": 2}]}', {}),
        ("t.jsonl", '{"left": 0, "right": 0, "input": "1+2"}', {}),
        ("t.tsv", "left\tright\n1+2\t0\n", {"column": "left"}),
    ],
)
def test_a_task_brings_its_own_formats_and_columns(write, name, content, choice):
    items = nsr.read_items(write(name, content), task=Sums(), **choice)
    assert [item.text for item in items] == ["1+2"]


def test_a_task_s_row_keeps_its_id_label_and_reply(write):
    path = write("t.csv", "id,left,right,label,reply,gold\na,1,2,4,three,3\nb,1,2,4\n")
    got = [(each.id, each.label, each.reply) for each in nsr.read_items(path, task=Sums())]
    assert got == [("a", "3", "three"), ("b", "4", None)]


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        ("t.csv", {}, "t.csv:1: two columns are called 'left'"),
        ("t.sum", {"column": "left"}, "has no columns"),
        ("t.csv", {"format": "summ"}, "unknown format 'summ'.*sum"),
    ],
)
def test_a_task_s_file_is_refused_with_the_cause(write, name, choice, message):
    with pytest.raises(nsr.NsrError, match=message):
        list(nsr.read_items(write(name, "left,left,right\n1,2,3\n"), task=Sums(), **choice))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "# one\n1\n  #2\n"),
        ("t.jsonl", '# one\n"1"\n#"2"\n'),
        ("t.csv", "# one\ninput,n\n1,a\n# two\n"),
    ],
)
def test_comments_are_counted(write, caplog, name, content):
    caplog.set_level("INFO")
    path, skipped = write(name, content), Counter()
    assert [item.text for item in nsr.read_items(path, skipped=skipped)] == ["1"]
    assert (skipped, caplog.messages) == ({"skipped for starting with #": 2}, [])
    list(nsr.read_items(path))
    assert caplog.messages == [f"{path}: 2 lines skipped for starting with #"]


@pytest.mark.parametrize("content", ["#a\n#b\nc\n", "child,parent\n#a,x\n#b,x\nc,x\n"])
def test_the_comments_of_a_knowledge_base_are_counted(write, caplog, content):
    caplog.set_level("INFO")
    rows = nsr.read_rows(write("t.txt", content), columns=["child", "parent"], lists=[])
    assert [row.cells[0] for row in rows] == ["c"]
    assert "2 lines skipped for starting with #" in caplog.text


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "no-suffix"])
@pytest.mark.parametrize(
    ("row", "column"),
    [
        ({"input": "no", "A": {"b": A}}, "a.B"),
        ({"turns": [{"text": "no"}, {"text": A}]}, "turns.1.text"),
        ({"a.b": A, "a": {"b": "no"}}, "a.b"),
    ],
)
def test_a_dotted_name_reaches_into_nested_json(write, name, row, column):
    items = nsr.read_items(write(name, f"{json.dumps(row)}\n" * 2), column=column)
    assert [(item.text, item.error) for item in items] == [(A, None)] * 2


def test_a_dotted_name_that_leads_nowhere_is_named(write):
    (item,) = nsr.read_items(write("t.jsonl", '{"a": {"b": "1"}}'), column="a.b.c")
    assert "no 'a.b.c' among 'a'" in item.error


def sample(number, resps, **more):
    doc = {"question": "1 & 0", "answer": "working", "output": "the data set's own"}
    row = {"doc_id": number, "doc": doc, "target": "False", "resps": resps, "filter": "strict"}
    return json.dumps(row | {"filtered_resps": ["True"], **more})


@pytest.mark.parametrize("column", [None, "question", "doc.question"])
def test_lm_eval_s_samples_are_graded_as_they_are(write, caplog, column):
    caplog.set_level("INFO")
    rows = [
        sample(0, [["So the answer is False."]]),
        sample(1, [["True", "False"]]),
        sample(2, [[["-1.5", "False"]], [["-0.2", "True"]]]),
        sample(3, [[["-1.5", "False"]]]),
        sample(0, [["So the answer is False."]], filter="flexible"),
    ]
    items = list(nsr.read_items(write("samples.jsonl", "\n".join(rows)), column=column))
    assert {item.label for item in items} == {"False"}
    assert [(record.id, record.status) for record in nsr.grade("boolean", items)] == [
        ("0", "correct"),
        ("1.1", "wrong"),
        ("1.2", "correct"),
        ("2", "invalid"),
        ("3", "invalid"),
    ]
    assert "1 line skipped as the same sample under another filter" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,input\r\n1,a\r\n"), ("a.jsonl", '{"input": "a"}\n')]
)
def test_files_that_were_joined(write, name, content):
    items = nsr.read_items(write(name, f"\ufeff{content}" * 2))
    assert [(item.text, item.error) for item in items] == [("a", None)] * 2


def test_two_labels_of_one_name_are_refused(write):
    with pytest.raises(nsr.NsrError, match=r"two\.csv:1: 2 columns are called 'answer'"):
        list(nsr.read_items(write("two.csv", "input,answer,note,note,Answer\n1,1,a,b,0\n")))
