"""When a solve may stop."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel, leaf
from robust_svar.solvers.native.quadratic import count_nonzero

ROUGH = 1e-4  # splitting gets this close to a piecewise-linear optimum quickly, and closer slowly
_FEW_CELLS = 1000  # fewer do not average to a loss of even curvature
_FEW_CELLS_A_NONZERO = 6


class Stopping(NamedTuple):
    """Stop at a gap of `tol` times the objective, taken between `floor` and `ceiling`.

    The floor is rounding error, for exact fits. The ceiling stops one huge outlier, which inflates the
    objective whatever the coefficients are, from loosening the tolerance. A loss with kinks may have been
    rewritten as one that is larger by a constant, the `excess`, which is taken off.
    """

    tol: float
    floor: float
    ceiling: float
    excess: float = 0.0


class RadiusRule(NamedTuple):
    """What sets the `Radius` for a problem.

    Attributes:
        rows: the data's. With too few cells for each non-zero, the radius is the widest.
        stretch: a factor on the radius, for data in which the loss has long flat stretches.
        widest: the norm of the responses.
        few: with fewer non-zeros, one flat direction can hold most of the error, so the radius is widened.
        usual_steps: more steps than this show that a smooth loss is flatter in some direction than they saw.
    """

    rows: float
    stretch: float
    widest: float
    few: float
    usual_steps: float


class Radius(NamedTuple):
    """How far the optimum may lie from the answer, measured in fitted values, for a loss that is not squared.

    A dual point that misses feasibility by e bounds the objective within a radius, to radius·e. The radius
    is `caution` Newton steps, plus `grain` typical residuals for the flat stretches between kinks, and at
    most `widest`, the norm of the responses.
    """

    caution: float
    grain: float
    widest: float


@leaf
def allowed_gap(stopping: Stopping, objective: float) -> float:
    return stopping.tol * max(min(abs(objective), stopping.ceiling), stopping.floor)


@kernel
def search_radius(radius_rule: RadiusRule, coef: Floats, caution: float) -> Radius:
    """A small radius is safe only where many rows share the work of pinning each non-zero coefficient."""
    nonzero, cells = 10 + count_nonzero(coef), radius_rule.rows * len(coef)
    if cells < max(_FEW_CELLS, _FEW_CELLS_A_NONZERO * nonzero):
        return Radius(1e100, 0.0, radius_rule.widest)
    safety = (1 + radius_rule.few / (nonzero - 5)) * (1 + 20 * nonzero / cells) * radius_rule.stretch**2
    return Radius(caution * safety, 3 * np.sqrt(safety * nonzero / cells), radius_rule.widest)


@leaf
def infeasibility_cost(radius: Radius, squared: float, curvature: float, size: float) -> float:
    """radius·e, given e²."""
    miss = np.sqrt(squared)
    return miss * min(radius.caution * miss / curvature + radius.grain * size, radius.widest)


@leaf
def affordable_infeasibility(radius: Radius, cost: float, curvature: float, size: float) -> float:
    """An e² whose `infeasibility_cost` is at most about `cost`."""
    near = cost**2 / (radius.caution * cost / curvature + (radius.grain * size) ** 2 + 1e-300)
    return max(near, (cost / radius.widest) ** 2)
