"""Prediction intervals from the errors that a model made on rows it had not seen."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.special import ndtri, stdtrit

from robust_svar._base.arrays import Floats
from robust_svar.errors import require
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import WindowMap, spread_of

ORIGINS = 1000  # about the most held-out windows that an interval is estimated from
FEWEST_DRAWS = 3.0  # a steady bias counts as one draw, and Student's t would then be absurdly wide


def held_out_errors(
    prepared: PreparedSeries, trial: WindowMap, steps: int, channel: int
) -> tuple[Floats, Floats]:
    """One channel's errors (origins, steps), NaN where the truth is unknown, and each origin's sigma."""
    values, lookback = prepared.values[channel], trial.weights.shape[1]
    truth = np.where(prepared.missing[channel], np.nan, values)[prepared.border :]
    require(
        len(truth) >= steps,
        f"Intervals for {steps} steps need as many held-out rows, and the fit had {len(truth)}. "
        "Fit on a longer series, or with a horizon of that many steps.",
    )
    stride = (len(truth) - steps) // ORIGINS | 1  # odd, since most seasons are even
    inputs = sliding_window_view(values[prepared.border - lookback : -steps], lookback)[::stride]
    return sliding_window_view(truth, steps)[::stride] - trial.roll(inputs, steps, channel), spread_of(inputs)


def error_bounds(errors: Floats, past_spreads: Floats, spreads: Floats, alpha: float) -> Floats:
    """(2, n, steps): where the errors of n new windows fall with probability 1 - alpha.

    Half of an error's size is taken to be fixed, and half to go with its window's sigma.
    """
    usual = past_spreads.mean()
    return _quantiles(errors / (usual + past_spreads[:, None]), alpha)[:, None] * (usual + spreads[:, None])


def _quantiles(errors: Floats, alpha: float) -> Floats:
    """(2, steps): the central 1 - alpha range of each column.

    Overlapping windows repeat much the same error, so they count for few independent draws. The fewer, the
    more the empirical quantile gives way to the normal one, and the more it is widened, as by Student's t.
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
    """Each column's length over the sum of its squared autocorrelations: the freedom of its mean square."""
    power = np.abs(fft.fft(errors, fft.next_fast_len(2 * len(errors)), axis=0)) ** 2 + 1e-100
    return np.maximum(count * power.mean(axis=0) ** 2 / np.mean(power**2, axis=0), FEWEST_DRAWS)
