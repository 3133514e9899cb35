"""A loss with kinks: primal-dual splitting on the cells near a kink, with Halpern's anchoring.

With every dual step equal to the stiffness it is ADMM, which always converges. Few cells are off their bounds
at once, so far longer steps are stable. The boost that lengthens them grows until they strain, and is then cut.
"""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.design import Rows, pull_of, set_residuals
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.losses.bounded import CELLS, Bounded
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.outer.working_set import Band, advance, move_dual, select_band, store_dual
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import (
    Iterate,
    Quadratic,
    Target,
    assign,
    combine,
    count_nonzero,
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

_SIZE, _BOOST, _TRAVEL = range(3)


class Kinked(NamedTuple):
    """`pull` is minus the gradient that `dual` gives, and `leverage` is each row's over the mean.

    `carried` holds the residuals' typical size, the boost, and how far fitted values moved in the last solve.
    That is NaN before the first, which then takes its dual from the starting residuals.
    """

    rows: Rows
    loss: Bounded
    leverage: Floats
    dual: Floats
    pull: Floats
    carried: Floats
    trust: Trust
    most_steps: int


class _Round(NamedTuple):
    """What stays fixed between two passes over all cells. `reach` is how far fitted values may move meanwhile."""

    lam: float
    allowed: float
    size: float
    curvature: float
    stiffness: float
    boost: float
    reach: float
    most_steps: int


@leaf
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


@leaf
def _thinnest_spread(residuals: Floats, size: float) -> float:
    """The typical size that the fewest residuals near zero in any equation suggest, and at least `size`.

    The summed loss is only as curved as its kinks are dense, and they are sparse at an extreme quantile.
    """
    k, n = residuals.shape
    fewest = n
    for i in range(k):
        near = 0
        for t in range(n):
            near += abs(residuals[i, t]) < 0.4 * size
        fewest = min(fewest, near)
    return size * max(0.25 * n / (fewest + 1), 1.0)  # a quarter of normal residuals are that near


@leaf
def _plan(method: Kinked, lam: float, coef: Floats, allowed: float, travel: float, steps: int) -> _Round:
    loss, carried, cells = method.loss, method.carried, method.dual.size
    size = carried[_SIZE] = _typical_size(method.rows.residuals, carried[_SIZE])
    jump = 0.5 * (loss.high - loss.low)
    carried[_BOOST] = min(1.15 * carried[_BOOST], 1.0)
    boost = carried[_BOOST] * cells / (count_nonzero(coef) + 5)
    # Long dual steps allow a softer quadratic. These were the quickest in trials.
    stiffness = 1 / (size / ((1 + 10 / (5 + boost)) * jump) + loss.curvature)
    size = _thinnest_spread(method.rows.residuals, size)
    curvature = 1 / (size / jump + loss.curvature)  # of the summed loss, for residuals of this size
    reach = 2 * max(travel, np.sqrt(allowed / curvature / cells))
    if loss.acts_on != CELLS:  # the cells of a row share a bound, so none can be left out
        boost, reach = 0.0, np.inf
    return _Round(lam, allowed, size, curvature, stiffness, boost, reach, max(30, steps // 3))


@inner
def _run_round(
    method: Kinked, quadratic: Quadratic, penalty: Any, plan: _Round, band: Band, at: Iterate
) -> tuple[int, float, float]:
    """Returns the steps taken, how far fitted values moved, and what the dual's infeasibility may cost.

    The cost is infinite unless the band's own gap was met, and NaN if a quadratic was not solved.
    """
    rows, pull, stiffness, allowed = method.rows, method.pull, plan.stiffness, plan.allowed
    work = np.empty((9, pull.shape[0], pull.shape[1]))
    linear, point, anchor, spare, other = work[0], work[1], work[2], work[3], work[4]
    base, last = work[5:7], work[7:]
    radius = search_radius(method.trust, at.coef, 2.0)
    affordable = affordable_infeasibility(radius, 0.2 * allowed, plan.curvature, plan.size)
    combine(point, 1.0, at.curved, -1 / stiffness, pull)
    assign(anchor, point)
    remember(at, base)
    first_length, length, slack, travel = 0.0, 0.0, 0.0, 0.0
    for age in range(1, plan.most_steps + 1):
        move_dual(band, rows, pull)
        combine(linear, 1.0, point, 2 / stiffness, pull)
        wanted = max(affordable, 0.1 * length * stiffness)
        target = Target(0.5 * wanted / stiffness**2, max(0.2 * allowed, 0.1 * slack) / stiffness)
        remember(at, last)
        if not minimise(penalty, quadratic, plan.lam / stiffness, linear, at, target) <= 1:
            return age, travel, np.nan
        share = 1 / (age + 1)
        length, slack, strain = advance(band, rows, at.coef, share)
        combine(other, 2.0, at.curved, -2 / stiffness, pull)
        combine(point, 1 - share, other, share - 1, point)
        combine(point, 1.0, point, share, anchor)
        travel = np.sqrt(squared_distance(at, base) / method.dual.size)
        if slack <= allowed:
            squared, null = infeasibility(quadratic, at, stiffness, pull, spare, other)
            radius = search_radius(method.trust, at.coef, 2.0)
            unmet = infeasibility_cost(radius, squared, plan.curvature, plan.size) + null
            if slack + unmet <= 0.97 * allowed:
                return age, travel, unmet
        strain /= stiffness * squared_distance(at, last) + 1e-300
        if age > 1 and strain > 1 and plan.boost > 0.1:
            method.carried[_BOOST] /= 1.4 * min(strain, 3.0)
            break
        first_length = length if age == 1 else first_length
        if length < 0.04 * first_length or 1.5 * travel > plan.reach:
            break
    return age, travel, np.inf


@inner
def solve_kinked(
    method: Kinked, quadratic: Quadratic, penalty: Any, lam: float, coef: Floats, trend: float, goal: Goal
) -> tuple[float, float]:
    rows, loss, dual, carried = method.rows, method.loss, method.dual, method.carried
    at, start = new_iterate(coef), np.empty((2, coef.shape[0], coef.shape[1]))
    sandwich(quadratic.omega, coef, quadratic.gram, at.subgradient, at.curved)
    remember(at, start)
    steps, unmet, travel = 0, np.inf, max(carried[_TRAVEL], 0.0 if trend else 0.05 * carried[_SIZE])
    previous = np.inf
    while True:
        set_residuals(rows, coef)
        value = loss_and_slope(loss, rows.residuals, rows.slope)
        objective = value + lam * penalty_value(penalty, coef) - goal.excess
        if np.isnan(carried[_TRAVEL]):
            assign(dual, rows.slope)
            pull_of(rows, dual, method.pull)
            travel = carried[_TRAVEL] = 0.2 * _typical_size(rows.residuals, carried[_SIZE])
        allowed = allowed_gap(goal, objective)
        if unmet <= allowed:
            gap = unmet + max(value + 0.5 * loss.curvature * dot(dual, dual) - dot(dual, rows.residuals), 0.0)
            if gap <= allowed:
                carried[_TRAVEL] = np.sqrt(squared_distance(at, start) / dual.size)
                return objective, gap
        if steps >= method.most_steps or np.isnan(unmet):
            return objective, np.inf
        if objective > previous + 30 * allowed:  # the last round ran away before its strain could show
            carried[_BOOST] /= 3
        previous = objective
        plan = _plan(method, lam, coef, allowed, travel, steps)
        band = select_band(rows, loss, dual, method.leverage, plan.reach, plan.stiffness, plan.boost)
        taken, travel, unmet = _run_round(method, quadratic, penalty, plan, band, at)
        store_dual(band, dual)
        steps += taken
