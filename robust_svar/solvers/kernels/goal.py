"""When a solve may stop."""

from typing import NamedTuple

import numpy as np

from robust_svar.compiled import inner


class Goal(NamedTuple):
    """Stop at a gap of `tol` times the objective, taken between `floor` and `ceiling`.

    The floor is rounding error, for exact fits. The ceiling stops one huge outlier, which inflates the
    objective whatever the coefficients are, from loosening the tolerance.
    """

    tol: float
    floor: float
    ceiling: float


class Trust(NamedTuple):
    """How far the optimum may lie from the answer, measured in fitted values, for a loss that is not squared.

    A dual point that misses feasibility by e bounds the objective within a radius, to radius·e. The radius
    is `caution` Newton steps, plus `grain` typical residuals for the flat stretches between kinks, and at
    most `widest`, the norm of the responses.
    """

    caution: float
    grain: float
    widest: float


@inner
def allowed_gap(goal: Goal, objective: float) -> float:
    return goal.tol * max(min(abs(objective), goal.ceiling), goal.floor)


@inner
def infeasibility_cost(trust: Trust, squared: float, curvature: float, size: float) -> float:
    """radius·e, given e²."""
    miss = np.sqrt(squared)
    return miss * min(trust.caution * miss / curvature + trust.grain * size, trust.widest)


@inner
def affordable_infeasibility(trust: Trust, cost: float, curvature: float, size: float) -> float:
    """An e² whose `infeasibility_cost` is at most about `cost`."""
    near = 1 / (trust.caution / (cost * curvature) + (trust.grain * size / cost) ** 2)
    return max(near, (cost / trust.widest) ** 2)
