"""Finding the column or columns that tell the time."""

import re
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, note, require
from robust_svar.files.dates import ANY_TIME, CLOCK, holds_clock, read_dates
from robust_svar.files.numbers import read_numbers
from robust_svar.files.sheet import Column, Sheet, is_text, listing, matches, option, trimmed

DATE_NAME = (
    r"([a-z]+[ _]|sas)?(date|datetime|timestamp)( ?\(.*\))?|datum|fecha|yyyymm(dd)?|날짜|일자|일시|日期"
)
COUNTER_NAME = r"time([ _]?\(.*\))?|t|ds|period|step|year|yr|quarter|month|week|day|hour|epoch"
ROW_NAME = r"column1|unnamed: 0|index|id|no\.?|#|obs|row(names)?"
PARTS = ("year", "quarter", "period", "month", "week", "day", "hour", "minute", "second")
COMPACT_DATES = {1e2: "%Y%m", 1e4: "%Y%m%d", 1e6: "%Y%m%d%H", 1e8: "%Y%m%d%H%M", 1e10: "%Y%m%d%H%M%S"}
TIME = re.compile(ANY_TIME, re.IGNORECASE)
SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")


def is_bookkeeping(sheet: Sheet, name: str) -> bool:
    """Whether a column numbers or dates the rows. The name is not enough: NO is also a gas."""
    dates_rows = _called("|".join([DATE_NAME, *PARTS, "weekday"]), name)
    if not dates_rows and not _called(ROW_NAME, name):
        return False
    values = _plain_numbers(sheet.columns[name])
    return not (values % 1).any() and (dates_rows or len(set(np.diff(values))) == 1)


def find_time_columns(sheet: Sheet, names: list[str], *, numbers: bool) -> list[str]:
    """Those of the named columns that give the time. With `numbers`, years and counters qualify too."""
    dated = [name for name in names if _holds_dates(sheet.columns[name])]
    clocks = [name for name in dated if holds_clock(sheet.columns[name])]
    dated = sorted(
        set(dated) - set(clocks), key=lambda name: (not _called(DATE_NAME, name), names.index(name))
    )
    parts = {part: name for part in PARTS for name in names if name.lower() == part}
    if not numbers:
        return dated[:1]
    dated = dated or [name for name in names if _called(DATE_NAME, name)]
    if dated:
        whole_days = _holds_whole_days(sheet.columns[dated[0]])
        repeats = len(sheet.columns[dated[0]][:1000].unique()) < len(sheet.rows[:1000])
        finer = clocks[:1] or (_chain(parts, "hour", "minute", "second") if repeats else [])
        return [dated[0], *(finer if whole_days else [])]
    if "year" in parts:
        coarser = [parts[part] for part in ("week", "quarter", "period") if part in parts]
        return [parts["year"], *(_chain(parts, "month", "day", "hour", "minute", "second") or coarser[:1])]
    counters = [name for name in names if _called(COUNTER_NAME, name) and _runs_one_way(sheet.columns[name])]
    return (clocks or counters or [name for name in names[:1] if _counts_rows(sheet.columns[name], name)])[:1]


def read_times(sheet: Sheet, names: list[str], order: str | None, decimal: str | None) -> pd.Index:
    """The index that one time column gives, or a year or date with its finer parts."""
    first, *finer = names
    if finer and matches(trimmed(sheet.columns[first][:1]), r"\d{4}(\.0)?").all():
        sheet, first, finer = _join_calendar(sheet, names)
    index = _read_column(sheet, first, order, decimal)
    for name in finer:
        require(
            isinstance(index, pd.DatetimeIndex), f"Cannot make one time from {listing(map(repr, names))}."
        )
        index = index + _time_of_day(sheet, name)
    return index.rename(names[0] if len(names) == 1 else "time")


def _called(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name, re.IGNORECASE) is not None


def _chain(parts: dict[str, str], *order: str) -> list[str]:
    """The columns for these parts, up to the first that is absent."""
    return [parts[part] for part in takewhile(parts.__contains__, order)]


def _holds_dates(column: Column) -> bool:
    if not is_text(column):
        return bool(pa.types.is_timestamp(column.type))
    cells = [cell.strip() for cell in column[:5].to_pylist() if cell]
    return 2 * sum(bool(TIME.fullmatch(cell)) for cell in cells) > len(cells)


def _holds_whole_days(column: Column) -> bool:
    cells = trimmed(column[:100])
    return not (matches(cells, r".*\d[ T](\d\d?:.*|\d\d)") & ~matches(cells, r".*[ T]0?0(:00[:.0]*)?")).any()


