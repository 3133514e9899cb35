"""Codes such as -9999 that stand for "no reading"."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask

ABSURD = 1e5  # deviations from the centre past which a value is not weighed at all
_USUAL_CODES = (
    *(10.0**digits - 1 for digits in range(2, 10)),
    99.9,
    99.99,
    999.9,
    999.25,
    9999.9,
    32767,
    32768,
    65535,
)


def find_sentinels(values: Floats) -> list[Floats]:
    """For each series, the values that recur and lie far from all the others.

    A real second level can recur too, such as a peg or a shop that is shut. So the distance must be a hundred
    deviations, or three if the value is one of the usual codes, and zero is never a code.
    """
    return [_codes(*np.unique(column[column == column], return_counts=True)) for column in values.T]


def _codes(levels: Floats, counts: Ints) -> Floats:
    if len(levels) < 3:
        return np.empty(0)
    # Counting each level once keeps a code from becoming the centre, however often it occurs.
    distances = np.sort(np.abs(levels - np.median(levels)))
    distances = distances[distances > 0]
    unit, gaps = (
        distances[(len(distances) - 1) // 2] / 0.6745,
        np.diff(levels, prepend=-np.inf, append=np.inf),
    )
    nearest = np.minimum(gaps[:-1], gaps[1:])
    needed = np.where(np.isin(np.abs(levels), _USUAL_CODES), 3, 100) * unit
    return levels[(counts > 1) & (levels != 0) & (nearest > needed)]


def is_sentinel(values: Floats, codes: list[Floats]) -> Mask:
    found = np.zeros(values.shape, dtype=bool)
    for at, each in enumerate(codes):
        if len(each):
            found[:, at] = np.isin(values[:, at], each)
    return found
