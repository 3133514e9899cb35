"""Whether the largest values stand apart from the tail of the others.

Whatever the distribution, its values beyond a threshold are close to generalised Pareto (Pickands, 1975). So three
rival tails stand for all ordinary noise: a normal one, one Pareto tail for both signs, and one for each sign. Values
are outliers only if coding them separately gives a shorter description than each rival gives of all the values.
"""

import math
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.compiled import inner, kernel

CLOSE_CALL = 2.0  # nats between two descriptions: odds of 1 to 7
_TAIL_SHARE = 0.62  # of the values: room for a half that are outliers, and for some others beside them
_HEAVIEST = 0.5  # the Pareto shape at which noise ceases to have a variance
APART = 1.5  # the outliers' lower quartile over the largest other size; less is a bump in the tail
_GROUP_COST = 1.5  # nats, times 1 + log k, to state the count, place and width of k outliers
_USUAL_WIDTH = 0.3  # of the outliers' log sizes, counted as one more outlier, or ties would cost nothing
_RATES = 0.01 * 2.0 ** np.arange(9)  # the Pareto shape over its scale, from exponential to the heaviest


class Apart(NamedTuple):
    """The values that stand apart: without the close calls, by the shortest description, and with them all."""

    surely: Mask
    likely: Mask
    possibly: Mask


def standing_apart(values: Floats, most: int) -> Apart:
    """The values, at most `most` of them, whose sizes no ordinary tail of the others explains."""
    sizes = np.abs(values)
    order = (-sizes).argsort()
    return Apart(*(sizes > sizes[order[count]] for count in _counts_apart(values[order], most)))


@kernel
def _counts_apart(values: Floats, most: int) -> tuple[int, int, int]:
    """`values` come largest in size first. Wild ones hide mild ones, so groups are taken off in turn."""
    surely = likely = 0
    while True:
        count, saving = _best_cut(values[likely:], most - likely)
        if saving <= 0:
            return surely, likely, likely + count * (saving > -CLOSE_CALL)
        likely += count
        if saving > CLOSE_CALL:
            surely = likely


@inner
def _best_cut(values: Floats, most: int) -> tuple[int, float]:
    """The best number of outliers, and the nats that it saves over having none."""
    tail = int(_TAIL_SHARE * len(values))
    most = min(most, tail - 1)
    if most < 1 or values[tail] == 0:
        return 0, -math.inf
    cuts = _cuts(values, most)
    apart = np.zeros(len(cuts), np.bool_)
    for at in range(1, len(cuts)):
        apart[at] = abs(values[3 * cuts[at] // 4]) >= APART * abs(values[cuts[at]])
    if not apart.any():
        return 0, -math.inf
    values = values / abs(values[tail])
    lengths = _tail_lengths(values, tail, cuts) + _outlier_lengths(values, tail, cuts)
    best = np.argmin(np.where(apart, lengths, math.inf))
    # Once the group is known to stand apart, it gives back the end of a long tail that reaches up to it.
    return cuts[1 + np.argmin(lengths[1 : best + 1])], lengths[0] - lengths[best]


@inner
def _cuts(values: Floats, most: int) -> Ints:
    """The counts worth trying: each small one, and then the widest gap in each stretch of about 3%."""
    cuts, found, first = np.zeros(most + 1, np.int64), 1, 1
    while first <= most:
        last, widest = min(first + first // 32, most), 0.0
        for count in range(first, last + 1):
            if abs(values[count - 1] / values[count]) > widest:
                cuts[found], widest = count, abs(values[count - 1] / values[count])
        found, first = found + 1, last + 1
    return cuts[:found]


@inner
def _tail_lengths(values: Floats, tail: int, cuts: Ints) -> Floats:
    """The length of values[cut:tail], whose sizes are at least 1, under the best rival for each cut."""
    lengths, at = np.empty(len(cuts)), len(cuts) - 1
    logs, counts = np.zeros((2, len(_RATES))), np.zeros(2)  # by sign
    inner_squares, squares = np.sum(values[tail:] ** 2), 0.0
    for i in range(tail - 1, -1, -1):
        side = int(values[i] > 0)
        counts[side] += 1
        squares += values[i] ** 2
        for rate in range(len(_RATES)):
            logs[side, rate] += math.log(1 + _RATES[rate] * (abs(values[i]) - 1))
        if i == cuts[at]:
            count, variance = tail - i, (squares + inner_squares) / (len(values) - i)
            beyond = math.erfc(1 / math.sqrt(2 * variance))
            normal = 0.5 * squares / variance + count * math.log(math.sqrt(2 * math.pi * variance) * beyond)
            symmetric = _pareto_length(logs[0] + logs[1], count) + count * math.log(2.0)
            skewed = _pareto_length(logs[0], counts[0]) + _pareto_length(logs[1], counts[1])
            lengths[at] = min(normal, symmetric, skewed + _signs_length(count, counts[1]))
            at -= 1
    return lengths


@inner
def _pareto_length(logs: Floats, count: float) -> float:
    """From each rate's sum of log(1 + rate * excess), for which the best shape is the mean (Grimshaw, 1993)."""
    shortest = math.inf
    for at in range(len(_RATES)):
        # One more excess of 1 keeps the scale of a side with few values near that of the noise.
        shape = min((logs[at] + math.log(1 + _RATES[at])) / (count + 1), _HEAVIEST)
        shortest = min(shortest, count * math.log(shape / _RATES[at]) + (1 + 1 / shape) * logs[at])
    return shortest


@inner
def _outlier_lengths(values: Floats, tail: int, cuts: Ints) -> Floats:
    """The length of values[:cut] for each cut: which they are, their signs, and their sizes as lognormal."""
    lengths, at = np.zeros(len(cuts)), 1
    total = squares = positive = 0.0
    for count in range(1, cuts[-1] + 1):
        size = math.log(abs(values[count - 1]))
        total += size
        squares += size * size
        positive += values[count - 1] > 0
        if count == cuts[at]:
            variance = (squares - total * total / count + _USUAL_WIDTH**2) / count
            sizes = total + 0.5 * (count - 1) * math.log(2 * math.pi * math.e * variance)
            which = math.lgamma(tail + 1.0) - math.lgamma(count + 1.0) - math.lgamma(tail - count + 1.0)
            lengths[at] = _GROUP_COST * (1 + math.log(count)) + which + _signs_length(count, positive) + sizes
            at += 1
    return lengths


@inner
def _signs_length(count: float, positive: float) -> float:
    """Under Jeffreys' prior for the share that is positive."""
    orders = math.lgamma(count + 1.0) - math.lgamma(positive + 0.5) - math.lgamma(count - positive + 0.5)
    return orders + math.log(math.pi)
