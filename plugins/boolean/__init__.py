"""Boolean expressions: the task, its parser and the stack oracle.

``Formula`` is public: it is both the problem that a Boolean solver gets and the answer it gives.
"""

import nsr
from nsr.plugins.boolean.formula import Formula

__all__ = ["Formula"]


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    summary = "Evaluate nested Boolean expressions"
    return [nsr.Entry("boolean", summary, f"{__name__}.task:BooleanTask")]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    summary = "Infix notation in symbols, words or Unicode"
    return [nsr.Entry("infix", summary, f"{__name__}.parser:InfixParser", tasks=["boolean"])]


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    summary = "A stack-augmented network with closed-form weights, right on any input"
    return [nsr.Entry("stack", summary, f"{__name__}.stack:StackSolver", tasks=["boolean"])]
