"""Follows a grid of `lam`, starting each solve from the line through the last two."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import by_type, kernel
from robust_svar.solvers.native.outer.halpern_admm import HalpernADMM, solve_halpern_admm
from robust_svar.solvers.native.outer.least_squares import LeastSquares, solve_least_squares
from robust_svar.solvers.native.outer.spectral_gradient import SpectralGradient, solve_spectral_gradient
from robust_svar.solvers.native.quadratic import Quadratic, assign, combine
from robust_svar.solvers.native.stopping import Stopping, allowed_gap

_solve = by_type(
    {
        LeastSquares: solve_least_squares,
        SpectralGradient: solve_spectral_gradient,
        HalpernADMM: solve_halpern_admm,
    }
)


class Trail(NamedTuple):
    """The last two solutions, newest first, and their `lam` (NaN where there is none yet)."""

    coef: Floats
    lams: Floats


@kernel
def follow(
    method: Any,
    quadratic: Quadratic,
    penalty: Any,
    stopping: Stopping,
    trail: Trail,
    lams: Floats,
    coef: Floats,
    results: Floats,
) -> int:
    """Fill `coef`, and `results` with the objective and the relative gap. Returns how many converged."""
    for at in range(len(lams)):
        trend = (lams[at] - trail.lams[0]) / (trail.lams[0] - trail.lams[1])
        trend = trend if 0 < trend < 1.5 else 0.0
        combine(coef[at], 1 + trend, trail.coef[0], -trend, trail.coef[1])
        # Never exactly zero, so that the infinite weights of closed entries stay infinite.
        objective, gap = _solve(method, quadratic, penalty, max(lams[at], 1e-200), coef[at], trend, stopping)
        if not gap <= allowed_gap(stopping, objective):
            return at
        results[at, 0], results[at, 1] = objective, gap / max(np.abs(objective), stopping.floor)
        assign(trail.coef[1], trail.coef[0])
        assign(trail.coef[0], coef[at])
        trail.lams[1], trail.lams[0] = trail.lams[0], lams[at]
    return len(lams)
