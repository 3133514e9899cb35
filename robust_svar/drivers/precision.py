"""A sparse precision matrix, by the graphical lasso (Friedman, Hastie and Tibshirani, 2008)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError, ignoring_warnings, require_between

_GAP = 1e-5  # of the duality gap, a series
_INNER_TOL = 1e-8  # the outer iterations stall above their gap unless each column's lasso is much closer


@dataclass(frozen=True)
class GraphicalLasso:
    """minimise over P:  trace(C P) - log det P + alpha·(sum of |P| off the diagonal).

    C is the residuals' correlation matrix. A zero in P says that two series' innovations are uncorrelated given
    the others'. By default `alpha` is sqrt(log(k) / rows), about the largest correlation that chance gives.
    """

    alpha: float | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None:
            require_between(self.alpha, "GraphicalLasso's alpha", 0, 1)

    def precision(self, sigma: Floats, rows: float) -> Floats:
        """The sparse estimate of sigma's inverse, in sigma's units."""
        from sklearn.covariance import graphical_lasso

        k, deviations = len(sigma), np.sqrt(sigma.diagonal())
        alpha = np.sqrt(np.log(k) / max(rows, 1.0)) if self.alpha is None else self.alpha
        if not alpha or k == 1:
            return np.linalg.inv(sigma)
        units = np.outer(deviations, deviations)
        try:
            # The gap is checked below. Its inner lassos also warn, of a closeness that they need not reach.
            with ignoring_warnings("Objective did not converge|graphical_lasso: did not converge"):
                _, precision, costs = graphical_lasso(
                    sigma / units, alpha, tol=_GAP * k, enet_tol=_INNER_TOL, max_iter=500, return_costs=True
                )
            if abs(costs[-1][1]) <= _GAP * k:
                return precision / units
        except FloatingPointError:
            pass
        raise SolverError(f"The graphical lasso did not converge at alpha={alpha:.3g}. Use a larger alpha.")
