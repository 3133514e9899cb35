"""Minimises the quadratic over the non-zero entries, by conjugate gradients.

Each equation's own block of the Hessian is inverted exactly, so collinear regressors cost nothing and only
the correlation between equations is left to the iteration.
"""

from typing import NamedTuple

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.kernels.quadratic import Quadratic, combine, dot, sandwich

_MOST_FACTOR_ENTRIES = 20_000_000


class Factors(NamedTuple):
    """For each equation, the Cholesky factor of its block on columns `order[:size]`, packed by rows.

    The diagonal holds reciprocals. Columns past the capacity are preconditioned by their diagonal alone.
    """

    packed: Floats
    order: Ints
    size: Ints


def empty_factors(k: int, m: int) -> Factors:
    capacity = min(m, int(np.sqrt(2 * _MOST_FACTOR_ENTRIES / k)))
    packed = np.empty((k, capacity * (capacity + 1) // 2))
    return Factors(packed, np.zeros((k, capacity), dtype=np.int64), np.zeros(k, dtype=np.int64))


@leaf
def _forward(packed: Floats, vector: Floats, size: int) -> None:
    for a in range(size):
        row = packed[a * (a + 1) // 2 :]
        total = 0.0
        for b in range(a):
            total += row[b] * vector[b]
        vector[a] = (vector[a] - total) * row[a]


@leaf
def _refactor(quadratic: Quadratic, ridge: Floats, face: Floats, factors: Factors, pending: Floats) -> None:
    """Keep each factor up to the first column that has left the face, and append the rest."""
    gram = quadratic.gram
    for i in range(face.shape[0]):
        packed, order, own = factors.packed[i], factors.order[i], quadratic.omega[i, i]
        for j in range(face.shape[1]):
            pending[j] = face[i, j]
        size, old_size = 0, factors.size[i]
        while size < old_size and pending[order[size]]:
            pending[order[size]] = 0.0
            size += 1
        # Long-standing columns go first again, since the newest are the likeliest to leave.
        for place in range(size, old_size + face.shape[1]):
            j = order[place] if place < old_size else place - old_size
            if pending[j] and size < len(order):
                pending[j] = 0.0
                row = packed[size * (size + 1) // 2 :]
                for a in range(size):
                    row[a] = own * gram[j, order[a]]
                _forward(packed, row, size)
                pivot = own * gram[j, j] + ridge[i, j]
                for a in range(size):
                    pivot -= row[a] ** 2
                row[size] = 1.0 / np.sqrt(max(pivot, 1e-9 * own))
                order[size] = j
                size += 1
        factors.size[i] = size


@leaf
def _precondition(factors: Factors, residual: Floats, vector: Floats, out: Floats) -> None:
    for i in range(residual.shape[0]):
        for j in range(residual.shape[1]):
            out[i, j] = residual[i, j]
        packed, order, size = factors.packed[i], factors.order[i], factors.size[i]
        for a in range(size):
            vector[a] = residual[i, order[a]]
        _forward(packed, vector, size)
        for a in range(size - 1, -1, -1):
            row = packed[a * (a + 1) // 2 :]
            value = vector[a] * row[a]
            out[i, order[a]] = value
            for b in range(a):
                vector[b] -= value * row[b]


@inner
def solve_on_face(
    quadratic: Quadratic,
    ridge: Floats,
    face: Floats,
    factors: Factors,
    residual: Floats,
    step: Floats,
    reduction: float,
) -> None:
    """Add to `step` the solution of (Hessian + ridge)·x = residual on the face, a matrix of ones and zeros.

    `residual` is kept up to date in every entry. It stops when its squared norm has fallen by `reduction`.
    """
    k, m = face.shape
    work = np.zeros((5, k, m))
    direction, preconditioned, curved, masked, spare = work[0], work[1], work[2], work[3], work[4]
    _refactor(quadratic, ridge, face, factors, spare[0])
    norm, goal = np.inf, 0.0
    for iteration in range(300):
        for i in range(k):
            for j in range(m):
                masked[i, j] = face[i, j] * residual[i, j]
        _precondition(factors, masked, spare[0], preconditioned)
        previous, norm = norm, dot(masked, preconditioned)
        if iteration == 0:
            goal = reduction * norm
        if norm <= goal:
            return
        combine(direction, 1.0, preconditioned, norm / previous, direction)
        sandwich(quadratic.omega, direction, quadratic.gram, spare, curved)
        for i in range(k):
            for j in range(m):
                curved[i, j] += ridge[i, j] * direction[i, j]
        # The floor bounds the step along a direction in which the quadratic is flat.
        curvature = dot(direction, curved)
        floor = 1e-12 * dot(direction, direction)
        length = norm / max(curvature, floor)
        combine(step, 1.0, step, length, direction)
        combine(residual, 1.0, residual, -length, curved)
        if curvature < floor:
            return
