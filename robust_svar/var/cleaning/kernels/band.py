"""Conditional means and covariances of a set of cells, by a Cholesky factor that keeps the band."""

import numpy as np

from robust_svar.arrays import Floats, Ints
from robust_svar.compiled import inner
from robust_svar.var.cleaning.kernels.account import Account, Model, gradient, precision, shift


@inner
def refill(model: Model, account: Account, cells: Ints, span: int, end: int) -> tuple[Floats, Ints]:
    """Set the cells, given as rising positions t·k + i, to their mean given all the others.

    Returns the factor of their precision. Its row a is factor[starts[a] : starts[a + 1]], from the diagonal
    to the last cell within `span` rows, so time and memory are linear in the number of cells.
    """
    k, n = len(account.spare), len(cells)
    starts, last = np.zeros(n + 1, np.int64), 0
    for a in range(n):
        while last < n and cells[last] // k <= cells[a] // k + span:
            last += 1
        starts[a + 1] = starts[a] + last - a
    factor, step = np.zeros(starts[n]), np.zeros(n)
    for a in range(n):
        row, t, i = factor[starts[a] : starts[a + 1]], cells[a] // k, cells[a] % k
        for b in range(len(row)):
            row[b] += precision(model, account, t, i, cells[a + b] // k, cells[a + b] % k, end, True)
        pivot = np.sqrt(max(row[0], 1e-12))
        for b in range(len(row)):
            row[b] /= pivot
        row[0] = pivot
        step[a] = (step[a] - gradient(model, account, t, i, end, True)) / pivot
        for b in range(1, len(row)):
            step[a + b] -= row[b] * step[a]
            below, tail = factor[starts[a + b] :], row[b:]
            for c in range(len(tail)):
                below[c] -= tail[0] * tail[c]
    for a in range(n - 1, -1, -1):
        row = factor[starts[a] : starts[a + 1]]
        for b in range(1, len(row)):
            step[a] -= row[b] * step[a + b]
        step[a] /= row[0]
        shift(model, account, cells[a] // k, cells[a] % k, step[a], end)
    return factor, starts


@inner
def invert(factor: Floats, starts: Ints) -> None:
    """Overwrite the factor with the entries of the covariance that lie in its band (Takahashi's recurrence)."""
    for a in range(len(starts) - 2, -1, -1):
        row = factor[starts[a] : starts[a + 1]]
        product = np.zeros(len(row))
        for b in range(1, len(row)):
            below, tail, out = factor[starts[a + b] :], row[b:], product[b:]
            total = below[0] * tail[0]
            for c in range(1, len(tail)):
                total += below[c] * tail[c]
                out[c] += below[c] * tail[0]
            out[0] += total
        own = 1.0
        for b in range(1, len(row)):
            own += row[b] * product[b]
            row[b] = -product[b] / row[0]
        row[0] = own / row[0] ** 2
