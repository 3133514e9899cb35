"""Prediction intervals from the errors that a model made on the series, before it saw the held-out rows."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.special import ndtri, stdtrit

from robust_svar._base.arrays import Floats
from robust_svar.errors import require
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import WindowMap, spread_of
from robust_svar.problems import remembered

# A model saved by version 0.1 has only its held-out rows, and keeps the intervals that they gave.
IntervalMethod: TypeAlias = Literal["history", "held out"]

TRAINING_ROWS = 10_000  # the most that a model keeps for its intervals
ORIGINS = 1000  # about the most windows that an interval is estimated from
FEWEST_DRAWS = 3.0  # a steady bias counts as one draw, and Student's t would then be absurdly wide


def window_summary(inputs: Floats) -> Floats:
    """(3, n): the sigma, the least value and the greatest value of each of (n, lookback) windows."""
    return np.array([spread_of(inputs), inputs.min(axis=1), inputs.max(axis=1)])


@dataclass(frozen=True, eq=False)
class PastErrors:
    """One channel's record under the trial map, which was fitted to the rows before the border."""

    prepared: PreparedSeries
    trial: WindowMap
    channel: int
    method: IntervalMethod

    def bounds(self, summary: Floats, steps: int, alpha: float) -> Floats:
        """(2, n, steps): where the errors of n new windows fall with probability 1 - alpha. NaN if unknown.

        Half of an error's size is taken to be fixed, and half to go with its window's sigma. A window that
        stretches the range of the series stretches its errors as much, since noise often grows with the level.
        """
        spreads, lows, highs = summary
        # A backtest asks for the same record at every origin.
        settings = (self.channel, self.method, steps, alpha)
        quantiles, usual = remembered(
            lambda: self._record(steps, alpha), [self.prepared, self.trial], settings
        )
        sizes = usual + spreads
        if self.method == "history":
            values = self.prepared.values[self.channel]
            reach = np.maximum(highs, values.max()) - np.minimum(lows, values.min())
            sizes *= reach / np.ptp(values) if np.ptp(values) else 1.0
        return quantiles[:, None] * sizes[:, None]

    def _record(self, steps: int, alpha: float) -> tuple[Floats, float]:
        """The range (2, steps) of the past errors over their sizes, and the usual sigma of a window."""
        errors, past_spreads, training = self._errors(steps)
        usual = past_spreads.mean()
        if np.isnan(errors[training:]).all(axis=0).any():
            return np.full((2, steps), np.nan), usual
        errors /= usual + past_spreads[:, None]
        if self.method == "history":
            errors[:training] *= _optimism(errors[:training], errors[training:])
        return _quantiles(errors, alpha, heavy_tails=self.method == "history"), usual

    def _errors(self, steps: int) -> tuple[Floats, Floats, int]:
        """Errors (origins, steps), NaN without a truth; each origin's sigma; and how many precede the border."""
        values, border, lookback = (
            self.prepared.values[self.channel],
            self.prepared.border,
            self.trial.weights.shape[1],
        )
        require(
            len(values) - border >= steps,
            f"Intervals for {steps} steps need as many held-out rows, and the fit had {len(values) - border}. "
            "Fit on a longer series, or with a horizon of that many steps.",
        )
        first = lookback if self.method == "history" else border
        stride = (len(values) - first - steps) // ORIGINS | 1  # odd, since most seasons are even
        training = (border - first) // stride
        first = border - training * stride
        truth = np.where(self.prepared.missing[self.channel], np.nan, values)
        inputs = sliding_window_view(values[first - lookback : -steps], lookback)[::stride]
        errors = sliding_window_view(truth[first:], steps)[::stride] - self.trial.roll(
            inputs, steps, self.channel
        )
        return errors, spread_of(inputs), training


def _optimism(fitted: Floats, held_out: Floats) -> float:
    """How many times larger the errors are on rows that the fit has not seen, less a standard error; at least 1."""
    sizes, seen = np.abs(fitted[~np.isnan(fitted)]), ~np.isnan(held_out)
    if not sizes.any():
        return 1.0
    draws = _independent_draws(np.nan_to_num(held_out), seen.sum(axis=0)).mean()
    return max(1.0, float(np.abs(held_out[seen]).mean() / sizes.mean() - (2 * draws) ** -0.5))


def _quantiles(errors: Floats, alpha: float, heavy_tails: bool) -> Floats:
    """(2, steps): the central 1 - alpha range of each column.

    Overlapping windows repeat much the same error, so they count for few independent draws. The fewer, the
    more the empirical quantile gives way to the normal one, and the more it is widened, as by Student's t.
    """
    seen = ~np.isnan(errors)
    known, count = np.where(seen, errors, 0.0), seen.sum(axis=0)
    squares = known**2
    variance = squares.sum(axis=0) / count
    draws = _independent_draws(known, count)
    levels = np.array([alpha / 2, 1 - alpha / 2])
    empirical = (np.quantile if seen.all() else np.nanquantile)(errors, levels, axis=0)
    trust = draws / (draws + 1 / alpha)
    bounds = trust * empirical + (1 - trust) * ndtri(levels)[:, None] * np.sqrt(variance)
    if heavy_tails:
        # A tail that has been seen is not thinned to the normal one.
        bounds = np.array([np.minimum(bounds[0], empirical[0]), np.maximum(bounds[1], empirical[1])])
        # Satterthwaite's degrees of freedom: a mean square varies as the kurtosis less one.
        kurtosis = np.sum((squares / variance.clip(1e-100)) ** 2, axis=0) / count
        draws = np.maximum(2 * draws / (kurtosis.clip(3) - 1), FEWEST_DRAWS)
    middle, half = bounds.mean(axis=0), (bounds[1] - bounds[0]) / 2
    half *= stdtrit(draws, levels[1]) / ndtri(levels[1])
    return np.array([middle - half, middle + half])


def _independent_draws(errors: Floats, count: Floats) -> Floats:
    """Each column's length over the sum of its squared autocorrelations: a mean square's degrees of freedom."""
    power = np.abs(fft.fft(errors, fft.next_fast_len(2 * len(errors)), axis=0)) ** 2 + 1e-100
    return np.maximum(count * power.mean(axis=0) ** 2 / np.mean(power**2, axis=0), FEWEST_DRAWS)
