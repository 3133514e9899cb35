"""What a forecast starts from: the end of the fitted rows, a newer history, or a batch of windows."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from robust_svar.arrays import Floats
from robust_svar.errors import InputError, require
from robust_svar.series import Panel, align_exog, as_panel, future_exog, future_index


class Origin(NamedTuple):
    """Recent rows, the covariates over them and over the steps ahead, and the labels of those steps."""

    recent: Floats
    exog: Floats | None
    ahead: pd.Index
    labelled: bool


@dataclass(frozen=True, eq=False)
class Ending:
    """The labels of the fitted table, and its last rows as they were given."""

    recent: Floats
    recent_exog: Floats | None
    index: pd.Index  # of all rows, since trading days are inferred from it
    columns: pd.Index
    exog_columns: pd.Index
    labelled: bool

    @classmethod
    def of(cls, panel: Panel, exog: Panel | None, rows: int) -> Self:
        recent_exog, names = (
            (None, pd.Index([])) if exog is None else (exog.values[-rows:].copy(), exog.columns)
        )
        return cls(
            panel.values[-rows:].copy(), recent_exog, panel.index, panel.columns, names, panel.labelled
        )

    def origin(self, steps: int, exog: Any) -> Origin:
        if self.recent_exog is None:
            return Origin(self.recent, None, future_index(self.index, steps), self.labelled)
        ahead = future_exog(exog, self.index, steps, self.exog_columns)
        return Origin(self.recent, np.vstack([self.recent_exog, ahead.values]), ahead.index, self.labelled)

    def origin_after(self, history: Any, steps: int, exog: Any, lookback: int) -> Origin:
        panel = as_panel(history, name="history", columns=self.columns)
        recent = panel.values[-len(self.recent) :]
        require(
            len(recent) >= lookback,
            f"history has {len(recent)} rows, and the model reads the last {lookback}.",
        )
        if self.recent_exog is None:
            return Origin(recent, None, future_index(panel.index, steps), panel.labelled)
        both = align_exog(exog, panel, self.exog_columns, steps=steps)
        ahead = both.index[-steps:]
        require(
            not np.isnan(both.values[-steps:]).any(), f"exog needs a value for each of the {steps} steps."
        )
        return Origin(recent, both.values[-len(recent) - steps :], ahead, panel.labelled)


def as_windows(windows: Any, name: str, rows: int, columns: int) -> Floats:
    """Check an array of shape (n, rows, columns)."""
    try:
        array = np.asarray(windows, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}.") from error
    require(
        array.shape[1:] == (rows, columns),
        f"{name} must have shape (n, {rows}, {columns}), not {array.shape}. For one table, call forecast.",
    )
    if np.isinf(array).any():
        place = ", ".join(map(str, np.argwhere(np.isinf(array))[0]))
        raise InputError(f"{name}[{place}] is infinite. Correct it, or mark it as missing with NaN.")
    return array
