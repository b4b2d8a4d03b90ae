"""The task ``arithmetic``, and the parser and symbolic solver that every ``TreeTask`` has."""

import nsr


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    summary = "Evaluate nested +, - and * modulo 5"
    return [nsr.Entry("arithmetic", summary, f"{__name__}.arithmetic:ArithmeticTask")]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    return [nsr.Entry("expression", "The notation of a TreeTask's own operators", "nsr:TreeParser")]


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    summary = "Applies a TreeTask's own operators; always right"
    return [nsr.Entry("evaluator", summary, f"{__name__}.evaluator:Evaluator")]
