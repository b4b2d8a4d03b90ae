"""A hypothesis follows if its contradictory cannot be true together with the premises."""

from collections.abc import Sequence
from random import Random

import z3
from pydantic import Field

import nsr
from nsr.plugins.syllogism import Proposition, Query, Selection


class Z3Solver(nsr.SimpleSolver):
    class Options(nsr.Options):
        premises: int = Field(default=300, ge=0, description="The most that it takes")

    deterministic = True

    def refusal(self, problem: Query) -> nsr.Refusal | None:
        if len(problem.premises) > self.options.premises:
            return nsr.Refusal("size", f"it has more than {self.options.premises} premises")
        return None

    def answer(self, problem: Query, rng: Random) -> Selection:
        # A context of its own, or earlier problems would sway which core is found.
        solver = z3.Solver(ctx=z3.Context())
        solver.set("core.minimize", True)
        solver.from_string(_script([problem.hypothesis.contradictory, *problem.premises]))
        switches = [z3.Bool(f"on{n}", solver.ctx) for n in range(len(problem.premises) + 1)]
        solver.add(switches[0])
        if solver.check(*switches[1:]) == z3.sat:
            return Selection(False)
        return Selection(True, tuple(int(str(each)[2:]) for each in solver.unsat_core()))


def _script(claims: Sequence[Proposition]) -> str:
    """Give each term a bit for each individual. There is one a term, and one an I or O claim."""
    terms = {term: f"t{n}" for n, term in enumerate({t: 0 for each in claims for t in each[1:]})}
    witnesses = [n for n, claim in enumerate(claims) if claim.quantifier in "IO"]
    size = len(terms) + len(witnesses)

    def has(members: str, individual: int) -> str:
        return f"(= ((_ extract {individual} {individual}) {members}) #b1)"

    lines = [f"(declare-const {name} (_ BitVec {size}))" for name in terms.values()]
    lines += [f"(assert {has(name, n)})" for n, name in enumerate(terms.values())]
    for n, (quantifier, subject, predicate) in enumerate(claims):
        other = f"(bvnot {terms[predicate]})" if quantifier in "AO" else terms[predicate]
        overlap = f"(bvand {terms[subject]} {other})"
        if n in witnesses:
            meaning = has(overlap, len(terms) + witnesses.index(n))
        else:
            meaning = f"(= {overlap} (_ bv0 {size}))"
        lines.append(f"(declare-const on{n} Bool) (assert (=> on{n} {meaning}))")
    return "\n".join(lines)
