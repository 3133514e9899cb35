"""The robust scale, and standardisation, which frees a fit from the units of the data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored

NORMAL_QUARTILE = 0.6745  # the median size of standard normal noise


@stored("scaling")
class Scaling(NamedTuple):
    """Each column's centre and scale."""

    centre: Floats
    scale: Floats

    def apply(self, values: Floats) -> Floats:
        return (values - self.centre) / self.scale

    def undo(self, values: Floats) -> Floats:
        return values * self.scale + self.centre


def column_quantile(values: Floats, share: float) -> Floats:
    """An order statistic of each column, ignoring NaN; the mean of two where `share` falls between them."""
    ordered = np.sort(values, axis=0)
    place = share * np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0)
    columns = np.arange(values.shape[1])
    return 0.5 * (
        ordered[np.floor(place).astype(int), columns] + ordered[np.ceil(place).astype(int), columns]
    )


def robust_scale(deviations: Floats, ties: bool = True) -> Floats:
    """Each column's median absolute deviation, scaled to be one for standard normal noise. NaN is ignored.

    Without `ties`, exact zeros are left out, so that a column that is mostly zero still has a spread.
    """
    sizes = np.abs(deviations)
    return column_quantile(sizes if ties else np.where(sizes == 0, np.nan, sizes), 0.5) / NORMAL_QUARTILE


def standardise(values: Floats, centred: bool = True) -> Scaling:
    """Each column's mean and deviation, after pulling in its wildest values. NaN is ignored.

    Ordinary data are not touched, so they get the usual figures. A constant column gets scale 1.
    """
    median = column_quantile(values, 0.5)
    deviations = values - median
    # Ties are left out, or a column that is mostly zero would have no spread.
    reach = 6 * column_quantile(np.where(deviations == 0, np.nan, np.abs(deviations)), 0.7)
    present = values == values
    pulled = np.where(present & (reach == reach), np.clip(deviations, -reach, reach), 0.0)
    count = np.maximum(present.sum(axis=0), 1)
    mean = pulled.sum(axis=0) / count
    about = mean if centred else -median
    scale = np.sqrt((present * (pulled - about) ** 2).sum(axis=0) / count)
    return Scaling(median + mean if centred else np.zeros(len(scale)), np.where(scale > 0, scale, 1.0))
