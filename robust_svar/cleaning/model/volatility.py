"""The local scale of the innovations: a profile over the calendar, times an exponential mean of nearby squares."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.signal import lfilter

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.stored import stored
from robust_svar.cleaning.kernels.passes import Volatility
from robust_svar.cleaning.kernels.state import CLIP, LEAST_LEVEL
from robust_svar.cleaning.model.start import typical_size

_DECAYS, _SHARES = (0.8, 0.95), (0.5, 0.75, 0.95)  # the candidates; a share of zero is constant variance
_POOLINGS = (0.5, 30.0)  # how many of a series' own cells the level of all series counts for
_EVIDENCE = 10.0  # the gain in -2·log(likelihood) that a changing variance needs over a constant one
_LEAST_PROFILE = 0.05  # of the variance at one place in the calendar, over the mean
_OFTEN_STILL = 0.25  # the share of unchanged readings from which a series' noise is its moves, not its rests


@stored("local scale")
@dataclass(frozen=True, eq=False)
class LocalScale:
    """The variance is profile·level**share, for an exponential mean `level` of squared innovations over `base`.

    The profile is one plus the calendar's columns times `calendar` (columns, k). The rest are (k,).
    """

    calendar: Floats
    base: Floats
    share: Floats
    decay: Floats
    floor: Floats

    def profile(self, columns: Floats) -> Floats:
        return np.maximum(1 + columns @ self.calendar[:-1] + self.calendar[-1], _LEAST_PROFILE)

    def for_kernels(self) -> Volatility:
        return Volatility(np.ones(len(self.base)), self.base, self.share, self.decay, self.floor)


def fit_scale(
    innovations: Floats, seen: Mask, columns: Floats, variance: Floats
) -> tuple[LocalScale, Floats]:
    """The model, and each cell's variance over the base. `variance` is the latest estimate, which clips shocks.

    A cell's level leaves the cell itself out, so that the likelihood can choose how local it is.
    """
    squares, count = np.minimum(innovations**2, CLIP * variance) * seen, np.maximum(seen.sum(axis=0), 1)
    base, k = np.maximum(squares.sum(axis=0) / count, 1e-300), seen.shape[1]
    squares /= base
    scale = LocalScale(_calendar(squares, seen, columns), base, np.zeros(k), np.ones(k), np.zeros(k))
    profile = scale.profile(columns)
    squares /= profile
    best, least_cost = np.ones(seen.shape), squares.sum(axis=0) - _EVIDENCE
    for decay in _DECAYS:
        sums, weights = nearby(squares, decay), nearby(seen, decay)
        common = (sums.sum(axis=1, keepdims=True) + LEAST_LEVEL) / (
            weights.sum(axis=1, keepdims=True) + LEAST_LEVEL
        )
        for pooling, share in product(_POOLINGS[: 1 + (k > 1)], _SHARES):
            log_level = np.log(np.maximum((sums + pooling * common) / (weights + pooling), LEAST_LEVEL))
            local = np.exp(share * log_level)
            factor = np.maximum(np.sum(squares / local, axis=0) / count, LEAST_LEVEL)
            cost = count * (1 + np.log(factor)) + share * np.sum(log_level * seen, axis=0)
            better = cost < least_cost
            least_cost[better], best[:, better] = cost[better], local[:, better]
            scale.share[better], scale.decay[better] = share, np.sqrt(decay)  # one side must see as many rows
    return scale, profile * best


def least_deviation(observed: Floats) -> Floats:
    """A floor on each series' noise, so that the ordinary steps of a rounded or resting series are no outliers."""
    steps = np.diff(observed, axis=0)
    still = np.count_nonzero(steps == 0, axis=0) / np.maximum(np.count_nonzero(steps == steps, axis=0), 1)
    resolution = np.min(np.abs(steps), axis=0, where=np.abs(steps) > 0, initial=np.inf)
    step = np.where(still > _OFTEN_STILL, typical_size(steps), np.where(still > 0, resolution, 0.0))
    return np.where(np.isfinite(step), step / 2, 0.0) + 1e-6


def nearby(values: Floats | Mask, decay: float) -> Floats:
    """The sum of the other rows, each weighted by decay ** distance."""
    before = lfilter([0, decay], [1, -decay], values, axis=0)
    return before + lfilter([0, decay], [1, -decay], values[::-1], axis=0)[::-1]


def _calendar(squares: Floats, seen: Mask, columns: Floats) -> Floats:
    """The regression of the squares on the columns and a constant, shrunk as James and Stein do."""
    design = np.column_stack([columns, np.ones(len(columns))])
    coef = np.zeros((design.shape[1], squares.shape[1]))
    for at in range(squares.shape[1] if columns.size else 0):
        X, y = design[seen[:, at]], squares[seen[:, at], at] - 1
        if len(y) > 2 * len(coef):
            fitted = np.linalg.solve(X.T @ X + 1e-6 * np.eye(len(coef)), X.T @ y)
            explained = np.sum((X @ fitted) ** 2)
            coef[:, at] = fitted * max(1 - (len(coef) + _EVIDENCE) * y.var() / max(explained, 1e-300), 0.0)
    return coef
