"""The baseline that every other forecaster should beat."""

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.forecasters.base import Forecaster
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import Features, WindowMap


class Repeat(Forecaster):
    """Repeats the last observed value or, with `clean`, the last one that is not a recording error."""

    def __init__(self, lookback: int = 1, horizon: int = 24, *, clean: bool = False) -> None:
        self.lookback, self.horizon, self.clean = lookback, horizon, clean

    def _least_rows(self, held_out: bool) -> int:
        return max(self.lookback, 2)

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        last = Features(self.lookback, self.horizon, "last").to_map(np.zeros((self.lookback, self.horizon)))
        return last, last

    def _repair(self, inputs: Floats, channel: int) -> tuple[Floats, Mask]:
        repaired, errors = super()._repair(inputs, channel)
        sound = np.arange(inputs.shape[1]) * ~(errors | np.isnan(inputs))
        return np.take_along_axis(repaired, np.maximum.accumulate(sound, axis=1), axis=1), errors
