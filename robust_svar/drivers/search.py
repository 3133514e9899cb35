"""The one search for `lam`: a walk along a grid, whatever it is that scores a value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.drivers.rules import Rule, Trial
from robust_svar.progress import track


@stored("choice of lam")
@dataclass(frozen=True, eq=False)
class Selection:
    """The scores behind a choice of `lam`, on the stretch of the grid that was visited.

    Attributes:
        grid: the whole grid, falling.
        lams: the values that were scored.
        score: the error, scaled like a deviance, plus any complexity penalty for non-zeros.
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


@dataclass(frozen=True)
class Search:
    """Walks down a falling grid, and then up, until the score has clearly passed its minimum on both sides.

    Attributes:
        patience: how many values beyond the best are tried at least.
        margin: how far above the least a score is clearly worse.
        piece: how many values are scored in one call.
    """

    rule: Rule = Rule()  # noqa: RUF009  (it is frozen)
    patience: int = 3
    margin: float = 0.0
    piece: int = 1

    def run(
        self,
        grid: Floats,
        score: Callable[[Floats], Sequence[Trial]],
        first: int = 0,
        lack_of_fit: Callable[[], float] = lambda: 0.0,
    ) -> Selection:
        """Start at `grid[first]`. `score` takes a falling piece of the grid, and gives a `Trial` for each value.

        `lack_of_fit` says how much error the fit at the least value so far leaves for smaller values to remove.
        A rise that this could make up is only a local minimum, and the walk goes on.
        """
        trials: list[Trial] = []
        for at in track(range(first, len(grid), self.piece), "Choosing lam"):
            trials.extend(score(grid[at : at + self.piece]))
            scores = self.rule.scores(trials)
            rise = self._rise(scores, self.rule.least(scores)[0])
            if trials[-1].is_last or (rise >= self.margin and rise >= self.margin + lack_of_fit()):
                break
        while first and not self._is_closed_above(trials):
            above = max(first - max(self.piece, self.patience), 0)
            trials, first = [*score(grid[above:first]), *trials], above
        lams = grid[first : first + len(trials)]
        return Selection(
            self.rule.name,
            float(lams[self.rule.choose(trials)]),
            grid,
            lams,
            self.rule.scores(trials),
            np.array([trial.standard_error for trial in trials]),
            np.array([trial.nonzero for trial in trials]),
        )

    def _is_closed_above(self, trials: Sequence[Trial]) -> bool:
        upward = self.rule.scores(trials)[::-1]
        return self._rise(upward, len(trials) - 1 - self.rule.choose(trials)) >= self.margin

    def _rise(self, scores: Floats, best: int) -> float:
        """How far the last score is above the least, once enough values have followed the best."""
        return float(scores[-1] - scores.min()) if best < len(scores) - self.patience else -np.inf
