"""The noise of a forecast: its present volatility, how that grows with the level, and the shape of its tails.

The volatility is a component GARCH (Engle and Lee, 1999) in absolute values, as in Taylor (1986): a mix of a fast
and a slow exponential mean of the residuals' sizes, and of their long-run size. Standardised by it, the residuals
give the tails, as in filtered historical simulation (Barone-Adesi, Giannopoulos and Vosper, 1999).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import lfilter
from scipy.special import stdtrit

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import column_quantile
from robust_svar._base.stored import stored

DECAYS = np.array([0.8, 0.97])  # of the fast and the slow mean: about 5 rows and 30
MEMORY = 150  # rows after which the slow mean has forgotten how it started
# The shares of the fast and the slow mean, and the powers of the level, over which the posterior is taken.
SHARES = (
    (0, 0),
    (0, 0.4),
    (0, 0.8),
    (0.2, 0.3),
    (0.2, 0.7),
    (0.4, 0.3),
    (0.4, 0.55),
    (0.6, 0.35),
    (0.8, 0.17),
)
POWERS = (0.0, 0.5, 1.0)
FITTED_ROWS = 2000  # the latest ones, which is ample for three numbers a series
CRISIS = 5.0  # times the usual size: what lies beyond does not move the slow mean or the long-run size
TAIL_DF = 5  # of the Student t by which the candidates are scored
TAIL_PRIOR_ROWS = 4  # residuals beyond a quantile, at which they count as much as Student's t does


@stored("noise")
@dataclass(frozen=True, eq=False)
class Noise:
    """A residual is a standard one, times its volatility, times its predicted level to a power.

    Attributes:
        long_run: (k,): the mean size of a residual at a level of one.
        shares: (2, k): the weights of the fast and the slow mean. The long-run size has the rest.
        power: (k,): zero where the noise does not grow with the level, and one where it grows in proportion.
        least_level: (k,): a lower level counts as this.
        ratio: (k,): the noise's deviation over its volatility.
        standard: (rows, k): each series' standard residuals in rising order, and then NaN.
        correlation: (k, k), of the standard residuals.
        df_resid: the rows less the fit's effective number of parameters.
    """

    long_run: Floats
    shares: Floats
    power: Floats
    least_level: Floats
    ratio: Floats
    standard: Floats
    correlation: Floats
    df_resid: float

    def deviations(self, residuals: Floats, levels: Floats, forecast: Floats) -> Floats:
        """(steps, k): the noise's deviation along a forecast, after these residuals around these predicted levels."""
        means = self._means(np.abs(residuals) / self._unit(levels))[:, -1]
        path = np.empty(forecast.shape)
        for step in range(len(forecast)):
            path[step] = self._mixed(means)
            means = means + (1 - DECAYS[:, None]) * (path[step] - means)
        return self.ratio * path * self._unit(forecast)

    def student(self, share: Floats) -> Floats:
        """The quantiles of normal noise whose variance has been estimated."""
        return stdtrit(max(self.df_resid, 3.0), share)

    def quantiles(self, shares: Floats) -> Floats:
        """(shares, k), of standard noise: the residuals' own, drawn toward Student's where few lie beyond."""
        quantiles = np.empty((len(shares), len(self.ratio)))
        for at, column in enumerate(self.standard.T):
            ordered = column[~np.isnan(column)]
            beyond = len(ordered) * np.minimum(shares, 1 - shares)
            own = np.interp(shares * (len(ordered) + 1), np.arange(1, len(ordered) + 1), ordered)
            weight = beyond / (beyond + TAIL_PRIOR_ROWS)
            blend = weight * own + (1 - weight) * self.student(shares)
            # Far out there are no residuals to go by, but a tail does not turn back.
            quantiles[:, at] = np.where((np.abs(own) > np.abs(blend)) & (beyond < 1), own, blend)
        return quantiles

    def _unit(self, levels: Floats) -> Floats:
        return np.fmax(levels, self.least_level) ** self.power

    def _mixed(self, means: Floats) -> Floats:
        fast, slow = self.shares
        return fast * means[0] + slow * means[1] + (1 - fast - slow) * self.long_run

    def _means(self, sizes: Floats) -> Floats:
        """(2, rows + 1, k): the fast and the slow mean before each row, and after the last."""
        sizes = np.vstack([self.long_run, np.where(np.isnan(sizes), self.long_run, sizes)])
        inputs = sizes, np.minimum(sizes, CRISIS * np.maximum(_trailing_median(sizes), self.long_run))
        pairs = zip(DECAYS, inputs, strict=True)
        return (
            np.array([lfilter([1 - d], [1, -d], x - self.long_run, axis=0) for d, x in pairs]) + self.long_run
        )


