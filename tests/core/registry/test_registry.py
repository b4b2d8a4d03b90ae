import pytest

import nsr
from support import FIXTURES


def test_a_version_1_file_opens_whole():
    registry = nsr.Registry(FIXTURES / "registry-v1.yaml")
    (record,) = nsr.compose(pipeline="noisy", registry=registry).solve("[1 [2 2]]")
    assert (record.answer, record.calls) == (2, 6)
    assert nsr.compose("boolean", registry=registry).solver.trusted_height == 1


def test_later_layers_win(write):
    first = write("a.yaml", "options: {boolean: {depth: 2}}")
    second = write(
        "b.yaml",
        "tasks: {boolean: {options: {boolean: {depth: 3}}}}\n"
        "pipelines: {mine: {task: boolean, options: {boolean: {depth: 4}}}}",
    )
    both = nsr.Registry(first, second)

    def depth(*task, **parts):
        return nsr.compose(*task, **parts).task.options.depth

    assert depth("boolean", registry=nsr.Registry(first)) == 2
    assert depth("boolean", registry=both) == 3
    assert depth(pipeline="mine", registry=both) == 4
    assert depth(pipeline="mine", registry=both, options={"boolean.depth": "5"}) == 5


def test_defaults_for_training_do_not_disturb_solving(write):
    registry = nsr.Registry(write("r.yaml", "options: {transformer: {layers: 2}}"))
    assert nsr.compose("boolean", solver="transformer", registry=registry).solve("1")[0].calls == 1
    (shown,) = registry.show("neural/transformer")
    assert [each["default"] for each in shown["options"] if each["name"] == "layers"] == [2]


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    ["", "# nothing\n", "\ufeffversion: 1\r\noptions:\r\n  # boolean: {depth: 2}\r\n"],
)
def test_an_empty_file_changes_nothing(write, content):
    assert nsr.Registry(write("r.yaml", content)).list() == nsr.Registry().list()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version: 1\nplugin: {}", r"r.yaml:2: plugin: unknown key; did you mean plugins"),
        (
            "pipelines:\n  a:\n    task: boolean\n    strategy: [x]",
            r":4: .*did you mean strategies",
        ),
        ("pipelines:\n  a:\n    solver: stack", r":2: pipelines.a.task: Field required"),
        ("options:\n  boolean: 3", r":2: options.boolean: expected indented"),
        ("options:\n  a: {}\n  a: {}", r":3: 'a' appears twice"),
        ("options:\n\ta: 1", r":2: found character"),
        ("- a list", r":1: expected indented"),
        ("version: 2", "has version 2; this nsr reads 1"),
        ("options: !!python/object/apply:print []", "could not determine a constructor"),
        ("version: 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(write, content, message):
    with pytest.raises(nsr.NsrError, match=message):
        nsr.Registry(write("r.yaml", content))


def test_defaults_for_an_unknown_component_get_a_warning(write, caplog):
    nsr.Registry(write("r.yaml", "options: {majority_vote: {votes: 3}}"))
    assert "did you mean majority-vote?" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("{dept: 3}", r"unknown option boolean.dept \(in .*r.yaml\); did you mean depth"),
        ("{depth: yes}", r"boolean.depth \(in .*r.yaml\) cannot be True: expected a number"),
    ],
)
def test_a_bad_option_names_its_file(write, options, message):
    registry = nsr.Registry(write("r.yaml", f"options: {{boolean: {options}}}"))
    with pytest.raises(nsr.NsrError, match=message):
        nsr.compose("boolean", registry=registry)


def test_a_name_from_a_plugin_that_is_not_there_asks_for_the_plugin():
    with pytest.raises(nsr.NsrError, match="install the plugin mine, or give its file"):
        nsr.Registry().find("solver", "mine/network")
