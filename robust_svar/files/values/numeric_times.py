"""Times that are written as plain numbers, which only their range and their spacing tell apart."""

import re

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, note
from robust_svar.series.tables.dates import Describe
from robust_svar.series.tables.weeks import week_starts

COMPACT_DATES = {1e2: "%Y%m", 1e4: "%Y%m%d", 1e6: "%Y%m%d%H", 1e8: "%Y%m%d%H%M", 1e10: "%Y%m%d%H%M%S"}
SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
_ROUNDING = 0.15  # of a month or quarter: decimal dates have few digits, and months differ in length


def from_numbers(values: Floats, name: str, is_date: bool, describe: Describe) -> pd.Index:
    """Tell 20240131, 202401, Unix time, spreadsheet days and 1974.25 from a plain counter.

    `is_date` says that the column's `name` is one for dates, rather than for a counter.
    """
    low, high, whole = values.min(), values.max(), not (values % 1).any()
    if whole and re.search("week", name, re.IGNORECASE) and low > 160_000 and high < 230_000:
        return _checked(week_starts(*np.divmod(values.astype(np.int64), 100)), describe)
    for scale, spelling in COMPACT_DATES.items():
        if whole and 1600 * scale < low and high < 2300 * scale:
            dates = pd.to_datetime(values.astype(np.int64).astype(str), format=spelling, errors="coerce")
            if dates.isna().mean() < 0.1:
                return _checked(dates.to_period("M") if spelling == "%Y%m" else dates.as_unit("us"), describe)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 * per_second < low and high < 5e9 * per_second:
            note(f"Read column {name!r} as Unix time, in UTC.")
            return pd.DatetimeIndex(np.rint(values * (1e6 / per_second)).astype("M8[us]"))
    if is_date and low > 10_000 and high < 60_000:
        note(f"Read column {name!r} as a spreadsheet's day numbers, counted from 1900.")
        return (SPREADSHEET_EPOCH + pd.to_timedelta(np.rint(values * 86_400), "s")).as_unit("us")
    if not whole and low > 1000 and high < 2300 and (dates := _decimal_years(values, name)) is not None:
        return dates
    return pd.Index(values.astype(np.int64) if whole and max(-low, high) < 2**62 else values)


def hours_of_day(values: Floats) -> Floats | None:
    """18, 18.5, 18.30 or 1830 as hours, or None if these are no times of day."""
    if not ((values >= 0) & (values <= 2400)).all():
        return None
    is_packed = values.max() >= 100
    hours, minutes = np.divmod(np.round(values if is_packed else 100 * values, 6), 100)
    is_clock = minutes.max() < 60 and not (minutes % 1).any() and (is_packed or set(minutes) != {0, 50})
    if hours.max() > 24 or (is_packed and not is_clock):
        return None
    return hours + minutes / 60 if is_clock else values


def _checked(dates: pd.Index, describe: Describe) -> pd.Index:
    if dates.hasnans:
        raise InputError(f"{describe(int(dates.isna().argmax()))} is not a date. Correct it.")
    return dates


def _decimal_years(values: Floats, name: str) -> pd.Index | None:
    """Quarters or months, each dated by its start or its middle; else days, if the name says that these are years."""
    for freq, count in (("Q", 4), ("M", 12)):
        for place in (0, 0.5):
            periods = (values - 1970) * count - place
            ordinals = np.rint(periods).astype(int)
            if np.abs(periods - ordinals).max() < _ROUNDING and len(set(ordinals)) == len(set(values)):
                return pd.PeriodIndex.from_ordinals(ordinals, freq=freq)
    years = (values // 1 - 1970).astype(int).astype("M8[Y]")
    first, lengths = years.astype("M8[D]"), ((years + 1).astype("M8[D]") - years.astype("M8[D]")).astype(int)
    elapsed = values % 1 * lengths
    is_noon = np.median(np.abs(elapsed % 1 - 0.5)) < 0.25
    days = first + (np.floor(elapsed) if is_noon else np.rint(elapsed)).astype(int)
    is_daily = re.search("date|year|decimal", name, re.IGNORECASE) and len(set(days)) == len(set(values))
    return pd.DatetimeIndex(days.astype("M8[us]")) if is_daily else None
