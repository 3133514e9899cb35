"""The choice of `lam` for a `Problem`, by cross-validation or BIC."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.threads import one_thread
from robust_svar.drivers.folds import Fold, fold_problems, shortened
from robust_svar.drivers.grid import lam_grid
from robust_svar.drivers.pilot import Pilot, sample_pilot
from robust_svar.drivers.recipe import Recipe
from robust_svar.drivers.refit import sparsity_of
from robust_svar.drivers.rules import Rule
from robust_svar.drivers.sample import Sample
from robust_svar.drivers.scoring import Scorer, Scoring
from robust_svar.drivers.search import Search, Selection
from robust_svar.errors import require
from robust_svar.problems import Problem, Sparsity, remembering

_CLEARLY_WORSE = 2  # complexity penalties: more than a useless coefficient or two can move a score by luck
_PIECE = 3  # values of lam a call to the solver, which shares out the Python around it
_MANY = 2000  # coefficients, from which each lam costs far more than the last, and none is solved in vain
_LEAD = 4  # values above a first guess at which cross-validation starts
_TALL = 10  # rows a regressor, from which BIC makes a good first guess


@one_thread()
@remembering()
def select_lam(
    problem: Problem | Sample,
    recipe: Recipe | None = None,
    start: Floats | None = None,
    sparsity: Sparsity | None = None,
    earlier: Selection | None = None,
    pilot: Pilot | None = None,
) -> Selection:
    """Choose `lam` for a whitened and weighted problem, by the rule, folds and refit in the recipe.

    `start` is any reasonable fit; its residuals put the loss on the scale of a deviance. An `earlier`
    selection for a similar problem shows where on the grid to begin, and the `pilot` how low the error can go.
    """
    sample = problem if isinstance(problem, Sample) else Sample(problem)
    problem, recipe = sample.problem, recipe or Recipe()
    scoring = Scoring(sample, recipe, sparsity or sparsity_of(problem), pilot or sample_pilot(sample), start)
    grid, search = _grid(problem, recipe), _search(scoring)
    starts = {} if start is None else dict.fromkeys(grid[1:].tolist(), start)
    if recipe.rule == "bic":
        require(
            scoring.sparsity != "none",
            f'lam="bic" counts non-zeros, and {problem.penalty!r} sets nothing to zero. Use lam="auto".',
        )
        return _by_bic(search, grid, scoring, starts)
    guess = 0
    if earlier is not None and scoring.refits:
        guess = min(int(np.sum(earlier.grid > earlier.lam)), len(grid) - 1)
    elif scoring.sparsity == "entries" and scoring.refits and sample.rows >= _TALL * problem.shape[0]:
        guess = int(np.argmin(_by_bic(search, grid, scoring, starts).score))
    scorer = Scorer(scoring, list(fold_problems(sample, recipe.folds)), starts)
    return search.run(grid, scorer, max(guess - _LEAD, 0), scorer.lack_of_fit)


def _grid(problem: Problem, recipe: Recipe) -> Floats:
    values = np.asarray(recipe.lam, dtype=float) if not isinstance(recipe.lam, str) else lam_grid(problem)
    if isinstance(recipe.lam, str):
        # A fold, or a new whitener, needs a larger lam to stay empty; the empty model must be on offer.
        values = np.append(values, 10 * values[0])
    return np.unique(values)[::-1].copy()


def _search(scoring: Scoring) -> Search:
    sample = scoring.sample
    complexity = float(np.log(max(sample.counts.sum(), 3))) / sample.information
    return Search(
        Rule(scoring.recipe.rule, complexity, int(scoring.penalised.sum())),
        margin=_CLEARLY_WORSE * complexity,
        piece=1 if scoring.penalised.size > _MANY else _PIECE,
    )


def _by_bic(search: Search, grid: Floats, scoring: Scoring, starts: dict[float, Floats]) -> Selection:
    problem = shortened(scoring.sample.problem)
    scorer = Scorer(scoring, [Fold(problem, problem, 1.0)], starts)
    return replace(search, rule=replace(search.rule, name="bic")).run(grid, scorer, 0, scorer.lack_of_fit)