def _plain_numbers(column: Column) -> Floats:
    try:
        return np.asarray(pc.replace_substring(trimmed(column), ",", ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return np.full(len(column), np.nan)


def _runs_one_way(column: Column) -> bool:
    """Whether nearly all steps go the same way, as a time's do and a temperature called T's do not."""
    steps = np.diff(_plain_numbers(column))
    return bool(len(steps) and max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.9 * np.mean(steps != 0) > 0)


def _counts_rows(column: Column, name: str) -> bool:
    values = _plain_numbers(column[:1000])
    steps = np.diff(values)
    whole = not (values % 1).any() and len(steps) > 3
    return bool(whole and ((steps == 1).all() or (_called(ROW_NAME, name) and (steps > 0).all())))


def _join_calendar(sheet: Sheet, names: list[str]) -> tuple[Sheet, str, list[str]]:
    """Join a year to its quarter, week, or month and day. Returns the parts that remain as well."""
    finer = names[1].lower()
    calendar = names[: 3 if len(names) > 2 and finer.startswith("m") else 2]
    cells = [pc.replace_substring_regex(trimmed(sheet.columns[name]), r"\.0$", "") for name in calendar]
    require(
        finer.startswith(("q", "w", "m")) or not matches(cells[1], r"\d+").any(),
        f"Cannot tell what part of a year {names[1]!r} is. Call it quarter, month or week.",
    )
    if finer.startswith(("q", "w")):
        cells[1] = pc.replace_substring_regex(cells[1], r"^(\d)", rf"{finer[0]}\1")
    name = "-".join(calendar)
    joined = {name: pc.binary_join_element_wise(*cells, "-")}
    return replace(sheet, columns=sheet.columns | joined), name, names[len(calendar) :]


def _time_of_day(sheet: Sheet, name: str) -> pd.TimedeltaIndex:
    column = sheet.columns[name]
    if holds_clock(column) and matches(trimmed(column), CLOCK).all():
        return read_dates(trimmed(column), None, partial(sheet.cell, name))
    unit = name.lower() if name.lower() in ("minute", "second") else "hour"
    return pd.to_timedelta(_complete_numbers(sheet, name, "."), unit).as_unit("us")


def _complete_numbers(sheet: Sheet, name: str, decimal: str | None) -> Floats:
    values = read_numbers(sheet, [name], decimal)[name]
    if values is None or np.isnan(values).any():
        raise InputError(
            f"{sheet.cell(name, 0 if values is None else np.isnan(values).argmax())} is not a time. "
            f"Write dates as 2024-01-31, or name the time column with {option('time', 'NAME')}."
        )
    return values


def _read_column(sheet: Sheet, name: str, order: str | None, decimal: str | None) -> pd.Index:
    column = sheet.columns[name]
    if pa.types.is_timestamp(column.type) and not column.null_count:
        return pd.DatetimeIndex(column.to_pandas()).as_unit("us")
    if _holds_dates(column):
        return read_dates(trimmed(column), order, partial(sheet.cell, name))
    return _from_numbers(sheet, name, _complete_numbers(sheet, name, decimal))


def _from_numbers(sheet: Sheet, name: str, values: Floats) -> pd.Index:
    """Tell 20240131, 202401, Unix time, spreadsheet days and 1974.25 from a plain counter by their range."""
    low, high, whole = values.min(), values.max(), not (values % 1).any()
    for scale, spelling in COMPACT_DATES.items():
        if whole and 1600 * scale < low and high < 2300 * scale:
            dates = pd.to_datetime(values.astype(np.int64).astype(str), format=spelling, errors="coerce")
            if not dates.hasnans:
                return dates.to_period("M") if spelling == "%Y%m" else dates.as_unit("us")
            if dates.isna().mean() < 0.1:
                raise InputError(f"{sheet.cell(name, dates.isna().argmax())} is not a date. Correct it.")
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 * per_second < low and high < 5e9 * per_second:
            note(f"Read column {name!r} as Unix time, in UTC.")
            return pd.DatetimeIndex(np.rint(values * (1e6 / per_second)).astype("M8[us]"))
    if _called(f"{DATE_NAME}|time", name) and low > 10_000 and high < 60_000:
        note(f"Read column {name!r} as a spreadsheet's day numbers, counted from 1900.")
        return (SPREADSHEET_EPOCH + pd.to_timedelta(np.rint(values * 86_400), "s")).as_unit("us")
    for freq, count in (("Q", 4), ("M", 12)):
        periods = (values - 1970) * count
        if not whole and low > 1000 and high < 2300 and np.abs(periods - np.rint(periods)).max() < 0.05:
            return pd.PeriodIndex.from_ordinals(np.rint(periods).astype(int), freq=freq)
    return pd.Index(values.astype(np.int64) if whole and max(-low, high) < 2**62 else values)
