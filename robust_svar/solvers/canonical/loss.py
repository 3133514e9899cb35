"""A loss that has no dual form: whether the kernels can take it, and in what form."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import DualForm, Loss, Problem, Quantile, remembered
from robust_svar.problems.losses.probing import probed_kinks, profile_of
from robust_svar.solvers.canonical.table import table_of


def loss_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this loss, or None if they can."""
    loss = problem.loss
    if problem.cell_weights is not None and loss.acts_on != "cells":
        return f"it takes cell weights only with a loss on cells, which {loss!r} is not"
    if loss.dual_form() or has_kinks(loss) or table_of(problem):
        return None
    return f"{loss!r} is neither a smooth nor a piecewise-quadratic function of each cell"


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
    if loss.acts_on != "cells" or not loss.is_convex or loss.dual_form() or probed_kinks(loss):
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


def is_piecewise_linear(loss: Loss) -> bool:
    form = loss.dual_form()
    return probed_kinks(loss) is not None if form is None else form.curvature == 0 and loss.acts_on == "cells"


def has_kinks(loss: Loss) -> bool:
    return is_piecewise_linear(loss) or spans_of(loss) is not None
