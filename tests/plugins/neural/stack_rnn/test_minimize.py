import pytest

import nsr
from nsr.plugins.neural.machines.drawing import minimize
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.proof import Search
from nsr.plugins.neural.models.stack_rnn.network import NetworkMachine
from stack_machines import network_of, right_table, set_actions
from support import ROOT


@pytest.fixture
def grammar():
    return Grammar(nsr.compose("boolean").task.grammar())


def test_a_needless_counter_is_merged_away_and_the_answers_stay(grammar):
    table = minimize(NetworkMachine(*network_of(right_table(deepest=2))), grammar)
    search = Search(table, grammar)
    pairs = {(each.answer, str(grammar.values[each.value])) for each in search.outcomes(10**6)}
    assert (pairs, search.is_complete) == ({(0, "false"), (1, "true")}, True)
    assert len(table.states) == len(
        minimize(NetworkMachine(*network_of(right_table())), grammar).states
    )


def test_a_stack_that_does_not_pair_up_is_refused(grammar):
    network, shape = network_of(right_table())
    set_actions(network, pushes=("(", "~"))
    with pytest.raises(nsr.NsrError, match="not a finite machine"):
        minimize(NetworkMachine(network, shape), grammar)


def test_the_drawing_in_the_docs_is_of_the_shipped_network(cli, tmp_path):
    command = ("certify", "--task", "boolean", "--solver", "stack-rnn", "--draw", tmp_path / "m")
    assert [cli(*command).exit_code for _ in range(2)] == [0, 0]
    assert (tmp_path / "m").read_text() == (ROOT / "docs/figures/learned-machine.dot").read_text()


@pytest.mark.parametrize(
    ("solver", "name", "message"),
    [("stack-rnn", "mine.dot", "replaces only files"), ("exact", "new.dot", "finite machine")],
)
def test_a_drawing_that_cannot_be_made_is_refused(cli, write, solver, name, message):
    mine = write("mine.dot", "mine")
    result = cli("certify", "--task", "boolean", "--solver", solver, "--draw", mine.with_name(name))
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [each.read_text() for each in mine.parent.iterdir()] == ["mine"]
