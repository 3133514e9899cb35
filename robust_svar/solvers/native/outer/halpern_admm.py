"""A non-smooth loss: ADMM with Halpern's (1967) anchoring, reflected and restarted as by Lu and Yang (2024).

It works on the cells whose residual is near a kink or on a curve. With every dual step equal to rho it is plain
ADMM, which always converges. Few cells move at once, so far longer steps are stable. The boost that lengthens them
grows until they strain, and is then cut.
"""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.design import Design, set_neg_gradient, set_residuals
from robust_svar.solvers.native.inner.dispatch import minimise
from robust_svar.solvers.native.losses.bounded import Bounded
from robust_svar.solvers.native.losses.dispatch import fenchel_slack, huber_shape, loss_and_slope
from robust_svar.solvers.native.losses.piecewise import Piecewise
from robust_svar.solvers.native.outer.working_set import (
    WorkingSet,
    advance,
    move_dual,
    select_working_set,
    store_dual,
)
from robust_svar.solvers.native.prox.dispatch import penalty_value
from robust_svar.solvers.native.quadratic import (
    Iterate,
    Quadratic,
    Target,
    assign,
    combine,
    count_nonzero,
    infeasibility,
    new_iterate,
    remember,
    sandwich,
    squared_distance,
)
from robust_svar.solvers.native.stopping import (
    RadiusRule,
    Stopping,
    affordable_infeasibility,
    allowed_gap,
    infeasibility_cost,
    search_radius,
)

_NEWTON_STEPS = 2.0  # the radius of the ball over which the gap holds
_RESTART = 0.2**2  # the anchor moves once the squared step has fallen to this share, as in Lu and Yang
_SHORTEST_ROUND = 30  # steps, which repay the pass over all cells that starts a round
_BOOST_GROWTH = 1.15  # a round
_BOOST_CUT = 1.4  # times the strain, which undoes two or three rounds of growth


class HalpernADMM(NamedTuple):
    """`neg_gradient` is the one that `dual` gives, and `leverage` is each row's over the mean.

    `state` holds the residuals' typical `size`, the `boost`, and `travel`, how far fitted values moved in the last
    solve. That is NaN before the first, which then takes its dual from the starting residuals.
    """

    rows: Design
    loss: Bounded | Piecewise
    is_separable: bool
    leverage: Floats
    dual: Floats
    neg_gradient: Floats
    state: Any
    radius_rule: RadiusRule
    most_steps: int


