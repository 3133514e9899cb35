"""Which cells are recording errors? A search for the cheapest account of a series, in compiled loops.

Each value is ordinary, a real shock, the start of an error, or the same error again. A shock stays in the
series, so later values follow from it; an error does not. Costs are -2·log(probability). The search runs
forward in time and keeps the few best accounts, as Viterbi's algorithm would if the state were finite.
"""

import math

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.compiled import kernel

ACCOUNTS = 8  # kept at each time
MEMORY = 0b1111_1111  # of accounts that agree on these last eight cells, only the cheapest is kept
SUSPECT = 3.5  # no smaller innovation is an error
RARE = 17.0  # the cost of a shock or an error, before its size is counted
AGAIN = 1.5  # the cost of an error lasting one more cell

# The columns of an account. OFFSET is the size of the error in progress, and NOISE the recent variance of
# innovations, so that a lively stretch is judged by its own standard. LATEST and DOUBT are the true value
# that the account gives to the current cell and its variance. GAIN corrects earlier guesses.
COST, OFFSET, NOISE, LATEST, DOUBT, GAIN, PARENT, FLAGS = range(8)


@kernel
def find_errors(x: Floats, filters: Floats, shock_size: float, lasting: bool) -> Mask:
    """The errors in each row of x, which is centred and may hold NaN. `lasting` lets an error go on."""
    order, length = len(filters) - 1, x.shape[1]
    weights = np.zeros((order + 1, order + 1))  # row j: the prediction from j earlier values, newest first
    for j in range(order + 1):
        for lag in range(j):
            weights[j, lag] = -filters[j, lag + 1] / filters[j, 0]
    errors, trail = np.zeros(x.shape, np.bool_), np.zeros((length, ACCOUNTS), np.int8)
    for row in range(len(x)):
        best = _search(x[row], weights, filters, shock_size, lasting, trail)
        for t in range(length - 1, -1, -1):
            errors[row, t], best = trail[t, best] % 2 == 1, trail[t, best] // 2
    return errors


@kernel
def _search(
    x: Floats, weights: Floats, filters: Floats, shock_size: float, lasting: bool, trail: Ints
) -> int:
    """Record 2·parent + flag for each account at each time, and return the cheapest at the end."""
    order, widest = len(weights) - 1, 1 / filters[0, 0] ** 2
    accounts, count = np.zeros((2, ACCOUNTS, 8)), 1
    past, doubt = np.zeros((2, ACCOUNTS, order + 1)), np.zeros((2, ACCOUNTS, order + 1))
    accounts[0, 0, NOISE] = 1.0
    for t in range(len(x)):
        old, new, known, kept = t % 2, 1 - t % 2, min(t, order), 0
        for a in range(count):
            mean, variance = 0.0, accounts[old, a, NOISE] / filters[known, 0] ** 2
            for lag in range(order):
                mean += weights[known, lag] * past[old, a, lag]
                variance += weights[known, lag] ** 2 * doubt[old, a, lag]
            accounts[old, a, OFFSET] *= lasting
            variance = min(variance, widest * accounts[old, a, NOISE])
            kept = _extend(accounts[old, a], a, x[t] - mean, mean, variance, shock_size, accounts[new], kept)
        for a in range(kept):
            parent, gain = int(accounts[new, a, PARENT]), accounts[new, a, GAIN]
            trail[t, a] = 2 * parent + int(accounts[new, a, FLAGS]) % 2
            past[new, a, 0], doubt[new, a, 0] = accounts[new, a, LATEST], accounts[new, a, DOUBT]
            values, doubts = past[new, a, 1:], doubt[new, a, 1:]
            for lag in range(order):
                values[lag] = past[old, parent, lag] + gain * weights[known, lag] * doubt[old, parent, lag]
                doubts[lag] = doubt[old, parent, lag]
        count = kept
    best = 0
    for a in range(count):
        if accounts[len(x) % 2, a, COST] < accounts[len(x) % 2, best, COST]:
            best = a
    return best


@kernel
def _extend(
    account: Floats,
    parent: int,
    surprise: float,
    mean: float,
    variance: float,
    shock: float,
    out: Floats,
    kept: int,
) -> int:
    """Offer each way in which this account can explain the next value. Returns how many are now kept."""
    for way in range(3):  # as a real value, as a new error, as the same error again
        rest = surprise - account[OFFSET] if way == 2 else surprise
        squared = rest * rest / variance
        if way and not (squared > SUSPECT**2 if way == 1 else account[OFFSET] != 0 and squared < SUSPECT**2):
            continue
        unseen = way == 1 or math.isnan(rest)
        cost = account[COST]
        if way == 1:
            cost += RARE + math.log(squared * variance)
        elif not unseen:
            cost += _real_cost(squared, shock) + math.log(variance) + (AGAIN if way else 0.0)
        flags = (2 * int(account[FLAGS]) + (way > 0)) & MEMORY
        slot = _slot(out, kept, flags)
        if slot == kept or cost < out[slot, COST]:
            kept, chosen, noise = max(kept, slot + 1), out[slot], account[NOISE]
            chosen[COST], chosen[FLAGS], chosen[PARENT] = cost, flags, parent
            chosen[OFFSET] = surprise if way == 1 else account[OFFSET] if way or unseen else 0.0
            chosen[NOISE] = noise if unseen else max(1.0, noise * (0.9 + 0.1 * min(squared, SUSPECT**2)))
            chosen[LATEST], chosen[DOUBT] = (mean, variance) if unseen else (mean + rest, 0.0)
            chosen[GAIN] = 0.0 if unseen else rest / variance
    return kept


@kernel
def _real_cost(squared: float, shock_size: float) -> float:
    """Normal, or else a shock: as costly as an error at `shock_size`, and more so beyond."""
    if squared < SUSPECT**2:
        return squared
    return min(squared, RARE + math.log(squared) + 1.5 * max(-1.0, math.log(squared / shock_size**2)))


@kernel
def _slot(accounts: Floats, count: int, flags: int) -> int:
    """The rival of a new account: the one with the same recent flags, else a free place, else the dearest."""
    dearest = 0
    for a in range(count):
        if accounts[a, FLAGS] == flags:
            return a
        if accounts[a, COST] > accounts[dearest, COST]:
            dearest = a
    return count if count < ACCOUNTS else dearest
