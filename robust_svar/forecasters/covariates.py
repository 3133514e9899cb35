"""The effect of known-in-advance covariates on each channel, which is taken out before windows are cut."""

import numpy as np
import pandas as pd
from scipy import linalg

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import robust_scale
from robust_svar.errors import InputError, require
from robust_svar.problems import Huber, Problem
from robust_svar.solvers import solve


def covariate_effects(series: Floats, exog: Floats, names: pd.Index) -> Floats:
    """(covariates, channels): g in series_t = g'exog_t + remainder_t, for (channels, T) series.

    A Huber regression is run twice, the second time on rows less rho times the row before, with rho the
    remainder's autocorrelation. On levels alone, a wandering series would give spurious effects.
    """
    _check_identified(exog[~np.isnan(exog).any(axis=1)], names)
    unit = np.nanstd(exog, axis=0)
    standard = (exog - np.nanmean(exog, axis=0)) / unit
    effects = []
    for channel in series:
        rows = np.column_stack([standard, channel - np.nanmedian(channel)])
        rho = _autocorrelation(rows[:, -1] - standard @ _huber_slopes(rows))
        filtered = rows[1:] - rho * rows[:-1]
        enough = np.count_nonzero(~np.isnan(filtered).any(axis=1)) > 2 * rows.shape[1]
        effects.append(_huber_slopes(filtered if enough else rows))
    return np.array(effects).T / unit[:, None]


def _check_identified(exog: Floats, names: pd.Index) -> None:
    needed = 2 * len(names) + 2
    require(len(exog) >= needed, f"exog has {len(exog)} complete rows, and its columns need {needed}.")
    for name, column in zip(names, exog.T, strict=True):
        require(np.ptp(column), f"Column {name!r} of exog is constant, as the level already is. Drop it.")
    centred = exog - exog.mean(axis=0)
    novelty = np.abs(np.diag(linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r")[0]))
    if novelty.min() < 1e-7:
        name = names[np.argmax(novelty < 1e-7)]
        raise InputError(f"Column {name!r} of exog is a combination of those before it. Drop it.")


def _huber_slopes(rows: Floats) -> Floats:
    """The slopes of the last column on the others, over complete rows."""
    rows = rows[~np.isnan(rows).any(axis=1)]
    X, y = np.column_stack([rows[:, :-1], np.ones(len(rows))]), rows[:, -1]
    residuals = y - np.median(y)
    for _ in range(2):  # the second pass takes its scale from residuals
        scale = _typical_size(residuals)
        coef = solve(Problem(X, y / scale, Huber(), unpenalised=X.shape[1])).coef[:, 0] * scale
        residuals = y - X @ coef
    return coef[:-1]


def _autocorrelation(remainder: Floats) -> float:
    """Lag-one correlation from robust sizes of sums and differences, which outliers do not dilute."""
    centred = remainder - np.nanmedian(remainder)
    sums, differences = (_typical_size(centred[1:] + sign * centred[:-1]) ** 2 for sign in (1, -1))
    return (sums - differences) / (sums + differences)


def _typical_size(values: Floats) -> float:
    """The robust scale. Ties are left out, and an exact fit, which has no size at all, gets 1."""
    return float(np.nan_to_num(robust_scale(values[:, None], ties=False)[0], nan=1.0))
