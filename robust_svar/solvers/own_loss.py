"""A loss that has no dual form: whether the kernels can take it, and in what form."""

from __future__ import annotations

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Problem, Quantile
from robust_svar.problems.memory import remembered
from robust_svar.problems.probing import probed_kinks, values_at
from robust_svar.solvers.kernels.spline import CELL_BITS

_DOUBLINGS = 56  # from the spline's core to its ends


def loss_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this loss, or None if they can."""
    loss = problem.loss
    if loss.dual_form() is None and probed_kinks(loss) is None and spline_of(problem) is None:
        return f"{loss!r} is neither a smooth nor a piecewise-linear function of each cell"
    return None


def with_one_kink(problem: Problem) -> tuple[Problem, float]:
    """A loss with several kinks is a quantile loss on one shifted copy of the rows for each.

    Returns that problem, and the constant by which its objective is larger. Any other problem is its own.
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
    )
    excess = jumps @ loss.dual_form().value(-kinks.places) - kinks.at_zero
    return stacked, float(excess * problem.rows * problem.shape[1])


def spline_of(problem: Problem) -> tuple[Floats, float] | None:
    """The cubics and core of a `Spline`, if the loss is one smooth function of each cell, as far as probes show."""
    if problem.loss.acts_on != "cells":
        return None
    sizes = np.sort(np.abs(problem.Y[:: max(1, len(problem.Y) // 64)] @ problem.W), axis=None)
    typical = sizes[len(sizes) * 3 // 4] or 1.0
    scale = 16.0 ** min(round(np.log2(typical) / 4), 0)  # rounded, so that folds share their table
    core, k = scale / 1024, problem.shape[1]
    return remembered(lambda: _tabulated(problem, core), [problem.loss], (core, k))


def _tabulated(problem: Problem, core: float) -> tuple[Floats, float] | None:
    """Hermite's cubics through the loss's values and slopes, checked in the middle of each cell."""
    cells = 1 << CELL_BITS
    doublings, steps = np.divmod(np.arange(_DOUBLINGS * cells + 1), cells)
    knots = np.outer(core * (2.0**doublings * (1 + steps / cells) - 1), [1, -1])
    widths = np.outer(core * 2.0**doublings / cells, [1, -1])
    points = knots + widths * np.array([0, -1 / 64, 1 / 64, 1 / 2])[:, None, None]
    found = values_at(problem.loss, points.ravel(), problem.shape[1]).reshape(points.shape)
    values, before, after, middles = found
    with np.errstate(all="ignore"):
        slopes, chords = (after - before) * 32 / widths, np.diff(values, axis=0) / widths[:-1]
        start, end, width = slopes[:-1], slopes[1:], widths[:-1]
        bends = (3 * chords - 2 * start - end) / width, (start + end - 2 * chords) / width**2
        cubics = np.stack([knots[:-1], values[:-1], start, *bends], axis=2)
        errors = np.abs(values[:-1] + width * (chords / 2 + (start - end) / 8) - middles[:-1])
        rises = np.abs(values - values[0]) + np.abs(values[cells] - values[0]).max()
        allowed = 2e-5 * rises[cells:-1] + 1e-14 * np.abs(values[: -cells - 1]) + 1e-13 * core
    # Far out a loss may overflow. There, as beyond the table, it is infinite, and a step that far is taken back.
    is_outside = np.logical_or.accumulate(~np.isfinite(cubics).all(axis=2))
    is_outside[-cells:] = True
    if is_outside[10 * cells].any() or (errors[:-cells] > allowed)[~is_outside[:-cells]].any():
        return None
    cubics[is_outside] = 0.0, np.inf, 0.0, 0.0, 0.0
    return cubics.reshape(-1, 5), core
