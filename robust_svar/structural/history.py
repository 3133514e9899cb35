"""The historical decomposition (Burbidge and Harrison, 1985): how much of each value each shock made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar._base.scale import Scaling
from robust_svar.errors import require
from robust_svar.series import Panel, positions
from robust_svar.var.analysis.basis import Basis

BASELINE, OTHER_SHOCKS, SET_ASIDE = "baseline", "other shocks", "set aside"


@dataclass(frozen=True, eq=False, repr=False)
class HistoricalDecomposition:
    """`values[t, i, j]` is part j of series i at time t. The parts sum to the data, or to a gap's filling.

    `parts` names them: each shock; "other shocks", if some are not identified; "set aside", if cleaning kept a
    part of some value from the fit; and "baseline", which the first rows, the intercept, the calendar and the
    exogenous variables give.
    """

    values: Floats
    index: pd.Index
    columns: pd.Index
    parts: pd.Index

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def of(self, series: Any) -> pd.DataFrame:
        """Time by parts, for one series."""
        return pd.DataFrame(self.values[:, positions([series], self.columns)[0]], self.index, self.parts)

    @property
    def total(self) -> pd.DataFrame:
        """Time by series: the sum of the parts."""
        return pd.DataFrame(self.values.sum(axis=2), self.index, self.columns)

    def to_frame(self) -> pd.DataFrame:
        """One row a time and series, and one column a part."""
        k, parts = self.values.shape[1:]
        labels = self.index.repeat(k).to_frame(index=False)
        labels.columns = [name or "time" for name in self.index.names]
        labels["series"] = np.tile(self.columns, len(self.index))
        return pd.concat(
            [labels, pd.DataFrame(self.values.reshape(-1, parts), columns=list(self.parts))], axis=1
        )

    def __repr__(self) -> str:
        return f"HistoricalDecomposition({len(self.index):,} rows, {len(self.columns)} series, {list(self.parts)})"


def innovations(basis: Basis) -> Floats:
    """(T, k), of the standardised series as the fit saw them; NaN in the first rows of each recording."""
    values = basis.values - basis.dynamics.predict(basis.values, basis.exog)
    values[~basis.within] = np.nan
    return values


def decompose(
    basis: Basis, data: Panel, scaling: Scaling, impact: Floats, names: pd.Index
) -> HistoricalDecomposition:
    """`impact` is (k, shocks), of one deviation on the standardised series."""
    dynamics, (rows, k) = basis.dynamics, basis.values.shape
    reserved = [name for name in names if name in (BASELINE, OTHER_SHOCKS, SET_ASIDE)]
    require(not reserved, f"A historical decomposition has its own part called {reserved}. Rename the shock.")
    check_cells(3 * rows * k * (len(names) + 3), "The historical decomposition", "Use fewer rows or series.")
    noise, labels = np.nan_to_num(innovations(basis)), list(names)
    inputs = (noise @ np.linalg.solve(dynamics.sigma, impact)).T[:, :, None] * impact.T[:, None]
    if len(names) < k:
        inputs, labels = np.concatenate([inputs, [noise - inputs.sum(axis=0)]]), [*labels, OTHER_SHOCKS]
    parts, baseline = np.zeros(inputs.shape), basis.values.copy()
    start, drift = dynamics.design.start, dynamics.drift(basis.exog)
    for first, stop in np.flatnonzero(np.diff(basis.within, append=False)).reshape(-1, 2) + 1:
        parts[:, first:stop] = dynamics.run(np.zeros((start, k)), inputs[:, first:stop])
        baseline[first:stop] = dynamics.run(basis.values[:first], drift[first:stop])
    found = [*(parts * scaling.scale)]
    aside = np.nan_to_num(scaling.apply(data.values) - basis.values)
    if np.abs(aside).max() > 1e-9:
        found, labels = [*found, aside * scaling.scale], [*labels, SET_ASIDE]
    values = np.stack([*found, scaling.undo(baseline)], axis=-1)
    return HistoricalDecomposition(
        values, data.labels, data.columns, pd.Index([*labels, BASELINE], name="part")
    )