class _Round(NamedTuple):
    """What stays fixed between two passes over all cells. `reach` is how far fitted values may move meanwhile."""

    lam: float
    allowed: float
    size: float
    curvature: float
    rho: float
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

    The summed loss is only as hessian_product as its kinks are dense, and they are sparse at an extreme quantile.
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
def _plan(method: HalpernADMM, lam: float, coef: Floats, allowed: float, travel: float, steps: int) -> _Round:
    rows, state = method.rows, method.state
    cells = method.dual.size
    size = state.size = _typical_size(rows.residuals, state.size)
    jump, softness = huber_shape(method.loss, rows.residuals, rows.slope, size)
    state.boost = min(_BOOST_GROWTH * state.boost, 1.0)
    boost = state.boost * cells / (count_nonzero(coef) + 5)
    # Long dual steps allow a softer quadratic. These were the quickest in trials.
    rho = 1 / (size / ((1 + 10 / (5 + boost)) * jump) + softness)
    size = _thinnest_spread(rows.residuals, size)
    curvature = 1 / (size / jump + softness)  # of the summed loss, for residuals of this size
    reach = 2 * max(travel, np.sqrt(allowed / curvature / cells))
    if not method.is_separable:  # the cells of a row share a bound, so none can be left out
        boost, reach = 0.0, np.inf
    return _Round(lam, allowed, size, curvature, rho, boost, reach, max(_SHORTEST_ROUND, steps // 3))


@inner
def _run_round(
    method: HalpernADMM,
    quadratic: Quadratic,
    penalty: Any,
    plan: _Round,
    working_set: WorkingSet,
    at: Iterate,
) -> tuple[int, float, float]:
    """Returns the steps taken, how far fitted values moved, and what the dual's infeasibility may cost.

    The cost is infinite unless the working_set's own gap was met, and NaN if a quadratic was not solved.
    """
    rows, neg_gradient, rho, allowed = method.rows, method.neg_gradient, plan.rho, plan.allowed
    work = np.empty((9, neg_gradient.shape[0], neg_gradient.shape[1]))
    linear, point, anchor, spare, other = work[0], work[1], work[2], work[3], work[4]
    base, last = work[5:7], work[7:]
    radius = search_radius(method.radius_rule, at.coef, _NEWTON_STEPS)
    affordable = affordable_infeasibility(radius, 0.2 * allowed, plan.curvature, plan.size)
    combine(point, 1.0, at.hessian_product, -1 / rho, neg_gradient)
    assign(anchor, point)
    remember(at, base)
    first_length = length = slack = travel = 0.0
    for age in range(1, plan.most_steps + 1):
        move_dual(working_set, rows, neg_gradient)
        combine(linear, 1.0, point, 2 / rho, neg_gradient)
        wanted = max(affordable, 0.1 * length * rho)
        target = Target(0.5 * wanted / rho**2, max(0.2 * allowed, 0.1 * slack) / rho)
        remember(at, last)
        if not minimise(penalty, quadratic, plan.lam / rho, linear, at, target) <= 1:
            return age, travel, np.nan
        share = 1 / (age + 1)
        length, slack, strain = advance(working_set, rows, at.coef, share)
        combine(other, 2.0, at.hessian_product, -2 / rho, neg_gradient)
        combine(point, 1 - share, other, share - 1, point)
        combine(point, 1.0, point, share, anchor)
        travel = np.sqrt(squared_distance(at, base) / method.dual.size)
        if slack <= allowed:
            squared, null = infeasibility(quadratic, at, rho, neg_gradient, spare, other)
            radius = search_radius(method.radius_rule, at.coef, _NEWTON_STEPS)
            unmet = infeasibility_cost(radius, squared, plan.curvature, plan.size) + null
            if slack + unmet <= 0.97 * allowed:
                return age, travel, unmet
        strain /= rho * squared_distance(at, last) + 1e-300
        if age > 1 and strain > 1 and plan.boost > 0.1:
            method.state.boost /= _BOOST_CUT * min(strain, 3.0)
            break
        first_length = length if age == 1 else first_length
        if length < _RESTART * first_length or 1.5 * travel > plan.reach:
            break
    return age, travel, np.inf


@inner
def solve_halpern_admm(
    method: HalpernADMM,
    quadratic: Quadratic,
    penalty: Any,
    lam: float,
    coef: Floats,
    trend: float,
    stopping: Stopping,
) -> tuple[float, float]:
    rows, loss, dual, state = method.rows, method.loss, method.dual, method.state
    at, start = new_iterate(coef), np.empty((2, coef.shape[0], coef.shape[1]))
    sandwich(quadratic.omega, coef, quadratic.gram, at.subgradient, at.hessian_product)
    remember(at, start)
    travel = max(state.travel, 0.0 if trend else 0.05 * state.size)
    unmet = previous = np.inf
    steps = 0
    while True:
        set_residuals(rows, coef)
        value = loss_and_slope(loss, rows.residuals, rows.slope)
        objective = value + lam * penalty_value(penalty, coef) - stopping.excess
        if np.isnan(state.travel):
            assign(dual, rows.slope)
            set_neg_gradient(rows, dual, method.neg_gradient)
            travel = state.travel = 0.2 * _typical_size(rows.residuals, state.size)
        allowed = allowed_gap(stopping, objective)
        if unmet <= allowed:
            gap = unmet + max(fenchel_slack(loss, rows.residuals, dual, rows.slope), 0.0)
            if gap <= allowed:
                state.travel = np.sqrt(squared_distance(at, start) / dual.size)
                return objective, gap
        if steps >= method.most_steps or np.isnan(unmet):
            return objective, np.inf
        if objective > previous + 30 * allowed:  # the last round ran away before its strain could show
            state.boost /= 3
        previous = objective
        plan = _plan(method, lam, coef, allowed, travel, steps)
        working_set = select_working_set(rows, loss, dual, method.leverage, plan.reach, plan.rho, plan.boost)
        taken, travel, unmet = _run_round(method, quadratic, penalty, plan, working_set, at)
        store_dual(working_set, dual)
        steps += taken
