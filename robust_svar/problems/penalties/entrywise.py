"""The lasso (Tibshirani, 1996), ridge, and the elastic net (Zou and Hastie, 2005)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require_between
from robust_svar.problems.penalties.base import Sparsity, SumOfNorms
from robust_svar.problems.penalties.norms import Norms


@dataclass(frozen=True)
class L1(SumOfNorms):
    """Sum of weights·|b|: the lasso and, with weights from a pilot fit, the adaptive lasso."""

    def norms(self, weights: Floats) -> Norms:
        return Norms(weights, np.zeros(weights.shape))


@dataclass(frozen=True)
class Ridge(SumOfNorms):
    """Sum of weights·b². It sets nothing to zero, so no refit follows it."""

    def norms(self, weights: Floats) -> Norms:
        return Norms(np.zeros(weights.shape), weights)

    def sparsity(self) -> Sparsity:
        return "none"


@dataclass(frozen=True)
class ElasticNet(SumOfNorms):
    """Sum of weights·(l1_ratio·|b| + (1 - l1_ratio)·b²)."""

    l1_ratio: float = 0.5

    def __post_init__(self) -> None:
        require_between(self.l1_ratio, "l1_ratio", 0, 1)

    def norms(self, weights: Floats) -> Norms:
        return Norms(self.l1_ratio * weights, (1 - self.l1_ratio) * weights)

    def sparsity(self) -> Sparsity:
        return "entries" if self.l1_ratio else "none"
