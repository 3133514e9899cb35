"""A quadratic with an L1 term, where most entries are non-zero: coordinate descent on the dual.

Only the subgradient's entries at the zeros can move, so a sweep is cheap, and few sweeps are needed.
"""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import leaf
from robust_svar.solvers.native.inner.coordinate_descent import Coordinates, set_product, sweep
from robust_svar.solvers.native.prox.separable import Separable
from robust_svar.solvers.native.quadratic import Iterate, Quadratic, Target, combine, dot, multiply, sandwich

_MOST_SWEEPS = 8


@leaf
def _list_candidates(penalty: Separable, lam: float, coef: Floats, order: Ints) -> None:
    """The entries that are zero, or so small that a little more of their own penalty would make them so."""
    for i in range(coef.shape[0]):
        count, near = 0, 0.1 * lam * penalty.inverse.omega[i, i]
        for j in range(coef.shape[1]):
            order[i, count], width = j, penalty.up[i, j] + penalty.down[i, j]
            count += abs(coef[i, j]) <= near * width * penalty.inverse.gram[j, j]
        order[i, -1] = count


@leaf
def minimise_in_dual(
    penalty: Separable, quadratic: Quadratic, lam: float, linear: Floats, at: Iterate, target: Target
) -> float:
    """As `minimise_separable`, but it gives up after a few sweeps."""
    k, m = linear.shape
    coef, hessian_product, subgradient, _ = at
    inverse = penalty.inverse
    work = penalty.space.spare
    dropped, spare, zeros = work[0], work[1], work[2]
    for i in range(k):
        for j in range(m):
            low, high = -lam * penalty.down[i, j], lam * penalty.up[i, j]
            bound = high if coef[i, j] > 0 else (low if coef[i, j] < 0 else np.inf)
            subgradient[i, j] = bound if abs(bound) < np.inf else min(max(penalty.last[i, j], low), high)
            spare[i, j], zeros[i, j] = subgradient[i, j] - linear[i, j], 0.0
    coordinates = Coordinates(inverse.gram, inverse.omega, zeros, subgradient, penalty.space)
    set_product(coordinates, spare)
    _list_candidates(penalty, lam, coef, penalty.space.order)
    for done in range(1, _MOST_SWEEPS + 1):
        gain, _ = sweep(coordinates, penalty, lam, True)
        if gain * penalty.state.dual_gap_per_gain > 1.2 * target.gap and done < _MOST_SWEEPS:
            continue
        multiply(inverse.omega, penalty.space.product, dropped)  # minus the minimiser for this subgradient
        for i in range(k):
            for j in range(m):
                side = lam * penalty.up[i, j] if dropped[i, j] < 0 else -lam * penalty.down[i, j]
                coef[i, j] = -dropped[i, j] if subgradient[i, j] == side else 0.0
                dropped[i, j] += coef[i, j]
        sandwich(quadratic.omega, dropped, quadratic.gram, spare, hessian_product)
        gap = 0.5 * dot(dropped, hessian_product)
        penalty.state.dual_gap_per_gain = min(gap / gain, 1e3)
        if gap <= target.gap:
            combine(spare, 1.0, linear, -1.0, subgradient)
            combine(hessian_product, 1.0, hessian_product, 1.0, spare)
            return gap / target.gap
        _list_candidates(penalty, lam, coef, penalty.space.order)
    return np.inf
