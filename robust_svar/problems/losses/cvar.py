"""Conditional value at risk as a loss (Rockafellar and Uryasev, 2000)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_between
from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.shares import lowest_share

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class CVaR(Loss):
    """For each series, the number of rows times the mean of its largest |r|: those above their `level` quantile.

    It guards against the worst errors, so it is the opposite of robust. At level 0 it is the absolute loss.
    """

    level: float = 0.9

    def __post_init__(self) -> None:
        require_between(self.level, "CVaR's level", 0, 1)
        require(self.level < 1, "CVaR's level must be below 1.")

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        threshold = np.ones((r.shape[0], 1)) @ cp.Variable((1, r.shape[1]), name="threshold")
        return threshold + cp.pos(cp.abs(r) - threshold) / (1 - self.level)

    def dual_form(self) -> None:
        return None

    @property
    def has_scale(self) -> bool:
        return False

    def total(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> float:
        return float(np.vdot(self.slope(r, row_weights, cell_weights), r))

    def slope(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> Floats:
        weights, _ = self.split_weights(row_weights, cell_weights)
        slopes = np.sign(r) * lowest_share(-np.abs(r), weights, 1 - self.level) / (1 - self.level)
        return slopes if weights is None else weights * slopes

    def decompose(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> dict[str, Floats]:
        is_in_tail = self.slope(r, row_weights, cell_weights) != 0
        smallest = np.min(np.abs(r), axis=0, where=is_in_tail, initial=np.abs(r).max())
        return {"threshold": smallest[None]}
