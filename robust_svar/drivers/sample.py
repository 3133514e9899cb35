"""A problem whose rows are observations in time order, and its split into folds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_count
from robust_svar.problems import Problem


@dataclass(frozen=True, eq=False)
class Sample:
    """A problem, and how many of its last rows are not observations.

    Those `shared` rows carry the uncertainty of repaired cells. Every fold gets its share of their weight.
    Repaired cells also overstate the evidence for a coefficient; `information` is the share that is real.
    """

    problem: Problem
    shared: int = 0
    information: float = 1.0

    @property
    def length(self) -> int:
        return len(self.problem.X) - self.shared

    @property
    def rows(self) -> float:
        """The number of observations, or the sum of their weights."""
        weights = self.problem.row_weights
        return float(self.length if weights is None else weights[: self.length].sum())

    def replace(self, **changes: Any) -> Sample:
        """The same rows in a changed problem."""
        return replace(self, problem=self.problem.replace(**changes))

    def residuals(self, coef: Floats) -> Floats:
        """Y - X B on the observations that carry weight, not whitened."""
        problem, length = self.problem, self.length
        residuals = problem.Y[:length] - problem.X[:length] @ coef
        return residuals if problem.row_weights is None else residuals[problem.row_weights[:length] > 0]

    def run(self, blocks: list[slice], moments: Floats) -> Problem:
        """As `take`, but blocks that follow each other, round the end if need be, share one copy of the rows."""
        if self.shared or any(last.stop % self.length != first.start for last, first in pairwise(blocks)):
            return self.take(blocks, moments)
        start, length = blocks[0].start, sum(block.stop - block.start for block in blocks)
        return self._twice.take(slice(start, start + length), moments)

    @cached_property
    def _twice(self) -> Problem:
        return self.problem.take_blocks([slice(None), slice(None)])

    def take(self, blocks: list[slice], moments: Floats | None = None) -> Problem:
        """The problem on these blocks of observations."""
        if len(blocks) == 1 and not self.shared:
            return self.problem.take(blocks[0], moments)
        part = self.problem.take_blocks([*blocks, slice(self.length, None)], moments)
        if self.shared and part.row_weights is not None:
            part.row_weights[-self.shared :] *= (len(part.X) - self.shared) / self.length
        return part


@dataclass(frozen=True)
class BlockFolds:
    """Block cross-validation: each of `count` contiguous blocks is predicted from all the others."""

    count: int = 10

    def __post_init__(self) -> None:
        require_count(self.count, "The number of folds", least=2)

    def blocks(self, length: int) -> list[slice]:
        require(length >= 4, f"Cross-validation needs at least 4 rows to fit, and there are {length}.")
        return _cut(0, length, min(self.count, length))

    def splits(self, blocks: int) -> Iterator[tuple[list[int], int]]:
        """For each fold, which blocks train and which is held out."""
        for held in range(blocks):
            yield [block for block in range(blocks) if block != held], held


@dataclass(frozen=True)
class RollingFolds(BlockFolds):
    """Rolling origin: each of `count` blocks in the later half is predicted from the rows before it only."""

    def blocks(self, length: int) -> list[slice]:
        require(
            length >= 2 * self.count,
            f"{self.count} rolling folds need at least {2 * self.count} rows to fit, and there are {length}.",
        )
        return [slice(0, length // 2), *_cut(length // 2, length, self.count)]

    def splits(self, blocks: int) -> Iterator[tuple[list[int], int]]:
        for held in range(1, blocks):
            yield list(range(held)), held


def _cut(start: int, stop: int, count: int) -> list[slice]:
    return [slice(a, b) for a, b in pairwise(start + (stop - start) * at // count for at in range(count + 1))]


def fold_problems(sample: Sample, folds: BlockFolds) -> Iterator[tuple[Problem, Problem, float]]:
    """For each fold: the training problem, the held-out problem, and the training share of the rows."""
    blocks = folds.blocks(sample.length)
    parts = [sample.take([block]) for block in blocks]
    for training, held in folds.splits(len(blocks)):
        share = sum(parts[at].rows for at in training) / sample.problem.rows
        if not (share and parts[held].rows):
            continue
        moments = np.sum([parts[at].moments for at in training], axis=0)
        if sample.problem.loss.is_quadratic:  # the rows are then read once, however many folds there are
            yield sample.problem.with_moments(moments), parts[held], share
        else:
            onward = sorted(training, key=lambda at: (at < held, at))
            yield sample.run([blocks[at] for at in onward], moments), parts[held], share
