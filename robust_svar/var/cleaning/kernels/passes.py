"""The search over a whole sample, and the same search as the rows arrive."""

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import folder_kernel, inner
from robust_svar.var.cleaning.kernels.account import ERROR, KEPT, Account, Model, cost
from robust_svar.var.cleaning.kernels.band import invert, refill
from robust_svar.var.cleaning.kernels.moves import attempt
from robust_svar.var.cleaning.kernels.search import is_quiet, only, visit


@inner
def _unknown(account: Account, first: int, stop: int) -> Ints:
    k = len(account.spare)
    cells, count = np.empty((stop - first) * k, np.int64), 0
    for t in range(first, stop):
        for i in range(k):
            cells[count] = t * k + i
            count += account.status[t, i] != KEPT
    return cells[:count]


@folder_kernel
def smooth(model: Model, account: Account, searches: bool, moments: Floats, variance: Floats) -> None:
    """One sweep, after which the tally and the weights are up to date.

    The unknown cells' conditional variances go to `variance`. Their weighted covariances are added to
    `moments`, which is ordered as [y_t, y_(t-1), ...] and may span more lags than the model.
    """
    end, k = account.values.shape
    span, scores = len(moments) // k - 1, np.empty(k)
    cells = _unknown(account, 0, end)
    for _ in range(2):
        refill(model, account, cells, model.lags, end)
        cost(model, account, 0, end)
    for t in range(end if searches else 0):
        if not is_quiet(model, account, t, end, scores):
            visit(model, account, t, end, scores)
    cells = _unknown(account, 0, end)
    covariance, starts = refill(model, account, cells, span, end)
    invert(covariance, starts)
    for a in range(len(cells)):
        t, i = cells[a] // k, cells[a] % k
        variance[t, i] = covariance[starts[a]]
        for b in range(starts[a + 1] - starts[a]):
            later, j = cells[a + b] // k, cells[a + b] % k
            for row in range(max(later, span, model.start), min(t + span + 1, end)):
                part = account.weight[row] * covariance[starts[a] + b] * (1.0 if b else 0.5)
                moments[(row - t) * k + i, (row - later) * k + j] += part
                moments[(row - later) * k + j, (row - t) * k + i] += part
    for kind in range(account.tally.shape[1]):
        account.tally[0, kind] = account.tally[1, kind] = 0.0
    cost(model, account, 0, end - 1)  # the last row has no future to tell an error from a shock


@folder_kernel
def follow(
    model: Model, account: Account, drift: Floats, predictions: Floats, doubt: Floats, recent: Floats
) -> None:
    """Reveal one row at a time: predict it, then revise the account of the last few rows.

    `doubt` is added to the latest row before it predicts the next: where that row is only probably an
    error, part of its jump is kept. `recent` (count, lags, k) gets the latest rows as they stood after
    each of the last `count`.
    """
    rows, k = account.values.shape
    scores = np.empty(k)
    for t in range(rows):
        for j in range(k):
            predictions[t, j] = drift[t, j]
        for at in range(k, (min(t, model.lags) + 1) * k):
            value = account.values[t - at // k, at % k] + (doubt[at - k] if at < 2 * k else 0.0)
            for j in range(k):
                predictions[t, j] -= value * model.effect[at, j]
        for i in range(k):
            surprise = account.values[t, i] - predictions[t, i]
            for j in range(k):
                surprise -= doubt[j] * model.effect[k + j, i]
            account.innovation[t, i] = surprise
            for j in range(k):
                account.pull[t, j] += surprise * model.cross[i, j]
        account.weight[t] = t >= model.start
        cells = _unknown(account, max(t - model.lags - 6, 0), t + 1)
        for _ in range(2 if len(cells) and cells[-1] // k >= t - model.lags else 0):
            refill(model, account, cells, model.lags, t + 1)
            cost(model, account, t, t + 1)
        cost(model, account, t, t + 1)
        for row in range(max(t - model.lags, 0), t + 1):
            if not is_quiet(model, account, row, t + 1, scores):
                visit(model, account, row, t + 1, scores)
        for i in range(k):
            doubt[i] = 0.0
            if account.status[t, i] == ERROR:
                margin = attempt(model, account, t, t + 1, only(k, i), KEPT, t + 1, -np.inf)
                chance = 1 / (1 + np.exp(margin / 2))
                doubt[i] = chance * (account.observed[t, i] - account.values[t, i]) if chance > 0.15 else 0.0
        place = t - rows + len(recent)
        for at in range(min(t + 1, model.lags) * k if place >= 0 else 0):
            lag, i = at // k, at % k
            recent[place, model.lags - 1 - lag, i] = account.values[t - lag, i] + (0.0 if lag else doubt[i])
