"""A loss that has no dual form: whether the kernels can take it, and in what form."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import DualForm, Loss, Problem, Quantile, remembered
from robust_svar.problems.losses.probing import probed_kinks, profile_of, values_at
from robust_svar.solvers.native.losses.piecewise import Piecewise
from robust_svar.solvers.native.losses.spline import CELL_BITS, Spline

_DOUBLINGS = 56  # from the spline's core to its ends


def loss_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this loss, or None if they can."""
    loss = problem.loss
    if problem.cell_weights is not None and loss.acts_on != "cells":
        return f"it takes cell weights only with a loss on cells, which {loss!r} is not"
    if loss.dual_form() or probed_kinks(loss) or spans_of(loss) or _spline_of(problem):
        return None
    return f"{loss!r} is neither a smooth nor a piecewise-quadratic function of each cell"


def user_form(problem: Problem, root: Floats, cells: Floats) -> Piecewise | Spline:
    """For a loss that is not refused, and is not piecewise linear."""
    if spans := spans_of(problem.loss):
        return Piecewise(*spans, root, cells)
    table = _spline_of(problem)
    assert table is not None
    return Spline(*table, root, cells, problem.loss.acts_on == "rows")


def with_even_rows(problem: Problem) -> Problem:
    """The same problem with cell weights that average one in each row. The rest then shapes the Hessian."""
    if problem.cell_weights is None:
        return problem
    weights = problem.weighted(np.ones(problem.Y.shape))
    means = weights.mean(axis=1)
    return problem.replace(row_weights=means, cell_weights=weights / np.where(means, means, 1.0)[:, None])


def with_one_kink(problem: Problem) -> tuple[Problem, float]:
    """A loss with several kinks is a quantile loss on one shifted copy of the rows for each.

    Returns that problem, and the constant by which its objective is larger. Any other problem is its own.
    Cell weights must average one in each row.
    """
    kinks = None if problem.loss.dual_form() else probed_kinks(problem.loss)
    if kinks is None:
        return problem, 0.0
    loss, jumps = Quantile(kinks.slopes[-1] / np.ptp(kinks.slopes)), np.diff(kinks.slopes)
    shift = np.linalg.pinv(problem.W).sum(axis=0)  # moves each whitened residual by one
    weights = np.ones(len(problem.X)) if problem.row_weights is None else problem.row_weights
    stacked = problem.replace(
        X=np.tile(problem.X, (len(jumps), 1)),
        Y=np.vstack([problem.Y - place * shift for place in kinks.places]),
        loss=loss,
        row_weights=np.kron(jumps, weights),
        cell_weights=None if problem.cell_weights is None else np.tile(problem.cell_weights, (len(jumps), 1)),
    )
    excess = jumps @ loss.dual_form().value(-kinks.places) - kinks.at_zero
    return stacked, float(excess * problem.rows * problem.shape[1])


def spans_of(loss: Loss) -> tuple[Floats, float] | None:
    """The spans and the value at zero of a `Piecewise`, if the loss is made of quadratics and has a kink."""
    if loss.acts_on != "cells" or loss.dual_form() or probed_kinks(loss):
        return None
    return remembered(lambda: _read_spans(loss), [loss])


