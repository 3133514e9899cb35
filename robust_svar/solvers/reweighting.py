"""Problems that are not convex, as a run of convex ones: majorisation-minimisation (Hunter and Lange, 2004).

SCAD and MCP become weighted L1, starting from the lasso (Zou and Li, 2008). A loss becomes weighted squares,
starting from Huber's loss.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import robust_scale
from robust_svar.errors import SolverError
from robust_svar.problems import L1, Absolute, Huber, NonConvexLoss, Problem, Squared
from robust_svar.problems.penalties.concave import Tangent
from robust_svar.solvers.interface import Path, Session
from robust_svar.solvers.native.fast import Fast

_MOST_STEPS = 500
_START_TOL = 1e-4  # a robust start only has to lie in the right basin


def convex_step(problem: Problem, coef: Floats, lam: float) -> Problem:
    """The problem with a concave penalty replaced by the weighted L1 that touches it at `coef`."""
    if problem.penalty.is_convex or not problem.penalised:
        return problem
    tangent = problem.penalty.linearised(problem.over_thresholds(coef, lam))
    if isinstance(tangent, Tangent):
        return problem.replace(penalty=L1(), weights=problem.weights * tangent.slopes)
    return problem.replace(penalty=tangent)


def majoriser(problem: Problem, coef: Floats, lam: float) -> Problem:
    """The convex problem that, up to a constant, touches this one at `coef` and lies above it elsewhere."""
    step, loss = convex_step(problem, coef, lam), problem.loss
    if not isinstance(loss, NonConvexLoss):
        return step
    given, _ = loss.split_weights(problem.row_weights, problem.cell_weights)
    weights = loss.square_weights(problem.residuals(coef), given)
    weights = weights if problem.cell_weights is None else weights * problem.cell_weights
    # If every residual is on the flat, any weights touch the loss, and the smallest do no harm.
    return step.replace(loss=Squared(), cell_weights=weights if weights.any() else weights + 1e-12)


class LocalPath:
    """A session whose every answer minimises its own majoriser to `tol`. So it is a local minimum, with no gap."""

    def __init__(
        self,
        problem: Problem,
        open_convex: Callable[[Problem, float, Floats | None], Session],
        tol: float,
        start: Floats | None,
        is_native: bool,
    ) -> None:
        self.problem, self.open_convex, self.tol = problem, open_convex, tol
        first, loss = convex_step(problem, np.zeros(problem.shape), 1.0), problem.loss
        self.lam_factor = 1.0
        if isinstance(loss, NonConvexLoss):
            first = first.replace(loss=Huber(loss.huber_corner() or Huber().corner * self._noise()))
            self.lam_factor = 1 / float(loss.square_weights(np.full((9, 1), 1e-3)).max())
            tol = max(tol, _START_TOL)
        self.first = open_convex(first, tol, start)
        # The spectral gradient method is a run of penalised quadratics too, and one that keeps its Hessian.
        self.is_direct = is_native and problem.penalty.is_convex and Fast().refusal(problem) is None

    def __call__(self, lams: Floats) -> Path:
        starts = self.first(lams * self.lam_factor).coef
        found = [self._descend(lam, start) for lam, start in zip(lams[:, None], starts, strict=True)]
        path = Path.joined(found)
        return Path(lams, path.coef, path.objective, np.full(len(lams), np.nan), path.solver)

    def _descend(self, lam: Floats, coef: Floats) -> Path:
        problem = self.problem
        if self.is_direct:
            with suppress(SolverError):
                path = Fast().open(problem, self.tol, coef)(lam)
                # Its steps may overshoot, and one that lands on the flat of the loss never comes back.
                if path.objective[0] <= (1 + self.tol) * problem.objective(coef, lam[0]):
                    return path
        for _ in range(_MOST_STEPS):
            step = majoriser(problem, coef, lam[0])
            path = self.open_convex(step, self.tol, coef)(lam)
            gain = step.objective(coef, lam[0]) - path.objective[0]
            coef = path.coef[0]
            if gain <= self.tol * abs(path.objective[0]) + 1e-300:
                return replace(path, objective=np.array([problem.objective(coef, lam[0])]))
        raise SolverError(f"The weights of {problem!r} did not settle at lam={lam[0]:.6g}.")

    def _noise(self) -> float:
        """The robust scale of the residuals of least absolute deviations, or of Y if that would fit it exactly."""
        problem, coef = self.problem, np.zeros(self.problem.shape)
        if len(problem.X) > 2 * problem.shape[0]:
            plain = problem.replace(loss=Absolute(), penalty=L1())
            coef = self.open_convex(plain, 10 * _START_TOL, None)(np.zeros(1)).coef[0]
        residuals = problem.residuals(coef)[problem.weighted(np.ones(problem.Y.shape)) > 0]
        return float(np.nan_to_num(robust_scale(residuals[:, None], ties=False)[0], nan=1.0))
