"""What a forecast starts from: the end of the fitted rows, a newer history, or a batch of windows."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar._base.stored import stored
from robust_svar.errors import InputError, require, require_count
from robust_svar.series import Panel, align_exog, as_panel, future_exog, future_index


class ForecastStart(NamedTuple):
    """Recent rows, the covariates over them and over the steps ahead, and the rows' labels."""

    recent: Floats
    exog: Floats | None
    past: pd.Index
    ahead: pd.Index
    columns: pd.Index | None  # None if the user gave an array

    def as_batch(self) -> tuple[Floats, Floats | None, int]:
        return self.recent[None], None if self.exog is None else self.exog[None], len(self.ahead)

    def label(self, values: Floats) -> Any:
        return values if self.columns is None else pd.DataFrame(values, self.ahead, self.columns)


@stored("last rows")
@dataclass(frozen=True, eq=False)
class LastRows:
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

    def check_takes(self, exog: Any) -> None:
        require(exog is None or len(self.exog_columns), "The model was fitted without exog, so takes none.")

    def origin(self, history: Any, steps: int, exog: Any, lookback: int) -> ForecastStart:
        require_count(steps, "steps")
        check_cells(steps * len(self.columns), "The forecast", "Ask for fewer steps.")
        self.check_takes(exog)
        if history is not None:
            return self._after(as_panel(history, name="history", columns=self.columns), steps, exog, lookback)
        columns = self.columns if self.labelled else None
        if self.recent_exog is None:
            return ForecastStart(self.recent, None, self.index, future_index(self.index, steps), columns)
        ahead = future_exog(exog, self.index, steps, self.exog_columns)
        return ForecastStart(
            self.recent, np.vstack([self.recent_exog, ahead.values]), self.index, ahead.index, columns
        )

    def batch(self, windows: Any, exog: Any, lookback: int, horizon: int) -> tuple[Floats, Floats | None]:
        """The arguments of `predict`, checked."""
        self.check_takes(exog)
        inputs = _as_windows(windows, "windows", lookback, len(self.columns))
        if self.recent_exog is None:
            return inputs, None
        require(exog is not None, f"The model needs exog with {lookback + horizon} rows for every window.")
        covariates = _as_windows(exog, "exog", lookback + horizon, len(self.exog_columns))
        require(len(covariates) == len(inputs), f"There are {len(inputs)} windows, and exog has {len(exog)}.")
        require(not np.isnan(covariates[:, lookback:]).any(), "exog needs a value for every step ahead.")
        return inputs, covariates

    def _after(self, history: Panel, steps: int, exog: Any, lookback: int) -> ForecastStart:
        recent, columns = history.values[-len(self.recent) :], self.columns if history.labelled else None
        require(len(recent) >= lookback, f"history has {len(recent)} rows; the model reads {lookback}.")
        if self.recent_exog is None:
            return ForecastStart(recent, None, history.index, future_index(history.index, steps), columns)
        both = align_exog(exog, history, self.exog_columns, steps=steps)
        require(not np.isnan(both.values[-steps:]).any(), "exog needs a value for every step ahead.")
        return ForecastStart(
            recent, both.values[-len(recent) - steps :], history.index, both.index[-steps:], columns
        )


def _as_windows(windows: Any, name: str, rows: int, columns: int) -> Floats:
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
