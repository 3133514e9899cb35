"""Reading the time of each row, from one column or from its parts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats
from robust_svar._base.text import Column, listing, matches, option, trimmed
from robust_svar.errors import InputError, require
from robust_svar.files.sheet import Sheet
from robust_svar.files.values.numbers import read_numbers
from robust_svar.files.values.numeric_times import from_numbers, hours_of_day
from robust_svar.files.values.time_signs import (
    DATE_NAME,
    SHORT_PARTS,
    YEAR_SPAN,
    bare_numbers,
    holds_dates,
    holds_times_of_day,
    is_called,
    slot_minutes,
)
from robust_svar.series.tables.dates import ANY_TIME, read_dates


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
        index = index + _time_since(sheet, name)
    return index.rename(names[0] if len(names) == 1 else "time")


def _read_column(sheet: Sheet, name: str, order: str | None, decimal: str | None) -> pd.Index:
    describe = partial(sheet.cell, name)
    if name in sheet.times:
        times = sheet.times[name]
        if times.hasnans:
            raise InputError(
                f"{describe(times.isna().argmax())} is not a date. Fill it in, or remove the row."
            )
        return times if isinstance(times, pd.PeriodIndex) else times.as_unit("us")
    text = trimmed(sheet.columns[name])
    if (years := _fiscal_years(text)) is not None:
        return years
    if holds_dates(sheet, name) and holds_times_of_day(sheet, name):
        return read_dates(pc.replace_substring_regex(text, r"^(\d+)\.(\d+)\.", r"\1:\2:"), describe)
    # Years beside quarters or months are refused there, for their real cause.
    if holds_dates(sheet, name) or (sheet.plain_numbers(name) is None and matches(text, ANY_TIME).any()):
        return read_dates(text, describe, order)
    is_date = is_called(f"{DATE_NAME}|time", name)
    return from_numbers(_complete_numbers(sheet, name, decimal), name, is_date, describe)


def _fiscal_years(text: Column) -> pd.Index | None:
    """2019/20 and 2019-2020 as the years in which they start. 2010-11 alone would be a month."""
    if not matches(text[:5], YEAR_SPAN).all() or not matches(text, YEAR_SPAN).all():
        return None
    first, last = (
        np.asarray(pc.utf8_slice_codeunits(text, *span).cast(pa.int64())) for span in ((0, 4), (5, 9))
    )
    return pd.Index(first) if ((last - first) % 100 == 1).all() and len(set(first)) > 1 else None


def _join_calendar(sheet: Sheet, names: list[str]) -> tuple[Sheet, str, list[str]]:
    """Join a year to its quarter, week, or month and day. Returns the parts that remain as well."""
    finer = names[1].lower()
    if is_called(SHORT_PARTS["doy"][0], finer):
        years = pc.replace_substring_regex(
            trimmed(sheet.columns[names[0]]), r"(\.0)?$", "-01-01", max_replacements=1
        )
        return replace(sheet, columns=sheet.columns | {names[0]: years}), names[0], names[1:]
    calendar = names[: 3 if len(names) > 2 and finer.startswith("m") else 2]
    cells = [pc.replace_substring_regex(trimmed(sheet.columns[name]), r"\.0$", "") for name in calendar]
    require(
        finer.startswith(("q", "w", "m")) or not matches(cells[1], r"\d+").any(),
        f"Cannot tell what part of a year {names[1]!r} is. Call it quarter, month or week.",
    )
    if finer.startswith(("q", "w")):
        cells[1] = pc.replace_substring_regex(cells[1], r"^(?i:[qw][a-z]* ?)?(\d)", rf"{finer[0]}\1")
    name = "-".join(calendar)
    joined = {name: pc.binary_join_element_wise(*cells, "-")}
    return replace(sheet, columns=sheet.columns | joined), name, names[len(calendar) :]


def _time_since(sheet: Sheet, name: str) -> pd.TimedeltaIndex:
    """What a finer column adds to the start of a day or, as the day of the year, to 1 January."""
    if isinstance(sheet.times.get(name), pd.TimedeltaIndex) or holds_times_of_day(sheet, name):
        return _read_column(sheet, name, None, None)
    values = bare_numbers(sheet.columns[name])
    if minutes := slot_minutes(sheet, name):
        return pd.to_timedelta((values - 1) * minutes, "min").as_unit("us")
    values = _complete_numbers(sheet, name, ".") if np.isnan(values).any() else values
    require(np.abs(values).max() < 1e6, f"Column {name!r} holds numbers too large for a time of day.")
    if is_called(SHORT_PARTS["doy"][0], name):
        return pd.to_timedelta(values - 1, "D").as_unit("us")
    if name.lower() in ("minute", "second"):
        return pd.to_timedelta(values, name.lower()).as_unit("us")
    hours = hours_of_day(values)
    return pd.to_timedelta(np.rint(3600 * (values if hours is None else hours)), "s").as_unit("us")


def _complete_numbers(sheet: Sheet, name: str, decimal: str | None) -> Floats:
    values = read_numbers(sheet, [name], decimal)[name]
    if values is None or np.isnan(values).any():
        raise InputError(
            f"{sheet.cell(name, 0 if values is None else np.isnan(values).argmax())} is not a time. "
            f"Write dates as 2024-01-31, or name the time column with {option('time', 'NAME')}."
        )
    return values
