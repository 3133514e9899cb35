"""Puts a problem's loss into the form that the kernels take, which decides the algorithm."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Loss, Problem
from robust_svar.problems.term import evaluate
from robust_svar.solvers.kernels.goal import Goal, Trust
from robust_svar.solvers.kernels.kinked import Kinked
from robust_svar.solvers.kernels.residuals import Bounded, OwnSlope, loss_and_slope
from robust_svar.solvers.kernels.smooth import Smooth
from robust_svar.solvers.kernels.squared import LeastSquares
from robust_svar.solvers.spectral import Spectral

TUNING = [6.0, 10, 0.003, 0]
CAUTION = [2.0, 2.0, 3.0]


def is_piecewise_linear(loss: Loss) -> bool:
    form = loss.dual_form()
    return form is not None and form.curvature == 0 and loss.acts_on == "cells"


def is_smooth_and_uniform(problem: Problem) -> bool:
    """Whether a user's loss is, as far as probes show, one smooth finite function applied to each cell."""
    if problem.loss.acts_on != "cells":
        return False
    k = problem.shape[1]
    reach = 4 * np.median(np.abs(problem.Y @ problem.W)) or 1.0
    probes = np.repeat(reach * np.linspace(-1, 1, 401)[:, None] ** 3, k, axis=1)
    with np.errstate(all="ignore"):
        values = evaluate(problem.loss.expression, probes)
        shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(401), (k, 1)), axis=1).T
        if not np.allclose(
            evaluate(problem.loss.expression, probes[shuffled, 0]), values[shuffled, 0], rtol=1e-9
        ):
            return False
        slopes = np.diff(values[:, 0]) / np.diff(probes[:, 0])
        return bool(np.isfinite(slopes).all() and np.diff(slopes).max() < 0.1 * np.ptp(slopes))


class LossForms:
    """`first` is the quickest method for the loss, and `patient` the one to try when it stalls."""

    def __init__(self, problem: Problem, spectral: Spectral, tol: float) -> None:
        self.problem, self.spectral = problem, spectral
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
            self.loss = OwnSlope(lambda residuals: _own_loss(problem.loss, residuals, root))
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
        self.trust = _trust(self.rows.design, response.size, float(np.linalg.norm(ordinary)) + 1e-150)
        if is_piecewise_linear(problem.loss):
            self.first = self._kinked(most_steps=600)
        else:
            curvature = abs(np.vdot(slope, ordinary)) / (np.vdot(ordinary, ordinary) or 1.0) or 1.0
            pulls, carried = np.zeros((2, *spectral.unit.shape)), np.array([curvature, at_zero, 0.0])
            self.first = Smooth(
                self.rows,
                self.loss,
                pulls,
                carried,
                self.trust._replace(caution=CAUTION[0] * self.trust.caution, grain=0.0),
                40,
            )

    @cached_property
    def patient(self) -> LeastSquares | Smooth | Kinked:
        if isinstance(self.first, LeastSquares):
            return self.first
        if isinstance(self.first, Kinked):
            return self.first._replace(most_steps=5000)
        if isinstance(self.loss, OwnSlope):
            return self.first._replace(most_steps=500)
        return self._kinked(most_steps=5000)

    def _kinked(self, most_steps: int) -> Kinked:
        assert isinstance(self.loss, Bounded)
        state = np.zeros((3, *self.rows.response.shape))
        state[0] = self.rows.slope
        carried = np.array([self.size])
        return Kinked(
            self.rows,
            self.loss,
            self.spectral.linear,
            state,
            carried,
            self.trust,
            most_steps,
            np.array(TUNING),
        )


def _trust(design: Floats, cells: int, widest: float) -> Trust:
    """A small radius is safe only where many rows share the work of pinning each coefficient."""
    m, n = design.shape
    if n < 8 * m or cells < 1000:
        return Trust(1e100, 0.0, widest)
    # One for a Gaussian column, and large where a few rows dominate it.
    totals = np.abs(design).sum(axis=1)
    concentration = np.max(2 / np.pi * n * np.einsum("ij,ij->i", design, design) / (totals**2 + 1e-300))
    doubt = (1 + 20 * m / n) * max(float(concentration), 1.0) ** 2
    return Trust(CAUTION[1] * doubt, CAUTION[2] * np.sqrt(doubt * (m / n + 10 / cells)), widest)


def _own_loss(loss: Loss, residuals: Floats, root: Floats) -> tuple[float, Floats]:
    plain = (residuals / root).T
    return loss.total(plain, root**2), root * loss.slope(plain).T
