"""Estimates of every coefficient that are normal around the truth, whatever the penalty did.

A coefficient is estimated from the part of its regressor that the free regressors do not explain, as in the
debiased lasso of Zhang and Zhang (2014). With ample rows all are free, and that is least squares. With few, each
of the others is estimated as if it alone joined the free ones.
"""

from __future__ import annotations

from itertools import islice, product
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.var.analysis.inference.equations import Equations
from robust_svar.var.analysis.propagation import growth_rate, moving_average

_JITTER = 1e-14  # of the Gram matrix's diagonal: collinear regressors then show as unidentified
_MEMORY = 100  # the most rows over which an innovation's effect on later regressors is followed
_BLOCK = 48  # rows of the hat matrix's band that one matrix product gives
_CACHED_ROWS = 4000


class Estimates(NamedTuple):
    """One equation's estimates, whose errors are about influence'·innovations.

    Attributes:
        coef: (m,); NaN where a coefficient was not asked for, or the data cannot identify it.
        influence: (n, m), scaled like the residuals by the root of each row's weight.
        residuals: (n,), from least squares on the free regressors; zero in rows that are not used.
        noise: (n,), each row's innovation for a sandwich variance.
        df_resid: the rows used, less the free regressors.
    """

    coef: Floats
    influence: Floats
    residuals: Floats
    noise: Floats
    df_resid: float


class _Projection(NamedTuple):
    """What equations with the same weights and regressors share.

    Attributes:
        X: the weighted free regressors; `hat` is X·`inverse`, and `inverse` that of their Gram matrix.
        slopes: of each added regressor on the free ones; `lengths` is what they leave of its sum of squares.
        overlaps: [h] is the sum of the hat matrix's diagonal h + 1 places off the main one.
    """

    key: tuple[bytes, ...]
    X: Floats
    inverse: Floats
    hat: Floats
    slopes: Floats
    lengths: Floats
    influence: Floats
    identified: Mask
    leverage: Floats
    overlaps: Floats


class Debiaser:
    """Debiases one equation at a time, since each has its own known rows and weights.

    Args:
        allowed: (m,), the regressors that may be estimated.
        robust: whether to allow for changing volatility, and take off least squares' dynamic bias.
    """

    def __init__(self, equations: Equations, allowed: Mask, robust: bool = True) -> None:
        self.equations, self.robust, k = equations, robust, equations.series
        self._echoes = _echoes(equations, allowed) if robust else np.empty((0, k, k))
        self._latest: _Projection | None = None

    def estimate(self, at: int, free: Mask, added: Mask, start: Floats) -> Estimates:
        """The `free` coefficients together, and each `added` one alone. The rest stay at `start`."""
        equations = self.equations
        weights = equations.weights[:, at]
        shared = self._project(weights, free, added)
        left = (equations.Y[:, at] - equations.X @ start) * np.sqrt(weights)
        residuals = left - shared.X @ (left @ shared.hat)
        coef, feedback = start + left @ shared.influence, self._feedback(shared.overlaps, at)
        coef[free] += feedback[free] @ shared.inverse
        coef[added] += (feedback[added] - feedback[free] @ shared.slopes) / shared.lengths
        rows = int(np.count_nonzero(weights))
        df_resid = float(rows - np.count_nonzero(free))
        coef[~shared.identified | (df_resid < 1)] = np.nan
        df_resid = max(df_resid, 1.0)
        if self.robust:  # HC3, scaled to be unbiased where all rows have one leverage
            noise = residuals * np.sqrt(df_resid / max(rows, 1)) / np.maximum(1 - shared.leverage, 1e-3)
        else:
            noise = np.full(len(residuals), np.linalg.norm(residuals) / np.sqrt(df_resid))
        return Estimates(coef, shared.influence, residuals, noise, df_resid)

    def _project(self, weights: Floats, free: Mask, added: Mask) -> _Projection:
        key = (weights.tobytes(), free.tobytes(), added.tobytes())
        if self._latest is not None and self._latest.key == key:
            return self._latest
        weighted = self.equations.X * np.sqrt(weights)[:, None]
        X, others = weighted.compress(free, axis=1), weighted.compress(added, axis=1)
        identified = np.zeros(len(free), dtype=bool)
        inverse, identified[free] = gram_inverse(X.T @ X)
        hat = X @ inverse
        slopes = hat.T @ others
        unexplained = others - X @ slopes
        lengths = np.sum(unexplained**2, axis=0) + 1e-300
        identified[added] = lengths > 1e-10 * np.sum(others**2, axis=0) + 1e-300
        lengths[~identified[added]] = np.inf
        influence = hat
        if not free.all():
            influence = np.zeros(weighted.shape)
            influence[:, free], influence[:, added] = hat, unexplained / lengths
        leverage, overlaps = np.vecdot(hat, X), _overlaps(hat, X, len(self._echoes))
        self._latest = _Projection(
            key, X, inverse, hat, slopes, lengths, influence, identified, leverage, overlaps
        )
        return self._latest

    def _feedback(self, overlaps: Floats, at: int) -> Floats:
        """What the score X'z lacks on average, because each innovation is a part of later regressors.

        This bias of least squares grows with the number of series. By Stein's lemma its leading term is the sum
        over h of the regressors' response after h rows, times the overlap at h.
        """
        lag, source = self.equations.lag, self.equations.source
        by_lag = np.zeros((lag.max() + 1, self.equations.series))
        for gone in range(min(lag.max(), len(overlaps))):
            by_lag[gone + 1] = overlaps[gone:] @ self._echoes[: len(overlaps) - gone, :, at]
        return by_lag[lag, np.where(lag > 0, source, 0)]


