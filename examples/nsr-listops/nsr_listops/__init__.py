"""ListOps (Nangia and Bowman, 2018): nested operations on lists of digits."""

import nsr

nsr.requires_api(1)


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    summary = "Evaluate nested MAX, MIN, MED and SM (sum modulo 10) over digits"
    return [nsr.Entry("listops", summary, f"{__name__}.task:ListOps")]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    summary = "As in [MAX 2 [MIN 4 7 ] 0 ]; round brackets are ignored"
    return [nsr.Entry("brackets", summary, f"{__name__}.parser:Brackets", tasks=["listops"])]