def fit_noise(residuals: Floats, levels: Floats, is_positive: Mask, df_model: float) -> Noise:
    """`residuals` are NaN where unknown. Only a series that `is_positive` may have noise that grows with it."""
    count, k = np.sum(~np.isnan(residuals), axis=0), residuals.shape[1]
    df_resid = max(float(count.mean()) - df_model, 1.0)
    residuals, levels = residuals[-FITTED_ROWS:], levels[-FITTED_ROWS:]
    residuals = np.where(np.isnan(residuals).all(axis=0), 0.0, residuals)
    least = np.fmax(column_quantile(levels, 0.05), 0.05 * column_quantile(np.abs(levels), 0.5)) + 1e-300
    noise = Noise(
        np.ones(k), np.zeros((2, k)), np.zeros(k), least, np.ones(k), residuals, np.eye(k), df_resid
    )
    candidates = np.array([(power, *shares) for power, shares in product(POWERS, SHARES)])
    scores = []
    for power in POWERS:
        trial, means = _at_power(noise, power * is_positive, residuals, levels)
        for shares in SHARES:
            scales = replace(trial, shares=np.array(shares))._mixed(means) * trial._unit(levels)
            scores.append(_log_likelihood(residuals, scales))
    posterior = np.exp(scores - np.max(scores, axis=0))
    power, *shares = candidates.T @ (posterior / posterior.sum(axis=0))
    noise, means = _at_power(replace(noise, shares=np.array(shares)), power * is_positive, residuals, levels)
    standard = residuals / (noise._mixed(means) * noise._unit(levels))
    bounded = np.nan_to_num(_without_crises(standard))
    size = np.sqrt(np.sum(bounded**2, axis=0) / np.sum(~np.isnan(standard), axis=0)) + 1e-12
    products = bounded.T @ bounded + 1e-12 * np.eye(k)
    return replace(
        noise,
        ratio=size * np.sqrt(count.mean() / df_resid),  # a fit's own residuals are smaller than new ones
        standard=np.sort(standard / size, axis=0),
        correlation=products / np.sqrt(np.outer(products.diagonal(), products.diagonal())),
    )


def _at_power(noise: Noise, power: Floats, residuals: Floats, levels: Floats) -> tuple[Noise, Floats]:
    """The noise with this power and the long-run size that goes with it, and its two means before each row."""
    noise = replace(noise, power=power)
    sizes = np.abs(residuals) / noise._unit(levels)
    noise = replace(noise, long_run=np.nanmean(_without_crises(sizes), axis=0) + 1e-150)
    return noise, noise._means(sizes)[:, :-1]


def _without_crises(values: Floats) -> Floats:
    """Cut off far beyond the size that nine in ten stay within. What comes as often as that is no crisis."""
    usual = column_quantile(np.where(values == 0, np.nan, np.abs(values)), 0.9)
    return np.clip(values, *np.outer([-1, 1], np.nan_to_num(CRISIS * usual / 2)))


def _trailing_median(sizes: Floats, window: int = 31) -> Floats:
    return np.column_stack(
        [median_filter(column, window, origin=window // 2, mode="nearest") for column in sizes.T]
    )


def _log_likelihood(residuals: Floats, scales: Floats) -> Floats:
    z = residuals / scales
    size = np.nanmean(np.abs(_without_crises(z)), axis=0) + 1e-12
    return -np.nansum(np.log(scales * size) + (TAIL_DF + 1) / 2 * np.log1p((z / size) ** 2 / TAIL_DF), axis=0)
