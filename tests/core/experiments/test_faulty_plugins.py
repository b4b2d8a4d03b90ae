import json
import math
import os
import tracemalloc

import pytest

import nsr
from support import FRAGILE, count_lines, run_nsr


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


class Odd(nsr.SimpleSolver):
    def answer(self, problem, rng):
        loop = []
        loop.append(loop)
        details = {"score": math.nan, "cost": math.inf, "by": {(1, 2): [-math.inf]}, (3, 4): loop}
        return nsr.Attempt(problem, margin=math.nan, details=details)


def test_details_that_json_lacks_are_stored_as_valid_json(tmp_path):
    experiment = nsr.Experiment.of_pipeline("boolean", solver=Odd, n=2)
    experiment.run(tmp_path)
    record = strict((tmp_path / "records.jsonl").read_text().splitlines()[0])
    assert [record[name] for name in ("margin", "score", "by", "(3, 4)")] == [
        None,
        None,
        {"(1, 2)": [None]},
        ["..."],
    ]
    (alone,) = nsr.compose("boolean", solver=Odd).solve("a")
    assert strict(json.dumps(alone.to_dict()))["cost"] is None


def test_a_nan_that_an_earlier_release_stored_stays_out_of_the_report(cli, tmp_path):
    nsr.Experiment.of_pipeline("boolean", n=2).run(tmp_path)
    path = tmp_path / "records.jsonl"
    text = path.read_text().replace('"margin": null', '"margin": NaN', 1)
    path.write_text(text.replace('"margin": null', '"margin": 2.0'))
    (row,) = nsr.Report(tmp_path, means="margin").rows
    assert row["means"] == {"margin": 2}


@pytest.mark.slow
def test_a_solver_that_ends_the_process_loses_no_finished_record(tmp_path):
    fatal = os.environ | {"FRAGILE_DIES": "5"}
    result = run_nsr("eval", *FRAGILE, "-n", 6, "--out", tmp_path, env=fatal)
    assert (result.returncode, count_lines(tmp_path)) == (1, 4)


def test_a_reports_memory_follows_the_records_and_not_the_plan(tmp_path):
    nsr.Experiment.of_pipeline("boolean", n=3).run(tmp_path)
    path = tmp_path / "manifest.json"
    path.write_text(path.read_text().replace('"n": 3', '"n": 100000000'))
    nsr.Report(tmp_path)  # What it imports is not counted.
    tracemalloc.start()
    try:
        assert "3 of 100,000,000 records" in nsr.Report(tmp_path).warnings[0]
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
