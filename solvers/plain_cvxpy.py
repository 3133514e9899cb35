"""The problem written straight in CVXPY, compiled once for a path."""

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.problems import (
    L1,
    Absolute,
    GroupLasso,
    HLag,
    Huber,
    LagGroup,
    OwnOther,
    Problem,
    Quantile,
    SeriesGroup,
    Squared,
)
from solvers.peer import Peer, Run
from solvers.stacking import fewest_rows

_STOPPING_RULES = {
    "ECOS": ("abstol", "reltol", "feastol"),
    "CLARABEL": ("tol_gap_abs", "tol_gap_rel", "tol_feas"),
}
_OPTIONS = {
    "ECOS": {},
    "CLARABEL": {"direct_solve_method": "qdldl"},
}  # its default is slower here, and threaded


@dataclass(frozen=True)
class PlainCvxpy(Peer):
    """`backend` is "ECOS" or "CLARABEL". The seconds are the backend's own, without CVXPY's."""

    backend: str = "ECOS"
    package = "cvxpy"
    losses = (Squared, Huber, Absolute, Quantile)
    penalties = (L1, GroupLasso, LagGroup, OwnOther, SeriesGroup, HLag)
    settings = tuple(np.logspace(-3, -8, 6))
    warm_starts = False

    @property
    def name(self) -> str:
        return f"CVXPY, {self.backend}"

    def run(self, problem: Problem, lams: Floats, tolerance: float) -> Run:
        import cvxpy as cp

        X, Y = fewest_rows(problem)
        coef, whitened, lam = (
            cp.Variable(problem.shape),
            cp.Variable(problem.shape),
            cp.Parameter(nonneg=True),
        )
        # A variable for B W makes the constraint matrix k times sparser than (Y - X B) W would.
        residuals = Y @ problem.W - X @ whitened
        loss = cp.sum_squares(residuals) if problem.loss.is_quadratic else problem.loss.summed(residuals)
        penalty = problem.penalty.expression(coef[: problem.penalised], problem.weights)
        programme = cp.Problem(cp.Minimize(loss + lam * penalty), [whitened == coef @ problem.W])
        options = dict.fromkeys(_STOPPING_RULES[self.backend], tolerance) | _OPTIONS[self.backend]
        path, seconds = [], 0.0
        for lam.value in lams:
            programme.solve(solver=self.backend, **options)
            if programme.status != "optimal":
                raise SolverError(f"{self.name} stopped at lam={lam.value:.6g} as {programme.status}.")
            seconds += programme.solver_stats.solve_time + (programme.solver_stats.setup_time or 0.0)
            path.append(coef.value)
        return Run(np.array(path), seconds)
