"""One pass over the rows: residuals, the loss and its slope, and the gradient."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import by_type, folder_kernel, inner, leaf
from robust_svar.solvers.kernels.piecewise import Piecewise, piecewise_loss
from robust_svar.solvers.kernels.quadratic import assign, combine, multiply
from robust_svar.solvers.kernels.spline import Spline, spline_loss

CELLS, ROWS, MATRIX = range(3)


class Rows(NamedTuple):
    """residuals = response - mix @ coef @ design', k by n. Rows are scaled by the root of their weight.

    The arrays may be in single precision. `spare` holds two matrices of coef's shape in that precision.
    """

    design: Floats
    response: Floats
    mix: Floats
    mix_t: Floats
    residuals: Floats
    slope: Floats
    spare: Floats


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


@leaf
def mix(rows: Rows, coef: Floats) -> None:
    """Put the coefficients of the whitened equations in rows.spare[1]."""
    assign(rows.spare[0], coef)
    multiply(rows.mix, rows.spare[0], rows.spare[1])


@inner
def set_residuals(rows: Rows, coef: Floats) -> None:
    mix(rows, coef)
    multiply(rows.spare[1], rows.design.T, rows.residuals)
    combine(rows.residuals, 1.0, rows.response, -1.0, rows.residuals)


@inner
def pull_of(rows: Rows, slope: Floats, out: Floats) -> None:
    """Minus the gradient in the coefficients, for a loss with this slope in the residuals."""
    multiply(slope, rows.design, rows.spare[0])
    multiply(rows.mix_t, rows.spare[0], rows.spare[1])
    assign(out, rows.spare[1])


@folder_kernel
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
def _bounded_loss(loss: Bounded, residuals: Floats, slope: Floats) -> float:
    return project(loss, 1 / max(loss.curvature, 1e-100), residuals, slope)


# loss_and_slope(loss, residuals, slope) returns the summed loss and sets its slope.
loss_and_slope = by_type({Bounded: _bounded_loss, Spline: spline_loss, Piecewise: piecewise_loss})
