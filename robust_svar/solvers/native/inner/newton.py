"""The Newton step for a quadratic with L1 and ridge terms."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.inner.cholesky import refactor
from robust_svar.solvers.native.inner.pcg import Face, curve, solve_on_face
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
    for is_walk in range(2):
        size = 0
        for i in range(k):
            for j in range(m):
                place[i, j] = 0
                if coef[i, j]:
                    positions[0, size], positions[1, size], place[i, j] = i, j, size + 1
                    vectors[0, size], vectors[1, size] = lam * penalty.ridge[i, j], -excess[i, j]
                    vectors[2, size] = vectors[3, size] = 0.0
                    size += 1
        face = Face(positions[0, :size], positions[1, :size], place, vectors[0, :size])
        residual, step, reached = vectors[1, :size], vectors[2, :size], vectors[3, :size]
        back, curved, share = vectors[4, :size], vectors[5, :size], vectors[6, :size]
        for _ in range(size + 1 if is_walk else 8):
            refactor(quadratic, place, lam, penalty.ridge, penalty.factors, spare[0])
            solve_on_face(quadratic, face, penalty.factors, residual, step, vectors[7:], spare, reduction)
            least = 1.0  # the share of the way from `reached` to `step` at which a sign first changes
            for at in range(size):
                i, j = face.equation[at], face.column[at]
                is_kinked = place[i, j] and lam * (penalty.up[i, j] + penalty.down[i, j]) > 1e-100
                crosses = is_kinked and coef[i, j] * (coef[i, j] + step[at]) < 0
                share[at] = (coef[i, j] + reached[at]) / (reached[at] - step[at]) if crosses else np.inf
                least = min(least, share[at])
            if least == 1.0:
                break
            for at in range(size):
                i, j = face.equation[at], face.column[at]
                back[at] = (1 - least) * (reached[at] - step[at]) if is_walk else 0.0
                if share[at] <= (least if is_walk else 1.0):
                    back[at], place[i, j] = -coef[i, j] - step[at], 0
                step[at] += back[at]
                reached[at] = step[at] * is_walk
            curve(quadratic, face, back, spare, curved)
            for at in range(size):
                residual[at] -= curved[at]
        change = 0.0
        for at in range(size):
            change += step[at] * (excess[face.equation[at], face.column[at]] - residual[at])
        if change < 0:
            for at in range(size):
                i, j = face.equation[at], face.column[at]
                coef[i, j] = coef[i, j] + step[at] if place[i, j] else 0.0
            return
