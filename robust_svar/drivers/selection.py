"""The choice of `lam`, by cross-validation or BIC."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from robust_svar.arrays import Floats, Mask
from robust_svar.drivers.grid import lam_grid, penalised_entries
from robust_svar.drivers.recipe import Recipe, noise_share
from robust_svar.drivers.refit import open_refit, second_stage, sparsity_of, support_of
from robust_svar.drivers.sample import Sample, fold_problems
from robust_svar.drivers.whitening import residual_scale
from robust_svar.errors import require
from robust_svar.problems import Problem
from robust_svar.problems.memory import remembering
from robust_svar.problems.penalties import Sparsity
from robust_svar.progress import track
from robust_svar.solvers import Fast, open_path
from robust_svar.solvers.penalty_forms import norms_of
from robust_svar.threads import map_on_threads, one_thread

_LEAST_CHARGE = 2.5  # about what a useless coefficient gains because its weight saw the held-out rows
_WORTHWHILE = 0.02  # a smaller gain in held-out error does not outlast a drift in the series
_PIECE = 3  # values of lam solved between checks on whether the minimum has been passed
_LEAD = 4  # values above BIC's choice at which cross-validation starts


@dataclass(frozen=True, eq=False)
class Selection:
    """The scores behind a choice of `lam`, on the stretch of the grid that was visited.

    Attributes:
        grid: the whole grid, falling.
        lams: the values that were scored.
        score: the error, scaled like a deviance, plus any charge for non-zeros.
        standard_error: of the error, across folds; zero under BIC.
        nonzero: the mean number of non-zero penalised coefficients.
    """

    rule: str
    lam: float
    grid: Floats
    lams: Floats
    score: Floats
    standard_error: Floats
    nonzero: Floats


@one_thread()
@remembering()
def select_lam(
    problem: Problem | Sample,
    recipe: Recipe | None = None,
    start: Floats | None = None,
    sparsity: Sparsity | None = None,
    earlier: Selection | None = None,
) -> Selection:
    """Choose `lam` for a whitened and weighted problem, by the rule, folds and refit in the recipe.

    `start` is any reasonable fit; its residuals put the loss on the scale of a deviance. An `earlier`
    selection for a similar problem shows where on the grid to begin.
    """
    sample = problem if isinstance(problem, Sample) else Sample(problem)
    recipe = recipe or Recipe()
    if isinstance(recipe.lam, str):
        # A fold, or a new whitener, needs a larger lam to stay empty; the empty model must be on offer.
        rule, grid = recipe.lam, lam_grid(sample.problem)
        grid = np.unique([10 * grid[0], *grid])[::-1].copy()
    else:
        rule, grid = "auto", np.unique(np.asarray(recipe.lam, dtype=float))[::-1].copy()
    search = _Search(sample, recipe, rule, grid, sparsity or sparsity_of(sample.problem), start)
    if rule == "bic":
        require(
            search.sparsity != "none",
            f'lam="bic" counts non-zeros, and {sample.problem.penalty!r} sets nothing to zero. Use lam="auto".',
        )
        return search.by_bic()
    first = 0
    is_tall = sample.rows >= 10 * sample.problem.shape[0]
    if earlier is not None and search.refits:
        first = max(min(int(np.sum(earlier.grid > earlier.lam)), len(grid) - 1) - _LEAD, 0)
    elif search.sparsity == "entries" and search.refits and is_tall:
        # Held-out error exceeds training error by little where models are small, so BIC shows where to look.
        first = max(int(np.argmin(search.by_bic(is_rough=True).score)) - _LEAD, 0)
    selection = search.by_folds(first)
    while first and selection.lam == selection.lams[0]:
        first = max(first - 2 * _LEAD, 0)
        selection = search.by_folds(first)
    return selection


class _Search:
    def __init__(
        self,
        sample: Sample,
        recipe: Recipe,
        rule: str,
        grid: Floats,
        sparsity: Sparsity,
        start: Floats | None,
    ) -> None:
        problem = sample.problem
        self.sample, self.recipe, self.rule, self.grid, self.sparsity = sample, recipe, rule, grid, sparsity
        self.refits = recipe.refit is not None and sparsity != "none" and rule in ("auto", "sparse", "bic")
        self.squared = self.refits and recipe.refit == "gls"
        self.penalised, self.norms = penalised_entries(problem), norms_of(problem)
        self.charge = float(np.log(max(sample.rows * problem.shape[1], 3))) / sample.information
        self.start = start
        self.starts: list[Floats] = []  # the solution on all rows at each lam, once BIC has been there
        self.fitted = None if start is None else sample.residuals(start) @ problem.W

    def scored(self, problem: Problem) -> Problem:
        """The problem whose loss judges a fit: that of the last stage."""
        return second_stage(problem, self.squared) if self.refits else problem

    def dispersion(self, judge: Problem) -> float:
        """E slope² / (2 E slope') for noise like the residuals: a useless coefficient lowers the loss by this."""
        if judge.loss.is_quadratic:
            fitted = None if self.sample.problem.loss.is_quadratic else self.fitted
            return judge.loss.total(np.ones((1, 1))) * (1.0 if fitted is None else _mean_square(fitted))
        rows, k = len(judge.X) if judge.loss.acts_on == "matrix" else 500, judge.shape[1]
        normal = np.random.default_rng(0).permutation(ndtri((np.arange(rows * k) + 0.5) / (rows * k)))
        scale = 1.0 if self.fitted is None else residual_scale(self.fitted)
        slope = judge.loss.slope(scale * normal.reshape(rows, k)).ravel()
        return float(scale * slope.var() / (2 * np.mean(slope * normal) + 1e-300)) or 1.0

    def choices(self, coef: Floats) -> int:
        """How many separate decisions a fit has made to include something: entries, or groups."""
        block = coef[: self.sample.problem.penalised]
        if self.norms is None or not self.norms.groups:
            return int(np.count_nonzero(coef[self.penalised])) if self.sparsity == "entries" else 0
        groups = sum(np.count_nonzero(block.ravel()[each.members].any(axis=1)) for each in self.norms.groups)
        return int(groups + np.count_nonzero(block[self.norms.l1 > 0])) if self.sparsity != "none" else 0

    def by_bic(self, is_rough: bool = False) -> Selection:
        problem = self.sample.problem
        if problem.loss.is_quadratic and len(problem.X) > 2 * sum(problem.shape):
            problem = problem.with_moments(problem.moments)
        tol = min(1e-3, 0.5 * noise_share(problem)) if is_rough and not problem.loss.is_quadratic else 0.0
        fold = _Fold(self, problem, problem, 1.0, tol, keeps_path=is_rough)
        self.starts = fold.kept
        return self._scan([fold], 0, "bic")

    def by_folds(self, first: int) -> Selection:
        start = self.starts[first] if self.starts else self.start if first else None
        parts = list(fold_problems(self.sample, self.recipe.folds))
        folds = _over_folds(parts[0][0], self.recipe, lambda part: _Fold(self, *part, start=start), parts)
        return self._scan(folds, first, self.rule)

    def _discount(self, counted: Floats, chosen: float) -> Floats:
        """What is taken off the charge for choices beyond the `chosen` number, which pay it in full.

        The best useless coefficient can gain nearly the full charge by luck, but the i-th best only about
        2·log(candidates / i). So many small effects that predict well together are let in.
        """
        ranks = np.arange(1, counted.max() - chosen + 2)
        luck = np.maximum(self.charge, 2 * np.log(max(self.penalised.sum() - chosen, 1))) - 2 * np.log(ranks)
        saved = self.charge - np.clip(luck, min(_LEAST_CHARGE, self.charge), self.charge)
        return np.interp(counted - chosen, ranks, np.cumsum(saved))

    def _scan(self, folds: Sequence[_Fold], first: int, rule: str) -> Selection:
        """Go down the grid until the score has clearly passed its minimum."""
        pieces, dispersion = [], self.dispersion(folds[0].judge)
        # A refit with half as many coefficients as observations is on its way to interpolating them.
        most = 0.5 * self.sample.rows * folds[0].judge.shape[1] if self.refits else np.inf
        piece = 1 if _is_heavy(folds[0].training) else _PIECE
        for at in track(range(first, len(self.grid), piece), "Choosing lam"):
            advance = partial(_Fold.advance, lams=self.grid[at : at + piece])
            pieces.append(_over_folds(folds[0].training, self.recipe, advance, folds))
            errors, nonzero, choices = np.concatenate(pieces, axis=1).T  # each is lam by fold
            errors, is_crowded = errors / dispersion, nonzero.mean(axis=1) > most
            counted = (nonzero if rule == "bic" else choices * self.refits).mean(axis=1)
            score = errors.sum(axis=1) + self.charge * counted
            score[1:][is_crowded[1:]] = np.inf
            if rule == "auto":
                sparse, total = _best(score), errors.sum(axis=1)
                is_worthwhile = total < total[sparse] - _WORTHWHILE * abs(total[sparse])
                score -= is_worthwhile * self._discount(counted, counted[sparse])
            is_full = self.refits and nonzero[-1].min() == self.penalised.sum()
            is_due = piece == _PIECE or len(score) % _PIECE == 0
            if _is_past(score, self.charge * (1 if is_due else 30)) or is_crowded[-1] or (is_due and is_full):
                break
        best = _best(score)
        if rule == "1se":
            best = int(np.argmax(score <= score[best] + _standard_error(errors[best])))
        elif self.refits:  # where several values give one model, the middle one is the safest from a change
            same = np.flatnonzero((nonzero == nonzero[best]).all(axis=1) & np.isfinite(score))
            best = int(same[(len(same) - 1) // 2])
        lams = self.grid[first : first + len(score)]
        return Selection(
            rule, float(lams[best]), self.grid, lams, score, _standard_error(errors), nonzero.mean(axis=1)
        )


class _Fold:
    """One training problem on its way down the grid, and the rows that judge it."""

    def __init__(
        self,
        search: _Search,
        training: Problem,
        held_out: Problem,
        share: float,
        tol: float = 0.0,
        start: Floats | None = None,
        keeps_path: bool = False,
    ) -> None:
        recipe = search.recipe
        self.search, self.training, self.judge = search, training, search.scored(held_out)
        # The loss grows with the rows, and a norm of all residuals with their root.
        self.share = np.sqrt(share) if training.loss.acts_on == "matrix" else share
        self.path = open_path(training, recipe.solver, max(tol, recipe.search_tol(training)), start)
        self.kept: list[Floats] = []
        self.keeps_path = keeps_path
        if search.refits:
            stage = search.scored(training)
            # Held-out error is of first order in the refit's error, and must not depend on the series' order.
            is_cheap = stage.loss.is_quadratic and not stage.constraints and not tol
            self.refit = open_refit(
                stage, recipe.refit_solver, 1e-9 if is_cheap else max(tol, recipe.search_tol(stage))
            )
        self.last: tuple[Mask, Floats, float] | None = None

    def advance(self, lams: Floats) -> list[tuple[float, int, int]]:
        """For each lam: the error, the non-zeros and the choices."""
        search, path = self.search, self.path(self.share * lams).coef
        self.kept.extend(path if self.keeps_path else ())
        return [
            (self._error(coef), int(np.count_nonzero(coef[search.penalised])), search.choices(coef))
            for coef in path
        ]

    def _error(self, coef: Floats) -> float:
        if not self.search.refits:
            return self.judge.objective(coef, 0.0)
        support = support_of(self.training, coef, self.search.penalised)
        if self.last is None or (support != self.last[0]).any():
            refitted = self.refit(support, coef if self.last is None else self.last[1] * support)
            self.last = support, refitted, self.judge.objective(refitted, 0.0)
        return self.last[2]


def _is_heavy(problem: Problem) -> bool:
    """Whether a solve outweighs the Python around it."""
    (m, k), rows = problem.shape, len(problem.X)
    return (rows + m + k) * m * k > 1_000_000


def _over_folds(
    training: Problem, recipe: Recipe, function: Callable[[Any], Any], folds: Sequence[Any]
) -> list[Any]:
    """On threads if the work is heavy and all in the kernels, which release the interpreter's lock."""
    is_compiled = training.loss.is_built_in and training.penalty.is_built_in and not training.constraints
    if (
        is_compiled
        and recipe.solver in ("auto", "numba")
        and _is_heavy(training)
        and Fast().refusal(training) is None
    ):
        return map_on_threads(function, folds)
    return [function(fold) for fold in folds]


def _best(score: Floats) -> int:
    """The first, and so the sparsest, of the scores that are least up to rounding."""
    return int(np.argmax(score <= score.min() + 1e-9 * abs(score.min())))


def _standard_error(by_fold: Floats) -> Floats:
    """Of a sum over folds."""
    folds = by_fold.shape[-1]
    return np.sqrt(folds) * by_fold.std(axis=-1, ddof=min(folds - 1, 1))


def _is_past(score: Floats, margin: float) -> bool:
    """Whether the last scores are clearly above the least."""
    rise = score[-2:] - score.min()
    return bool(np.argmin(score) < len(score) - 3 and rise.min() > margin and rise[-1] > 3 * margin)


def _mean_square(values: Floats) -> float:
    return float(np.mean(values**2)) or 1.0
