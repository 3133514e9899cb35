"""Huber, absolute and other losses over all windows, as a short sequence of least-squares problems.

With many more windows than coefficients, the Hessian of a summed loss is close to a multiple of X'X. Each
step therefore minimises the penalty plus a quadratic model of that shape. The multiple is the curvature
seen along the last step (spectral proximal gradient, in the metric of X'X).
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.forecasters.windows.cutting import Windows
from robust_svar.forecasters.windows.moments import Spectrum
from robust_svar.forecasters.windows.objective import Objective
from robust_svar.forecasters.windows.residuals import Residuals
from robust_svar.forecasters.windows.smoothing import can_smooth, is_smooth, smoothed
from robust_svar.problems import Loss, Squared
from robust_svar.problems.penalties.concave import Concave
from robust_svar.progress import track

SMOOTH_TOL = 1e-6  # relative objective gap aimed at for a smooth loss
KINKED_TOL = 1e-4  # and for one that may have a kink
WIDTHS = 0.1 / 3.0 ** np.arange(7)  # over which a kink is rounded, in residual deviations
MAX_STEPS = 3000


def takes(objective: Objective) -> bool:
    """Whether the objective is convex, and its loss can be summed a piece of the series at a time."""
    return not isinstance(objective.penalty, Concave) and can_smooth(
        objective.loss, objective.features.horizon
    )


def typical_curvature(loss: Loss, horizon: int) -> float:
    """The loss's mean second derivative at standard normal residuals, by Stein's identity."""
    r = np.random.default_rng(0).permutation(ndtri(np.linspace(0.001, 0.999, 200 * horizon)))
    r = r.reshape(horizon, -1)
    return max(float(np.mean(smoothed(loss, horizon, WIDTHS[0])(r)[1] * r)), 1e-6)


class Descent:
    """Minimises an `Objective` over some windows, for one `lam` after another."""

    def __init__(self, objective: Objective, windows: Windows, spectrum: Spectrum) -> None:
        self.objective, self.spectrum, self.count = objective, spectrum, len(windows)
        self.least_squares = replace(objective, loss=Squared())
        self.residuals = Residuals(windows, objective.features, objective.step_scale)
        self.curvature = typical_curvature(objective.loss, windows.horizon)

    def roughly(self, lam: float, start: Floats) -> Floats:
        """Near enough to the minimiser to compare one `lam` with another."""
        return self._descend(WIDTHS[0], lam, start, KINKED_TOL / 5)[0]

    def minimise(self, lam: float, start: Floats) -> Floats:
        """A kink is rounded less and less, until that no longer moves the objective."""
        loss, coef = self.objective.loss, start
        if is_smooth(loss):
            return self._descend(0.0, lam, coef, SMOOTH_TOL / 2)[0]
        for stage, width in enumerate(WIDTHS):
            coef, gain = self._descend(width, lam, coef, KINKED_TOL / 25)
            if stage and gain < KINKED_TOL / 6:
                return coef
        raise SolverError(f"Rounding the kink of {loss!r} did not settle at lam={lam:.6g}.")

    def _descend(self, width: float, lam: float, coef: Floats, tol: float) -> tuple[Floats, float]:
        """The minimiser, and the share of the objective that was gained on the way."""
        objective, curvature, flattest = self.objective, self.curvature, self.curvature
        loss = smoothed(objective.loss, objective.features.horizon, width)
        value, pull = self.residuals.loss_and_pull(coef, loss)
        penalty = lam * objective.penalty_at(coef)
        history = [value + penalty]
        for _ in track(iter(range(MAX_STEPS)), "Passes over the windows"):
            trial = self._step(coef, pull, lam, curvature)
            move, trial_penalty = trial - coef, lam * objective.penalty_at(trial)
            size = np.sum(move * (self.spectrum.xx @ move) / objective.step_scale**2)
            promised = np.vdot(pull, move) - curvature * size / 2 + penalty - trial_penalty
            unit = max(abs(history[-1]), 1e-3 * self.curvature * self.count)  # an exact fit has no loss left
            if promised * curvature / flattest <= tol * unit:
                return trial, (history[0] - history[-1] + promised) / unit
            value, trial_pull = self.residuals.loss_and_pull(trial, loss)
            seen = np.vdot(pull - trial_pull, move) / size
            if value + trial_penalty <= max(history[-8:]) - 1e-4 * promised:
                coef, pull, penalty = trial, trial_pull, trial_penalty
                history.append(value + penalty)
                curvature = max(seen, curvature / 100)
                flattest = min(flattest, curvature)
            else:
                curvature = np.clip(np.nan_to_num(seen), 2 * curvature, 100 * curvature)
        raise SolverError(f"{objective.loss!r} did not converge in {MAX_STEPS} passes at lam={lam:.6g}.")

    def _step(self, coef: Floats, pull: Floats, lam: float, curvature: float) -> Floats:
        variance = self.objective.step_scale**2
        xy = self.spectrum.xx @ coef + pull * variance / curvature
        yy = np.sum(xy * self.spectrum.ridge(xy, 0.0), axis=0) + 0.1 * self.count * variance
        return self.least_squares.solve_from_moments(self.spectrum, xy, yy, 2 * lam / curvature, coef)
