"""A loss with a `DualForm`, whose slope is a projection on its bounds."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, kernel

CELLS, ROWS, MATRIX = range(3)


class Bounded(NamedTuple):
    """A loss's `DualForm`. The bounds of row t are multiplied by width[t].

    `weights` multiplies the loss of each cell. It is k by n, or one row for all equations.
    """

    low: float
    high: float
    curvature: float
    width: Floats
    weights: Floats
    acts_on: int


@kernel
def project(loss: Bounded, factor: float, point: Floats, out: Floats) -> float:
    """Set `out` to the point within the bounds nearest factor·point; return out·point - curvature·out²/2."""
    k, n = point.shape
    width, half, total = loss.width, 0.5 * loss.curvature, 0.0
    if loss.acts_on == CELLS:
        for i in range(k):
            weights = loss.weights[i % len(loss.weights)]
            for t in range(n):
                u = min(max(factor * point[i, t], loss.low * width[t]), loss.high * width[t])
                out[i, t] = weights[t] * u
                total += weights[t] * u * (point[i, t] - half * u)
        return total
    shrink, everything = np.zeros(n), 0.0
    for i in range(k):
        for t in range(n):
            shrink[t] += point[i, t] ** 2
            everything += point[i, t] ** 2
    for t in range(n):
        room = width[t] / np.sqrt(shrink[t]) if loss.acts_on == ROWS else 1 / np.sqrt(everything)
        shrink[t] = min(factor, loss.high * room)
    for i in range(k):
        for t in range(n):
            out[i, t] = shrink[t] * point[i, t]
            total += out[i, t] * (point[i, t] - half * out[i, t])
    return total


@inner
def bounded_loss(loss: Bounded, residuals: Floats, slope: Floats) -> float:
    return project(loss, 1 / max(loss.curvature, 1e-100), residuals, slope)
