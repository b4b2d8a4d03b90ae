import pytest

import nsr
from nsr.plugins.syllogism.task import SyllogismTask
from support import ROOT


def scores(*rows):
    card = SyllogismTask.scorecard()
    for hypothesis, follows, status, fields in rows:
        details = {"hypothesis": list(hypothesis), "valid": False, **fields}
        names = {"task": "syllogism", "solver": "s", "strategies": ()}
        answer = {"follows": follows}
        card.add(
            nsr.Record(id="1", input="", answer=answer, status=status, details=details, **names)
        )
    return card.scores()


def test_accuracy_nnm_and_hamming_distance():
    valid = {"valid": True, "type": 2, "length": 3}
    found = scores(
        ("Aab", True, "correct", valid | {"nnm": True}),
        ("Aac", True, "wrong", valid | {"nnm": True, "hamming": 3}),
        ("Aad", True, "wrong", valid | {"nnm": False}),
        ("Aae", True, "wrong", valid | {"type": 4, "nnm": True, "hamming": 1}),
        ("Aaf", False, "correct", {}),
    )
    assert found == pytest.approx(
        {"valid": 25, "invalid": 100, "all": 40, "NNM": 75, "Hamming distance": 2}
        | {"type 2": 100 / 3, "type 4": 0, "length 3": 25}
        | {"NNM, type 2": 200 / 3, "NNM, type 4": 100}
        | {"Hamming distance, type 2": 3, "Hamming distance, type 4": 1}
    )


def test_each_probe_counts_every_posed_pair_once():
    said = {"Aab": 1, "Oab": 1, "Aac": 1, "Oac": 0, "Aad": 0, "Oad": 0, "Iab": 1, "Iac": 0}
    said |= {"Iba": 1, "Exy": 1, "Eyx": 0, "Exz": 0, "Ezx": 1, "Eyz": 0, "Ezy": 0}
    found = scores(*((h, bool(follows), "wrong", {}) for h, follows in said.items()))
    probes = [found[name] for name in ("contradiction", "non-emptiness", "symmetry")]
    assert probes == pytest.approx([200 / 3, 50, 50])


def test_a_new_base_is_broken_down_by_the_old_ones_labels():
    found = scores(
        ("Aab", True, "wrong", {"valid_before": True, "right_before": True}),
        ("Aac", False, "correct", {"valid_before": False, "right_before": True}),
        ("Aad", True, "wrong", {"valid_before": False, "right_before": False}),
    )
    assert (found["invalid, was valid"], found["invalid, was invalid"]) == (0, 50)
    assert (found["permutation, valid"], found["permutation, invalid"]) == (100, 50)


def test_an_unreadable_problem_counts_against_all(write, tmp_path):
    path = write("in.txt", "All men are mortal. Therefore all men are mortal.\n%%%\n")
    nsr.Experiment.of_pipeline("syllogism", inputs=[path]).run(tmp_path / "out")
    report = nsr.Report(tmp_path / "out")
    found = {each["score"]: each["mean"] for each in report.scores}
    assert report.rows[0]["accuracy"] == 0.5
    assert (found["valid"], found["all"], found["unreadable"]) == (100, 50, 50)


def test_a_report_sums_up_the_trials(tmp_path):
    options = {"syllogism.terms": 20, "syllogism.redundant": 6, "syllogism.hypotheses": "valid"}
    # These weights often select several proofs, so the trials differ.
    options["gnn.checkpoint"] = ROOT / "plugins/syllogism/solvers/gnn/gnn-1.safetensors"
    nsr.Experiment.of_pipeline(
        "syllogism", solver="gnn", options=options, n=50, seeds=[0, 1, 2]
    ).run(tmp_path)
    report = nsr.Report(tmp_path)
    (row,), (valid,) = report.rows, [each for each in report.scores if each["score"] == "valid"]
    assert (valid["trials"], row["sd"] > 0) == (3, True)
    ours = [valid[name] for name in ("highest", "mean", "sd")]
    assert ours == pytest.approx([100 * row[name] for name in ("best", "mean", "sd")])
