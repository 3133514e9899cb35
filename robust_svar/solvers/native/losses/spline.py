"""A user's smooth loss, looked up in a table of cubics."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel, leaf


class Spline(NamedTuple):
    """Design 2·c and 2·c + 1 of `cubics` serve cell c above and below zero: a knot, then the powers' coefficients.

    Each doubling of |r| + core has 2^bits cells of one width, and the last two rows serve all that lies
    further out. The residuals of row t come multiplied by root[t].
    `weights` is as in `Bounded`.
    """

    cubics: Floats
    core: float
    bits: int
    root: Floats
    weights: Floats
    on_norms: bool


@leaf
def _look_up(cubics: Floats, core: float, bits: int, r: float) -> tuple[float, float]:
    """The value and the slope. A float's exponent and leading bits count the cells, without a logarithm."""
    pattern = int(np.float64(abs(r) / core + 1.0).view(np.int64))
    cell = min(max((pattern >> (52 - bits)) - (1023 << bits), 0), len(cubics) // 2 - 1)
    row = np.uint64(2 * cell + (r < 0))
    d, linear, square, cube = r - cubics[row, 0], cubics[row, 2], cubics[row, 3], cubics[row, 4]
    return cubics[row, 1] + d * (linear + d * (square + d * cube)), linear + d * (2 * square + 3 * d * cube)


@kernel
def spline_loss(loss: Spline, residuals: Floats, slope: Floats) -> float:
    (k, n), root, total = residuals.shape, loss.root, 0.0
    if not loss.on_norms:
        for i in range(k):
            weights = loss.weights[i % len(loss.weights)]
            for t in range(n):
                value, rise = _look_up(loss.cubics, loss.core, loss.bits, residuals[i, t] / root[t])
                total += weights[t] * root[t] ** 2 * value
                slope[i, t] = weights[t] * root[t] * rise
        return total
    for t in range(n):
        squared = 1e-300
        for i in range(k):
            squared += residuals[i, t] ** 2
        norm = np.sqrt(squared) / root[t]
        value, rise = _look_up(loss.cubics, loss.core, loss.bits, norm)
        total += root[t] ** 2 * value
        for i in range(k):
            slope[i, t] = residuals[i, t] * (rise / norm)
    return total