def _echoes(equations: Equations, allowed: Mask) -> Floats:
    """[h, j, i]: the covariance of series j with the weighted innovation of series i h rows earlier.

    They come from least squares where the rows allow. A penalised fit's would stray into directions in which
    collinear data hardly move, and there the inverse Gram matrix would multiply them without bound.
    """
    X, Y, B, k = equations.X, equations.Y, equations.B.copy(), equations.series
    if all(equations.free(at, allowed) is allowed for at in range(k)):
        weighted = X[:, allowed].T * equations.weights.mean(axis=1)
        B[allowed] += gram_inverse(weighted @ X[:, allowed])[0] @ (weighted @ (Y - X @ B))
    residuals, lagged = (Y - X @ B) * np.sqrt(equations.weights), equations.lag > 0
    rows = np.sqrt(np.maximum(np.count_nonzero(equations.weights, axis=0), 1))
    sigma = residuals.T @ residuals / np.outer(rows, rows)
    lags = equations.lag.max()
    lag_rows = np.zeros((lags * k, k))
    lag_rows[((equations.lag - 1) * k + equations.source)[lagged]] = B[lagged]
    terms, negligible = [], 1e-3 * sigma.diagonal().max()
    for term in islice(moving_average(lag_rows, sigma), _MEMORY):
        terms.append(term)
        if np.abs(terms[-lags:]).max() <= negligible:
            return np.stack(terms)
    growth = max(float(growth_rate(lag_rows)), 1.0)  # an explosive estimate is taken as a unit root
    return np.stack(terms) / growth ** np.arange(_MEMORY)[:, None, None]


def _overlaps(hat: Floats, X: Floats, count: int) -> Floats:
    """For h from 1 to `count`, the sum over t of hat[t]·X[t + h]."""
    if min(count, X.shape[1]) < _BLOCK // 2:
        sums = np.zeros(count)
        for first, h in product(range(0, len(X), _CACHED_ROWS), range(1, count + 1)):
            later = X[first + h :][:_CACHED_ROWS]
            sums[h - 1] += np.vdot(hat[first : first + len(later)], later)
        return sums
    band = np.zeros((_BLOCK, _BLOCK + count))
    for first in range(0, len(X), _BLOCK):
        block = hat[first : first + _BLOCK] @ X[first : first + _BLOCK + count].T
        band[: block.shape[0], : block.shape[1]] += block
    return np.array([band.trace(h) for h in range(1, count + 1)])


def gram_inverse(gram: Floats) -> tuple[Floats, Mask]:
    """The inverse, which stays finite for collinear regressors, and which coefficients are identified."""
    jitter = _JITTER * gram.diagonal().max(initial=0.0) + 1e-300
    inverse = np.linalg.inv(gram + jitter * np.eye(len(gram)))
    return inverse, jitter * inverse.diagonal() < 1e-3
