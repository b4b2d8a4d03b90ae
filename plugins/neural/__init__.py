"""Neural solvers for any task, and the trainer, checkpoints and device choice that they share."""

import lazy_loader

import nsr

# __init__.pyi lists the public names. They load on first use, so `nsr list` needs no torch.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    solvers = (
        ("transformer", "A decoder-only transformer", "transformer:TransformerSolver"),
        ("lstm", "An LSTM", "lstm:LstmSolver"),
        ("linear-rnn", "A linear recurrent network", "linear_rnn:LinearRnnSolver"),
        ("stack-rnn", "A network that learns to use a stack", "stack_rnn.solver:StackRnnSolver"),
    )
    return [
        nsr.Entry(name, f"{summary}, for any task that has tokens", f"{__name__}.models.{target}")
        for name, summary, target in solvers
    ]


@nsr.hookimpl
def nsr_strategies() -> list[nsr.Entry]:
    summary = "Rounds a recurrent network's state to a finite set, so that it can be proved"
    return [nsr.Entry("round-states", summary, f"{__name__}.machines.rounding:RoundStates")]
