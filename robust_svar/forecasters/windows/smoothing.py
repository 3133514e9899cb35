"""Any loss as a quick, smooth function of a block of residuals. Kinks are rounded over a given width."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.forecasters.windows.residuals import LossAndSlope
from robust_svar.problems import DualForm, Loss
from robust_svar.problems.term import evaluate


def can_smooth(loss: Loss, horizon: int) -> bool:
    """Whether the loss is a sum over windows with a dual form, or a function of each residual alone."""
    if loss.dual_form() is not None:
        return loss.acts_on != "matrix"
    if loss.acts_on != "cells":
        return False
    rng = np.random.default_rng(0)
    probes, order = rng.standard_normal((9, horizon)), rng.random((9, horizon)).argsort(axis=0)
    with np.errstate(all="ignore"):
        values, moved = (evaluate(loss.expression, r) for r in (probes, np.take_along_axis(probes, order, 0)))
    return bool(np.isfinite(values).all() and np.allclose(moved, np.take_along_axis(values, order, 0)))


def is_smooth(loss: Loss) -> bool:
    """Whether `smoothed` returns the loss itself, whatever the width."""
    form = loss.dual_form()
    return form is not None and form.curvature > 0


def smoothed(loss: Loss, horizon: int, width: float) -> LossAndSlope:
    """The loss must be one that `can_smooth`."""
    form = loss.dual_form()
    if form is None:
        return _Table(loss, horizon, width)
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
    """A user's loss as convex quadratic splines, from its CVXPY expression: one for all steps, or one each.

    The knots are evenly spaced in asinh(r): `width` apart near zero, and in proportion further out.
    """

    REACH = 20.0  # asinh of the outermost knot, about 2e8

    def __init__(self, loss: Loss, horizon: int, width: float) -> None:
        probes = evaluate(loss.expression, np.outer(np.sinh(np.linspace(-4, 4, 33)), np.ones(horizon)))
        same_at_each_step = (probes == probes[:, :1]).all()

        def at(r: Floats) -> Floats:
            if not same_at_each_step:
                return evaluate(loss.expression, np.outer(r, np.ones(horizon))).T
            packed = np.resize(r, (len(r) // horizon + 1, horizon))  # the expression may expect this width
            return np.ravel(evaluate(loss.expression, packed))[None, : len(r)]

        self.width, self.half = width, int(self.REACH / width)
        self.knots = np.sinh(width * np.arange(-self.half, self.half + 1))
        step, gaps = 0.5 * width * np.hypot(1, self.knots), np.diff(self.knots)
        with np.errstate(all="ignore"):
            slopes = (at(self.knots + step) - at(self.knots - step)) / (2 * step)
            areas = gaps * (slopes[:, :-1] + slopes[:, 1:]) / 2
            left = np.cumsum(areas[:, self.half - 1 :: -1], axis=1)[:, ::-1]
            right = np.cumsum(areas[:, self.half : -1], axis=1)
            self.slopes, self.bends = slopes[:, :-1].ravel(), (np.diff(slopes) / gaps).ravel()
        self.values = (at(np.zeros(1)) + np.hstack([-left, 0 * right[:, :1], right])).ravel()
        self.first_cells = np.arange(len(slopes))[:, None] * len(gaps)

    def __call__(self, r: Floats) -> tuple[float, Floats]:
        cell = (np.arcsinh(r) / self.width + self.half).astype(np.intp).clip(0, 2 * self.half - 1)
        offset = r - self.knots[cell]
        cell += self.first_cells
        with np.errstate(all="ignore"):  # a loss such as exp(r) overflows far out; the step is then refused
            start = self.slopes[cell]
            slope = start + self.bends[cell] * offset
            return float(self.values[cell].sum() + 0.5 * np.vdot(start + slope, offset)), slope
