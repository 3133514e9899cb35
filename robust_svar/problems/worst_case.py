"""The lasso as protection against errors in the regressors (Xu, Caramanis and Mannor, 2008)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require
from robust_svar.problems.losses.standard import Norm
from robust_svar.problems.problem import Problem


@dataclass(frozen=True, eq=False)
class WorstCase:
    """The change to X that does most harm.

    Attributes:
        perturbation: D, of X's shape. Its column i has norm at most radii[i].
        residual_norm: ‖y - (X + D) b‖, computed from D.
        bound: ‖y - X b‖ + sum of radii·|b|, which no allowed D exceeds. The two are equal.
    """

    perturbation: Floats
    residual_norm: float
    bound: float


def worst_case(X: Any, y: Any, coef: Any, radii: Any) -> WorstCase:
    """The D that maximises ‖y - (X + D) coef‖ while each column's norm stays within its radius.

    Column i is -radii[i]·sign(coef[i]) times the unit residual. `y` is one response; for a VAR, pass one
    equation or the vectorised regression. `radii` is one number, or one for each column.
    """
    require(np.all(np.isfinite(radii) & (np.asarray(radii) >= 0)), "radii must be finite and not negative.")
    problem = Problem(X, y, loss=Norm())
    columns, responses = problem.shape
    require(responses == 1, f"y has {responses} columns. Pass one equation, or the vectorised regression.")
    b = np.asarray(coef, dtype=float).ravel()
    require(len(b) == columns and np.isfinite(b).all(), f"coef must hold {columns} finite numbers.")
    require(np.size(radii) in (1, columns), f"radii must be one number or {columns}, not {np.size(radii)}.")
    radius = np.broadcast_to(np.ravel(radii), columns)
    residual = problem.residuals(b[:, None])[:, 0]
    direction = residual if residual.any() else np.ones(len(residual))  # at an exact fit, any will do
    perturbation = -np.outer(direction / np.linalg.norm(direction), radius * np.sign(b))
    reached = np.linalg.norm(problem.Y[:, 0] - (problem.X + perturbation) @ b)
    return WorstCase(perturbation, float(reached), problem.replace(weights=radius).objective(b, 1.0))
