"""Smooths a table in blocks of related series, since the search's work grows with the square of a block's width."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.cleaning.model.smoother import Smoother
from robust_svar.cleaning.model.start import Guess
from robust_svar.progress import track

WIDEST = 64  # series in a block
_SHORT_LAGS, _USUAL_LAGS = 2, 6  # the first order, and the last where there is no season and none is given
_ROWS_A_LAG = 6
_MOST_LAGGED = 400  # lags times series in a block, unless more lags are asked for


class Blocks:
    """One `Smoother` for each block of columns, settled under a short order and then under a long one."""

    def __init__(
        self,
        observed: Floats,
        guess: Guess,
        exog: Floats,
        calendar: Floats,
        season: int,
        lags: int | None,
        widest: int,
    ) -> None:
        self.columns, self.smoothers = _related(guess.values, widest), []
        rows = np.count_nonzero(~np.isnan(observed).all(axis=1))
        for at in track(self.columns, "Cleaning"):
            smoother = Smoother(
                observed[:, at], Guess(*(each[:, at] for each in guess)), exog, calendar, season
            )
            wanted = season + 1 if (season + 1) * len(at) <= _MOST_LAGGED else 0
            longest = max(
                min(max(wanted, lags or _USUAL_LAGS), rows // _ROWS_A_LAG, 2 * _MOST_LAGGED // len(at)), 1
            )
            smoother.settle(min(_SHORT_LAGS, longest), searches=8, rounds=40)
            if longest > _SHORT_LAGS:
                smoother.settle(longest, searches=3, rounds=8)
            self.smoothers.append(smoother)

    def cells(self, of: Callable[[Smoother], Any]) -> Any:
        """An array whose last axis is the series, from each smoother's part of it."""
        joined = np.concatenate([of(each) for each in self.smoothers], axis=-1)
        return joined.take(np.argsort(np.concatenate(self.columns)), axis=-1)

    def revise(self, believed: Mask, least: Floats) -> None:
        """Believe these outliers after all, and from now on set nothing aside below these sizes."""
        for at, smoother in zip(self.columns, self.smoothers, strict=True):
            smoother.least = least[at]
            if believed[:, at].any():
                smoother.believe(believed[:, at])
                smoother.settle(smoother.stages[-1].dynamics.design.lags, searches=0, rounds=2)

    def uncertainty(self, lags: int, weights: Floats) -> Floats:
        """The filled cells' covariances in [y_t, ..., y_(t-lags)], summed over the rows with these weights."""
        k = sum(map(len, self.columns))
        total = np.zeros(((lags + 1) * k,) * 2)
        for at, smoother in zip(self.columns, self.smoothers, strict=True):
            if smoother.variance.any():
                places = (k * np.arange(lags + 1)[:, None] + at).ravel()
                total[np.ix_(places, places)] = smoother.covariances(lags, weights)[
                    : len(places), : len(places)
                ]
        return total


def _related(values: Floats, widest: int) -> list[Ints]:
    """Blocks of about equal width, in which series that move together are neighbours."""
    k = values.shape[1]
    order = np.arange(k)
    if k > widest > 1:
        steps = np.sign(np.diff(values, axis=0))
        order = leaves_list(linkage(np.abs(steps.T @ steps), "average"))
    return [np.sort(each) for each in np.array_split(order, -(-k // widest))]
