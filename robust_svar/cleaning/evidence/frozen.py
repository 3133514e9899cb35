"""Stretches in which a sensor repeats its last reading, in a series that otherwise never stands still."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats, Mask

_SHORTEST = 6  # rows
_CHANCE = 1e-4  # that the series' ordinary ties would make so long a run anywhere
_GAP = 3.0  # times the longest ordinary rest, by which frozen stretches are longer
_MOST_FROZEN = 0.25  # a series that rests in a larger share of its rows does so by nature
_MOST_TIES = 0.15  # and so does one with more ties than this in the other rows


def find_frozen(values: Floats) -> Mask:
    """The repeats of each frozen stretch. Its first reading is believed."""
    frozen = np.zeros(values.shape, dtype=bool)
    for at, column in enumerate(values.T):
        for start, stop in _frozen_runs(column):
            frozen[start + 1 : stop, at] = True
    return frozen


def _frozen_runs(column: Floats) -> list[tuple[int, int]]:
    starts = np.flatnonzero(np.diff(column, prepend=np.nan) != 0)
    lengths, levels = np.diff(starts, append=len(column)), column[starts]
    if lengths.max() < _SHORTEST:
        return []
    ordered = np.unique(np.append(lengths, 1))
    gaps = np.flatnonzero((ordered[1:] >= _GAP * ordered[:-1]) & (ordered[1:] >= _SHORTEST))
    if not len(gaps):
        return []
    long, rows = lengths > ordered[gaps[0]], np.count_nonzero(column == column)
    ties = (np.sum(lengths[~long] - 1) + 1) / max(rows - lengths[long].sum(), 1)
    if lengths[long].sum() > _MOST_FROZEN * rows or ties > _MOST_TIES:
        return []
    # A series rests for real at zero, at a limit, at a set point that it returns to, and where it jumps to.
    steps = np.abs(np.diff(levels, prepend=np.nan))
    resting, times = np.unique(levels[long], return_counts=True)
    real = np.isin(levels, np.r_[0, np.nanmin(column), np.nanmax(column), resting[times > 1]])
    real |= ~(steps <= 2 * np.nanquantile(steps, 0.99))
    frozen = long & ~real & (rows * ties ** (lengths - 1.0) < _CHANCE)
    return list(zip(starts[frozen], (starts + lengths)[frozen], strict=True))
