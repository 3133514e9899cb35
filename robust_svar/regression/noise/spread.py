"""How the size of the noise changes with the predictors: Glejser's (1969) regression, made robust.

The spread is a product of factors 1 + slope * |x - knot|, found by forward selection. A knot lies at a column's
least value, its mean or its greatest value, so the spread can rise, fall or do both, and a dummy gives a group its
own. The sizes are fitted by Cauchy's likelihood, which a minority of outliers hardly moves.
"""

import math
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel

_MOST_FACTORS = 3  # further causes are left to the tail
_QUIETEST = 1 / 16  # of the typical spread; near zero, every small error of the fit would be an outlier
_SCORING_STEPS = 20


class SpreadFactor(NamedTuple):
    """1 + slope * |x - knot| for the x in `column`. The slope is 0 on a side where there were no rows."""

    column: int
    knot: float
    left_slope: float
    right_slope: float


def fit_spread(columns: Floats, errors: Floats, evidence: float) -> list[SpreadFactor]:
    """The factors whose squared z statistics pass `evidence`, after allowing for the choice among them.

    `columns` is (p, n).
    """
    columns, sizes, factors = np.ascontiguousarray(columns), np.abs(errors), []
    for _ in range(_MOST_FACTORS):
        column, knot, z = _strongest_trend(columns, sizes)
        if z**2 < evidence + 2 * math.log(3 * len(columns)):
            break
        x = columns[column]
        slope = _relative_slope(np.abs(x - knot), sizes / np.median(sizes))
        factors.append(SpreadFactor(column, knot, slope * (knot > x.min()), slope * (knot < x.max())))
        sizes = sizes / spread_at(factors[-1:], columns)
    return factors


def spread_at(factors: list[SpreadFactor], columns: Floats) -> Floats:
    """The spread in each row of (p, n) columns, up to a constant."""
    spread = np.ones(columns.shape[1])
    for factor in factors:
        offset = columns[factor.column] - factor.knot
        spread *= 1 + np.maximum(-factor.left_slope * offset, factor.right_slope * offset)
    return spread


@kernel
def _strongest_trend(columns: Floats, sizes: Floats) -> tuple[int, float, float]:
    """The column and the knot with the largest score statistic, and that statistic."""
    n, strongest = len(sizes), (0, 0.0, 0.0)
    median = np.median(sizes)
    if median == 0:
        return strongest
    scores = 1 / (1 + (sizes / median) ** 2)
    scores = scores.mean() - scores
    variance = np.sum(scores**2) / n
    for column in range(len(columns)):
        x = columns[column]
        for knot in (x.min(), x.mean(), x.max()):
            total = squares = product = 0.0
            for i in range(n):
                distance = abs(x[i] - knot)
                total += distance
                squares += distance * distance
                product += distance * scores[i]
            variation = squares - total * total / n
            if variation > 1e-9 * squares and product > strongest[2] * math.sqrt(variation * variance) + 1e-9:
                strongest = (column, knot, product / math.sqrt(variation * variance))
    return strongest


@kernel
def _relative_slope(distances: Floats, sizes: Floats) -> float:
    """slope / base in the scale base + slope * distance, by Fisher scoring on the log of each."""
    typical = distances.mean()
    base, slope = 0.5, 0.5 / typical
    for _ in range(_SCORING_STEPS):
        base_share = base_score = score = 0.0
        for i in range(len(sizes)):
            scale = base + slope * distances[i]
            psi = 2 - 4 / (1 + (sizes[i] / scale) ** 2)
            base_share += base / scale
            base_score += psi * base / scale
            score += psi
        slope *= math.exp((score - base_score) / (len(sizes) - base_share))
        base = max(base * math.exp(base_score / base_share), _QUIETEST * slope * typical)
    return slope / base
