"""The prox of nested norms plus functions of an affine map.

It is found by FISTA on the dual (Beck and Teboulle, 2009), with restarts (O'Donoghue and Candès, 2015).
"""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.inner.eigenbasis import Eigenbasis
from robust_svar.solvers.native.prox.conjugate import Blocks, blocks_value, conjugate_prox
from robust_svar.solvers.native.prox.nested import Nested, nested_prox, nested_value

_MOST_STEPS = 20_000
_SETTLED = 1e-9  # the share of their size by which the two sides of a settled split may differ


class Affine(NamedTuple):
    """x = matrix @ coef.ravel() + offset. The matrix has a norm of at most one, and is listed by entry."""

    rows: Ints
    columns: Ints
    values: Floats
    offset: Floats


class Composite(NamedTuple):
    """nested(coef) + blocks(affine(coef)). `unit_dual` is the last dual variable over the last step."""

    nested: Nested
    affine: Affine
    blocks: Blocks
    unit_dual: Floats
    eigenbasis: Eigenbasis


@leaf
def _apply(affine: Affine, flat: Floats, x: Floats) -> None:
    for i in range(len(x)):
        x[i] = affine.offset[i]
    for at in range(len(affine.values)):
        x[affine.rows[at]] += affine.values[at] * flat[affine.columns[at]]


@leaf
def _subtract_adjoint(affine: Affine, flat: Floats, dual: Floats, out: Floats) -> None:
    """out = flat - matrix' dual."""
    for j in range(len(flat)):
        out[j] = flat[j]
    for at in range(len(affine.values)):
        out[affine.columns[at]] -= affine.values[at] * dual[affine.rows[at]]


@leaf
def _size(affine: Affine, flat: Floats) -> float:
    """Of the terms that make up x, to which its rounding is proportional."""
    total = 0.0
    for at in range(len(affine.values)):
        total += (affine.values[at] * flat[affine.columns[at]]) ** 2
    return np.sqrt(total)


@leaf
def _advance(dual: Floats, ahead: Floats, new: Floats, age: int) -> tuple[float, int]:
    """Nesterov's step, begun afresh when it turns uphill. Returns the plain step's length, and the new age."""
    squared, agreement = 0.0, 0.0
    for i in range(len(dual)):
        squared += (new[i] - ahead[i]) ** 2
        agreement += (new[i] - ahead[i]) * (new[i] - dual[i])
    age = age if agreement > 0 else 0
    momentum = age / (age + 3)
    for i in range(len(dual)):
        ahead[i], dual[i] = new[i] + momentum * (new[i] - dual[i]), new[i]
    return np.sqrt(squared), age + 1


@inner
def composite_prox(
    penalty: Composite, point: Floats, step: float, out: Floats, precision: float, budget: float
) -> bool:
    """Stops at steps shorter than `precision`, or once it has settled, and returns whether it has.

    Then the bounds hold almost to rounding, and point - out is a subgradient to within `budget`.
    """
    affine, flat = penalty.affine, out.ravel()
    work, moved = np.empty((4, len(affine.offset))), np.empty((point.shape[0], point.shape[1]))
    dual, ahead, new, x = work[0], work[1], work[2], work[3]
    for i in range(len(dual)):
        dual[i] = ahead[i] = step * penalty.unit_dual[i]
    age, is_settled, least, tried = 0, False, 0.0, np.inf
    rounding = 1e-14 * _size(affine, point.ravel())
    for count in range(_MOST_STEPS):
        _subtract_adjoint(affine, point.ravel(), ahead, moved.ravel())
        nested_prox(penalty.nested, moved, step, out)
        _apply(affine, flat, x)
        for i in range(len(x)):
            x[i] += ahead[i]
        conjugate_prox(penalty.blocks, x, step, new)
        length, age = _advance(dual, ahead, new, age)
        if count % 8 == 0:
            least = _SETTLED * _size(affine, flat) + 100 * rounding
        if length <= min(least, tried / 4):
            slack, miss = _settle(penalty, step, flat, 300 * length + rounding, x, dual, new)
            is_settled, tried = slack <= budget and miss <= 10 * least, length
        if is_settled or length <= max(precision, 0.01 * rounding):
            break
    for i in range(len(dual)):
        penalty.unit_dual[i] = dual[i] / step
    return is_settled


@inner
def _settle(
    penalty: Composite, step: float, flat: Floats, noise: float, split: Floats, dual: Floats, x: Floats
) -> tuple[float, float]:
    """Zero the entries that are only noise. The dual is a subgradient at split - dual, and nearly one at x.

    Returns the slack in its inequality at x, and the distance between the two points.
    """
    for column in penalty.affine.columns:
        if abs(flat[column]) <= noise:
            flat[column] = 0.0
    _apply(penalty.affine, flat, x)
    linear, squared = 0.0, 0.0
    for i in range(len(x)):
        split[i] -= dual[i]
        linear += dual[i] * (x[i] - split[i])
        squared += (x[i] - split[i]) ** 2
    rise = blocks_value(penalty.blocks, x) - blocks_value(penalty.blocks, split)
    return step * rise - linear + squared, np.sqrt(squared)


@inner
def composite_value(penalty: Composite, coef: Floats) -> float:
    x = np.empty((1, len(penalty.affine.offset)))[0]
    _apply(penalty.affine, coef.ravel(), x)
    return nested_value(penalty.nested, coef) + blocks_value(penalty.blocks, x)
