"""Syllogistic premise selection: the task, its parsers, a complete prover and networks.

A solver gets a ``Query``, whose premises and hypothesis are ``Proposition``s, and answers with a
``Selection``.
"""

import lazy_loader

import nsr

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    summary = "Pick the premises from which a hypothesis follows; no term is empty"
    return [nsr.Entry("syllogism", summary, f"{__name__}.task:SyllogismTask")]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    parsers = (
        ("mixed", "English and the paper's notation, in any mixture", "MixedParser"),
        ("english", "Sentences such as 'Some pets are not reptiles'", "EnglishParser"),
        ("notation", "The syllogism paper's Aab, or A(cats, animals)", "NotationParser"),
    )
    return [
        nsr.Entry(name, summary, f"{__name__}.language.parsers:{target}", tasks=["syllogism"])
        for name, summary, target in parsers
    ]


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    solvers = (
        ("prover", "A sound and complete prover that uses the fewest premises", "prover:Prover"),
        ("gnn", "A graph network for bases it never saw; it comes trained", "gnn.solver:GnnSolver"),
        ("mlp", "The syllogism paper's perceptron", "networks.solvers:MlpSolver"),
        ("rnn", "The syllogism paper's recurrent network", "networks.solvers:RnnSolver"),
        ("cnn", "The syllogism paper's convolutional network", "networks.solvers:CnnSolver"),
        ("transformer", "The syllogism paper's encoder", "networks.solvers:EncoderSolver"),
    )
    return [
        nsr.Entry(name, summary, f"{__name__}.solvers.{target}", tasks=["syllogism"])
        for name, summary, target in solvers
    ]


@nsr.hookimpl
def nsr_strategies() -> list[nsr.Entry]:
    summary = "With no proof, deny the hypothesis and ask for each premise's denial"
    target = f"{__name__}.solvers.contrapose:Contrapose"
    return [nsr.Entry("contrapose", summary, target, tasks=["syllogism"])]
