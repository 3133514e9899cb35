"""ADMM's working set: the cells whose slope may change. All others keep their dual variable, and are not visited."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.design import Design, mix
from robust_svar.solvers.native.losses.dispatch import dual_step, fenchel_slack, margins, on_cells
from robust_svar.solvers.native.quadratic import combine, multiply

# The rows of `WorkingSet.values`.
RESPONSE, STEP, RESIDUAL, DUAL, CHANGE, POINT, ANCHOR, FITTED = range(8)


class WorkingSet(NamedTuple):
    """Cell c lies in row[c] of the data. Equation i has the cells from starts[i] up to starts[i + 1].

    `shaped` is `values` as `loss` sees each of them: one row, or the data's shape if all cells are in.
    """

    row: Ints
    starts: Ints
    values: Floats
    shaped: Floats
    loss: Any


@inner
def select_working_set(
    rows: Design, loss: Any, dual: Floats, leverage: Floats, reach: float, rho: float, boost: float
) -> WorkingSet:
    """The cells that could leave their bound if fitted values moved by `reach` times their row's usual share.

    A row of low leverage moves the fit little, so its dual variables take longer steps.
    """
    k, n = dual.shape
    residuals, margin = rows.residuals, rows.slope
    margins(loss, residuals, dual, margin)
    row, starts = np.empty(k * n + 1, np.uint32), np.zeros(k + 1, np.int64)
    count = 0
    for i in range(k):
        for t in range(n):
            row[count] = t
            count += margin[i, t] ** 2 <= reach**2 * leverage[t]
        starts[i + 1] = count
    values, factors = np.empty((8, count), dual.dtype), np.empty((2, count))
    root, weights = factors[0], factors[1:]
    for i in range(k):
        own_weights = loss.weights[i % len(loss.weights)]
        for c in range(starts[i], starts[i + 1]):
            t = row[c]
            step = rho * max(boost / leverage[t], 1.0)
            root[c], weights[0, c] = loss.root[t], own_weights[t]
            values[RESPONSE, c], values[STEP, c] = rows.response[i, t], step
            values[RESIDUAL, c], values[DUAL, c] = residuals[i, t], dual[i, t]
            values[POINT, c] = values[ANCHOR, c] = dual[i, t] + step * residuals[i, t]
    shaped = values.reshape((8, k, n) if reach == np.inf else (8, 1, count))
    return WorkingSet(row, starts, values, shaped, on_cells(loss, root, weights))


@leaf
def move_dual(working_set: WorkingSet, rows: Design, neg_gradient: Floats) -> None:
    """Take the dual variables from the points, and keep `neg_gradient` up to date."""
    k, m = neg_gradient.shape
    values, shaped, design, out = working_set.values, working_set.shaped, rows.design, rows.spare[0]
    dual, change = values[DUAL], values[CHANGE]
    dual_step(working_set.loss, shaped[POINT], shaped[STEP], shaped[CHANGE], shaped[FITTED])
    for c in range(len(dual)):
        dual[c], change[c] = values[FITTED, c], values[FITTED, c] - dual[c]
    for i in range(k):
        for j in range(m):
            out[i, j] = 0.0
        for c in range(working_set.starts[i], working_set.starts[i + 1]):
            amount, t = change[c], working_set.row[c]
            if amount != 0:
                for j in range(m):
                    out[i, j] += amount * design[t, j]
    multiply(rows.mix_t, out, rows.spare[1])
    combine(neg_gradient, 1.0, neg_gradient, 1.0, rows.spare[1])


@leaf
def advance(working_set: WorkingSet, rows: Design, coef: Floats, share: float) -> tuple[float, float, float]:
    """Update the residuals, and reflect the points while drawing them by `share` toward their anchors.

    Returns the squared length of the step, what the loss exceeds its dual by, and the strain on the steps.
    """
    mix(rows, coef)
    values, design, mixed = working_set.values, rows.design, rows.spare[1]
    fitted, residual, dual, point = values[FITTED], values[RESIDUAL], values[DUAL], values[POINT]
    for i in range(len(mixed)):
        for c in range(working_set.starts[i], working_set.starts[i + 1]):
            t, total = working_set.row[c], mixed.dtype.type(0)
            for j in range(design.shape[1]):
                total += mixed[i, j] * design[t, j]
            fitted[c] = total
    length = strain = 0.0
    for c in range(len(dual)):
        r, step = values[RESPONSE, c] - fitted[c], values[STEP, c]
        shift, residual[c] = abs(r - residual[c]), r
        move = dual[c] + step * r - point[c]
        point[c] = share * values[ANCHOR, c] + (1 - share) * (point[c] + 2 * move)
        length += move**2 / step
        strain += shift * min(step * shift, 4 * abs(values[CHANGE, c]))
    shaped = working_set.shaped
    return length, fenchel_slack(working_set.loss, shaped[RESIDUAL], shaped[DUAL], shaped[FITTED]), strain


@leaf
def store_dual(working_set: WorkingSet, dual: Floats) -> None:
    for i in range(len(dual)):
        for c in range(working_set.starts[i], working_set.starts[i + 1]):
            dual[i, working_set.row[c]] = working_set.values[DUAL, c]
