"""An equivalent problem in units near one. Conic solvers fail, or report false optima, far from them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.problems import Huber, Loss, Penalty, Problem, RowHuber, remembered
from robust_svar.problems.evaluation import evaluate
from robust_svar.problems.specification import Constraint

if TYPE_CHECKING:
    import cvxpy as cp


class UnitProblem(NamedTuple):
    """Solve `problem` at lam·`lam_factor`; `centre` plus its B times `coef_unit` solves the original at lam.

    The original's objective is `objective_unit` times this one's.
    """

    problem: Problem
    centre: Floats
    coef_unit: Floats
    response_unit: Floats
    lam_factor: float
    objective_unit: float


def in_unit_scale(problem: Problem, centre: Floats | None = None) -> UnitProblem:
    """With a `centre`, the unknown is the step from it, in units of the typical residual there."""
    m = problem.shape[0]
    size = np.sqrt(np.diag(problem.moments) / problem.rows)
    size[size == 0] = 1.0
    x_unit, y_unit = size[:m], size[m:]
    typical, inner_unit = _mean_size(problem.Y @ problem.W), (y_unit / x_unit[:, None])[: problem.penalised]
    if centre is None:
        centre = np.zeros(problem.shape)
    else:
        problem = _from_centre(problem, centre)
        y_unit, typical = _usual_size(problem.Y), float(_usual_size(problem.Y @ problem.W).mean())
        inner_unit = np.abs(centre[: problem.penalised]) + (y_unit / x_unit[:, None])[: problem.penalised]
    coef_unit = y_unit / x_unit[:, None]
    problem = on_few_rows(problem)
    loss, residual_unit, loss_factor = _loss_in_units(problem.loss, typical)
    if problem.row_weights is not None and loss.acts_on != "matrix":
        loss_factor *= problem.row_weights.mean()
        problem = problem.replace(row_weights=problem.row_weights / problem.row_weights.mean())
    if problem.cell_weights is not None and loss.acts_on == "cells":
        loss_factor *= problem.cell_weights.mean()
        problem = problem.replace(cell_weights=problem.cell_weights / problem.cell_weights.mean())
    penalty, penalty_factor = _penalty_in_units(problem, centre, coef_unit, inner_unit)
    scaled = problem.replace(
        X=problem.X / x_unit,
        Y=problem.Y / y_unit,
        loss=loss,
        penalty=penalty,
        whitener=y_unit[:, None] * problem.W / residual_unit,
        constraints=[_ConstraintInUnits(each, centre, coef_unit) for each in problem.constraints],
    )
    return UnitProblem(scaled, centre, coef_unit, y_unit, penalty_factor / loss_factor, loss_factor)


def sees_only_moments(problem: Problem) -> bool:
    """Whether the loss depends on the residuals only through R'R, as do their spectral and nuclear norms."""
    loss, k = problem.loss, problem.shape[1]
    if loss.acts_on != "matrix" or problem.cell_weights is not None:
        return problem.is_quadratic

    def probe() -> bool:
        many = np.random.default_rng(0).standard_normal((len(problem.X), k))
        few = np.vstack([np.linalg.qr(many, mode="r"), np.zeros((problem.shape[0], k))])
        try:
            values = [
                [evaluate(loss.expression, t * r, False) for t in (1e-6, 1.0, 1e9)] for r in (many, few)
            ]
        except ValueError:  # it is written for one number of rows
            return False
        return bool(np.allclose(values[0], values[1], rtol=1e-10, atol=0))

    return remembered(probe, [loss], (len(problem.X), problem.shape))


def on_few_rows(problem: Problem) -> Problem:
    """An equal problem on as many rows as [X Y] has columns, if the loss allows it."""
    if len(problem.X) <= sum(problem.shape) or not sees_only_moments(problem):
        return problem
    return problem.with_moments(problem.moments)


def _from_centre(problem: Problem, centre: Floats) -> Problem:
    """The responses less the centre's fit. Signs become a constraint, which is put in terms of the step later."""
    import cvxpy as cp

    signs = problem.signs
    signed = [] if signs is None else [lambda B: cp.multiply(signs, B) >= 0]
    return problem.replace(
        Y=problem.Y - problem.X @ centre, signs=None, constraints=[*problem.constraints, *signed]
    )


def _mean_size(values: Floats) -> float:
    return float(np.abs(values).mean()) or 1.0


def _usual_size(values: Floats) -> Floats:
    """Of each column. An absolute loss fits some rows exactly, so this is the upper quartile."""
    sizes = np.quantile(np.abs(values), 0.75, axis=0)
    return np.where(sizes > 0, sizes, _mean_size(values))


def _degree(function: Callable[[float], float]) -> float | None:
    """The d for which function(t) = t^d·function(1), if there is one."""
    with np.errstate(all="ignore"), suppress(SolverError):  # from a term with variables, far from unit scale
        steps = np.diff(np.log([function(t) for t in (1e-8, 1e-4, 1.0, 1e4, 1e8)])) / np.log(1e4)
        return float(steps.mean()) if np.ptp(steps) < 1e-10 else None
    return None


def _loss_in_units(loss: Loss, unit: float) -> tuple[Loss, float, float]:
    """A loss, a unit and a factor with loss(r) = factor·new(r / unit). Not every loss allows a new unit."""
    if isinstance(loss, Huber) and type(loss) in (Huber, RowHuber):
        unit = min(unit, float(np.sqrt(unit * loss.corner)))  # keeps the new corner from vanishing
        return replace(loss, M=min(loss.corner / unit, 1e6)), unit, unit**2
    sample = np.random.default_rng(0).standard_normal((5, 1))
    try:
        degree = _degree(lambda t: loss.total(t * sample))
    except (ValueError, IndexError):  # it is written for one number of columns
        degree = None
    return (loss, 1.0, 1.0) if degree is None else (loss, unit, unit**degree)


def _penalty_in_units(
    problem: Problem, centre: Floats, coef_unit: Floats, sizes: Floats
) -> tuple[Penalty, float]:
    """A penalty of the step, and a factor. If it can, the penalty sees coefficients of these `sizes` as ones."""
    rows = problem.penalised
    if not rows:
        return problem.penalty, 1.0
    sample = np.random.default_rng(0).standard_normal(sizes.shape)
    degree = _degree(lambda t: problem.penalty.total(t * sample, problem.weights))
    unit = 1.0 if degree is None else float(np.exp(np.log(sizes).mean()))
    return _PenaltyInUnits(problem.penalty, centre[:rows] / unit, coef_unit[:rows] / unit), unit ** (
        degree or 0.0
    )


@dataclass(frozen=True, eq=False)
class _PenaltyInUnits(Penalty):
    penalty: Penalty
    centre: Floats
    unit: Floats

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return self.penalty.expression(self.centre + cp.multiply(self.unit, b), weights)


@dataclass(frozen=True, eq=False, repr=False)
class _ConstraintInUnits:
    constraint: Constraint
    centre: Floats
    unit: Floats

    def __call__(self, b: cp.Expression) -> Any:
        import cvxpy as cp

        return self.constraint(self.centre + cp.multiply(self.unit, b))

    def __repr__(self) -> str:
        return getattr(self.constraint, "__name__", repr(self.constraint))
