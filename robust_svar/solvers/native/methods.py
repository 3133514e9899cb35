"""Puts a problem's loss into the form that the kernels take, which decides the algorithm."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.solvers.canonical.loss import is_piecewise_linear, own_form
from robust_svar.solvers.native.design import Rows
from robust_svar.solvers.native.hessian import Spectral
from robust_svar.solvers.native.losses.bounded import Bounded
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.losses.piecewise import Piecewise
from robust_svar.solvers.native.losses.spline import Spline
from robust_svar.solvers.native.outer.alternating import Alternating
from robust_svar.solvers.native.outer.halpern_admm import Kinked
from robust_svar.solvers.native.outer.least_squares import LeastSquares
from robust_svar.solvers.native.outer.spectral_gradient import Smooth
from robust_svar.solvers.native.stopping import Goal, Trust, concentration

_SINGLE_FROM = 100_000  # products a pass; fewer would never repay compiling for a second precision
ROUGH = 1e-4  # splitting gets this close to a piecewise-linear optimum quickly, and closer slowly


def _bunching(spectral: Spectral) -> float:
    """From 1 to 3. Tied responses or uneven row weights gather the kinks, and leave flat stretches between."""
    weights, Y = spectral.root**2, spectral.problem.Y
    sample = Y[:: max(1, len(Y) // 64)]
    has_ties = 2 * len(np.unique(sample)) < sample.size
    return 3.0 if has_ties else min(len(weights) * float(weights @ weights) / float(weights.sum()) ** 2, 3.0)


def _unevenness(cell_weights: Floats) -> float:
    """One for equal weights, and large where an equation has little weight or has it in few cells."""
    if len(cell_weights) == 1:
        return 1.0
    means = cell_weights.mean(axis=1) + 1e-6
    return float(max(np.max(np.mean(cell_weights**2, axis=1) / means**2), 1 / means.min()) ** 0.5)


class LossForms:
    """`first` is the quickest method for the loss, and `patient` the one to try when it stalls."""

    first: LeastSquares | Smooth | Kinked | Alternating
    loss: Bounded | Spline | Piecewise

    def __init__(self, spectral: Spectral, tol: float, excess: float = 0.0) -> None:
        self.spectral, loss = spectral, spectral.problem.loss
        form = loss.dual_form()
        if form is not None and spectral.problem.is_quadratic:
            self._set_up_squared(1 / form.curvature, tol)
        else:
            self._read_rows(tol)
            self._set_up_other(is_piecewise_linear(loss), form is None, tol, excess)

    def _set_up_squared(self, curvature: float, tol: float) -> None:
        spectral, at_zero = self.spectral, curvature * self.spectral.constant
        self.first = LeastSquares(spectral.linear, spectral.constant, curvature, np.array([at_zero]))
        least = 1e-10 if spectral.is_singular else 1e-18
        self.goal = Goal(max(tol, least), 1e-12 * at_zero / max(tol, 1e-6) + 1e-300, np.inf)

    def _read_rows(self, tol: float) -> None:
        problem, response, root = self.spectral.problem, self.spectral.response(), self.spectral.root
        sizes = np.sort(np.abs(response[:, :: max(1, len(root) // 64)]), axis=None)
        self.size = float(sizes[len(sizes) * 3 // 4] or np.abs(response).mean() or 1.0)
        if (form := problem.loss.dual_form()) is None:
            self.loss = own_form(problem, root, self.spectral.cell_weights)
        else:
            self.loss = Bounded(
                *form,
                root,
                self.spectral.cell_weights,
                ("cells", "rows", "matrix").index(problem.loss.acts_on),
            )
            if tol >= 1e-6 and self._gains_from_single_precision(response):
                response = response.astype(np.float32)
        self.rows = self.spectral.rows(response)

    def _set_up_other(self, is_kinked: bool, is_own: bool, tol: float, excess: float) -> None:
        spectral, rows = self.spectral, self.rows
        ordinary = np.clip(rows.response, -30 * self.size, 30 * self.size, out=rows.residuals)
        at_zero = abs(loss_and_slope(self.loss, ordinary, rows.slope))
        squares = float(np.vdot(ordinary, ordinary))
        tol = max(tol, 1e-9 if spectral.is_singular or is_own or is_kinked else 1e-13)
        self.goal = Goal(tol, 1e-12 * at_zero / tol + 1e-300, 2 * at_zero + 1e-300, excess)
        # The optimum can lie far along a nearly flat stretch: between kinks, near a vertex, or in a user's loss.
        seeks_vertex = is_kinked and tol < min(ROUGH, 0.3 / ordinary.size)
        flatness = 20 if excess else 10 if seeks_vertex else 5 if is_own else 1
        suspicion = flatness * concentration(rows.design) * (_bunching(spectral) if is_kinked else 1.0)
        suspicion *= _unevenness(spectral.cell_weights)
        self.trust = Trust(len(rows.design), suspicion, squares**0.5 + 1e-150, 40.0 if is_kinked else 0.0)
        if is_kinked:
            self.first = self._kinked(rows, most_steps=1500)  # about the cost of an exact finish
        elif isinstance(self.loss, Piecewise):
            self.first = Alternating(rows, self.loss, spectral.linear, rows.slope.copy(), self.trust, 3000)
        else:
            curvature = abs(float(np.vdot(rows.slope, ordinary))) / (squares or 1.0) or 1.0
            pulls, carried = np.zeros((2, *spectral.unit.shape)), np.array([curvature, at_zero, 0.0, 0.0])
            self.first = Smooth(rows, self.loss, pulls, carried, self.trust, most_steps=120)

    @cached_property
    def exact_rows(self) -> Rows:
        """The data in double precision."""
        is_exact = self.rows.response.dtype == np.float64
        return self.rows if is_exact else self.spectral.rows(self.spectral.response())

    @cached_property
    def patient(self) -> LeastSquares | Smooth | Kinked | Alternating:
        if isinstance(self.first, LeastSquares | Alternating):
            return self.first
        # Splitting takes cell weights only as bounds on the slope, which is all they are to a loss without curves.
        if isinstance(self.first, Smooth) and (isinstance(self.loss, Spline) or len(self.loss.weights) > 1):
            return self.first._replace(most_steps=500)
        return self._kinked(self.exact_rows, most_steps=5000)

    def _kinked(self, rows: Rows, most_steps: int) -> Kinked:
        assert isinstance(self.loss, Bounded)
        quadratic, dual = self.spectral.quadratic, np.empty_like(rows.response)
        scores = rows.design @ quadratic.right[:, : quadratic.rank].astype(dual.dtype)
        per_mean = np.full(quadratic.rank, len(scores) / max(quadratic.rank, 1), dual.dtype)
        leverage = np.maximum(np.square(scores, out=scores) @ per_mean, 0.1)
        pull, carried = np.empty(self.spectral.unit.shape), np.array([self.size, 0.2, np.nan])
        return Kinked(rows, self.loss, leverage, dual, pull, carried, self.trust, most_steps)

    def _gains_from_single_precision(self, response: Floats) -> bool:
        """It halves the cost of a pass, and its rounding is far below the gap unless the data are extreme."""
        spectral, total = self.spectral, 2 * self.spectral.constant
        if response.size * len(spectral.columns) < _SINGLE_FROM:
            return False
        is_tame = 1e-10 < self.size < 1e10 and total < 100 * self.size**2 * response.size
        is_close = np.vdot(spectral.linear, spectral.least_squares()) > 0.998 * total
        return bool(is_tame and not is_close and spectral.inflation < 2e4)
