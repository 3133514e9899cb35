"""The code lengths, in nats, of which rows are outliers and of their residuals: parts 2 and 3 of `mdl`."""

import math

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.compiled import inner

NEAREST = 2.0  # an outlier lies at least this many deviations from the fit
NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)
_GAP = 2.0  # deviations of empty space that end a cluster
_RELATIVE_GAP = 0.2  # and this share of the residual, since far clusters are wide
_CLUSTER_COST = 2.5  # nats to say where a cluster ends
_LINE_COST = 2.0  # nats for a line's two signs, and for this choice of code


@inner
def _log_choices(n: int, k: int) -> float:
    """The length of a count k from 0 to n, and of which k of n items are meant."""
    return math.lgamma(n + 2.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@inner
def count_length(n: int, f: int) -> float:
    """The same for f outliers among n rows, when f has probability 1 / (f (f + 1))."""
    return math.log(f * (f + 1.0) / (n + 1.0)) + _log_choices(n, f) if f else 0.0


@inner
def membership_length(kept: Mask) -> float:
    """Part 2, for rows in order of leverage: as one group, or as two with their own shares of outliers."""
    n, f = len(kept), 0
    for i in range(n):
        f += not kept[i]
    shortest, before = count_length(n, f), 0
    for i in range(1, n):
        before += not kept[i - 1]
        if kept[i] != kept[i - 1]:  # the best boundary is always at the end of a run
            shortest = min(shortest, math.log(n) + _log_choices(i, before) + _log_choices(n - i, f - before))
    return shortest


@inner
def _signs_length(count: int, positive: int) -> float:
    return (
        math.log(2.0) * (count > 0) if positive == 0 or positive == count else _log_choices(count, positive)
    )


@inner
def _scatter_length(size: float, deviations: float) -> float:
    """The length of one |r|, under a density so heavy-tailed that an outlier of any size is cheap."""
    return math.log(size) + 2 * math.log(1 + math.log(max(deviations / NEAREST, 1.0)))


@inner
def _cluster_length(count: int, centre: float, spread: float, sigma: float, least: float) -> float:
    """The length of a normal cluster, given its mean and its sum of squares about that.

    Its deviation is the bulk's, as after a shift, or is its own and has to be paid for.
    """
    centre, precision = max(centre, NEAREST * sigma), 0.5 * math.log(count)
    shifted = (count - 1) * (NORMAL_ENTROPY - 0.5 + math.log(sigma)) + 0.5 * spread / sigma**2
    variance = max((spread + sigma**2) / count, least**2)
    own = (count - 1) * (NORMAL_ENTROPY + 0.5 * math.log(variance)) + precision + 0.5
    return _scatter_length(centre, centre / sigma) + precision + min(shifted, own)


@inner
def value_lengths(residuals: Floats, deletion: Floats, sigma: float, least: float) -> Floats:
    """Part 3 for the first 0, 1, 2, ... of the residuals, which come largest first.

    Gaps cut them into runs. A run is a cluster, or joins the scattered rows; saying which row belongs
    where costs a multinomial coefficient.
    """
    lengths = np.zeros(len(residuals) + 1)
    closed, loose, loose_positive = 0.0, 0, 0  # earlier runs, and the scattered rows among them
    count, positive, scatter, centre, spread, as_cluster, clustered = 0, 0, 0.0, 0.0, 0.0, 0.0, False
    for i in range(len(residuals)):
        size = abs(residuals[i])
        if i and abs(residuals[i - 1]) - size > _GAP * sigma + _RELATIVE_GAP * size:
            if clustered and count > 3:
                closed += as_cluster + _CLUSTER_COST
            else:
                closed, loose, loose_positive = closed + scatter, loose + count, loose_positive + positive
            count, positive, scatter, centre, spread = 0, 0, 0.0, 0.0, 0.0
        count += 1
        positive += residuals[i] > 0
        scatter += _scatter_length(size, abs(deletion[i]) / sigma)
        spread += (size - centre) ** 2 * (count - 1) / count
        centre += (size - centre) / count
        as_cluster = _cluster_length(count, centre, spread, sigma, least) + _signs_length(count, positive)
        as_cluster -= math.lgamma(count + 1.0)
        apart = as_cluster + _signs_length(loose, loose_positive) - math.lgamma(loose + 1.0)
        joined = scatter + _signs_length(loose + count, loose_positive + positive)
        joined -= math.lgamma(loose + count + 1.0)
        clustered = apart < joined
        lengths[i + 1] = closed + math.lgamma(i + 2.0) + min(apart, joined)
    return lengths


@inner
def line_length(residuals: Floats, fitted: Floats, sigma: float, least: float) -> float:
    """Part 3 as a cluster about a line in the fitted values: a response that is stuck, or in other units."""
    mean_r = mean_fit = fit_fit = fit_r = r_r = 0.0
    for i in range(len(residuals)):
        step_fit, step_r, share = fitted[i] - mean_fit, residuals[i] - mean_r, 1 / (i + 1)
        mean_fit += step_fit * share
        mean_r += step_r * share
        fit_fit += step_fit * step_fit * (1 - share)
        fit_r += step_fit * step_r * (1 - share)
        r_r += step_r * step_r * (1 - share)
    if len(residuals) < 4 or fit_fit == 0:
        return math.inf
    explained = fit_r * fit_r / fit_fit
    slope = math.sqrt(explained) + NEAREST * sigma
    cluster = _cluster_length(
        len(residuals) - 1, abs(mean_r), max(r_r - explained, 1e-14 * r_r), sigma, least
    )
    return _LINE_COST + _scatter_length(slope, slope / sigma) + cluster
