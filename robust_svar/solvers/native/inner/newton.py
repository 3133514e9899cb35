"""The Newton step for a quadratic with L1 and ridge terms."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.inner.cholesky import refactor
from robust_svar.solvers.native.inner.pcg import ActiveSet, multiply_hessian, pcg
from robust_svar.solvers.native.prox.separable import Separable
from robust_svar.solvers.native.quadratic import Quadratic


@inner
def newton_step(
    quadratic: Quadratic, penalty: Separable, lam: float, coef: Floats, excess: Floats, reduction: float
) -> None:
    """Go to the minimum over the non-zero entries, dropping those that would change sign on the way.

    It first guesses that all such entries leave, which is quick and mostly right. If the objective does not
    fall, it walks instead: to the first change of sign, and on from there without that entry. A walk
    that stopped early would leave the next sweep to bring the same entries back, without end.
    """
    k, m = coef.shape
    place, positions = penalty.space.place, penalty.space.positions
    vectors, spare = np.empty((10, k * m)), np.empty((m + 1, k + m))
    equation, column = positions[0], positions[1]
    for is_walk in range(2):
        size = 0
        for i in range(k):
            for j in range(m):
                place[i, j] = 0
                if coef[i, j]:
                    equation[size], column[size] = i, j
                    place[i, j] = size + 1
                    size += 1
        active = ActiveSet(equation[:size], column[:size], place, vectors[0, :size])
        residual, step, reached = vectors[1, :size], vectors[2, :size], vectors[3, :size]
        back, hessian_product, share = vectors[4, :size], vectors[5, :size], vectors[6, :size]
        for at in range(size):
            active.ridge[at] = lam * penalty.ridge[equation[at], column[at]]
            residual[at] = -excess[equation[at], column[at]]
            step[at] = reached[at] = 0.0
        for _ in range(size + 1 if is_walk else 8):
            refactor(quadratic, place, lam, penalty.ridge, penalty.factors, spare[0])
            pcg(quadratic, active, penalty.factors, residual, step, vectors[7:], spare, reduction)
            least = 1.0  # the share of the way from `reached` to `step` at which a sign first changes
            for at in range(size):
                i, j = active.equation[at], active.column[at]
                is_nonsmooth = place[i, j] and lam * (penalty.up[i, j] + penalty.down[i, j]) > 1e-100
                crosses = is_nonsmooth and coef[i, j] * (coef[i, j] + step[at]) < 0
                share[at] = (coef[i, j] + reached[at]) / (reached[at] - step[at]) if crosses else np.inf
                least = min(least, share[at])
            if least == 1.0:
                break
            for at in range(size):
                i, j = active.equation[at], active.column[at]
                back[at] = (1 - least) * (reached[at] - step[at]) if is_walk else 0.0
                if share[at] <= (least if is_walk else 1.0):
                    back[at], place[i, j] = -coef[i, j] - step[at], 0
                step[at] += back[at]
                reached[at] = step[at] * is_walk
            multiply_hessian(quadratic, active, back, spare, hessian_product)
            for at in range(size):
                residual[at] -= hessian_product[at]
        change = 0.0
        for at in range(size):
            change += step[at] * (excess[active.equation[at], active.column[at]] - residual[at])
        if change < 0:
            for at in range(size):
                i, j = active.equation[at], active.column[at]
                coef[i, j] = coef[i, j] + step[at] if place[i, j] else 0.0
            return
