"""The shared cases that concern a parser."""

import nsr
from support import json_lines, shared


def test_each_case_is_as_short_as_its_right_answer():
    rows = json_lines(shared("real-input-cases.jsonl").read_text(encoding="utf-8"))
    rows = [r for r in rows if r["task"] == "simplify" and "min_literals" in r["right_answer"]]
    assert len(rows) >= 10
    for row in rows:
        options = {"code.pure": True} if row["kind"] == "function calls" else {}
        pipeline = nsr.compose("boolean", parser=row.get("parser"), options=options)
        right = row["right_answer"]
        (record,) = pipeline.solve(row["input"])
        if atom := right.get("atoms", {}).get(right["example"]):
            assert record.answer == atom
        else:
            answer = pipeline.parser.parse(record.answer)
            assert answer == nsr.compose("boolean").parser.parse(right["example"])
        assert record.details["answer_literals"] == right["min_literals"]
