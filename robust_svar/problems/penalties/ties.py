"""Penalties that draw coefficients toward one another."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_between
from robust_svar.problems.penalties.base import Penalty, Sparsity
from robust_svar.problems.penalties.lags import lag_count
from robust_svar.problems.penalties.norms import one_weight

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class FusedLags(Penalty):
    """(1 - l1_ratio)·sum of |A_l - A_(l+1)| + l1_ratio·L1: the fused lasso (Tibshirani et al., 2005) along lags.

    Neighbouring lags come out equal. A difference has the smaller weight of its two entries.
    """

    l1_ratio: float = 0.5
    _: KW_ONLY
    lags: int | None = None

    def __post_init__(self) -> None:
        require_between(self.l1_ratio, "l1_ratio", 0, 1)

    def with_lags(self, lags: int) -> Penalty:
        return replace(self, lags=lags)

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        k = b.shape[1]
        end = lag_count(self, b.shape) * k
        total = self.l1_ratio * cp.sum(cp.multiply(weights, cp.abs(b)))
        if end <= k:
            return total
        smaller = np.minimum(weights[k:end], weights[: end - k])
        return total + (1 - self.l1_ratio) * cp.sum(cp.multiply(smaller, cp.abs(b[k:end] - b[: end - k])))

    def sparsity(self) -> Sparsity:
        return "entries" if self.l1_ratio == 1 or self.lags == 1 else "none"


@dataclass(frozen=True)
class SLOPE(Penalty):
    """Sum of s_i times the i-th largest |b|: sorted L1 (Bogdan et al., 2015). All weights act as one.

    s_i is the normal quantile of 1 - fdr·i/(2·size), over s_1, so that the largest entry costs what it does in L1.
    """

    fdr: float = 0.1
    is_absolute = True

    def __post_init__(self) -> None:
        require_between(self.fdr, "SLOPE's fdr", 0, 1, strictly=True)

    def sequence(self, size: int) -> Floats:
        """The falling factors s."""
        return _benjamini_hochberg(self.fdr, size)

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return one_weight(weights) * cp.dotsort(cp.abs(cp.vec(b, order="C")), self.sequence(b.size))

    def total(self, b: Floats, weights: Floats) -> float:
        return one_weight(weights) * float(np.sort(np.abs(b), axis=None)[::-1] @ self.sequence(b.size))

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        from scipy.optimize import isotonic_regression

        sizes = np.abs(b).ravel()
        order = np.argsort(-sizes)
        lowered = sizes[order] - step * one_weight(weights) * self.sequence(b.size)
        sizes[order] = np.maximum(isotonic_regression(lowered, increasing=False).x, 0)
        return np.sign(b) * sizes.reshape(b.shape)

    def emptying_lam(self, neg_gradient: Floats, weights: Floats) -> float:
        sums = np.cumsum(np.sort(np.abs(neg_gradient), axis=None)[::-1])
        return float(np.max(sums / np.cumsum(self.sequence(len(sums))))) / (one_weight(weights) or np.inf)

    def sparsity(self) -> Sparsity:
        return "entries"


@lru_cache(16)
def _benjamini_hochberg(fdr: float, size: int) -> Floats:
    quantiles = -ndtri(fdr * np.arange(1, size + 1) / (2 * size))
    return quantiles / quantiles[0]


@dataclass(frozen=True, eq=False, repr=False)
class QuadraticForm(Penalty):
    """x'·matrix·x, for a positive semidefinite matrix such as a graph's Laplacian. Weights play no part.

    With as many rows as b, it is summed over b's columns x. With one row for each entry of b, x is `b.ravel()`.
    """

    matrix: Any

    def __post_init__(self) -> None:
        given = np.array(
            self.matrix.toarray() if hasattr(self.matrix, "toarray") else self.matrix, dtype=float
        )
        is_square = given.ndim == 2 and given.shape[0] == given.shape[1] and np.isfinite(given).all()
        require(is_square and given.size, "QuadraticForm takes a square matrix of finite numbers.")
        object.__setattr__(self, "matrix", (given + given.T) / 2)
        values = self._eigen[0]
        require(
            values[0] >= -1e-9 * abs(values[-1]),
            f"QuadraticForm's matrix has the eigenvalue {values[0]:.3g}, so the penalty would not be convex.",
        )

    def __repr__(self) -> str:
        return f"QuadraticForm({len(self.matrix)} by {len(self.matrix)})"

    @cached_property
    def _eigen(self) -> tuple[Floats, Floats]:
        return np.linalg.eigh(self.matrix)

    @cached_property
    def _root(self) -> Any:
        return square_root(self.matrix)

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return cp.sum_squares(self._root @ cp.reshape(b, (len(self.matrix), b.size // len(self.matrix)), "C"))

    def total(self, b: Floats, weights: Floats) -> float:
        return float(np.sum((self._root @ b.reshape(len(self.matrix), -1)) ** 2))

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        values, vectors = self._eigen
        rotated = vectors.T @ b.reshape(len(values), -1)
        return (vectors @ (rotated / (1 + 2 * step * np.maximum(values, 0)[:, None]))).reshape(b.shape)

    def sparsity(self) -> Sparsity:
        return "none"

    def check(self, weights: Floats) -> None:
        require(
            len(self.matrix) in (len(weights), weights.size),
            f"QuadraticForm's matrix has {len(self.matrix)} rows. It needs {len(weights)}, one a penalised "
            f"regressor, or {weights.size}, one a coefficient.",
        )


def square_root(matrix: Floats) -> Any:
    """A sparse R with R'R = matrix, which is symmetric and positive semidefinite.

    If the diagonal dominates, as a Laplacian's does, R has a row for each link and so is as sparse as the matrix.
    """
    from scipy import sparse

    first, second = np.nonzero(np.triu(matrix, 1))
    spare = 2 * matrix.diagonal() - np.abs(matrix).sum(axis=1)
    if spare.min() < -1e-13 * matrix.max() or 4 * len(first) > matrix.size:
        values, vectors = np.linalg.eigh(matrix)
        kept = values >= 1e-14 * values[-1]
        return sparse.csr_array((vectors[:, kept] * np.sqrt(values[kept])).T)
    links, unit = matrix[first, second], sparse.eye_array(len(matrix), format="csr")
    roots = np.sqrt(np.abs(links))[:, None]
    pairs = unit[first] * roots + unit[second] * (np.sign(links)[:, None] * roots)
    return sparse.vstack([pairs, sparse.diags_array(np.sqrt(np.maximum(spare, 0)))], format="csr")
