"""The spectral gradient method on a design that is never written out, such as all windows of a long series.

ADMM would keep a dual variable for each residual, which is what such a design avoids. So a kink is rounded
instead, less and less, as in Nesterov's (2005) smoothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np
from scipy.special import ndtri

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.problems import Loss
from robust_svar.problems.evaluation import evaluate
from robust_svar.progress import track
from robust_svar.solvers.canonical.table import rounded_tables
from robust_svar.solvers.native.hessian import inverse_root
from robust_svar.solvers.native.losses.bounded import ACTS_ON, Bounded, bounded_loss
from robust_svar.solvers.native.losses.spline import Spline, spline_loss
from robust_svar.solvers.native.outer.spectral_gradient import (
    Operator,
    SpectralGradient,
    solve_spectral_gradient,
)
from robust_svar.solvers.native.prox.dispatch import UserMinimiser
from robust_svar.solvers.native.quadratic import Quadratic
from robust_svar.solvers.native.state import new_state
from robust_svar.solvers.native.stopping import RadiusRule, Stopping

LossAndSlope: TypeAlias = Callable[[Floats], tuple[float, Floats]]  # of a k by any block of residuals

_SMOOTH_TOL = 1e-6
_NONSMOOTH_TOL = 1e-4
_WIDTHS = 0.1 / 3.0 ** np.arange(7)  # over which a kink is rounded, for residuals of unit scale
_MOST_PASSES = 3000
# Passes are dear, so the gap is what one Newton step would gain at the flattest curvature seen.
_ONE_NEWTON_STEP = RadiusRule(rows=np.inf, stretch=6**-0.5, widest=np.inf, few=0.0, usual_steps=np.inf)


class DesignOperator(Protocol):
    """The problem of minimising sum of loss((Y - X B) / scale) + lam·penalty(B), but for its loss."""

    @property
    def rows(self) -> int: ...

    @property
    def gram(self) -> Floats:
        """X'X."""

    @property
    def scale(self) -> Floats:
        """One for each column of Y."""

    def loss_and_descent(self, coef: Floats, loss: LossAndSlope) -> tuple[float, Floats]:
        """The loss summed over all blocks of residuals, and minus its gradient in B."""

    def least_squares(self, xy: Floats, lam: float, start: Floats) -> Floats:
        """The minimiser under the squared loss, were X'Y this."""

    def penalty(self, coef: Floats) -> float: ...


