"""A loss with kinks: ADMM between the residuals and the coefficients, with Halpern's anchoring."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.compiled import folder_kernel, inner
from robust_svar.solvers.kernels.goal import (
    Goal,
    Trust,
    affordable_infeasibility,
    allowed_gap,
    infeasibility_cost,
    search_radius,
)
from robust_svar.solvers.kernels.prox import penalty_value
from robust_svar.solvers.kernels.proximal import minimise
from robust_svar.solvers.kernels.quadratic import Quadratic, Target, assign, combine, dot, dual_norms
from robust_svar.solvers.kernels.residuals import (
    Bounded,
    Rows,
    loss_and_slope,
    project,
    pull_of,
    set_residuals,
)

_STIFFNESS = 3.5  # of ADMM, over the residuals' typical size; the quickest in trials


class Kinked(NamedTuple):
    """`state` holds the dual variable, ADMM's point and its anchor; `carried` the residuals' typical size."""

    rows: Rows
    loss: Bounded
    linear: Floats
    state: Floats
    carried: Floats
    trust: Trust
    most_steps: int


@folder_kernel
def _typical_size(residuals: Floats, size: float) -> float:
    """The mean absolute residual, with each capped at three times the answer."""
    for _ in range(6):
        total = 0.0
        for i in range(residuals.shape[0]):
            for t in range(residuals.shape[1]):
                total += min(abs(residuals[i, t]), 3 * size)
        previous, size = size, max(total / residuals.size, 0.3 * size)
        if abs(size - previous) < 0.1 * size:
            break
    return size


@folder_kernel
def _advance(
    point: Floats, anchor: Floats, dual: Floats, residuals: Floats, stiffness: float, age: int
) -> float:
    """One reflected step, drawn toward the anchor. Returns the squared length of the plain step."""
    share, total = 1 / (age + 1), 0.0
    for i in range(point.shape[0]):
        for t in range(point.shape[1]):
            move = dual[i, t] + stiffness * residuals[i, t] - point[i, t]
            point[i, t] = share * anchor[i, t] + (1 - share) * (point[i, t] + 2 * move)
            total += move**2
    return total


@inner
def solve_kinked(
    method: Kinked, quadratic: Quadratic, penalty: Any, lam: float, coef: Floats, trend: float, goal: Goal
) -> tuple[float, float]:
    rows, loss = method.rows, method.loss
    dual, point, anchor = method.state[0], method.state[1], method.state[2]
    work = np.empty((4, coef.shape[0], coef.shape[1]))
    linear, subgradient, spare, other = work[0], work[1], work[2], work[3]
    set_residuals(rows, coef)
    objective = loss_and_slope(loss, rows.residuals, rows.slope)
    radius = search_radius(method.trust, coef, 2.0)
    jump = 0.5 * (loss.high - loss.low)
    age, first_length, length = 0, 0.0, 0.0
    size, stiffness, curvature, slack = 0.0, 0.0, 0.0, 0.0
    for step in range(method.most_steps):
        if age == 0:
            size = method.carried[0] = _typical_size(rows.residuals, method.carried[0])
            curvature = 1 / (size / jump + loss.curvature)  # of the summed loss, for residuals of this size
            old, stiffness = stiffness, 1 / (size / (_STIFFNESS * jump) + loss.curvature)
            if step == 0:
                combine(point, 1.0, dual, stiffness, rows.residuals)
            else:
                project(loss, 1 / (1 + old * loss.curvature), point, dual)
                combine(point, 1 - stiffness / old, dual, stiffness / old, point)
            assign(anchor, point)
        project(loss, 1 / (1 + stiffness * loss.curvature), point, dual)
        combine(rows.slope, 2.0, dual, -1.0, point)
        pull_of(rows, rows.slope, linear)
        combine(linear, 1.0, method.linear, 1 / stiffness, linear)
        cost = 0.2 * allowed_gap(goal, objective)
        wanted = max(affordable_infeasibility(radius, cost, curvature, size), 0.05 * length)
        target = Target(0.5 * wanted / stiffness**2, max(cost, 0.1 * slack) / stiffness)
        if not minimise(penalty, quadratic, lam / stiffness, linear, coef, subgradient, target)[0] <= 1:
            break
        set_residuals(rows, coef)
        age += 1
        length = _advance(point, anchor, dual, rows.residuals, stiffness, age)
        if step % 3 == 2:
            value = loss_and_slope(loss, rows.residuals, rows.slope)
            objective = value + lam * penalty_value(penalty, coef)
            slack = value + 0.5 * loss.curvature * dot(dual, dual) - dot(dual, rows.residuals)
            if slack <= allowed_gap(goal, objective):
                pull_of(rows, dual, linear)
                combine(linear, stiffness, subgradient, -1.0, linear)
                squared, null = dual_norms(quadratic, linear, spare, other)
                radius = search_radius(method.trust, coef, 2.0)
                gap = max(slack, 0.0) + infeasibility_cost(radius, squared, curvature, size) + null
                if gap <= allowed_gap(goal, objective):
                    return objective, gap
        if age == 1:
            first_length = length
        elif length < 0.04 * first_length or age >= max(30, 0.3 * step):
            age = 0
    return objective, np.inf
