"""Prediction intervals from the errors that a model made on rows it had not seen."""

from typing import Any, NamedTuple

import numpy as np
from scipy import fft
from scipy.special import ndtri, stdtrit

from robust_svar.arrays import Floats


class ForecastInterval(NamedTuple):
    """Each field is (steps, k), and dated if the series was."""

    mean: Any
    lower: Any
    upper: Any


def error_bounds(errors: Floats, alpha: float) -> Floats:
    """(2, steps): where each step's error falls with probability 1 - alpha.

    `errors` is (origins, steps), in time order, with NaN where the truth is unknown. Overlapping windows
    repeat much the same error, so they count for few independent draws. The fewer, the more the empirical
    quantile gives way to the normal one, and the more it is widened, as Student's t widens it.
    """
    seen = ~np.isnan(errors)
    known = np.where(seen, errors, 0.0)
    size = np.sqrt(np.sum(known**2, axis=0) / seen.sum(axis=0))
    draws = _independent_draws(known, seen.sum(axis=0))
    levels = np.array([alpha / 2, 1 - alpha / 2])
    empirical = (np.quantile if seen.all() else np.nanquantile)(errors, levels, axis=0)
    trust = draws / (draws + 1 / alpha)
    bounds = trust * empirical + (1 - trust) * ndtri(levels)[:, None] * size
    middle, half = bounds.mean(axis=0), (bounds[1] - bounds[0]) / 2
    half *= stdtrit(draws, levels[1]) / ndtri(levels[1])
    return np.array([middle - half, middle + half])


def _independent_draws(errors: Floats, count: Floats) -> Floats:
    """The degrees of freedom of each column's mean square: its length over the sum of its squared autocorrelations."""
    power = np.abs(fft.fft(errors, fft.next_fast_len(2 * len(errors)), axis=0)) ** 2 + 1e-100
    return np.maximum(count * power.mean(axis=0) ** 2 / np.mean(power**2, axis=0), 1.0)
