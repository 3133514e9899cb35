"""The squared, absolute and quantile losses, and the norm of all residuals."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from robust_svar.errors import require_between
from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.dual_form import DualForm

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Squared(Loss):
    """r², least squares."""

    def expression(self, r: cp.Expression) -> cp.Expression:
        return r**2

    def dual_form(self) -> DualForm:
        return DualForm(-inf, inf, 0.5)


@dataclass(frozen=True)
class Absolute(Loss):
    """|r|, least absolute deviations."""

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return cp.abs(r)

    def dual_form(self) -> DualForm:
        return DualForm(-1.0, 1.0, 0.0)


@dataclass(frozen=True)
class Quantile(Loss):
    """tau·r above zero and (tau - 1)·r below, so that the fit is the tau quantile."""

    tau: float = 0.5

    def __post_init__(self) -> None:
        require_between(self.tau, "Quantile's tau", 0, 1, strictly=True)

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return cp.maximum(self.tau * r, (self.tau - 1) * r)

    def dual_form(self) -> DualForm:
        return DualForm(self.tau - 1.0, float(self.tau), 0.0)


@dataclass(frozen=True)
class Norm(Loss):
    """The Euclidean norm of all residuals. With an L1 penalty this is the square-root lasso."""

    acts_on = "matrix"

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return cp.norm(r, "fro")

    def dual_form(self) -> DualForm:
        return DualForm(-1.0, 1.0, 0.0)
