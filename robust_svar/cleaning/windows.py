"""The filter for a batch of windows, each of which is judged alone and has no dates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import Scaling, column_quantile
from robust_svar._base.stored import stored
from robust_svar.cleaning.filter import Filter

# A window's first rows have nothing before them to stand out from, so it gets a lead-in: its first value or, if that is
# this many of the series' deviations from the median of its opening rows, that median.
_LEAD_IN, _OPENING, _FAR = 2, 11, 3.0
_ROUNDING = 1e-9  # of a series' deviation, by which standardising and undoing it may move a value


@stored("window filter")
@dataclass(frozen=True, eq=False)
class WindowFilter:
    """`exog_scaling` standardises the covariates as the filter takes them."""

    filter: Filter
    exog_scaling: Scaling

    def set_aside(self, windows: Floats, exog: Floats | None) -> Mask:
        """The errors and spikes in windows (n, rows, k), given their covariates (n, rows, q)."""
        live, length = replace(self.filter, shifts=[]), windows.shape[1]
        terms = windows[..., :0] if exog is None else np.nan_to_num(self.exog_scaling.apply(exog))
        terms, rows = np.pad(terms, [(0, 0), (_LEAD_IN, 0), (0, 0)], "edge"), pd.RangeIndex(_LEAD_IN + length)
        aside = np.zeros(windows.shape, dtype=bool)
        for at, window in enumerate(windows):
            middle = column_quantile(window[:_OPENING], 0.5)
            is_far = np.abs(window[0] - middle) > _FAR * live.scaling.scale
            lead_in = np.tile(np.where(is_far, middle, window[0]), (_LEAD_IN, 1))
            moved = np.abs(live.recent(np.vstack([lead_in, window]), rows, terms[at], length)[0] - window)
            aside[at] = moved > _ROUNDING * (live.scaling.scale + np.abs(window))
        return aside
