"""A quadratic with L1 and ridge terms: coordinate sweeps find the non-zeros, and Newton steps fit them."""

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import folder_kernel, leaf
from robust_svar.solvers.kernels.dense import minimise_dense
from robust_svar.solvers.kernels.newton import newton_step
from robust_svar.solvers.kernels.quadratic import (
    Iterate,
    Quadratic,
    Target,
    assign,
    count_nonzero,
    dual_norms,
)
from robust_svar.solvers.kernels.separable import DENSE_FROM, GAP_PER_GAIN, Separable
from robust_svar.solvers.kernels.sweep import Descent, sweep

_NEAR = 0.8  # a zero entry is swept once its subgradient has reached this share of the bound


@leaf
def _list_candidates(penalty: Separable, lam: float, coef: Floats, order: Ints) -> None:
    for i in range(coef.shape[0]):
        count = 0
        for j in range(coef.shape[1]):
            last, near = penalty.last[i, j], _NEAR * lam
            order[i, count] = j
            count += (
                (coef[i, j] != 0) | (last >= near * penalty.up[i, j]) | (last <= -near * penalty.down[i, j])
            )
        order[i, -1] = count


@leaf
def _cancel(penalty: Separable, lam: float, linear: Floats, at: Iterate, excess: Floats) -> int:
    """Find the subgradient that comes closest to cancelling the gradient, and keep what is left in `excess`.

    Returns how many entries should enter although they were no candidates.
    """
    missed = 0
    for i in range(linear.shape[0]):
        for j in range(linear.shape[1]):
            a, high, low = at.coef[i, j], lam * penalty.up[i, j], -lam * penalty.down[i, j]
            gradient, last = at.curved[i, j] - linear[i, j], penalty.last[i, j]
            wanted = np.inf if a > 0 else (-np.inf if a < 0 else -gradient)
            nearest = min(max(wanted, low), high) + lam * penalty.ridge[i, j] * a
            at.subgradient[i, j], excess[i, j] = nearest, gradient + nearest
            missed += (a == 0) & (nearest != wanted) & (last < _NEAR * high) & (last > _NEAR * low)
    return missed


@folder_kernel
def minimise_separable(
    penalty: Separable, quadratic: Quadratic, lam: float, linear: Floats, at: Iterate, target: Target
) -> float:
    """Improve `at.coef` and fill in the rest of `at`. Returns the duality gap as a multiple of the target."""
    (k, m), coef, carried = linear.shape, at.coef, penalty.carried
    work, order = np.empty((4, k, m)), np.empty((k, m + 1), np.uint32)
    product, excess, spare, out = work[0], work[1], work[2], work[3]
    density = count_nonzero(coef) / coef.size
    if density > carried[DENSE_FROM] and target.gap > penalty.inverse.error:
        gap = minimise_dense(penalty, quadratic, lam, linear, at, target, work, order)
        assign(penalty.last, at.subgradient)
        if gap <= 1:
            return gap
        carried[DENSE_FROM] = 0.3 + 0.7 * density
    np.dot(coef, quadratic.gram, product)
    descent = Descent(quadratic.gram, quadratic.omega, linear, coef, product, order, spare)
    _list_candidates(penalty, lam, coef, order)
    gain = np.inf
    for _ in range(300):
        previous = gain
        gain, moved = sweep(descent, penalty, lam, False)
        # The gap costs as much as a sweep, so it is worked out only when the gain suggests it is needed.
        guess = gain * carried[GAP_PER_GAIN] / target.gap
        in_newton_time = (gain / previous) ** (
            3 + 0.3 * moved / k
        )  # what sweeps gain while a Newton step runs
        if guess > 1.2 and guess * in_newton_time <= 1:
            continue
        np.dot(quadratic.omega, product, at.curved)
        missed = _cancel(penalty, lam, linear, at, excess)
        assign(penalty.last, at.subgradient)
        squared, null = dual_norms(quadratic, excess, spare, out)
        gap = 0.5 * squared / target.gap + null / target.null
        if not missed:
            carried[GAP_PER_GAIN] = min(gap * target.gap / gain, 1e6)
        if gap <= 1:
            return gap
        if missed:
            gain = np.inf
        elif max(guess, gap) * in_newton_time > 1:
            wanted = (0.3 / gap) ** 2 if null > target.null else 0.1 / gap
            newton_step(quadratic, penalty, lam, coef, excess, min(max(wanted, 1e-4), 0.1))
            np.dot(coef, quadratic.gram, product)
            gain, carried[GAP_PER_GAIN] = np.inf, 0.0
        _list_candidates(penalty, lam, coef, order)
    return np.inf
