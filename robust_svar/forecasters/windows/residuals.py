"""A loss over all windows, and its gradient, by fast convolution of the series with the weights."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from robust_svar._base.arrays import Floats
from robust_svar.forecasters.windows.cutting import Windows
from robust_svar.forecasters.windows.features import Features

# Takes whitened residuals, (horizon, windows), and returns their summed loss and its slope at each.
LossAndSlope: TypeAlias = Callable[[Floats], tuple[float, Floats]]

CELLS = 65_536  # residuals held at once, where the look-back allows so few


class Residuals:
    """R = (Y - X B) / step_scale, a piece of the series at a time. Memory does not grow with the series."""

    def __init__(self, windows: Windows, features: Features, step_scale: Floats) -> None:
        self.features, self.step_scale = features, step_scale
        lookback, longest = windows.lookback, max(map(len, windows.runs)) - windows.width + 1
        cuts = -(-longest // max(3 * lookback, CELLS // windows.horizon))
        count = -(-longest // cuts)
        self.size = fft.next_fast_len(count + lookback - 1, real=True)
        self.pieces = [
            (piece, fft.rfft(piece[: -windows.horizon], self.size), features.extras_along(piece))
            for piece in windows.pieces(count)
        ]

    def blocks(self, coef: Floats) -> Iterator[Floats]:
        """The residuals of each piece, (horizon, its windows)."""
        lookback, unit = self.features.lookback, 1 / self.step_scale[:, None]
        filters = fft.rfft(self.features.to_map(coef).weights[0].T, self.size).conj()
        on_extras = coef[len(coef) - self.features.extras :].T
        for piece, spectrum, extras in self.pieces:
            count = extras.shape[1]
            fitted = fft.irfft(filters * spectrum, self.size, overwrite_x=True)[:, :count]
            block = sliding_window_view(piece[lookback:], count) - fitted
            if len(extras):
                block -= on_extras @ extras
            block *= unit
            yield block

    def loss_and_descent(self, coef: Floats, loss: LossAndSlope) -> tuple[float, Floats]:
        """The summed loss, and minus its gradient in B."""
        features, total = self.features, 0.0
        on_inputs = np.zeros((features.horizon, self.size // 2 + 1), dtype=complex)
        on_extras = np.zeros((features.horizon, features.extras))
        for block, (_, spectrum, extras) in zip(self.blocks(coef), self.pieces, strict=True):
            value, slope = loss(block)
            total += value
            on_extras += slope @ extras.T
            products = fft.rfft(slope, self.size)
            products *= spectrum.conj()
            on_inputs += products
        correlations = fft.irfft(on_inputs.conj(), self.size)[:, : features.lookback]
        return total, features.design(correlations, on_extras).T / self.step_scale
