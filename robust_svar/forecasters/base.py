"""What every long-horizon forecaster does: fit, forecast, and say how far off it may be."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from robust_svar.arrays import Floats, Mask
from robust_svar.errors import note, require, require_choice, require_count
from robust_svar.estimator import Estimator
from robust_svar.forecasters import preparation
from robust_svar.forecasters.features import WindowMap
from robust_svar.forecasters.intervals import ForecastInterval, error_bounds
from robust_svar.forecasters.origins import Ending, Origin, as_windows
from robust_svar.forecasters.preparation import Sample
from robust_svar.forecasters.repair import fit_repairer
from robust_svar.limits import MAX_COLUMNS, check_cells
from robust_svar.series import Panel, align_exog, as_panel

CONTEXT = 200  # the fewest rows of history kept for repairs, however short the look-back
ORIGINS = 1000  # the most held-out windows that an interval is estimated from


class Forecaster(Estimator):
    """Maps each channel's last `lookback` values to its next `horizon` values.

    Attributes:
        map_: the fitted `WindowMap`, in standardised units.
        weights_: its weights, (lookback, horizon) with the oldest input first, or one such matrix a channel.
        exog_coef_: (k, covariates), in the units of the data.
        outliers_: boolean (T, k), the cells that `clean` judged to be recording errors.
    """

    lookback: int
    horizon: int
    clean: bool

    def _learn(self, sample: Sample) -> tuple[WindowMap, WindowMap]:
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
        require_choice(self.clean, "clean", (False, True))
        panel = as_panel(series, name="series")
        known = len(panel.values)
        if validation is not None:
            panel = preparation.join(panel, validation)
        covariates = None if exog is None else align_exog(exog, panel)
        self._check_size(panel, known)
        values, units = preparation.standardise(panel, covariates, known)
        missing = np.isnan(values)
        border = (
            known
            if validation is not None
            else preparation.tail_border(missing.T, self.lookback, self.horizon)
        )
        errors, units, repairers = preparation.repair(values, units, known, self.clean)
        sample = Sample(values, missing | errors, border or known, refit=validation is None)
        self.trial_map_, self.map_ = self._learn(sample)
        self.units_, self.repairers_ = units, repairers
        self._remember(panel, covariates, sample)
        self.outliers_ = panel.wrap(errors.T[:known], panel.index[:known])
        return self

    def predict(self, windows: Any, exog: Any = None) -> Floats:
        """(n, lookback, k) windows to (n, horizon, k) forecasts. `exog` is (n, lookback + horizon, covariates)."""
        self._require_fitted()
        inputs = as_windows(windows, "windows", self.lookback, len(self.columns_))
        self._check_exog_expected(exog)
        if len(self.exog_columns_):
            require(exog is not None, "The model has covariates, so predict needs exog for every window.")
            exog = as_windows(exog, "exog", self.lookback + self.horizon, len(self.exog_columns_))
            require(len(exog) == len(inputs), f"There are {len(inputs)} windows, but exog has {len(exog)}.")
            require(not np.isnan(exog[:, self.lookback :]).any(), "exog has a gap among the steps ahead.")
        return self._ahead(inputs, exog, self.horizon)

    def forecast(self, history: Any = None, steps: int | None = None, exog: Any = None) -> Any:
        """The (steps, k) values after `history`; by default, `horizon` steps after the fitted rows.

        `exog` covers the history and the steps, or only the steps if there is no history.
        """
        origin = self._origin(history, steps, exog)
        return self._label(self._from_origin(origin), origin)

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Any:
        """`forecast`, under the name that backtests call on every time-series model."""
        return self.forecast(history, steps, exog)

    def forecast_interval(
        self, history: Any = None, steps: int | None = None, alpha: float = 0.05, exog: Any = None
    ) -> ForecastInterval:
        """`forecast`, with bounds that hold each step's value with probability 1 - alpha."""
        origin = self._origin(history, steps, exog)
        mean = self._from_origin(origin)
        below, above = self.error_bounds(len(mean), alpha)
        return ForecastInterval(*(self._label(each, origin) for each in (mean, mean + below, mean + above)))

    def error_bounds(self, steps: int | None = None, alpha: float = 0.05) -> Floats:
        """(2, steps, k): what to add to any forecast, such as those of `predict`, for its lower and upper bound."""
        self._require_fitted()
        steps = self.horizon if steps is None else steps
        require(0 < alpha < 1, f"alpha must lie strictly between 0 and 1, not {alpha!r}.")
        held_out, bounds = self.held_out_, []
        rows = held_out.values.shape[1] - held_out.border
        require(
            rows > steps,
            f"Intervals for {steps} steps need more than {steps} held-out rows, and the fit had {rows}. "
            "Fit on a longer series, or with a horizon of at least that many steps.",
        )
        first, stride = held_out.border - self.lookback, (rows - steps) // ORIGINS | 1
        for c, (values, missing) in enumerate(zip(held_out.values, held_out.missing, strict=True)):
            inputs = sliding_window_view(values[first:-steps], self.lookback)[::stride]
            truth = sliding_window_view(np.where(missing, np.nan, values)[held_out.border :], steps)[::stride]
            require(
                not np.isnan(truth).all(axis=0).any(),
                f"Series {self.columns_[c]!r} has too few values in the held-out rows for an interval. Drop it.",
            )
            bounds.append(error_bounds(truth - self.trial_map_.roll(inputs, steps, c), alpha))
        return np.stack(bounds, axis=-1) * self.units_.scale

    @property
    def weights_(self) -> Floats:
        weights = self.map_.weights
        return weights[0] if len(weights) == 1 else weights

    @property
    def exog_coef_(self) -> Floats:
        return self.units_.effects.T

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

    def _remember(self, panel: Panel, exog: Panel | None, sample: Sample) -> None:
        """Keep the labels, the last rows to forecast from, and the held-out rows for intervals."""
        context = max(self.lookback, CONTEXT)
        self.ending_ = Ending.of(panel, exog, context)
        self.columns_, self.exog_columns_ = self.ending_.columns, self.ending_.exog_columns
        first = max(0, sample.border - context)
        kept = sample.values[:, first:].copy(), sample.missing[:, first:].copy()
        self.held_out_ = Sample(*kept, sample.border - first, sample.refit)

    def _check_exog_expected(self, exog: Any) -> None:
        require(
            exog is None or len(self.exog_columns_), "The model was fitted without exog, so it takes none."
        )

    def _origin(self, history: Any, steps: int | None, exog: Any) -> Origin:
        self._require_fitted()
        require(not isinstance(history, Integral), f"history must be a table. Did you mean steps={history}?")
        steps = self.horizon if steps is None else steps
        require_count(steps, "steps")
        check_cells(steps * len(self.columns_), "The forecast", "Ask for fewer steps.")
        self._check_exog_expected(exog)
        if history is None:
            return self.ending_.origin(steps, exog)
        return self.ending_.origin_after(history, steps, exog, self.lookback)

    def _from_origin(self, origin: Origin) -> Floats:
        exog = None if origin.exog is None else origin.exog[None]
        return self._ahead(origin.recent[None], exog, len(origin.ahead))[0]

    def _label(self, values: Floats, origin: Origin) -> Any:
        return pd.DataFrame(values, origin.ahead, self.columns_) if origin.labelled else values

    def _ahead(self, windows: Floats, exog: Floats | None, steps: int) -> Floats:
        """(n, steps, k) forecasts from (n, rows, k) windows and (n, rows + steps, covariates) covariates."""
        (count, rows, channels), units = windows.shape, self.units_
        past, ahead = (None, None) if exog is None else (exog[:, :rows], exog[:, rows:])
        forecasts = np.empty((channels, count, steps))
        for c in range(channels):
            inputs = (windows[:, :, c] - units.baseline(past, c)) / units.scale[c]
            if self.clean or np.isnan(inputs).any():
                if np.isnan(inputs).all(axis=1).any():
                    note(
                        f"Series {self.columns_[c]!r} has no value in {rows} rows; it is taken to be at its mean."
                    )
                inputs = self._repair(inputs, c)[0]
            forecasts[c] = self.map_.roll(inputs, steps, c) * units.scale[c] + units.baseline(ahead, c)
        return forecasts.transpose(1, 2, 0)

    def _repair(self, inputs: Floats, channel: int) -> tuple[Floats, Mask]:
        # A channel that was complete and is not cleaned needed no autoregression until now.
        repairer = self.repairers_[channel] or fit_repairer(self.held_out_.values[channel], clean=False)
        return repairer(inputs)
