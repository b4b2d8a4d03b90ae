"""A premise selector on the Z3 solver."""

import nsr

nsr.requires_api(1)


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    # Named by a string, so that listing the plugins does not import Z3.
    summary = "Selects premises as a minimal unsatisfiable core"
    return [nsr.Entry("z3", summary, f"{__name__}.solver:Z3Solver", tasks=["syllogism"])]
