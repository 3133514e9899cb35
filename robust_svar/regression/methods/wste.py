"""The weighted self-tuning estimator (WSTE).

It is reconstructed from Lee, Park and Kim, On confidence intervals of robust regression estimators.
"""

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import SolverError
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.core.starts import partition_fits, spreads

_TOLERANCE = 1e-9  # on the change in any weight
_MOST_STEPS = 2000


@dataclass(frozen=True)
class SelfTunedFit:
    """`tuning` is lambda for every row; the coefficients are least squares with it on the `inliers`."""

    coefs: Floats
    inliers: Mask
    tuning: Floats

    @property
    def weights(self) -> Floats:
        return self.tuning * self.inliers


def wste(sample: ScaledRows, cutoff: float) -> SelfTunedFit:
    """One pass on all rows, then a fresh pass on those with |r| < cutoff * s."""
    first = _one_pass(sample, np.ones(sample.n, dtype=bool), cutoff)
    return _one_pass(sample, sample.within(first.coefs, cutoff), cutoff)


def _one_pass(sample: ScaledRows, considered: Mask, cutoff: float) -> SelfTunedFit:
    part = sample.take(considered)
    coefs, usable = partition_fits(part, np.arange(1, part.q))
    if usable.any():
        coefs = coefs[usable]
    best = coefs[np.argmin(spreads(part, coefs, cutoff))]
    inliers = considered.copy()
    inliers[considered] = part.within(best, cutoff)
    return _self_tune(sample, inliers, best)


def _self_tune(sample: ScaledRows, inliers: Mask, coefs: Floats) -> SelfTunedFit:
    """Solve sum of lambda_i r_i x_i = 0 over the inliers by reweighted least squares."""
    part = sample.take(inliers)
    y, residuals = part.rows[:, -1], part.residuals(part.fit(np.ones(part.n)))
    if np.abs(residuals).max() < sample.resolution:
        return SelfTunedFit(sample.fit(inliers), inliers, np.ones(sample.n))
    strength = part.n ** (residuals @ residuals / (part.n * y.var()))  # n1^(1 - R²)
    previous: Floats = np.zeros(part.n)
    last_change = np.inf
    for _ in range(_MOST_STEPS):
        squares = part.residuals(coefs) ** 2
        weights = _tuning(squares, squares, strength)
        change = np.abs(weights - previous).max()
        # Rounding error bounds how still the weights can get, when noise is tiny or columns nearly collinear.
        if change < _TOLERANCE + sample.resolution / np.sqrt(squares.mean()) or last_change <= change < 1e-4:
            return SelfTunedFit(coefs, inliers, _tuning(sample.residuals(coefs) ** 2, squares, strength))
        coefs, previous, last_change = part.fit(weights), weights, change
    raise SolverError("WSTE's weights did not settle. Use method='auto'.")


def _tuning(squares: Floats, inlier_squares: Floats, strength: float) -> Floats:
    """lambda_i = 1 / (1 + strength * S_i / sum of the inliers' S), with S_i = sum_j max(r_i² - r_j², 0)."""
    ordered = np.sort(inlier_squares)
    sums = np.concatenate([[0.0], np.cumsum(ordered)])
    total = ordered @ np.arange(1 - len(ordered), len(ordered), 2)
    if total <= 1e-12 * len(ordered) * sums[-1]:  # the inliers' residuals are all the same size
        return np.ones(len(squares))
    order, excess = np.argsort(squares), np.empty(len(squares))
    rising = squares[order]  # looking them up in any other order would miss the cache on every row
    below = np.searchsorted(ordered, rising)
    excess[order] = below * rising - sums[below]
    return 1 / (1 + strength * excess / total)
