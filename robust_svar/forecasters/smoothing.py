"""Any loss as a quick, smooth function of a block of residuals. Kinks are rounded over a given width."""

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.forecasters.residuals import LossAndSlope
from robust_svar.problems import DualForm, Loss
from robust_svar.problems.term import evaluate


def is_smooth(loss: Loss) -> bool:
    """Whether `smoothed` returns the loss itself, whatever the width."""
    form = loss.dual_form()
    return form is not None and form.curvature > 0


def smoothed(loss: Loss, width: float) -> LossAndSlope:
    """The loss must act on cells, or on rows with a dual form."""
    form = loss.dual_form()
    if form is None:
        return _Table(loss, width)
    rounded = DualForm(form.low, form.high, form.curvature or 2 * width / (form.high - form.low))

    def on_cells(r: Floats) -> tuple[float, Floats]:
        slope = rounded.slope(r)
        return float(np.vdot(slope, r) - 0.5 * rounded.curvature * np.vdot(slope, slope)), slope

    def on_rows(r: Floats) -> tuple[float, Floats]:
        size = np.maximum(np.linalg.norm(r, axis=0), 1e-300)
        value, slope = on_cells(size)
        return value, r * (slope / size)

    return on_cells if loss.acts_on == "cells" else on_rows


class _Table:
    """A user's loss as a convex quadratic spline, from one evaluation of its CVXPY expression.

    The knots are evenly spaced in asinh(r): `width` apart near zero, and in proportion further out.
    """

    REACH = 20.0  # asinh of the outermost knot, about 2e8

    def __init__(self, loss: Loss, width: float) -> None:
        self.width, self.half = width, int(self.REACH / width)
        self.knots = np.sinh(width * np.arange(-self.half, self.half + 1))
        step = 0.5 * width * np.hypot(1, self.knots)
        with np.errstate(all="ignore"):
            below, at, above = (self._values(loss, self.knots + side * step) for side in (-1, 0, 1))
            self.slopes = (above - below) / (2 * step)
            gaps = np.diff(self.knots)
            self.bends = np.diff(self.slopes) / gaps
            areas = gaps * (self.slopes[:-1] + self.slopes[1:]) / 2
            left, right = np.cumsum(areas[self.half - 1 :: -1])[::-1], np.cumsum(areas[self.half :])
        self.values = at[self.half] + np.concatenate([-left, [0.0], right])

    @staticmethod
    def _values(loss: Loss, r: Floats) -> Floats:
        try:
            return np.ravel(evaluate(loss.expression, r[:, None]))
        except ValueError as error:
            raise SolverError(f"{loss!r} is not one function of each residual alone.") from error

    def __call__(self, r: Floats) -> tuple[float, Floats]:
        cell = (np.arcsinh(r) / self.width + self.half).astype(np.intp).clip(0, len(self.bends) - 1)
        offset, start = r - self.knots[cell], self.slopes[cell]
        with np.errstate(all="ignore"):  # a loss such as exp(r) overflows far out; the step is then refused
            slope = start + self.bends[cell] * offset
            return float(self.values[cell].sum() + 0.5 * np.vdot(start + slope, offset)), slope
