"""Neural solvers for any task, and the trainer, checkpoints and device choice that they share."""

import nsr


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    summary = "A trainable decoder-only transformer, for any task that has tokens"
    return [nsr.Entry("transformer", summary, f"{__name__}.transformer:TransformerSolver")]
