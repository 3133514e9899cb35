"""The lengths of the cycles in series that have no dates."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtri

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import standardise

LONGEST_PERIOD = 400  # a year of days, with room to spare
SEARCHED_ROWS = 5000  # the latest ones: a dozen of the longest cycles
PEAKS = 6  # of the autocorrelation; they and their divisors are the candidates
COLOUR = 1.5  # one lag leaves the noise coloured, which lets chance explain this much more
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
    """No period, one, or two where the first is to the second as a day is to a week."""
    surprises = surprises[-SEARCHED_ROWS:]
    longest = min(LONGEST_PERIOD, len(surprises) // 2)
    gains = {period: _gain(surprises, period) for period in _candidates(surprises, longest)}
    if not gains or max(gains.values()) <= 0:
        return ()
    first = max(gains, key=gains.__getitem__)
    rest = surprises - _pattern(surprises, first)
    multiples = {period: _gain(rest, period, first) for period in range(2 * first, longest + 1, first)[:11]}
    best = max(multiples, key=multiples.__getitem__) if any(multiples.values()) else first
    days = [best // count for count in (7, 5) if best % count == 0 and best // count >= 4]
    return (*[day for day in days if _gain(surprises, day) > 0][:1], best)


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


def _gain(surprises: Floats, period: int, known: int = 1) -> float:
    """By how much one mean for each place beats chance, over the series where it does. `known` means are in already."""
    rows, k = surprises.shape
    before = np.sum(surprises**2, axis=0) + 1e-12
    after = np.sum((surprises - _pattern(surprises, period)) ** 2, axis=0) + 1e-12
    chance = chdtri(period - known, 0.01 / (k * min(LONGEST_PERIOD, rows)))
    return float(np.maximum((rows - period / 2) * np.log(before / after) - COLOUR * chance, 0).sum())
