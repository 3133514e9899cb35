"""Conditional means and covariances of a set of cells, by a Cholesky factor that keeps the band."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.cleaning.kernels.account import Account, Model, gradient, precision, shift
from robust_svar.compiled import inner, leaf


@inner
def refill(model: Model, account: Account, cells: Ints, span: int, end: int) -> tuple[Floats, Ints]:
    """Set the cells, given as pairs (t, i) in time order, to their mean given all the others.

    Returns the factor of their precision. Its row a is factor[starts[a] : starts[a + 1]], from the diagonal
    to the last cell within `span` rows, so time and memory are linear in the number of cells.
    """
    n, last = len(cells), 0
    starts = np.empty(n + 1, np.int64)
    starts[0] = 0
    for a in range(n):
        while last < n and cells[last, 0] <= cells[a, 0] + span:
            last += 1
        starts[a + 1] = starts[a] + last - a
    factor, step = np.empty(starts[n]), np.empty(n)
    for a in range(n):
        t, i = cells[a, 0], cells[a, 1]
        step[a] = -gradient(model, account, t, i, end, True)
        for b in range(starts[a + 1] - starts[a]):
            later, j = cells[a + b, 0], cells[a + b, 1]
            factor[starts[a] + b] = precision(model, account, t, i, later, j, end, True)
    _solve(factor, starts, step)
    for a in range(n):
        shift(model, account, cells[a, 0], cells[a, 1], step[a], end)
    return factor, starts


@leaf
def _eliminate(band: Floats, starts: Ints, first: int, a: int) -> None:
    """Take the factor's rows from `first` on out of row a: four at a time where they end together."""
    row, above = band[starts[a] :], first
    while above < a:
        size = starts[above + 1] - starts[above]
        at, length = starts[above] + a - above, size - (a - above)
        w = band[at:]
        if above + 4 <= a and starts[above + 4] - starts[above] == 4 * size - 6:
            x, y, z = band[at + size - 1 :], band[at + 2 * size - 3 :], band[at + 3 * size - 6 :]
            w0, x0, y0, z0 = w[0], x[0], y[0], z[0]
            for c in range(length):
                row[c] -= w0 * w[c] + x0 * x[c] + y0 * y[c] + z0 * z[c]
            above += 4
        else:
            w0 = w[0]
            for c in range(length):
                row[c] -= w0 * w[c]
            above += 1


@leaf
def _solve(band: Floats, starts: Ints, vector: Floats) -> None:
    """Overwrite a banded matrix with its Cholesky factor, and the vector with the matrix's inverse times it."""
    first = 0  # the first row that reaches column a
    for a in range(len(vector)):
        while starts[first + 1] - starts[first] <= a - first:
            first += 1
        _eliminate(band, starts, first, a)
        at = starts[a]
        band[at] = pivot = np.sqrt(max(band[at], 1e-12))
        vector[a] = solved = vector[a] / pivot
        for b in range(1, starts[a + 1] - at):
            band[at + b] = share = band[at + b] / pivot
            vector[a + b] -= share * solved
    for a in range(len(vector) - 1, -1, -1):
        for b in range(1, starts[a + 1] - starts[a]):
            vector[a] -= band[starts[a] + b] * vector[a + b]
        vector[a] /= band[starts[a]]


@inner
def invert(factor: Floats, starts: Ints) -> None:
    """Overwrite the factor with the entries of the covariance that lie in its band (Takahashi's recurrence)."""
    product = np.empty(len(starts))
    for a in range(len(starts) - 2, -1, -1):
        row, size = factor[starts[a] :], starts[a + 1] - starts[a]
        for b in range(size - 1, 0, -1):
            below, tail, out = factor[starts[a + b] :], row[b:], product[b:]
            share = tail[0]
            total = below[0] * share
            for c in range(1, size - b):
                total += below[c] * tail[c]
                out[c] += below[c] * share
            out[0] = total
        own = 1.0
        for b in range(1, size):
            own += row[b] * product[b]
            row[b] = -product[b] / row[0]
        row[0] = own / row[0] ** 2
