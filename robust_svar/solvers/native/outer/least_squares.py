"""The squared loss, which is one penalised quadratic."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import Quadratic, Target, dot, new_iterate
from robust_svar.solvers.native.stopping import Goal, allowed_gap


class LeastSquares(NamedTuple):
    """The loss is curvature·(quadratic + constant). `last` holds the latest objective, as a guess."""

    linear: Floats
    constant: float
    curvature: float
    last: Floats


@inner
def solve_squared(
    method: LeastSquares,
    quadratic: Quadratic,
    penalty: Any,
    lam: float,
    coef: Floats,
    trend: float,
    goal: Goal,
) -> tuple[float, float]:
    at = new_iterate(coef)
    objective, gap = method.last[0], np.inf
    for _ in range(8):
        wanted = 0.9 * allowed_gap(goal, objective)
        target = Target(wanted / method.curvature, wanted / method.curvature)
        reached = minimise(penalty, quadratic, lam / method.curvature, method.linear, at, target)
        value = 0.5 * dot(coef, at.curved) - dot(coef, method.linear)
        objective = method.curvature * max(method.constant + value, 0.0) + lam * penalty_value(penalty, coef)
        gap = wanted * reached
        if gap <= allowed_gap(goal, objective) or not reached <= 1:
            break
    method.last[0] = objective
    return objective, gap
