"""Boolean expressions: the task, its parsers and its own solvers.

``Formula`` is public: it is both the problem that a Boolean solver gets and the answer it gives.
"""

import lazy_loader

import nsr

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    summary = "Evaluate and simplify nested Boolean expressions"
    return [nsr.Entry("boolean", summary, f"{__name__}.task:BooleanTask")]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    parsers = (
        ("infix", "Infix notation in symbols, words, Unicode or LaTeX", "parser:InfixParser"),
        ("code", "Conditions from C, Java, JavaScript and Python", "code.parser:CodeParser"),
        ("algebra", "AB' + C, and minterm lists with don't-cares", "algebra.parser:AlgebraParser"),
    )
    return [
        nsr.Entry(name, summary, f"{__name__}.language.{target}", tasks=["boolean"])
        for name, summary, target in parsers
    ]


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    solvers = (
        ("exact", "Shortest formulas, proved so for up to 4 variables", "exact:ExactSolver"),
        ("rewriter", "A network that writes shortest formulas", "rewriter.solver:RewriterSolver"),
        ("stack", "A network with a stack, right on any closed expression", "stack:StackSolver"),
        ("sympy", "simplify_logic, the depth paper's baseline", "sympy_solver:SympySolver"),
    )
    return [
        nsr.Entry(name, summary, f"{__name__}.solvers.{target}", tasks=["boolean"])
        for name, summary, target in solvers
    ]
