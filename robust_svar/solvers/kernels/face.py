"""Minimises the quadratic over the non-zero entries, by conjugate gradients.

Each equation's own block of the Hessian is inverted exactly, so collinear regressors cost nothing and only
the correlation between equations is left to the iteration.
"""

from typing import NamedTuple

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.kernels.quadratic import Quadratic

_MOST_FACTOR_ENTRIES = 1_000_000


class Face(NamedTuple):
    """The entries in play, which vectors list in this order. place[i, j] is an entry's position plus one.

    An entry that has been dropped keeps its position, but its place becomes zero.
    """

    equation: Ints
    column: Ints
    place: Ints
    ridge: Floats


class Factors(NamedTuple):
    """For each equation, the Cholesky factor of its block on columns `order[:size]`, packed by rows.

    The diagonal holds reciprocals. Columns past the capacity are preconditioned by their diagonal alone.
    """

    packed: Floats
    order: Ints
    size: Ints


def empty_factors(k: int, m: int) -> Factors:
    capacity = min(m, int((2 * _MOST_FACTOR_ENTRIES / k) ** 0.5))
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
def _refactor(quadratic: Quadratic, face: Face, factors: Factors, pending: Floats) -> None:
    """Keep each factor up to the first column that has left the face, and append the rest."""
    gram, (k, m) = quadratic.gram, face.place.shape
    for i in range(k):
        packed, order, own = factors.packed[i], factors.order[i], quadratic.omega[i, i]
        for j in range(m):
            pending[j] = face.place[i, j]
        size, old_size = 0, factors.size[i]
        while size < old_size and pending[order[size]]:
            pending[order[size]] = 0.0
            size += 1
        # Long-standing columns go first again, since the newest are the likeliest to leave.
        for turn in range(size, old_size + m):
            j = order[turn] if turn < old_size else turn - old_size
            if pending[j] and size < len(order):
                pending[j] = 0.0
                row = packed[size * (size + 1) // 2 :]
                for a in range(size):
                    row[a] = own * gram[j, order[a]]
                _forward(packed, row, size)
                pivot = own * gram[j, j] + face.ridge[face.place[i, j] - 1]
                for a in range(size):
                    pivot -= row[a] ** 2
                row[size] = 1.0 / np.sqrt(max(pivot, 1e-11 * own))
                order[size] = j
                size += 1
        factors.size[i] = size


@leaf
def _precondition(face: Face, factors: Factors, residual: Floats, vector: Floats, out: Floats) -> None:
    for at in range(len(out)):
        out[at] = residual[at] if face.place[face.equation[at], face.column[at]] else 0.0
    for i in range(len(factors.size)):
        packed, order, size = factors.packed[i], factors.order[i], factors.size[i]
        for a in range(size):
            vector[a] = residual[face.place[i, order[a]] - 1]
        _forward(packed, vector, size)
        for a in range(size - 1, -1, -1):
            row = packed[a * (a + 1) // 2 :]
            value = vector[a] * row[a]
            out[face.place[i, order[a]] - 1] = value
            for b in range(a):
                vector[b] -= value * row[b]


@leaf
def curve(quadratic: Quadratic, face: Face, vector: Floats, spare: Floats, out: Floats) -> None:
    """out = (Hessian + ridge) @ vector, on the face. `spare` is m + 1 by the larger of k and m."""
    k, m = face.place.shape
    row, at = spare[m], 0
    for i in range(k):
        for j in range(m):
            row[j] = 0.0
        while at < len(vector) and face.equation[at] == i:
            source, value = quadratic.gram[face.column[at]], vector[at]
            for j in range(m if value else 0):
                row[j] += value * source[j]
            at += 1
        for j in range(m):
            spare[j, i] = row[j]
    for at in range(len(vector)):
        ties, products, total = quadratic.omega[face.equation[at]], spare[face.column[at]], 0.0
        for i in range(k):
            total += ties[i] * products[i]
        out[at] = total + face.ridge[at] * vector[at]


@inner
def solve_on_face(
    quadratic: Quadratic,
    face: Face,
    factors: Factors,
    residual: Floats,
    step: Floats,
    spare: Floats,
    reduction: float,
) -> None:
    """Add to `step` the solution of (Hessian + ridge)·x = residual, until its squared norm falls by `reduction`.

    `residual` is kept up to date, also in the entries that have been dropped.
    """
    work = np.zeros((3, len(step)))
    direction, preconditioned, curved = work[0], work[1], work[2]
    _refactor(quadratic, face, factors, spare[0])
    norm, goal = np.inf, 0.0
    for iteration in range(500):
        _precondition(face, factors, residual, spare[0], preconditioned)
        previous, norm = norm, np.dot(residual, preconditioned)
        if iteration == 0:
            goal = reduction * norm
        if norm <= goal:
            return
        for at in range(len(step)):
            direction[at] = preconditioned[at] + norm / previous * direction[at]
        curve(quadratic, face, direction, spare, curved)
        # The floor bounds the step along a direction in which the quadratic is flat.
        curvature, floor = np.dot(direction, curved), 1e-14 * np.dot(direction, direction)
        length = norm / max(curvature, floor)
        for at in range(len(step)):
            step[at] += length * direction[at]
            residual[at] -= length * curved[at]
        if curvature < floor:
            return
