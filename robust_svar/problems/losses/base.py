"""What a loss must define, and what follows from that."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_choice
from robust_svar.problems.evaluation import domain_of, evaluate, least_total, parts_at, slope_at, violation
from robust_svar.problems.losses.dual_form import DualForm
from robust_svar.problems.losses.probing import probed_form
from robust_svar.problems.memory import remembered
from robust_svar.problems.term import Term

if TYPE_CHECKING:
    import cvxpy as cp


class Loss(Term):
    """Subclass this and write `expression`; the loss then works with every estimator and driver.

    `acts_on` says what the expression returns: one value a cell (the default), one a row, or one for the
    whole matrix. The expression may make variables of its own, over which it is minimised too.
    """

    acts_on: ClassVar[Literal["cells", "rows", "matrix"]] = "cells"
    _shortcuts: ClassVar[tuple[str, ...]] = ("dual_form", "total", "slope", "decompose")

    def expression(self, r: cp.Expression) -> cp.Expression:
        """The convex CVXPY expression of the loss, not yet summed."""
        raise NotImplementedError("a Loss must define expression(self, r)")

    def dual_form(self) -> DualForm | None:
        """Optional: the same loss as three numbers, which opens the compiled solvers to it.

        By default they are sought by probing the expression.
        """
        return probed_form(self) if self.is_convex else None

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
        outside, inside = self.split_weights(row_weights, cell_weights)
        scaled = r if inside is None else inside * r
        if form is None:
            values = evaluate(self.expression, scaled, may_solve=False)
            if np.isnan(values).all():  # it has variables, whose best values depend on the weights
                return least_total(lambda constant: self.summed(constant, row_weights, cell_weights), r)
        else:
            values = form.value(scaled if self.acts_on == "cells" else self._norms(scaled).ravel())
        return float(np.sum(values if outside is None else outside * values))

    def slope(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> Floats:
        """A subgradient of `total` at `r`, of the same shape."""
        outside, inside = self.split_weights(row_weights, cell_weights)
        slopes = self._plain_slope(r if inside is None else inside * r)
        if slopes is None:
            return slope_at(lambda variable: self.summed(variable, row_weights, cell_weights), r)
        slopes = slopes if inside is None else inside * slopes
        return slopes if outside is None else outside.reshape(len(r), -1) * slopes

    def decompose(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> dict[str, Floats]:
        """The best values of the loss's own variables at `r`, by their names."""
        return parts_at(lambda at: self.summed(at, row_weights, cell_weights), r, type(self).__name__)

    def _norms(self, r: Floats) -> Floats:
        return np.linalg.norm(r, axis=1 if self.acts_on == "rows" else None, keepdims=True)

    def _plain_slope(self, r: Floats) -> Floats | None:
        """Without weights; None if it takes a conic solve."""
        form = self.dual_form()
        if form is not None and self.acts_on == "cells":
            return form.slope(r)
        if form is not None:
            return r * form.slope(size := self._norms(r)) / np.maximum(size, 1e-300)
        if self.acts_on == "cells":
            # Central differences: CVXPY's own gradient builds a sparse Jacobian, which is far slower.
            step = 1e-5 * (np.abs(r) + np.median(np.abs(r))) + 1e-300
            after, before = (evaluate(self.expression, r + move, may_solve=False) for move in (step, -step))
            return None if np.isnan(after).all() else (after - before) / (2 * step)
        import cvxpy as cp

        variable = cp.Variable(r.shape, value=r)
        summed = self.summed(variable)
        with suppress(NotImplementedError):  # some atoms have no gradient in CVXPY
            if len(summed.variables()) == 1 and (gradient := summed.grad[variable]) is not None:
                return gradient.toarray().reshape(r.shape, order="F")
        return None

    @property
    def needs_tuning(self) -> bool:
        """Optional: whether a constant of the loss is still to be chosen by `tuned`."""
        return False

    def tuned(self, r: Floats) -> Loss:
        """Optional: this loss with its constants chosen from whitened residuals of unit robust scale."""
        return self

    def check(self, responses: int) -> None:
        """Raise `InputError` unless the expression is convex, finite everywhere and of the right shape."""
        if not self.is_built_in:
            remembered(lambda: self._check_expression(responses), [self], responses)

    def _check_expression(self, responses: int) -> None:
        import cvxpy as cp

        require_choice(self.acts_on, f"{type(self).__name__}.acts_on", ("cells", "rows", "matrix"))
        rows = responses + 2
        shape = {"cells": (rows, responses), "rows": (rows,), "matrix": ()}[self.acts_on]
        rule = (
            f"a loss that acts on {self.acts_on} must return shape {shape} for {rows} by {responses} residuals. "
            'Leave the sum to the library, or set acts_on = "rows" or "matrix" on the class'
        )
        expression = self._checked(lambda: self.expression(cp.Variable((rows, responses))), (shape,), rule)
        has_variables = len(expression.variables()) > 1
        if not has_variables and not domain_of(expression):
            return
        # A conic solver would silently keep every residual inside the domain.
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (rows, responses))
        for r in (size * each for size in (1.0, -1.0, 1e3, -1e3, 1e30, -1e30) for each in (signs**2, signs)):
            is_outside = violation(domain_of(self.expression(cp.Constant(r)))) > 0
            if has_variables and not is_outside and np.abs(r).max() <= 1e3:
                is_outside = not np.isfinite(least_total(self.summed, r))
            require(
                not is_outside,
                f"{type(self).__name__} is not finite for all residuals: not at {r.flat[0]:g}. A loss must be. "
                "In CVXPY, r**1.5 and r**6 are defined only for r >= 0, so write cp.abs(r)**1.5.",
            )
