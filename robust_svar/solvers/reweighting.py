"""SCAD and MCP, by a run of weighted L1 problems that starts from the lasso."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.problems import L1, Problem
from robust_svar.problems.penalties.base import Sum, parts_of
from robust_svar.problems.penalties.concave import Concave, Tangent
from robust_svar.solvers.interface import Path, Session


def is_concave(problem: Problem) -> bool:
    return any(isinstance(part, Concave) for _, part in parts_of(problem.penalty))


def convex_step(problem: Problem, coef: Floats, lam: float) -> Problem:
    """The weighted L1 problem that touches a concave one at `coef`. A convex problem is its own.

    An entry's threshold is lam·weight over the loss's curvature in that entry.
    """
    if not is_concave(problem):
        return problem
    residuals = problem.residuals(coef)
    curvature = np.vdot(problem.loss.slope(residuals), residuals) / (np.vdot(residuals, residuals) or 1.0)
    hessian = curvature * problem.entry_sizes
    size = np.abs(coef[: problem.penalised]) * hessian / np.maximum(lam * problem.weights, 1e-200)
    if isinstance(problem.penalty, Concave):
        return problem.replace(penalty=L1(), weights=problem.weights * problem.penalty.relative_slope(size))
    parts = [
        (factor, Tangent(part.relative_slope(size / (factor or 1.0))) if isinstance(part, Concave) else part)
        for factor, part in parts_of(problem.penalty)
    ]
    return problem.replace(penalty=Sum(tuple(parts)))


def reweighted(
    problem: Problem, open_step: Callable[[Problem, Floats | None], Session], tol: float, start: Floats | None
) -> Session:
    """Each answer minimises its own convex step to `tol`; the objective and gap reported are that step's."""
    lasso = open_step(convex_step(problem, np.zeros(problem.shape), 1.0), start)

    def settle(lam: Floats) -> Path:
        coef = lasso(lam).coef[0]
        for _ in range(500):
            step = convex_step(problem, coef, lam[0])
            path = open_step(step, coef)(lam)
            if step.objective(coef, lam[0]) - path.objective[0] <= tol * abs(path.objective[0]) + 1e-300:
                return path
            coef = path.coef[0]
        raise SolverError(f"The weights of {problem.penalty!r} did not settle at lam={lam[0]:.6g}.")

    return lambda lams: Path.joined([settle(lam) for lam in lams[:, None]])
