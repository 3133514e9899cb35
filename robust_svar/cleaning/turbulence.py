"""How large a cell must be before it can pass for an error, in series whose own noise has heavy tails.

Real series have bursts that a VAR does not describe, and a burst that turns back looks just like an error.
What gives it away is the ordinary cells: their tails are heavy too, and its neighbours are large.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import column_quantile
from robust_svar._base.stored import stored

_WINDOW = 19
# For the normal and Student's t with 10, 5, 3, 2 and 1 degrees of freedom: the 90% point of the size over
# its median, and the 99.8% point over its median.
_SHAPES = (2.44, 2.59, 2.77, 3.08, 3.58, 6.31)
_REACHES = (4.58, 5.92, 8.11, 13.4, 27.3, 318.0)


@stored("innovation tails")
class Tails(NamedTuple):
    """Each series' median innovation size, and its 90% size over that, less the sampling error.

    `familiar` is the offset that nearly all errors found so far exceed, where there are enough to tell.
    """

    usual: Floats
    shapes: Floats
    familiar: float

    @staticmethod
    def of(innovations: Floats, errors: Floats) -> Tails:
        """From the kept cells' innovations, with NaN elsewhere, and the errors' offsets."""
        sizes = np.abs(innovations, order="F")  # all that follows works down the columns
        medians = column_quantile(sizes, 0.5)
        usual = np.nan_to_num(medians) + 1e-300
        shapes = np.clip(np.nan_to_num(column_quantile(sizes, 0.9)), usual, _SHAPES[-1] * usual) / usual
        error = 3.0 / np.sqrt(np.maximum(np.count_nonzero(sizes == sizes, axis=0), 1))
        pooled = shapes.mean() - error.mean() / np.sqrt(len(shapes))
        pooled = min(pooled, np.median(shapes) + 0.1)
        # One series' shape is noisy, so it counts for less unless the others are heavy-tailed too.
        shapes = np.maximum(pooled, shapes - (0 if pooled > _SHAPES[1] else 3) * error)
        if _has_bursts(sizes, medians):  # flagging their peaks as errors would make the tails look normal
            shapes = np.maximum(shapes, _SHAPES[2])
        familiar = min(0.75 * np.sort(np.abs(errors))[len(errors) // 5], 6.0) if len(errors) >= 10 else 0.0
        return Tails(usual, shapes, float(familiar))

    def least_errors(self, innovations: Floats, trailing: bool) -> Floats:
        """For each cell, the offset below which it may well be noise; zero for a series with normal tails.

        With `trailing`, only earlier rows are looked at.
        """
        least = np.zeros(innovations.shape)
        for at in np.flatnonzero(self.shapes > 2.53):
            usual, reach = self.usual[at], np.interp(self.shapes[at], _SHAPES, _REACHES)
            sizes = np.where(np.isnan(innovations[:, at]), usual, np.abs(innovations[:, at]))
            first = _WINDOW // 2 if trailing else _WINDOW
            local = median_filter(np.pad(sizes, _WINDOW, constant_values=usual), _WINDOW)[first:][
                : len(sizes)
            ]
            # Four of the series' own deviations is too far for noise, except in the midst of a burst.
            least[:, at] = np.maximum(max(min(reach * usual, 4.0), self.familiar), min(reach, 9.0) * local)
        return least


def _has_bursts(sizes: Floats, medians: Floats) -> bool:
    """Whether large innovations follow large ones, by over four standard errors across all series."""
    known = sizes == sizes
    above = np.ascontiguousarray(np.where(known, np.sign(sizes - medians), 0.0))
    lags = range(1, min(9, len(sizes)))
    agreement = sum(np.vdot(above[lag:], above[:-lag]) for lag in lags)
    return bool(agreement > 4 * np.sqrt(len(lags) * known.sum()))
