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


def arrival_weights(
    residuals: Floats, trust: Floats, variances: Floats, fitted: int, rows: int, forgets: bool
) -> Floats:
    """The precisions of the latest of `rows` rows, beside those that `cell_weights` gave the first `fitted`.

    Raising the new weights, as a power of time, does what halving the old ones would. The noise's `variances`
    serve where nothing recent is known.
    """
    local = local_variance(
        np.vstack([np.sqrt(variances), residuals]), np.vstack([np.ones(len(variances)), trust])
    )[1:]
    local = LOCAL_SHARE * local + (1 - LOCAL_SHARE) * variances if forgets else variances
    weights = trust * (TAIL_DF + 1) / (TAIL_DF * local + residuals**2)
    if not forgets:
        return weights
    halvings = fitted / max(fitted / 2, LEAST_HALF_LIFE)
    latest = np.log(2) * halvings / (1 - 0.5**halvings)  # the last fitted row's `recency`, over the mean
    return (
        weights * latest * (np.arange(rows - len(weights), rows)[:, None] / fitted) ** (np.log(2) * halvings)
    )
