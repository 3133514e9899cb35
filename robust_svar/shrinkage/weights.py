"""Cell weights, so that turbulent stretches, single shocks and the distant past do not decide the fit."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import uniform_filter1d

from robust_svar._base.arrays import Floats

VOLATILITY_WINDOW = 24  # rows, or two seasons: enough for a variance, and short enough to follow a crisis
LOCAL_SHARE = 0.9  # the rest is the whole sample's variance, so that a frozen stretch gets no endless weight
TAIL_DF = 10  # of the Student t whose likelihood the weights imitate
LEAST_HALF_LIFE = 100  # rows; a short sample has none to forget


def local_variance(residuals: Floats, trust: Floats, season: int = 1) -> Floats:
    """(rows, k): the noise's variance in a window around each cell."""
    window, squares = max(VOLATILITY_WINDOW, 2 * season), trust * residuals**2
    overall = squares.sum(axis=0) / trust.sum(axis=0) + 1e-24
    sums, counts = (np.maximum(uniform_filter1d(each, window, axis=0), 0) for each in (squares, trust))
    local = (sums + 1e-6 * overall) / (counts + 1e-6)
    return LOCAL_SHARE * local + (1 - LOCAL_SHARE) * overall


def recency(rows: int) -> Floats:
    """(rows, 1): weights that halve over half the sample, since real systems drift."""
    return 0.5 ** (np.arange(rows)[::-1, None] / max(rows / 2, LEAST_HALF_LIFE))


def cell_weights(residuals: Floats, trust: Floats, season: int) -> Floats:
    """(rows, k): one over the local variance, times Student's t factor and `recency`. They sum as `trust` does."""
    weights = 1 / local_variance(residuals, trust, season)
    squares = weights * residuals**2
    squares /= np.sum(trust * squares, axis=0) / trust.sum(axis=0) + 1e-300
    weights *= (TAIL_DF + 1) / (TAIL_DF + squares) * trust * recency(len(trust))
    return weights * (trust.sum(axis=0) / weights.sum(axis=0))
