"""The baseline that every other forecaster should beat."""

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.cleaning import Cleaning
from robust_svar.forecasters.base import Forecaster
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import Features, WindowMap


class Repeat(Forecaster):
    """Repeats the last observed value or, with `clean`, the last one that is not a recording error."""

    def __init__(self, lookback: int = 1, horizon: int = 24, *, clean: bool | Cleaning = False) -> None:
        self.lookback, self.horizon, self.clean = lookback, horizon, clean

    def _least_rows(self, held_out: bool) -> int:
        return max(self.lookback, 2)

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        last = Features(self.lookback, self.horizon, "last").to_map(np.zeros((self.lookback, self.horizon)))
        return last, last

    def _fill(self, inputs: Floats, aside: Mask, channel: int) -> Floats:
        latest = np.maximum.accumulate(np.arange(inputs.shape[1]) * ~(np.isnan(inputs) | aside), axis=1)
        return np.take_along_axis(super()._fill(inputs, aside, channel), latest, axis=1)
