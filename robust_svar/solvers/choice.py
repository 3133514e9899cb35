"""The automatic choice of a solver, and the entry points `solve_path` and `solve`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.errors import InputError, SolverError, require
from robust_svar.problems import Problem
from robust_svar.problems.concave import Concave
from robust_svar.solvers.conic import Conic
from robust_svar.solvers.interface import Path, Session, Solution, Solver


class Choice(NamedTuple):
    """The solver that will run, and why."""

    solver: Solver
    reason: str


def choose_solver(problem: Problem, solver: str | Solver = "auto") -> Choice:
    if solver == "auto":
        return Choice(Conic(), "it takes any problem")
    chosen = Conic(solver) if isinstance(solver, str) else solver
    refusal = chosen.refusal(problem)
    require(refusal is None, f"Solver {chosen.name} cannot take this problem: {refusal}.")
    return Choice(chosen, "it was asked for")


def solve_path(problem: Problem, lams: Any, solver: str | Solver = "auto", tol: float = 1e-6) -> Path:
    grid = np.atleast_1d(np.asarray(lams, dtype=float))
    return choose_solver(problem, solver).solver.open(problem, tol)(grid)


def solve(problem: Problem, lam: float = 0.0, solver: str | Solver = "auto", tol: float = 1e-6) -> Solution:
    return solve_path(problem, [lam], solver, tol)[0]
