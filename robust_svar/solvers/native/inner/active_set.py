"""A quadratic with L1 and ridge terms: coordinate sweeps find the non-zeros, and Newton steps fit them."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import leaf
from robust_svar.solvers.native.inner.cholesky import inverse_norm, refactor
from robust_svar.solvers.native.inner.coordinate_descent import Coordinates, set_product, sweep
from robust_svar.solvers.native.inner.dual_descent import minimise_in_dual
from robust_svar.solvers.native.inner.newton import newton_step
from robust_svar.solvers.native.prox.separable import Separable
from robust_svar.solvers.native.quadratic import (
    Iterate,
    Quadratic,
    Target,
    assign,
    combine,
    count_nonzero,
    dual_norms,
    multiply,
)

_NEAR = 0.8  # a zero entry is swept once its subgradient has reached this share of the bound
_MOST_SWEEPS = 300  # with Newton steps between them; past this, ADMM takes over


@leaf
def _list_candidates(penalty: Separable, lam: float, coef: Floats, order: Ints) -> None:
    for i in range(coef.shape[0]):
        count = 0
        for j in range(coef.shape[1]):
            order[i, count], last = j, penalty.last[i, j]
            is_near = (last >= _NEAR * lam * penalty.up[i, j]) | (last <= -_NEAR * lam * penalty.down[i, j])
            count += is_near | (coef[i, j] != 0)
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
            gradient, last = at.hessian_product[i, j] - linear[i, j], penalty.last[i, j]
            wanted = np.inf if a > 0 else (-np.inf if a < 0 else -gradient)
            nearest = min(max(wanted, low), high) + lam * penalty.ridge[i, j] * a
            at.subgradient[i, j], excess[i, j] = nearest, gradient + nearest
            missed += (a == 0) & (nearest != wanted) & (last < _NEAR * high) & (last > _NEAR * low)
    return missed


@leaf
def _sparse_gap(
    penalty: Separable, quadratic: Quadratic, lam: float, at: Iterate, excess: Floats, most: float
) -> float:
    """A duality gap that collinear columns do not inflate while they stay at zero. It holds up to `most`.

    A Newton step on some entries cancels their excess, and moves no other gradient by more than the root of
    twice the gap. So the entries that are further than that from their bound need not take part.
    """
    (k, m), factors = excess.shape, penalty.factors
    place, spare = penalty.space.place, penalty.space.spare[1]
    for i in range(k):
        count = 0
        for j in range(m):
            v = at.subgradient[i, j]
            room = min(lam * penalty.up[i, j] - v, lam * penalty.down[i, j] + v)
            place[i, j] = room**2 <= 2 * most * quadratic.omega[i, i] * quadratic.gram[j, j]
            count += place[i, j]
        if count > factors.order.shape[1] or count > 0.7 * quadratic.rank:
            return np.inf
    refactor(quadratic, place, 0.0, penalty.ridge, factors, spare[0])
    return 0.5 * penalty.coupling * inverse_norm(factors, excess, spare[0])


@leaf
def _gap(
    penalty: Separable,
    quadratic: Quadratic,
    lam: float,
    linear: Floats,
    at: Iterate,
    target: Target,
    excess: Floats,
) -> tuple[float, float]:
    """The least duality gap found, over the target, and its null-space part."""
    sparse = np.inf
    if penalty.coupling < np.inf:
        sparse = _sparse_gap(penalty, quadratic, lam, at, excess, target.gap) / target.gap
    if sparse <= 1:
        combine(at.subgradient, 1.0, linear, -1.0, at.hessian_product)
        at.error[0] = np.sqrt(2 * sparse * target.gap)
    elif quadratic.rank == linear.shape[1] or sparse > 1e4:
        squared, null = dual_norms(quadratic, excess, penalty.space.spare[1], penalty.space.spare[2])
        whole = 0.5 * squared / target.gap + null / target.null
        if not whole >= sparse:
            return whole, null
    return sparse, 0.0


@leaf
def minimise_separable(
    penalty: Separable, quadratic: Quadratic, lam: float, linear: Floats, at: Iterate, target: Target
) -> float:
    """Improve `at.coef` and fill in the rest of `at`. Returns the duality gap as a multiple of the target."""
    k, coef, state = len(linear), at.coef, penalty.state
    at.error[0] = 0.0
    density = count_nonzero(coef) / coef.size
    if density > state.dense_from and target.gap > penalty.inverse.error:
        gap = minimise_in_dual(penalty, quadratic, lam, linear, at, target)
        assign(penalty.last, at.subgradient)
        if gap <= 1:
            return gap
        state.dense_from = 0.3 + 0.7 * density  # it failed, so wait for a fuller fit
    coordinates = Coordinates(quadratic.gram, quadratic.omega, linear, coef, penalty.space)
    excess = penalty.space.spare[0]
    set_product(coordinates, coef)
    _list_candidates(penalty, lam, coef, penalty.space.order)
    gain = np.inf
    for _ in range(_MOST_SWEEPS):
        previous = gain
        gain, moved = sweep(coordinates, penalty, lam, False)
        # The gap costs as much as a sweep, so it is worked out only when the gain suggests it is needed.
        guess = gain * state.gap_per_gain / target.gap
        in_newton_time = (gain / previous) ** (3 + 0.3 * moved / k)  # what sweeps gain while one step runs
        if guess > 1.2 and guess * in_newton_time <= 1:
            continue
        multiply(quadratic.omega, penalty.space.product, at.hessian_product)
        missed = _cancel(penalty, lam, linear, at, excess)
        assign(penalty.last, at.subgradient)
        gap, null = _gap(penalty, quadratic, lam, linear, at, target, excess)
        if not missed:
            state.gap_per_gain = min(gap * target.gap / gain, 1e6)
        if gap <= 1:
            return gap
        if missed:
            gain = np.inf
        elif max(guess, gap) * in_newton_time > 1:
            wanted = (0.3 / gap) ** 2 if null > target.null else 0.1 / gap
            newton_step(quadratic, penalty, lam, coef, excess, min(max(wanted, 1e-4), 0.1))
            set_product(coordinates, coef)
            gain, state.gap_per_gain = np.inf, 0.0
        _list_candidates(penalty, lam, coef, penalty.space.order)
    return np.inf
