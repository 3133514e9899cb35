"""Models from scikit-learn, statsmodels and statsforecast, given the calls that a study or a backtest makes."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.utils import get_tags

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, require, require_count
from robust_svar.series import ForecastsFromHistory, as_panel, row_windows


class Lagged(BaseEstimator):
    """A scikit-learn regressor as a VAR: it predicts each row from the `lags` before, and from its exogenous values."""

    def __init__(self, regressor: Any, lags: int = 1) -> None:
        self.regressor = regressor
        self.lags = lags

    def fit(self, series: Any, exog: Any = None) -> Self:
        require_count(self.lags, "lags")
        values = as_panel(series).values
        require(len(values) > self.lags, f"{self.lags} lags need more rows than {len(values)}.")
        X, Y = (
            row_windows(values[:-1], self.lags)[:, ::-1].reshape(len(values) - self.lags, -1),
            values[self.lags :],
        )
        X = X if exog is None else np.column_stack([X, np.asarray(exog, dtype=float)[self.lags :]])
        seen = ~np.isnan(np.column_stack([X, Y])).any(axis=1)
        is_joint = Y.shape[1] > 1 and get_tags(self.regressor).target_tags.multi_output
        self.fits_ = [clone(self.regressor).fit(X[seen], y) for y in ([Y[seen]] if is_joint else Y[seen].T)]
        return self

    @property
    def coef_(self) -> Floats:
        """(lags, k, k), if the regressor is linear."""
        rows = np.vstack([fit.coef_ for fit in self.fits_])
        k = len(rows)
        return rows[:, : self.lags * k].reshape(k, self.lags, k).swapaxes(0, 1)

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Floats:
        rows = list(np.asarray(history, dtype=float).reshape(len(history), -1)[-self.lags :])
        ahead = np.empty((steps, 0)) if exog is None else np.asarray(exog, dtype=float)[-steps:]
        for known in ahead:
            x = np.hstack([*rows[: -self.lags - 1 : -1], known])[None]
            rows.append(np.hstack([np.ravel(fit.predict(x)) for fit in self.fits_]))
        return np.array(rows[-steps:])


class EachSeries(BaseEstimator):
    """One copy of a model for each series: one of statsforecast's, or a function that fits one of statsmodels'."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, series: Any, exog: Any = None) -> Self:
        kind = _Statsforecast if _is_from(self.model, "statsforecast") else as_estimator
        self.fits_ = [kind(copy.deepcopy(self.model)) for _ in as_panel(series).columns]
        for fit, values in zip(self.fits_, as_panel(series).values.T, strict=True):
            fit.fit(values.copy(), **_exog(exog))
        return self

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Floats:
        return np.column_stack(
            [fit.forecast_from(y, steps, **_exog(exog)) for fit, y in self._pairs(history)]
        )

    def forecast_bounds(
        self, history: Any, steps: int, alphas: list[float], exog: Any = None
    ) -> Floats | None:
        each = [bounds_of(fit, y, steps, alphas, **_exog(exog)) for fit, y in self._pairs(history)]
        found = [bounds for bounds in each if bounds is not None]
        return np.concatenate(found, axis=-1) if len(found) == len(each) else None

    def _pairs(self, history: Any) -> Any:
        return zip(self.fits_, np.array(history, dtype=float).reshape(len(history), -1).T.copy(), strict=True)


class _Statsforecast:
    """One series. A model that cannot carry its parameters forward is fitted again to each history."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, series: Floats, exog: Any = None) -> None:
        self.model.fit(series, X=exog)

    def forecast_from(self, history: Floats, steps: int, exog: Any = None) -> Floats:
        return np.asarray(self._run(history, steps, exog)["mean"])

    def forecast_bounds(
        self, history: Floats, steps: int, alphas: list[float], exog: Any = None
    ) -> Floats | None:
        levels = [round(100 * (1 - alpha), 6) for alpha in alphas]
        try:
            found = self._run(history, steps, exog, level=levels)
        except (
            Exception
        ):  # models without intervals of their own refuse in several ways, some with a bare Exception
            return None
        return np.array([[found[f"lo-{level}"], found[f"hi-{level}"]] for level in levels])[..., None]

    def _run(self, history: Floats, steps: int, exog: Any, **options: Any) -> Any:
        known = {} if exog is None else {"X": exog[:-steps], "X_future": exog[-steps:]}
        return getattr(self.model, "forward", self.model.forecast)(y=history, h=steps, **known, **options)


class _Statsmodels:
    """Fitted results. Those that cannot be applied to a new history are fitted again to it, by `refit`."""

    def __init__(self, results: Any, refit: Callable[..., Any] | None) -> None:
        self.results, self.refit = getattr(results, "_results", results), refit  # without the pandas wrapper

    def forecast_from(self, history: Any, steps: int, exog: Any = None) -> Floats:
        return self._run(history, steps, [], exog)[0]

    def forecast_bounds(
        self, history: Any, steps: int, alphas: list[float], exog: Any = None
    ) -> Floats | None:
        bounds = self._run(history, steps, alphas, exog)[1]
        return np.reshape(bounds, (len(alphas), 2, steps, -1)) if bounds else None

    def _run(self, history: Any, steps: int, alphas: list[float], exog: Any) -> tuple[Floats, list[Any]]:
        y, results = np.asarray(history, dtype=float), self.results
        past, ahead = (None, None) if exog is None else np.split(np.asarray(exog, dtype=float), [len(y)])
        if hasattr(results, "coefs"):  # a VAR, whose trend counts from its number of rows
            results = copy.copy(results)
            results.n_totobs = len(y)
            y = y[len(y) - results.k_ar :]
            bounds = [results.forecast_interval(y, steps, alpha, ahead)[1:] for alpha in alphas]
            return results.forecast(y, steps, ahead), bounds
        if hasattr(results, "var_rep") and exog is None:  # a VECM
            results = copy.copy(results)
            results.y_all, results.nobs = y[results.k_ar :].T, len(y) - results.k_ar
            return results.predict(steps), [results.predict(steps, alpha)[1:] for alpha in alphas]
        if hasattr(results, "apply"):
            span = results.apply(y, exog=past).get_prediction(
                len(y), len(y) + steps - 1, **_ahead(results, ahead)
            )
            bounds = [np.split(np.asarray(span.conf_int(alpha=alpha)), 2, axis=1) for alpha in alphas]
            return np.asarray(span.predicted_mean), bounds
        if self.refit is None:
            raise InputError(
                f"{type(results).__name__} cannot forecast from new rows. Wrap it in EachSeries."
            )
        return np.asarray(self.refit(history, **_exog(past)).forecast(steps, **_exog(ahead))), []


class _PredictsRows:
    """A model with only `predict`, which may map a row to the next, or give each row from those before it.

    Under either reading the last prediction is the forecast, once the last row has been repeated.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def forecast_from(self, history: Any, steps: int) -> Floats:
        rows = np.array(history, dtype=float).reshape(len(history), -1)
        width = getattr(self.model, "n_features_in_", rows.shape[1])
        require(
            width == rows.shape[1],
            f"{type(self.model).__name__} takes {width} columns, not one row. Use Lagged(regressor, lags).",
        )
        for _ in range(steps):
            rows = np.vstack([rows, rows[-1]])
            rows[-1] = np.asarray(self.model.predict(rows.copy()))[-1]
        return rows[-steps:]


