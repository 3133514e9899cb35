"""Coordinate descent on a quadratic whose Hessian is omega ⊗ gram."""

from typing import NamedTuple

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.kernels.quadratic import count_nonzero
from robust_svar.solvers.kernels.separable import Separable


class Descent(NamedTuple):
    """`product` is kept at values @ gram, up to a constant, and `product_t` at its transpose.

    A sweep visits row i at the columns order[i, : order[i, -1]]. `rest` is scratch.
    """

    gram: Floats
    omega: Floats
    linear: Floats
    values: Floats
    product: Floats
    product_t: Floats
    order: Ints
    rest: Floats


@inner
def new_descent(gram: Floats, omega: Floats, linear: Floats, values: Floats) -> Descent:
    k, m = values.shape
    work, order = np.empty((3, k, m)), np.empty((k, m + 1), np.uint32)
    return Descent(gram, omega, linear, values, work[0], work[1].reshape((m, k)), order, work[2, 0])


@inner
def set_product(descent: Descent, factor: Floats) -> None:
    """product = factor @ gram."""
    (k, m), product, is_sparse = factor.shape, descent.product, 20 * count_nonzero(factor) < factor.size
    if not is_sparse:
        np.dot(factor, descent.gram, product)
    for i in range(k):
        if is_sparse:
            for j in range(m):
                product[i, j] = 0.0
            for j in range(m):
                for c in range(m if factor[i, j] else 0):
                    product[i, c] += factor[i, j] * descent.gram[j, c]
        _transpose_row(descent, i)


@leaf
def _transpose_row(descent: Descent, i: int) -> None:
    for j in range(descent.product.shape[1]):
        descent.product_t[j, i] = descent.product[i, j]


@leaf
def sweep(descent: Descent, penalty: Separable, lam: float, is_dual: bool) -> tuple[float, int]:
    """Minimise over each listed entry in turn. Returns the gain and how many moved.

    The values are coefficients under the penalty or, with `is_dual`, a subgradient within its bounds.
    """
    gram, omega, linear, values, product, product_t, order, rest = descent
    gain, moved = 1e-300, 0
    for i in range(len(values)):
        own, count = omega[i, i], order[i, -1]
        if count == 0:
            continue
        for at in range(count):
            j = order[i, at]
            total = linear[i, j] + own * product_t[j, i]
            for other in range(len(omega)):
                total -= omega[i, other] * product_t[j, other]
            rest[at] = total
        ahead = product[i, order[i, 0]]
        for at in range(count):
            j, following = order[i, at], order[i, min(at + 1, count - 1)]
            curvature, low, high = own * gram[j, j], -lam * penalty.down[i, j], lam * penalty.up[i, j]
            pull = rest[at] + curvature * values[i, j] - own * ahead
            ahead = product[i, following]  # read early, so that the next entry need not wait for the row
            inverse = 1 / (curvature + lam * penalty.ridge[i, j] + 1e-300)
            bounded = min(max(pull * inverse if is_dual else pull, low), high)
            new = bounded if is_dual else (pull - bounded) * inverse
            change = new - values[i, j]
            if change != 0.0:
                ahead += change * gram[j, following]
                values[i, j], gain, moved = new, gain + change**2 * curvature, moved + 1
                for c in range(product.shape[1]):
                    product[i, c] += change * gram[j, c]
        _transpose_row(descent, i)
    return gain, moved
