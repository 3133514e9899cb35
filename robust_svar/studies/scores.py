"""Scores of one backtest against another, which are free of the data's units."""

from typing import Any

import numpy as np
from scipy.special import stdtr

from robust_svar._base.arrays import Floats
from robust_svar.studies.backtesting import Backtest

# Each score's name, and its heading in print.
SCORES = {
    "relative_mse": "MSE",
    "relative_mae": "MAE",
    "relative_crps": "CRPS",
    "coverage": "coverage",
    "p_value": "p-value",
}
_ROUNDING = 1e-11  # an error below this share of the value is none


def relative_scores(
    own: Backtest, base: Backtest, steps: slice = slice(None), series: slice = slice(None)
) -> dict[str, float]:
    """The columns of a `Comparison`, over some steps and series."""
    part = (slice(None), steps, series)
    errors = np.abs([each.predicted[part] - each.actual[part] for each in (own, base)])
    errors[errors < _ROUNDING * np.abs(own.actual[part])] = 0.0
    is_exact = (_mean(errors, (1, 2)) == 0).any(axis=0)
    scores = (
        _ratio(errors**2),
        _ratio(errors),
        _ratio(np.array([own.crps[part], base.crps[part]]) * ~is_exact),
        float(_mean(own.covered[part], None)),
        _pooled_p_value(errors**2, steps.stop or own.actual.shape[1]),
    )
    return dict(zip(SCORES, scores, strict=True))


def diebold_mariano(differences: Floats, horizon: int = 1) -> float:
    """The two-sided p-value of Diebold and Mariano (1995) for a mean loss difference of zero.

    It has the small-sample correction of Harvey, Leybourne and Newbold (1997). Forecasts `horizon` steps ahead
    overlap, so their differences are correlated up to one lag fewer.
    """
    count, centred = len(differences), differences - _mean(differences, None)
    if count <= horizon or not centred.any():
        return np.nan
    covariances = np.array([centred[lag:] @ centred[: count - lag] for lag in range(horizon)]) / count
    variance = 2 * covariances.sum() - covariances[0]
    if variance <= 0:  # Bartlett's weights keep it positive
        variance = 2 * covariances @ (1 - np.arange(horizon) / horizon) - covariances[0]
    correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
    return float(2 * stdtr(count - 1, -abs(differences.mean()) * np.sqrt(correction * count / variance)))


def _pooled_p_value(losses: Floats, horizon: int) -> float:
    """Each series counts alike: its losses are divided by their mean over the two estimators."""
    scale = _mean(losses, (0, 1, 2))
    kept = (_mean(losses, (1, 2)) > 0).all(axis=0)
    differences = _mean((losses[0] - losses[1])[..., kept] / scale[kept], (1, 2))
    return diebold_mariano(differences[~np.isnan(differences)], horizon)


def _ratio(losses: Floats) -> float:
    """From (2, origins, steps, k). A series that either forecasts exactly has no ratio, and is left out."""
    own, base = _mean(losses, (1, 2))
    kept = (own > 0) & (base > 0)
    if not kept.any():
        return 0.0 if ((own == 0) & (base > 0)).any() else np.nan
    return float(np.exp(np.log(own[kept] / base[kept]).mean()))


def _mean(values: Floats, axis: tuple[int, ...] | None) -> Any:
    """Ignoring NaN, and without a warning where that leaves nothing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.sum(~np.isnan(values), axis)
