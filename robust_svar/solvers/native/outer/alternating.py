"""A `Piecewise` loss: ADMM between the residuals and the coefficients, with Halpern's anchoring."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner
from robust_svar.solvers.native.design import Rows, pull_of, set_residuals
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.losses.piecewise import Piecewise, piecewise_loss, piecewise_prox
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import (
    Quadratic,
    Target,
    assign,
    combine,
    dot,
    infeasibility,
    new_iterate,
)
from robust_svar.solvers.native.stopping import (
    Goal,
    Trust,
    affordable_infeasibility,
    allowed_gap,
    infeasibility_cost,
    search_radius,
)

_STIFFNESS = 4.0  # over the loss's mean curvature; the quickest in trials


class Alternating(NamedTuple):
    """`linear` is the squared loss's term, and `dual` a slope of the loss that one solve leaves the next."""

    rows: Rows
    loss: Piecewise
    linear: Floats
    dual: Floats
    trust: Trust
    most_steps: int


@inner
def _scales(method: Alternating) -> tuple[float, float]:
    """The residuals' typical size, and the mean curvature of the loss over them."""
    residuals, slope, size, curvature = method.rows.residuals.ravel(), method.rows.slope.ravel(), np.inf, 0.0
    for _ in range(4):  # capping sizes at three times their mean leaves outliers out
        total = 1e-150
        for at in range(len(residuals)):
            total += min(abs(residuals[at]), 3 * size)
        size = total / len(residuals)
    for at in range(len(residuals)):
        curvature += abs(slope[at]) / max(abs(residuals[at]), size)
    return size, max(curvature / len(residuals), 1e-100)


@inner
def solve_alternating(
    method: Alternating,
    quadratic: Quadratic,
    penalty: Any,
    lam: float,
    coef: Floats,
    trend: float,
    goal: Goal,
) -> tuple[float, float]:
    rows, loss, dual, at = method.rows, method.loss, method.dual, new_iterate(coef)
    cells, work = np.empty((4, dual.shape[0], dual.shape[1])), np.empty((3, coef.shape[0], coef.shape[1]))
    point, anchor, split, move, linear = cells[0], cells[1], cells[2], cells[3], work[0]
    set_residuals(rows, coef)
    objective = piecewise_loss(loss, rows.residuals, rows.slope)
    age, first_length, length, slack, size, curvature, stiffness = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for step in range(method.most_steps):
        if age == 0:
            size, curvature = _scales(method)
            stiffness = _STIFFNESS * curvature
            combine(point, 1.0, dual, stiffness, split if step else rows.residuals)
            assign(anchor, point)
            piecewise_prox(loss, stiffness, point, split)
        combine(move, 1.0, point, -2 * stiffness, split)
        pull_of(rows, move, linear)
        combine(linear, 1.0, method.linear, 1 / stiffness, linear)
        radius, allowed = search_radius(method.trust, coef, 2.0), allowed_gap(goal, objective)
        wanted = max(affordable_infeasibility(radius, 0.2 * allowed, curvature, size), 0.05 * length)
        target = Target(0.5 * wanted / stiffness**2, max(0.2 * allowed, 0.1 * slack) / stiffness)
        if not minimise(penalty, quadratic, lam / stiffness, linear, at, target) <= 1:
            break
        set_residuals(rows, coef)
        combine(move, stiffness, rows.residuals, -stiffness, split)
        age, length = age + 1, dot(move, move)
        if step % 3 == 2:
            combine(dual, 1.0, point, -stiffness, split)
            slack = -piecewise_loss(loss, split, rows.slope) - dot(dual, move) / stiffness
            value = piecewise_loss(loss, rows.residuals, rows.slope)
            objective, slack = value + lam * penalty_value(penalty, coef), max(slack + value, 0.0)
            if slack <= allowed:
                pull_of(rows, dual, linear)
                squared, null = infeasibility(quadratic, at, stiffness, linear, work[1], work[2])
                gap = slack + infeasibility_cost(radius, squared, curvature, size) + null
                if gap <= allowed_gap(goal, objective):
                    return objective, gap
        combine(point, 1.0, point, 2.0, move)
        combine(point, age / (age + 1), point, 1 / (age + 1), anchor)
        piecewise_prox(loss, stiffness, point, split)
        first_length = length if age == 1 else first_length
        if length < 0.04 * first_length or age >= max(30, 0.3 * step):
            combine(dual, 1.0, point, -stiffness, split)
            age = 0
    return objective, np.inf
