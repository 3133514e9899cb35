"""Each row's residual and its distance in X: the outlier map of Rousseeuw and van Zomeren (1990)."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from robust_svar._base.arrays import Floats
from robust_svar.errors import ignoring_warnings
from robust_svar.regression.core.sample import ScaledRows

if TYPE_CHECKING:
    from robust_svar.regression.robust import RobustRegression


def row_table(fit: "RobustRegression") -> pd.DataFrame:
    """What `RobustRegression.diagnostics` returns."""
    distance, limit = robust_distances(fit.X_, fit.seed)
    fitted, noise = fit.y_ - fit.residuals_, fit.noise_
    deviation: Floats | float = fit.scale_ or fit.inference_.sigma
    if noise and noise.factors:
        deviation = noise.deviation(fit.X_, fitted)
    columns = {
        "fitted": fitted,
        "residual": fit.residuals_,
        "standardised": fit.residuals_ / deviation,
        "distance": distance,
        "leverage": distance > limit,
        "weight": fit.weights_,
        "outlier": fit.outliers_,
        "suspect": fit.suspects_,
    }
    table = pd.DataFrame(columns, index=fit.index_)
    table.attrs["distance_limit"] = limit
    return table


def robust_distances(X: Floats, seed: int) -> tuple[Floats, float]:
    """Mahalanobis distances under the minimum covariance determinant, and their 97.5% point for normal rows.

    Dummies and other columns that are mostly ties are left out: the bulk has no spread in them.
    """
    from sklearn.covariance import MinCovDet

    sample = ScaledRows.standardise(X, X[:, 0])
    some = sample.at_most(max(500, 10 * sample.q), seed).rows
    columns = [j for j in range(1, sample.q) if sample.continuous[j] and len(np.unique(some[:, j])) > 2]
    if not columns:
        return np.zeros(len(X)), np.inf
    # It warns of rounding in its own search, and of collinear halves, neither of which matters here.
    with ignoring_warnings("Determinant has increased|The covariance matrix associated"):
        bulk = MinCovDet(random_state=seed).fit(some[:, columns])
    return np.sqrt(bulk.mahalanobis(sample.rows[:, columns])), float(
        special.chdtri(len(columns), 0.025) ** 0.5
    )
