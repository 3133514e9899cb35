"""Calendar terms to use as exogenous variables. A date gets the same values whatever rows surround it."""

import math
import re
from numbers import Real

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, require, require_count
from robust_svar.series.spacing import DAY, find_spacing, is_time, wall_clock
from robust_svar.series.tables import as_time_index

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CALENDAR_NAME = re.compile(
    r"(?:sin|cos)_(?:(?P<rows>\d+\.?\d*)|(?P<duration>\d.*))_(?P<order>\d+)|weekend|" + "|".join(WEEKDAYS)
)
EPOCH = pd.Timestamp("1970-01-01")


def weekday_dummies(index: pd.Index, *, weekend_only: bool = False) -> pd.DataFrame:
    """Columns of 0 and 1 for `tuesday` to `sunday`, or with `weekend_only` the one column `weekend`.

    The intercept stands for the first day of the week. Days on which a market is closed get no column.
    """
    index = as_time_index(index)
    _require_dates(index, "Weekday terms")
    day = wall_clock(index).day_of_week.to_numpy()
    if weekend_only:
        return pd.DataFrame({"weekend": day >= 5}, index=index, dtype=float)
    open_days = find_spacing(_in_order(index)).weekdays or range(7)
    return pd.DataFrame({WEEKDAYS[d]: day == d for d in open_days[1:]}, index=index, dtype=float)


def harmonics(index: pd.Index, period: float | str, order: int = 1) -> pd.DataFrame:
    """sin(2π j t / period) and cos(2π j t / period) for j = 1 to `order`, named like `sin_24_1`.

    `period` is a number of rows, such as 24 for hourly data, or a duration, such as "24h" or "365.25D".
    Time t runs from a fixed origin, so terms made for `future_index` continue those made for the past.
    """
    require_count(order, "order")
    index = as_time_index(index)
    if isinstance(period, Real):
        require(
            2 * order <= float(period) < math.inf,
            f"A period of {period} rows is too short for harmonics of order {order}: it needs {2 * order}.",
        )
        cycles, label = _row_numbers(index) / float(period), f"{float(period):.12g}"
    else:
        _require_dates(index, "Harmonics with a duration as period")
        cycles, label = ((wall_clock(index) - EPOCH) / _duration(period)).to_numpy(), str(period)
    terms = {}
    for j in range(1, order + 1):
        angle = 2 * np.pi * (j * cycles % 1)
        if 2 * j != period:  # at two rows a cycle, the sine is zero throughout
            terms[f"sin_{label}_{j}"] = np.sin(angle)
        terms[f"cos_{label}_{j}"] = np.cos(angle)
    return pd.DataFrame(terms, index=index)


def calendar_term(index: pd.Index, name: str) -> pd.Series | None:
    """The column that `weekday_dummies` or `harmonics` calls `name`, or None if neither has one."""
    if name == "weekend":
        return weekday_dummies(index, weekend_only=True)[name]
    if name in WEEKDAYS:
        _require_dates(index, "Weekday terms")
        return pd.Series(wall_clock(index).day_of_week == WEEKDAYS.index(name), index, dtype=float)
    found = CALENDAR_NAME.fullmatch(name)
    if found is None:
        return None
    return harmonics(index, found["duration"] or float(found["rows"]), int(found["order"])).get(name)


def _require_dates(index: pd.Index, what: str) -> None:
    require(
        isinstance(index, pd.DatetimeIndex | pd.PeriodIndex), f"{what} need rows that are labelled by date."
    )


def _in_order(index: pd.Index) -> pd.Index:
    return index if index.is_monotonic_increasing and index.is_unique else index.unique().sort_values()


def _duration(period: object) -> pd.Timedelta:
    advice = f"The period must be a number of rows or a duration such as '24h' or '7D', not {period!r}."
    try:
        duration = pd.Timedelta(period)
    except ValueError as error:
        raise InputError(advice) from error
    require(duration >= pd.Timedelta(1, "us"), advice)
    return duration


def _row_numbers(index: pd.Index) -> Floats:
    """Each label's distance from a fixed origin, in steps of the index."""
    if not is_time(index):
        return index.to_numpy(float) if index.dtype.kind in "iu" else np.arange(len(index), dtype=float)
    require(
        len(index) > 1 or index.dtype.kind not in "mM" or index.freq is not None,
        "One date does not show the step between rows. Give the period as a duration, such as '24h'.",
    )
    ordered = _in_order(index)
    spacing = find_spacing(ordered)
    if isinstance(index, pd.PeriodIndex) and spacing.weekdays is None:
        return index.asi8 / (spacing.step * index.freq.n)
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return np.asarray(index / spacing.step, dtype=float)
    local = wall_clock(index)
    start = wall_clock(ordered)[0]
    step = (
        DAY
        if isinstance(index, pd.PeriodIndex)
        else (start + spacing.step + spacing.step) - (start + spacing.step)
    )
    if spacing.weekdays is not None and step >= DAY:
        mask = [day in spacing.weekdays for day in range(7)]
        return np.busday_count("1970-01-01", local.to_numpy("datetime64[D]"), weekmask=mask).astype(float)
    if step >= 27 * DAY and not isinstance(spacing.step, pd.Timedelta | pd.offsets.Day | pd.offsets.Week):
        return (local.year * 12 + local.month - 1).to_numpy() // round(step / (30.44 * DAY)) * 1.0
    return np.floor(((local - EPOCH) / step).to_numpy() + 1e-6)
