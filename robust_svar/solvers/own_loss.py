"""A loss that states no dual form: whether the kernels can take it, and what they ask of it."""

from __future__ import annotations

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Loss, Problem
from robust_svar.problems.term import evaluate


def loss_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this loss, or None if they can."""
    if problem.loss.dual_form() is None and not _is_smooth_and_uniform(problem):
        return f"{problem.loss!r} is not a smooth function of each cell"
    return None


def _is_smooth_and_uniform(problem: Problem) -> bool:
    """Whether a user's loss is, as far as probes show, one smooth finite function applied to each cell."""
    if problem.loss.acts_on != "cells":
        return False
    k = problem.shape[1]
    reach = 4 * np.median(np.abs(problem.Y @ problem.W)) or 1.0
    probes = np.repeat(reach * np.linspace(-1, 1, 401)[:, None] ** 3, k, axis=1)
    with np.errstate(all="ignore"):
        values = evaluate(problem.loss.expression, probes)
        shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(401), (k, 1)), axis=1).T
        if not np.allclose(
            evaluate(problem.loss.expression, probes[shuffled, 0]), values[shuffled, 0], rtol=1e-9
        ):
            return False
        slopes = np.diff(values[:, 0]) / np.diff(probes[:, 0])
        return bool(np.isfinite(slopes).all() and np.diff(slopes).max() < 0.1 * np.ptp(slopes))


def value_and_slope(loss: Loss, residuals: Floats, root: Floats) -> tuple[float, Floats]:
    """For the kernels' residuals, which are k by n and scaled by the root of each row's weight."""
    plain = (residuals / root).T
    return loss.total(plain, root**2), root * loss.slope(plain).T
