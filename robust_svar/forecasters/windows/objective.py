"""The objective of a forecaster, and the two ways to hand it to the package's solvers as a `Problem`."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_design
from robust_svar.errors import require
from robust_svar.forecasters.windows.cutting import Windows
from robust_svar.forecasters.windows.features import Features
from robust_svar.forecasters.windows.moments import Spectrum
from robust_svar.problems import Loss, Penalty, Problem, Ridge, Squared
from robust_svar.solvers import Solver, solve


@dataclass(frozen=True, eq=False)
class Objective:
    """Sum of loss((Y - X B) / step_scale) + lam·penalty(B), with X and Y made by `features`."""

    features: Features
    loss: Loss
    penalty: Penalty
    lam: float | Literal["auto"]
    solver: str | Solver
    step_scale: Floats  # (horizon,)

    def __post_init__(self) -> None:
        valid = self.lam == "auto" or (isinstance(self.lam, Real) and 0 <= float(self.lam) < np.inf)
        require(valid, f'lam must be "auto" or a number of at least 0, not {self.lam!r}.')
        require(
            not isinstance(self.penalty, Penalty) or self.penalty.with_lags(1) == self.penalty.with_lags(2),
            f"{self.penalty!r} needs the lag matrices of a VAR. Use another penalty, such as Ridge or L1.",
        )
        if not self.is_ridge_regression:  # let Problem check the terms before any work is done
            self.problem(np.zeros((1, self.features.columns)), np.zeros((1, self.features.horizon)))

    @property
    def has_plain_ridge(self) -> bool:
        """Whether a least-squares step has a closed form, and no solver was named."""
        return self.penalty == Ridge() and self.solver == "auto"

    @property
    def is_ridge_regression(self) -> bool:
        return self.loss == Squared() and self.has_plain_ridge

    @property
    def needs_only_moments(self) -> bool:
        """Whether the loss is a function of the sum of squared residuals."""
        loss = self.loss
        return loss.is_quadratic or (loss.acts_on == "matrix" and loss.dual_form() is not None)

    def problem(self, X: Floats, Y: Floats) -> Problem:
        whitener = None if np.all(self.step_scale == 1) else np.diag(1 / self.step_scale)
        return Problem(
            X, Y, self.loss, self.penalty, whitener=whitener, unpenalised=int(self.features.intercept)
        )

    def written_out(self, windows: Windows) -> Problem:
        """The `Problem` with one row a window. It is the definition that the quicker routes must match."""
        remedy = "Use fewer rows or a shorter lookback, or a loss that acts on cells with solver='auto'."
        check_design(len(windows), self.features.columns, windows.horizon, remedy)
        return self.problem(*self.features.written_out(windows))

    def penalty_at(self, coef: Floats) -> float:
        penalised = coef[: len(coef) - self.features.intercept]
        return self.penalty.total(penalised, np.ones(penalised.shape))

    def solve(self, problem: Problem, lam: float, start: Floats) -> Floats:
        return solve(problem, lam, self.solver, start=start).coef

    def solve_from_moments(
        self, spectrum: Spectrum, xy: Floats, yy: Floats, lam: float, start: Floats
    ) -> Floats:
        """The minimiser, for a loss that `needs_only_moments`."""
        if self.is_ridge_regression:
            return spectrum.ridge(xy, lam * self.step_scale**2)
        return self.solve(self.problem(*spectrum.few_rows(xy, yy)), lam, start)
