"""Forecast intervals, and the errors that they are made of."""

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
from robust_svar.series.lag_design import LagDesign
from robust_svar.var.analysis.basis import Basis, standardised_dynamics
from robust_svar.var.analysis.forecasting.predictive import Predictive
from robust_svar.var.analysis.forecasting.resampling import innovations_of, refitted_draws
from robust_svar.var.analysis.gaps import regression_through_gaps
from robust_svar.var.analysis.inference.draws import Resampling
from robust_svar.var.analysis.propagation import covariance_root, moving_average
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
    misses, rng = refit_errors(model, origin, plan), np.random.default_rng(plan.seed)
    mean, pool = dynamics.run(origin.recent, origin.drift), innovations_of(Basis.of(model), rng).rows
    unknowns, paths = start_errors(model, origin, model.dynamics_), max(_PATHS, plan.draws)
    carried = dynamics.run(unknowns, np.zeros((len(unknowns), steps, k)))
    pool, starts = pool * model.scaling_.scale, rng.standard_normal((paths, len(unknowns)))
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
    if len(unknowns := start_errors(model, origin, model.dynamics_)):
        variance += np.sum(
            model.dynamics_.run(unknowns, np.zeros((len(unknowns), *variance.shape))) ** 2, axis=0
        )
    return variance if origin.filter is None else variance + origin.filter.spikes.variance


def _around(origin: Origin, mean: Floats, middle: Floats, half: Floats) -> ForecastInterval:
    return ForecastInterval(*map(origin.wrap, (mean, middle - half, middle + half)))


def innovation_draws(
    model: FittedVAR, origin: Origin, paths: int, method: str, rng: np.random.Generator
) -> Floats:
    """(paths, steps, k): what to add to each step of the recursion."""
    steps, k = origin.drift.shape
    if method == "bootstrap":
        return rng.choice(innovations_of(Basis.of(model), rng).rows, (paths, steps)) * model.scaling_.scale
    if method == "auto" and model.noise_ is not None:
        return Predictive(model, origin).innovations(paths, rng)
    root = covariance_root(standardised_dynamics(model).sigma) * model.scaling_.scale[:, None]
    return rng.standard_normal((paths, steps, k)) @ root.T


def refit_errors(model: FittedVAR, origin: Origin, plan: Resampling) -> Floats:
    """(draws, steps, k): how far each refitted model's forecast misses the fitted one's."""
    (steps, k), dynamics = origin.drift.shape, model.dynamics_
    check_cells(plan.draws * (steps + dynamics.design.width + k) * k, "The bootstrap", "Use fewer draws.")
    refits = _forecasts_of(model, origin, refitted_draws(Basis.of(model), plan).B)
    return dynamics.run(origin.recent, origin.drift) - refits


def start_errors(model: FittedVAR, origin: Origin, dynamics: Dynamics) -> Floats:
    """(count, lags, k): independent errors, each of one deviation, in last rows that were filled or repaired.

    `dynamics` are the model's or, if it takes differences, those of the undifferenced series.
    """
    (k, lags), scale = (dynamics.design.series, dynamics.design.lags), model.scaling_.scale
    since_seen = np.argmax(~np.isnan(origin.history.values[::-1]), axis=0).max()
    given, recent = origin.history.values[-(since_seen + 11 * lags) :], origin.levels
    if origin.transform is not None:
        with np.errstate(invalid="ignore", divide="ignore"):  # an error may have no log
            given, recent = origin.transform.rescaled(given), origin.transform.rescaled(recent)
    changed = ~(np.abs(given[-lags:] - recent[-lags:]) < 1e-3 * scale) & ~np.isnan(recent[-lags:])
    if not changed.any():
        return np.empty((0, lags, k))
    unknown = np.vstack([np.isnan(given[:-lags]), changed])
    B = dynamics.B[: lags * k] * np.tile(scale, lags)[:, None] / scale
    alone = Dynamics(LagDesign(k, lags, intercept=False), B, dynamics.sigma / np.outer(scale, scale))
    zeros = np.zeros(unknown.shape)  # the covariance does not depend on the values
    state = regression_through_gaps(alone, zeros, zeros[:, :0], unknown).last
    unknowns = np.zeros((len(state.columns), lags * k))
    unknowns[:, state.columns] = covariance_root(state.covariance).T
    return unknowns.reshape(-1, lags, k)[:, ::-1] * scale


def _forecasts_of(model: FittedVAR, origin: Origin, draws: Floats) -> Floats:
    """(draws, steps, k): the forecast that each set of standardised coefficients makes."""
    fitted = standardised_dynamics(model)
    design, scaling = fitted.design, model.scaling_
    recent = scaling.apply(origin.recent)
    others = [Dynamics(design, B, fitted.sigma).run(recent, origin.fixed @ B[design.lagged :]) for B in draws]
    return scaling.undo(np.array(others))
