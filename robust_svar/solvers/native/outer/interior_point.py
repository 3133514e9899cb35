"""Finishes an absolute or quantile fit exactly, by an interior-point method on the non-zero entries.

It is Mehrotra's (1992) predictor-corrector, in the Frisch-Newton form of Portnoy and Koenker (1997).
An L1 term is the loss of one more residual, -coef, so the whole problem is one quantile regression whose
dual variables have their own bounds. Its normal equations have one row for each working entry.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from robust_svar._base.arrays import Floats, Mask
from robust_svar.solvers.native.design import Design
from robust_svar.solvers.native.losses.bounded import Bounded
from robust_svar.solvers.native.prox.separable import Separable

MOST_ENTRIES = 2500
_MOST_GRAM_CELLS = 50_000_000


def finish(
    rows: Design, loss: Bounded, penalty: Separable, lam: float, coef: Floats, dual: Floats, gap: float
) -> tuple[Floats, float] | None:
    """The coefficients and their duality gap, about `gap`; None if there are too many or the method fails."""
    # No gradient exceeds this, so it closes a side as well as infinity does.
    width = (loss.root * loss.weights).max(axis=0)
    closed = 2 * max(-loss.low, loss.high) * np.outer(np.abs(rows.mix_t).sum(1), width @ np.abs(rows.design))
    up, down = (np.minimum(max(lam, 1e-200) * side, closed) for side in (penalty.up, penalty.down))
    neg_gradient = rows.mix_t @ dual @ rows.design
    working = (coef != 0) | (neg_gradient > 0.9 * up) | (neg_gradient < -0.9 * down)
    for _ in range(12):
        if working.sum() > MOST_ENTRIES or len(coef) * working.any(axis=0).sum() ** 2 > _MOST_GRAM_CELLS:
            return None
        solved = _Reduced(rows, loss, working, up, down, lam * penalty.ridge).solve(coef, gap)
        if solved is None:
            return None
        coef, dual, reached = solved
        neg_gradient = rows.mix_t @ dual @ rows.design
        if not (~working & ((neg_gradient > up) | (neg_gradient < -down))).any():
            return coef, reached
        working |= (neg_gradient > 0.9 * up) | (neg_gradient < -0.9 * down)
    return None


class _Reduced:
    """The problem on the working entries b. Residuals are stacked: the data's, then -b for each L1 term."""

    def __init__(
        self, rows: Design, loss: Bounded, working: Mask, up: Floats, down: Floats, ridge: Floats
    ) -> None:
        used = working.any(axis=0)
        self.working, self.design, self.mix = working, rows.design.T[used], rows.mix
        self.equation, self.column = np.nonzero(working[:, used])
        self.has_l1 = (up + down)[working] > 1e-100
        width = np.broadcast_to(loss.root * loss.weights, rows.response.shape)
        self.counted = width > 1e-13 * width.max(axis=1, keepdims=True)  # the rest add only rounding
        width = width[self.counted]
        self.ridge, self.cells = ridge[working], len(width)
        self.response = np.concatenate([rows.response[self.counted], np.zeros(self.has_l1.sum())])
        self.low = np.concatenate([loss.low * width, -up[working][self.has_l1]])
        self.high = np.concatenate([loss.high * width, down[working][self.has_l1]])

    def fitted(self, b: Floats) -> Floats:
        coef = np.zeros((len(self.mix), len(self.design)))
        coef[self.equation, self.column] = b
        return np.concatenate([(self.mix @ coef @ self.design)[self.counted], b[self.has_l1]])

    def on_cells(self, stacked: Floats) -> Floats:
        """The data's part of a stacked vector, k by n, with zeros in the cells that have no weight."""
        cells = np.zeros(self.counted.shape)
        cells[self.counted] = stacked[: self.cells]
        return cells

    def adjoint(self, u: Floats) -> Floats:
        """The transpose of `fitted`."""
        neg_gradient = self.mix.T @ (self.on_cells(u) @ self.design.T)
        neg_gradient = neg_gradient[self.equation, self.column]
        neg_gradient[self.has_l1] += u[self.cells :]
        return neg_gradient

    def normal_matrix(self, weights: Floats) -> Floats:
        size = len(self.column)
        roots = (self.design * np.sqrt(row) for row in self.on_cells(weights))
        grams = np.array([root @ root.T for root in roots])
        matrix = np.empty((size, size))
        for i in np.unique(self.equation):
            own = self.equation == i
            mixed = np.tensordot(self.mix * self.mix[:, [i]], grams[:, self.column[own]], axes=(0, 0))
            matrix[:, own] = mixed[self.equation, :, self.column]
        diagonal = matrix.diagonal() * (1 + 1e-13) + self.ridge + 1e-200
        diagonal[self.has_l1] += weights[self.cells :]
        np.fill_diagonal(matrix, diagonal)
        return matrix

    def solve(self, start: Floats, aim: float) -> tuple[Floats, Floats, float] | None:
        """Mehrotra's method. A residual is parts[0] - parts[1]; room is the dual's distance to each bound."""
        b, span = start[self.working], self.high - self.low
        residuals = self.response - self.fitted(b)
        margin = max(0.1 * float(np.median(np.abs(residuals) * span)), 1e3 * aim / len(span)) / span
        parts = np.maximum([residuals, -residuals], 0) + margin
        room = span * parts[::-1] / parts.sum(axis=0)
        infeasible = 1.0  # the share of the starting dual residual that is left
        for _ in range(80):
            gap = float(np.vdot(parts, room))
            if gap <= aim and infeasible <= 1e-9:
                return self._rounded(b, self.high - room[0], gap)
            try:
                step, part_step, room_step = self._direction(b, parts, room, max(gap, 0.01 * aim))
            except LinAlgError:
                return None
            primal, dual = self._lengths(parts, part_step, room, room_step)
            b, parts, room = b + primal * step, parts + primal * part_step, room + dual * room_step
            infeasible *= 1 - dual
        return None

    def _direction(self, b: Floats, parts: Floats, room: Floats, gap: float) -> tuple[Floats, Floats, Floats]:
        ratio = parts / room
        weights = 1 / (ratio[0] + ratio[1])
        factor = cho_factor(self.normal_matrix(weights), overwrite_a=True, check_finite=False)
        residuals, u = self.response - self.fitted(b), self.high - room[0]

        def toward(products: Floats) -> tuple[Floats, Floats, Floats]:
            aimed = products / room
            wanted = weights * (residuals - aimed[0] + aimed[1])
            step = cho_solve(factor, self.adjoint(u + wanted) - self.ridge * b, check_finite=False)
            change = wanted - weights * self.fitted(step)
            room_step = np.array([-change, change])
            return step, aimed - parts - ratio * room_step, room_step

        _, part_step, room_step = toward(np.zeros(1))
        primal, dual = self._lengths(parts, part_step, room, room_step)
        predicted = np.vdot(parts + primal * part_step, room + dual * room_step)
        centring = max(min(predicted / gap, 1.0) ** 3, 1e-4)
        return toward(centring * gap / parts.size - min(primal, dual) * part_step * room_step)

    def _lengths(
        self, parts: Floats, part_step: Floats, room: Floats, room_step: Floats
    ) -> tuple[float, float]:
        primal, dual = (
            0.999 / max(-(s / x).min(), 0.999) for x, s in ((parts, part_step), (room, room_step))
        )
        return (min(primal, dual),) * 2 if self.ridge.any() else (primal, dual)

    def _value(self, b: Floats) -> float:
        residuals = self.response - self.fitted(b)
        return float(np.maximum(self.high * residuals, self.low * residuals).sum() + 0.5 * self.ridge @ b**2)

    def _rounded(self, b: Floats, u: Floats, gap: float) -> tuple[Floats, Floats, float]:
        """Zero the entries whose dual variable is further from its bounds than they are from zero."""
        slack = np.zeros(len(b))
        slack[self.has_l1] = np.where(
            b[self.has_l1] > 0, (u - self.low)[self.cells :], (self.high - u)[self.cells :]
        )
        typical = np.median(np.abs(self.response - self.fitted(b))[: self.cells]) + np.sqrt(gap / self.cells)
        sparse = np.where(np.abs(b) < typical * slack, 0.0, b)
        coef = np.zeros(self.working.shape)
        coef[self.working] = sparse
        return (
            coef,
            self.on_cells(u),
            gap + max(self._value(sparse) - self._value(b), 0.0),
        )
