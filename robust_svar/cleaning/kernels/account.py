"""An account of the series, and its cost."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import leaf

KEPT, ERROR, UNKNOWN = range(3)  # a cell's status; missing cells and sentinels are unknown

# Events are priced and counted by kind and size. The first five columns are sizes in deviations:
# up to 6, 12, 24, 48, and beyond.
SHOCKS, ERRORS = range(2)
WHOLE_ROW, RUN_GOES_ON, KINDS = 5, 6, 7
_IMPLAUSIBLE = 60.0
SUSPECT = 8.0  # a squared statistic below this is never worth a price


class Model(NamedTuple):
    """The VAR as the search needs it. Omega is the inverse covariance of the innovations.

    Row l·k + i of `effect` is what a unit in series i adds to the innovation l rows later; `pull` is
    effect @ omega and `cross` is pull @ effect'. `subsets[n]` is the price of naming n cells of a row.
    The first k rows of `effect` are the identity, so effect[i] also serves to mark series i alone.
    """

    effect: Floats
    pull: Floats
    cross: Floats
    prices: Floats
    subsets: Floats
    lags: int
    start: int
    longest_run: int


class Account(NamedTuple):
    """For each row: the values believed, their innovation z, omega @ z, and the row's weight and cost.

    A cost of NaN is out of date, and so is that row's weight. An error smaller than `least_error` costs extra.
    `tally` counts the events that pricing meets, and `spare` is scratch space of one row.
    """

    observed: Floats
    least_error: Floats
    status: Ints
    values: Floats
    innovation: Floats
    pull: Floats
    weight: Floats
    cost: Floats
    tally: Floats
    spare: Floats


def open_account(observed: Floats, status: Ints, values: Floats) -> Account:
    rows, k = observed.shape
    least_error, innovation, pull = np.zeros((3, rows, k))
    weight, cost, tally = np.ones(rows), np.full(rows, np.nan), np.zeros((2, KINDS))
    return Account(observed, least_error, status, values, innovation, pull, weight, cost, tally, np.empty(k))


@leaf
def _size_class(squared: float) -> int:
    return int(squared > 36) + int(squared > 144) + int(squared > 576) + int(squared > 2304)


@leaf
def price_innovation(model: Model, account: Account, t: int) -> float:
    """The cost of row t's innovation as noise, noise with shocks in single series, or a shock to all.

    Sets the row's weight to the share of its squared length that is left once shocks are cut down to size.
    """
    k, rest, omega = len(account.spare), account.spare, model.cross
    squared = 0.0
    for i in range(k):
        rest[i] = account.pull[t, i]
        squared += rest[i] * account.innovation[t, i] if t >= model.start else account.values[t, i] ** 2 / 9
    account.weight[t] = t >= model.start
    if t < model.start or squared < SUSPECT:
        return squared
    left, paid, shocks, largest = squared, 0.0, 0, 0
    while shocks < 12:
        best, gain = 0, 0.0
        for i in range(k):
            if rest[i] ** 2 > gain * omega[i, i]:
                best, gain = i, rest[i] ** 2 / omega[i, i]
        price = np.inf if gain < SUSPECT else model.prices[SHOCKS, _size_class(gain)] + np.log(gain)
        if gain <= price:
            break
        largest = max(largest, _size_class(gain))
        left, paid, shocks, share = left - gain, paid + price, shocks + 1, rest[best] / omega[best, best]
        account.tally[SHOCKS, _size_class(gain)] += 1
        for i in range(k):
            rest[i] -= share * omega[best, i]
    left = max(left, 0.0)
    whole = model.prices[SHOCKS, WHOLE_ROW] + k + k * np.log(squared / k) if squared > k > 1 else np.inf
    usual = k + 3 * np.sqrt(2.0 * k)
    if whole < left + paid:
        account.tally[SHOCKS, WHOLE_ROW] += 1
        account.weight[t] = min(usual / squared, 1.0)
        return whole
    if shocks:
        account.weight[t] = min((left + SUSPECT * shocks) / squared, 1.0)
    return left + paid


@leaf
def price_errors(model: Model, account: Account, t: int) -> float:
    """The price of row t's errors: one by one, where each may continue a run, or as one event."""
    k = len(account.spare)
    count, kept, singly, total, standing = 0, 0, 0.0, 0.0, 0.0
    for i in range(k):
        kept += account.status[t, i] == KEPT
        if account.status[t, i] == ERROR:
            offset = account.observed[t, i] - account.values[t, i]
            squared = offset**2 * model.cross[i, i]
            kind = _size_class(squared)
            price = model.prices[ERRORS, kind] + np.log(SUSPECT + squared)
            if t and account.status[t - 1, i] == ERROR:
                change = offset - account.observed[t - 1, i] + account.values[t - 1, i]
                going_on = model.prices[ERRORS, RUN_GOES_ON] + np.log(
                    1 + min(change**2 * model.cross[i, i], squared)
                )
                if going_on < price and squared > 4:
                    kind, price = RUN_GOES_ON, going_on
            if abs(offset) < account.least_error[t, i]:
                price += _IMPLAUSIBLE + squared
            else:
                standing += 1
            account.spare[count] = kind
            count, singly, total = count + 1, singly + price, total + squared
    if count > 1 and 2 * standing > count:
        together = (
            model.prices[ERRORS, WHOLE_ROW] + model.subsets[kept] + count * (1 + np.log(1 + total / count))
        )
        if together < singly:
            account.tally[ERRORS, WHOLE_ROW] += 1
            account.tally[ERRORS, _size_class(total / count)] += 1
            return together
    for at in range(count):
        account.tally[ERRORS, int(account.spare[at])] += 1
    return singly


@leaf
def cost(model: Model, account: Account, first: int, stop: int) -> float:
    """The summed cost of these rows, whose costs and weights it brings up to date."""
    total = 0.0
    for t in range(first, stop):
        if np.isnan(account.cost[t]):
            account.cost[t] = price_innovation(model, account, t) + price_errors(model, account, t)
        total += account.cost[t]
    return total


@leaf
def shift(model: Model, account: Account, t: int, i: int, change: float, end: int) -> None:
    """Add to one value, and update the innovations before row `end`."""
    k = len(account.spare)
    account.values[t, i] += change
    for row in range(t, min(t + model.lags + 1, end)):
        at, account.cost[row] = (row - t) * k + i, np.nan
        for j in range(k):
            account.innovation[row, j] += change * model.effect[at, j]
            account.pull[row, j] += change * model.pull[at, j]


@leaf
def gradient(model: Model, account: Account, t: int, i: int, end: int, weighted: bool) -> float:
    """Half the derivative of the squared whitened innovations in one value."""
    k = len(account.spare)
    total = account.values[t, i] if t < model.start else 0.0  # the first rows are drawn from N(0, 1)
    for row in range(max(t, model.start), min(t + model.lags + 1, end)):
        at, part = (row - t) * k + i, 0.0
        for j in range(k):
            part += model.effect[at, j] * account.pull[row, j]
        total += part * account.weight[row] if weighted else part
    return total


@leaf
def precision(
    model: Model, account: Account, t: int, i: int, later: int, j: int, end: int, weighted: bool
) -> float:
    """The entry of the series' banded precision matrix for cells (t, i) and (later, j)."""
    k = len(account.spare)
    total = 1.0 if t < model.start and t == later and i == j else 0.0
    for row in range(max(later, model.start), min(t + model.lags + 1, end)):
        part = model.cross[(row - t) * k + i, (row - later) * k + j]
        total += part * account.weight[row] if weighted else part
    return total
