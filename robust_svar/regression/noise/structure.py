"""What a plane leaves in its residuals although no row is wrong: ties in the response, a curve, and lack of fit."""

import math
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.regression.core.sample import ScaledRows

_MASS_SHARE, _MASS_ROWS = 0.05, 3  # fewer rows at one value may all be the same slip
_CURVE_EVIDENCE = 6.6  # a squared z statistic at the 1% level
_REPLICATES = 4  # fewer rows may all be outliers by chance
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def is_mass(tied: Mask) -> Any:
    """Whether so many rows share a value that it is one of their column's own."""
    return tied.sum(axis=0) >= max(_MASS_ROWS, _MASS_SHARE * len(tied))


def response_step(sample: ScaledRows) -> float:
    """The distance from a mass at the median or at zero to the nearest values; 0 if there is no mass.

    It is 1 for a binary, count or rating response. The rows must be in order of the response.
    """
    y, step = sample.rows[:, -1], 0.0
    for value in (y[len(y) // 2], -sample.centre[-1] / sample.scale[-1]):
        distances = np.abs(y - value)
        tied = distances <= sample.resolution
        if is_mass(tied) and not tied.all():
            # The lower quartile is the next value even where most of the other rows are outliers.
            step = max(step, float(np.quantile(distances[~tied], 0.25, method="lower")))
    return step


def jitter(n: int, step: float) -> Floats:
    """Evenly spread values within one step of zero.

    Added to residuals, they close the gaps between a response's values, as in the randomised quantile residuals of
    Dunn and Smyth (1996). They are a fixed sequence, so fits repeat.
    """
    return step * (2 * (np.arange(n) * _GOLDEN_RATIO % 1) - 1)


def fit_curve(sample: ScaledRows, kept: Mask, coefs: Floats) -> tuple[int, Floats] | None:
    """The square that the kept rows' residuals follow, as in Ramsey's (1969) RESET test, if there is one.

    Returns its column, which is 0 for the fitted values, and the curve's height above the plane in every row.
    """
    design, residuals = sample.rows[kept, :-1], sample.residuals(coefs)[kept]
    squares = np.column_stack([design @ coefs, design[:, 1:]]) ** 2
    linear = np.linalg.lstsq(design, squares)[0]
    bends = squares - design @ linear
    variations = np.einsum("ij,ij->j", bends, bends)
    usable = variations > 1e-9 * np.einsum("ij,ij->j", squares, squares)  # a dummy is its own square
    products, variances = residuals @ bends, residuals**2 @ bends**2
    evidence = np.divide(products**2, variances, out=np.zeros(sample.q), where=usable & (variances > 0))
    column = int(evidence.argmax())
    if evidence[column] < _CURVE_EVIDENCE + 2 * math.log(sample.q):
        return None
    values = sample.rows[:, column] if column else sample.rows[:, :-1] @ coefs
    return column, (values**2 - sample.rows[:, :-1] @ linear[:, column]) * products[column] / variations[
        column
    ]


def replicate_cells(sample: ScaledRows) -> Ints | None:
    """Numbers the distinct rows of X, if they are repeated as in a designed experiment."""
    keys = sample.rows[:, :-1] @ np.sqrt(np.arange(sample.q) + math.pi)
    keys = keys.astype(np.float32)  # equal rows may differ in the rounding of their sums
    if _REPLICATES * np.count_nonzero(np.diff(np.sort(keys))) >= sample.n:
        return None
    return np.unique(keys, return_inverse=True)[1]


def lack_of_fit(cells: Ints, kept: Mask, errors: Floats) -> Floats:
    """The median error of each cell of replicates that was left out whole, and 0 in the other rows.

    Replicates that agree with each other show that the plane is wrong there, as where two factors interact.
    """
    counts = np.bincount(cells)
    medians = errors[np.lexsort([errors, cells])][np.cumsum(counts) - (counts + 1) // 2]
    return (medians * (counts >= _REPLICATES) * (np.bincount(cells, kept) == 0))[cells]
