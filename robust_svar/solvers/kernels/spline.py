"""A user's smooth loss, looked up in a table of cubics."""

from typing import NamedTuple

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.compiled import folder_kernel

CELL_BITS = 8  # each doubling of |r| + core has 2^8 cells of one width


class Spline(NamedTuple):
    """Rows 2·c and 2·c + 1 of `cubics` serve cell c above and below zero: a knot, then the powers' coefficients.

    The last two rows serve all that lies further out. The residuals of row t come multiplied by root[t].
    """

    cubics: Floats
    core: float
    root: Floats


@folder_kernel
def spline_loss(loss: Spline, residuals: Floats, slope: Floats) -> float:
    cubics, total, last = loss.cubics, 0.0, len(loss.cubics) // 2 - 1
    for i in range(residuals.shape[0]):
        for t in range(residuals.shape[1]):
            root = loss.root[t]
            r = residuals[i, t] / root
            # A float's exponent and leading bits count the cells, without a logarithm.
            bits = int(np.float64(abs(r) / loss.core + 1.0).view(np.int64))
            cell = min(max((bits >> (52 - CELL_BITS)) - (1023 << CELL_BITS), 0), last)
            row = np.uint64(2 * cell + (r < 0))
            d = r - cubics[row, 0]
            linear, square, cube = cubics[row, 2], cubics[row, 3], cubics[row, 4]
            total += root * root * (cubics[row, 1] + d * (linear + d * (square + d * cube)))
            slope[i, t] = root * (linear + d * (2 * square + 3 * d * cube))
    return total
