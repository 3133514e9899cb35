"""What the past alone says about unknown cells: a Kalman filter whose state is only those cells."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.series.dynamics import Dynamics


class KalmanState(NamedTuple):
    """The unknown cells among a row's lags: their columns in the design, their means and their covariance."""

    columns: Ints
    means: Floats
    covariance: Floats


class FilteredRows(NamedTuple):
    """The VAR's rows, with each unknown regressor predicted from the rows before the response.

    A cleaned value has seen the rows after it, so it would confirm whatever model made it.

    Attributes:
        precision: (n, k): zero for an unknown response, and below one where unknown regressors add noise.
        last: what is still unknown about the lags of the row after the data.
    """

    X: Floats
    Y: Floats
    precision: Floats
    last: KalmanState


def regression_through_gaps(dynamics: Dynamics, values: Floats, exog: Floats, unknown: Mask) -> FilteredRows:
    """For standardised series, so that an unknown cell in the first rows has a variance of about one."""
    design, noise = dynamics.design, dynamics.sigma.diagonal()
    X, Y, unseen = design.matrix(values, exog), values[design.start :], unknown[design.start :]
    precision = np.where(unseen, 0.0, 1.0)
    last = KalmanState(np.empty(0, int), np.empty(0), np.empty((0, 0)))
    centre = values.mean(axis=0) if unknown[: design.start].any() else np.zeros(design.series)
    for firsts, length in _alike_stretches(unknown[design.start - design.lags :], design.lags):
        columns = np.flatnonzero(unknown[design.start + firsts[0] - design.lags :][: design.lags][::-1])
        means = np.tile(centre[columns % design.series], (len(firsts), 1))
        state = KalmanState(columns, means, np.eye(len(columns)))
        for rows in firsts + np.arange(length)[:, None]:
            X[rows[:, None], state.columns] = state.means
            state, variance = _advance(dynamics, state, X[rows] @ dynamics.B, Y[rows], unseen[rows[0]])
            precision[rows] *= noise / variance
        if firsts[-1] + length == len(X):
            last = state._replace(means=state.means[-1])
    return FilteredRows(X, Y, precision, last)


def _alike_stretches(unknown: Mask, lags: int) -> list[tuple[Ints, int]]:
    """The first rows and the length of the stretches of the design that unknown cells touch, by pattern.

    Each stretch starts afresh, so those with one pattern share their covariances and are filtered together.
    """
    if not unknown.any():
        return []
    touched = np.convolve(unknown.any(axis=1), np.ones(lags + 1), "valid") > 0
    edges = np.flatnonzero(np.diff(touched, prepend=False, append=False))
    found = defaultdict(list)
    for first, stop in zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True):
        found[stop - first, unknown[first : stop + lags].tobytes()].append(first)
    return [(np.array(firsts), length) for (length, _), firsts in found.items()]


def _advance(
    dynamics: Dynamics, state: KalmanState, predicted: Floats, row: Floats, unseen: Mask
) -> tuple[KalmanState, Floats]:
    """The state for the next row's lags once this row is seen, and this row's variances beforehand.

    `predicted`, `row` and the state's means have one row for each stretch.
    """
    k, effect = dynamics.design.series, dynamics.B[state.columns]
    carried = state.covariance @ effect
    variance = dynamics.sigma + effect.T @ carried
    stay, seen = state.columns < dynamics.design.lagged - k, ~unseen
    with_row = np.concatenate([variance[unseen], carried[stay]])
    with_older = np.concatenate([carried[stay][:, unseen].T, state.covariance[stay][:, stay]])
    covariance = np.concatenate([with_row[:, unseen], with_older], axis=1)
    means = np.concatenate([predicted[:, unseen], state.means[:, stay]], axis=1)
    if means.size and seen.any():
        gain = np.linalg.solve(variance[seen][:, seen], with_row[:, seen].T).T
        means += (row - predicted)[:, seen] @ gain.T
        covariance -= gain @ with_row[:, seen].T
    columns = np.concatenate([np.flatnonzero(unseen), state.columns[stay] + k])
    return KalmanState(columns, means, covariance), variance.diagonal()
