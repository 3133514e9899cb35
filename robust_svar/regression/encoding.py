"""From a user's table to a checked matrix of numbers, with a dummy for each category but the first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_design
from robust_svar._base.stored import stored
from robust_svar.errors import InputError, require
from robust_svar.series import to_pandas


@stored("column encoding")
@dataclass(frozen=True)
class Encoding:
    """The columns that a model was fitted on. `levels` holds each one's categories, or None for numbers."""

    columns: tuple[Any, ...]
    levels: tuple[tuple[Any, ...] | None, ...]
    labelled: bool

    @property
    def terms(self) -> list[tuple[Any, str]]:
        """For each column of the matrix: the table's column that it comes from, and its name."""
        return [
            (column, name)
            for column, levels in zip(self.columns, self.levels, strict=True)
            for name in ([str(column)] if levels is None else [f"{column}[{level}]" for level in levels[1:]])
        ]

    @property
    def names(self) -> list[str]:
        return [name for _, name in self.terms]


def learn_encoding(X: Any) -> tuple[Encoding, Floats]:
    """The encoding of a training table, and its matrix."""
    X = to_pandas(X)
    if not isinstance(X, pd.DataFrame | pd.Series):
        matrix = _as_matrix(X)
        p = matrix.shape[1]
        encoding = Encoding(tuple(f"x{j}" for j in range(p)), (None,) * p, labelled=False)
        return encoding, _finite(matrix, encoding, range(len(matrix)))
    frame = _as_frame(X)
    numeric = [kind.kind in "fiub" for kind in frame.dtypes]
    levels = tuple(None if plain else _levels(frame.iloc[:, j]) for j, plain in enumerate(numeric))
    encoding = Encoding(tuple(frame.columns), levels, labelled=True)
    return encoding, _frame_matrix(frame, encoding)


def encode(X: Any, encoding: Encoding, model: str) -> Floats:
    """The matrix for new rows. A DataFrame's columns are matched by name if the model knows names."""
    X = to_pandas(X)
    labelled = isinstance(X, pd.DataFrame | pd.Series)
    if labelled and encoding.labelled:
        frame = _as_frame(X)
        absent = [column for column in encoding.columns if column not in frame.columns]
        require(not absent, f"The model needs columns that are not in X: {', '.join(map(repr, absent))}.")
        return _frame_matrix(frame[list(encoding.columns)], encoding)
    require(not any(encoding.levels), "The model has categorical columns, so X must be a DataFrame.")
    matrix, p = _as_matrix(_as_frame(X) if labelled else X), len(encoding.columns)
    require(
        matrix.shape[1] == p,
        f"X has {matrix.shape[1]} features, but {model} is expecting {p} features as input.",
    )
    return _finite(matrix, encoding, range(len(matrix)))


def as_response(y: Any, X: Any, rows: int) -> Floats:
    """The response as a checked vector."""
    require(y is not None, "Regression requires y to be passed, but the target y is None.")
    have_labels = all(isinstance(each, pd.DataFrame | pd.Series) for each in (X, y))
    y = to_pandas(y)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, pd.Series):
        if have_labels and len(y) == rows and not y.index.equals(X.index):
            shuffled = y.index.isin(X.index).all()
            require(
                not shuffled, "X and y have the same row labels in different orders. Pass y.loc[X.index]."
            )
        values, labels = _numbers(y.rename("y") if y.name is None else y), y.index
    else:
        values, labels = _as_vector(y), range(rows)
    require(
        len(values) == rows, f"X has {rows} rows and y has {len(values)}; they must have the same number."
    )
    return _finite(values[:, None], Encoding((getattr(y, "name", None) or "y",), (None,), False), labels)[
        :, 0
    ]


def _as_vector(y: Any) -> Floats:
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "fiub":
        return y.astype(float)
    try:
        return column_or_1d(
            check_array(y, dtype=float, ensure_2d=False, ensure_all_finite=False), warn=True
        ).copy()
    except ValueError as error:
        raise InputError(f"y must be one column of numbers. {error}") from error


def _as_matrix(X: Any) -> Floats:
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub"):
        try:
            X = check_array(X, dtype=float, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(f"X must be a table of numbers, or a DataFrame. {error}") from error
    check_design(X.shape[0], X.shape[1], 1, "Use fewer rows or columns.")
    return np.array(X, dtype=float, order="C")


def _as_frame(X: Any) -> pd.DataFrame:
    frame = X.to_frame() if isinstance(X, pd.Series) else X
    require(frame.size, f"X has {len(frame)} rows and {frame.shape[1]} columns; it needs some of each.")
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"X has the column {repeated!r} twice. Rename or drop one.")
    return frame


def _levels(column: pd.Series) -> tuple[Any, ...] | None:
    """The categories of a column that is not of a numeric type; None if it is numbers all the same."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        # Mostly numbers means numbers with a slip, which `_numbers` will name.
        if column.dtype.kind != "O" or pd.to_numeric(column, errors="coerce").count() * 2 > column.count():
            return None
        column = column.astype("category")
    levels = tuple(column.cat.remove_unused_categories().cat.categories)
    require(len(levels) > 1, f"Column {column.name!r} has fewer than two categories. Drop it.")
    require(
        2 * len(levels) <= len(column),
        f"Column {column.name!r} has {len(levels)} categories in {len(column)} rows, so it names rows rather "
        "than groups them. Drop it, or make it the index.",
    )
    return levels


def _frame_matrix(frame: pd.DataFrame, encoding: Encoding) -> Floats:
    check_design(len(frame), len(encoding.terms), 1, "Use fewer rows, columns or categories.")
    if not any(encoding.levels) and all(kind.kind in "fiub" for kind in frame.dtypes):
        matrix = np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
    else:
        pairs = zip(frame.items(), encoding.levels, strict=True)
        matrix = np.column_stack(
            [
                _numbers(column) if levels is None else _dummies(column, levels)
                for (_, column), levels in pairs
            ]
        )
    return _finite(matrix, encoding, frame.index)


def _numbers(column: pd.Series) -> Floats:
    require(
        column.dtype.kind not in "mMc",
        f"Column {column.name!r} does not hold real numbers. Drop or convert it.",
    )
    numbers = column
    if column.dtype.kind not in "fiub":
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        _refuse_first(column, numbers.isna() & column.notna(), "is not a number. Correct it, or drop the row")
    return numbers.to_numpy(dtype=float, na_value=np.nan, copy=True)


def _dummies(column: pd.Series, levels: tuple[Any, ...]) -> Floats:
    codes = pd.Index(levels, dtype=object).get_indexer(column.astype(object))
    _refuse_first(column, column.isna(), "is a missing value. Fill it in, or drop the row")
    _refuse_first(column, codes < 0, "is a category that the model was not fitted on. Drop the row")
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def _refuse_first(column: pd.Series, wrong: Any, why: str) -> None:
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{str(column.iloc[row])!r} in column {column.name!r}, row {column.index[row]} {why}."
        )


def _finite(matrix: Floats, encoding: Encoding, labels: Any) -> Floats:
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        what = "a missing value (NaN)" if np.isnan(matrix[row, column]) else "an infinite value"
        raise InputError(
            f"There is {what} in column {encoding.names[column]!r}, row {labels[row]}. "
            "Correct it, or drop the row."
        )
    return matrix
