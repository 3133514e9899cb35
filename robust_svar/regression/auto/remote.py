"""Rows that lie far from the others in X. Each alone may look like noise, while together they tilt the fit."""

from typing import Literal

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import column_quantile, robust_scale
from robust_svar.regression.auto.mdl import RowSplit
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.inference.jackknife import row_influence
from robust_svar.regression.noise.structure import is_mass
from robust_svar.regression.noise.tails import APART, Apart, standing_apart

_FAR = 4.0  # robust deviations; a nearer group is a second mode of X, such as another species or dose
_ROWS_FOR_SCALES = 500
_SIGNIFICANT = 2.5  # standard errors between the remote rows and the others' plane
_MATERIAL = 2.0  # noise deviations between them; with many rows, any slight curve is significant
_SAME_SLOPE = 2.5  # the factor by which mild curvature may change a slope
_FORESEEN = 5.0  # standard errors by which the others predict a change in y: twice the test's margin


def remote_rows(sample: ScaledRows, kept: Mask) -> Apart:
    """The rows that stand apart from the middle of the `kept` rows, in the continuous predictors."""
    offsets = _offsets(sample, kept)
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    far = distances > max(_FAR, APART * np.partition(distances, sample.n // 2)[sample.n // 2])
    if not far.any():
        return no_rows(sample.n)
    remote = standing_apart(distances, sample.n // 2)
    if (
        not remote.likely.any()
        or distances[remote.possibly].min() < APART * distances[~remote.possibly].max()
    ):
        # In a distance, the other columns blur a gap, and make a skewed column's tail look long.
        along = offsets @ _main_axis(offsets[far] / distances[far, None])
        remote = standing_apart(along - np.partition(along, sample.n // 2)[sample.n // 2], sample.n // 2)
    count = np.count_nonzero(remote.possibly)
    valid = count <= sample.n - sample.majority and 2 * np.count_nonzero(remote.possibly & far) > count
    return remote if valid else no_rows(sample.n)


def _offsets(sample: ScaledRows, kept: Mask) -> Floats:
    """In robust deviations. Dummies count for nothing, nor do columns such as pay that are often just zero."""
    step = 1 + sample.n // _ROWS_FOR_SCALES
    centre: Floats = np.zeros(sample.q)
    scale: Floats = np.ones(sample.q)
    if not kept.all():  # otherwise the sample's own centres and scales are theirs
        some = sample.rows[np.flatnonzero(kept)[::step], :-1]
        centre = column_quantile(some, 0.5)
        scale = robust_scale(some - centre)
    zeros = np.abs(sample.rows[::step] + sample.centre / sample.scale) <= sample.resolution
    used = (scale > 0) & (sample.continuous & ~is_mass(zeros))[:-1]
    offsets = sample.rows[:, :-1] - centre
    offsets *= np.divide(1, scale, out=np.zeros(sample.q), where=used)
    return offsets


def no_rows(n: int) -> Apart:
    return Apart(*np.zeros((3, n), dtype=bool))


def follows_the_slope(sample: ScaledRows, kept: Mask, remote: Mask) -> bool:
    """Whether y rises with the remote rows' X roughly as the kept rows foretell.

    They are then large cases, such as big firms among small ones, and not errors in X.
    """
    if not remote.any():
        return False
    offsets = sample.rows[remote] - kept @ sample.rows / np.count_nonzero(kept)
    foretold = offsets[:, :-1] @ sample.fit(kept)
    rise, size = offsets[:, -1] * np.sign(foretold), np.abs(foretold)
    return bool(np.mean((size < _SAME_SLOPE * rise) & (rise < _SAME_SLOPE * size)) > 0.5)


def _main_axis(offsets: Floats) -> Floats:
    return np.linalg.eigh(offsets.T @ offsets)[1][:, -1]


def joint_verdict(
    sample: ScaledRows, bulk: RowSplit, remote: Mask, residuals: Floats
) -> Literal["off", "on", "unknown"]:
    """Whether the `remote` rows together lie on the bulk's plane, tested along the direction in which they lie."""
    offsets = sample.rows[remote, :-1] - sample.rows[bulk.kept, :-1].mean(axis=0)
    weights = offsets @ _main_axis(offsets)
    weights /= np.abs(weights).sum()
    gap = weights @ residuals[remote]
    scatter = residuals[remote] - gap * weights / (weights @ weights)
    noise_variance = max(weights**2 @ scatter**2, weights @ weights * bulk.sigma**2)
    plane_error = np.linalg.norm(row_influence(sample, bulk.kept)[1] @ (weights @ sample.rows[remote, :-1]))
    # If only X was recorded wrongly, y stays where the bulk's is. A weak slope cannot tell.
    foretold = weights @ offsets @ bulk.coefs
    foreseen = abs(foretold) > _FORESEEN * plane_error
    if abs(gap) < _SIGNIFICANT * np.sqrt(plane_error**2 + noise_variance):
        return "on" if foreseen else "unknown"
    stayed = foreseen and _SAME_SLOPE * abs(foretold + gap) < abs(foretold)
    return "off" if stayed or abs(gap) > _MATERIAL * bulk.sigma else "unknown"
