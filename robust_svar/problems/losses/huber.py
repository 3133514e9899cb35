"""Huber's loss on cells and on rows, and the choice of its corner M from the data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, require_between
from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.dual_form import DualForm

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Huber(Loss):
    """r² up to |r| = M and 2M·|r| - M² beyond: twice the textbook function, as in `cp.huber`.

    With `M="auto"` an estimator takes the M under which its coefficients have the least asymptotic variance.
    """

    M: float | Literal["auto"] = 1.345

    def __post_init__(self) -> None:
        if self.M != "auto":
            require_between(
                self.M, f'{type(self).__name__}\'s M, unless it is "auto",', 0, np.inf, strictly=True
            )

    @property
    def corner(self) -> float:
        if isinstance(self.M, str):
            raise InputError(f"{self!r} has no M yet. Use it in an estimator, or call its tuned(residuals).")
        return float(self.M)

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return cp.huber(r, self.corner)

    def dual_form(self) -> DualForm:
        return DualForm(-2 * self.corner, 2 * self.corner, 0.5)

    @property
    def needs_tuning(self) -> bool:
        return self.M == "auto"

    def tuned(self, r: Floats) -> Huber:
        if not self.needs_tuning:
            return self
        width = r.shape[1] if self.acts_on == "rows" else 1
        return replace(self, M=_most_efficient_corner(np.linalg.norm(r.reshape(-1, width), axis=1), width))


@dataclass(frozen=True)
class RowHuber(Huber):
    """Huber's function of each row's Euclidean norm, for outliers that strike all series at once.

    A clean row of k series has norm near sqrt(k), so a fixed M must grow with k.
    """

    M: float | Literal["auto"] = "auto"
    acts_on = "rows"

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return cp.huber(cp.norm(r, 2, axis=1), self.corner)

    dual_form = Huber.dual_form


def _most_efficient_corner(sizes: Floats, width: int) -> float:
    """The M that minimises E|psi|² / (E div psi)², for residual vectors of this width and these norms."""
    sizes = np.maximum(sizes, 1e-12)
    corners = np.sqrt(width) + np.linspace(-0.5, 2.0, 26)

    def variance(corner: float) -> float:
        divergence = np.where(sizes <= corner, width, (width - 1) * corner / sizes).mean()
        return float(np.mean(np.minimum(sizes, corner) ** 2) / max(divergence, 1e-12) ** 2)

    return round(float(min(corners, key=variance)), 3)
