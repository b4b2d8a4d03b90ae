import pytest

import nsr
from nsr.core.devkit.conformance.solver_rules import SOLVER_RULES
from nsr.core.devkit.conformance.task_rules import PARSER_RULES, TASK_RULES
from support import FIXTURES, json_lines

BROKEN = {
    "unseeded": "the same seed gives the same problems",
    "strict": "it accepts its reference answer",
    "lenient": "it rejects wrong answers",
    "forgetful": "answers can be stored",
    "tongueless": "its abilities keep the answer",
    "cramped": "answer_length fits its answers",
    "halfatree": "methods are spelt right",
    "lossy": "it reads what it writes",
    "brittle": "bad text is a ParseError",
    "misspelt": "methods are spelt right",
    "unfinished": "it loads",
    "shy": "it takes some problem",
    "boastful": "refusals are honest",
    "dropping": "one attempt for each problem",
    "mute": "one attempt for each problem",
    "sieving": "one attempt for each problem",
    "gambling": "the same seed gives the same result",
    "sorting": "attempts come in order",
    "reversing": "attempts come in order",
    "sharing": "the batch has no say",
    "overconfident": "deterministic is true only if it is",
}
SELECTORS = FIXTURES / "selectors-v1"
OPTIONS = {
    **{
        f"syllogism/{name}.checkpoint": SELECTORS / f"{name}.safetensors"
        for name in ("mlp", "rnn", "cnn", "transformer")
    },
    "openai.model": "m",
    "huggingface.model": str(FIXTURES / "chat-model"),
    "huggingface.max_tokens": 3,
}


@pytest.fixture(scope="module")
def broken():
    return nsr.Registry(FIXTURES / "broken.yaml")


@pytest.mark.slow
@pytest.mark.parametrize(
    "component", nsr.Registry().components, ids=lambda each: each.qualified_name
)
def test_every_built_in_conforms(component, server):
    name = component.qualified_name
    kb = SELECTORS / "base.txt" if f"{name}.checkpoint" in OPTIONS else None
    result = nsr.check_plugin(name, options=OPTIONS, kb=kb)
    result.raise_for_failures()
    generates_nothing = name in ("questions/questions", "questions/question")
    assert len(result.checks) >= (2 if generates_nothing else 4)


@pytest.mark.parametrize(("name", "rule"), BROKEN.items())
def test_a_broken_rule_is_found_first_and_has_a_remedy(broken, name, rule):
    result = nsr.check_plugin(name, registry=broken)
    assert result.failures[0].rule == rule
    with pytest.raises(AssertionError, match="To mend it: "):
        result.raise_for_failures()


def test_every_rule_has_its_broken_component_and_the_sound_ones_pass(broken):
    assert {rule.name for rule in (*TASK_RULES, *PARSER_RULES, *SOLVER_RULES)} < {*BROKEN.values()}
    for name in ("doubling", "doubler"):
        assert nsr.check_plugin(name, registry=broken).failures == ()


@pytest.mark.parametrize(
    ("change", "rule", "message"),
    [
        (("@nsr.hookimpl\ndef nsr_strat", "def nsr_strat"), "hooks are spelt right", "not marked"),
        (("nsr_solvers", "nsr_solver"), "it loads", "did you mean nsr_solvers"),
        (
            ("import nsr\n", "import nsr\nnsr.requires_api(7)\nnsr.Later\n"),
            "it loads",
            f"API 7, and this nsr has API {nsr.API_VERSION}",
        ),
    ],
)
def test_a_local_file_with_a_fault_in_the_whole(cli, write, change, rule, message):
    path = write("mine.py", (FIXTURES / "broken.py").read_text().replace(*change))
    result = cli(
        "plugin", "check", path, "--json", "--task", "unseeded" if "spelt" in rule else "boolean"
    )
    first = json_lines(result.stdout)[0]
    assert (first["rule"], message in first["fault"], result.exit_code) == (rule, True, 1)


def test_an_unknown_name_gets_the_nearest(cli):
    result = cli("plugin", "check", "provr")
    assert ("did you mean prover" in result.stderr, result.exit_code) == (True, 2)


def test_a_task_that_it_does_not_serve_is_no_pass():
    with pytest.raises(nsr.NsrError, match="serves the task boolean"):
        nsr.check_plugin("prover", task="boolean")


def test_a_trained_model_need_take_only_the_tasks_whose_tokens_it_has(cli, write):
    plugin = """
import nsr
from recurrent_networks import Turning

@nsr.hookimpl
def nsr_solvers():
    return [nsr.Entry("turning", "", Turning)]
"""
    result = cli("plugin", "check", path := write("mine.py", plugin))
    assert ("turning on parity" in result.stdout, result.exit_code) == (True, 0)
    assert "refuses every problem" in cli("plugin", "check", path, "--task", "boolean").stdout
