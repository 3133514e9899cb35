"""Penalties on singular values."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require
from robust_svar.problems.penalties.base import Penalty, Sparsity
from robust_svar.problems.penalties.lags import lag_count
from robust_svar.problems.penalties.norms import one_weight

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Nuclear(Penalty):
    """The sum of b's singular values, for a low-rank fit. All weights act as one, as in a group."""

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return one_weight(weights) * cp.normNuc(b)

    def total(self, b: Floats, weights: Floats) -> float:
        return float(one_weight(weights) * np.linalg.norm(b, "nuc"))

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        """Singular value thresholding (Cai, Candès and Shen, 2010)."""
        left, values, right = np.linalg.svd(b, full_matrices=False)
        return left * np.maximum(values - step * one_weight(weights), 0) @ right

    def emptying_lam(self, neg_gradient: Floats, weights: Floats) -> float:
        return float(np.linalg.norm(neg_gradient, 2)) / (one_weight(weights) or np.inf)

    def sparsity(self) -> Sparsity:
        return "none"


@dataclass(frozen=True)
class Cointegration(Penalty):
    """The sum of the singular values of A_1 + ... + A_p - I, whose rank is the number of long-run relations.

    All weights of the lags act as one. Add `L1()` or `Ridge()` to shrink the short-run dynamics too.
    """

    _: KW_ONLY
    lags: int | None = None

    def with_lags(self, lags: int) -> Penalty:
        return replace(self, lags=lags)

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return self.weight(weights) * cp.normNuc(self._impact(b))

    def total(self, b: Floats, weights: Floats) -> float:
        return self.weight(weights) * float(np.linalg.norm(self._impact(b), "nuc"))

    def emptying_lam(self, neg_gradient: Floats, weights: Floats) -> float:
        """Series near a random walk have a far smaller gradient there than at zero, so this is ample."""
        k = neg_gradient.shape[1]
        return float(np.linalg.norm(neg_gradient[:k], 2)) / (self.weight(weights) or np.inf)

    def sparsity(self) -> Sparsity:
        return "none"

    def check(self, weights: Floats) -> None:
        require(lag_count(self, weights.shape), "Cointegration needs at least one lag.")

    def weight(self, weights: Floats) -> float:
        """The one weight of all lags."""
        return one_weight(weights[: lag_count(self, weights.shape) * weights.shape[1]])

    def _impact(self, b: Any) -> Any:
        k = b.shape[1]
        return sum(b[lag * k : (lag + 1) * k] for lag in range(lag_count(self, b.shape))) - np.eye(k)