def _read_spans(loss: Loss) -> tuple[Floats, float] | None:
    from robust_svar.solvers.canonical.reading import read_sum

    values = profile_of(loss)
    hinges: list[tuple[DualForm, float, float]] = []
    for each in (values is not None and read_sum(loss.expression, (1, 1))) or []:
        if not isinstance(each.function, DualForm):
            return None
        hinges += [(each.function, a, c) for a, c in np.c_[each.matrix.toarray(), each.offset]]
    if values is None or not hinges:
        return None
    bends = [(u * f.curvature - c) / a for f, a, c in hinges for u in (f.low, f.high) if a and np.isfinite(u)]
    ends = np.unique(np.r_[0.0, bends].round(14))
    # The slope is linear on each span, so two points inside it give that line.
    padded = np.r_[2 * ends[0] - 1, ends, 2 * ends[-1] + 1]
    inside = padded[:-1] + np.outer([0.25, 0.75], np.diff(padded))
    slopes = np.sum([a * f.slope(a * inside + c) for f, a, c in hinges], axis=0)
    bend = np.diff(slopes, axis=0)[0] / np.diff(inside, axis=0)[0]
    bend[np.abs(np.diff(slopes, axis=0)[0]) <= 1e-13 * np.abs(slopes[0])] = 0.0
    linear = slopes[0] - bend * inside[0]
    if np.max(np.diff(linear) + np.diff(bend) * ends) <= 1e-9 * np.abs(slopes).max():
        return None  # it is smooth
    return np.c_[np.r_[-np.inf, ends], np.r_[ends, np.inf], linear, bend], float(values[len(values) // 2])


def _spline_of(problem: Problem) -> tuple[Floats, float] | None:
    """The cubics and core of a `Spline`, if probes show one smooth function of each cell, or row's norm."""
    if problem.loss.acts_on == "matrix":
        return None
    sizes = np.sort(np.abs(problem.Y[:: max(1, len(problem.Y) // 64)] @ problem.W), axis=None)
    typical = sizes[len(sizes) * 3 // 4] or 1.0
    scale = 16.0 ** min(round(np.log2(typical) / 4), 0)  # rounded, so that folds share their table
    core, k = scale / 1024, problem.shape[1]
    return remembered(lambda: _tabulated(problem, core), [problem.loss], (core, k))


def _tabulated(problem: Problem, core: float) -> tuple[Floats, float] | None:
    """Hermite's cubics through the loss's values and slopes, checked at two points inside each cell."""
    cells = 1 << CELL_BITS
    doublings, steps = np.divmod(np.arange(_DOUBLINGS * cells + 1), cells)
    knots = np.outer(core * (2.0**doublings * (1 + steps / cells) - 1), [1, -1])
    widths = np.outer(core * 2.0**doublings / cells, [1, -1])
    # One check would not do: a cubic meets the loss in the middle of a cell that has a kink a quarter in.
    shares = np.array([0, -1 / 64, 1 / 64, 1 / 4, 3 / 4])[:, None, None]
    points = knots + widths * shares
    found = values_at(problem.loss, points.ravel(), problem.shape[1]).reshape(points.shape)
    values, before, after = found[:3]
    # In another matrix the values differ if cells, or its size, affect one another.
    few = slice(None, 12 * cells, 97)
    if not np.allclose(values_at(problem.loss, knots[few, 0], problem.shape[1], 1), values[few, 0], 1e-12, 0):
        return None
    with np.errstate(all="ignore"):
        slopes, chords = (after - before) * 32 / widths, np.diff(values, axis=0) / widths[:-1]
        start, end, width = slopes[:-1], slopes[1:], widths[:-1]
        bends = (3 * chords - 2 * start - end) / width, (start + end - 2 * chords) / width**2
        cubics = np.stack([knots[:-1], values[:-1], start, *bends], axis=2)
        d = width * shares[3:]
        errors = np.abs(values[:-1] + d * (start + d * (bends[0] + d * bends[1])) - found[3:, :-1]).max(
            axis=0
        )
        rises = np.abs(values - values[0]) + np.abs(values[3 * cells] - values[0]).max()
        allowed = 2e-5 * rises[cells:-1] + 1e-14 * np.abs(values[: -cells - 1]) + 1e-13 * core
    # Far out a loss may overflow. There, as beyond the table, it is NaN, which no solve takes for converged.
    is_outside = np.logical_or.accumulate(~np.isfinite(cubics).all(axis=2))
    is_outside[-cells:] = True
    if is_outside[10 * cells].any() or (errors[:-cells] > allowed)[~is_outside[:-cells]].any():
        return None
    cubics[is_outside] = np.nan
    return cubics.reshape(-1, 5), core


def is_piecewise_linear(loss: Loss) -> bool:
    form = loss.dual_form()
    return probed_kinks(loss) is not None if form is None else form.curvature == 0 and loss.acts_on == "cells"


def has_kinks(loss: Loss) -> bool:
    return is_piecewise_linear(loss) or spans_of(loss) is not None
