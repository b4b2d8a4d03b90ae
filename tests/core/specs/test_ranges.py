import pytest

import nsr


def depths(task, depth, n=60):
    return [
        each.measures["depth"] for each in nsr.generate(task, n, options={f"{task}.depth": depth})
    ]


@pytest.mark.parametrize("task", ["boolean", "arithmetic"])
@pytest.mark.parametrize("written", ["1-4", "1..4", " 1 to 4", nsr.Range(1, 4)])
def test_a_range_draws_each_of_its_depths(task, written):
    assert set(depths(task, written)) == {1, 2, 3, 4}


def test_a_single_depth_gives_the_released_problems():
    for depth in (2, "2", "2-2"):
        (item,) = nsr.generate("boolean", 1, options={"boolean.depth": depth})
        assert item.text == "(true | (false & false))"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("4-1", "as in 1-4"),
        ("-1-4", "greater than or equal to 0"),
        ("1-30", "goes to depth 26"),
        ([1, 4], "a range such as 1-4"),
        ("1-", "a range such as 1-4"),
        (2.5, "a range such as 1-4"),
        (True, "expected a number"),
    ],
)
def test_a_bad_range_is_refused(written, message):
    with pytest.raises(nsr.NsrError, match=message):
        depths("boolean", written)


def test_ranges_can_be_swept_and_resumed(tmp_path):
    for written in ("1-2", "1..2"):
        sweep = {"arithmetic.depth": [written, 3]}
        nsr.Experiment.of_pipeline("arithmetic", sweep=sweep, n=3).run(tmp_path)
    assert [row["by"]["arithmetic.depth"] for row in nsr.Report(tmp_path).rows] == [3, "1-2"]


def swept(values):
    experiment = nsr.Experiment.of_pipeline("boolean", sweep={"boolean.depth": values})
    return [cell["boolean.depth"] for cell in experiment.cells()]


@pytest.mark.parametrize(
    ("values", "points"),
    [
        ("2-8:3", [2, 5, 8]),
        (["2 .. 9 : 3"], [2, 5, 8]),
        (["1-3", "4-6:2", "9"], ["1-3", 4, 6, 9]),
        (["1-3:1", "3-7:2", "7"], [1, 2, 3, 5, 7]),
        (range(2, 4), [2, 3]),
    ],
)
def test_a_range_with_a_step_is_a_point_for_each_number(values, points):
    assert swept(values) == points


@pytest.mark.parametrize(
    "written", ["8-2:3", "2-8:0", "2-8:-1", "2-8:1.5", "2-8:", f"1-{10**30}:1"]
)
def test_a_bad_step_is_refused_with_its_line(written, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        f"task: boolean\npipelines: {{a: {{}}}}\nsweep:\n  boolean.depth: '{written}'\n"
    )
    with pytest.raises(nsr.NsrError, match=rf"mine.yaml:4: .*'{written}'"):
        nsr.Experiment.load(file)
    with pytest.raises(nsr.NsrError, match=written):
        nsr.Experiment.load("depth-curve", sweep={"boolean.depth": [written]})


def test_a_file_and_its_sizes_take_steps(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        "task: boolean\npipelines: {a: {}}\nsweep: {boolean.depth: [1, 2-6:2]}\n"
        "sizes:\n  large:\n    sweep:\n      boolean.depth: 3-5:1\n"
    )
    for changes, points in [
        ({}, [1, 2, 4, 6]),
        ({"size": "large"}, [3, 4, 5]),
        ({"sweep": {"boolean.depth": ["1-9:8"]}}, [1, 9]),
    ]:
        cells = nsr.Experiment.load(file, **changes).cells()
        assert [cell["boolean.depth"] for cell in cells] == points
