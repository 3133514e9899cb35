"""The filter for a batch of windows, each of which is judged alone and has no dates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import Scaling, column_quantile
from robust_svar._base.stored import stored
from robust_svar.cleaning.filter import Filter

# A window's first two rows have no equation, so a run that starts there is known by lying this many of the series'
# deviations from the median of the opening rows.
_OPENING, _FAR = 11, 4.0
_ROUNDING = 1e-9  # of a series' deviation, by which standardising and undoing it may move a value


@stored("window filter")
@dataclass(frozen=True, eq=False)
class WindowFilter:
    """`exog_scaling` standardises the covariates as the filter takes them."""

    filter: Filter
    exog_scaling: Scaling

    def set_aside(self, windows: Floats, exog: Floats | None) -> Mask:
        """The errors and spikes in windows (n, rows, k), given their covariates (n, rows, q)."""
        live, rows = replace(self.filter, shifts=[]), pd.RangeIndex(windows.shape[1])
        terms = windows[..., :0] if exog is None else np.nan_to_num(self.exog_scaling.apply(exog))
        aside = np.zeros(windows.shape, dtype=bool)
        for at, window in enumerate(windows):
            opening, believed = window[:_OPENING], window.copy()
            far = np.abs(opening - column_quantile(opening, 0.5)) > _FAR * live.scaling.scale
            believed[:_OPENING][far & far[:2].any(axis=0)] = np.nan
            moved = np.abs(live.recent(believed, rows, terms[at], len(rows))[0] - window)
            aside[at] = moved > _ROUNDING * (live.scaling.scale + np.abs(window))
        return aside
