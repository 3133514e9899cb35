"""Rolling forecasts of a real series, each made from earlier rows alone."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.errors import InputError, require, require_count
from robust_svar.parallel import map_tasks
from robust_svar.progress import track
from robust_svar.series import ForecastsFromHistory, Panel, align_exog, as_panel, future_index


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Forecasts beside what happened. Scores skip missing values, and MAPE also skips zeros.

    Attributes:
        predicted, actual: (origins, steps, k). `actual` is NaN past the end of the series.
        origins: the time of each forecast's first step.
        columns: the names of the series.
    """

    predicted: Floats
    actual: Floats
    origins: pd.Index
    columns: pd.Index

    @property
    def mspe(self) -> float:
        """The mean squared prediction error."""
        return float(self._scores(None)["mspe"])

    @property
    def mape(self) -> float:
        """The mean of |error / actual|, as a share."""
        return float(self._scores(None)["mape"])

    @property
    def mae(self) -> float:
        """The mean absolute error."""
        return float(self._scores(None)["mae"])

    def by_series(self) -> pd.DataFrame:
        """MSPE, MAPE and MAE for each series."""
        return pd.DataFrame(self._scores((0, 1)), index=self.columns)

    def by_step(self) -> pd.DataFrame:
        """MSPE, MAPE and MAE for each step ahead."""
        return pd.DataFrame(self._scores((0, 2)), pd.RangeIndex(1, self.actual.shape[1] + 1, name="step"))

    def forecasts(self, step: int = 1) -> pd.DataFrame:
        """The forecasts made `step` rows ahead, labelled by the time that they are for."""
        require_count(step, "step")
        require(step <= self.actual.shape[1], f"step must be at most {self.actual.shape[1]}, not {step}.")
        times = self.origins[step - 1 :]
        return pd.DataFrame(self.predicted[: len(times), step - 1], times, self.columns)

    def __repr__(self) -> str:
        scores = f"MSPE {self.mspe:.6g}, MAPE {self.mape:.4g}, MAE {self.mae:.6g}"
        return f"Backtest({len(self.origins)} origins, {self.actual.shape[1]} ahead: {scores})"

    def _scores(self, axis: tuple[int, int] | None) -> dict[str, Any]:
        error = np.abs(self.predicted - self.actual)
        relative = error / np.where(self.actual == 0, np.nan, np.abs(self.actual))
        with np.errstate(invalid="ignore"):
            return {
                name: np.nansum(each, axis) / np.sum(~np.isnan(each), axis)
                for name, each in {"mspe": error**2, "mape": relative, "mae": error}.items()
            }


def backtest(
    estimator: Any,
    series: Any,
    *,
    test: int | float = 0.2,
    steps: int = 1,
    refit_every: int | None = None,
    window: int | None = None,
    exog: Any = None,
    n_jobs: int = 1,
    client: Any = None,
) -> Backtest:
    """Forecast `steps` ahead from each of the last `test` rows. The model is handed earlier rows only.

    Args:
        estimator: has `fit(series)` and `forecast_from(history, steps)`, both with `exog=` if that is given.
        test: a number of rows, or a share of the series.
        refit_every: how many rows pass between fits. By default there is one fit, before the first.
        window: fit on this many latest rows, not on all earlier ones.
        exog: values known in advance, such as calendar terms, for every row of the series.
        n_jobs, client: joblib processes, or a Dask client or address, over which to spread the fits.
    """
    require(
        isinstance(estimator, ForecastsFromHistory) and callable(getattr(estimator, "fit", None)),
        f"A backtest needs an estimator with forecast_from and fit: {estimator!r}.",
    )
    panel = as_panel(series, name="series")
    rows, width = panel.values.shape
    first = first_test_row(rows, test)
    require_count(steps, "steps")
    require(steps <= rows - first, f"steps is {steps}, but only {rows - first} rows are tested.")
    for name, option in {"refit_every": refit_every, "window": window}.items():
        require_count(1 if option is None else option, name)
    check_cells((rows - first) * steps * width, "The forecasts", "Use fewer test rows or steps.")
    known = None if exog is None else align_exog(exog, panel)
    period = refit_every or rows
    blocks = [range(start, min(start + period, rows)) for start in range(first, rows, period)]
    task = partial(_forecast_block, estimator, panel, known, steps, window)
    predicted = np.concatenate(map_tasks(task, blocks, n_jobs=n_jobs, client=client, description="Fits"))
    padded = np.vstack([panel.values, np.full((steps, width), np.nan)])
    actual = padded[np.add.outer(np.arange(first, rows), np.arange(steps))]
    return Backtest(predicted, actual, panel.index[first:], panel.columns)


