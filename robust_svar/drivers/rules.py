"""The rules that turn the errors along a grid into a choice of `lam`. They never see a problem or a solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats

RULES = ("auto", "sparse", "min", "1se", "bic")

_LEAST_COMPLEXITY = 2.5  # about what a useless coefficient gains because its weight saw the held-out rows
_WORTHWHILE = 0.02  # a smaller relative gain in held-out error does not outlast a drift in the series


class Trial(NamedTuple):
    """How one value of `lam` did.

    Attributes:
        errors: one for each fold or held-out set.
        nonzero: the mean number of non-zero penalised coefficients.
        parameters: how many coefficients or groups pay the complexity penalty.
        is_last: whether smaller values are not worth trying, as when they would all give this fit.
    """

    errors: Sequence[float] | Floats
    nonzero: float = 0.0
    parameters: float = 0.0
    is_last: bool = False

    @property
    def standard_error(self) -> float:
        """Of the sum over folds."""
        folds = len(self.errors)
        return float(np.sqrt(folds) * np.std(self.errors, ddof=1)) if folds > 1 else 0.0


@dataclass(frozen=True)
class Rule:
    """score = the sum of the errors + complexity·parameters, and the least score wins.

    Attributes:
        name: "1se" takes the largest lam within a standard error of the least score, and "auto" lowers the
            complexity penalty where many small effects predict well together.
        candidates: how many coefficients there are to choose from; only "auto" asks.
        resolution: scores within this share of the least are tied.
    """

    name: str = "min"
    complexity: float = 0.0
    candidates: int = 1
    resolution: float = 1e-9

    def scores(self, trials: Sequence[Trial]) -> Floats:
        """One for each trial, in order of falling `lam`."""
        errors = np.array([trial.errors for trial in trials], dtype=np.float64).sum(axis=1)
        parameters = np.array([trial.parameters for trial in trials])
        scores = errors + self.complexity * parameters
        if self.name != "auto":
            return scores
        sparse = self.least(scores)[0]
        is_worthwhile = errors < errors[sparse] - _WORTHWHILE * abs(errors[sparse])
        return scores - is_worthwhile * self._false_discovery_rebate(parameters, parameters[sparse])

    def least(self, scores: Floats) -> list[int]:
        """The places of the scores that tie for the least."""
        return np.flatnonzero(scores <= scores.min() + self.resolution * abs(scores.min())).tolist()

    def choose(self, trials: Sequence[Trial]) -> int:
        scores = self.scores(trials)
        tied = self.least(scores)
        if self.name == "1se":
            return int(np.argmax(scores <= scores[tied[0]] + trials[tied[0]].standard_error))
        # Tied values gave every fold one model. All rows are most likely to give it too at the middle one.
        return tied[(len(tied) - 1) // 2]

    def _false_discovery_rebate(self, parameters: Floats, certain: float) -> Floats:
        """What is taken off the complexity penalty of the parameters beyond the `certain` number.

        The best useless coefficient can gain nearly the full penalty by luck, but the i-th best only about
        2·log(candidates / i): the penalty of Abramovich, Benjamini, Donoho and Johnstone (2006).
        """
        ranks = np.arange(1, parameters.max() - certain + 2)
        luck = max(self.complexity, 2 * np.log(max(self.candidates - certain, 1))) - 2 * np.log(ranks)
        paid = np.clip(luck, min(_LEAST_COMPLEXITY, self.complexity), self.complexity)
        return np.interp(parameters - certain, ranks, np.cumsum(self.complexity - paid))
