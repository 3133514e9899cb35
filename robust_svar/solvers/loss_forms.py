"""Puts a problem's loss into the form that the kernels take, which decides the algorithm."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Loss
from robust_svar.solvers.kernels.goal import Goal, Trust
from robust_svar.solvers.kernels.kinked import Kinked
from robust_svar.solvers.kernels.residuals import Bounded, OwnSlope, Rows, loss_and_slope
from robust_svar.solvers.kernels.smooth import Smooth
from robust_svar.solvers.kernels.squared import LeastSquares
from robust_svar.solvers.own_loss import value_and_slope
from robust_svar.solvers.spectral import Spectral

ROUGH = 1e-4  # ADMM gets this close to a piecewise-linear optimum quickly, and closer slowly


def is_piecewise_linear(loss: Loss) -> bool:
    form = loss.dual_form()
    return form is not None and form.curvature == 0 and loss.acts_on == "cells"


class LossForms:
    """`first` is the quickest method for the loss, and `patient` the one to try when it stalls."""

    def __init__(self, spectral: Spectral, tol: float) -> None:
        problem, self.spectral = spectral.problem, spectral
        self.first: LeastSquares | Smooth | Kinked
        form = problem.loss.dual_form()
        if form is not None and problem.loss.is_quadratic:
            at_zero = spectral.constant / form.curvature
            self.first = LeastSquares(
                spectral.linear, spectral.constant, 1 / form.curvature, np.array([at_zero])
            )
            least = 1e-10 if spectral.is_singular else 1e-18
            self.goal = Goal(max(tol, least), 1e-12 * at_zero / max(tol, 1e-6) + 1e-300, np.inf)
            return
        self.rows, root = spectral.rows()
        self.loss: Bounded | OwnSlope
        if form is None:
            self.loss = OwnSlope(lambda residuals: value_and_slope(problem.loss, residuals, root))
        else:
            self.loss = Bounded(*form, root, ("cells", "rows", "matrix").index(problem.loss.acts_on))
        response, slope = self.rows.response, self.rows.slope
        sizes = np.abs(response[:, :: max(1, len(root) // 64)]).ravel()
        sizes.sort()
        self.size = float(sizes[len(sizes) * 3 // 4] or np.abs(response).mean() or 1.0)
        ordinary = np.clip(response, -30 * self.size, 30 * self.size)
        at_zero = abs(loss_and_slope(self.loss, ordinary, slope))
        least = 1e-9 if spectral.is_singular or form is None or is_piecewise_linear(problem.loss) else 1e-13
        self.goal = Goal(max(tol, least), 1e-12 * at_zero / max(tol, least) + 1e-300, 2 * at_zero + 1e-300)
        self.trust = Trust(
            len(root), _concentration(self.rows.design), float(np.linalg.norm(ordinary)) + 1e-150
        )
        if is_piecewise_linear(problem.loss):
            self.first = self._kinked(most_steps=400, single=self._allows_single_precision())
        else:
            curvature = abs(np.vdot(slope, ordinary)) / (np.vdot(ordinary, ordinary) or 1.0) or 1.0
            pulls, carried = np.zeros((2, *spectral.unit.shape)), np.array([curvature, at_zero, 0.0])
            self.first = Smooth(self.rows, self.loss, pulls, carried, self.trust, most_steps=40)

    @cached_property
    def brief(self) -> Kinked:
        """The first method, cut short, where it only supplies a start."""
        assert isinstance(self.first, Kinked)
        return self.first._replace(most_steps=60)

    @cached_property
    def patient(self) -> LeastSquares | Smooth | Kinked:
        if isinstance(self.first, LeastSquares):
            return self.first
        if isinstance(self.loss, OwnSlope):
            return self.first._replace(most_steps=500)
        patient = self._kinked(most_steps=5000)
        if isinstance(self.first, Kinked):
            patient.state[:] = self.first.state
        return patient

    def _kinked(self, most_steps: int, single: bool = False) -> Kinked:
        assert isinstance(self.loss, Bounded)
        rows = Rows(*(each.astype(np.float32) for each in self.rows)) if single else self.rows
        state = np.zeros((3, *rows.response.shape), dtype=rows.response.dtype)
        state[0] = self.rows.slope
        return Kinked(
            rows, self.loss, self.spectral.linear, state, np.array([self.size]), self.trust, most_steps
        )

    def _allows_single_precision(self) -> bool:
        """It halves the cost of a pass, and its rounding is far below a rough gap unless the fit is very close."""
        spectral = self.spectral
        unexplained = 1 - 0.5 * np.vdot(spectral.linear, spectral.least_squares()) / (
            spectral.constant or 1.0
        )
        is_tame = 1e-10 < self.size < 1e10 and np.abs(self.rows.response).max() < 100 * self.size
        return bool(is_tame and unexplained > 2e-3 and spectral.gram_values[-1] > 1e-5)


def _concentration(design: Floats) -> float:
    """One for normal columns, and large where a few rows dominate one."""
    squares, totals = np.einsum("ij,ij->i", design, design), np.abs(design).sum(axis=1)
    return float(np.max(2 / np.pi * design.shape[1] * squares / (totals**2 + 1e-300), initial=1.0))
