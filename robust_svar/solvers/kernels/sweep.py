"""Coordinate descent on a quadratic whose Hessian is omega ⊗ gram."""

from typing import NamedTuple

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import leaf
from robust_svar.solvers.kernels.separable import Separable


class Descent(NamedTuple):
    """`product` is kept at values @ gram, up to a constant. Row i visits the columns order[i, : order[i, -1]]."""

    gram: Floats
    omega: Floats
    linear: Floats
    values: Floats
    product: Floats
    order: Ints
    scratch: Floats


@leaf
def _pull_of_other_rows(descent: Descent, i: int) -> None:
    omega, product, order, rest = descent.omega, descent.product, descent.order, descent.scratch[0]
    k, m = product.shape
    if 5 * order[i, -1] < m:
        for at in range(order[i, -1]):
            j = order[i, at]
            total = omega[i, i] * product[i, j]
            for other in range(k):
                total -= omega[i, other] * product[other, j]
            rest[j] = descent.linear[i, j] + total
        return
    for j in range(m):
        rest[j] = descent.linear[i, j] + omega[i, i] * product[i, j]
    for a in range(0, k - 3, 4):  # four rows a pass, which quarters the loads and stores of `rest`
        for j in range(m):
            first = omega[i, a] * product[a, j] + omega[i, a + 1] * product[a + 1, j]
            rest[j] -= first + omega[i, a + 2] * product[a + 2, j] + omega[i, a + 3] * product[a + 3, j]
    for a in range(k - k % 4, k):
        for j in range(m):
            rest[j] -= omega[i, a] * product[a, j]


@leaf
def sweep(descent: Descent, penalty: Separable, lam: float, is_dual: bool) -> tuple[float, int]:
    """Minimise over each listed entry in turn. Returns the gain and how many moved.

    The values are coefficients under the penalty or, with `is_dual`, a subgradient within its bounds.
    """
    gram, values, product, order = descent.gram, descent.values, descent.product, descent.order
    rest, gain, moved = descent.scratch[0], 1e-300, 0
    for i in range(len(values)):
        own, count = descent.omega[i, i], order[i, -1]
        if count == 0:
            continue
        _pull_of_other_rows(descent, i)
        ahead = product[i, order[i, 0]]
        for at in range(count):
            j, following = order[i, at], order[i, min(at + 1, count - 1)]
            curvature, low, high = own * gram[j, j], -lam * penalty.down[i, j], lam * penalty.up[i, j]
            pull = rest[j] + curvature * values[i, j] - own * ahead
            ahead = product[
                i, following
            ]  # read early, so that the next entry need not wait for the whole row
            inverse = 1 / (curvature + lam * penalty.ridge[i, j] + 1e-300)
            bounded = min(max(pull * inverse if is_dual else pull, low), high)
            new = bounded if is_dual else (pull - bounded) * inverse
            change = new - values[i, j]
            if change != 0.0:
                ahead += change * gram[j, following]
                values[i, j], gain, moved = new, gain + change**2 * curvature, moved + 1
                for c in range(product.shape[1]):
                    product[i, c] += change * gram[j, c]
    return gain, moved
