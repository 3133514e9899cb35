"""A user's loss as a table of cubics, from the values of its expression: as it is, or with its kinks rounded."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Loss, Problem, remembered
from robust_svar.problems.evaluation import evaluate
from robust_svar.problems.losses.probing import profile_of, values_at

_BITS = 8  # each doubling of |r| + core has 2^8 cells of one width
_DOUBLINGS = 56  # from the core to the ends
_ROUNDED_DOUBLINGS = 32  # a rounded table's core is near one already


class Table(NamedTuple):
    """The first fields of a `Spline`."""

    cubics: Floats
    core: float
    bits: int


def table_of(problem: Problem) -> Table | None:
    """The loss to rounding, if probes show one smooth function of each cell, or of each row's norm."""
    if problem.loss.acts_on == "matrix":
        return None
    sizes = np.sort(np.abs(problem.Y[:: max(1, len(problem.Y) // 64)] @ problem.W), axis=None)
    typical = sizes[len(sizes) * 3 // 4] or 1.0
    scale = 16.0 ** min(round(np.log2(typical) / 4), 0)  # rounded, so that folds share their table
    core, k = scale / 1024, problem.shape[1]
    return remembered(lambda: _smooth_table(problem.loss, k, core), [problem.loss], (core, k))


def rounded_tables(loss: Loss, columns: int, width: float) -> list[Table]:
    """A loss on cells with its slope averaged over about `width`: one table, or one a column if they differ."""
    bits = min(int(np.ceil(-np.log2(width))), _BITS)
    core = width * 2**bits
    knots, widths = _knots(core, bits, _ROUNDED_DOUBLINGS)
    points = np.stack([knots, knots - widths / 2, knots + widths / 2])
    with np.errstate(all="ignore"):
        if profile_of(loss) is not None:
            found = values_at(loss, points.ravel(), columns)[None]
        else:
            found = evaluate(loss.expression, np.outer(points, np.ones(columns))).T
        tables = []
        for values, before, after in found.reshape(-1, *points.shape):
            slopes = (after - before) / widths
            areas = widths[:-1] * (slopes[:-1] + slopes[1:]) / 2
            integral = np.cumsum(np.vstack([values[:1], areas]), axis=0)
            tables.append(Table(_hermite(knots, integral, slopes).reshape(-1, 5), core, bits))
    return tables


def _knots(core: float, bits: int, doublings: int) -> tuple[Floats, Floats]:
    """The knots, and the signed width of the cell that each starts; one column for each side of zero."""
    cells = 1 << bits
    doubled, steps = np.divmod(np.arange(doublings * cells + 1), cells)
    knots = core * (2.0**doubled * (1 + steps / cells) - 1)
    return np.outer(knots, [1, -1]), np.outer(core * 2.0**doubled / cells, [1, -1])


def _hermite(knots: Floats, values: Floats, slopes: Floats) -> Floats:
    """For each cell, its knot and the coefficients of the cubic with these values and slopes at its ends."""
    start, end, width = slopes[:-1], slopes[1:], np.diff(knots, axis=0)
    chords = np.diff(values, axis=0) / width
    square, cube = (3 * chords - 2 * start - end) / width, (start + end - 2 * chords) / width**2
    return np.stack([knots[:-1], values[:-1], start, square, cube], axis=2)


def _smooth_table(loss: Loss, columns: int, core: float) -> Table | None:
    """None unless the cubics meet the loss at two points inside each cell."""
    cells = 1 << _BITS
    knots, widths = _knots(core, _BITS, _DOUBLINGS)
    # One check would not do: a cubic meets the loss in the middle of a cell that has a kink a quarter in.
    shares = np.array([0, -1 / 64, 1 / 64, 1 / 4, 3 / 4])[:, None, None]
    points = knots + widths * shares
    found = values_at(loss, points.ravel(), columns).reshape(points.shape)
    values, before, after = found[:3]
    # In another matrix the values differ if cells, or its size, affect one another.
    few = slice(None, 12 * cells, 97)
    if not np.allclose(values_at(loss, knots[few, 0], columns, 1), values[few, 0], 1e-12, 0):
        return None
    with np.errstate(all="ignore"):
        cubics = _hermite(knots, values, (after - before) * 32 / widths)
        _, level, slope, square, cube = cubics.transpose(2, 0, 1)
        d = widths[:-1] * shares[3:]
        errors = np.abs(level + d * (slope + d * (square + d * cube)) - found[3:, :-1]).max(axis=0)
        rises = np.abs(values - values[0]) + np.abs(values[3 * cells] - values[0]).max()
        allowed = 2e-5 * rises[cells:-1] + 1e-14 * np.abs(values[: -cells - 1]) + 1e-13 * core
    # Far out a loss may overflow. There, as beyond the table, it is NaN, which no solve takes for converged.
    is_outside = np.logical_or.accumulate(~np.isfinite(cubics).all(axis=2))
    is_outside[-cells:] = True
    if is_outside[10 * cells].any() or (errors[:-cells] > allowed)[~is_outside[:-cells]].any():
        return None
    cubics[is_outside] = np.nan
    return Table(cubics.reshape(-1, 5), core, _BITS)
