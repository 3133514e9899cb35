"""The lengths of the cycles in series that have no dates."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import standardise

LONGEST_PERIOD = 400  # a year of days, with room to spare
SEARCHED_ROWS = 5000  # the latest ones: a dozen of the longest cycles
PEAKS = 6  # of the autocorrelation; they and their divisors are the candidates
WIDEST = 6.0  # deviations at which a value is cut off, so that one error cannot pose as a season


def prewhitened(values: Floats) -> Floats:
    """(T, k): what each series' last value does not explain, with a mean of zero. Unknown cells are zero."""
    scaled = np.clip(standardise(values).apply(values), -WIDEST, WIDEST)
    now, before = scaled[1:], scaled[:-1]
    known = ~np.isnan(now + before)
    count = np.maximum(known.sum(axis=0), 1)
    now, before = (np.where(known, each - np.sum(each, 0, where=known) / count, 0) for each in (now, before))
    slope = np.sum(now * before, axis=0) / (np.sum(before**2, axis=0) + 1e-12)
    return np.vstack([np.zeros(values.shape[1]), now - slope * before])


def find_periods(surprises: Floats) -> tuple[int, ...]:
    """No period, one, or two of which the second is a multiple of the first, chosen by BIC."""
    surprises = surprises[-SEARCHED_ROWS:]
    longest = min(LONGEST_PERIOD, len(surprises) // 2)
    gains = {period: _gain(surprises, period) for period in _candidates(surprises, longest)}
    if not gains or max(gains.values()) <= 0:
        return ()
    best = max(gains, key=gains.__getitem__)
    rest = surprises - _pattern(surprises, best)
    multiples = {period: _gain(rest, period) for period in _candidates(rest, longest) if period % best == 0}
    if multiples and max(multiples.values()) > 0:
        return best, max(multiples, key=multiples.__getitem__)
    # A day inside a week of hours explains most of what the week does.
    inner = [period for period in gains if best % period == 0 and period < best and gains[period] > 0]
    return (max(inner, key=gains.__getitem__), best) if inner and best > 24 else (best,)


def _candidates(surprises: Floats, longest: int) -> list[int]:
    power = np.abs(np.fft.rfft(surprises, 2 * len(surprises), axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[: longest + 1]
    strength = np.sum(np.maximum(covariances[2:] / (covariances[0] + 1e-12), 0) ** 2, axis=1)
    peaks = 2 + np.argsort(-strength, kind="stable")[:PEAKS]
    return [period for period in range(2, longest + 1) if (peaks % period == 0).any()]


def _pattern(surprises: Floats, period: int) -> Floats:
    """Each row's mean over the rows at the same place in the cycle."""
    place = np.arange(len(surprises)) % period
    padded = np.pad(surprises, ((0, -len(surprises) % period), (0, 0)))
    return (padded.reshape(-1, period, surprises.shape[1]).sum(axis=0) / np.bincount(place)[:, None])[place]


def _gain(surprises: Floats, period: int) -> float:
    """The fall in BIC from one mean for each place, over the series that gain by it."""
    rows, k = surprises.shape
    before, after = (
        np.sum(each**2, axis=0) + 1e-12 for each in (surprises, surprises - _pattern(surprises, period))
    )
    search = 2 * np.log(k * min(LONGEST_PERIOD, rows))  # what the best of so many tries gains by luck
    gains = (rows - period / 2) * np.log(before / after) - (period - 1) * np.log(rows) - search
    return float(np.maximum(gains, 0).sum())
