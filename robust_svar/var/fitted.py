"""What a fitted VAR predicts and forecasts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar._base.scale import Scaling
from robust_svar.cleaning.filter import Filter
from robust_svar.errors import require, require_count
from robust_svar.estimator import Ending
from robust_svar.series import Panel, align_exog, as_panel, future_exog, future_index, row_windows
from robust_svar.series.transforms import Transform
from robust_svar.var.checks import complete_exog
from robust_svar.var.phase import with_calendar
from robust_svar.var.results import VARResults


class Origin(NamedTuple):
    """Where a forecast starts, and how to label its result.

    Attributes:
        levels: the last rows, cleaned.
        recent: the last rows as the dynamics take them: `levels`, transformed.
        fixed: (steps, columns): each step's exogenous terms, calendar terms and intercept, standardised.
        drift: (steps, k): what those add to each step.
        exog: the exogenous columns, for the history and the steps.
    """

    levels: Floats
    recent: Floats
    fixed: Floats
    drift: Floats
    exog: Floats
    index: pd.Index
    history: Panel
    filter: Filter | None
    transform: Transform | None

    def as_recorded(self, values: Floats) -> Floats:
        """Values (..., steps, k) in the data's units, with the spikes that are to be expected."""
        return values if self.filter is None else self.filter.restore(values, self.index)

    def wrap(self, values: Floats) -> Any:
        """The dynamics' values (steps, k) as the user gets them."""
        values = values if self.transform is None else self.transform.undo(values, self.levels)
        return self.history.wrap(self.as_recorded(values), self.index)


