"""How well a split of the rows into bulk and outliers describes the response: its code length, in nats.

This is the minimum description length principle (MDL; Rissanen, 1978).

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
from robust_svar.regression.auto.codes import (
    NEAREST,
    NORMAL_ENTROPY,
    count_length,
    line_length,
    membership_length,
    value_lengths,
)
from robust_svar.regression.core.kernels import residuals_and_leverages, solve_grams, weighted_grams
from robust_svar.regression.core.sample import ScaledRows

_CANDIDATES = 0.8 * NEAREST  # the deviation falls as rows are left out
_PER_GRAIN = 0.6  # the least deviation, in steps of a count or a rating, whose ties are not tight clusters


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
    least = _PER_GRAIN * sample.grain
    rank, coefs, residuals, deletion, leverages, sigma, length = _bulk(
        sample.rows, kept, sample.resolution, least
    )
    if rank < sample.q and not np.array_equal(spanning := sample.spanning(kept) > 0, kept):
        return describe(sample, spanning)
    (out,) = (~kept).nonzero()
    if len(out) and length < math.inf:
        out = out[(-np.abs(residuals[out])).argsort()]
        length += _outliers_length(
            sample.rows, out, residuals, deletion, kept[leverages.argsort()], sigma, least
        )
    return RowSplit(kept, coefs, deletion, sigma, length)


def best_cut(sample: ScaledRows, split: RowSplit) -> Mask:
    """The rows to keep: all but the largest deletion residuals, cut as if the slopes would not move."""
    sizes = np.abs(split.deletion)
    (rows,) = (sizes >= _CANDIDATES * split.sigma).nonzero()
    rows = rows[(-sizes[rows]).argsort()[: sample.n - sample.majority]]
    return _cut(split.deletion, rows, split.sigma, _PER_GRAIN * sample.grain, sample.resolution)


@kernel
def _cut(deletion: Floats, rows: Ints, sigma: float, least: float, resolution: float) -> Mask:
    """Keep every row but the best number of the first `rows`."""
    n, far, kept = len(deletion), np.empty(len(rows)), np.ones(len(deletion), np.bool_)
    for at in range(len(rows)):
        far[at], kept[rows[at]] = deletion[rows[at]], False
    total = squares = 0.0
    for i in range(n):
        if kept[i]:
            total += deletion[i]
            squares += deletion[i] ** 2
    lengths = value_lengths(far, far, sigma, least)
    best, shortest = 0, math.inf
    for f in range(len(far), -1, -1):
        m = n - f
        deviation = math.sqrt(max((squares - total * total / m) / m, resolution**2))
        length = m * (NORMAL_ENTROPY + math.log(deviation)) + count_length(n, f) + lengths[f]
        if length < shortest and (f == 0 or abs(far[f - 1]) >= NEAREST * deviation):
            best, shortest = f, length
        if f:
            total, squares = total + far[f - 1], squares + far[f - 1] ** 2
    for at in range(best, len(rows)):
        kept[rows[at]] = True
    return kept


@kernel
def _bulk(
    rows: Floats, kept: Mask, resolution: float, least: float
) -> tuple[int, Floats, Floats, Floats, Floats, float, float]:
    """The rank and fit of the kept rows; residuals, deletion residuals and leave-one-out leverages; sigma; part 1."""
    n, q = len(kept), rows.shape[1] - 1
    weights = np.empty((1, n))
    for i in range(n):
        weights[0, i] = kept[i]
    grams = weighted_grams(rows, weights)
    coefs, ranks = solve_grams(grams)
    residuals, leverages = residuals_and_leverages(rows, coefs[0], grams[0])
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
    df_resid = max(m - q, 1)
    sigma = math.sqrt(rss / df_resid)
    sigma = max(sigma, least) if sigma > resolution else resolution
    length = 0.5 * df_resid * math.log(math.pi * df_resid * sigma**2) - math.lgamma(0.5 * df_resid)
    for j in range(q):
        length += math.log(grams[0, j, j])
    if ranks[0] < q or m <= q or nearest < NEAREST * sigma:
        length = math.inf
    return ranks[0], coefs[0], residuals, deletion, leverages, sigma, length


@kernel
def _outliers_length(
    rows: Floats,
    out: Ints,
    residuals: Floats,
    deletion: Floats,
    by_leverage: Mask,
    sigma: float,
    least: float,
) -> float:
    """Parts 2 and 3. `out` numbers the outliers, largest first; `by_leverage` marks the kept rows in that order."""
    errors, deleted, fitted = np.empty(len(out)), np.empty(len(out)), np.empty(len(out))
    for at in range(len(out)):
        errors[at], deleted[at] = residuals[out[at]], deletion[out[at]]
        fitted[at] = rows[out[at], -1] - errors[at]
    values = min(value_lengths(errors, deleted, sigma, least)[-1], line_length(errors, fitted, sigma, least))
    return values + membership_length(by_leverage)
