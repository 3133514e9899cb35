"""Forecast intervals and simulated paths."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.errors import require
from robust_svar.series import ForecastInterval
from robust_svar.series.dynamics import Dynamics
from robust_svar.var.analysis.basis import Basis, standardised_dynamics
from robust_svar.var.analysis.gaps import regression_through_gaps
from robust_svar.var.analysis.inference.draws import Resampling
from robust_svar.var.analysis.predictive import Predictive
from robust_svar.var.analysis.propagation import covariance_root, moving_average
from robust_svar.var.analysis.resampling import innovations_of, refitted_draws
from robust_svar.var.fitted import FittedVAR, Origin

_PATHS = 10_000  # behind a bootstrap interval, shared among the refits


@dataclass(frozen=True, eq=False)
class Paths:
    """Simulated futures. `values` is (paths, steps, k)."""

    values: Floats
    index: pd.Index
    columns: pd.Index

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def quantile(self, share: float) -> pd.DataFrame:
        """(steps, k): the value that this share of the paths lies below."""
        require(0 <= share <= 1, f"share must lie between 0 and 1, not {share!r}.")
        return pd.DataFrame(np.quantile(self.values, share, axis=0), self.index, self.columns)

    def to_frame(self) -> pd.DataFrame:
        """One row a path and step, and one column a series."""
        index = pd.MultiIndex.from_product([range(len(self.values)), self.index], names=["path", "time"])
        return pd.DataFrame(self.values.reshape(len(index), -1), index, self.columns)


def check_alpha(alpha: object, name: str = "alpha") -> None:
    valid = isinstance(alpha, Real) and 0 < float(alpha) < 1
    require(valid, f"{name} must lie between 0 and 1, such as 0.05, not {alpha!r}.")


def predictive_intervals(model: FittedVAR, origin: Origin, alphas: list[float]) -> list[ForecastInterval]:
    """With the present volatility, the residuals' tails and the coefficients' uncertainty."""
    predictive, shares = Predictive(model, origin), np.array([[alpha / 2, 1 - alpha / 2] for alpha in alphas])
    mean, errors = predictive.mean, predictive.bounds(shares.ravel(), _other_variance(model, origin))
    return [
        ForecastInterval(*map(origin.wrap, (mean, *(mean + pair))))
        for pair in errors.reshape(-1, 2, *mean.shape)
    ]


def gaussian_intervals(model: FittedVAR, origin: Origin, alphas: list[float]) -> list[ForecastInterval]:
    """The forecast ± z·sd, where the variance at step h is the diagonal of the sum of Psi_j·Sigma·Psi_j'."""
    dynamics, steps = model.dynamics_, len(origin.drift)
    terms = islice(moving_average(dynamics.B[: dynamics.design.lagged]), steps)
    variance = np.cumsum([np.vecdot(term @ dynamics.sigma, term) for term in terms], axis=0)
    variance += _other_variance(model, origin)
    mean = dynamics.run(origin.recent, origin.drift)
    return [_around(origin, mean, mean, -ndtri(alpha / 2) * np.sqrt(variance)) for alpha in alphas]


def bootstrap_intervals(
    model: FittedVAR, origin: Origin, alphas: list[float], plan: Resampling
) -> list[ForecastInterval]:
    """Quantiles of the error that a refitted model makes where the fitted one is the truth."""
    dynamics, (steps, k) = model.dynamics_, origin.drift.shape
    check_cells(plan.draws * (steps + dynamics.design.width + k) * k, "The bootstrap", "Use fewer draws.")
    basis, rng = Basis.of(model), np.random.default_rng(plan.seed)
    mean, pool = dynamics.run(origin.recent, origin.drift), innovations_of(basis, rng).rows
    misses = mean - _forecasts_of(model, origin, refitted_draws(basis, plan).B)
    doubts, paths = _start_doubts(model, origin), max(_PATHS, plan.draws)
    carried = dynamics.run(doubts, np.zeros((len(doubts), steps, k)))
    pool, starts = pool * model.scaling_.scale, rng.standard_normal((paths, len(doubts)))
    noise, refits = np.zeros((paths, k)), np.arange(paths) % plan.draws
    shares, bounds = [[alpha / 2, 1 - alpha / 2] for alpha in alphas], np.empty((len(alphas), 2, steps, k))
    # Adding the oldest innovation last gives the same distribution, and lets the steps share their noise.
    for step, term in enumerate(islice(moving_average(dynamics.B[: dynamics.design.lagged]), steps)):
        noise += pool[rng.permutation(paths + len(pool) - 1)[:paths] % len(pool)] @ term.T
        errors = noise + misses[refits, step] + starts @ carried[:, step]
        if origin.filter is not None:
            errors += origin.filter.spikes.draw(rng, (paths,))
        ordered = np.sort(errors.T.copy())  # quicker than the partitions that `quantile` would make
        bounds[:, :, step] = np.quantile(ordered, shares, axis=1, overwrite_input=True)
    return [
        _around(origin, mean, mean + (low + high) / 2, np.maximum.accumulate(high - low) / 2)
        for low, high in bounds
    ]


