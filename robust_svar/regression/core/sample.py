"""The standardised rows on which every search runs, and least squares on any weighting of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.scale import column_quantile, robust_scale
from robust_svar.regression.core.kernels import (
    SINGULAR,
    solve_grams,
    standardised_rows,
    weighted_fits,
    weighted_grams,
    whitener,
)

_ROWS_FOR_SCALES = 2000  # centres and scales only condition the arithmetic, so some of the rows will do
_ROWS_A_QR = 2000
_BATCH_CELLS = 250_000  # of a (fits, rows) work array, which then stays in the cache


@dataclass(frozen=True)
class ScaledRows:
    """`rows` is (n, q + 1): ones, predictors, response, each as (value - centre) / scale.

    Methods take one fit or a stack of fits: coefficients (..., q), weights and residuals (..., n).
    """

    rows: Floats
    centre: Floats
    scale: Floats
    continuous: Mask  # columns in which fewer than half of the values are tied
    resolution: float  # a smaller residual is rounding error
    grain: float  # the step between values of a response such as a count or a rating; otherwise 0

    @classmethod
    def standardise(cls, X: Floats, y: Floats, order: Ints | None = None) -> "ScaledRows":
        """Centre each column at its median and divide by its robust scale. Rows are taken in `order`."""
        order = np.arange(len(y)) if order is None else order
        spaced = order[:: 1 + len(y) // _ROWS_FOR_SCALES]
        some = np.column_stack([np.ones(len(spaced)), X[spaced], y[spaced]])
        centre = column_quantile(some, 0.5)
        scale = robust_scale(some - centre)
        continuous = scale > 0
        centre[0], scale[0] = 0.0, 1.0
        for column in np.flatnonzero(scale == 0):
            deviations = (X[:, column - 1] if column <= X.shape[1] else y) - centre[column]
            (untied,) = robust_scale(deviations[:, None], ties=False)
            scale[column] = untied if untied > 0 else abs(centre[column]) or 1.0
        rows = standardised_rows(np.ascontiguousarray(X), np.ascontiguousarray(y), order, centre, scale)
        resolution = 1e-11 + 1e-15 * float((np.abs(centre) / scale).sum())
        steps = np.diff(np.sort(some[:, -1]))
        grain = steps[steps > 0].min() / scale[-1] if 0 < np.count_nonzero(steps) < len(steps) / 2 else 0.0
        return cls(rows, centre, scale, continuous, resolution, float(grain))

    @cached_property
    def n(self) -> int:
        return self.rows.shape[0]

    @cached_property
    def q(self) -> int:
        return self.rows.shape[1] - 1

    @cached_property
    def half(self) -> int:
        """h = floor((n + q + 1) / 2), the number of rows that gives the highest breakdown point."""
        return (self.n + self.q + 1) // 2

    @cached_property
    def majority(self) -> int:
        """The fewest rows that may be called the bulk: over half, and 2q of them unless that is above h."""
        return max(self.n // 2 + 1, min(self.half, 2 * self.q))

    def in_data_units(self, coefs: Floats) -> Floats:
        """Undo the scaling of (q, ...) coefficients, all but the centre of the response."""
        scaled = (coefs.T * (self.scale[-1] / self.scale[:-1])).T
        scaled[0] -= self.centre[:-1] @ scaled
        return scaled

    def coefs_in_data_units(self, coefs: Floats) -> Floats:
        """The intercept and the slopes for the data as they were given."""
        coefs = self.in_data_units(coefs)
        coefs[0] += self.centre[-1]
        return coefs

    def take(self, chosen: Mask | Ints) -> "ScaledRows":
        return replace(self, rows=self.rows[chosen])

    def at_most(self, size: int, seed: int) -> "ScaledRows":
        """This sample, or `size` of its rows drawn at random."""
        if self.n <= size:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(self.n, size, replace=False)))

    def batches(self, fits: Floats) -> Iterator[Floats]:
        """Slices of a stack of fits, each small enough for all its residuals to be held at once."""
        size = max(1, _BATCH_CELLS // self.n)
        return (fits[first : first + size] for first in range(0, len(fits), size))

    def grams(self, weights: Floats | Mask) -> Floats:
        return weighted_grams(self.rows, self._stacked(weights))

    def fit(self, weights: Floats | Mask) -> Floats:
        """Weighted least squares. A column that the weighted rows do not determine gets 0."""
        return weighted_fits(self.rows, self._stacked(weights)).reshape(*weights.shape[:-1], self.q)

    def accurate_fit(self, weights: Floats) -> tuple[Floats, Floats, float]:
        """Coefficients, a root of (X'WX)^-1, and the weighted sum of squares.

        By QR, which is accurate for nearly collinear columns where the searches' normal equations are rough.
        """
        (used,), q = weights.nonzero(), self.q
        triangle, size = np.zeros((q + 1, q + 1)), max(_ROWS_A_QR, 4 * q)
        for first in range(0, len(used), size):
            rows = used[first : first + size]
            stacked = np.concatenate([triangle, self.rows[rows] * np.sqrt(weights[rows])[:, None]])
            triangle = np.triu(lapack.dgeqrf(stacked)[0][: q + 1])
        root = lapack.dtrtri(triangle[:q, :q])[0]
        return root @ triangle[:q, q], root, triangle[q, q] ** 2

    def residuals(self, coefs: Floats) -> Floats:
        planes = np.empty((*coefs.shape[:-1], self.q + 1))
        planes[..., -1] = 1.0
        np.negative(coefs, out=planes[..., :-1])
        return planes @ self.rows.T

    def residual_scale(self, residuals: Floats) -> float:
        """s = median |r| / 0.6745, and never less than rounding error."""
        return max(float(robust_scale(residuals[:, None])[0]), self.resolution)

    def within(self, coefs: Floats, cutoff: float) -> Mask:
        """The rows with |r| < cutoff * s, and any others that are needed to determine the coefficients."""
        sizes = np.abs(self.residuals(coefs))
        inside = sizes < cutoff * self.residual_scale(sizes)
        return (
            self.spanning(inside if inside.sum() > self.q else smallest(sizes, min(self.q + 1, self.n))) > 0
        )

    def spanning(self, weights: Floats | Mask) -> Floats:
        """The weights, with weight 1 for a typical row of each direction that they leave undetermined.

        This repairs a subset that has missed all rows of a rare category. The added rows are fitted exactly,
        so no other residual changes.
        """
        repaired, previous = weights.astype(float), -1
        while True:
            grams = self.grams(repaired)
            floors = 2 * SINGULAR * (np.diagonal(grams[0]) + 1)[:-1]
            coefs, (rank,) = solve_grams(grams)
            if rank in (self.q, previous):
                return repaired
            previous, residuals = rank, self.residuals(coefs[0])
            free = repaired == 0
            for direction in whitener(grams[0])[np.diagonal(grams[0])[:-1] ** 2 < floors]:
                reach = self.rows @ direction
                outside = np.flatnonzero(free & (np.abs(reach) > 10))
                if len(outside):
                    order = np.argsort(residuals[outside] / reach[outside])
                    repaired[outside[order[len(order) // 2]]] = 1.0
                    free[outside] = False

    def all_spanning(self, weights: Floats | Mask) -> Floats:
        """`spanning` for a stack of weightings."""
        repaired = weights.astype(float)
        for fit in np.flatnonzero(solve_grams(self.grams(repaired))[1] < self.q):
            repaired[fit] = self.spanning(repaired[fit])
        return repaired

    def _stacked(self, weights: Floats | Mask) -> Floats:
        return np.ascontiguousarray(weights, dtype=float).reshape(-1, self.n)


def canonical_order(X: Floats, y: Floats) -> Ints:
    """An order of the rows that depends only on their values: by the response, and ties by the predictors."""
    order = np.argsort(y)
    if np.diff(y[order]).all():
        return order
    # A sum of the predictors, free of their units, with irrational weights so that only equal rows tie.
    keys = np.zeros(len(y))
    for place, column in enumerate(X.T):
        offsets = column - np.partition(column, len(y) // 2)[len(y) // 2]
        sizes = np.abs(offsets[offsets != 0])
        if len(sizes):
            keys += offsets / np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] * np.sqrt(place + np.pi)
    return np.lexsort([keys, y])


def smallest(values: Floats, count: int) -> Mask:
    """Marks the `count` smallest values along the last axis, and any that tie with them."""
    return values <= np.partition(values, count - 1)[..., count - 1 : count]
