"""The augmented Dickey-Fuller test. One Cholesky factor gives the fit at every number of lags."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_choice, require_count
from robust_svar.series import as_panel

_TRENDS = {"c": 1, "ct": 2, "n": 0}  # the number of deterministic terms
_JITTER = 1e-13  # of each sum of squares, so that a series with no noise still has a factor
_BLOCK = 10_000  # rows that stay in the cache while every lag is summed


def adf_tests(series: Any, regression: str = "c", max_lags: int | None = None) -> pd.DataFrame:
    """The augmented Dickey-Fuller test of each series. A small p-value says that it is stationary.

    `regression` is "c" for a constant, "ct" for a trend too, or "n" for neither. AIC chooses the lags, by
    default up to 12·(rows / 100)^(1/4). Rows before a series starts or after it ends are left out; a gap
    within it is an error. The results are those of statsmodels' `adfuller`.
    """
    from statsmodels.tsa.adfvalues import mackinnonp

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
        values = values / 2.0 ** np.frexp(np.ptp(values))[1]  # exact, and keeps the squares in range
        lags = _best_lags(values, most, trends)
        statistic = _statistic(values, lags, trends)
        rows.append((statistic, mackinnonp(statistic, regression), lags, len(values) - 1 - lags))
    return pd.DataFrame(rows, panel.columns, ["statistic", "p_value", "lags", "rows"])


def _best_lags(values: Floats, most: int, trends: int) -> int:
    """By AIC, with every candidate fitted to the same rows."""
    explained = _last_row(_moments(values, most, trends), [most + 1, *range(1, most + 1), 0])
    left = np.cumsum(explained[::-1] ** 2)[::-1][1:]
    return int(np.argmin((len(values) - 1 - most) * np.log(left) + 2 * np.arange(most + 1)))


def _statistic(values: Floats, lags: int, trends: int) -> float:
    """The t-statistic of the level."""
    *_, level, noise = _last_row(_moments(values, lags, trends), [*range(1, lags + 2), 0])
    return float(level / noise * np.sqrt(len(values) - 2 * lags - 2 - trends))


def _last_row(moments: Floats, order: list[int]) -> Floats:
    """What each variable explains of the last one, beyond those before it; and the norm of what is left."""
    return np.linalg.cholesky(moments[np.ix_(order, order)])[-1]


def _moments(values: Floats, lags: int, trends: int) -> Floats:
    """Products of the change at lags 0 to `lags` and the previous level, once the trends are taken out."""
    changes, level = np.diff(values), values[lags:-1]
    changes -= changes.mean() * (trends > 0)
    moments, rows = np.zeros((lags + 2, lags + 2)), len(level)

    def with_changes(column: Floats) -> Floats:
        blocks = (
            (changes[at : at + _BLOCK + lags], column[at : at + _BLOCK]) for at in range(0, rows, _BLOCK)
        )
        return np.sum([np.correlate(*block) for block in blocks], axis=0)[::-1]

    # One lag further back, a sum gains a row at its start and loses one at its end.
    moments[0, :-1], gained, lost = with_changes(changes[lags:]), changes[:lags][::-1], changes[::-1][:lags]
    for lag in range(lags):
        step = gained[lag] * gained[lag:] - lost[lag] * lost[lag:]
        moments[lag + 1, lag + 1 : -1] = moments[lag, lag:-2] + step
    for trend in [np.ones(rows), np.arange(rows) - (rows - 1) / 2][:trends]:
        trend /= np.linalg.norm(trend)
        level, shared = level - trend * (trend @ level), with_changes(trend)
        moments[:-1, :-1] -= np.outer(shared, shared)
    moments[:, -1] = *with_changes(level), level @ level
    floor = _JITTER * np.append(np.full(lags + 1, changes @ changes), level @ level) + 1e-300
    return np.triu(moments) + np.triu(moments, 1).T + np.diag(floor)
