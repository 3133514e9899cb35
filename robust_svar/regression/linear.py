"""What the regression estimators share: reading X and y, and predicting."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from robust_svar._base.arrays import Floats
from robust_svar.estimator import Estimator
from robust_svar.regression.encoding import Encoding, as_response, encode, learn_encoding


class LinearModel(RegressorMixin, Estimator):
    """y = intercept_ + X coef_. A categorical column has one coefficient for each category but the first."""

    coef_: Floats
    intercept_: float
    encoding_: Encoding

    @property
    def names_(self) -> list[str]:
        """The names of the coefficients, with the intercept first."""
        return ["intercept", *self.encoding_.names]

    @property
    def params_(self) -> Any:
        """The intercept and then `coef_`; a Series if the model was fitted on pandas."""
        return self._by_coefficient(np.concatenate([[self.intercept_], self.coef_]))

    def predict(self, X: Any) -> Any:
        """The fitted plane at new rows; a Series for pandas input."""
        values = self._encode(X) @ self.coef_ + self.intercept_
        return pd.Series(values, X.index) if isinstance(X, pd.DataFrame | pd.Series) else values

    def _read(self, X: Any, y: Any) -> tuple[Encoding, Floats, Floats]:
        encoding, matrix = learn_encoding(X)
        return encoding, matrix, as_response(y, X, len(matrix))

    def _remember(self, encoding: Encoding, intercept: float, coef: Floats) -> None:
        self.encoding_, self.intercept_, self.coef_ = encoding, float(intercept), coef
        self.n_features_in_ = len(encoding.columns)
        self.__dict__.pop("feature_names_in_", None)
        if encoding.labelled and all(isinstance(column, str) for column in encoding.columns):
            self.feature_names_in_ = np.array(encoding.columns, dtype=object)

    def _encode(self, X: Any) -> Floats:
        self._require_fitted()
        return encode(X, self.encoding_, type(self).__name__)

    def _by_coefficient(self, values: Floats, columns: list[str] | None = None) -> Any:
        if not self.encoding_.labelled:
            return values
        return (
            pd.Series(values, self.names_) if columns is None else pd.DataFrame(values, self.names_, columns)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return "coef_" in vars(self)
