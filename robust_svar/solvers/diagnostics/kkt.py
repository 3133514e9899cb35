"""The dual variables of a `Problem`, and how nearly given coefficients meet its optimality conditions.

With R = (Y - X B) W, a feasible B is optimal exactly when some U, the multiplier of that equation, has

    U in the subdifferential of the loss at R,  and
    X' U W' in lam times that of the penalty at B, plus the normal cone of the constraints.

Each is measured in the objective's own terms, from the CVXPY expressions, so users' terms need nothing more.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError, require
from robust_svar.problems import Problem
from robust_svar.problems.evaluation import domain_of, minimum, violation
from robust_svar.solvers.conic.solver import Conic
from robust_svar.solvers.conic.units import in_unit_scale


@dataclass(frozen=True, eq=False)
class Duals:
    """The multipliers.

    Attributes:
        residuals: U, n by k: the slope of the loss at each residual, and so each cell's influence.
        coef: X' U W', m by k: minus the loss's gradient. Under L1 it is lam·weight·sign(B)
            where B is not zero, and smaller elsewhere.
        constraints: CVXPY's multiplier for each of the user's constraints.
    """

    residuals: Floats
    coef: Floats
    constraints: tuple[Any, ...]


def optimality(problem: Problem, lam: float, coef: Floats) -> tuple[Duals, dict[str, float]]:
    """The duals, and the error in each condition. All errors are zero at the optimum, and free of units."""
    unit = in_unit_scale(problem)
    scaled, at, scaled_lam = unit.problem, coef / unit.coef_unit, lam * unit.lam_factor
    origin = np.zeros(problem.shape)
    loss_unit = unit.objective_unit
    size = max(abs(scaled.objective(at, scaled_lam)), 1e-9 * abs(scaled.objective(origin, 0))) or 1.0
    errors = {}
    if problem.support is not None or problem.signs is not None or problem.constraints:
        errors["feasibility"] = infeasibility_of(scaled, at)
    form = problem.loss.dual_form()
    if form is not None and form.curvature > 0 and problem.loss.acts_on != "matrix":
        scaled_slopes, slopes = scaled.slopes(scaled.residuals(at)), problem.slopes(problem.residuals(coef))
    else:
        refusal = Conic().refusal(problem)
        require(refusal is None, f"The duals of this loss come from Clarabel, but {refusal}.")
        scaled_slopes, shortfall = _slopes_at_optimum(scaled, scaled_lam, at)
        errors["loss slope"] = abs(shortfall) / size
        residual_unit = np.linalg.norm(unit.response_unit[:, None] * problem.W) / np.linalg.norm(scaled.W)
        slopes = scaled_slopes * loss_unit / residual_unit
        if len(scaled.X) != len(problem.X):  # U is the same combination of the columns of [X Y] on all rows
            few, many = np.c_[scaled.X, scaled.Y], np.c_[problem.X, problem.Y]
            weights = np.ones(len(many)) if problem.row_weights is None else problem.row_weights
            many *= np.linalg.norm(few, axis=0) / (np.sqrt(weights @ many**2) + 1e-300)
            slopes = weights[:, None] * many @ np.linalg.pinv(few) @ slopes
    gain, multipliers = _proximal_step(scaled, scaled_lam, at, scaled.X.T @ scaled_slopes @ scaled.W.T, size)
    errors["stationarity"] = abs(gain)
    neg_gradient = problem.X.T @ slopes @ problem.W.T
    return Duals(slopes, neg_gradient, tuple(each * loss_unit for each in multipliers)), errors


def infeasibility_of(problem: Problem, coef: Floats) -> float:
    """The most by which `coef` breaks the support, a sign or a constraint."""
    import cvxpy as cp

    from robust_svar.problems.declaration import restrictions

    # A constraint with a variable of its own has no value at `coef`; breaking it shows in stationarity.
    built = restrictions(problem, cp.Constant(coef))
    return violation([*built, *(limit for each in built for limit in domain_of(each))])


def _slopes_at_optimum(problem: Problem, lam: float, coef: Floats) -> tuple[Floats, float]:
    """U from a conic solve, and how far the loss at `coef` lies above the plane that has slope U."""
    import cvxpy as cp

    from robust_svar.problems.declaration import restrictions

    b, r = cp.Variable(problem.shape), cp.Variable(problem.Y.shape)
    whitened = cp.Variable(problem.shape)
    definition = problem.Y @ problem.W - problem.X @ whitened == r
    objective = problem.loss.summed(r, problem.row_weights, problem.cell_weights) + _penalty(problem, lam, b)
    _minimise(objective, [definition, whitened == b @ problem.W, *restrictions(problem, b)])
    slopes, given = definition.dual_value, problem.residuals(coef)
    rise = problem.total_loss(given) - problem.total_loss(r.value)
    return slopes, rise - float(np.sum(slopes * (given - r.value)))


def _proximal_step(
    problem: Problem, lam: float, coef: Floats, neg_gradient: Floats, size: float
) -> tuple[float, list[Any]]:
    """The share of the objective that a proximal step would gain, and the constraints' multipliers."""
    import cvxpy as cp

    from robust_svar.problems.declaration import restrictions

    b = cp.Variable(problem.shape)
    step = b - coef
    paid = problem.objective(coef, lam) - problem.objective(coef, 0.0)
    change = _penalty(problem, lam, b) - paid - cp.vdot(neg_gradient, step)
    own = restrictions(problem.replace(support=None, signs=None), b)
    fixed = restrictions(problem.replace(constraints=()), b)
    gain = _minimise(change / size + cp.sum_squares(step), own + fixed)
    return gain, [each.dual_value * size for each in own]


def _penalty(problem: Problem, lam: float, b: Any) -> Any:
    import cvxpy as cp

    if not (lam and problem.penalised):
        return 0.0
    return lam * cp.sum(problem.penalty.expression(b[: problem.penalised], problem.weights))


def _minimise(objective: Any, constraints: list[Any]) -> float:
    if not np.isfinite(least := minimum(objective, constraints)):
        raise SolverError(f"The dual variables could not be found: Clarabel's least value is {least}.")
    return least