class OperatorSolver:
    """Minimises a convex loss on a `DesignOperator`, for one `lam` after another."""

    def __init__(self, design: DesignOperator, loss: Loss) -> None:
        self.design, self.loss = design, loss
        scale = design.scale
        self.quadratic = Quadratic(
            design.gram, np.diag(scale**-2.0), np.diag(scale), *inverse_root(design.gram), 0.0
        )
        self.curvature = typical_curvature(loss, len(scale))

    @staticmethod
    def takes(loss: Loss, columns: int) -> bool:
        """Whether the loss is a sum over rows with a dual form, or a function of each residual alone."""
        if loss.dual_form() is not None:
            return loss.acts_on != "matrix"
        if loss.acts_on != "cells" or not loss.is_convex:
            return False
        rng = np.random.default_rng(0)
        probes, order = rng.standard_normal((9, columns)), rng.random((9, columns)).argsort(axis=0)
        with np.errstate(all="ignore"):
            values, moved = (
                evaluate(loss.expression, r, False) for r in (probes, np.take_along_axis(probes, order, 0))
            )
        return bool(np.isfinite(values).all() and np.allclose(moved, np.take_along_axis(values, order, 0)))

    def roughly(self, lam: float, start: Floats) -> Floats:
        """Near enough to the minimiser to compare one `lam` with another."""
        return self._descend(_WIDTHS[0], lam, start, _NONSMOOTH_TOL / 5)[0]

    def minimise(self, lam: float, start: Floats) -> Floats:
        """To a relative gap of about 1e-6, or 1e-4 for a loss that may have a kink."""
        form = self.loss.dual_form()
        if form is not None and form.curvature > 0:
            return self._descend(0.0, lam, start, _SMOOTH_TOL / 2)[0]
        coef = start
        for stage, width in enumerate(_WIDTHS):
            coef, gain = self._descend(width, lam, coef, _NONSMOOTH_TOL / 25)
            if stage and gain < _NONSMOOTH_TOL / 6:  # each narrower rounding gains less than the one before
                return coef
        raise SolverError(f"Rounding the kink of {self.loss!r} did not settle at lam={lam:.6g}.")

    def _descend(self, width: float, lam: float, start: Floats, tol: float) -> tuple[Floats, float]:
        """The minimiser, and the share of the objective that was gained on the way."""
        design, quadratic, coef = self.design, self.quadratic, start.T.copy()
        loss = _rounded(self.loss, len(coef), width)
        passes, values = iter(track(iter(range(_MOST_PASSES + 1)), "Passes over the data")), []

        def one_pass(at: Floats) -> tuple[float, Floats]:
            next(passes)
            value, neg_gradient = design.loss_and_descent(at.T, loss)
            values.append(value)
            return value, neg_gradient.T

        def minimise(model_lam: float, linear: Floats) -> tuple[Floats, Floats]:
            found = design.least_squares(linear.T * design.scale**2, 2 * model_lam, coef.T).T
            return found, linear - found @ design.gram / design.scale[:, None] ** 2

        state = new_state(curvature=self.curvature, objective=0.0, steps=0, first_miss=0.0)
        method = SpectralGradient(
            Operator(one_pass),
            None,
            np.zeros((2, *coef.shape)),
            state,
            _ONE_NEWTON_STEP,
            _MOST_PASSES,
        )
        penalty = UserMinimiser(minimise, lambda at: design.penalty(at.T))
        stopping = Stopping(tol, 1e-3 * self.curvature * design.rows, np.inf)  # an exact fit has no loss left
        objective, gap = solve_spectral_gradient(method, quadratic, penalty, lam, coef, 0.0, stopping)
        if not gap < np.inf:
            raise SolverError(f"{self.loss!r} did not converge in {_MOST_PASSES} passes at lam={lam:.6g}.")
        gain = values[0] + lam * design.penalty(start) - objective + gap
        # The last pass has paid for one more step.
        linear = coef @ design.gram / design.scale[:, None] ** 2 + method.neg_gradients[0] / state.curvature
        return minimise(lam / state.curvature, linear)[0].T, gain / max(abs(objective), stopping.floor)


def typical_curvature(loss: Loss, columns: int) -> float:
    """The loss's mean second derivative at standard normal residuals, by Stein's identity."""
    r = np.random.default_rng(0).permutation(ndtri(np.linspace(0.001, 0.999, 200 * columns)))
    return max(float(np.mean(loss.slope(r.reshape(-1, columns)).ravel() * r)), 1e-6)


def _rounded(loss: Loss, columns: int, width: float) -> LossAndSlope:
    form = loss.dual_form()
    tables = [] if form else rounded_tables(loss, columns, width)

    def loss_and_slope(block: Floats) -> tuple[float, Floats]:
        r, slope, ones = np.ascontiguousarray(block), np.empty(block.shape), np.ones((1, block.shape[1]))
        if form:
            curvature = form.curvature or 2 * width / (form.high - form.low)
            bounded = Bounded(form.low, form.high, curvature, ones[0], ones, ACTS_ON.index(loss.acts_on))
            return bounded_loss(bounded, r, slope), slope
        parts = zip(tables, np.split(r, len(tables)), np.split(slope, len(tables)), strict=True)
        return sum(spline_loss(Spline(*table, ones[0], ones, False), *part) for table, *part in parts), slope

    return loss_and_slope
