"""All windows as a design operator, on which the solvers minimise Huber, absolute and other losses."""

from dataclasses import replace

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.forecasters.windows.cutting import Windows
from robust_svar.forecasters.windows.moments import Spectrum
from robust_svar.forecasters.windows.objective import Objective
from robust_svar.forecasters.windows.residuals import Residuals
from robust_svar.problems import Squared
from robust_svar.solvers import OperatorSolver


def takes(objective: Objective) -> bool:
    """Whether the objective is convex, and its loss can be summed a piece of the series at a time."""
    return objective.penalty.is_convex and OperatorSolver.takes(objective.loss, objective.features.horizon)


class WindowDesign:
    """A `DesignOperator`: passes over the windows run by FFT, and least squares runs on their moments."""

    def __init__(self, objective: Objective, windows: Windows, spectrum: Spectrum) -> None:
        self.rows = len(windows)
        self.gram = spectrum.xx
        self.scale = objective.step_scale
        self.loss_and_descent = Residuals(windows, objective.features, self.scale).loss_and_descent
        self.penalty = objective.penalty_at
        self._squared = replace(objective, loss=Squared())
        self._spectrum = spectrum

    def least_squares(self, xy: Floats, lam: float, start: Floats) -> Floats:
        yy = np.sum(xy * self._spectrum.ridge(xy, 0.0), axis=0) + 0.1 * self.rows * self.scale**2
        return self._squared.solve_from_moments(self._spectrum, xy, yy, lam, start)
