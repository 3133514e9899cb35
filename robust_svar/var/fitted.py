"""What a fitted VAR holds, and its predictions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar._base.scale import Scaling
from robust_svar.cleaning.filter import Filter
from robust_svar.cleaning.results import CleaningResults, Repair
from robust_svar.drivers import PenalisedFit, Selection
from robust_svar.errors import require, require_count
from robust_svar.estimator import Estimator
from robust_svar.problems import Problem
from robust_svar.series import Panel, align_exog, as_panel, future_exog, future_index, row_windows
from robust_svar.series.dynamics import Dynamics
from robust_svar.var.checks import complete_exog


class Origin(NamedTuple):
    """Where a forecast starts: the last rows, cleaned; each step's drift; and how to label the result."""

    recent: Floats
    drift: Floats
    index: pd.Index
    history: Panel
    filter: Filter | None = None

    def restore(self, values: Floats) -> Floats:
        """The dynamics' values (..., steps, k) as they would be recorded: with the spikes that are to be expected."""
        return values if self.filter is None else self.filter.restore(values, self.index)

    def wrap(self, values: Floats) -> Any:
        return self.history.wrap(self.restore(values), self.index)


class FittedVAR(CleaningResults, Estimator):
    """Results are in the data's units, and labelled if the data were. `problem_` is in standardised units."""

    data_: Panel
    exog_: Panel
    dynamics_: Dynamics
    fit_: PenalisedFit
    repair_: Repair | None
    scaling_: Scaling
    exog_scaling_: Scaling

    @property
    def coef_(self) -> Floats:
        """(lags, k, k): [l, i, j] is series j at lag l + 1 in equation i."""
        return self.dynamics_.coef.copy()

    @property
    def intercept_(self) -> Any:
        values = self.dynamics_.intercept.copy()
        return pd.Series(values, self.columns_, name="intercept") if self.data_.labelled else values

    @property
    def exog_coef_(self) -> Any:
        """(k, terms): one row an equation. A lagged term is named like "price.L1"."""
        values, names = self.dynamics_.exog_coef.copy(), self.dynamics_.design.exog_names(self.exog_columns_)
        return pd.DataFrame(values, self.columns_, names) if self.data_.labelled else values

    @property
    def sigma_(self) -> Any:
        """The covariance of the innovations, with the mean non-zeros an equation taken off the divisor."""
        return self.data_.wrap(self.dynamics_.sigma.copy(), self.columns_)

    @property
    def lags_(self) -> int:
        return self.dynamics_.design.lags

    @property
    def lam_(self) -> float:
        return self.fit_.lam

    @property
    def problem_(self) -> Problem:
        """The penalised problem as it was last solved, at `lam_`."""
        return self.fit_.problem

    @property
    def selection_(self) -> Selection | None:
        return self.fit_.selection

    @property
    def columns_(self) -> pd.Index:
        return self.data_.columns

    @property
    def exog_columns_(self) -> pd.Index:
        return self.exog_.columns

    @property
    def residuals_(self) -> Any:
        """(T, k): the innovations of the cleaned series; NaN in the first rows."""
        values = self.data_.values if self.repair_ is None else self.repair_.modelled
        return self.data_.wrap(values - self.dynamics_.predict(values, self.exog_.values))

    def predict(self, series: Any, exog: Any = None) -> Any:
        """(T, k): each row from the rows before it; NaN in the first `lags` rows.

        A model that cleans filters those earlier rows as it goes, and never looks ahead.
        """
        panel = self._history(series, complete=slice(0, -1))
        given, _ = self._exog_for(panel, exog, steps=0)
        predictions, start = self.dynamics_.predict(panel.values, given), self.dynamics_.design.start
        if self.repair_ is not None and len(given) > start:
            earlier = replace(panel, values=panel.values[:-1], index=panel.index[:-1])
            predictions[start:] = self._steps_after(earlier, given, len(given) - start, panel.index[start:])[
                :, 0
            ]
        return panel.wrap(predictions[panel.given], panel.index[panel.given])

    def forecast(self, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after the fitted data. `exog` holds the exogenous values for those rows."""
        origin = self.origin(steps, exog)
        return origin.wrap(self.dynamics_.run(origin.recent, origin.drift))

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after `history`, without refitting. `exog` covers the history and the steps."""
        origin = self.origin(steps, exog, history)
        return origin.wrap(self.dynamics_.run(origin.recent, origin.drift))

    def origin(self, steps: int, exog: Any = None, history: Any = None) -> Origin:
        """What any forecast of `steps` rows needs, from the end of `history` or of the fitted data."""
        self._require_fitted()
        require_count(steps, "steps")
        check_cells(steps * len(self.columns_), "The forecast", "Use fewer steps.")
        design = self.dynamics_.design
        panel = self.data_ if history is None else self._history(history, complete=slice(-design.lags, None))
        rows = len(panel.values)
        require(
            rows >= design.start, f"The forecast needs {design.start} rows of history, and there are {rows}."
        )
        if history is None and len(self.exog_columns_):
            ahead = future_exog(exog, panel.index, steps, self.exog_columns_)
            given, index = np.vstack([self.exog_.values, ahead.values]), ahead.index
        else:
            given, index = self._exog_for(panel, exog, steps)
        drift = self.dynamics_.drift(given[rows - design.start :])[design.start :]
        return Origin(self._recent(panel, given[:rows], 1)[0], drift, index, panel, self._filter(panel))

    def summary(self) -> Any:
        """The model, the choice of lam, what was repaired and the non-zero coefficients, as text."""
        from robust_svar.var.summary import summarise

        self._require_fitted()
        return summarise(self)

    def coef_table(self, zeros: bool = False) -> pd.DataFrame:
        """One row a coefficient: its equation, its source, the lag and the value."""
        self._require_fitted()
        design, k = self.dynamics_.design, len(self.columns_)
        terms = [(name, lag) for lag in range(1, design.lags + 1) for name in self.columns_]
        terms += [(self.exog_columns_[column], lag) for column, lag in design.exog_terms]
        table = pd.DataFrame(terms * k, columns=["source", "lag"])
        table.insert(0, "equation", self.columns_.repeat(len(terms)))
        table["coef"] = self.dynamics_.B[: len(terms)].T.ravel()
        return table if zeros else table[table["coef"] != 0].reset_index(drop=True)

    def _forecast_each(self, values: Floats, exog: Floats, count: int, steps: int, index: pd.Index) -> Floats:
        """(count, steps, k): `forecast_from` after each of the last `count` rows, in one pass for a backtest.

        `exog` and `index` run `steps` rows past `values`.
        """
        history = replace(self.data_, values=values, index=index[: len(values)])
        return self._steps_after(history, exog, count, index[len(values) - count + 1 :])

    def _steps_after(self, history: Panel, exog: Floats, count: int, times: pd.Index) -> Floats:
        """(count, steps, k): the forecasts after each of the last `count` rows, which together cover `times`."""
        rows, steps, live = len(history.values), len(times) - count + 1, self._filter(history)
        drift = row_windows(self.dynamics_.drift(exog)[rows - count + 1 :], steps)
        forecasts = self.dynamics_.run(self._recent(history, exog[:rows], count), drift)
        return forecasts if live is None else live.restore(forecasts, times)

    def _filter(self, history: Panel) -> Filter | None:
        return (
            None if self.repair_ is None else self.repair_.filter.for_history(history.values, history.index)
        )

    def _recent(self, history: Panel, exog: Floats, count: int) -> Floats:
        """(count, lags, k): the rows that a forecast starts from, after each of the last `count` rows."""
        live, design = self._filter(history), self.dynamics_.design
        if live is None:
            return row_windows(history.values, self.lags_)[-count:]
        terms = design.fixed(self.exog_scaling_.apply(exog))[:, : len(design.exog_terms)]
        return live.recent(history.values, history.index, terms, self.lags_, count)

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
