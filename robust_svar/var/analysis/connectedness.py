"""Diebold and Yilmaz's (2012) connectedness: how much of each series' forecast error comes from the others."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Ints
from robust_svar._base.limits import check_cells
from robust_svar.drivers import shrink_covariance
from robust_svar.errors import require, require_count
from robust_svar.parallel import map_tasks
from robust_svar.problems import Shrinkage
from robust_svar.shrinkage import Regression
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.debiasing import gram_inverse
from robust_svar.var.analysis.propagation import variance_shares
from robust_svar.var.convex import ConvexVAR, ImputedData
from robust_svar.var.dense import DenseVAR

_WINDOWS_A_TASK = 50


@dataclass(frozen=True, eq=False, repr=False)
class Connectedness:
    """`table.loc[i, j]` is the percentage of series i's forecast error variance that comes from series j."""

    table: pd.DataFrame

    @property
    def from_others(self) -> pd.Series:
        """What each series receives: its row of the table, without itself."""
        return (self.table.sum(axis=1) - np.diag(self.table)).rename("from others")

    @property
    def to_others(self) -> pd.Series:
        """What each series gives: its column, without itself."""
        return (self.table.sum(axis=0) - np.diag(self.table)).rename("to others")

    @property
    def net(self) -> pd.Series:
        return (self.to_others - self.from_others).rename("net")

    @property
    def pairwise(self) -> pd.DataFrame:
        """[i, j] is what series i receives from series j, less what it gives back."""
        return self.table - self.table.T

    @property
    def total(self) -> float:
        """The mean percentage that a series receives from the others."""
        return float(self.from_others.mean())

    def __repr__(self) -> str:
        margins = pd.concat([self.from_others, self.to_others, self.net], axis=1)
        return f"Total connectedness {self.total:.2f}%\n{pd.concat([self.table, margins], axis=1).round(2)}"


@dataclass(frozen=True, eq=False, repr=False)
class RollingConnectedness:
    """`values` is (windows, k, k): each window's table, dated by its last row in `index`.

    A window in which most of some series is missing is NaN.
    """

    values: Floats
    index: pd.Index
    columns: pd.Index

    @property
    def from_others(self) -> pd.DataFrame:
        return self._margin(axis=2)

    @property
    def to_others(self) -> pd.DataFrame:
        return self._margin(axis=1)

    @property
    def net(self) -> pd.DataFrame:
        return self.to_others - self.from_others

    @property
    def total(self) -> pd.Series:
        return self.from_others.mean(axis=1).rename("total")

    def at(self, time: Any) -> Connectedness:
        """The window that ends at this time."""
        (place,) = self.index.get_indexer([time])
        require(place >= 0, f"No window ends at {time!r}. Their last rows are in .index.")
        return Connectedness(pd.DataFrame(self.values[place], self.columns, self.columns))

    def _margin(self, axis: int) -> pd.DataFrame:
        others = self.values.sum(axis=axis) - np.diagonal(self.values, axis1=1, axis2=2)
        return pd.DataFrame(others, self.index, self.columns)

    def __repr__(self) -> str:
        total = self.total
        return f"RollingConnectedness({len(total)} windows, total {total.min():.1f}% to {total.max():.1f}%)"


@dataclass(frozen=True, eq=False)
class WindowFits:
    """Fits each window of the cleaned series afresh, at the whole sample's order and lam."""

    basis: Basis
    convex: ConvexVAR
    scale: Floats
    window: int

    def __post_init__(self) -> None:
        design, rows = self.basis.dynamics.design, len(self.basis.values)
        least = design.start + (max(10, design.lags) if self.basis.fit.lam else design.width + design.series)
        require_count(self.window, "window", least=least)
        require(self.window <= rows, f"window is {self.window}, but the data have only {rows} rows.")

    def tables(self, ends: Ints, steps: int, generalised: bool, n_jobs: int, client: Any) -> Floats:
        """(windows, k, k), for the windows that stop just before `ends`."""
        k = self.basis.dynamics.design.series
        check_cells(len(ends) * k * k, "The rolling tables", "Use a larger stride.")
        tasks = np.split(ends, range(_WINDOWS_A_TASK, len(ends), _WINDOWS_A_TASK))
        work = partial(self._tables, steps=steps, generalised=generalised)
        return np.concatenate(map_tasks(work, tasks, n_jobs=n_jobs, client=client, description="Windows"))

    def _tables(self, ends: Ints, steps: int, generalised: bool) -> Floats:
        design, unknown = self.basis.dynamics.design, self.basis.unknown
        tables = np.full((len(ends), design.series, design.series), np.nan)
        for at, rows in enumerate(slice(end - self.window, end) for end in ends):
            if 2 * np.count_nonzero(unknown[rows], axis=0).max() < self.window:
                B, sigma = self._fit(rows)
                tables[at] = 100 * variance_shares(B[: design.lagged], sigma, steps, generalised)[-1]
        return tables

    def _fit(self, rows: slice) -> tuple[Floats, Floats]:
        basis, design = self.basis, self.basis.dynamics.design
        values, exog = basis.values[rows], basis.exog[rows]
        imputed, m = ImputedData(values, basis.weights[rows]), design.width
        B: Floats
        if basis.is_least_squares:
            moments, _ = imputed.moments(design, exog)
            B = gram_inverse(moments[:m, :m])[0] @ moments[:m, m:]
        elif isinstance(basis.fit.problem.penalty, Shrinkage):
            trust = ~basis.unknown[rows] * basis.within[rows, None] * 1.0
            groups = ("terms",) * (m - design.lagged - design.intercept)
            B = (
                DenseVAR(self.convex, Regression(design, values, exog, (), groups, trust))
                .fit(self.scale)
                .dynamics.B
            )
        else:
            # This keeps the t-statistic that a coefficient needs to enter the same as in the whole sample.
            lam = basis.fit.lam * (self.window / len(basis.values)) ** ((1 - self.convex.recipe.gamma) / 2)
            convex = replace(self.convex, recipe=replace(self.convex.recipe, lam=lam))
            B = convex.fit(design, imputed, exog, self.scale).dynamics.B
        residuals = (values[design.start :] - design.matrix(values, exog) @ B)[
            basis.within[rows][design.start :]
        ]
        sigma = residuals.T @ residuals + 1e-12 * np.eye(design.series)  # shares ignore the divisor
        is_thin = len(residuals) < m + design.series
        return B, shrink_covariance(sigma, len(residuals), 1e-6, 1) if is_thin else sigma
