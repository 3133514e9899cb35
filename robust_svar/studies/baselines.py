"""The simple forecasts that a model must beat. Each treats one series at a time, and ignores exogenous values."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.signal import lfilter
from scipy.special import ndtri

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_count
from robust_svar.estimator import Ending, TimeSeriesEstimator
from robust_svar.series import ForecastInterval, Panel, as_panel, future_index, row_windows
from robust_svar.series.calendar import find_calendar

_LEAST_LAGS, _MOST_LAGS = 5, 100  # that AIC is offered, whatever the season
_ROWS_A_LAG = 6


def season_of(panel: Panel) -> int:
    """The shortest cycle in rows, from the dates or else from the values; 1 if there is none."""
    return next(iter(find_calendar(panel.values, panel.index).seasons), 1)


def training_season(series: Any, first: int) -> int:
    """The season that the rows before the test show."""
    panel = as_panel(series)
    return season_of(as_panel(panel.wrap(panel.values[:first], panel.index[:first])))


class _OwnLags(TimeSeriesEstimator):
    """y_t = intercept + sum of weights·(own lags) + normal noise. `weights_` is (lags, k), the oldest lag first."""

    def fit(self, series: Any, exog: Any = None) -> Self:
        self.data_ = panel = as_panel(series, name="series")
        self.columns_, self.exog_columns_ = panel.columns, pd.RangeIndex(0)
        for name, values in zip(panel.columns, panel.values.T, strict=True):
            require(np.count_nonzero(values == values) > 2, f"Series {name!r} has under 3 values to fit.")
        self.level_ = np.nanmean(panel.values, axis=0)
        self.weights_, self.intercept_ = self._learn(panel)
        lags = len(self.weights_)
        require(
            len(panel.values) > lags, f"{self!r} needs more than {lags} rows, and has {len(panel.values)}."
        )
        errors = panel.values[lags:] - self._next(row_windows(self._filled(panel.values)[:-1], lags))
        seen = np.sum(errors == errors, axis=0)
        self.noise_ = np.sqrt(np.nansum(errors**2, axis=0) / np.maximum(seen - self._df_model(), 1))
        return self

    @property
    def coef_(self) -> Floats:
        """(lags, k, k), as a VAR's."""
        return self.weights_[::-1, None] * np.eye(len(self.columns_))

    def forecast(self, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after the fitted data."""
        return self.forecast_interval(steps).mean

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Any:
        """(steps, k): the rows after `history`, without refitting."""
        return self.forecast_interval(steps, history=history).mean

    def forecast_interval(
        self, steps: int, alpha: float = 0.05, exog: Any = None, history: Any = None
    ) -> ForecastInterval:
        """The forecast and its 1 - alpha bounds, for normal noise and known coefficients."""
        self._require_fitted()
        panel = self.data_ if history is None else as_panel(history, name="history", columns=self.columns_)
        mean, (lower, upper) = self._path(panel, steps), self.forecast_bounds(panel, steps, [alpha])[0]
        index = future_index(panel.index, steps)
        return ForecastInterval(*(panel.wrap(each, index) for each in (mean, lower, upper)))

    def forecast_bounds(self, history: Any, steps: int, alphas: list[float], exog: Any = None) -> Floats:
        """(alphas, 2, steps, k): the lower and upper bounds at several levels."""
        require(all(0 < alpha < 1 for alpha in alphas), f"alpha must lie between 0 and 1, not {alphas[0]}.")
        mean = self._path(as_panel(history, columns=self.columns_), steps)
        responses = [lfilter([1], np.r_[1, -own[::-1]], np.eye(1, steps)[0]) for own in self.weights_.T]
        deviations = np.sqrt(np.cumsum(np.square(responses), axis=1)).T * self.noise_
        return mean + np.outer(ndtri(np.divide(alphas, 2)), [1, -1])[:, :, None, None] * deviations

    def _learn(self, panel: Panel) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def _df_model(self) -> Any:
        return 0

    def _path(self, history: Panel, steps: int) -> Floats:
        require_count(steps, "steps")
        rows, lags = len(history.values), len(self.weights_)
        require(rows >= lags, f"The forecast needs {lags} rows of history, and there are {rows}.")
        return self._forecast_each(history.values, None, 1, steps, None)[0]

    def _ending(self) -> Ending:
        return Ending(self.data_.values, self.data_.values[:, :0], self.data_.index, len(self.weights_), 1)

    def _forecast_each(self, values: Floats, exog: Any, count: int, steps: int, index: Any) -> Floats:
        lags = len(self.weights_)
        # Nothing before a series' last full window bears on its forecasts.
        gaps = np.cumsum(np.pad(np.isnan(values[: len(values) - count + 1]), [(1, 0), (0, 0)]), axis=0)
        is_full = gaps[lags:] == gaps[:-lags]
        first = (is_full * np.arange(len(is_full))[:, None]).max(axis=0).min()
        paths = np.pad(row_windows(self._filled(values[first:]), lags)[-count:], [(0, 0), (0, steps), (0, 0)])
        for step in range(steps):
            paths[:, lags + step] = self._next(paths[:, step : lags + step])
        return paths[:, lags:]

    def _next(self, windows: Floats) -> Floats:
        return self.intercept_ + np.einsum("...lk,lk->...k", windows, self.weights_)

    def _filled(self, values: Floats) -> Floats:
        """Each gap takes its own forecast; in the first rows, the series' mean."""
        lags, gaps = len(self.weights_), np.isnan(values)
        if not gaps.any():
            return values
        filled = np.where(gaps, self.level_, values)
        for row in np.flatnonzero(gaps[lags:].any(axis=1)) + lags:
            filled[row, gaps[row]] = self._next(filled[row - lags : row])[gaps[row]]
        return filled


class Naive(_OwnLags):
    """Repeats the value from `season` rows before: by default, the last one."""

    def __init__(self, season: int = 1) -> None:
        self.season = season

    def _learn(self, panel: Panel) -> tuple[Floats, Floats]:
        require_count(self.season, "season")
        k = len(panel.columns)
        return np.eye(self.season, 1) * np.ones(k), np.zeros(k)


class Autoregression(_OwnLags):
    """Least squares on each series' own lags, with the order chosen by AIC.

    `max_lags` is by default a season and one more, from 5 to 100, and at most a sixth of the rows.
    """

    def __init__(self, max_lags: int | None = None, season: int | None = None) -> None:
        self.max_lags = max_lags
        self.season = season

    def _learn(self, panel: Panel) -> tuple[Floats, Floats]:
        rows, most = len(panel.values), self.max_lags
        if most is None:
            most = (
                min(max((self.season or season_of(panel)) + 1, _LEAST_LAGS), _MOST_LAGS, rows // _ROWS_A_LAG)
                or 1
            )
        require_count(most, "max_lags")
        require(rows > 2 * most, f"{most} lags need more than {2 * most} rows, and there are {rows}.")
        filled = pd.DataFrame(panel.values).interpolate(limit_direction="both").to_numpy()
        fits = [_by_aic(*pair, most) for pair in zip(panel.values.T, filled.T, strict=True)]
        return np.transpose(fits)[:0:-1].copy(), np.transpose(fits)[0]

    def _df_model(self) -> Any:
        return 1 + np.count_nonzero(self.weights_, axis=0)


def _by_aic(given: Floats, filled: Floats, most: int) -> Floats:
    """The intercept and the weights from lag 1 on. One QR factor holds the fits of every order."""
    centre, seen = filled.mean(), ~np.isnan(given[most:])
    windows = row_windows((filled - centre)[:, None], most + 1)[seen, :, 0]
    coef, rows = np.zeros(most + 1), len(windows)
    if rows > 1:
        R: Any = np.linalg.qr(np.column_stack([np.ones(rows), windows[:, -2::-1], windows[:, -1]]), mode="r")
        errors = np.cumsum(R[::-1, -1] ** 2)[::-1][1 : most + 2]  # with 1, 2, ... columns
        sizes = np.abs(R.diagonal()[: len(errors)])
        is_independent = np.minimum.accumulate(np.r_[True, sizes[1:] > 1e-9 * np.linalg.norm(R[:, -1])])
        aic = rows * np.log(errors + 1e-300) + 2 * np.arange(len(errors))
        count = 1 + int(np.argmin(np.where(is_independent, aic, np.inf)))
        coef[:count] = solve_triangular(R[:count, :count], R[:count, -1])
    coef[0] += centre * (1 - coef[1:].sum())
    return coef
