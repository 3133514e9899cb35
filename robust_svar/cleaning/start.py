"""A first guess at the errors, from each series alone, that no extreme cell can mislead."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import column_quantile

_WINDOW = 13  # a running median of this many rows ignores runs of up to six


class Guess(NamedTuple):
    """Complete series; the cells that may be errors; and those that stand out but recur with the calendar."""

    values: Floats
    suspect: Mask
    seasonal: Mask


def typical_size(deviations: Floats) -> Floats:
    """A robust deviation of each column that leaves out ties at zero, as in rainfall or a policy rate."""
    sizes = column_quantile(np.where(deviations == 0, np.nan, np.abs(deviations)), 0.5) / 0.6745
    return np.where(sizes > 0, sizes, np.inf)


def first_guess(observed: Floats, exog_terms: Floats, index: pd.Index) -> Guess:
    """Suspects the cells far from their running median, net of what the exogenous terms explain.

    The search releases the innocent ones, but only if the first fit can still see why they stand out.
    """
    explained = _explained(observed, exog_terms) if exog_terms.size else np.zeros(observed.shape)
    expected, times = explained.copy(), np.arange(len(observed))
    for at, column in enumerate((observed - explained).T):
        known = column == column
        expected[:, at] += np.interp(
            times, times[known], median_filter(column[known], _WINDOW, mode="mirror")
        )
    deviations = observed - expected
    stands_out = np.abs(deviations) > 3 * typical_size(deviations)
    seasonal = _recurring(np.where(stands_out, np.sign(deviations), 0.0), index)
    suspect = stands_out & ~seasonal
    return Guess(np.where(suspect | np.isnan(observed), expected, observed), suspect, seasonal)


def _explained(observed: Floats, terms: Floats) -> Floats:
    """Each series' least-absolute-deviations fit on the terms, less its intercept, by reweighting."""
    deviations = observed - column_quantile(observed, 0.5)
    sizes, design = typical_size(deviations), np.column_stack([terms, np.ones(len(terms))])
    explained = np.zeros(observed.shape)
    for at in np.flatnonzero(np.isfinite(sizes)):
        known = deviations[:, at] == deviations[:, at]
        X, y = design[known], np.clip(deviations[known, at] / sizes[at], -1e3, 1e3)
        coef, weights = np.zeros(X.shape[1]), np.ones(len(y))
        for _ in range(30):
            weighted, old = X.T * weights, coef
            coef = np.linalg.solve(weighted @ X + 1e-9 * np.eye(len(coef)), weighted @ y)
            weights = 1 / np.maximum(np.abs(y - X @ coef), 0.05)
            if np.abs(X @ (coef - old)).max() < 0.02:
                break
        explained[:, at] = terms @ coef[:-1] * sizes[at]
    return explained


def _recurring(signs: Floats, index: pd.Index) -> Mask:
    """The cells that stand out the way most do at their time of day, on their weekday or in their month."""
    recurring = np.zeros(signs.shape, dtype=bool)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) and signs.any():
        for season in map(np.asarray, (60 * index.hour + index.minute, index.day_of_week, index.month)):
            counts = np.bincount(season)
            usual = np.column_stack([np.bincount(season, column) for column in signs.T])
            usual = np.sign(usual) * (np.abs(usual) > np.maximum(counts / 2, 3)[:, None])
            recurring |= usual[season] * signs > 0
    return recurring
