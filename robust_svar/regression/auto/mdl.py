"""How well a split of the rows into bulk and outliers describes the response: its code length, in nats.

The length is minus the log of a probability for y given X, in three parts:

1. the bulk, a normal linear model with its coefficients and variance integrated out;
2. which rows are outliers, which costs less when leverage gives them away;
3. the outliers' residuals, as scattered values, as clusters or along a line, whichever is shortest.

A split is charged for the freedom it had in choosing its rows. So on clean data even a thorough search
seldom finds a split that is shorter than keeping every row.
"""

import math
from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.compiled import kernel
from robust_svar.regression.core.kernels import solve_grams
from robust_svar.regression.core.sample import ScaledRows

_NEAREST = 2.0  # an outlier lies at least this many deviations from the fit
_GAP = 2.0  # deviations of empty space that end a cluster
_PER_GRAIN = 0.6  # the least deviation, in steps of a count or a rating, whose ties are not tight clusters
_NORMAL_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)


@dataclass(frozen=True)
class RowSplit:
    """Least squares on the `kept` rows.

    `deletion` is each row's error when predicted from the other kept rows, scaled to the noise's variance.
    `length` is infinite if the kept rows do not determine the fit, or a row that is left out agrees with it.
    """

    kept: Mask
    coefs: Floats
    deletion: Floats
    sigma: float
    length: float


def describe(sample: ScaledRows, kept: Mask) -> RowSplit:
    """Fit the kept rows, with any others that are needed to determine the fit, and measure the split."""
    grams = sample.grams(kept)
    (coefs,), (rank,) = solve_grams(grams)
    if rank < sample.q:
        kept = sample.spanning(kept) > 0
        grams = sample.grams(kept)
        (coefs,), (rank,) = solve_grams(grams)
    residuals, leverages = sample.residuals(coefs), sample.leverages(grams[0])
    least = _PER_GRAIN * sample.grain
    deletion, sigma, length = _bulk_length(residuals, leverages, kept, grams[0], sample.resolution, least)
    (out,) = (~kept).nonzero()
    if rank < sample.q:
        length = math.inf
    elif len(out) and length < math.inf:
        out = out[np.argsort(-np.abs(residuals[out]))]
        errors = residuals[out]
        values = _value_lengths(errors, deletion[out], sigma, least)[-1]
        line = _line_length(errors, sample.rows[out, -1] - errors, sigma, least)
        length += min(values, line) + _membership_length(kept[leverages.argsort()])
    return RowSplit(kept, coefs, deletion, sigma, length)


def best_cut(sample: ScaledRows, split: RowSplit) -> Ints:
    """The rows to leave out: the largest deletion residuals, cut as if the slopes would not move."""
    sizes = np.abs(split.deletion)
    (rows,) = (sizes >= 0.8 * _NEAREST * split.sigma).nonzero()  # sigma falls as rows are left out
    rows = rows[np.argsort(-sizes[rows])[: sample.n - sample.majority]]
    far, near = split.deletion[rows], split.deletion.copy()
    near[rows] = 0
    lengths = _value_lengths(far, far, split.sigma, _PER_GRAIN * sample.grain)
    return rows[: _best_count(far, lengths, sample.n, near.sum(), float(near @ near), sample.resolution)]


@kernel
def _best_count(
    far: Floats, value_lengths: Floats, n: int, total: float, squares: float, resolution: float
) -> int:
    """How many of `far` to leave out, given the sum and the sum of squares of the other residuals."""
    best, shortest = 0, math.inf
    for f in range(len(far), -1, -1):
        m = n - f
        deviation = math.sqrt(max((squares - total * total / m) / m, resolution**2))
        length = m * (_NORMAL_ENTROPY + math.log(deviation)) + _count_length(n, f) + value_lengths[f]
        if length < shortest and (f == 0 or abs(far[f - 1]) >= _NEAREST * deviation):
            best, shortest = f, length
        if f:
            total, squares = total + far[f - 1], squares + far[f - 1] ** 2
    return best


