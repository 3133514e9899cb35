"""A smooth loss: penalised quadratics, each with the loss's gradient and its last observed curvature."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.design import Rows, pull_of, set_residuals
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import (
    Quadratic,
    Target,
    assign,
    combine,
    dot,
    infeasibility,
    new_iterate,
    remember,
    sandwich,
    squared_distance,
)
from robust_svar.solvers.native.stopping import (
    Goal,
    Trust,
    affordable_infeasibility,
    allowed_gap,
    infeasibility_cost,
    search_radius,
)


class Smooth(NamedTuple):
    """`pulls` holds minus the gradient at the last two solutions, and `carried` four numbers from the last.

    They are its curvature, its objective, how many steps it took, and the squared gradient that the first left.
    """

    rows: Rows
    loss: Any
    pulls: Floats
    carried: Floats
    trust: Trust
    most_steps: int


@inner
def _evaluate(method: Smooth, coef: Floats, pull: Floats) -> float:
    set_residuals(method.rows, coef)
    value = loss_and_slope(method.loss, method.rows.residuals, method.rows.slope)
    pull_of(method.rows, method.rows.slope, pull)
    return value


@inner
def solve_smooth(
    method: Smooth, quadratic: Quadratic, penalty: Any, lam: float, coef: Floats, trend: float, goal: Goal
) -> tuple[float, float]:
    work = np.empty((6, coef.shape[0], coef.shape[1]))
    at, anchor, anchor_pull = new_iterate(coef), work[:2], work[2]
    linear, spare, change = work[3], work[4], work[5]
    pull, curvature, objective = method.pulls[0], method.carried[0], method.carried[1]
    radius = search_radius(method.trust, coef, 3.0)
    sandwich(quadratic.omega, coef, quadratic.gram, spare, at.curved)
    remember(at, anchor)
    combine(anchor_pull, 1 + trend, pull, -trend, method.pulls[1])  # follows the path, which saves a pass
    assign(method.pulls[1], pull)
    if trend == 0:
        objective = _evaluate(method, coef, anchor_pull)
    anchor_objective, flattest, null = np.inf, curvature, 0.0
    expected = method.carried[3] if trend else 0.0  # the squared gradient that the next step will leave
    for step in range(method.most_steps):
        combine(linear, 1.0, anchor[1], 1 / curvature, anchor_pull)
        # Slow progress shows that the loss is much flatter in some direction than the steps have seen.
        doubt = max(1.0, max(step, method.carried[2]) / 2) ** 2
        cost = 0.3 * allowed_gap(goal, objective)
        wanted = max(affordable_infeasibility(radius, cost, flattest / doubt, 0.0), 0.1 * expected)
        target = Target(0.5 * wanted / curvature**2, max(cost, 0.03 * null) / curvature)
        if not minimise(penalty, quadratic, lam / curvature, linear, at, target) <= 1:
            break
        objective = _evaluate(method, coef, pull) + lam * penalty_value(penalty, coef)
        squared, null = infeasibility(quadratic, at, curvature, pull, spare, change)
        expected = 0.1 * squared
        if step == 0:
            method.carried[3] = squared
        moved = squared_distance(at, anchor)
        if (step or trend == 0) and moved > 0:
            combine(change, 1.0, coef, -1.0, anchor[0])
            observed = (dot(change, anchor_pull) - dot(change, pull)) / moved
            overshot = objective > anchor_objective + max(1e-13 * abs(objective), 0.1 * cost)
            curvature = max(observed, 2 * curvature if overshot else 0.2 * curvature)
            flattest = min(flattest, curvature)
            if overshot:
                continue
        radius = search_radius(method.trust, coef, 3.0)
        gap = infeasibility_cost(radius, squared, flattest / doubt, 0.0) + null
        if gap <= allowed_gap(goal, objective):
            method.carried[0], method.carried[1], method.carried[2] = curvature, objective, step
            return objective, gap
        remember(at, anchor)
        assign(anchor_pull, pull)
        anchor_objective = objective
    return objective, np.inf
