"""Penalties on singular values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems.penalties.base import Penalty, Sparsity
from robust_svar.problems.penalties.norms import group_weights

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Nuclear(Penalty):
    """The sum of b's singular values, for a low-rank fit. All weights act as one, as in a group."""

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return group_weights(weights.reshape(1, -1))[0] * cp.normNuc(b)

    def total(self, b: Floats, weights: Floats) -> float:
        return float(group_weights(weights.reshape(1, -1))[0] * np.linalg.norm(b, "nuc"))

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        left, values, right = np.linalg.svd(b, full_matrices=False)
        return left * np.maximum(values - step * group_weights(weights.reshape(1, -1))[0], 0) @ right

    def sparsity(self) -> Sparsity:
        return "none"
