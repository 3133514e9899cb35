"""Weights that keep one crisis from shaping every forecast, at the cost of a squared loss."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robust_svar._base.arrays import Floats
from robust_svar.forecasters.windows.features import WindowMap

MOST_STRETCHES = 1000  # over all channels: each change of weight costs X'X one outer product
WINDOWS_A_STRETCH = 4  # neighbouring windows make much the same error, so a few measure it
ROUNDING = 1e-8  # in deviations of the series


def huber_weights(values: Floats, pilot: WindowMap) -> Floats:
    """(k, T): the weight of the window whose first target is each cell of the (k, T) series.

    This is one step of reweighted least squares towards Huber's (1964) loss on stretches of windows. A stretch
    whose root mean squared error under the pilot is r times the median has weight min(1, 1 / r).
    """
    (channels, rows), (_, lookback, horizon) = values.shape, pilot.weights.shape
    count = rows - lookback - horizon + 1
    stretches = max(1, min(2 * count // horizon, MOST_STRETCHES // channels, count // WINDOWS_A_STRETCH))
    sampled = np.linspace(0, count - 1, stretches * WINDOWS_A_STRETCH).astype(int)
    sizes = np.empty((channels, stretches))
    for channel, series in enumerate(values):
        inputs, targets = np.hsplit(sliding_window_view(series, lookback + horizon)[sampled], [lookback])
        sizes[channel] = np.sqrt(
            np.mean((targets - pilot(inputs, channel)).reshape(stretches, -1) ** 2, axis=1)
        )
    # Flat stretches are forecast exactly. They say nothing of how large an ordinary error is.
    moving = sizes[sizes > ROUNDING]
    usual = np.median(moving) if len(moving) else 1.0
    weights = usual / np.maximum(sizes, usual)
    stretch = ((np.arange(rows) - lookback) * stretches // count).clip(0, stretches - 1)
    return (weights / weights.mean())[:, stretch]
