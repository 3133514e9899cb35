"""Coefficient intervals and Granger tests, from the debiased estimates."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require, require_choice
from robust_svar.series.dynamics import regressor_scaling
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.debiasing import Debiaser, Equation
from robust_svar.var.fitted import FittedVAR


class GrangerTest(NamedTuple):
    """A Wald test that `df` coefficients are all zero. The statistic is on the scale of chi-squared."""

    statistic: float
    df: int
    p_value: float


class Inference:
    """With `robust`, variances allow for changing volatility, and least squares' dynamic bias is taken off."""

    def __init__(self, model: FittedVAR, robust: bool) -> None:
        require_choice(robust, "robust", (True, False))
        self.model, self.robust, self.basis = model, robust, Basis.of(model)
        self.debiaser, self.design = Debiaser(self.basis, robust), self.basis.dynamics.design
        self.sources = (
            model.columns_.append(model.exog_columns_) if self.design.exog_terms else model.columns_
        )
        exogenous = [self.design.series + column for column, _ in self.design.exog_terms]
        self.source_of = np.array([*range(self.design.series)] * self.design.lags + exogenous)

    def intervals(self, alpha: float) -> pd.DataFrame:
        terms, model = len(self.source_of), self.model
        found = np.empty((3, self.design.series, terms))
        for at in range(self.design.series):
            equation = self.debiaser.equation(at)
            found[0, at], found[2, at] = equation.estimate[:terms], equation.freedom
            found[1, at] = np.sqrt(self._noise(equation) ** 2 @ equation.influence[:, :terms] ** 2)
        regressors = regressor_scaling(self.design, model.scaling_, model.exog_scaling_).scale[:terms]
        found[:2] *= model.scaling_.scale[:, None] / regressors
        estimate, error, freedom = found.reshape(3, -1)
        unidentified = np.isnan(estimate)
        error = np.where(unidentified, np.inf, np.maximum(error, 1e-300))
        half = -stdtrit(freedom, alpha / 2) * error
        return model.coef_table(zeros=True).assign(
            debiased=estimate,
            std_error=error,
            lower=np.nan_to_num(estimate) - half,
            upper=np.nan_to_num(estimate) + half,
            p_value=2 * stdtr(freedom, -np.abs(estimate) / error),
        )

    def all_pairs(self) -> pd.DataFrame:
        """A test of each series or exogenous variable in each other series' equation."""
        k, sizes = self.design.series, np.bincount(self.source_of, minlength=len(self.sources))
        statistic, p_value = np.full((2, k, len(sizes)), np.nan)
        batches = [np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes > 0])]
        columns = [np.array([np.flatnonzero(self.source_of == each) for each in batch]) for batch in batches]
        for at in range(k):
            equation = self.debiaser.equation(at)
            noise = self._noise(equation)
            for batch, own in zip(batches, columns, strict=True):
                scores = equation.influence.T[own]
                scores *= noise
                covariance = scores @ scores.swapaxes(1, 2)
                statistic[at, batch], p_value[at, batch] = _wald(
                    equation.estimate[own], covariance, equation.freedom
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
        targets, sources = positions(target, self.model.columns_), positions(source, self.sources)
        require(not set(targets) & set(sources), "A series cannot be both a source and a target.")
        own = np.flatnonzero(np.isin(self.source_of, sources))
        equations = [self.debiaser.equation(at) for at in targets]
        count, freedom = len(own) * len(targets), min(each.freedom for each in equations)
        require(
            0 < 2 * count <= freedom,
            f"A joint test of {count} coefficients needs {2 * count} spare rows, and there are {freedom:.0f}. "
            "Test fewer series at once.",
        )
        if self.robust:
            scores = np.vstack([each.influence[:, own].T * self._noise(each) for each in equations])
            covariance = scores @ scores.T
        else:
            influence = np.hstack([each.influence[:, own] for each in equations])
            noise = np.repeat(
                [each.residuals / np.sqrt(each.freedom) for each in equations], len(own), axis=0
            )
            covariance = (influence.T @ influence) * (noise @ noise.T)
        estimate = np.concatenate([each.estimate[own] for each in equations])
        statistic, p_value = _wald(estimate[None], covariance[None], freedom * len(targets))
        return GrangerTest(float(statistic[0]), count, float(p_value[0]))

    def _noise(self, equation: Equation) -> Floats:
        """(n,): each row's innovation, as it would be had the row been left out; or their one deviation."""
        if self.robust:
            return equation.residuals / np.maximum(1 - equation.leverage, 1e-3)
        return np.full(
            len(equation.residuals), np.linalg.norm(equation.residuals) / np.sqrt(equation.freedom)
        )

    def _strengths(self) -> Floats:
        """[target, source]: the norm of the standardised coefficients, with the sign of their sum."""
        B = self.basis.dynamics.B[: len(self.source_of)].T
        member = self.source_of[:, None] == np.arange(len(self.sources))
        return np.sqrt(B**2 @ member) * np.where(B @ member < 0, -1, 1)


def positions(names: Any, among: pd.Index) -> Ints:
    """Where one name, or each in a list, stands."""
    known, wanted = list(among), list(names) if isinstance(names, list | tuple | pd.Index) else [names]
    require(wanted, "Name at least one series.")
    for name in wanted:
        require(name in known, f"There is no series {name!r}. Use one of {known}.")
    return np.array([known.index(name) for name in dict.fromkeys(wanted)])


def _wald(estimates: Floats, covariances: Floats, freedom: float) -> tuple[Floats, Floats]:
    """Statistics and p-values for a stack of tests; NaN where a coefficient is unidentified."""
    statistic, size = np.full(len(estimates), np.nan), estimates.shape[1]
    known = ~np.isnan(estimates).any(axis=1)
    floor = (1e-14 * np.diagonal(covariances[known], axis1=1, axis2=2) + 1e-150)[:, None] * np.eye(size)
    solved = np.linalg.solve(covariances[known] + floor, estimates[known, :, None])
    statistic[known] = np.sum(estimates[known] * solved[..., 0], axis=1)
    return statistic, fdtrc(size, freedom, statistic / size)


def _false_discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN stays NaN."""
    from scipy.stats import false_discovery_control

    rates, known = p_values.copy(), ~np.isnan(p_values)
    rates[known] = false_discovery_control(p_values[known])
    return rates
