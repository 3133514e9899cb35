"""Linear, DLinear and NLinear (Zeng et al., 2023), and RLinear (Li et al., 2023).

They differ only in their features, and take the arguments of `Convex`.
"""

import numpy as np

from robust_svar.forecasters.convex import SingleProblem
from robust_svar.forecasters.windows.features import Features
from robust_svar.problems import Loss

TREND_WIDTH = 25


class Linear(SingleProblem):
    """F x + b. Its forecasts return to the training mean."""

    def _features(self) -> Features:
        return Features(self.lookback, self.horizon, intercept=True)


class DLinear(SingleProblem):
    """F1 trend + F2 (x - trend) + b, where trend is x's moving average of width 25 with the ends repeated.

    It spans the same maps as `Linear`, but the penalty falls on F1 and F2.
    """

    def _features(self) -> Features:
        steps, half = np.arange(self.lookback), TREND_WIDTH // 2
        trend = np.zeros((self.lookback, self.lookback))
        for shift in range(-half, half + 1):
            trend[np.clip(steps + shift, 0, self.lookback - 1), steps] += 1 / TREND_WIDTH
        basis = np.hstack([trend, np.eye(self.lookback) - trend])
        return Features(self.lookback, self.horizon, basis=basis, intercept=True)


class NLinear(SingleProblem):
    """x_last + F (x - x_last), so that a shift of the window shifts the forecast.

    A constant b here would be a fixed drift, carried from the training years into every forecast. It is
    added only for a loss that aims off centre, such as `Quantile(0.9)`, which needs it.
    """

    def _features(self) -> Features:
        return Features(self.lookback, self.horizon, "last", intercept=is_lopsided(self.loss, self.horizon))


class RLinear(SingleProblem):
    """mu + F (x - mu) + sigma·v, with mu and sigma the window's mean and deviation.

    This is a linear layer between reversible instance normalisation (RevIN) and its inverse.
    """

    def _features(self) -> Features:
        return Features(self.lookback, self.horizon, "mean", spread=True)


def is_lopsided(loss: object, horizon: int) -> bool:
    """Whether errors above the forecast cost more or less than errors below it."""
    if not isinstance(loss, Loss):
        return False
    loss.check(horizon)
    r = np.outer([0.3, 1.0, 3.0], np.ones(horizon))
    tuned = loss.tuned(r)
    return not np.isclose(tuned.total(r), tuned.total(-r))
