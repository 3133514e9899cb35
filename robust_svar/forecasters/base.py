"""What every long-horizon forecaster does: fit, forecast, and say how far off it may be."""

import functools
from collections.abc import Callable
from numbers import Number
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.limits import MAX_COLUMNS
from robust_svar.cleaning import Cleaning, as_rules
from robust_svar.cleaning.evidence.recurrence import peak_offsets
from robust_svar.cleaning.results import flag_table
from robust_svar.cleaning.windows import WindowFilter
from robust_svar.errors import note, require, require_count
from robust_svar.estimator import Ending, TimeSeriesEstimator
from robust_svar.forecasters import preparation
from robust_svar.forecasters.gaps import fit_filler
from robust_svar.forecasters.intervals import TRAINING_ROWS, IntervalMethod, PastErrors, window_summary
from robust_svar.forecasters.origins import ForecastStart, LastRows
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import WindowMap
from robust_svar.series import ForecastInterval, Panel, align_exog, as_panel, row_windows

CONTEXT = 200  # the fewest rows of history kept for repairs, however short the look-back
BATCH_CELLS = 200_000  # of one channel's windows at a time


Method = TypeVar("Method", bound=Callable[..., Any])


def _or_history_first(*later: str) -> Callable[[Method], Method]:
    """Also accept `method(history, *later)`. A table cannot be mistaken for a number of steps."""

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
            if arguments and not isinstance(arguments[0], Number):
                named = dict(zip(("history", *later)[: len(arguments)], arguments, strict=True))
                return method(self, **named, **keywords)
            return method(self, *arguments, **keywords)

        return cast(Method, call)

    return decorate


