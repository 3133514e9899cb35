"""The cells whose residual is near a kink. All others keep their dual variable, so a step need not visit them."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.design import Rows, mix
from robust_svar.solvers.native.losses.bounded import CELLS, Bounded, project
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.quadratic import combine, multiply

# The rows of `Band.values`.
RESPONSE, STEP, RESIDUAL, DUAL, CHANGE, POINT, ANCHOR, FITTED = range(8)


class Band(NamedTuple):
    """Cell c lies in row[c] of the data. Equation i has the cells from starts[i] up to starts[i + 1].

    `shaped` is `values` as `loss` sees each of them: one row, or the data's shape if it ties cells together.
    """

    row: Ints
    starts: Ints
    values: Floats
    shaped: Floats
    loss: Bounded


@inner
def select_band(
    rows: Rows, loss: Bounded, dual: Floats, leverage: Floats, reach: float, stiffness: float, boost: float
) -> Band:
    """The cells that could leave their bound if fitted values moved by `reach` times their row's usual share.

    A row of low leverage moves the fit little, so its dual variables take longer steps.
    """
    (k, n), residuals, margin = dual.shape, rows.residuals, rows.slope
    row, starts, count = np.empty(k * n + 1, np.uint32), np.zeros(k + 1, np.int64), 0
    for i in range(k):
        for t in range(n):
            u, width = dual[i, t], loss.width[t] * loss.weights[i % len(loss.weights), t]
            beyond = residuals[i, t] - loss.curvature * u
            room = u - loss.low * width if beyond < 0 else loss.high * width - u
            margin[i, t] = 0.0 if room > 1e-6 * abs(u) else beyond**2 - reach**2 * leverage[t]
        for t in range(n):
            row[count] = t
            count += margin[i, t] <= 0
        starts[i + 1] = count
    values, widths = np.empty((8, count), dual.dtype), np.ones((2, count))
    for i in range(k):
        for c in range(starts[i], starts[i + 1]):
            t, step = row[c], stiffness * max(boost / leverage[row[c]], 1.0)
            values[RESPONSE, c], values[STEP, c] = rows.response[i, t], step
            widths[0, c] = loss.width[t] * loss.weights[i % len(loss.weights), t]
            values[RESIDUAL, c], values[DUAL, c] = residuals[i, t], dual[i, t]
            values[POINT, c] = values[ANCHOR, c] = dual[i, t] + step * residuals[i, t]
    shaped = values.reshape((8, 1, count) if loss.acts_on == CELLS else (8, k, n))
    return Band(
        row,
        starts,
        values,
        shaped,
        Bounded(loss.low, loss.high, loss.curvature, widths[0], widths[1:], loss.acts_on),
    )


@leaf
def move_dual(band: Band, rows: Rows, pull: Floats) -> None:
    """Project the points onto the bounds, and keep `pull` up to date."""
    values, design, out, (k, m) = band.values, rows.design, rows.spare[0], pull.shape
    point, dual, change, curvature = values[POINT], values[DUAL], values[CHANGE], band.loss.curvature
    for c in range(len(dual)):
        change[c] = point[c] / (1 + values[STEP, c] * curvature) if curvature else point[c]
    project(band.loss, 1.0, band.shaped[CHANGE], band.shaped[FITTED])
    for c in range(len(dual)):
        dual[c], change[c] = values[FITTED, c], values[FITTED, c] - dual[c]
    for i in range(k):
        for j in range(m):
            out[i, j] = 0.0
        for c in range(band.starts[i], band.starts[i + 1]):
            amount, t = change[c], band.row[c]
            if amount != 0:
                for j in range(m):
                    out[i, j] += amount * design[t, j]
    multiply(rows.mix_t, out, rows.spare[1])
    combine(pull, 1.0, pull, 1.0, rows.spare[1])


@leaf
def advance(band: Band, rows: Rows, coef: Floats, share: float) -> tuple[float, float, float]:
    """Update the residuals, and reflect the points while drawing them by `share` toward their anchors.

    Returns the squared length of the step, what the loss exceeds its dual by, and the strain on the steps.
    """
    mix(rows, coef)
    values, design, mixed = band.values, rows.design, rows.spare[1]
    fitted, residual, dual, point = values[FITTED], values[RESIDUAL], values[DUAL], values[POINT]
    for i in range(len(mixed)):
        for c in range(band.starts[i], band.starts[i + 1]):
            t, total = band.row[c], mixed.dtype.type(0)
            for j in range(design.shape[1]):
                total += mixed[i, j] * design[t, j]
            fitted[c] = total
    length, paired, strain = 0.0, 0.0, 0.0
    for c in range(len(dual)):
        r, step = values[RESPONSE, c] - fitted[c], values[STEP, c]
        shift, residual[c] = abs(r - residual[c]), r
        move = dual[c] + step * r - point[c]
        point[c] = share * values[ANCHOR, c] + (1 - share) * (point[c] + 2 * move)
        length += move**2 / step
        strain += shift * min(step * shift, 4 * abs(values[CHANGE, c]))
        paired += dual[c] * (r - 0.5 * band.loss.curvature * dual[c])
    value = loss_and_slope(band.loss, band.shaped[RESIDUAL], band.shaped[FITTED])
    return length, value - paired, strain


@leaf
def store_dual(band: Band, dual: Floats) -> None:
    for i in range(len(dual)):
        for c in range(band.starts[i], band.starts[i + 1]):
            dual[i, band.row[c]] = band.values[DUAL, c]
