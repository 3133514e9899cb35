"""A first guess at the errors, from each series alone, that no extreme cell can mislead."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import median_filter

from robust_svar.arrays import Floats, Mask
from robust_svar.drivers.scaling import column_quantile

_WINDOW = 13  # a running median of this many rows ignores runs of up to six
ABSURD = 1e5  # deviations from the centre past which a value is not weighed at all


def typical_size(deviations: Floats) -> Floats:
    """A robust deviation of each column that leaves out ties at zero, as in rainfall or a policy rate."""
    sizes = column_quantile(np.where(deviations == 0, np.nan, np.abs(deviations)), 0.5) / 0.6745
    return np.where(sizes > 0, sizes, np.inf)


def find_sentinels(values: Floats) -> list[Floats]:
    """For each series, the codes such as -9999: values that recur and lie far from all the others."""
    centre = column_quantile(values, 0.5)
    size, codes = typical_size(values - centre), []
    for column, middle, unit in zip(values.T, centre, size, strict=True):
        distinct, counts = np.unique(column[np.abs(column - middle) > 3 * unit], return_counts=True)
        recurring = distinct[counts > 1]
        found = [
            code for code in recurring[:50] if not (np.abs(column[column != code] - code) < 3 * unit).any()
        ]
        # With a few levels only, as in an indicator, every value is far from the others.
        codes.append(np.array(found if found and len(np.unique(column)) > 8 else []))
    return codes


def is_sentinel(values: Floats, codes: list[Floats]) -> Mask:
    found = np.zeros(values.shape, dtype=bool)
    for at, each in enumerate(codes):
        if len(each):
            found[:, at] = np.isin(values[:, at], each)
    return found


def first_guess(observed: Floats) -> tuple[Floats, Mask]:
    """Complete series, and the cells far from their running median. The search releases the innocent ones."""
    filled, times = observed.copy(), np.arange(len(observed))
    median = np.empty(observed.shape)
    for at, column in enumerate(observed.T):
        known = column == column
        median[:, at] = np.interp(times, times[known], median_filter(column[known], _WINDOW, mode="mirror"))
    deviations = observed - median
    suspect = np.abs(deviations) > 3.5 * typical_size(deviations)
    replaced = suspect | np.isnan(observed)
    filled[replaced] = median[replaced]
    return filled, suspect
