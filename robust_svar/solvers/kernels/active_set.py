"""A quadratic with L1 and ridge terms: coordinate sweeps find the non-zeros, and Newton steps fit them."""

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.compiled import folder_kernel, leaf
from robust_svar.solvers.kernels.newton import newton_step
from robust_svar.solvers.kernels.quadratic import (
    Quadratic,
    Target,
    dot,
    dual_norms,
)
from robust_svar.solvers.kernels.separable import Separable


@leaf
def _cancel(
    penalty: Separable, lam: float, coef: Floats, linear: Floats, excess: Floats, subgradient: Floats
) -> None:
    """Find the subgradient that comes closest to cancelling the gradient, excess - linear; keep what is left."""
    for i in range(coef.shape[0]):
        for j in range(coef.shape[1]):
            a, high, low = coef[i, j], lam * penalty.up[i, j], -lam * penalty.down[i, j]
            gradient = excess[i, j] - linear[i, j]
            wanted = np.inf if a > 0 else (-np.inf if a < 0 else -gradient)
            subgradient[i, j] = min(max(wanted, low), high) + lam * penalty.ridge[i, j] * a
            excess[i, j] = gradient + subgradient[i, j]


@leaf
def _sweep(
    quadratic: Quadratic,
    penalty: Separable,
    lam: float,
    linear: Floats,
    coef: Floats,
    product: Floats,
    rest: Floats,
    inverse: Floats,
) -> tuple[float, int]:
    """Minimise over each entry in turn, keeping product = coef @ gram. Returns the gain and the entries moved."""
    gram, omega = quadratic.gram, quadratic.omega
    (k, m), gain, moved = coef.shape, 1e-300, 0
    for i in range(k):
        own = omega[i, i]
        for j in range(m):
            rest[j] = linear[i, j]
        for other in range(k):
            tie = omega[i, other] if other != i else 0.0
            for j in range(m):
                rest[j] -= tie * product[other, j]
        for j in range(m):
            curvature = own * gram[j, j]
            inverse[j] = 1 / (curvature + lam * penalty.ridge[i, j] + 1e-300)
            rest[j] += curvature * coef[i, j]
        for j in range(m):
            pull = rest[j] - own * product[i, j]
            new = (pull - min(max(pull, -lam * penalty.down[i, j]), lam * penalty.up[i, j])) * inverse[j]
            change = new - coef[i, j]
            if change != 0.0:
                coef[i, j], gain, moved = new, gain + change**2 * own * gram[j, j], moved + 1
                for c in range(m):
                    product[i, c] += change * gram[j, c]
    return gain, moved


@folder_kernel
def minimise_separable(
    penalty: Separable,
    quadratic: Quadratic,
    lam: float,
    linear: Floats,
    coef: Floats,
    subgradient: Floats,
    target: Target,
) -> tuple[float, float]:
    """Improve `coef` and set its subgradient.

    Returns the duality gap as a multiple of the target and, once that is below one, the quadratic's value.
    """
    k, m = coef.shape
    work = np.empty((4, k, m))
    product, excess, spare, out = work[0], work[1], work[2], work[3]
    np.dot(coef, quadratic.gram, product)
    gain = np.inf
    for _ in range(300):
        previous = gain
        gain, moved = _sweep(quadratic, penalty, lam, linear, coef, product, spare[0], out[0])
        # The gap costs as much as a sweep, so it is worked out only when the gain suggests it is needed.
        guess = gain * penalty.gap_per_gain[0] / target.gap
        is_slow = (
            guess * (gain / previous) ** (3 + 0.3 * moved / k) > 1
        )  # the sweeps that a Newton step costs
        if guess > 1.2 and not is_slow:
            continue
        np.dot(quadratic.omega, product, excess)
        _cancel(penalty, lam, coef, linear, excess, subgradient)
        squared, null = dual_norms(quadratic, excess, spare, out)
        gap = 0.5 * squared / target.gap + null / target.null
        penalty.gap_per_gain[0] = min(gap * target.gap / gain, 1e6)
        if gap <= 1:
            return gap, 0.5 * (dot(coef, excess) - dot(coef, subgradient) - dot(coef, linear))
        if is_slow or gap * (gain / previous) ** (3 + 0.3 * moved / k) > 1:
            wanted = (0.3 / gap) ** 2 if null > target.null else 0.1 / gap
            newton_step(quadratic, penalty, lam, coef, excess, min(max(wanted, 1e-4), 0.1))
            np.dot(coef, quadratic.gram, product)
            gain, penalty.gap_per_gain[0] = np.inf, 0.0
    return np.inf, np.nan
