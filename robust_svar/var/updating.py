"""New rows for a fitted VAR: recursive least squares (Plackett, 1950) on the fit's posterior."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.threads import one_thread
from robust_svar.cleaning.arrivals import REVISED_ROWS, with_arrivals
from robust_svar.errors import require
from robust_svar.problems import Shrinkage
from robust_svar.series import Panel, align_exog, as_panel, future_index, show_time
from robust_svar.series.spacing import is_time
from robust_svar.shrinkage.weights import VOLATILITY_WINDOW, arrival_weights
from robust_svar.var.checks import complete_exog
from robust_svar.var.fitted import FittedVAR
from robust_svar.var.results import Updates

_SPACING_ROWS = 400  # of the fitted data, which show the step, and any closed days and hours, to the new rows


class UpdatingVAR(FittedVAR):
    """A fitted VAR that takes further rows."""

    @one_thread()
    def update(self, rows: Any, exog: Any = None) -> Self:
        """Add the rows that follow the data, clean them, and move the coefficients, without reading the earlier ones.

        `flags_`, `cleaned_` and forecasts then include them. The order, the prior, the zeros and `sigma_` stay as
        the last `fit` chose them, and `problem_` still describes that fit.
        """
        self._require_fitted()
        problem = self.problem_
        is_plain = (
            problem.signs is None
            and not problem.constraints
            and problem.loss.is_symmetric(len(self.columns_))
        )
        require(
            is_plain, "update cannot keep signs, constraints or an asymmetric loss. Call fit on all the rows."
        )
        new = self._following(rows)
        data, outside = _joined(self.data_, new), self._exog_with(new, exog)
        history, first = (
            data.recording(-1),
            len(self.data_.values) if self.updates_ is None else self.updates_.first_row,
        )
        count, start = len(new.values), self.dynamics_.design.start
        span = min(count + start + 2 * VOLATILITY_WINDOW, len(history.values) - self._lost)
        given = outside.values[-len(history.values) :]
        (levels,), (values,) = self._recent(history, given, 1, span)
        terms = self._with_calendar(history, given[-span:], history.index[:0])
        residuals, repair = (values - self.dynamics_.predict(values, terms))[start:], self.repair_
        trusted = history.values[-span - self._lost :]
        if repair is not None:
            revised = min(count + REVISED_ROWS, len(data.values) - first, len(residuals))
            deviations = np.sqrt(self.dynamics_.sigma.diagonal())
            repair = with_arrivals(
                repair, data, levels[-revised:], residuals[-revised:] / deviations, self._level_noise(levels)
            )
            trusted = np.where(repair.set_aside[-len(trusted) :], np.nan, trusted)
        is_known = ~np.isnan(self._transformed(trusted, [slice(None)])[-len(residuals) :])
        X = self.dynamics_.design.matrix(self.scaling_.apply(values), self.exog_scaling_.apply(terms))[
            -count:
        ]
        scaled = residuals / self.scaling_.scale
        weights = self._precisions(scaled, is_known, first, len(data.values))[-count:]
        posterior, change = self.posterior().after(X, weights, scaled[-count:])
        dynamics = self.dynamics_.standardised(self.scaling_, self.exog_scaling_)
        moved = replace(dynamics, B=dynamics.B + change).in_units(self.scaling_, self.exog_scaling_)
        self.data_, self.exog_, self.repair_ = data, outside, repair
        self.dynamics_, self.updates_ = replace(self.dynamics_, B=moved.B), Updates(first, posterior)
        return self

    def _following(self, rows: Any) -> Panel:
        """The new rows with their labels, and rows of NaN for any times that they skip."""
        is_one_row = isinstance(rows, pd.Series) and len(self.columns_) > 1
        rows = rows.to_frame().T.infer_objects().rename_axis(self.data_.index.name) if is_one_row else rows
        is_flat = (
            not isinstance(rows, pd.Series | dict) and not hasattr(rows, "columns") and np.ndim(rows) == 1
        )
        new = as_panel(
            np.reshape(rows, (-1, len(self.columns_)))
            if is_flat and len(rows) == len(self.columns_)
            else rows,
            name="rows",
            columns=self.columns_,
        )
        last = self.data_.recording(-1).index[-_SPACING_ROWS:]
        if is_time(last) and is_time(new.index):
            is_alike = type(new.index) is type(last) or last.dtype.kind in "iu"
            require(
                is_alike,
                f"The rows have a {type(new.index).__name__}, but the model has a {type(last).__name__}.",
            )
            require(
                new.index[0] > last[-1],
                f"The model has rows up to {show_time(last[-1])}, and these start at {show_time(new.index[0])}. "
                "Pass only later rows, or call fit to revise earlier ones.",
            )
            values = np.vstack([np.zeros((len(last), len(self.columns_))), new.values])
            both = as_panel(pd.DataFrame(values, last.append(new.index).rename(last.name)), name="rows")
            later = both.index > last[-1]
            new = replace(
                new,
                values=both.values[later],
                index=both.index[later],
                source_rows=np.maximum(both.source_rows[later] - len(last), -1),
            )
        else:
            new = replace(new, index=future_index(last, len(new.values)), labelled=False)
        if self.repair_ is None:
            new.require_complete("Fill it in, or fit with clean=True.", "rows")
        return new

    def _exog_with(self, new: Panel, exog: Any) -> Panel:
        if not len(self.exog_columns_):
            require(exog is None, "The model was fitted without exogenous variables, so it takes no exog.")
            return _joined(self.exog_, replace(new, values=new.values[:, :0]))
        joined = _joined(self.exog_, align_exog(exog, new, self.exog_columns_))
        return replace(joined, values=complete_exog(joined, fills=self.repair_ is not None))

    def _level_noise(self, levels: Floats) -> Floats:
        """(k,): the deviation of the noise in the data's units, which a log makes proportional to the level."""
        deviations = np.sqrt(self.dynamics_.sigma.diagonal())
        return (
            deviations
            if self.transform_ is None
            else deviations * np.where(self.transform_.logged, levels[-1], 1)
        )

    def _precisions(self, residuals: Floats, is_known: Any, fitted_rows: int, rows: int) -> Floats:
        """Of the latest standardised cells, on the same footing as those of the fit."""
        variances = self.fit_.sigma.diagonal()
        is_dense = isinstance(self.problem_.penalty, Shrinkage)
        if self.repair_ is None and self.problem_.loss.is_quadratic and not is_dense:
            return is_known / variances
        return arrival_weights(residuals, 1.0 * is_known, variances, fitted_rows, rows, forgets=is_dense)


def _joined(old: Panel, new: Panel) -> Panel:
    sources = np.where(new.source_rows < 0, -1, new.source_rows + old.source_rows.max() + 1)
    return replace(
        old,
        values=np.vstack([old.values, new.values]),
        index=old.index.append(new.index).rename(old.index.name),
        source_rows=np.concatenate([old.source_rows, sources]),
    )
