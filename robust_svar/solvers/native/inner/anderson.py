"""Anderson (1965) acceleration of a fixed-point iteration."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel
from robust_svar.solvers.native.quadratic import combine, dot

MEMORY = 8


@kernel
def extrapolate(points: Floats, moves: Floats, products: Floats, count: int, out: Floats) -> None:
    """Mix the last points so that the same mix of the moves that led to them is as short as it can be.

    `points` and `moves` are ring buffers to which `count` entries have been written. `products` keeps the
    inner products of the moves between calls.
    """
    size, newest = min(count, MEMORY), (count - 1) % MEMORY
    for a in range(size):
        products[a, newest] = products[newest, a] = dot(moves[a], moves[newest])
    system = np.empty((size, size + 1))
    for a in range(size):
        for b in range(size):
            system[a, b] = products[a, b]
        system[a, a] = products[a, a] * (1 + 1e-9) + 1e-300
        system[a, size] = 1.0
    for a in range(size):  # Gauss-Jordan; the matrix is positive definite
        for b in range(size):
            factor = 0.0 if b == a else system[b, a] / system[a, a]
            for c in range(a, size + 1):
                system[b, c] -= factor * system[a, c]
    total = 0.0
    for a in range(size):
        total += system[a, size] / system[a, a]
    for a in range(size):
        combine(out, 1.0 if a else 0.0, out, system[a, size] / system[a, a] / total, points[a])
