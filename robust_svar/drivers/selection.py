"""The choice of `lam`, by cross-validation or BIC."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.threads import map_on_threads, one_thread
from robust_svar.drivers.grid import lam_grid
from robust_svar.drivers.recipe import Recipe, noise_share
from robust_svar.drivers.refit import sparsity_of
from robust_svar.drivers.sample import Sample, fold_problems
from robust_svar.drivers.scoring import Fold, Scoring, shortened
from robust_svar.drivers.search import Selection
from robust_svar.errors import require
from robust_svar.problems import Problem, Sparsity
from robust_svar.problems.memory import remembering
from robust_svar.progress import track
from robust_svar.solvers import Fast

_LEAST_CHARGE = 2.5  # about what a useless coefficient gains because its weight saw the held-out rows
_WORTHWHILE = 0.02  # a smaller gain in held-out error does not outlast a drift in the series
_PIECE = 3  # values of lam solved between checks on whether the minimum has been passed
_HEAVY = 1_000_000  # products a step, from which a solve outweighs the Python around it
_LEAD = 4  # values above BIC's choice at which cross-validation starts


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
    scoring = Scoring(sample, recipe, rule, sparsity or sparsity_of(sample.problem), start)
    search = _Search(scoring, rule, grid, start)
    if rule == "bic":
        require(
            scoring.sparsity != "none",
            f'lam="bic" counts non-zeros, and {sample.problem.penalty!r} sets nothing to zero. Use lam="auto".',
        )
        return search.by_bic()
    first = 0
    is_tall = sample.rows >= 10 * sample.problem.shape[0]
    if earlier is not None and scoring.refits:
        first = max(min(int(np.sum(earlier.grid > earlier.lam)), len(grid) - 1) - _LEAD, 0)
    elif scoring.sparsity == "entries" and scoring.refits and is_tall:
        # Held-out error exceeds training error by little where models are small, so BIC shows where to look.
        first = max(int(np.argmin(search.by_bic(is_rough=True).score)) - _LEAD, 0)
    selection = search.by_folds(first)
    while first and selection.lam == selection.lams[0]:
        first = max(first - 2 * _LEAD, 0)
        selection = search.by_folds(first)
    return selection


class _Search:
    def __init__(self, scoring: Scoring, rule: str, grid: Floats, start: Floats | None) -> None:
        sample, self.scoring, self.rule, self.grid = scoring.sample, scoring, rule, grid
        self.complexity = float(np.log(max(sample.rows * sample.problem.shape[1], 3))) / sample.information
        self.starts = [None, *[start] * (len(grid) - 1)]  # a guess at each lam's solution

    def by_bic(self, is_rough: bool = False) -> Selection:
        problem = shortened(self.scoring.sample.problem)
        tol = min(1e-3, 0.5 * noise_share(problem)) if is_rough and not problem.loss.is_quadratic else 0.0
        fold = Fold(self.scoring, problem, problem, 1.0, tol=tol)
        selection = self._scan([fold], 0, "bic")
        self.starts[: len(fold.solutions)] = fold.solutions
        return selection

    def by_folds(self, first: int) -> Selection:
        def opened(part: tuple[Problem, Problem, float]) -> Fold:
            return Fold(self.scoring, *part, self.starts[first])

        parts = list(fold_problems(self.scoring.sample, self.scoring.recipe.folds))
        return self._scan(list(self._mapper(parts[0][0])(opened, parts)), first, self.rule)

    def _mapper(self, training: Problem) -> Callable[..., Iterable[Any]]:
        """Threads, if the work is heavy and all in the kernels, which release the interpreter's lock."""
        (m, k), rows = training.shape, len(training.X)
        if (rows + m + k) * m * k < _HEAVY or self.scoring.recipe.solver not in ("auto", "numba"):
            return map
        # Anything else is read through CVXPY, which is not thread-safe.
        is_plain = training.loss.is_built_in and training.penalty.norms(training.weights) is not None
        return (
            map_on_threads if is_plain and not training.constraints and not Fast().refusal(training) else map
        )

    def _discount(self, counted: Floats, chosen: float) -> Floats:
        """What is taken off the charge for choices beyond the `chosen` number, which pay it in full.

        The best useless coefficient can gain nearly the full charge by luck, but the i-th best only about
        2·log(candidates / i). So many small effects that predict well together are let in.
        """
        ranks = np.arange(1, counted.max() - chosen + 2)
        candidates = max(self.scoring.penalised.sum() - chosen, 1)
        luck = np.maximum(self.complexity, 2 * np.log(candidates)) - 2 * np.log(ranks)
        saved = self.complexity - np.clip(luck, min(_LEAST_CHARGE, self.complexity), self.complexity)
        return np.interp(counted - chosen, ranks, np.cumsum(saved))

    def _scan(self, folds: Sequence[Fold], first: int, rule: str) -> Selection:
        """Go down the grid until the score has clearly passed its minimum."""
        pieces, dispersion = [], self.scoring.dispersion(folds[0].judge)
        # A refit with half as many coefficients as observations is on its way to interpolating them.
        most = 0.5 * self.scoring.sample.rows * folds[0].judge.shape[1] if self.scoring.refits else np.inf
        # With many coefficients each lam costs far more than the one before, so none is solved in vain.
        piece, each = 1 if self.scoring.penalised.size > 2000 else _PIECE, self._mapper(folds[0].training)
        for at in track(range(first, len(self.grid), piece), "Choosing lam"):
            advance = partial(Fold.advance, lams=self.grid[at : at + piece])
            pieces.append(list(each(advance, folds)))
            errors, nonzero, choices = np.concatenate(pieces, axis=1).T  # each is lam by fold
            errors, is_crowded = errors / dispersion, nonzero.mean(axis=1) > most
            counted = (nonzero if rule == "bic" else choices * self.scoring.refits).mean(axis=1)
            score = errors.sum(axis=1) + self.complexity * counted
            score[1:][is_crowded[1:]] = np.inf
            if rule == "auto":
                sparse, total = _best(score), errors.sum(axis=1)
                is_worthwhile = total < total[sparse] - _WORTHWHILE * abs(total[sparse])
                score -= is_worthwhile * self._discount(counted, counted[sparse])
            is_full = self.scoring.refits and nonzero[-1].min() == self.scoring.penalised.sum()
            # Inside a piece only a steep rise ends the search, so that the piece's size rarely alters the choice.
            is_due = piece == _PIECE or len(score) % _PIECE == 0
            if (
                _is_past(score, self.complexity * (1 if is_due else 30))
                or is_crowded[-1]
                or (is_due and is_full)
            ):
                break
        best = _best(score)
        if rule == "1se":
            best = int(np.argmax(score <= score[best] + _standard_error(errors[best])))
        elif self.scoring.refits:  # of several values that give one model, the middle one is the safest
            same = np.flatnonzero((nonzero == nonzero[best]).all(axis=1) & np.isfinite(score))
            best = int(same[(len(same) - 1) // 2])
        lams = self.grid[first : first + len(score)]
        return Selection(
            rule, float(lams[best]), self.grid, lams, score, _standard_error(errors), nonzero.mean(axis=1)
        )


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
