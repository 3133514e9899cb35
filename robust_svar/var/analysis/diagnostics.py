"""The test that a VAR's residuals are white: Ljung and Box's, in Hosking's (1980) form for many series."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from robust_svar._base.arrays import Floats
from robust_svar.drivers import inverse_root
from robust_svar.errors import require, require_count
from robust_svar.series.dynamics import Dynamics
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.equations import volatility_weights

_FEW_SERIES = 4  # up to which dot products beat a matrix product


@dataclass(frozen=True, eq=False)
class Whiteness:
    """The portmanteau test that the residuals are uncorrelated at lags 1 to `lags`, across all series.

    `by_series` has the same test of each series alone. With under two rows a series, only that is given.
    """

    statistic: float
    df: int
    p_value: float
    lags: int
    by_series: pd.DataFrame = field(repr=False)


def whiteness_test(basis: Basis, columns: pd.Index, lags: int | None) -> Whiteness:
    dynamics, (X, Y, precision, _) = basis.dynamics, basis.regression
    order = dynamics.design.lags
    is_shrunken = np.count_nonzero(dynamics.coef) > len(columns) * (basis.fit.df_model + 1)
    least = 1 if is_shrunken else order + 1
    lags = max(min(order + 10, len(X) // 4), least) if lags is None else lags
    require_count(lags, "lags" if is_shrunken else "lags, which must exceed the model's,", least)
    require(lags < len(X), f"A test of {lags} lags needs more than the {len(X)} rows of residuals.")
    spent = (_effective_parameters(dynamics, len(X)) if is_shrunken else dynamics.coef != 0)[:lags].sum(
        axis=0
    )
    if basis.is_robust:
        precision = precision * volatility_weights((Y - X @ dynamics.B) * np.sqrt(precision), precision > 0)
    precision = np.ascontiguousarray(precision.T)  # a row for each series: sums along rows are quicker
    residuals, known = (Y.T - dynamics.B.T @ X.T) * np.sqrt(precision), np.sign(precision)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    residuals = known * (residuals - residuals.sum(axis=1, keepdims=True) / counts)
    residuals /= np.sqrt(np.vecdot(residuals, residuals)[:, None] / counts) + 1e-300
    alone, alone_df = (
        _own_statistics(residuals, known, lags),
        np.maximum(lags - np.rint(spent.diagonal()).astype(int), 1),
    )
    by_series = pd.DataFrame(
        {"statistic": alone, "df": alone_df, "p_value": chdtrc(alone_df, alone)}, columns
    )
    free = np.setdiff1d(np.arange(len(columns)), list(basis.identities))  # a derived series adds nothing
    df = max(len(free) ** 2 * lags - round(float(spent[np.ix_(free, free)].sum())), 1)
    joint = _joint_statistic(residuals[free], known[free], lags) if len(X) >= 2 * len(free) else np.nan
    return Whiteness(joint, df, float(chdtrc(df, joint)), lags, by_series)


def _effective_parameters(dynamics: Dynamics, rows: int) -> Floats:
    """(lags, k, k): the share of a parameter that each shrunken coefficient is worth, judged by its size."""
    variances = dynamics.sigma.diagonal()
    squares = rows * dynamics.coef**2 * variances / variances[:, None]
    return squares / (1 + squares)


def _own_statistics(residuals: Floats, known: Floats, lags: int) -> Floats:
    """Squared autocovariances, each over the number of pairs of known cells that it sums. Both are (k, n)."""

    def lagged_sums(rows: Floats) -> Floats:
        return np.array([np.vecdot(rows[:, h:], rows[:, :-h]) for h in range(1, lags + 1)])

    pairs: Any = known.shape[1] - np.arange(1, lags + 1)[:, None]
    if not known.all():
        pairs = np.maximum(lagged_sums(known), 1)
    return np.sum(lagged_sums(residuals) ** 2 / pairs, axis=0)


def _joint_statistic(residuals: Floats, known: Floats, lags: int) -> float:
    """The same for all pairs of whitened series, each of which is known only as far as its parts are."""

    def lagged_sums(rows: Floats) -> Floats:
        if len(rows) <= _FEW_SERIES:
            return np.array([np.vecdot(rows[:, None, h:], rows[:, :-h]) for h in range(1, lags + 1)])
        return np.array([rows[:, h:] @ rows[:, :-h].T for h in range(1, lags + 1)])

    whitener = inverse_root(residuals @ residuals.T / known.shape[1]).T
    pairs: Any = known.shape[1] - np.arange(1, lags + 1)[:, None, None]
    if not known.all():
        variances = whitener**2 @ known
        pairs = np.maximum(lagged_sums(variances / variances.mean(axis=1, keepdims=True)), 1e-300)
    return float(np.sum(lagged_sums(whitener @ residuals) ** 2 / pairs))
