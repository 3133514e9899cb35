"""What forecasts must allow for: the spikes that recur, and the changes of level that the fit was spared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.stored import stored

_LEAST_SPIKES = 3  # in a series, from which they recur
_CLEAR = 2.0  # standard errors from which their mean is believed


@stored("recurring spikes")
@dataclass(frozen=True, eq=False)
class Spikes:
    """Each series' spikes at random times, in the data's units.

    Attributes:
        sizes: for each series, the spikes that its `rows` known cells had.
    """

    sizes: list[Floats]
    rows: Floats

    @staticmethod
    def of(offsets: Floats, spikes: Mask) -> Spikes:
        """`offsets` is NaN where nothing is known."""
        counts = np.sum(spikes & ~np.vstack([np.zeros_like(spikes[:1]), spikes[:-1]]), axis=0)
        sizes = [offsets[spikes[:, at] & (count >= _LEAST_SPIKES), at] for at, count in enumerate(counts)]
        return Spikes(sizes, np.maximum(np.count_nonzero(offsets == offsets, axis=0), 1.0))

    @property
    def mean(self) -> Floats:
        """(k,): what they add to a row on average; zero where they may as well cancel."""
        totals = np.array([each.sum() for each in self.sizes])
        leaning = np.abs(totals) / np.sqrt([each @ each + 1e-300 for each in self.sizes])
        return np.where(leaning >= _CLEAR, totals / self.rows, 0.0)

    @property
    def variance(self) -> Floats:
        """(k,): what they add to the variance of a row. They leave no trace, so it is the same at every step."""
        return np.array([each @ each for each in self.sizes]) / self.rows - self.mean**2

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """(*shape, k): spikes drawn from those seen, less `mean`."""
        drawn = np.zeros((*shape, len(self.sizes)))
        for at, sizes in enumerate(self.sizes):
            if len(sizes):
                struck = rng.random(shape) < len(sizes) / self.rows[at]
                drawn[struck, at] = rng.choice(sizes, np.count_nonzero(struck))
        return drawn - self.mean


@stored("level shift")
class Shift(NamedTuple):
    """From `time` on, the series is factor·(what it was) + offset."""

    series: int
    time: Any
    offset: float
    factor: float


def to_latest_level(shifts: list[Shift], index: pd.Index, series: int) -> tuple[Floats, Floats]:
    """The (rows, series) factors and offsets that carry each row through the shifts that come after it."""
    factors, offsets = np.ones((len(index), series)), np.zeros((len(index), series))
    for shift in shifts:
        before = np.asarray(index < shift.time), shift.series
        factors[before] *= shift.factor
        offsets[before] = offsets[before] * shift.factor + shift.offset
    return factors, offsets
