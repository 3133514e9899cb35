"""Estimates of every coefficient that are normal around the truth, whatever the penalty selected.

Coefficient c is estimated from the part of regressor c that the other regressors do not explain. With ample
rows that is least squares on all of them. With few, the selected regressors are still projected out exactly,
and the others by ridge regression, so that a wrongly dropped one does little harm.
"""

from __future__ import annotations

from functools import cache, cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.drivers import Recipe, fit_problem, shrink_covariance
from robust_svar.problems import Loss, Problem
from robust_svar.series.dynamics import Dynamics
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.propagation import moving_average

_AMPLE = 2  # rows a regressor, from which no ridge is needed
_RIDGE = 0.1  # a regressor, in units of the innovation variance that a series shares with no other
_JITTER = 1e-14  # of the Gram matrix's diagonal: collinear regressors then show as unidentified
_MEMORY = 100  # the most rows over which an innovation's effect on later regressors is followed
_BLOCK = 48  # rows of the hat matrix's band that one matrix product gives
_CACHED_ROWS = 4000


class Equation(NamedTuple):
    """One equation's estimates, whose errors are about influence'·innovations.

    Attributes:
        estimate: (m,); NaN where the data cannot identify a coefficient.
        influence: (n, m), scaled like the residuals by the root of each row's weight.
        residuals: (n,), from least squares on the selected regressors; zero in rows that are not used.
        leverage: (n,), in that fit.
        freedom: rows used less regressors selected.
    """

    estimate: Floats
    influence: Floats
    residuals: Floats
    leverage: Floats
    freedom: float


class _Projection(NamedTuple):
    """`overlaps[h]` is the sum of the hat matrix's diagonal h + 1 places off the main one."""

    weights: Floats
    inverse: Floats
    influence: Floats
    overlaps: Floats


