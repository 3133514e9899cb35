"""Tries one change to an account: flagging some cells of a block, or restoring them."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.cleaning.kernels.account import ERROR, KEPT, Account, Model, cost, shift
from robust_svar.cleaning.kernels.band import refill
from robust_svar.compiled import inner, leaf

_NEIGHBOURS = 24  # with more unknown cells than this nearby, only those in the block's rows or series move


@leaf
def lead(model: Model, account: Account, t: int, i: int) -> float:
    """Cell (t, i)'s innovation in deviations, given the other series' innovations in its row."""
    return account.pull[t, i] / np.sqrt(model.cross[i, i]) if t >= model.start else 0.0


@leaf
def run_start(account: Account, t: int, i: int) -> int:
    """The first row of the errors in series i that come directly before row t."""
    while t and account.status[t - 1, i] == ERROR:
        t -= 1
    return t


@leaf
def _may_flag(model: Model, account: Account, t: int, i: int) -> bool:
    """A run that is too long, or a shock that repeats the one before it, is a change of level."""
    if t and account.status[t - 1, i] == KEPT:
        before, now = lead(model, account, t - 1, i), lead(model, account, t, i)
        return not (before * now > 0 and abs(before) > max(3.0, 0.4 * abs(now)))
    return t - run_start(account, t, i) < model.longest_run


@leaf
def _back_up(account: Account, low: int, saved: Floats) -> None:
    k = len(account.spare)
    for at in range(len(saved)):
        t = low + at
        for i in range(k):
            saved[at, i], saved[at, k + i] = account.status[t, i], account.values[t, i]
            saved[at, 2 * k + i], saved[at, 3 * k + i] = account.innovation[t, i], account.pull[t, i]
        saved[at, -2], saved[at, -1] = account.weight[t], account.cost[t]


@leaf
def _restore(account: Account, low: int, saved: Floats) -> None:
    k = len(account.spare)
    for at in range(len(saved)):
        t = low + at
        for i in range(k):
            account.status[t, i], account.values[t, i] = saved[at, i], saved[at, k + i]
            account.innovation[t, i], account.pull[t, i] = saved[at, 2 * k + i], saved[at, 3 * k + i]
        account.weight[t], account.cost[t] = saved[at, -2], saved[at, -1]


@inner
def attempt(
    model: Model, account: Account, first: int, stop: int, series: Floats, status: int, end: int, bar: float
) -> float:
    """Give the status to rows [first, stop) of the marked series, and re-solve the unknown cells near them.

    Returns the change in cost, and undoes the move unless that is below `bar`.
    """
    k, lags = len(series), model.lags
    low, high = max(first - lags, 0), min(stop + lags, end)
    reach = min(high + lags + 1, end)
    before = cost(model, account, low, reach)
    saved, nearby, changed = np.empty((reach - low, 4 * k + 2)), 0, 0
    _back_up(account, low, saved)
    for t in range(low, high):
        for i in range(k):
            nearby += account.status[t, i] != KEPT
    cells, count = np.empty(((high - low) * k, 2), np.int64), 0
    for t in range(low, high):
        inside = first <= t < stop
        for i in range(k):
            if inside and series[i] and account.status[t, i] == ERROR + KEPT - status:
                if status == KEPT:
                    shift(model, account, t, i, account.observed[t, i] - account.values[t, i], end)
                if status == KEPT or _may_flag(model, account, t, i):
                    account.status[t, i] = status
                    changed += 1
            if account.status[t, i] != KEPT and (nearby <= _NEIGHBOURS or inside or series[i]):
                cells[count, 0], cells[count, 1] = t, i
                count += 1
    if not changed:
        return np.inf
    if status == ERROR:  # the rows that these cells disturb looked like shocks until now
        for t in range(max(first, model.start), high):
            account.weight[t], account.cost[t] = 1.0, np.nan
    after = cost(model, account, low, reach) if status == KEPT else np.inf
    for _ in range(2 if count else 0):
        refill(model, account, cells[:count], lags, end)
        after, has_shocks = cost(model, account, low, reach), False
        for t in range(max(first, model.start), high):
            has_shocks |= account.weight[t] < 1
        if not has_shocks or after > before + 30 + 4 * count:
            break
    if not after - before < bar:
        _restore(account, low, saved)
    return after - before
