"""Losses that level off, so that gross outliers have no influence at all.

Each is a concave function of r², so a weighted sum of squares touches it from above at any residuals. Minimising
that, again and again, is iteratively reweighted least squares (Holland and Welsch, 1977).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_between
from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.probing import all_probes, profile_of
from robust_svar.problems.losses.shares import lowest_share

if TYPE_CHECKING:
    import cvxpy as cp


_HALF_WEIGHT_IN_CORNERS = 2.0  # Huber's weight has halved at twice its corner


class NonConvexLoss(Loss):
    """Subclass this and write `expression`, from any CVXPY atoms. They need not follow CVXPY's rules.

    The loss of a cell must be even in r, must not fall as r² grows, and must be concave in r². The answer is the
    local minimum that is reached from the fit under Huber's loss.
    """

    _shortcuts = (*Loss._shortcuts, "square_weights", "huber_corner")

    @property
    def is_convex(self) -> bool:
        return False

    def square_weights(self, r: Floats, weights: Floats | None = None) -> Floats:
        """The slope in r²: the factor on each square in the sum of squares that touches the loss at `r`."""
        size = np.maximum(np.abs(r), 1e-4)  # a loss with a kink at zero would give infinity
        return np.maximum(self.slope(size) / (2 * size), 0.0)

    def huber_corner(self) -> float | None:
        """The corner of the Huber loss whose weight halves where this one's does. None if it has no scale."""
        sizes = np.geomspace(1e-3, 1e6, 361)[:, None]
        weights = self.square_weights(sizes)
        return float(sizes[weights >= weights[0] / 2].max()) / _HALF_WEIGHT_IN_CORNERS

    def _check_expression(self, responses: int) -> None:
        name = type(self).__name__
        require(self.acts_on == "cells", f"{name} must act on cells, as every NonConvexLoss does.")
        super()._check_expression(responses)
        values = profile_of(self)
        require(
            values is not None, f"{name} must be one finite function of each residual, with no variables."
        )
        assert values is not None
        is_used = (all_probes() >= 2.0**-8) & (all_probes() <= 2.0**20)
        above, below, squares = values[is_used], values[::-1][is_used], all_probes()[is_used] ** 2
        require(np.allclose(above, below, rtol=1e-9, atol=0), f"{name} must treat r and -r alike.")
        slopes = np.diff(above) / np.diff(squares)
        slack = 1e-6 * np.abs(slopes).max()
        require(
            slopes[0] > 0 and slopes.min() >= -slack and np.diff(slopes).max() <= slack,
            f"{name} must grow from zero, never fall, and be concave as a function of r**2, "
            "or reweighted least squares would not lower it.",
        )


@dataclass(frozen=True)
class Tukey(NonConvexLoss):
    """The biweight (Beaton and Tukey, 1974): c²/3·(1 - (1 - r²/c²)³) up to |r| = c, and flat beyond.

    It is r² near zero. The default c keeps 95% efficiency under normal noise of unit scale.
    """

    c: float = 4.685

    def __post_init__(self) -> None:
        require_between(self.c, "Tukey's c", 0, np.inf, strictly=True)

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        share = cp.minimum(cp.square(r / self.c), 1)
        return self.c**2 * cp.multiply(share, 1 - cp.multiply(share, 1 - share / 3))

    def square_weights(self, r: Floats, weights: Floats | None = None) -> Floats:
        return np.maximum(1 - (r / self.c) ** 2, 0) ** 2


@dataclass(frozen=True)
class StudentT(NonConvexLoss):
    """(df + 1)·log(1 + r²/df): minus twice the log-likelihood of Student's t (Lange, Little and Taylor, 1989)."""

    df: float = 4.0

    def __post_init__(self) -> None:
        require_between(self.df, "StudentT's df", 0, np.inf, strictly=True)

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        return (self.df + 1) * cp.log1p(cp.square(r) / self.df)

    def square_weights(self, r: Floats, weights: Floats | None = None) -> Floats:
        return (self.df + 1) / (self.df + r**2)


@dataclass(frozen=True)
class Trimmed(NonConvexLoss):
    """r², without the largest `share` of each series' residuals: least trimmed squares (Rousseeuw, 1984).

    Reweighting it gives the concentration steps of Rousseeuw and Van Driessen (2006).
    """

    share: float = 0.1

    def __post_init__(self) -> None:
        require_between(self.share, "Trimmed's share", 0, 0.5)

    def expression(self, r: cp.Expression) -> cp.Expression:
        import cvxpy as cp

        require(
            r.value is not None,
            "Trimmed has an expression only at given residuals, which decide what is kept.",
        )
        return cp.multiply(self.square_weights(r.value), r**2)

    @property
    def has_scale(self) -> bool:
        return False

    def square_weights(self, r: Floats, weights: Floats | None = None) -> Floats:
        return lowest_share(np.abs(r), weights, 1 - self.share)

    def huber_corner(self) -> None:
        return None

    def total(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> float:
        return float(np.vdot(self.slope(r, row_weights, cell_weights), r)) / 2

    def slope(
        self, r: Floats, row_weights: Floats | None = None, cell_weights: Floats | None = None
    ) -> Floats:
        weights, _ = self.split_weights(row_weights, cell_weights)
        return 2 * r * self.square_weights(r, weights) * (1.0 if weights is None else weights)
