"""The base classes of the estimators, and what scikit-learn's tuning needs of them."""

import copy
import os
from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from sklearn import exceptions
from sklearn.base import BaseEstimator

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, require
from robust_svar.problems import Loss, Penalty
from robust_svar.series import Panel, align_exog, as_panel, future_index, row_windows


class NotFittedError(exceptions.NotFittedError, InputError):
    """A model was used before `fit`. It is both scikit-learn's error of this name and an `InputError`."""


class Estimator(BaseEstimator):
    """A scikit-learn estimator that can be saved to a file.

    Fitted attributes end in an underscore. They may hold numbers, strings, arrays, pandas objects, tuples,
    lists, dictionaries and this package's dataclasses.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments and, if `deep`, the settings of a loss, a penalty or the like, named as in `loss__M`."""
        params = super().get_params(deep)
        nested = {
            f"{name}__{key}": each for name, part in params.items() for key, each in _settings(part).items()
        }
        return params | nested if deep else params

    def set_params(self, **params: Any) -> Self:
        """Set arguments, or nested ones such as `loss__M`. The loss is then replaced by a changed copy."""
        nested: dict[str, dict[str, Any]] = {}
        for name in [name for name in params if "__" in name]:
            part, _, key = name.partition("__")
            nested.setdefault(part, {})[key] = params.pop(name)
        super().set_params(**params)
        for name, changes in nested.items():
            require(name in self._get_param_names(), f"{type(self).__name__} has no argument {name!r}.")
            super().set_params(**{name: _changed(name, getattr(self, name), changes)})
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `robust_svar.load` reads. The file holds data and no code."""
        from robust_svar.storage import save

        self._require_fitted()
        save(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") and not name.startswith("__") for name in vars(self))

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} has not been fitted. Call fit first.")


class Ending(NamedTuple):
    """The last rows that a model was fitted to, how many rows a forecast needs, and how far ahead it is scored."""

    values: Floats
    exog: Floats
    index: pd.Index
    needed: int
    steps: int


class TimeSeriesEstimator(Estimator):
    """A model that forecasts. `GridSearchCV` with `TimeSeriesSplit` tunes it, and passes its `y` on as `exog`."""

    def score(self, series: Any, exog: Any = None) -> float:
        """The skill of forecasts of `series` from each row in turn: 1 is perfect, and 0 is that of no change.

        It is one less the geometric mean, over series, of the mean squared error over that of repeating the last
        value. A VAR is scored one step ahead, and a forecaster over its horizon. If `series` follows the fitted
        rows, as an array is taken to unless it holds them, they are its history; if not, its first rows are.
        """
        self._require_fitted()
        ending, model = self._ending(), cast(Any, self)
        panel = as_panel(series, name="series", columns=model.columns_)
        values, index, first = panel.values, panel.index, ending.needed
        known = values[:, :0]
        if len(model.exog_columns_):
            known = align_exog(exog, panel, model.exog_columns_).values
        else:
            require(exog is None, "The model was fitted without exogenous variables, so it takes no exog.")
        if _follows(panel, ending):
            values, known, first = (
                np.vstack([ending.values, values]),
                np.vstack([ending.exog, known]),
                len(ending.values),
            )
            index = ending.index[-first:].append(future_index(ending.index, len(panel.values)))
        count, steps = len(values) - first, ending.steps
        require(count > 0, f"series has {len(values)} rows, and the first {first} are needed as history.")
        known = pd.DataFrame(np.pad(known, [(0, steps - 1), (0, 0)], "edge")).ffill().bfill().to_numpy()
        index = index.append(future_index(index, steps))[:-1]
        predicted = model._forecast_each(values[:-1], known, count, steps, index)
        actual = row_windows(np.pad(values[first:], [(0, steps - 1), (0, 0)], constant_values=np.nan), steps)
        last = pd.DataFrame(values).ffill().to_numpy()[first - 1 : -1, None]
        scored = ~np.isnan(actual - last)
        require(
            np.isfinite(predicted[scored]).all(),
            "series has gaps that this model cannot fill. Use clean=True.",
        )
        own, naive = (np.sum((each - actual) ** 2, axis=(0, 1), where=scored) for each in (predicted, last))
        require(naive.any(), "No series changes in these rows, so there is nothing to score.")
        return float(1 - np.prod((own[naive > 0] / naive[naive > 0]) ** (1 / np.count_nonzero(naive))))

    def _ending(self) -> Ending:
        raise NotImplementedError


def _follows(panel: Panel, ending: Ending) -> bool:
    if panel.labelled:
        return bool(panel.index[0] == future_index(ending.index, 1)[0])
    last = ending.values[-2:]
    return len(panel.values) < 2 or not (row_windows(panel.values, 2) == last).all(axis=(1, 2)).any()


def _settings(part: Any) -> dict[str, Any]:
    if is_dataclass(part) and not isinstance(part, type):
        return {field.name: getattr(part, field.name) for field in fields(part) if field.init}
    return dict(vars(part)) if isinstance(part, Loss | Penalty) else {}


def _changed(name: str, part: Any, changes: dict[str, Any]) -> Any:
    known = _settings(part)
    for key in changes:
        advice = f"Its settings are {', '.join(known)}." if known else f"Give {name} a value that has it."
        require(key in known, f"{name} is {part!r}, which has no setting {key!r}. {advice}")
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **changes)
    changed = copy.copy(part)
    vars(changed).update(changes)
    return changed
