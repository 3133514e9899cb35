"""The choice of a solver for a problem."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar.errors import require
from robust_svar.problems import Problem, remembering
from robust_svar.solvers.by_equation import ByEquation
from robust_svar.solvers.conic.solver import Conic
from robust_svar.solvers.interface import Solver
from robust_svar.solvers.native.fast import Fast
from robust_svar.solvers.native.hybrid import Hybrid
from robust_svar.solvers.reweighting import majoriser

AUTOMATIC = (ByEquation(), Fast(), Hybrid(), Conic("CLARABEL"), Conic("ECOS"))


class Choice(NamedTuple):
    """The solver that will run, and why."""

    solver: Solver
    reason: str


@remembering()
def choose_solver(problem: Problem, solver: str | Solver = "auto") -> Choice:
    """Resolve "auto", "numba", the name of a CVXPY solver, or a `Solver`."""
    require(isinstance(solver, str | Solver), f'solver must be "auto", a name or a Solver, not {solver!r}.')
    if not problem.is_convex:
        chosen, reason = choose_solver(majoriser(problem, np.zeros(problem.shape), 1.0), solver)
        return Choice(chosen, f"for each convex step, {reason}")
    if solver == "auto":
        refusals = []
        for each in AUTOMATIC[:-1]:
            refusals.append(refusal_of(each, problem))
            if refusals[-1] is None:
                break
        else:
            return choose_solver(problem, Conic())  # which raises, with the reason
        if len(refusals) <= AUTOMATIC.index(Fast()) + 1:
            return Choice(each, "the loss and the penalty both have a fast form")
        return Choice(each, f"the fast solvers cannot take it alone: {refusals[AUTOMATIC.index(Fast())]}")
    chosen = solver if isinstance(solver, Solver) else Fast() if solver == "numba" else Conic(solver)
    refusal = refusal_of(chosen, problem)
    require(refusal is None, f"Solver {chosen.name} cannot take this problem: {refusal}.")
    return Choice(chosen, "it was asked for")


def refusal_of(solver: Solver, problem: Problem) -> str | None:
    """Why the solver cannot take the problem, or None if it can."""
    if problem.cell_weights is not None and not solver.takes_cell_weights:
        return "it takes no cell weights"
    return solver.refusal(problem)
