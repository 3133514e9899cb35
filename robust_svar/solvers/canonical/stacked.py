"""One penalty for each block of rows: a sum of parts, once the parts stand side by side."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Norms, Penalty
from robust_svar.problems.penalties.norms import Groups
from robust_svar.problems.penalties.split import prox_of

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True, eq=False, repr=False)
class Stacked(Penalty):
    """One penalty for each of equal blocks of rows, all with these `weights`."""

    penalties: tuple[Penalty, ...]
    weights: Floats

    def __repr__(self) -> str:
        return " and ".join(map(repr, self.penalties))

    def _blocks(self, b: Any) -> Iterator[tuple[Penalty, Any]]:
        rows = len(self.weights)
        return ((each, b[at * rows : (at + 1) * rows]) for at, each in enumerate(self.penalties))

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        return sum(each.expression(block, self.weights) for each, block in self._blocks(b))

    def total(self, b: Floats, weights: Floats) -> float:
        return sum(each.total(block, self.weights) for each, block in self._blocks(b))

    def norms(self, weights: Floats) -> Norms | None:
        return self._norms

    @cached_property
    def _norms(self) -> Norms | None:
        stated = [norms for each in self.penalties if (norms := each.norms(self.weights)) is not None]
        if len(stated) < len(self.penalties):
            return None
        size = self.weights.size
        groups = [
            Groups(g.members + at * size, g.weights) for at, each in enumerate(stated) for g in each.groups
        ]
        return Norms(
            np.vstack([each.l1 for each in stated]), np.vstack([each.l2 for each in stated]), tuple(groups)
        )

    @cached_property
    def _proxes(self) -> list[Any]:
        return [prox_of(each, self.weights) for each in self.penalties]

    @property
    def has_prox(self) -> bool:
        return None not in self._proxes

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        return np.vstack(
            [prox(block, step) for prox, (_, block) in zip(self._proxes, self._blocks(b), strict=True)]
        )
