"""Losses: functions of the whitened residuals `r`, an n by k matrix."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require_between, require_choice
from robust_svar.problems.probing import probed_form
from robust_svar.problems.term import Term, evaluate

if TYPE_CHECKING:
    import cvxpy as cp


class DualForm(NamedTuple):
    """A loss written as the maximum, over low <= u <= high, of u·r - curvature·u²/2.

    Three numbers give a solver the slope, the prox and the conjugate. For a loss on rows or on the
    whole matrix, r is the Euclidean norm of that part.
    """

    low: float
    high: float
    curvature: float

    def slope(self, r: Floats) -> Floats:
        """The maximising u, which is a subgradient of the loss."""
        if self.curvature:
            return np.clip(r / self.curvature, self.low, self.high)
        return np.where(r > 0, self.high, np.where(r < 0, self.low, 0.0))

    def value(self, r: Floats) -> Floats:
        u = self.slope(r)
        return u * (r - 0.5 * self.curvature * u)


class Loss(Term):
    """Subclass this and write `expression`; the loss then works with every estimator and driver.

    `acts_on` says what the expression returns: one value a cell (the default), one a row, or one for the
    whole matrix.
    """

    acts_on: ClassVar[Literal["cells", "rows", "matrix"]] = "cells"
    _shortcuts = ("dual_form",)

    def expression(self, r: cp.Expression) -> cp.Expression:
        """The convex CVXPY expression of the loss, not yet summed."""
        raise NotImplementedError("a Loss must define expression(self, r)")

    def dual_form(self) -> DualForm | None:
        """Optional: the same loss as three numbers, which opens the compiled solvers to it.

        By default they are sought by probing the expression.
        """
        numbers = probed_form(self)
        return None if numbers is None else DualForm(*numbers)

    @property
    def is_quadratic(self) -> bool:
        """Whether the loss sees the data only through their second moments."""
        form = None if self.needs_tuning else self.dual_form()
        return form is not None and form.low == -inf and form.high == inf

    @property
    def has_scale(self) -> bool:
        """Whether the unit of the residuals changes the fit, as it does for Huber's loss."""
        form = self.dual_form()
        return form is None or (form.curvature > 0 and not self.is_quadratic)

    def is_symmetric(self, responses: int) -> bool:
        """Whether the loss treats both signs alike. If not, it aims off the centre, as a quantile does."""
        if self.needs_tuning:
            return True
        form, probe = self.dual_form(), np.outer([0.5, 1.0, 3.0], np.ones(responses))
        return form.low == -form.high if form else bool(np.isclose(self.total(probe), self.total(-probe)))

    def split_weights(
        self, row_weights: Floats | None, cell_weights: Floats | None
    ) -> tuple[Floats | None, Floats | None]:
        """Factors on the loss's values, and factors on its residuals. None stands for ones.

        A weight multiplies the values where it can. Where one value spans many weights, their roots multiply
        the residuals, which for a squared loss is the same.
        """
        if self.acts_on == "rows":
            return row_weights, None if cell_weights is None else np.sqrt(cell_weights)
        both = cell_weights
        if row_weights is not None:
            both = row_weights[:, None] if both is None else row_weights[:, None] * both
        if self.acts_on == "cells" or both is None:
            return both, None
        return None, np.sqrt(both)

    def summed(
        self, r: cp.Expression, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> cp.Expression:
        """The loss as it enters the objective."""
        import cvxpy as cp

        outside, inside = self.split_weights(row_weights, cell_weights)
        values = self.expression(r if inside is None else cp.multiply(np.broadcast_to(inside, r.shape), r))
        return cp.sum(
            values if outside is None else cp.multiply(np.broadcast_to(outside, values.shape), values)
        )

    def total(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> float:
        """The value of `summed` at an array."""
        form = self.dual_form()
        if form is None:
            return float(evaluate(lambda constant: self.summed(constant, row_weights, cell_weights), r))
        outside, inside = self.split_weights(row_weights, cell_weights)
        r = r if inside is None else inside * r
        if self.acts_on != "cells":
            r = np.sqrt(np.einsum("ij,ij->i" if self.acts_on == "rows" else "ij,ij->", r, r))
        return float(np.sum(form.value(r) if outside is None else outside * form.value(r)))

    def slope(self, r: Floats) -> Floats:
        """A subgradient of the summed loss at `r`, of the same shape."""
        form = self.dual_form()
        if form is not None and self.acts_on == "cells":
            return form.slope(r)
        if form is not None:
            size = np.sqrt(np.sum(r**2, axis=1 if self.acts_on == "rows" else None, keepdims=True))
            return r * form.slope(size) / np.maximum(size, 1e-300)
        if self.acts_on == "cells":
            # Central differences: CVXPY's own gradient builds a sparse Jacobian, which is far slower.
            step = 1e-5 * (np.abs(r) + np.abs(r).mean()) + 1e-300
            return (evaluate(self.expression, r + step) - evaluate(self.expression, r - step)) / (2 * step)
        import cvxpy as cp

        variable = cp.Variable(r.shape, value=r)
        return self.summed(variable).grad[variable].toarray().reshape(r.shape, order="F")

    @property
    def needs_tuning(self) -> bool:
        """Optional: whether a constant of the loss is still to be chosen by `tuned`."""
        return False

    def tuned(self, r: Floats) -> Loss:
        """Optional: this loss with its constants chosen from whitened residuals of unit robust scale."""
        return self

    def check(self, responses: int) -> None:
        """Raise `InputError` unless the expression is convex and has the right shape."""
        if self.is_built_in:
            return
        import cvxpy as cp

        require_choice(self.acts_on, f"{type(self).__name__}.acts_on", ("cells", "rows", "matrix"))
        rows = responses + 2
        shape = {"cells": (rows, responses), "rows": (rows,), "matrix": ()}[self.acts_on]
        rule = (
            f"a loss that acts on {self.acts_on} must return shape {shape} for {rows} by {responses} residuals. "
            'Leave the sum to the library, or set acts_on = "rows" or "matrix" on the class'
        )
        self._check(lambda: self.expression(cp.Variable((rows, responses))), (shape,), rule)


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
