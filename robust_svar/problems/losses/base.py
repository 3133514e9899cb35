"""What a loss must define, and what follows from that."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require_choice
from robust_svar.problems.losses.dual_form import DualForm
from robust_svar.problems.losses.probing import probed_form
from robust_svar.problems.term import Term, evaluate

if TYPE_CHECKING:
    import cvxpy as cp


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
        return probed_form(self)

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
