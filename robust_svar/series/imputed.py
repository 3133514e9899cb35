"""Series whose gaps and errors have been filled in, with the moments that a fit needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.series.lag_design import LagDesign

_BLOCK = 4096  # rows of the design that are built at once, so that they stay in the processor's cache


class ImputedData(NamedTuple):
    """Complete series, with what cleaning knows about how far to trust them.

    Attributes:
        weights: one a row, below one for shocks.
        uncertainty: the summed covariance of the repaired cells in [X Y], to be added to its moments.
        known: each series' share of cells that were observed and kept.
    """

    values: Floats
    weights: Floats | None = None
    uncertainty: Floats | None = None
    known: Floats | None = None

    @property
    def information(self) -> float:
        """A coefficient is seen through a cell, its lag, and the others that whiten it."""
        return 1.0 if self.known is None else max(float(self.known.mean()) ** 3, 0.4)

    def moments(self, design: LagDesign, exog: Floats) -> tuple[Floats, float]:
        """[X Y]'[X Y], and the sum of the row weights."""
        start, size = design.start, design.width + design.series
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        moments = np.zeros((size, size)) if self.uncertainty is None else self.uncertainty.copy()
        for first in range(start, len(self.values), _BLOCK):
            rows = slice(first - start, first + _BLOCK)
            values = np.asfortranarray(self.values[rows])  # columns are copied faster than short rows
            both = np.concatenate([design.matrix(values, exog[rows]), values[start:]], axis=1)
            both *= np.sqrt(weights[first : first + _BLOCK])[:, None]
            moments += both.T @ both
        return moments, float(weights[start:].sum())


def among_regressors(lagged: Floats, design: LagDesign) -> Floats | None:
    """Covariances of [y_t, y_(t-1), ...] in the order of [X Y]; None if they are zero or span too few lags."""
    k = design.series
    if len(lagged) < design.lagged + k or not lagged.any():
        return None
    places = np.r_[design.width : design.width + k, : design.lagged]
    uncertainty = np.zeros((design.width + k,) * 2)
    uncertainty[np.ix_(places, places)] = lagged[: len(places), : len(places)]
    return uncertainty