class Debiaser:
    """Debiases a fit one equation at a time, since each has its own known rows and selected regressors."""

    def __init__(self, basis: Basis, corrects_feedback: bool = True) -> None:
        self.basis, self.corrects_feedback, self.design = basis, corrects_feedback, basis.dynamics.design
        self.X, Y, precision, _ = basis.regression
        self.weights = precision * basis.weights[self.design.start :, None]
        self.rows = np.count_nonzero(self.weights, axis=0)
        fitted = self.X @ basis.dynamics.B
        residuals = np.where(precision > 0, Y - fitted, np.nan)
        self.Y = fitted + working_residuals(residuals, basis.last_stage.loss, basis.last_stage.W)
        self._latest: _Projection | None = None
        self.ridge = cache(self._ridge)

    def equation(self, at: int) -> Equation:
        weights, start = self.weights[:, at], self._sparse.B[:, at]
        root, selected = np.sqrt(weights), start != 0
        selected[-1] |= self.design.intercept
        X = self.X * root[:, None]
        left = self.Y[:, at] * root - X @ start
        projection = self._project(X, weights, self.ridge(self.rows[at]) * ~selected)
        estimate = start + (left @ X + self._feedback(projection.overlaps, at)) @ projection.inverse
        span, freedom = np.linalg.qr(X[:, selected])[0], float(self.rows[at] - selected.sum())
        if freedom < 1:
            estimate[:] = np.nan
        residuals = left - span @ (span.T @ left)
        return Equation(estimate, projection.influence, residuals, np.sum(span**2, axis=1), max(freedom, 1.0))

    def estimates(self) -> Floats:
        """(m, k); the fit's own value where a coefficient cannot be identified."""
        found = np.column_stack([self.equation(at).estimate for at in range(self.design.series)])
        return np.where(np.isnan(found), self.basis.dynamics.B, found)

    def _ridge(self, rows: int) -> Floats:
        """(m,): the ridge on each regressor that was not selected; zero if `rows` are ample."""
        design = self.design
        ridge = np.zeros(design.width)
        if rows < _AMPLE * design.width and self.basis.fit.lam:
            own = 1 / np.linalg.inv(shrink_covariance(self._sparse.sigma, rows)).diagonal()
            ridge[: design.lagged] = np.tile(own, design.lags)
            ridge[design.lagged :][: len(design.exog_terms)] = own.min()
        return _RIDGE * design.width * ridge

    @cached_property
    def _sparse(self) -> Dynamics:
        """The fit; or a lasso, if a dense penalty has left too few rows to measure the noise."""
        fitted = self.basis.dynamics
        if not self.basis.fit.lam or _AMPLE * np.count_nonzero(fitted.B) <= self.rows.sum():
            return fitted
        weights = self.weights.mean(axis=1)
        problem = Problem(self.X, self.Y, row_weights=weights, unpenalised=int(self.design.intercept))
        lasso = fit_problem(problem, Recipe(lam="bic"))
        return Dynamics(self.design, lasso.coef, lasso.sigma)

    def _project(self, X: Floats, weights: Floats, ridge: Floats) -> _Projection:
        if self._latest is not None and not ridge.any() and np.array_equal(weights, self._latest.weights):
            return self._latest
        inverse, kept = ridge_inverse(X.T @ X, ridge)
        hat = X @ inverse
        overlaps = _overlaps(hat, X, len(self._echoes))
        projection = _Projection(weights, inverse / kept, hat / kept, overlaps)
        self._latest = None if ridge.any() else projection
        return projection

    def _feedback(self, overlaps: Floats, at: int) -> Floats:
        """What the score X'z lacks on average, because each innovation is a part of later regressors.

        This bias of least squares grows with the number of series. By Stein's lemma its leading term is the sum
        over h of the regressors' response after h rows, times the overlap at h.
        """
        score, k = np.zeros(self.design.width), self.design.series
        for lag in range(min(self.design.lags, len(overlaps))):
            score[lag * k : (lag + 1) * k] = overlaps[lag:] @ self._echoes[: len(overlaps) - lag, :, at]
        return score

    @cached_property
    def _echoes(self) -> Floats:
        """[h, j, i]: the covariance of series j with the innovation of series i h rows earlier."""
        dynamics, k = self._sparse, self.design.series
        if not self.corrects_feedback:
            return np.empty((0, k, k))
        damping = 1 / abs(dynamics.roots()[0]) if dynamics.has_root_beyond(1) else 1.0
        terms, lags = [], self.design.lags
        for h, term in enumerate(islice(moving_average(dynamics.B[: lags * k], dynamics.sigma), _MEMORY)):
            terms.append(term * damping**h)
            if np.abs(terms[-lags:]).max() < 1e-3 * np.abs(terms[0]).max():
                break
        return np.stack(terms)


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


def ridge_inverse(gram: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """(gram + ridge)^-1, and the share of each coefficient that it keeps: NaN for one that is unidentified."""
    jitter = _JITTER * gram.diagonal().max()
    inverse = np.linalg.inv(gram + np.diag(ridge + jitter))
    kept = 1 - ridge * inverse.diagonal()
    return inverse, np.where((jitter * inverse.diagonal() < 1e-3) & (kept > 1e-9), kept, np.nan)


def working_residuals(residuals: Floats, loss: Loss, whitener: Floats) -> Floats:
    """The loss's slope over its mean curvature, so that least squares on them is a Newton step under the loss.

    NaN marks an unknown residual, and becomes zero.
    """
    known = residuals == residuals
    residuals = np.where(known, residuals, 0.0)
    if loss.is_quadratic:
        return residuals
    whitened, count = residuals @ whitener, np.maximum(known.sum(axis=0), 1)
    # Differences across a window of the residuals give a curvature even to a loss with a kink.
    width = 1.5 * np.maximum(np.median(np.abs(whitened), axis=0), 0.1 * np.abs(whitened).mean()) / count**0.2
    signs = np.random.default_rng(0).choice([-1.0, 1.0], whitened.shape)
    rise = signs * (loss.slope(whitened + width * signs) - loss.slope(whitened - width * signs))
    curvature = np.maximum(np.sum(rise * known, axis=0), 1e-12) / (2 * count * width + 1e-300)
    return known * np.linalg.solve(whitener.T, (loss.slope(whitened) / curvature).T).T
