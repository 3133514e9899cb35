"""The squared loss, which is one penalised quadratic."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import Quadratic, Target, dot, new_iterate
from robust_svar.solvers.native.stopping import Stopping, allowed_gap


class LeastSquares(NamedTuple):
    """The loss is curvature·(quadratic + constant). `state.objective` is the latest, as a guess at the next."""

    linear: Floats
    constant: float
    curvature: float
    state: Any


@inner
def solve_least_squares(
    method: LeastSquares,
    quadratic: Quadratic,
    penalty: Any,
    lam: float,
    coef: Floats,
    trend: float,
    stopping: Stopping,
) -> tuple[float, float]:
    at = new_iterate(coef)
    objective, gap = method.state.objective, np.inf
    for _ in range(8):
        wanted = 0.9 * allowed_gap(stopping, objective)
        target = Target(wanted / method.curvature, wanted / method.curvature)
        reached = minimise(penalty, quadratic, lam / method.curvature, method.linear, at, target)
        value = 0.5 * dot(coef, at.hessian_product) - dot(coef, method.linear)
        objective = method.curvature * max(method.constant + value, 0.0) + lam * penalty_value(penalty, coef)
        gap = wanted * reached
        if gap <= allowed_gap(stopping, objective) or not reached <= 1:
            break
    method.state.objective = objective
    return objective, gap
