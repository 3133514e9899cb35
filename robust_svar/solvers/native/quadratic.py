"""The quadratic ½·tr(A' Omega A G) - <linear, A>, and the duality gap that a gradient leaves in it."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, kernel, leaf


class Quadratic(NamedTuple):
    """The two factors of the Hessian, and roots of their inverses.

    omega⁻¹ = left' left. The first `rank` columns of `right` are a root of gram's pseudo-inverse, and the
    others span its null space, in which the solution is taken to lie within `reach` of the iterate.
    """

    gram: Floats
    omega: Floats
    left: Floats
    right: Floats
    rank: int
    reach: float


class Target(NamedTuple):
    """The two parts of the gap that a solve may leave: in the Hessian's range, and in its null space."""

    gap: float
    null: float


class Iterate(NamedTuple):
    """Coefficients, their product with the Hessian, and a subgradient of the penalty there.

    The subgradient may be off by a vector whose norm under the inverse Hessian is at most `error[0]`.
    """

    coef: Floats
    hessian_product: Floats
    subgradient: Floats
    error: Floats


@inner
def new_iterate(coef: Floats) -> Iterate:
    work = np.empty((3, coef.shape[0], coef.shape[1]))
    work[2, 0, 0] = 0.0
    return Iterate(coef, work[0], work[1], work[2, 0])


@inner
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right, in a form that a `leaf` can call."""
    np.dot(left, right, out)


@leaf
def sandwich(left: Floats, middle: Floats, right: Floats, spare: Floats, out: Floats) -> None:
    """out = left @ middle @ right."""
    multiply(left, middle, spare)
    multiply(spare, right, out)


@kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(first.shape[0]):
        for j in range(first.shape[1]):
            total += first[i, j] * second[i, j]
    return total


@kernel
def count_nonzero(values: Floats) -> int:
    count = 0
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            count += values[i, j] != 0
    return count


@kernel
def combine(out: Floats, a: float, first: Floats, b: float, second: Floats) -> None:
    """out = a·first + b·second."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a * first[i, j] + b * second[i, j]


@leaf
def assign(out: Floats, source: Floats) -> None:
    combine(out, 1.0, source, 0.0, source)


@leaf
def remember(at: Iterate, mark: Floats) -> None:
    assign(mark[0], at.coef)
    assign(mark[1], at.hessian_product)


@kernel
def squared_distance(at: Iterate, mark: Floats) -> float:
    """From a remembered iterate, under the Hessian: the sum of the squared changes in fitted values."""
    total = 0.0
    for i in range(mark.shape[1]):
        for j in range(mark.shape[2]):
            total += (at.coef[i, j] - mark[0, i, j]) * (at.hessian_product[i, j] - mark[1, i, j])
    return max(total, 0.0)


@kernel
def dual_norms(quadratic: Quadratic, excess: Floats, spare: Floats, out: Floats) -> tuple[float, float]:
    """How far a gradient is from zero: its squared norm under the inverse Hessian, and its null-space cost."""
    sandwich(quadratic.left, excess, quadratic.right, spare, out)
    null = 0.0
    for i in range(out.shape[0]):
        for j in range(quadratic.rank, out.shape[1]):
            null += out[i, j] ** 2
            out[i, j] = 0.0
    return dot(out, out), quadratic.reach * np.sqrt(null)


@leaf
def infeasibility(
    quadratic: Quadratic, at: Iterate, scale: float, neg_gradient: Floats, spare: Floats, out: Floats
) -> tuple[float, float]:
    """The `dual_norms` of what a loss's gradient leaves of `scale` times the subgradient."""
    combine(out, scale, at.subgradient, -1.0, neg_gradient)
    squared, null = dual_norms(quadratic, out, spare, out)
    return (np.sqrt(squared) + scale * at.error[0]) ** 2, null
