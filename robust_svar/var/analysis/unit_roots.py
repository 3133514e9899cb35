"""The augmented Dickey-Fuller test (Said and Dickey, 1984) of each series, by statsmodels' `adfuller`."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.errors import ignoring_warnings, require, require_choice, require_count
from robust_svar.series import as_panel, row_windows

_TRENDS = {"c": 1, "ct": 2, "n": 0}  # the number of deterministic terms
_ROWS_A_QR = 5000


def adf_tests(series: Any, regression: str = "c", max_lags: int | None = None) -> pd.DataFrame:
    """The augmented Dickey-Fuller test of each series. A small p-value says that it is stationary.

    `regression` is "c" for a constant, "ct" for a trend too, or "n" for neither. AIC chooses the lags, by
    default up to 12·(rows / 100)^(1/4). Rows before a series starts or after it ends are left out; a gap
    within it is an error.
    """
    from statsmodels.tsa.stattools import adfuller

    # statsmodels 0.15 warns unless it is told which kind of result to give.
    as_tuple = {"result_object": False} if "result_object" in inspect.signature(adfuller).parameters else {}
    require_choice(regression, "regression", tuple(_TRENDS))
    if max_lags is not None:
        require_count(max_lags, "max_lags", least=0)
    panel, trends, rows = as_panel(series), _TRENDS[regression], []
    for at, name in enumerate(panel.columns):
        known = np.flatnonzero(~np.isnan(panel.values[:, at]))
        for row in known[:-1][np.diff(known) > 1][:1]:
            require(False, f"A value is missing in {panel.place(row + 1, at)}. Use a fitted model's adf().")
        values, room = panel.values[known, at], len(known) // 2 - trends - 1
        refusal = f"Series {name!r} cannot be tested for a unit root"
        require(
            room >= (max_lags or 0), f"{refusal}: {len(known)} rows are too few for {max_lags or 0} lags."
        )
        require(np.ptp(values), f"{refusal}: it is constant.")
        most = min(int(np.ceil(12 * (len(known) / 100) ** 0.25)), room) if max_lags is None else max_lags
        values = (values - values.mean() * (trends > 0)) / np.ptp(values)  # keeps the squares in range
        # A series with no noise leaves no residual, and its lags are collinear.
        with np.errstate(divide="ignore", invalid="ignore"), ignoring_warnings("The design matrix is rank"):
            test = adfuller(values, _best_lags(values, most, trends), regression, autolag=None, **as_tuple)
        rows.append(test[:4])
    return pd.DataFrame(rows, panel.columns, ["statistic", "p_value", "lags", "rows"])


def _best_lags(values: Floats, most: int, trends: int) -> int:
    """AIC's choice, from one QR factor. `adfuller` keeps a fit for each lag, which takes gigabytes on long series."""
    changes, level = row_windows(np.diff(values)[:, None], most + 1)[:, ::-1, 0], values[most:-1]
    fixed = np.column_stack([np.vander(np.linspace(-1, 1, len(level)), trends), level])
    factor = np.zeros((trends + most + 2,) * 2)
    for first in range(0, len(level), _ROWS_A_QR):
        block = slice(first, first + _ROWS_A_QR)
        rows = np.hstack([fixed[block], changes[block, 1:], changes[block, :1]])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, rows]), mode="r"))
    squares = np.cumsum(factor[:trends:-1, -1] ** 2)[::-1]  # what is left at each number of lags
    return int(np.argmin(len(level) * np.log(squares) + 2 * np.arange(most + 1)))