class _Function:
    """A function from the series, and from `exog` if there is any, to a fitted model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def fit(self, series: Any, **exog: Any) -> None:
        fitted = self.function(series, **exog)
        self.model = as_forecaster(fitted, self.function)
        require(
            self.model is not None, f"The function returned a {type(fitted).__name__}, which cannot forecast."
        )

    def forecast_from(self, history: Any, steps: int, **exog: Any) -> Any:
        return self.model.forecast_from(history, steps, **exog)

    def forecast_bounds(self, history: Any, steps: int, alphas: list[float], **exog: Any) -> Floats | None:
        return bounds_of(self.model, history, steps, alphas, **exog)


def for_series(estimator: Any) -> Any:
    """A scikit-learn regressor on one lag, or a statsforecast model on each series. Anything else as it is."""
    if isinstance(estimator, ForecastsFromHistory):
        return estimator
    if _is_from(estimator, "statsforecast"):
        return EachSeries(estimator)
    return (
        Lagged(estimator) if isinstance(estimator, BaseEstimator) and is_regressor(estimator) else estimator
    )


def as_estimator(estimator: Any) -> Any:
    """An object with `fit` and `forecast_from`, from such an object, another library's, or a function."""
    if callable(estimator) and not hasattr(estimator, "fit") and not isinstance(estimator, type):
        return _Function(estimator)
    estimator = for_series(estimator)
    require(
        isinstance(estimator, ForecastsFromHistory)
        and hasattr(estimator, "fit")
        and not isinstance(estimator, type),
        f"A backtest needs an estimator with forecast_from and fit, or a function that fits one: {estimator!r}.",
    )
    return estimator


def as_forecaster(model: Any, refit: Callable[..., Any] | None = None) -> Any:
    """A fitted model with `forecast_from`, so that it sees earlier rows only; None if it cannot forecast."""
    if isinstance(model, ForecastsFromHistory):
        return model
    if _is_from(model, "statsmodels"):
        return _Statsmodels(model, refit)
    return _PredictsRows(model) if hasattr(model, "predict") else None


def bounds_of(model: Any, history: Any, steps: int, alphas: list[float], **exog: Any) -> Floats | None:
    """(alphas, 2, steps, k): a fitted model's intervals after `history`, or None if it gives none."""
    if hasattr(model, "forecast_bounds"):
        return model.forecast_bounds(history, steps, alphas, **exog)
    if is_ours(model, "forecast_interval") and hasattr(model, "_fan"):
        intervals = model._fan(steps, alphas, history=history, **exog)[1]
    elif (
        hasattr(model, "forecast_interval")
        and "history" in inspect.signature(model.forecast_interval).parameters
    ):
        intervals = [model.forecast_interval(steps, alpha, history=history, **exog) for alpha in alphas]
    else:
        return None
    return np.reshape([[lower, upper] for _, lower, upper in intervals], (len(alphas), 2, steps, -1))


def is_ours(model: Any, method: str) -> bool:
    """Whether this method is the package's own, which never looks ahead."""
    return str(getattr(getattr(model, method, None), "__module__", "")).startswith("robust_svar.")


def _is_from(model: Any, library: str) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(model).__mro__)


def _exog(exog: Any) -> dict[str, Floats]:
    return {} if exog is None else {"exog": np.asarray(exog, dtype=float)}


def _ahead(results: Any, exog: Floats | None) -> dict[str, Any]:
    """AutoReg has its own name for the exogenous values ahead."""
    name = "exog_oos" if "exog_oos" in inspect.signature(results.get_prediction).parameters else "exog"
    return {} if exog is None else {name: exog}