@kernel
def _bulk_length(
    residuals: Floats, leverages: Floats, kept: Mask, factor: Floats, resolution: float, least: float
) -> tuple[Floats, float, float]:
    """Deletion residuals, sigma and part 1. The kept rows' `leverages` are made leave-one-out, in place."""
    n, q = len(kept), len(factor) - 1
    deletion, m, rss, nearest = np.empty(n), 0, 0.0, math.inf
    for i in range(n):
        share = 1 - leverages[i] if kept[i] else 1 + leverages[i]
        deletion[i] = residuals[i] / math.sqrt(share) if share > 1e-9 else 0.0
        if kept[i]:
            leverages[i] /= max(share, 1e-9)
            m += 1
            rss += residuals[i] ** 2
        else:
            nearest = min(nearest, abs(deletion[i]))
    free = max(m - q, 1)
    sigma = math.sqrt(rss / free)
    sigma = max(sigma, least) if sigma > resolution else resolution
    length = 0.5 * free * math.log(math.pi * free * sigma**2) - math.lgamma(0.5 * free)
    for j in range(q):
        length += math.log(factor[j, j])
    return deletion, sigma, length if m > q and nearest >= _NEAREST * sigma else math.inf


@kernel
def _log_choices(n: int, k: int) -> float:
    """The length of a count k from 0 to n, and of which k of n items are meant."""
    return math.lgamma(n + 2.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@kernel
def _count_length(n: int, f: int) -> float:
    """The same for f outliers among n rows, when f has probability 1 / (f (f + 1))."""
    return math.log(f * (f + 1.0) / (n + 1.0)) + _log_choices(n, f) if f else 0.0


@kernel
def _membership_length(kept: Mask) -> float:
    """Part 2, for rows in order of leverage: as one group, or as two with their own shares of outliers."""
    n, f = len(kept), 0
    for i in range(n):
        f += not kept[i]
    shortest, before = _count_length(n, f), 0
    for i in range(1, n):
        before += not kept[i - 1]
        if kept[i] != kept[i - 1]:  # the best boundary is always at the end of a run
            shortest = min(shortest, math.log(n) + _log_choices(i, before) + _log_choices(n - i, f - before))
    return shortest


@kernel
def _signs_length(count: int, positive: int) -> float:
    return (
        math.log(2.0) * (count > 0) if positive == 0 or positive == count else _log_choices(count, positive)
    )


@kernel
def _scatter_length(size: float, deviations: float) -> float:
    """The length of one |r|, under a density so heavy-tailed that an outlier of any size is cheap."""
    return math.log(size) + 2 * math.log(1 + math.log(max(deviations / _NEAREST, 1.0)))


@kernel
def _cluster_length(count: int, centre: float, spread: float, sigma: float, least: float) -> float:
    """The length of a normal cluster, given its mean and its sum of squares about that.

    Its deviation is the bulk's, as after a shift, or is its own and has to be paid for.
    """
    centre, precision = max(centre, _NEAREST * sigma), 0.5 * math.log(count)
    shifted = (count - 1) * (_NORMAL_ENTROPY - 0.5 + math.log(sigma)) + 0.5 * spread / sigma**2
    variance = max((spread + sigma**2) / count, least**2)
    own = (count - 1) * (_NORMAL_ENTROPY + 0.5 * math.log(variance)) + precision + 0.5
    return _scatter_length(centre, centre / sigma) + precision + min(shifted, own)


@kernel
def _value_lengths(residuals: Floats, deletion: Floats, sigma: float, least: float) -> Floats:
    """Part 3 for the first 0, 1, 2, ... of the residuals, which come largest first.

    Gaps cut them into runs. A run is a cluster, or joins the scattered rows; saying which row belongs
    where costs a multinomial coefficient.
    """
    lengths = np.zeros(len(residuals) + 1)
    closed, loose, loose_positive = 0.0, 0, 0  # earlier runs, and the scattered rows among them
    count, positive, scatter, centre, spread, as_cluster, clustered = 0, 0, 0.0, 0.0, 0.0, 0.0, False
    for i in range(len(residuals)):
        size = abs(residuals[i])
        if i and abs(residuals[i - 1]) - size > _GAP * sigma + 0.2 * size:
            if clustered and count > 3:
                closed += as_cluster + 2.5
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


@kernel
def _line_length(residuals: Floats, fitted: Floats, sigma: float, least: float) -> float:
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
    slope = math.sqrt(explained) + _NEAREST * sigma
    cluster = _cluster_length(
        len(residuals) - 1, abs(mean_r), max(r_r - explained, 1e-14 * r_r), sigma, least
    )
    return (
        2.0 + _scatter_length(slope, slope / sigma) + cluster
    )  # 2 for the two signs and this choice of code
