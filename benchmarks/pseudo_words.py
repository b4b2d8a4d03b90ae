"""Score a solver on the English bases of Bertolazzi and others (meta-learning-logic).

Usage: python benchmarks/pseudo_words.py FOLDER [SOLVER]
"""

import itertools
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import nsr
from nsr.plugins.syllogism import Proposition, Query


def every_hypothesis(known: Query) -> Iterator[nsr.Item]:
    terms = dict.fromkeys(term for premise in known.premises for term in premise[1:])
    for quantifier, pair in itertools.product("AEIO", itertools.permutations(terms, 2)):
        hypothesis = Proposition(quantifier, *pair)
        yield nsr.Item(hypothesis.english, problem=replace(known, hypothesis=hypothesis))


def main(folder: str, solver: str = "gnn") -> None:
    bases = json.loads(Path(folder, "error_analysis_test.json").read_bytes())
    replies = json.loads(Path(folder, "o3-mini_api_meta_core_normal.json").read_bytes())
    pipeline = nsr.compose("syllogism", solver=solver)
    rows = (row for kind in replies.values() for rows in kind.values() for row in rows.items())
    missed = [f"{'. '.join(bases[row['kb_id']]['KB'])}. Therefore {h}" for h, row in rows]
    summary = nsr.Summary(pipeline.stream(missed))
    print(f"those that o3-mini got wrong: {summary.correct:,} of {summary.total:,}")

    summaries = {True: nsr.Summary(), False: nsr.Summary()}
    for base in bases.values():
        known = pipeline.parser.parse(f"{'. '.join(base['KB'])}. Therefore {base['KB'][0]}")
        for record in pipeline.stream(every_hypothesis(known)):
            summaries[record.expected["follows"]].add(record)
    for valid, each in summaries.items():
        print(f"{'valid' if valid else 'invalid'}: {each.correct:,} of {each.total:,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
