"""The squared, absolute, quantile and Huber losses as one family, by their convex conjugates."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats


class DualForm(NamedTuple):
    """A loss written as the maximum, over low <= u <= high, of u·r - curvature·u²/2.

    Three numbers give a solver the slope, the prox and the conjugate. For a loss on rows or on the
    whole matrix, r is the Euclidean norm of that part.
    """

    low: float
    high: float
    curvature: float

    def slope(self, r: Floats) -> Floats:
        """The maximising u, which is a subgradient of the loss."""
        if self.curvature:
            return np.clip(r / self.curvature, self.low, self.high)
        return np.where(r > 0, self.high, np.where(r < 0, self.low, 0.0))

    def value(self, r: Floats) -> Floats:
        u = self.slope(r)
        return u * (r - 0.5 * self.curvature * u)
