import pytest

import nsr
from nsr.plugins.neural.machines.drawing import minimize
from nsr.plugins.neural.machines.grammar import Grammar
from nsr.plugins.neural.machines.machine import NetworkMachine
from nsr.plugins.neural.machines.proof import Search
from nsr.plugins.stack_rnn import drawing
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
    set_actions(network, pops=())
    with pytest.raises(nsr.NsrError, match="not a finite machine"):
        minimize(NetworkMachine(network, shape), grammar)


def test_the_drawing_in_the_docs_is_of_the_shipped_network(capsys):
    drawing.main("boolean")
    assert capsys.readouterr().out == (ROOT / "docs/figures/learned-machine.dot").read_text()
