"""The search over a whole sample, and the same search as the rows arrive."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.cleaning.kernels.account import ERROR, KEPT, Account, Model, cost, open_account
from robust_svar.cleaning.kernels.band import invert, refill
from robust_svar.cleaning.kernels.moves import attempt
from robust_svar.cleaning.kernels.search import is_quiet, visit
from robust_svar.compiled import folder_kernel, inner, leaf

_REFILL, _SEARCH, _FOLLOW = range(3)


def smooth(model: Model, account: Account, searches: bool, moments: Floats, variance: Floats) -> None:
    """One sweep, after which the tally and the weights are up to date.

    The unknown cells' conditional variances go to `variance`. Their weighted covariances are added to
    `moments`, which is ordered as [y_t, y_(t-1), ...] and may span more lags than the model.
    """
    account.cost[:] = np.nan  # the model is new
    _run(model, account, _SEARCH if searches else _REFILL, moments, variance)


def smooth_nothing() -> None:
    """The smallest call that needs the kernel: one series, with no rows."""
    one, empty = np.ones((1, 1)), np.empty((0, 1))
    account = open_account(empty, empty.astype(np.int8), empty)
    smooth(Model(one, one, one, one, one[0], 0, 0, 1), account, False, one, empty)


def follow(model: Model, account: Account, drift: Floats, count: int) -> tuple[Floats, Floats]:
    """Reveal one row of a new account at a time: predict it, then revise the account of the last few rows.

    Returns the predictions, and (count, lags, k): the latest rows as they stood after each of the last `count`.
    Where the latest row is only probably an error, part of its jump is kept, in both.
    """
    k = drift.shape[1]
    predictions, recent = drift.copy(), np.zeros((count, model.lags * k))
    _run(model, account, _FOLLOW, predictions, recent)
    return predictions, recent.reshape(count, model.lags, k)


@folder_kernel
def _run(model: Model, account: Account, task: int, first: Floats, second: Floats) -> None:
    """Both passes in one kernel, so that the search, which is most of either, is compiled once."""
    if task == _FOLLOW:
        _follow(model, account, first, second)
        return
    _smooth(model, account, task == _SEARCH)
    _add_uncertainty(model, account, first, second)
    _count_events(model, account)


@inner
def _unknown(account: Account, first: int, stop: int) -> Ints:
    k = len(account.spare)
    cells, count = np.empty(((stop - first) * k, 2), np.int64), 0
    for t in range(first, stop):
        for i in range(k):
            cells[count, 0], cells[count, 1] = t, i
            count += account.status[t, i] != KEPT
    return cells[:count]


@leaf
def _search(model: Model, account: Account, first: int, end: int, scratch: Floats) -> None:
    scores, marks = scratch[0], scratch[1]
    for t in range(first, end):
        if not is_quiet(model, account, t, end, scores):
            visit(model, account, t, end, scores, marks)


@inner
def _smooth(model: Model, account: Account, searches: bool) -> None:
    end, k = account.values.shape
    cells = _unknown(account, 0, end)
    for _ in range(2):
        refill(model, account, cells, model.lags, end)
        cost(model, account, 0, end)
    if searches:
        _search(model, account, 0, end, np.empty((2, k)))


@inner
def _add_uncertainty(model: Model, account: Account, moments: Floats, variance: Floats) -> None:
    end, k = account.values.shape
    span, cells = len(moments) // k - 1, _unknown(account, 0, end)
    covariance, starts = refill(model, account, cells, span, end)
    invert(covariance, starts)
    for a in range(len(cells)):
        t, i = cells[a, 0], cells[a, 1]
        variance[t, i] = covariance[starts[a]]
        for b in range(starts[a + 1] - starts[a]):
            later, j = cells[a + b, 0], cells[a + b, 1]
            for row in range(max(later, max(span, model.start)), min(t + span + 1, end)):
                part = account.weight[row] * covariance[starts[a] + b] * (1.0 if b else 0.5)
                moments[(row - t) * k + i, (row - later) * k + j] += part
                moments[(row - later) * k + j, (row - t) * k + i] += part


@leaf
def _count_events(model: Model, account: Account) -> None:
    for kind in range(account.tally.shape[1]):
        account.tally[0, kind] = account.tally[1, kind] = 0.0
    for t in range(len(account.cost)):
        account.cost[t] = np.nan
    cost(model, account, 0, len(account.cost) - 1)  # the last row has no future to tell an error from a shock


@leaf
def _reveal(model: Model, account: Account, t: int, doubt: Floats, prediction: Floats) -> None:
    """Complete the prediction, which holds the drift, and set the row's innovation."""
    k = len(doubt)
    for lag in range(1, min(t, model.lags) + 1):
        for i in range(k):
            value = account.values[t - lag, i]
            for j in range(k):
                prediction[j] -= value * model.effect[lag * k + i, j]
    for i in range(k):
        account.innovation[t, i] = surprise = account.values[t, i] - prediction[i]
        for j in range(k):
            account.pull[t, j] += surprise * model.cross[i, j]
    for i in range(k):
        for j in range(k if doubt[i] else 0):
            prediction[j] -= doubt[i] * model.effect[k + i, j]
    account.weight[t] = t >= model.start


@inner
def _follow(model: Model, account: Account, predictions: Floats, recent: Floats) -> None:
    rows, k = account.values.shape
    scratch, doubt = np.empty((2, k)), np.empty(k)
    for i in range(k):
        doubt[i] = 0.0
    for t in range(rows):
        _reveal(model, account, t, doubt, predictions[t])
        cells = _unknown(account, max(t - model.lags - 6, 0), t + 1)
        for _ in range(2 if len(cells) and cells[-1, 0] >= t - model.lags else 0):
            refill(model, account, cells, model.lags, t + 1)
            cost(model, account, t, t + 1)
        cost(model, account, t, t + 1)
        _search(model, account, max(t - model.lags, 0), t + 1, scratch)
        for i in range(k):
            doubt[i] = 0.0
            if account.status[t, i] == ERROR:
                margin = attempt(model, account, t, t + 1, model.effect[i], KEPT, t + 1, -np.inf)
                chance = 1 / (1 + np.exp(margin / 2))
                doubt[i] = chance * (account.observed[t, i] - account.values[t, i]) if chance > 0.15 else 0.0
        place = t - rows + len(recent)
        for lag in range(min(t + 1, model.lags) if place >= 0 else 0):
            for i in range(k):
                recent[place, i - (lag + 1) * k] = account.values[t - lag, i] + (0.0 if lag else doubt[i])
