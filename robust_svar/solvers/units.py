"""An equivalent problem in units near one. Conic solvers fail, or report false optima, far from them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Huber, Loss, Penalty, Problem, RowHuber
from robust_svar.problems.specification import Constraint

if TYPE_CHECKING:
    import cvxpy as cp


class UnitProblem(NamedTuple):
    """Solve `problem` at lam·`lam_factor`; its B times `coef_unit` solves the original at lam."""

    problem: Problem
    coef_unit: Floats
    response_unit: Floats
    lam_factor: float


def in_unit_scale(problem: Problem) -> UnitProblem:
    rows = problem.rows
    size = np.sqrt(np.diag(problem.moments) / rows)
    size[size == 0] = 1.0
    m = problem.shape[0]
    x_unit, y_unit = size[:m], size[m:]
    coef_unit = y_unit / x_unit[:, None]
    if problem.is_quadratic and len(problem.X) > sum(problem.shape):
        problem = problem.with_moments(problem.moments)
    whitener = y_unit[:, None] * problem.W
    loss, residual_unit, loss_factor = _loss_in_units(problem.loss, _typical(problem.Y @ problem.W))
    whitener /= residual_unit
    if problem.row_weights is not None and loss.acts_on != "matrix":
        loss_factor *= problem.row_weights.mean()
        problem = problem.replace(row_weights=problem.row_weights / problem.row_weights.mean())
    if problem.cell_weights is not None and loss.acts_on == "cells":
        loss_factor *= problem.cell_weights.mean()
        problem = problem.replace(cell_weights=problem.cell_weights / problem.cell_weights.mean())
    penalty, penalty_factor = _penalty_in_units(problem, coef_unit[: problem.penalised])
    scaled = problem.replace(
        X=problem.X / x_unit,
        Y=problem.Y / y_unit,
        loss=loss,
        penalty=penalty,
        whitener=whitener,
        constraints=[_ConstraintInUnits(each, coef_unit) for each in problem.constraints],
    )
    return UnitProblem(scaled, coef_unit, y_unit, penalty_factor / loss_factor)


def _typical(values: Floats) -> float:
    return float(np.abs(values).mean()) or 1.0


def _degree(function: Callable[[float], float]) -> float | None:
    """The d for which function(t) = t^d·function(1), if there is one."""
    with np.errstate(all="ignore"):
        steps = np.diff(np.log([function(t) for t in (1e-8, 1e-4, 1.0, 1e4, 1e8)])) / np.log(1e4)
        return float(steps.mean()) if np.ptp(steps) < 1e-10 else None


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


def _penalty_in_units(problem: Problem, coef_unit: Floats) -> tuple[Penalty, float]:
    if not problem.penalised:
        return problem.penalty, 1.0
    sample = np.random.default_rng(0).standard_normal(coef_unit.shape)
    degree = _degree(lambda t: problem.penalty.total(t * sample, problem.weights))
    unit = 1.0 if degree is None else float(np.exp(np.log(coef_unit).mean()))
    return _PenaltyInUnits(problem.penalty, coef_unit / unit), unit ** (degree or 0.0)


@dataclass(frozen=True, eq=False)
class _PenaltyInUnits(Penalty):
    penalty: Penalty
    unit: Floats

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return self.penalty.expression(cp.multiply(self.unit, b), weights)


@dataclass(frozen=True, eq=False, repr=False)
class _ConstraintInUnits:
    constraint: Constraint
    unit: Floats

    def __call__(self, b: cp.Expression) -> Any:
        import cvxpy as cp

        return self.constraint(cp.multiply(self.unit, b))

    def __repr__(self) -> str:
        return getattr(self.constraint, "__name__", repr(self.constraint))
