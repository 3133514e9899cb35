"""The regression that a VAR is: lags, exogenous terms and an intercept, against the next row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.errors import require, require_count


@stored("lag design")
@dataclass(frozen=True)
class LagDesign:
    """The columns of the design: series j at lag l + 1 in column l·k + j, exogenous and calendar terms, the intercept.

    Each of `exog_terms` is (exogenous column, lag). The calendar terms are the last `calendar_terms` columns
    of any `exog` that is passed to the methods.
    """

    series: int
    lags: int
    exog_terms: tuple[tuple[int, int], ...] = ()
    intercept: bool = True
    calendar_terms: int = 0

    @property
    def start(self) -> int:
        """The first row that has all its regressors."""
        return max([self.lags, *(lag for _, lag in self.exog_terms)])

    @property
    def lagged(self) -> int:
        return self.lags * self.series

    @property
    def width(self) -> int:
        return self.lagged + len(self.exog_terms) + self.calendar_terms + self.intercept

    def fixed(self, exog: Floats) -> Floats:
        """All the columns but the lags, for every row; zero where an exogenous lag reaches before the data."""
        columns = np.zeros((len(exog), self.width - self.lagged))
        for at, (column, lag) in enumerate(self.exog_terms):
            columns[lag:, at] = exog[: max(len(exog) - lag, 0), column]
        calendar = exog[:, exog.shape[1] - self.calendar_terms :]
        columns[:, len(self.exog_terms) :] = np.column_stack(
            [calendar, np.ones((len(exog), int(self.intercept)))]
        )
        return columns

    def matrix(self, values: Floats, exog: Floats) -> Floats:
        """X, for the rows from `start` on."""
        lagged = [values[self.start - lag : len(values) - lag] for lag in range(1, self.lags + 1)]
        return np.concatenate([*lagged, self.fixed(exog)[self.start :]], axis=1)

    def times(self, values: Floats, exog: Floats, B: Floats) -> Floats:
        """X @ B, without building X."""
        product, k = self.fixed(exog)[self.start :] @ B[self.lagged :], self.series
        for lag in range(1, self.lags + 1):
            product += values[self.start - lag : len(values) - lag] @ B[(lag - 1) * k : lag * k]
        return product

    def exog_names(self, columns: pd.Index) -> list[Any]:
        return [f"{columns[column]}.L{lag}" if lag else columns[column] for column, lag in self.exog_terms]


def exog_terms(exog_lags: Any, columns: pd.Index) -> tuple[tuple[int, int], ...]:
    """The terms for `exog_lags`: n for lags 0 to n, a list of lags, or a mapping from column to either."""
    if isinstance(exog_lags, Mapping):
        unknown = [name for name in exog_lags if name not in columns]
        require(not unknown, f"exog_lags names {unknown}, but exog has the columns {list(columns)}.")
    require(len(columns) or not np.any(exog_lags), "exog_lags is set, but fit was given no exog.")
    terms = []
    for column, name in enumerate(columns):
        wanted = exog_lags.get(name, 0) if isinstance(exog_lags, Mapping) else exog_lags
        for lag in np.ravel(wanted).tolist():
            require_count(lag, "exog_lags", least=0)
        terms += [
            (column, int(lag)) for lag in (sorted(set(wanted)) if np.ndim(wanted) else range(wanted + 1))
        ]
    return tuple(terms)
