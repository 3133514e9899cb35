"""The weighted regressions that all inference rests on, one for each series."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.scale import robust_scale
from robust_svar.problems import Loss
from robust_svar.var.analysis.basis import Basis

_AMPLE = 2  # rows a regressor, from which all are estimated together
_SPARING = 3  # rows a regressor where they are not, which leaves enough to measure the noise
_MEMORY = 0.9  # of the running variance, from one row to the next
# A cell's variance mixes three: its series' running one; that of all series, so that the rows after a crisis in
# any one of them do not rule every equation; and the usual one, so that no calm spell does.
_OWN_SHARE, _COMMON_SHARE, _USUAL_SHARE = 0.5, 0.2, 0.3
_LEAST_WIDTH = 0.15  # of the mean residual: a window over which to measure curvature, where most are tied
_HUBER = 3.0  # deviations, so far out that the weights' dependence on the residuals can be ignored


@dataclass(frozen=True, eq=False)
class Equations:
    """Y[:, i] on X with weights[:, i], for standardised series.

    Attributes:
        Y: (n, k), the fitted values plus the working residuals under the fit's loss.
        weights: (n, k), zero where the response is unknown.
        B: (m, k), the fit's coefficients.
        lag: (m,), each column's lag; zero for all but the series.
        source: (m,), each column's series, or k + its exogenous variable; -1 for the calendar, -2 for the intercept.
        is_penalised: whether the fit could have more regressors than rows.
    """

    X: Floats
    Y: Floats
    weights: Floats
    B: Floats
    lag: Ints
    source: Ints
    is_penalised: bool

    @staticmethod
    def of(basis: Basis) -> Equations:
        (X, Y, precision, _), design = basis.regression, basis.dynamics.design
        fitted, k = X @ basis.dynamics.B, design.series
        residuals = np.where(precision > 0, Y - fitted, np.nan)
        residuals = working_residuals(residuals, basis.last_stage.loss, basis.last_stage.W)
        weights = precision
        if basis.is_robust:
            weights = precision * volatility_weights(residuals * np.sqrt(precision), precision > 0)
        lag = np.zeros(design.width, dtype=int)
        lag[: design.lagged] = np.arange(design.lagged) // k + 1
        exogenous = [k + column for column, _ in design.exog_terms]
        source = np.array(
            [*range(k)] * design.lags + exogenous + [-1] * design.calendar_terms + [-2] * design.intercept
        )
        return Equations(X, fitted + residuals, weights, basis.dynamics.B, lag, source, basis.fit.lam > 0)

    @property
    def series(self) -> int:
        return self.Y.shape[1]

    def free(self, at: int, allowed: Mask) -> Mask:
        """The `allowed` regressors that equation `at` estimates together: all, if its rows are ample.

        Otherwise they are the intercept and the calendar, then a sparse fit's non-zeros, then the series' own
        lags, then the exogenous terms, and then the nearest lags, as far as the rows go.
        """
        rows = int(np.count_nonzero(self.weights[:, at]))
        if not self.is_penalised or rows >= _AMPLE * np.count_nonzero(allowed):
            return allowed
        room, sizes = max(rows // _SPARING, 1), np.abs(self.B[:, at])
        selected = (sizes > 0) & (np.count_nonzero(sizes) <= room)
        order = np.lexsort((-sizes, self.lag, self.source != at, ~selected, np.minimum(self.source, 0)))
        free = np.zeros(len(allowed), dtype=bool)
        free[order[allowed[order]][:room]] = True
        return free

    def with_next_lag(self, series: Ints, within: Mask) -> Equations:
        """With one more lag of these series, as last columns. It costs the first row of each recording."""
        longest = np.flatnonzero((self.lag == self.lag.max()) & np.isin(self.source, series))
        return replace(
            self,
            X=np.hstack([self.X, np.roll(self.X[:, longest], 1, axis=0)]),
            weights=self.weights * np.r_[False, within[:-1]][:, None],
            B=np.vstack([self.B, np.zeros((len(longest), self.series))]),
            lag=np.r_[self.lag, self.lag[longest] + 1],
            source=np.r_[self.source, self.source[longest]],
        )


def volatility_weights(residuals: Floats, known: Mask) -> Floats:
    """(n, k): one over each cell's variance, as the rows before it foretell, times Huber's weight.

    The fit's own weights look ahead and at the residual itself, so a variance that took them as given would be
    too small.
    """
    usual = robust_scale(np.where(known, residuals, np.nan), ties=False)
    squares = np.where(known, residuals / np.where(usual > 0, usual, 1.0), 1.0) ** 2
    running = 1 + lfilter([0, 1 - _MEMORY], [1, -_MEMORY], squares - 1, axis=0)
    variance = _OWN_SHARE * running + _COMMON_SHARE * running.mean(axis=1, keepdims=True) + _USUAL_SHARE
    return _HUBER / np.maximum(np.sqrt(squares / variance), _HUBER) / variance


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
    width = np.maximum(robust_scale(whitened), _LEAST_WIDTH * np.abs(whitened).mean()) / count**0.2
    signs = np.random.default_rng(0).choice([-1.0, 1.0], whitened.shape)
    rise = signs * (loss.slope(whitened + width * signs) - loss.slope(whitened - width * signs))
    curvature = np.maximum(np.sum(rise * known, axis=0), 1e-12) / (2 * count * width + 1e-300)
    return known * np.linalg.solve(whitener.T, (loss.slope(whitened) / curvature).T).T
