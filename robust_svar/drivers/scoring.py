"""How the fits along a grid are scored: on which rows, under which loss, and after what refit."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from robust_svar._base.arrays import Floats, Mask
from robust_svar.drivers.grid import penalised_entries
from robust_svar.drivers.recipe import Recipe
from robust_svar.drivers.refit import open_refit, second_stage, support_of
from robust_svar.drivers.sample import Sample
from robust_svar.drivers.whitening import residual_scale
from robust_svar.problems import Loss, Problem, Sparsity
from robust_svar.solvers import open_path
from robust_svar.solvers.canonical.penalty import norms_of
from robust_svar.solvers.dispatch import runs_fast


def dispersion(loss: Loss, shape: tuple[int, ...], scale: float = 1.0) -> float:
    """E slope² / (2 E slope') for normal noise of this scale: a useless coefficient lowers the loss by this."""
    if loss.is_quadratic:
        return loss.total(np.ones((1, 1))) * scale**2
    rows, k = shape[0] if loss.acts_on == "matrix" else 500, shape[1]
    normal = np.random.default_rng(0).permutation(ndtri((np.arange(rows * k) + 0.5) / (rows * k)))
    slope = loss.slope(scale * normal.reshape(rows, k)).ravel()
    return float(scale * slope.var() / (2 * np.mean(slope * normal) + 1e-300)) or 1.0


class Scoring:
    """What all folds share. The residuals of `start` put the loss on the scale of a deviance."""

    def __init__(
        self, sample: Sample, recipe: Recipe, rule: str, sparsity: Sparsity, start: Floats | None
    ) -> None:
        problem = sample.problem
        self.sample, self.recipe, self.sparsity = sample, recipe, sparsity
        self.refits = recipe.refit is not None and sparsity != "none" and rule in ("auto", "sparse", "bic")
        self.squared = self.refits and recipe.refit == "gls"
        self.penalised, self.norms = penalised_entries(problem), norms_of(problem)
        self.fitted = None if start is None else sample.residuals(start) @ problem.W

    def scored(self, problem: Problem) -> Problem:
        """The problem whose loss judges a fit: that of the last stage."""
        return second_stage(problem, self.squared) if self.refits else problem

    def dispersion(self, judge: Problem) -> float:
        """That of the judge's loss, for noise like the residuals."""
        if judge.loss.is_quadratic:
            fitted = None if self.sample.problem.loss.is_quadratic else self.fitted
            scale = 1.0 if fitted is None else np.sqrt(_mean_square(fitted))
        else:
            scale = 1.0 if self.fitted is None else residual_scale(self.fitted)
        return dispersion(judge.loss, judge.Y.shape, scale)

    def choices(self, coef: Floats) -> int:
        """How many separate decisions a fit has made to include something: entries, or groups."""
        block = coef[: self.sample.problem.penalised]
        if self.norms is None or not self.norms.groups:
            return int(np.count_nonzero(coef[self.penalised])) if self.sparsity == "entries" else 0
        groups = sum(np.count_nonzero(block.ravel()[each.members].any(axis=1)) for each in self.norms.groups)
        return int(groups + np.count_nonzero(block[self.norms.l1 > 0])) if self.sparsity != "none" else 0


class Fold:
    """One training problem on its way down the grid, and the rows that judge it."""

    def __init__(
        self,
        scoring: Scoring,
        training: Problem,
        held_out: Problem,
        share: float,
        start: Floats | None = None,
        tol: float = 0.0,
    ) -> None:
        recipe = scoring.recipe
        self.scoring, self.training, self.judge = scoring, training, shortened(scoring.scored(held_out), 50)
        # The loss grows with the rows, and a norm of all residuals with their root.
        self.share = np.sqrt(share) if training.loss.acts_on == "matrix" else share
        path_tol = max(tol, recipe.search_tol(training))
        # BIC counts non-zeros on one path, where a doubtful one would shift the whole search.
        if share == 1 and training.loss.is_quadratic and runs_fast(training, recipe.solver):
            path_tol *= 1e-3
        self.path = open_path(training, recipe.solver, path_tol, start)
        self.solutions: list[Floats] = []  # kept only on all rows, where they start the other folds
        if scoring.refits:
            stage = scoring.scored(training)
            # Held-out error is of first order in the refit's error, and must not depend on the series' order.
            is_cheap = stage.loss.is_quadratic and not stage.constraints and not tol
            self.refit = open_refit(
                stage, recipe.refit_solver, 1e-9 if is_cheap else max(tol, recipe.search_tol(stage))
            )
        self.last: tuple[Mask, Floats, float] | None = None

    def advance(self, lams: Floats) -> list[tuple[float, int, int]]:
        """For each lam: the error, the non-zeros and the choices."""
        scoring, path = self.scoring, self.path(self.share * lams).coef
        self.solutions.extend(path if self.share == 1 else ())
        return [
            (self._error(coef), int(np.count_nonzero(coef[scoring.penalised])), scoring.choices(coef))
            for coef in path
        ]

    def _error(self, coef: Floats) -> float:
        if not self.scoring.refits:
            return self.judge.objective(coef, 0.0)
        support = support_of(self.training, coef, self.scoring.penalised)
        if self.last is None or (support != self.last[0]).any():
            refitted = self.refit(support, coef if self.last is None else self.last[1] * support)
            self.last = support, refitted, self.judge.objective(refitted, 0.0)
        return self.last[2]


def shortened(problem: Problem, excess: int = 2) -> Problem:
    """With a squared loss and `excess` times more rows than columns, an equal problem on fewer rows."""
    is_long = problem.loss.is_quadratic and len(problem.X) > excess * sum(problem.shape)
    return problem.with_moments(problem.moments) if is_long else problem


def _mean_square(values: Floats) -> float:
    return float(np.mean(values**2)) or 1.0
