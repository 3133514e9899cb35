"""Scores of a fitted VAR against the truth. Each takes the model, or bare coefficients, and the draw."""

from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import require
from robust_svar.studies.outside import as_forecaster, is_ours
from robust_svar.studies.scenarios.base import Metric
from robust_svar.studies.scenarios.draws import VARDraw
from robust_svar.var.fitted import FittedVAR


def rmse(model: Any, draw: VARDraw) -> float:
    """The root of the mean squared error over all lag coefficients."""
    found, true = _on_the_same_lags(model, draw)
    return float(np.sqrt(np.mean((found - true) ** 2)))


def me(model: Any, draw: VARDraw) -> float:
    """Misspecification error: the share of coefficients that are wrongly zero or wrongly not."""
    found, true = _on_the_same_lags(model, draw)
    return float(np.mean((found == 0) != (true == 0)))


def nonzero(model: Any, draw: VARDraw) -> float:
    """The number of lag coefficients that are not zero."""
    return float(np.count_nonzero(_coefficients(model)))


def forecast_rmse(model: Any, draw: VARDraw) -> float:
    """One-step forecasts of the following rows, from their damaged past, against their clean values."""
    target = draw.known("clean_following")
    start = len(draw.series)
    history = np.concatenate([draw.series, target if draw.following is None else draw.following])
    if isinstance(model, FittedVAR) and is_ours(model, "predict"):
        forecasts = np.asarray(model.predict(history))[start:]
    elif (forecaster := as_forecaster(model)) is not None:  # it never sees the row that it is to predict
        steps = [forecaster.forecast_from(history[:t].copy(), 1) for t in range(start, len(history))]
        forecasts = np.reshape(steps, target.shape)
    else:
        lagged = enumerate(_coefficients(model), start=1)
        forecasts = np.sum([history[start - lag : -lag] @ matrix.T for lag, matrix in lagged], axis=0)
        forecasts += np.asarray(getattr(model, "intercept_", 0.0))
    require(np.isfinite(forecasts).all(), "Some one-step forecasts are not finite.")
    return float(np.sqrt(np.mean((forecasts - target) ** 2)))


def errors_flagged(model: Any, draw: VARDraw) -> float:
    """The share of the recording errors that are in `outliers_`; NaN for a draw that has none."""
    errors = draw.errors
    return float(_flags(model, draw)[errors].mean()) if errors.any() else np.nan


def cells_flagged(model: Any, draw: VARDraw) -> float:
    """The share of all cells that are in `outliers_`."""
    return float(_flags(model, draw).mean())


VAR_METRICS: dict[str, Metric] = {
    metric.__name__: metric for metric in (rmse, nonzero, me, forecast_rmse, errors_flagged, cells_flagged)
}


def _flags(model: Any, draw: VARDraw) -> Mask:
    return np.asarray(getattr(model, "outliers_", np.zeros(np.shape(draw.series))), dtype=bool)


def _coefficients(model: Any) -> Floats:
    coef = getattr(model, "coef_", getattr(model, "coefs", model))  # the second is statsmodels' name
    valid = isinstance(coef, np.ndarray | list) or hasattr(coef, "__array__")
    require(
        valid, f"This metric needs a model with coef_, or an array (lags, k, k), not {type(model).__name__}."
    )
    array = np.array(coef, dtype=float, ndmin=3)
    require(np.isfinite(array).all(), "The fitted coefficients are not finite.")
    return array


def _on_the_same_lags(model: Any, draw: VARDraw) -> tuple[Floats, Floats]:
    """Fitted and true coefficients, the shorter filled out with lags of zeros."""
    found, true = _coefficients(model), np.array(draw.known("coef"), ndmin=3)
    valid = found.shape[1:] == true.shape[1:]
    require(valid, f"The fitted coefficients have shape {found.shape}, and the true ones {true.shape}.")
    both = np.zeros((2, max(len(found), len(true)), *true.shape[1:]))
    both[0, : len(found)], both[1, : len(true)] = found, true
    return both[0], both[1]
