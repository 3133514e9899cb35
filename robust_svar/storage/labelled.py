"""pandas objects as plain parts, which any later version of pandas can put together again."""

from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from robust_svar.errors import InputError
from robust_svar.series.tables import as_time_index


def take_apart(value: Any) -> tuple[Any, ...] | None:
    """The kind of a pandas object and its parts, or None for any other value."""
    if isinstance(value, pd.DataFrame):
        if len(set(value.dtypes)) == 1 and value.dtypes.iloc[0] == np.float64:
            return "matrix", value.to_numpy(), value.index, value.columns
        return "frame", [_values(column) for _, column in value.items()], value.index, value.columns
    if isinstance(value, pd.Series):
        return "series", _values(value), value.index, value.name
    if isinstance(value, pd.Index):
        return _index_parts(value)
    if isinstance(value, pd.Categorical):
        return "categorical", value.codes, value.categories, value.ordered
    if isinstance(value, pd.api.extensions.ExtensionArray):
        if value.dtype.kind in "mM" or isinstance(value.dtype, pd.PeriodDtype):
            return "times", as_time_index(pd.Index(value))
        return "nullable", value.to_numpy(object, na_value=None), str(value.dtype)
    if value is pd.NA or value is pd.NaT:
        return ("NA" if value is pd.NA else "NaT",)
    if type(value) in (date, time, Decimal):
        return {date: "date", time: "time of day", Decimal: "decimal"}[type(value)], str(value)
    if isinstance(value, date | pd.Period | timedelta):
        return "time", pd.Index([value])
    return None


def put_together(kind: str, *parts: Any) -> Any:
    """The inverse of `take_apart`."""
    return BUILDERS[kind](*parts)


def _values(labelled: Any) -> Any:
    return labelled.to_numpy() if isinstance(labelled.dtype, np.dtype) else labelled.array


def _index_parts(index: pd.Index) -> tuple[Any, ...]:
    if isinstance(index, pd.RangeIndex):
        return "range", range(index.start, index.stop, index.step), index.name
    if isinstance(index, pd.MultiIndex):
        return "levels", list(index.levels), list(index.codes), list(index.names)
    if isinstance(index, pd.PeriodIndex):
        return "periods", index.asi8, str(index.dtype), index.name
    if isinstance(index, pd.DatetimeIndex):
        ticks = (index if index.tz is None else index.tz_convert(None)).to_numpy()
        return "dates", ticks, _zone_name(index.tz), _frequency(index.freq), index.name
    return "index", _values(index), index.name


def _zone_name(zone: Any) -> str | None:
    if zone is None:
        return None
    try:
        pd.Timestamp(0, tz=str(zone))
    except (KeyError, ValueError) as error:
        raise InputError(
            f"Cannot save the time zone {zone}. Give it by name, as in 'Europe/London'."
        ) from error
    return str(zone)


def _frequency(freq: Any) -> Any:
    """Its name where that says everything, and otherwise its kind and arguments, such as holidays and opening hours."""
    if freq is None or not (freq.kwds.keys() & {"calendar", "start"} or type(freq) is pd.DateOffset):
        return None if freq is None else freq.freqstr
    arguments = dict(freq.kwds)
    if calendar := arguments.get("calendar"):
        arguments["calendar"] = calendar.weekmask.tolist(), calendar.holidays
    return {"kind": type(freq).__name__, "n": freq.n, **arguments}


def _offset(kind: str = "CustomBusinessDay", **arguments: Any) -> Any:
    if kind not in pd.offsets.__all__:
        raise ValueError(f"it holds the unknown frequency {kind!r}")
    if "calendar" in arguments:
        arguments["calendar"] = np.busdaycalendar(*arguments["calendar"])
    return getattr(pd.offsets, kind)(**arguments)


def _dates(values: Any, zone: str | None, freq: Any, name: Any) -> pd.DatetimeIndex:
    index = pd.DatetimeIndex(values, name=name)
    index = index if zone is None else index.tz_localize("UTC").tz_convert(zone)
    if isinstance(freq, dict):
        freq = _offset(**freq)
    try:
        return pd.DatetimeIndex(index, freq=to_offset(freq))
    except ValueError:  # pandas renames frequencies between versions, and the dates show the step anyway
        return index


def _frame(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    series = {position: pd.Series(values, dtype=values.dtype) for position, values in enumerate(columns)}
    return pd.DataFrame(series, pd.RangeIndex(len(index))).set_axis(index).set_axis(names, axis=1)


BUILDERS: dict[str, Callable[..., Any]] = {
    "matrix": pd.DataFrame,
    "frame": _frame,
    "series": lambda values, index, name: pd.Series(values, index, values.dtype, name),
    "index": lambda values, name: pd.Index(values, values.dtype, name=name, tupleize_cols=False),
    "range": lambda span, name: pd.RangeIndex.from_range(span, name),
    "levels": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "periods": lambda ordinals, dtype, name: pd.Index(
        pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(dtype)), name=name
    ),
    "dates": _dates,
    "categorical": pd.Categorical.from_codes,
    "times": lambda index: index.array,
    "nullable": lambda values, dtype: pd.array(
        values, "string" if dtype == "str" and pd.__version__ < "3" else dtype
    ),
    "NA": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "date": date.fromisoformat,
    "time of day": time.fromisoformat,
    "decimal": Decimal,
    "time": lambda index: index[0],
}
