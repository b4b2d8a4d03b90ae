"""The Chomsky hierarchy suite, state tracking, and the parser and solver of any ``SequenceTask``.

The suite is that of Delétang and others (arXiv 2207.02098). Its 15th task is ``arithmetic``.
"""

import nsr

_TASKS = {
    "regular": {
        "parity": "Is the number of 1s odd?",
        "even-pairs": "Do the first and the last bit differ?",
        "cycle-navigation": "Where do steps on a cycle of 5 end?",
        "flat-arithmetic": "Evaluate +, - and * modulo 5, without brackets",
        "permutations": "Multiply elements of S3, A5 or S5, to test state tracking",
    },
    "context_free": {
        "solve-equation": "Find x in a nested sum modulo 5",
        "reverse": "Reverse bits",
        "stack-manipulation": "Apply pushes and pops to a stack",
    },
    "context_sensitive": {
        "duplicate": "Write bits twice",
        "missing-duplicate": "Find the hidden bit of a string written twice",
        "odds-first": "Write every second bit, and then the others",
        "binary-addition": "Add two binary numbers",
        "binary-multiplication": "Multiply two binary numbers",
        "square-root": "Take a binary number's square root",
        "bucket-sort": "Sort the digits 0 to 4",
    },
}


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    return [
        nsr.Entry(name, summary, f"{__name__}.{level}:{name.title().replace('-', '')}")
        for level, tasks in _TASKS.items()
        for name, summary in tasks.items()
    ]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    return [nsr.Entry("symbols", "A string of a SequenceTask's own symbols", "nsr:SequenceParser")]


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    summary = "Applies a SequenceTask's own definition; always right"
    return [nsr.Entry("exact", summary, f"{__name__}.exact:Exact")]
