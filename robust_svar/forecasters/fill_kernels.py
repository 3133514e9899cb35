"""Compiled loops that fill gaps. `filters` is described in `GapFiller`."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import kernel


@kernel
def whiten(x: Floats, filters: Floats) -> tuple[Floats, Floats]:
    """For each row of x, the innovations e = A x and the pull A'e = Q x, with Q the precision matrix."""
    order, length = len(filters) - 1, x.shape[1]
    innovations, pull = np.zeros(x.shape), np.zeros(x.shape)
    start = min(order, length)
    for row in range(len(x)):
        for t in range(start):
            total = 0.0
            for lag in range(t + 1):
                total += filters[t, lag] * x[row, t - lag]
            innovations[row, t] = total
            for lag in range(t + 1):
                pull[row, t - lag] += filters[t, lag] * total
        steady = innovations[row, start:]
        for lag in range(order + 1 if length > order else 0):
            _add_multiple(steady, filters[order, lag], x[row, order - lag :], length - order)
        for lag in range(order + 1 if length > order else 0):
            _add_multiple(pull[row, order - lag :], filters[order, lag], steady, length - order)
    return innovations, pull


@kernel
def _add_multiple(target: Floats, factor: float, source: Floats, count: int) -> None:
    for i in range(count):
        target[i] += factor * source[i]


@kernel
def _precision(filters: Floats, length: int, early: int, late: int) -> float:
    order, total = len(filters) - 1, 0.0
    for t in range(late, min(early + order + 1, length)):
        total += filters[min(t, order), t - early] * filters[min(t, order), t - late]
    return total


@kernel
def precision_band(filters: Floats, length: int, rows: Ints, times: Ints, depth: int) -> Floats:
    """Q among the listed cells, in LAPACK's lower band form. Cells of different rows are independent."""
    band = np.zeros((depth, len(rows)))
    for i in range(len(rows)):
        for j in range(i, min(i + depth, len(rows))):
            if rows[j] == rows[i]:
                band[j - i, i] = _precision(filters, length, times[i], times[j])
    return band
