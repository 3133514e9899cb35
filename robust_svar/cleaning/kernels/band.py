"""Conditional means and covariances of a set of cells, by a Cholesky factor that keeps the band.

This is the precision form of the Kalman smoother: Chan and Jeliazkov (2009), "Efficient simulation and
integrated likelihood estimation in state space models".
"""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.cleaning.kernels.likelihood import set_value
from robust_svar.cleaning.kernels.state import Model, State
from robust_svar.compiled import inner, leaf

# Each unknown cell is also drawn toward the series' centre with this precision. It is felt only deep in a long
# gap, where a unit root would leave the system singular.
_ANCHOR = 1e-7


@inner
def refill(model: Model, state: State, cells: Ints, span: int, end: int) -> tuple[Floats, Ints]:
    """Set the cells, given as pairs (t, i) in time order, to their mean given all the others.

    Returns the factor of their precision. Its row a is factor[starts[a] : starts[a + 1]], from the diagonal
    to the last cell within `span` rows, so time and memory are linear in the number of cells.
    """
    n, k, last, widest = len(cells), len(model.omega), 0, 0
    starts = np.empty(n + 1, np.int64)
    starts[0] = 0
    for a in range(n):
        while last < n and cells[last, 0] <= cells[a, 0] + span:
            last += 1
        starts[a + 1] = starts[a] + last - a
        widest = max(widest, last - a)
    factor, step = np.zeros(starts[n]), np.zeros(n)
    for a in range(n):
        t, i = cells[a, 0], cells[a, 1]
        factor[starts[a]] = 1.0 if t < model.start else _ANCHOR
        step[a] = -factor[starts[a]] * state.values[t, i]
    effects, freed = np.empty((k, widest)), np.empty((k, k))
    low = high = 0  # the cells that reach the row
    for row in range(max(cells[0, 0], model.start) if n else end, end):
        while high < n and cells[high, 0] <= row:
            high += 1
        while low < high and cells[low, 0] < row - model.lags:
            low += 1
        if low == n:
            break
        if low < high:
            omega = freed if _free_shocks(model, state, row, freed) else model.omega
            _add_row(model, state, row, omega, cells[low:high], effects, factor, starts[low:], step[low:])
    _solve(factor, starts, step)
    for a in range(n):
        t, i = cells[a, 0], cells[a, 1]
        set_value(model, state, t, i, state.values[t, i] + step[a], end)
    return factor, starts


@leaf
def _free_shocks(model: Model, state: State, row: int, freed: Floats) -> bool:
    """Whether the row has shocks; if so, `freed` is omega with each shock's square added to its variance."""
    k, found = len(model.omega), False
    for s in range(k):
        if state.shock[row, s] == 0:
            continue
        source = freed if found else model.omega
        column, found = state.spare[0], True
        for i in range(k):
            column[i] = source[s, i]
        share = (1 - 1 / state.shock[row, s]) / column[s]
        for i in range(k):
            for j in range(k):
                freed[i, j] = source[i, j] - share * column[i] * column[j]
    return found


@leaf
def _add_row(
    model: Model,
    state: State,
    row: int,
    omega: Floats,
    cells: Ints,
    effects: Floats,
    band: Floats,
    starts: Ints,
    step: Floats,
) -> None:
    """Add one row's equation to the precision and to the negative gradient of the cells that reach it."""
    n, k = len(cells), len(model.omega)
    product, inverse = state.spare[0], state.spare[1]
    for j in range(k):
        inverse[j] = np.sqrt(state.row_weight[row]) / state.scale[row, j]
    for a in range(n):
        effect = model.effect[(row - cells[a, 0]) * k + cells[a, 1]]
        for j in range(k):
            effects[j, a] = effect[j] * inverse[j]
    for a in range(n):
        for j in range(k):
            product[j] = 0.0
        for i in range(k):
            effect_on = effects[i, a]
            for j in range(k if effect_on else 0):
                product[j] += effect_on * omega[i, j]
        out = band[starts[a] :]
        for j in range(k):
            share, later = product[j], effects[j, a:]
            step[a] -= share * inverse[j] * state.innovation[row, j]
            for b in range(n - a):
                out[b] += share * later[b]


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
