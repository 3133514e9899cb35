"""A quadratic with L1 and ridge terms: coordinate sweeps find the non-zeros, and Newton steps fit them."""

from typing import NamedTuple

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.compiled import folder_kernel, inner
from robust_svar.solvers.kernels.face import Factors, solve_on_face
from robust_svar.solvers.kernels.quadratic import (
    Quadratic,
    Target,
    assign,
    combine,
    dot,
    dual_norms,
    sandwich,
)


class Separable(NamedTuple):
    """up·max(a, 0) + down·max(-a, 0) + ridge·a²/2 for each entry a. Infinity closes a side."""

    up: Floats
    down: Floats
    ridge: Floats
    factors: Factors


@folder_kernel
def separable_value(penalty: Separable, coef: Floats) -> float:
    total = 0.0
    for i in range(coef.shape[0]):
        for j in range(coef.shape[1]):
            a = coef[i, j]
            slope = penalty.up[i, j] if a > 0 else (-penalty.down[i, j] if a < 0 else 0.0)
            total += a * (slope + 0.5 * penalty.ridge[i, j] * a)
    return total


@inner
def _nearest_subgradient(penalty: Separable, lam: float, coef: Floats, gradient: Floats, out: Floats) -> None:
    """The subgradient of lam·penalty at `coef` that comes closest to cancelling the gradient."""
    for i in range(coef.shape[0]):
        for j in range(coef.shape[1]):
            a, high, low = coef[i, j], lam * penalty.up[i, j], -lam * penalty.down[i, j]
            wanted = np.inf if a > 0 else (-np.inf if a < 0 else -gradient[i, j])
            out[i, j] = min(max(wanted, low), high) + lam * penalty.ridge[i, j] * a


@inner
def _sweep(
    quadratic: Quadratic,
    penalty: Separable,
    lam: float,
    linear: Floats,
    coef: Floats,
    product: Floats,
    rest: Floats,
) -> None:
    """Minimise over each entry in turn, keeping product = coef @ gram."""
    gram, omega = quadratic.gram, quadratic.omega
    k, m = coef.shape
    for i in range(k):
        own = omega[i, i]
        np.dot(omega[i], product, rest)
        for j in range(m):
            rest[j] = linear[i, j] - rest[j] + own * product[i, j]
        for j in range(m):
            curvature = own * gram[j, j]
            pull = rest[j] + curvature * coef[i, j] - own * product[i, j]
            shrunk = max(pull - lam * penalty.up[i, j], 0.0) + min(pull + lam * penalty.down[i, j], 0.0)
            new = shrunk / (curvature + lam * penalty.ridge[i, j] + 1e-300)
            change = new - coef[i, j]
            if change != 0.0:
                coef[i, j] = new
                for c in range(m):
                    product[i, c] += change * gram[j, c]


@inner
def _newton(
    quadratic: Quadratic, penalty: Separable, lam: float, coef: Floats, excess: Floats, reduction: float
) -> None:
    """Jump to the minimum over the non-zero entries, holding at zero those that would change sign."""
    k, m = coef.shape
    work = np.zeros((8, k, m))
    face, ridge, step, residual, first = work[0], work[1], work[2], work[3], work[4]
    back, curved, spare = work[5], work[6], work[7]
    for i in range(k):
        for j in range(m):
            face[i, j] = coef[i, j] != 0.0
            ridge[i, j] = lam * penalty.ridge[i, j]
            residual[i, j] = -excess[i, j]
    safe_length = 1.0
    for attempt in range(12):
        solve_on_face(quadratic, ridge, face, penalty.factors, residual, step, reduction)
        if attempt == 0:
            assign(first, step)
        crossed = False
        for i in range(k):
            for j in range(m):
                back[i, j] = 0.0
                kinked = lam * (penalty.up[i, j] + penalty.down[i, j]) > 1e-100
                if face[i, j] and kinked and coef[i, j] * (coef[i, j] + step[i, j]) < 0:
                    if attempt == 0:
                        safe_length = min(safe_length, -coef[i, j] / step[i, j])
                    back[i, j] = -coef[i, j] - step[i, j]
                    residual[i, j] -= ridge[i, j] * back[i, j]
                    step[i, j], face[i, j], crossed = -coef[i, j], 0.0, True
        if not crossed:
            break
        sandwich(quadratic.omega, back, quadratic.gram, spare, curved)
        combine(residual, 1.0, residual, -1.0, curved)
    if dot(step, excess) < dot(step, residual):
        combine(coef, 1.0, coef, 1.0, step)
    else:  # the guess at which entries leave was wrong; going as far as the first sign change always helps
        combine(coef, 1.0, coef, safe_length, first)


@folder_kernel
def minimise_separable(
    penalty: Separable,
    quadratic: Quadratic,
    lam: float,
    linear: Floats,
    coef: Floats,
    subgradient: Floats,
    target: Target,
) -> float:
    """Improve `coef` and set its subgradient. Returns the duality gap as a multiple of the target."""
    k, m = coef.shape
    work = np.empty((4, k, m))
    product, excess, spare, out = work[0], work[1], work[2], work[3]
    np.dot(coef, quadratic.gram, product)
    gap = np.inf
    for _ in range(200):
        _sweep(quadratic, penalty, lam, linear, coef, product, spare[0])
        np.dot(quadratic.omega, product, excess)
        combine(excess, 1.0, excess, -1.0, linear)
        _nearest_subgradient(penalty, lam, coef, excess, subgradient)
        combine(excess, 1.0, excess, 1.0, subgradient)
        squared, null = dual_norms(quadratic, excess, spare, out)
        previous, gap = gap, 0.5 * squared / target.gap + null / target.null
        if gap <= 1:
            break
        if gap * (gap / previous) ** 3 > 1:  # three more sweeps at this rate would not be enough
            wanted = (0.3 / gap) ** 2 if null > target.null else 0.1 / gap
            _newton(quadratic, penalty, lam, coef, excess, min(max(wanted, 1e-4), 0.1))
            np.dot(coef, quadratic.gram, product)
    return gap