def _other_variance(model: FittedVAR, origin: Origin) -> Floats:
    """(steps, k): what filled or repaired last rows add to the forecast's variance, and spikes that recur."""
    variance = np.zeros(origin.drift.shape)
    if len(doubts := _start_doubts(model, origin)):
        variance += np.sum(model.dynamics_.run(doubts, np.zeros((len(doubts), *variance.shape))) ** 2, axis=0)
    return variance if origin.filter is None else variance + origin.filter.spikes.variance


def _around(origin: Origin, mean: Floats, middle: Floats, half: Floats) -> ForecastInterval:
    return ForecastInterval(*map(origin.wrap, (mean, middle - half, middle + half)))


def simulate_paths(model: FittedVAR, origin: Origin, paths: int, method: str, seed: int) -> Paths:
    dynamics, rng, (steps, k) = model.dynamics_, np.random.default_rng(seed), origin.drift.shape
    check_cells(paths * (steps + dynamics.design.lags) * k, "The simulation", "Use fewer paths or steps.")
    if method == "bootstrap":
        noise = rng.choice(innovations_of(Basis.of(model), rng).rows, (paths, steps)) * model.scaling_.scale
    elif method == "auto" and model.noise_ is not None:
        noise = Predictive(model, origin).innovations(paths, rng)
    else:
        noise = rng.standard_normal((paths, steps, k)) @ covariance_root(standardised_dynamics(model).sigma).T
        noise *= model.scaling_.scale
    doubts = _start_doubts(model, origin)
    starts = origin.recent + np.tensordot(rng.standard_normal((paths, len(doubts))), doubts, axes=1)
    values = dynamics.run(starts, noise + origin.drift)
    if origin.filter is not None:
        values += origin.filter.spikes.draw(rng, (paths, steps))
    return Paths(origin.restore(values), origin.index, model.columns_)


def _start_doubts(model: FittedVAR, origin: Origin) -> Floats:
    """(count, lags, k): independent errors, each of one deviation, in last rows that were filled or repaired."""
    given, scale, (lags, k) = origin.history.values, model.scaling_.scale, origin.recent.shape
    changed = ~(np.abs(given[-lags:] - origin.recent) < 1e-3 * scale)
    if not changed.any():
        return np.empty((0, lags, k))
    dynamics = standardised_dynamics(model)
    since_seen = np.argmax(~np.isnan(given[::-1]), axis=0).max()
    unknown = np.isnan(given[-(since_seen + 10 * lags + dynamics.design.start) :])
    unknown[-lags:] = changed
    exog = np.zeros(
        (len(unknown), len(model.exog_scaling_.scale))
    )  # the covariance does not depend on the values
    doubt = regression_through_gaps(dynamics, np.zeros(unknown.shape), exog, unknown).last
    doubts = np.zeros((len(doubt.columns), lags * k))
    doubts[:, doubt.columns] = covariance_root(doubt.covariance).T
    return doubts.reshape(-1, lags, k)[:, ::-1] * scale


def _forecasts_of(model: FittedVAR, origin: Origin, draws: Floats) -> Floats:
    """(draws, steps, k): the forecast that each set of standardised coefficients makes."""
    fitted = standardised_dynamics(model)
    design, scaling = fitted.design, model.scaling_
    recent = scaling.apply(origin.recent)
    others = [Dynamics(design, B, fitted.sigma).run(recent, origin.fixed @ B[design.lagged :]) for B in draws]
    return scaling.undo(np.array(others))
