"""A loss with a `DualForm`, whose slope is a projection on its bounds."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, kernel, leaf
from robust_svar.solvers.native.quadratic import dot

ACTS_ON = ("cells", "rows", "matrix")
CELLS, ROWS, MATRIX = range(3)


class Bounded(NamedTuple):
    """A loss's `DualForm`. The residuals of row t come multiplied by root[t], and so are its bounds.

    `weights` multiplies the loss of each cell. It is k by n, or one row for all equations.
    """

    low: float
    high: float
    curvature: float
    root: Floats
    weights: Floats
    acts_on: int


@kernel
def project(loss: Bounded, factor: float, point: Floats, out: Floats) -> float:
    """Set `out` to the point within the bounds nearest factor·point; return out·point - curvature·out²/2."""
    k, n = point.shape
    root, half, total = loss.root, 0.5 * loss.curvature, 0.0
    if loss.acts_on == CELLS:
        for i in range(k):
            weights = loss.weights[i % len(loss.weights)]
            for t in range(n):
                u = min(max(factor * point[i, t], loss.low * root[t]), loss.high * root[t])
                out[i, t] = weights[t] * u
                total += weights[t] * u * (point[i, t] - half * u)
        return total
    shrink, everything = np.zeros(n), 0.0
    for i in range(k):
        for t in range(n):
            shrink[t] += point[i, t] ** 2
            everything += point[i, t] ** 2
    for t in range(n):
        room = root[t] / np.sqrt(shrink[t]) if loss.acts_on == ROWS else 1 / np.sqrt(everything)
        shrink[t] = min(factor, loss.high * room)
    for i in range(k):
        for t in range(n):
            out[i, t] = shrink[t] * point[i, t]
            total += out[i, t] * (point[i, t] - half * out[i, t])
    return total


@kernel
def bounded_loss(loss: Bounded, residuals: Floats, slope: Floats) -> float:
    return project(loss, 1 / max(loss.curvature, 1e-100), residuals, slope)


@inner
def bounded_on(loss: Bounded, root: Floats, weights: Floats) -> Bounded:
    return Bounded(loss.low, loss.high, loss.curvature, root, weights, loss.acts_on)


@leaf
def bounded_margins(loss: Bounded, residuals: Floats, dual: Floats, out: Floats) -> None:
    for i in range(len(dual)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(weights)):
            u = dual[i, t]
            beyond = residuals[i, t] - loss.curvature * u / (weights[t] + 1e-300)
            bound = (loss.low if beyond < 0 else loss.high) * loss.root[t] * weights[t]
            out[i, t] = abs(beyond) if abs(bound - u) <= 1e-6 * abs(u) and loss.acts_on == CELLS else 0.0


@leaf
def bounded_dual_step(loss: Bounded, point: Floats, step: Floats, spare: Floats, out: Floats) -> None:
    for i in range(len(point)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(point.shape[1]):
            spare[i, t] = point[i, t] / (weights[t] + step[i, t] * loss.curvature + 1e-30)
    project(loss, 1.0, spare, out)


@leaf
def bounded_slack(loss: Bounded, residuals: Floats, dual: Floats, spare: Floats) -> float:
    slack = bounded_loss(loss, residuals, spare) - dot(dual, residuals)
    for i in range(len(dual) if loss.curvature else 0):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(dual.shape[1]):
            slack += 0.5 * loss.curvature * dual[i, t] ** 2 / (weights[t] + 1e-300)
    return slack


@leaf
def bounded_shape(loss: Bounded, residuals: Floats, slope: Floats, size: float) -> tuple[float, float]:
    return 0.5 * (loss.high - loss.low), loss.curvature
