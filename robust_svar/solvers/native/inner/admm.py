"""A quadratic with any penalty that has a prox: ADMM (Boyd et al., 2011).

Its linear step is diagonal in the Hessian's eigenbasis, and Anderson acceleration extrapolates its iterates.
"""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, kernel
from robust_svar.solvers.native.inner.anderson import MEMORY, extrapolate
from robust_svar.solvers.native.inner.eigenbasis import Eigenbasis
from robust_svar.solvers.native.prox.composite import Composite
from robust_svar.solvers.native.prox.dispatch import UserProx, prox
from robust_svar.solvers.native.prox.nested import Nested
from robust_svar.solvers.native.quadratic import Iterate, Quadratic, Target, assign, combine, dot, sandwich

_ROUND = 40  # iterations between changes of rho
_MOST_ROUNDS = 150
_RELAXATION = 1.7  # over-relaxation, within the usual 1.5 to 1.8


@kernel
def _gap_and_move(
    eigenbasis: Eigenbasis,
    reach: float,
    target: Target,
    linear: Floats,
    point: Floats,
    coef: Floats,
    move: Floats,
) -> float:
    """All in the eigenbasis. rho·(point - coef) is a subgradient, so the gap comes free."""
    rho, squared, null = eigenbasis.state.rho, 0.0, 0.0
    for i in range(point.shape[0]):
        for j in range(point.shape[1]):
            curvature = eigenbasis.curvature[i, j]
            excess = curvature * coef[i, j] - linear[i, j] + rho * (point[i, j] - coef[i, j])
            squared += eigenbasis.range_weight[i, j] * excess**2
            null += eigenbasis.null_weight[i, j] * excess**2
            move[i, j] = -_RELAXATION * excess / (curvature + rho)
    return 0.5 * squared / target.gap + reach * np.sqrt(null) / target.null


@inner
def minimise_by_prox(
    penalty: Nested | Composite | UserProx,
    quadratic: Quadratic,
    lam: float,
    linear: Floats,
    at: Iterate,
    target: Target,
) -> float:
    basis, coef, subgradient = penalty.eigenbasis, at.coef, at.subgradient
    k, m = coef.shape
    work = np.empty((7, k, m))
    rotated_linear, point, rotated, unrotated, spare = work[0], work[1], work[2], work[3], work[4]
    old_coef, old_subgradient = work[5], work[6]
    points, moves, products = np.empty((MEMORY, k, m)), np.empty((MEMORY, k, m)), np.empty((MEMORY, MEMORY))
    sandwich(basis.omega_basis_t, linear, basis.gram_basis, spare, rotated_linear)
    combine(subgradient, lam, basis.unit_subgradient, 0.0, coef)
    gap, precision = np.inf, np.inf  # an iterative prox is only as precise as the last move calls for
    for _ in range(_MOST_ROUNDS):
        rho = basis.state.rho
        assign(old_coef, coef)
        assign(old_subgradient, subgradient)
        combine(unrotated, 1.0, coef, 1 / rho, subgradient)
        sandwich(basis.omega_basis_t, unrotated, basis.gram_basis, spare, point)
        count, shortest, used = 0, np.inf, 0
        while used < _ROUND:
            used += 1
            sandwich(basis.omega_basis, point, basis.gram_basis_t, spare, unrotated)
            budget = 0.01 * target.null / rho
            is_settled = prox(penalty, unrotated, lam / rho, coef, precision, budget)
            sandwich(basis.omega_basis_t, coef, basis.gram_basis, spare, rotated)
            move = moves[count % MEMORY]
            gap = _gap_and_move(basis, quadratic.reach, target, rotated_linear, point, rotated, move)
            length = dot(move, move)
            if precision == 0 and not is_settled:
                gap = np.nan
                break
            if gap <= 1 and not is_settled:
                precision, used = 0.0, used - 1
                continue
            precision = min(precision, 0.1 * np.sqrt(length))
            if count > 1 and not length <= 4 * shortest:  # the extrapolation failed: take the plain step
                assign(point, points[(count - 1) % MEMORY])
                count, used = 0, min(used, _ROUND - 1)
                continue
            if gap <= 1:
                break
            shortest = min(shortest, length)
            combine(points[count % MEMORY], 1.0, point, 1.0, move)
            count += 1
            extrapolate(points, moves, products, count, point)
        combine(subgradient, rho, unrotated, -rho, coef)
        if used > 10:
            # ADMM is quickest when the primal and the dual have equally far to go.
            combine(old_coef, 1.0, coef, -1.0, old_coef)
            combine(old_subgradient, 1.0, subgradient, -1.0, old_subgradient)
            balance = np.sqrt(
                (dot(old_subgradient, old_subgradient) + 1e-300) / (dot(old_coef, old_coef) + 1e-300)
            )
            basis.state.rho = min(max(rho * min(max(np.sqrt(balance / rho), 0.4), 2.5), 1e-7), 1e3)
        if not gap > 1:
            break
    combine(basis.unit_subgradient, 1 / lam, subgradient, 0.0, coef)
    sandwich(quadratic.omega, coef, quadratic.gram, spare, at.hessian_product)
    return gap
