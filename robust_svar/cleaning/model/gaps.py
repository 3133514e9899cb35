"""The smoother that fills gaps for the user.

Its noise is normal, with one local scale for all series. A scale or a shock of a series' own would break the ties
between series, such as a total and its parts, and those ties are what fills a gap best.
"""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.cleaning.kernels.state import new_state
from robust_svar.cleaning.model.outliers import OutlierSmoother
from robust_svar.cleaning.model.smoother import Smoother
from robust_svar.cleaning.model.volatility import nearby

_DECAY = 0.5  # of the weights of the rows on each side. The scale is very local, since it pools the series
_PRIOR_CELLS = 4.0  # of the usual scale, toward which it is drawn


class GapSmoother(Smoother):
    """Starts where the search ended, with the cells `wrong` unknown and all other records believed."""

    least_eigenvalue = 1e-4

    def __init__(self, searched: OutlierSmoother, wrong: Mask) -> None:
        observed = np.where(wrong, np.nan, searched.state.observed)
        state = new_state(observed, np.where(np.isnan(observed), searched.state.values, observed))
        super().__init__(state, searched.terms, np.full(searched.costs.shape, np.inf))
        state.trust[:] = searched.state.trust
        self._first_noise = searched.noise * np.median(searched.state.scale[self.recorded] ** 2, axis=0)
        self.inflation = np.ones(len(self.least))

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.variance * self.inflation)

    def local_variance(self, seen: Mask) -> Floats:
        squares = seen * self.state.innovation**2 / (self.noise if self.stages else self._first_noise)
        sums, counts = (
            nearby(each, _DECAY) + each + _PRIOR_CELLS
            for each in (squares.sum(axis=1, keepdims=True), seen.sum(axis=1, keepdims=True))
        )
        # A seen cell's scale includes the cell, and a missing one's cannot, so the latter's errors are larger.
        left_out = squares * (counts - seen) / np.maximum(sums - squares, _PRIOR_CELLS)
        self.inflation = (np.minimum(left_out, 25.0).sum(axis=0) + 1) / (np.sum(squares * counts / sums, axis=0) + 1)
        return np.repeat(sums / counts, len(self.least), axis=1)