def first_test_row(rows: int, test: int | float) -> int:
    """Where the test rows begin, given their number or their share."""
    valid = isinstance(test, Integral) or (isinstance(test, float) and 0 < test < 1)
    require(valid, f"test must be a number of rows or a share between 0 and 1, not {test!r}.")
    count = int(test) if isinstance(test, Integral) else max(int(test * rows), 1)
    require(0 < count < rows, f"test is {count} rows; it must be from 1 to {rows - 1}, to leave rows to fit.")
    return rows - count


def _forecast_block(
    estimator: Any, panel: Panel, exog: Panel | None, steps: int, window: int | None, origins: range
) -> Floats:
    """Fit on the rows before the first origin, and forecast from each origin."""
    start = 0 if window is None else max(origins[0] - window, 0)

    def rows(table: Panel, stop: int) -> Any:
        return table.wrap(table.values[start:stop].copy(), table.index[start:stop])

    def known(stop: int) -> dict[str, Any]:
        return {} if exog is None else {"exog": rows(exog, stop)}

    model = fresh(estimator)
    model.fit(rows(panel, origins[0]), **known(origins[0]))
    at_once = _forecast_at_once(model, panel, exog, slice(start, origins[-1]), len(origins), steps)
    predicted = np.full((len(origins), steps, len(panel.columns)), np.nan)
    if at_once is not None:
        within = np.add.outer(origins, np.arange(steps)) < len(panel.index)
        return np.where(within[:, :, None], at_once, predicted)
    for position, origin in enumerate(track(origins, "Forecasts")):
        ahead = min(steps, len(panel.index) - origin)
        forecast = np.asarray(model.forecast_from(rows(panel, origin), ahead, **known(origin + ahead)))
        if forecast.size != predicted[position, :ahead].size or not np.isfinite(forecast).all():
            raise InputError(
                f"The forecast from row {panel.index[origin]} is not {ahead} by {len(panel.columns)} finite "
                "numbers. If the series has gaps, use an estimator that fills them, such as SparseVAR."
            )
        predicted[position, :ahead] = forecast.reshape(ahead, -1)
    return predicted


def _forecast_at_once(
    model: Any, panel: Panel, exog: Panel | None, rows: slice, count: int, steps: int
) -> Floats | None:
    """This package's own models need not read the history again at each origin.

    None for a user's class, which may forecast in its own way, and where a missing value must be named.
    """
    known = (panel.values[:, :0] if exog is None else exog.values)[rows.start : rows.stop + steps]
    if not type(model).__module__.startswith("robust_svar.") or np.isnan(known).any():
        return None
    known = np.pad(known, [(0, rows.stop - rows.start + steps - len(known)), (0, 0)])
    times = panel.index.append(future_index(panel.index, steps))[rows.start : rows.stop + steps]
    forecasts: Floats = model._forecast_each(panel.values[rows], known, count, steps, times)
    return forecasts if np.isfinite(forecasts).all() else None


def fresh(estimator: Any) -> Any:
    """An unfitted copy of a scikit-learn estimator, or a deep copy of anything else."""
    if not hasattr(estimator, "get_params"):
        return deepcopy(estimator)
    from sklearn.base import clone

    return clone(estimator)
