"""Wald tests of Granger causality, from the debiased estimates.

A source that may have a unit root gets one more lag, which is estimated but not tested. That keeps the usual
distribution (Toda and Yamamoto, 1995; Dolado and Lütkepohl, 1996).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require, require_count
from robust_svar.series import positions
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.debiasing import Debiaser, Estimates
from robust_svar.var.analysis.inference.equations import Equations
from robust_svar.var.analysis.inference.order import cross_order

_NEAR_UNIT_ROOT = 25  # rows·(1 - autocorrelation), which a random walk exceeds about once in 300 samples


class GrangerTest(NamedTuple):
    """A Wald test that `df` coefficients are all zero. The statistic is on the scale of chi-squared."""

    statistic: float
    df: int
    p_value: float


class GrangerTests:
    """The tests of one fit. `sources` names the series and then the user's exogenous variables."""

    def __init__(self, basis: Basis, sources: pd.Index, lags: int | None, robust: bool) -> None:
        equations, design = Equations.of(basis), basis.dynamics.design
        self.sources, self.robust, self.fitted = sources, robust, equations
        self.derived = list(basis.identities if robust else basis.held_series)
        self.own_order = self.order = design.lags
        if lags is not None:
            require_count(lags, "lags")
            require(lags <= design.lags, f"lags is {lags}, but the model has only {design.lags}.")
            self.own_order = self.order = lags
        elif equations.is_penalised and robust:
            self.order = cross_order(
                equations, ~np.isin(equations.source, self.derived), np.log(len(equations.X))
            )
        self.persistent = _persistent(basis) if robust else np.empty(0, int)
        if len(self.persistent) and self.order == design.lags:
            equations = equations.with_next_lag(self.persistent, basis.within[design.start :])
        self.equations, self.allowed = equations, ~np.isin(equations.source, self.derived)
        self.debiaser = Debiaser(equations, self.allowed, robust)

    def all_pairs(self) -> pd.DataFrame:
        """A test of each series or exogenous variable in each other series' equation."""
        k, tested = self.equations.series, [self._tested([each]) for each in range(len(self.sources))]
        sizes = np.array([len(columns) for columns in tested])
        statistic, p_value = np.full((2, k, len(sizes)), np.nan)
        batches = [np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes > 0])]
        columns = [np.array([tested[each] for each in batch]) for batch in batches]
        for at in range(k):
            estimates = self._estimate(at)
            for batch, own in zip(batches, columns, strict=True):
                scores = estimates.influence.T[own]
                scores *= estimates.noise
                statistic[at, batch], p_value[at, batch] = _wald(
                    estimates.coef[own], scores @ scores.swapaxes(1, 2), estimates.df_resid, self.robust
                )
        target, source = pairs = np.nonzero(~np.eye(k, len(sizes), dtype=bool) & (sizes > 0))
        return pd.DataFrame(
            {
                "source": self.sources[source],
                "target": self.sources[target],
                "strength": self._strengths()[pairs],
                "statistic": statistic[pairs],
                "df": sizes[source],
                "p_value": p_value[pairs],
                "q_value": _false_discovery_rates(p_value[pairs]),
            }
        )

    def joint_test(self, source: Any, target: Any) -> GrangerTest:
        """One test that no series in `source` helps to predict any in `target`."""
        targets = positions(target, self.sources[: self.equations.series])
        sources = positions(source, self.sources)
        require(not set(targets) & set(sources), "A series cannot be both a source and a target.")
        # A derived series adds nothing to its parts. Alone, it cannot be tested.
        own = self._tested(
            np.setdiff1d(sources, self.derived) if set(sources) - set(self.derived) else sources
        )
        found = [self._estimate(at) for at in targets]
        count, df_resid = len(own) * len(targets), min(each.df_resid for each in found)
        require(
            0 < 2 * count <= df_resid,
            f"A joint test of {count} coefficients needs {2 * count} spare rows, and there are {df_resid:.0f}. "
            "Test fewer series at once.",
        )
        if self.robust:
            scores = np.vstack([each.influence[:, own].T * each.noise for each in found])
            covariance = scores @ scores.T
        else:
            influence = np.hstack([each.influence[:, own] for each in found])
            noise = np.repeat([each.residuals / np.sqrt(each.df_resid) for each in found], len(own), axis=0)
            covariance, df_resid = (influence.T @ influence) * (noise @ noise.T), df_resid * len(targets)
        coef = np.concatenate([each.coef[own] for each in found])
        statistic, p_value = _wald(coef[None], covariance[None], df_resid, self.robust)
        return GrangerTest(float(statistic[0]), count, float(p_value[0]))

    def _tested(self, sources: Any) -> Ints:
        return np.flatnonzero(np.isin(self.equations.source, sources) & (self.equations.lag <= self.order))

    def _estimate(self, at: int) -> Estimates:
        equations = self.equations
        order = self.order + np.isin(equations.source, self.persistent)
        order[equations.source == at] = np.maximum(order, self.own_order)[equations.source == at]
        kept = self.allowed & (equations.lag <= order)
        free = equations.free(at, kept)
        return self.debiaser.estimate(at, free, kept & ~free, equations.B[:, at] * free)

    def _strengths(self) -> Floats:
        """[target, source]: the norm of the standardised coefficients, with the sign of their sum."""
        B, member = self.fitted.B.T, self.fitted.source[:, None] == np.arange(len(self.sources))
        return np.sqrt(B**2 @ member) * np.where(B @ member < 0, -1, 1)


def _persistent(basis: Basis) -> Ints:
    """The series whose first autocorrelation is too close to one to rule out a unit root."""
    values = basis.values - basis.values.mean(axis=0)
    steps = np.mean(np.diff(values, axis=0)[basis.within[1:]] ** 2, axis=0)
    return np.flatnonzero(len(values) * steps < 2 * _NEAR_UNIT_ROOT * np.mean(values**2, axis=0))


def _wald(
    estimates: Floats, covariances: Floats, df_resid: float, is_sandwich: bool
) -> tuple[Floats, Floats]:
    """Statistics and p-values for a stack of tests; NaN where a coefficient is unidentified."""
    statistic, size = np.full(len(estimates), np.nan), estimates.shape[1]
    known = ~np.isnan(estimates).any(axis=1)
    floor = (1e-14 * np.diagonal(covariances[known], axis1=1, axis2=2) + 1e-150)[:, None] * np.eye(size)
    solved = np.linalg.solve(covariances[known] + floor, estimates[known, :, None])
    statistic[known] = np.sum(estimates[known] * solved[..., 0], axis=1)
    if not is_sandwich:
        return statistic, fdtrc(size, df_resid, statistic / size)
    # A sandwich is noisier than the textbook's covariance. This is Hotelling's distribution, with the degrees of
    # freedom that match its variance for normal regressors (Tipton and Pustejovsky, 2015).
    df = max(df_resid * (size + 1) / (2 * (size + 2)), size)
    return statistic, fdtrc(size, df - size + 1, statistic / size * (df - size + 1) / df)


def _false_discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN stays NaN."""
    from scipy.stats import false_discovery_control

    rates, known = p_values.copy(), ~np.isnan(p_values)
    rates[known] = false_discovery_control(p_values[known])
    return rates
