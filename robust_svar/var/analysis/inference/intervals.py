"""Coefficient intervals, from the debiased estimates and their sandwich variances."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from robust_svar.series.dynamics import regressor_scaling
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.inference.debiasing import Debiaser
from robust_svar.var.analysis.inference.equations import Equations
from robust_svar.var.fitted import FittedVAR


def coefficient_intervals(model: FittedVAR, basis: Basis, alpha: float, robust: bool) -> pd.DataFrame:
    equations, table, design = Equations.of(basis), model.coef_table(zeros=True), basis.dynamics.design
    allowed = ~np.isin(equations.source, basis.held_series)
    debiaser, terms = Debiaser(equations, allowed, robust), len(table) // design.series
    found = np.empty((3, design.series, terms))
    for at in range(design.series):
        free = equations.free(at, allowed)
        estimates = debiaser.estimate(at, free, allowed & ~free, equations.B[:, at] * (free | ~allowed))
        found[0, at], found[2, at] = estimates.coef[:terms], estimates.df_resid
        found[1, at] = np.sqrt(estimates.noise**2 @ estimates.influence[:, :terms] ** 2)
    regressors = regressor_scaling(design, model.scaling_, model.exog_scaling_).scale[:terms]
    found[:2] *= model.scaling_.scale[:, None] / regressors
    estimate, error, df_resid = found.reshape(3, -1)
    error = np.where(np.isnan(estimate), np.inf, np.maximum(error, 1e-300))
    half = -stdtrit(df_resid, alpha / 2) * error
    return table.assign(
        debiased=estimate,
        std_error=error,
        lower=np.nan_to_num(estimate) - half,
        upper=np.nan_to_num(estimate) + half,
        p_value=2 * stdtr(df_resid, -np.abs(estimate) / error),
    )
