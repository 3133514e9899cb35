"""How far to search around an answer for a better one, which depends on how flat the data make the loss.

Without any one of these rules, a test in tests/solvers/test_safeguards.py stops short of its tolerance.
"""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel
from robust_svar.solvers.canonical.loss import is_piecewise_linear
from robust_svar.solvers.native.design import Design
from robust_svar.solvers.native.hessian import Hessian
from robust_svar.solvers.native.stopping import ROUGH, RadiusRule

_FLAT_BETWEEN_KINKS = 20  # a loss with several kinks
_FLAT_NEAR_VERTEX = 10  # a loss with one, at a tolerance finer than one residual's share
_FLAT_USER_LOSS = 5
_FEW_NONZEROS = 40.0
_USUAL_STEPS = 2.0


def radius_rule(
    hessian: Hessian, design: Design, tol: float, has_many_kinks: bool, widest: float
) -> RadiusRule:
    loss = hessian.problem.loss
    stretch = concentration(design.design) * _unevenness(hessian.cell_weights) * _bunching(hessian)
    few = 0.0
    if is_piecewise_linear(loss):
        seeks_vertex = tol < min(ROUGH, 0.3 / design.response.size)
        stretch *= _FLAT_BETWEEN_KINKS if has_many_kinks else _FLAT_NEAR_VERTEX if seeks_vertex else 1
        few = _FEW_NONZEROS
    elif loss.dual_form() is None:
        stretch *= _FLAT_USER_LOSS
    return RadiusRule(float(len(design.design)), stretch, widest, few, _USUAL_STEPS)


@kernel
def concentration(design: Floats) -> float:
    """One for normal columns, and large where a few rows dominate one."""
    (n, m), sums, worst = design.shape, np.zeros((2, design.shape[1])), 1.0
    for t in range(n):
        for j in range(m):
            sums[0, j] += abs(design[t, j])
            sums[1, j] += design[t, j] ** 2
    for j in range(m):
        worst = max(worst, 2 / np.pi * n * sums[1, j] / (sums[0, j] ** 2 + 1e-300))
    return worst


def _bunching(hessian: Hessian) -> float:
    """From 1 to 3. Tied responses or uneven row weights gather the kinks, and leave flat stretches between."""
    weights, Y = hessian.root**2, hessian.problem.Y
    sample = Y[:: max(1, len(Y) // 64)]
    has_ties = 2 * len(np.unique(sample)) < sample.size
    return 3.0 if has_ties else min(len(weights) * float(weights @ weights) / float(weights.sum()) ** 2, 3.0)


def _unevenness(cell_weights: Floats) -> float:
    """One for equal weights, and large where an equation has little weight or has it in few cells."""
    if len(cell_weights) == 1:
        return 1.0
    means = cell_weights.mean(axis=1) + 1e-6
    return float(max(np.max(np.mean(cell_weights**2, axis=1) / means**2), 1 / means.min()) ** 0.5)
