"""Fit one set of weights: choose `lam` on held-out windows, then minimise by the quickest exact route."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import robust_scale
from robust_svar.drivers import Rule, Search, Trial
from robust_svar.errors import SolverError
from robust_svar.forecasters.windows import operator
from robust_svar.forecasters.windows.cutting import Windows, WindowSplit
from robust_svar.forecasters.windows.moments import Spectrum, window_moments
from robust_svar.forecasters.windows.objective import Objective
from robust_svar.forecasters.windows.residuals import Residuals
from robust_svar.problems import Problem, remembering
from robust_svar.solvers import OperatorSolver, typical_curvature

RIDGE_GRID = 10.0 ** np.arange(-6, 5.1, 0.25)  # lam over the number of windows
PILOT_RIDGE = 0.01
TIED = 1e-3  # held-out errors within this share of each other
SEARCH = Search(Rule("min", resolution=1e-4), patience=1)  # each value costs several passes over the windows
SEARCH_FACTOR = 10**0.5
SEARCH_STEPS = 14  # in either direction
SCALE_WINDOWS = 2000  # enough for a median
LEAST_ROBUST_SHARE = 0.1  # of the mean residual: a series that is mostly flat has a median residual near zero
LEAST_SCALE = 1e-4  # in deviations of the series: a noiseless one leaves only rounding error


class Trained(NamedTuple):
    """`trial` has not seen the held-out rows. `coef` has, if the split asks for a refit."""

    objective: Objective
    lam: float
    trial: Floats
    coef: Floats
    error: float  # the trial's mean squared error on the held-out windows; NaN without any


@remembering()
def train(objective: Objective, split: WindowSplit, luck: float = 0.0) -> Trained:
    """Ridge regression takes the largest `lam` whose held-out error is within the share `luck` of the least."""
    training = _WindowProblem(objective, split.training)
    held_out = None if split.held_out is None else _WindowProblem(objective, split.held_out)
    lam, ridge_lam = _ridge_strengths(training, held_out, luck)
    coef = training.spectrum.ridge(training.moments.xy, lam)
    if not objective.needs_only_moments:
        training.objective = objective = training.in_residual_units()
    if objective.lam != "auto":
        lam = float(objective.lam)
        coef = training.minimise(lam, coef)
    elif held_out is not None and not (objective.is_ridge_regression and objective.features.is_free):
        held_out.objective = objective
        lam, coef = _search(training, held_out, *training.first_guess(ridge_lam, coef))
        coef = training.minimise(lam, coef)
    final = trial = training.restrict(coef, lam)
    if split.whole is not None:
        whole = _WindowProblem(objective, split.whole)
        final = whole.restrict(whole.minimise(lam, coef), lam)
    error = np.nan if held_out is None else held_out.moments.squared_error(trial) / len(held_out.windows)
    return Trained(objective, lam, trial, final, error / objective.features.horizon)


def _ridge_strengths(
    training: "_WindowProblem", held_out: "_WindowProblem | None", luck: float
) -> tuple[float, float]:
    """The best strength for ridge regression, and the largest that is nearly as good.

    A search for other terms starts from the second: small strengths tie, and it would see no slope there.
    """
    if held_out is None:  # only a pilot is needed
        return (PILOT_RIDGE * len(training.windows),) * 2
    lams = RIDGE_GRID * len(training.windows)
    errors = training.spectrum.ridge_errors(training.moments.xy, lams, held_out.moments)
    best, start = (lams[errors <= errors.min() + share * abs(errors.min())][-1] for share in (luck, TIED))
    return float(best), float(start)


def _search(
    training: "_WindowProblem", held_out: "_WindowProblem", lam: float, coef: Floats
) -> tuple[float, Floats]:
    """The `lam` with the least held-out loss, on a geometric grid around a first guess."""
    grid = lam * SEARCH_FACTOR ** np.arange(SEARCH_STEPS, -SEARCH_STEPS - 1, -1)
    solved: dict[float, Floats] = {}

    def score(lams: Floats) -> list[Trial]:
        for each in lams:
            start = solved[min(solved, key=lambda near: abs(np.log(near / each)))] if solved else coef
            solved[each] = training.minimise(each, start, rough=True)
        return [Trial([held_out.loss_at(training.restrict(solved[each], each))]) for each in lams]

    def lack_of_fit() -> float:
        """While all is zero but a constant, the score is flat, and the walk must go on."""
        return 0.0 if solved[min(solved)][:-1].any() else np.inf

    best = SEARCH.run(grid, score, SEARCH_STEPS, lack_of_fit).lam
    return best, solved[best]


@dataclass(eq=False)
class _WindowProblem:
    """The objective on the training, the held-out or all windows. Each form is built when first needed."""

    objective: Objective
    windows: Windows

    def __post_init__(self) -> None:
        self.moments = window_moments(self.windows, self.objective.features)

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum(self.moments.xx, self.objective.features.intercept)

    @cached_property
    def _operator_solver(self) -> OperatorSolver:
        return OperatorSolver(
            operator.WindowDesign(self.objective, self.windows, self.spectrum), self.objective.loss
        )

    @cached_property
    def _written_out(self) -> Problem:
        return self.objective.written_out(self.windows)

    def in_residual_units(self) -> Objective:
        """Errors grow with the step, so each step gets its own robust scale, from a light ridge fit."""
        objective, count = self.objective, len(self.windows)
        X, Y = objective.features.written_out(self.windows, stride=count // SCALE_WINDOWS | 1)
        residuals = Y - X @ self.spectrum.ridge(self.moments.xy, PILOT_RIDGE * count)
        floor = LEAST_ROBUST_SHARE * np.abs(residuals).mean(axis=0)
        scale = np.maximum(robust_scale(residuals), floor).clip(LEAST_SCALE)
        return replace(objective, loss=objective.loss.tuned(residuals / scale), step_scale=scale)

    def minimise(self, lam: float, start: Floats, rough: bool = False) -> Floats:
        objective, moments = self.objective, self.moments
        if objective.needs_only_moments:
            return objective.solve_from_moments(self.spectrum, moments.xy, moments.yy, lam, start)
        if objective.solver == "auto" and operator.takes(objective):
            try:
                return (
                    self._operator_solver.roughly(lam, start)
                    if rough
                    else self._operator_solver.minimise(lam, start)
                )
            except SolverError:
                pass  # too few windows for their loss to be nearly smooth, and so few enough to write out
        return objective.solve(self._written_out, lam, start)

    def restrict(self, coef: Floats, lam: float) -> Floats:
        if self.objective.features.is_free:
            return coef
        ridge = lam * self.objective.is_ridge_regression * np.eye(len(coef))
        return self.objective.features.restrict(coef, self.moments.xx + ridge)

    def loss_at(self, coef: Floats) -> float:
        objective = self.objective
        if objective.needs_only_moments:
            return self.moments.squared_error(coef)
        if not operator.takes(objective):
            return self._written_out.objective(coef, 0.0)
        blocks = Residuals(self.windows, objective.features, objective.step_scale).blocks(coef)
        return sum(objective.loss.total(block.T) for block in blocks)

    def first_guess(self, ridge_lam: float, pilot: Floats) -> tuple[float, Floats]:
        """A `lam` under which the penalty weighs about as much as the pilot's ridge did, and a start."""
        objective = self.objective
        weight = 1.0
        if objective.loss.acts_on == "matrix":
            residual = np.sqrt(max(self.moments.squared_error(pilot), 1e-12))
            weight = 0.5 / residual
        elif operator.takes(objective):
            weight = typical_curvature(objective.loss, self.windows.horizon) / 2
        weight /= np.mean(objective.step_scale**2)
        if objective.has_plain_ridge:
            return float(weight * ridge_lam), pilot
        return float(weight * 0.02 * np.abs(self.moments.xy).max()) or 1.0, np.zeros_like(pilot)
