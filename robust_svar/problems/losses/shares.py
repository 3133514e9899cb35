"""The cells that hold a given share of each series' weight."""

import numpy as np

from robust_svar._base.arrays import Floats


def lowest_share(sizes: Floats, weights: Floats | None, share: float) -> Floats:
    """How much of each cell, from 0 to 1, is among the smallest `share` of its column, counted by weight."""
    order = np.argsort(sizes, axis=0)
    each = np.take_along_axis(np.broadcast_to(1.0 if weights is None else weights, sizes.shape), order, 0)
    reached = np.cumsum(each, axis=0)
    included = np.empty(sizes.shape)
    room = share * reached[-1] - (reached - each)
    np.put_along_axis(included, order, np.clip(room, 0, each) / np.maximum(each, 1e-300), 0)
    return included
