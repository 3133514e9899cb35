"""Compiled loops of `repair`. Row j of `filters` turns a value and the j before it into an innovation."""

import numpy as np

from robust_svar.arrays import Floats, Ints, Mask
from robust_svar.compiled import kernel

LONGEST_RUN = 6  # of consecutive errors; anything longer is taken to be real

# A spike's squared score is at least a shock's, and a lasting shift's is at most half of it.
_ERROR_OVER_SHOCK = 0.7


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


@kernel
def best_runs(
    innovations: Floats, pull: Floats, free: Mask, filters: Floats, limits: Floats, end_limits: Floats
) -> tuple[Floats, Ints]:
    """For each cell, the score and width of the run starting there that looks most like an error.

    The score is the run's common shift, estimated from both sides, over its standard error. It is zero if
    it is under the row's limit, or if one large innovation, a real shock, explains the data better.
    """
    length = pull.shape[1]
    scores, widths = np.zeros(pull.shape), np.zeros(pull.shape, np.int8)
    for row in range(len(pull)):
        for first in range(length):
            shock = abs(innovations[row, first])
            if shock < limits[row] / 3:
                continue
            shift, information = 0.0, 0.0
            for last in range(first, min(first + LONGEST_RUN, length)):
                if free[row, last]:
                    break
                shift += pull[row, last]
                for t in range(first, last + 1):
                    information += (1 if t == last else 2) * _precision(filters, length, t, last)
                limit = limits[row]
                if last + 1 < length:
                    shock = max(shock, abs(innovations[row, last + 1]))
                else:  # with nothing after it, an error looks just like a shock
                    limit = end_limits[row] if last - first < 2 else np.inf
                score = abs(shift) / np.sqrt(information)
                if score > max(limit, scores[row, first]) and score**2 >= _ERROR_OVER_SHOCK * shock**2:
                    scores[row, first], widths[row, first] = score, last - first + 1
    return scores, widths


@kernel
def leading_runs(scores: Floats, widths: Ints, order: int) -> Mask:
    """The cells of the runs that are not just the echo of a stronger run nearby."""
    chosen, reach = np.zeros(scores.shape, np.bool_), max(order, LONGEST_RUN)
    for row in range(len(scores)):
        for first in range(scores.shape[1]):
            if not widths[row, first]:
                continue
            leads = True
            for t in range(max(0, first - reach), min(first + reach + 1, scores.shape[1])):
                margin = 1 if abs(t - first) <= LONGEST_RUN else 2
                leads = leads and scores[row, t] <= margin * scores[row, first]
            for t in range(first, first + widths[row, first]):
                chosen[row, t] |= leads
    return chosen
