"""A first guess at the outliers, from each series alone, that no extreme cell can mislead (Hampel's filter)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.scale import NORMAL_QUARTILE, robust_scale

_WINDOW = 13  # a running median of this many rows ignores runs of up to six
_SCALE_WINDOW = 51  # rows over which a turbulent stretch sets its own standard
_FAR = 3.0  # deviations
_CHANCE_RATIO = 1.3  # by which a median over that many rows often exceeds the usual one
_REWEIGHTINGS = 12


class Guess(NamedTuple):
    """Complete series, the cells that may be outliers, and what the terms explain."""

    values: Floats
    suspect: Mask
    explained: Floats

    def of_columns(self, at: Ints) -> Guess:
        return Guess(self.values[:, at], self.suspect[:, at], self.explained[:, at])


def typical_size(deviations: Floats) -> Floats:
    """A robust deviation of each column that leaves out ties at zero, as in rainfall; infinite if all are tied."""
    sizes = robust_scale(deviations, ties=False)
    return np.where(sizes > 0, sizes, np.inf)


def first_guess(observed: Floats, terms: Floats) -> Guess:
    """Suspects the cells far from their running median, net of what the exogenous and calendar terms explain.

    The search releases the innocent ones, but only if the first fit can still see why they stand out.
    """
    explained = np.zeros(observed.shape)
    if terms.size:
        # Backfitting: the level is taken off first, so that a trend cannot pass for an effect.
        for window in (_SCALE_WINDOW, _WINDOW):
            level = _running_median(observed - explained, window)
            explained += terms @ _least_deviations(observed - level - explained, terms)
    expected = explained + _running_median(observed - explained, _WINDOW)
    deviations = observed - expected
    suspect = np.abs(deviations) > _FAR * typical_size(deviations) * turbulence(deviations)
    return Guess(np.where(suspect | np.isnan(observed), expected, observed), suspect, explained)


def turbulence(deviations: Floats) -> Floats:
    """Each cell's local robust scale over its series' usual one, where that is clearly above one; else one."""
    local = _running_median(np.abs(deviations), _SCALE_WINDOW) / NORMAL_QUARTILE
    return np.maximum(local / typical_size(deviations) / _CHANCE_RATIO, 1.0)


def _running_median(values: Floats, window: int) -> Floats:
    """Of each column's known cells, interpolated across its gaps."""
    times, medians = np.arange(len(values)), np.zeros(values.shape)
    for at, column in enumerate(values.T):
        known = column == column
        if known.any():
            medians[:, at] = np.interp(
                times, times[known], median_filter(column[known], window, mode="mirror")
            )
    return medians


def _least_deviations(deviations: Floats, terms: Floats) -> Floats:
    """(terms, k): each series' least-absolute-deviations coefficients, by reweighting."""
    sizes, design = typical_size(deviations), np.column_stack([terms, np.ones(len(terms))])
    coef = np.zeros((design.shape[1], deviations.shape[1]))
    for at in np.flatnonzero(np.isfinite(sizes)):
        known = deviations[:, at] == deviations[:, at]
        X, y = design[known], deviations[known, at] / sizes[at]
        weights = 1 / np.maximum(np.abs(y), 1.0)
        for _ in range(_REWEIGHTINGS):
            weighted, old = X.T * weights, coef[:, at].copy()
            coef[:, at] = np.linalg.solve(weighted @ X + 1e-6 * np.eye(len(coef)), weighted @ y)
            weights = 1 / np.maximum(np.abs(y - X @ coef[:, at]), 0.3)
            if np.abs(X @ (coef[:, at] - old)).max() < 0.1:
                break
        coef[:, at] *= sizes[at]
    return coef[:-1]
