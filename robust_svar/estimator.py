"""The base class of every estimator."""

import os

from sklearn import exceptions
from sklearn.base import BaseEstimator

from robust_svar.errors import InputError


class NotFittedError(exceptions.NotFittedError, InputError):
    """A model was used before `fit`. It is both scikit-learn's error of this name and an `InputError`."""


class Estimator(BaseEstimator):
    """A scikit-learn estimator that can be saved to a file.

    Fitted attributes end in an underscore. They may hold numbers, strings, arrays, pandas objects, tuples,
    lists, dictionaries and this package's dataclasses.
    """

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