class Forecaster(TimeSeriesEstimator):
    """Maps each channel's last `lookback` values to its next `horizon` values.

    Attributes:
        map_: the fitted `WindowMap`, in standardised units.
        weights_: its weights, (lookback, horizon) with the oldest input first, or one such matrix a channel.
        exog_coef_: (k, covariates), in the units of the data.
        outliers_: boolean (T, k), the cells that `clean` judged to be recording errors.
        flags_, cleaned_, cleaned_se_: as a `SparseVAR` has them. The last two are None without `clean`.
    """

    lookback: int
    horizon: int
    clean: bool | Cleaning
    window_filter_: WindowFilter | None

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        """The map from the training rows alone, and the final map."""
        raise NotImplementedError

    def _least_rows(self, held_out: bool) -> int:
        """How many rows a fit needs, if it must also supply its own held-out rows or if not."""
        raise NotImplementedError

    def fit(self, series: Any, exog: Any = None, validation: Any = None) -> Self:
        """Fit to a (T, k) table, which may have gaps.

        `validation` holds the rows that follow. They choose `lam` and size the intervals, and are not
        fitted. Without them the tail of the series does that, and then joins the fit. `exog` covers both.
        """
        require_count(self.lookback, "lookback")
        require_count(self.horizon, "horizon")
        panel, rules = as_panel(series, name="series"), as_rules(self.clean)
        known = len(panel.values)
        if validation is not None:
            panel = preparation.join(panel, validation)
        covariates = None if exog is None else align_exog(exog, panel)
        self._check_size(panel, known)
        preparation.check_varies(panel, known)
        values, units = preparation.standardise(
            self._clean(panel, covariates, known, rules), covariates, known
        )
        missing = np.isnan(values)
        refit = validation is None
        border = preparation.tail_border(missing.T, self.lookback, self.horizon) if refit else known
        fillers = preparation.fill(values, known)
        prepared = PreparedSeries(values, missing, border or known, refit)
        self.trial_map_, self.map_ = self._learn(prepared)
        self.units_, self.fillers_ = units, fillers
        self._remember(panel, covariates, prepared)
        return self

    def _clean(self, panel: Panel, exog: Panel | None, known: int, rules: Cleaning | None) -> Panel:
        """Keep what cleaning finds, and return the series with all that it sets aside missing."""
        training, repair, self.window_filter_ = preparation.first_rows(panel, known), None, None
        if rules is not None:
            panel, repair, self.window_filter_ = preparation.clean(panel, exog, known, rules)
        self.outliers_ = training.wrap(
            np.zeros(training.values.shape, bool) if repair is None else repair.errors
        )
        self.flags_ = flag_table(training, repair)
        self.cleaned_ = None if repair is None else training.wrap(repair.values)
        self.cleaned_se_ = None if repair is None else training.wrap(repair.standard_errors)
        return panel

    def predict(self, windows: Any, exog: Any = None) -> Floats:
        """Forecasts (n, horizon, k) from windows (n, lookback, k) and exog (n, lookback + horizon, q)."""
        self._require_fitted()
        return self._ahead(*self.ending_.batch(windows, exog, self.lookback, self.horizon), self.horizon)[0]

    def predict_interval(self, windows: Any, alpha: float = 0.05, exog: Any = None) -> ForecastInterval:
        """`predict`, with bounds that hold each value with probability 1 - alpha."""
        self._require_fitted()
        batch = self.ending_.batch(windows, exog, self.lookback, self.horizon)
        return ForecastInterval(*self._with_bounds(*self._ahead(*batch, self.horizon), alpha))

    @_or_history_first("steps", "exog")
    def forecast(self, steps: int | None = None, exog: Any = None, history: Any = None) -> Any:
        """(steps, k): the rows after the fitted data, or after `history`. By default, `horizon` of them.

        `exog` covers the steps, and also the history if there is one. A history may also be passed first.
        """
        origin = self.origin(history, steps, exog)
        return origin.label(self._ahead(*origin.as_batch())[0][0] + self._peaks(origin.ahead))

    def forecast_from(self, history: Any, steps: int | None = None, exog: Any = None) -> Any:
        """(steps, k): the rows after `history`, without refitting. `exog` covers the history and the steps."""
        return self.forecast(steps=steps, exog=exog, history=history)

    @_or_history_first("steps", "alpha", "exog")
    def forecast_interval(
        self, steps: int | None = None, alpha: float = 0.05, exog: Any = None, history: Any = None
    ) -> ForecastInterval:
        """`forecast`, with bounds that hold each step's value with probability 1 - alpha."""
        origin = self.origin(history, steps, exog)
        three = self._with_bounds(*self._ahead(*origin.as_batch()), alpha)
        return ForecastInterval(*(origin.label(each[0] + self._peaks(origin.ahead)) for each in three))

    def origin(self, history: Any, steps: int | None, exog: Any) -> ForecastStart:
        """The checked inputs and the dates of a call to `forecast`."""
        self._require_fitted()
        return self.ending_.origin(history, self.horizon if steps is None else steps, exog, self.lookback)

    @property
    def weights_(self) -> Floats:
        weights = self.map_.weights
        return weights[0] if len(weights) == 1 else weights

    @property
    def exog_coef_(self) -> Any:
        effects, is_labelled = self.units_.effects.T, isinstance(self.outliers_, pd.DataFrame)
        return pd.DataFrame(effects, self.columns_, self.exog_columns_) if is_labelled else effects

    def _check_size(self, panel: Panel, known: int) -> None:
        given = known < len(panel.values)
        needed = self._least_rows(held_out=not given)
        sizes = f"With lookback={self.lookback} and horizon={self.horizon}"
        require(
            known >= needed,
            f"{sizes}, {type(self).__name__} needs at least {needed} rows, and the series has {known}. "
            "Shorten lookback or horizon.",
        )
        later = len(panel.values) - known
        require(
            not given or later >= self.horizon, f"{sizes}, validation needs {self.horizon} rows, not {later}."
        )
        width = self.lookback + self.horizon
        require(
            width <= MAX_COLUMNS, f"{sizes}, a window has {width:,} values; the limit is {MAX_COLUMNS:,}."
        )

    def _remember(self, panel: Panel, exog: Panel | None, prepared: PreparedSeries) -> None:
        """Keep the labels, the last rows to forecast from, and the rows that size the intervals."""
        context = max(self.lookback, CONTEXT)
        self.ending_ = LastRows.of(panel, exog, context)
        self.columns_, self.exog_columns_ = self.ending_.columns, self.ending_.exog_columns
        first = max(0, prepared.border - context - TRAINING_ROWS)
        kept = prepared.values[:, first:].copy(), prepared.missing[:, first:].copy()
        self.held_out_ = PreparedSeries(*kept, prepared.border - first, prepared.refit)
        self.interval_method_: IntervalMethod = "history"

    def _ahead(self, windows: Floats, exog: Floats | None, steps: int) -> tuple[Floats, Floats]:
        """Forecasts (n, steps, k) from windows (n, rows, k), and each channel's `window_summary`, (k, 3, n)."""
        (count, rows, channels), units = windows.shape, self.units_
        past, ahead = (None, None) if exog is None else (exog[:, :rows], exog[:, rows:])
        forecasts, summaries = np.empty((channels, count, steps)), np.empty((channels, 3, count))
        aside = self._set_aside(windows, past)
        for c, name in enumerate(self.columns_):
            inputs = (windows[:, :, c] - units.baseline(past, c)) / units.scale[c]
            if (free := np.isnan(inputs) | aside[:, :, c]).any():
                if free.all(axis=1).any():
                    note(f"Series {name!r} has no value in the last {rows} rows, so its mean stands in.")
                inputs = self._fill(inputs, aside[:, :, c], c)
            forecasts[c] = self.map_.roll(inputs, steps, c) * units.scale[c] + units.baseline(ahead, c)
            summaries[c] = window_summary(inputs[:, -self.lookback :])
        expected = 0.0 if self.window_filter_ is None else self.window_filter_.filter.spikes.mean
        return forecasts.transpose(1, 2, 0) + expected, summaries

    def _set_aside(self, windows: Floats, exog: Floats | None) -> Mask:
        """The windows' errors and spikes."""
        live = self.window_filter_
        return np.zeros(windows.shape, dtype=bool) if live is None else live.set_aside(windows, exog)

    def _peaks(self, times: pd.Index) -> Floats:
        """(times, k): what the spikes that recur on the calendar add."""
        live = self.window_filter_
        return peak_offsets([] if live is None else live.filter.peaks, times, len(self.columns_))

    def _ending(self) -> Ending:
        last = self.ending_
        exog = last.recent[:, :0] if last.recent_exog is None else last.recent_exog
        return Ending(last.recent, exog, last.index, self.lookback, self.horizon)

    def _forecast_each(self, values: Floats, exog: Floats, count: int, steps: int, index: pd.Index) -> Floats:
        """(count, steps, k): `forecast_from` after each of the last `count` rows, in batches for a backtest.

        `exog` runs `steps` rows past `values`.
        """
        rows = min(len(self.ending_.recent), len(values) - count + 1)
        windows, known = row_windows(values, rows)[-count:], row_windows(exog, rows + steps)[-count:]
        size = max(BATCH_CELLS // (rows + steps), 1)
        batches = [slice(first, first + size) for first in range(0, count, size)]
        forecasts = [self._ahead(windows[at], known[at] if exog.size else None, steps)[0] for at in batches]
        return np.concatenate(forecasts) + row_windows(self._peaks(index[len(values) - count + 1 :]), steps)

    def _with_bounds(self, mean: Floats, summaries: Floats, alpha: float) -> tuple[Floats, Floats, Floats]:
        require(0 < alpha < 1, f"alpha must lie strictly between 0 and 1, not {alpha!r}.")
        bounds = np.empty((2, *mean.shape))
        for c, name in enumerate(self.columns_):
            past = PastErrors(self.held_out_, self.trial_map_, c, self.interval_method_)
            bounds[..., c] = past.bounds(summaries[c], mean.shape[1], alpha) * self.units_.scale[c]
            require(
                not np.isnan(bounds[..., c]).any(),
                f"Series {name!r} has too few values in the held-out rows for an interval. Drop it.",
            )
        if self.window_filter_ is not None:
            spikes = ndtri(alpha / 2) ** 2 * self.window_filter_.filter.spikes.variance
            bounds = np.copysign(np.sqrt(bounds**2 + spikes), bounds)
        return mean, mean + bounds[0], mean + bounds[1]

    def _fill(self, inputs: Floats, aside: Mask, channel: int) -> Floats:
        # A channel that was complete needed no autoregression until now.
        return (self.fillers_[channel] or fit_filler(self.held_out_.values[channel]))(inputs, aside)