class FittedVAR(VARResults):
    """The predictions and forecasts of a fitted VAR."""

    def predict(self, series: Any, exog: Any = None) -> Any:
        """(T, k): each row from the rows before it; NaN in the first `lags` rows.

        A model that cleans filters those earlier rows as it goes, and never looks ahead.
        """
        panel = self._history(series, complete=slice(0, -1))
        given, _ = self._exog_for(panel, exog, steps=0)
        start, predictions = self._first_row, np.full(panel.values.shape, np.nan)
        if len(given) > start:
            earlier = replace(panel, values=panel.values[:-1], index=panel.index[:-1])
            steps = self._steps_after(earlier, given, len(given) - start, panel.index[start:])
            predictions[start:] = steps[:, 0]
        return panel.wrap(predictions[panel.given], panel.index[panel.given])

    def origin(self, steps: int, exog: Any = None, history: Any = None) -> Origin:
        """What any forecast of `steps` rows needs, from the end of `history` or of the fitted data."""
        self._require_fitted()
        require_count(steps, "steps")
        check_cells(steps * len(self.columns_), "The forecast", "Use fewer steps.")
        design = self.dynamics_.design
        last_rows = slice(-design.lags - self._lost, None)
        panel = self.data_.recording(-1) if history is None else self._history(history, complete=last_rows)
        rows = len(panel.values)
        require(
            rows >= self._first_row,
            f"The forecast needs {self._first_row} rows of history, and there are {rows}.",
        )
        if history is None and len(self.exog_columns_):
            ahead = future_exog(exog, panel.index, steps, self.exog_columns_)
            given, index = np.vstack([self.exog_.values[-rows:], ahead.values]), ahead.index
        else:
            given, index = self._exog_for(panel, exog, steps)
        last = self._with_calendar(panel, given[rows - design.start :], index)
        fixed, drift = design.fixed(self.exog_scaling_.apply(last)), self.dynamics_.drift(last)
        (levels,), (recent,) = self._recent(panel, given[:rows], 1, design.lags)
        live = self._filter(panel)
        return Origin(
            levels, recent, fixed[-steps:], drift[-steps:], given, index, panel, live, self.transform_
        )

    def recent_residuals(self, origin: Origin, rows: int) -> tuple[Floats, Floats]:
        """The residuals of up to `rows` rows before a forecast, NaN where a value is missing, and their predictions."""
        history, start = origin.history, self.dynamics_.design.start
        rows = min(rows + start, len(history.values) - self._lost)
        exog = self._with_calendar(history, origin.exog[-len(origin.drift) - rows :], origin.index)[:rows]
        _, (values,) = self._recent(history, origin.exog[: len(history.values)], 1, rows)
        predictions = self.dynamics_.predict(values, exog)[start:]
        missing = np.isnan(self._transformed(history.values[-rows - self._lost :], [slice(None)])[-rows:])
        return np.where(missing, np.nan, values)[start:] - predictions, predictions

    def _ending(self) -> Ending:
        last = self.data_.recording(-1)
        return Ending(last.values, self.exog_.values[-len(last.values) :], last.index, self._first_row, 1)

    def _forecast_each(self, values: Floats, exog: Floats, count: int, steps: int, index: pd.Index) -> Floats:
        """(count, steps, k): `forecast_from` after each of the last `count` rows, in one pass for a backtest.

        `exog` and `index` run `steps` rows past `values`.
        """
        history = replace(self.data_, borders=(), values=values, index=index[: len(values)])
        return self._steps_after(history, exog, count, index[len(values) - count + 1 :])

    def _steps_after(self, history: Panel, exog: Floats, count: int, times: pd.Index) -> Floats:
        """(count, steps, k): the forecasts after each of the last `count` rows, which together cover `times`."""
        rows, steps, live = len(history.values), len(times) - count + 1, self._filter(history)
        every = self._with_calendar(history, exog, times[count - 1 :])
        drift = row_windows(self.dynamics_.drift(every)[rows - count + 1 :], steps)
        levels, recent = self._recent(history, exog[:rows], count, self.lags_)
        forecasts = self.dynamics_.run(recent, drift)
        if self.transform_ is not None:
            forecasts = self.transform_.undo(forecasts, levels)
        return forecasts if live is None else live.restore(forecasts, times)

    def _filter(self, history: Panel) -> Filter | None:
        return (
            None if self.repair_ is None else self.repair_.filter.for_history(history.values, history.index)
        )

    def _with_calendar(self, history: Panel, exog: Floats, ahead: pd.Index) -> Floats:
        return with_calendar(self.calendar_, self.dynamics_, self.data_.recording(-1), history, exog, ahead)

    def _recent(self, history: Panel, exog: Floats, count: int, rows: int) -> tuple[Floats, Floats]:
        """`_cleaned` rows with those before them that a transform needs, and then the rows transformed."""
        levels, transform = self._cleaned(history, exog, count, rows + self._lost), self.transform_
        if transform is None:
            return levels, levels
        if transform.is_undefined(levels).any():
            transform.check(history, "the history")
            levels = transform.kept_positive(levels, self.data_.values)
        return levels, transform.apply(levels)[:, self._lost :]

    def _cleaned(self, history: Panel, exog: Floats, count: int, rows: int) -> Floats:
        """(count, rows, k): the latest rows, cleaned, as they stood after each of the last `count` rows."""
        live, design = self._filter(history), self.dynamics_.design
        if live is None:
            return row_windows(history.values, rows)[-count:]
        scaling = Scaling(*(each[: exog.shape[1]] for each in self.exog_scaling_))
        terms = replace(design, calendar_terms=0).fixed(scaling.apply(exog))[:, : len(design.exog_terms)]
        return live.recent(history.values, history.index, terms, rows, count)

    def _history(self, series: Any, complete: slice) -> Panel:
        self._require_fitted()
        panel = as_panel(series, columns=self.columns_)
        if self.repair_ is None and np.isnan(panel.values[complete]).any():
            first = range(len(panel.values))[complete][0]
            row, column = np.argwhere(np.isnan(panel.values[complete]))[0]
            place = panel.place(first + row, column)
            require(False, f"A value is missing in {place}. Fill it in, or fit with clean=True.")
        return panel

    def _exog_for(self, panel: Panel, exog: Any, steps: int) -> tuple[Floats, pd.Index]:
        """The exogenous values for the panel's rows and `steps` more, and the labels of those steps."""
        rows = len(panel.values)
        if not len(self.exog_columns_):
            require(exog is None, "The model was fitted without exogenous variables, so it takes no exog.")
            return np.empty((rows + steps, 0)), future_index(panel.index, steps) if steps else panel.index[:0]
        aligned = align_exog(exog, panel, self.exog_columns_, steps=steps)
        require(
            not np.isnan(aligned.values[rows:]).any(),
            f"exog needs values in all {steps} rows of the forecast.",
        )
        return complete_exog(aligned, fills=self.repair_ is not None), aligned.index[rows:]
