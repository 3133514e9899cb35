"""Intervals for a new response."""

from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.regression.inference.uncertainty import Uncertainty, t_quantile
from robust_svar.regression.noise.model import NoiseModel


class PredictionInterval(NamedTuple):
    """One value a row in each field."""

    mean: Any
    lower: Any
    upper: Any


def response_interval(
    mean: Any, X: Floats, alpha: float, uncertainty: Uncertainty, noise: NoiseModel | None, df_resid: int
) -> PredictionInterval:
    """The noise's quantiles about the `mean` at rows X: those of normal noise, unless something else was found."""
    reach = t_quantile(df_resid, alpha) * uncertainty.sigma
    ends, bounds = (-reach, reach), (-np.inf, np.inf)
    if noise and noise.findings:
        ends, bounds = noise.reach(X, np.asarray(mean), alpha), noise.bounds
    # The plane's own error moves each end outwards, as an independent variance would.
    margins = t_quantile(uncertainty.df, alpha) * uncertainty.plane_errors(X)
    lower, upper = (
        (mean + end + side * (np.hypot(end, margins) - abs(end))).clip(*bounds)
        for side, end in zip((-1, 1), ends, strict=True)
    )
    return PredictionInterval(mean, lower, upper)
