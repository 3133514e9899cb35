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
from robust_svar._base.text import Column, is_text, listing, matches, option, trimmed
from robust_svar.errors import InputError, require
from robust_svar.files.sheet import Sheet
from robust_svar.files.values.numbers import read_numbers
from robust_svar.files.values.numeric_times import from_numbers, hours_of_day
from robust_svar.series.tables.dates import ANY_TIME, holds_clock, holds_times, read_dates

DATE_NAME = (
    r"([a-z]+[ _]|sas)?(date|datetime|timestamp)( ?\(.*\))?|datum|fecha|yyyymm(dd)?|날짜|일자|일시|日期"
)
CLOCK_NAME = r"time([ _]?\(.*\))?|h(ou)?r|he|hhmm|(uhr)?zeit|heure|h?ora|시간"
SLOT_NAME = r"([a-z]+[ _]?)?(period|interval|slot)|half[ _-]?hour"
COUNTER_NAME = (
    r"time([ _]?(\(.*\)|period))?|t|ds|period|step|year|yr|quarter|month|(epi|year)?_?week|day|hour|epoch"
)
ROW_NAME = r"column1|unnamed: 0|index|id|no\.?|#|obs|row(names)?|rec(ord|no)"
DECIMAL_YEAR_NAME = r"decimal|(dec(imal)?|frac(tional)?)[ _.]?(date|year)|year[ _.]?(dec|frac)[a-z]*"
DOTTED_CLOCK = r"(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d"
YEAR_SPAN = r"\d{4}[-/–](?:\d{4}|\d\d)"
PARTS = ("year", "quarter", "period", "month", "week", "day", "hour", "minute", "second")
# A short name may mean something else, as HR does a heart rate, so its numbers must lie in the part's range.
SHORT_PARTS = {
    "year": ("yr|yyyy", 1000, 2300),
    "quarter": ("qtr", 1, 4),
    "month": ("mo|mon|mm", 1, 12),
    "week": ("wk", 0, 53),
    "day": ("dy|dd", 1, 31),
    "doy": ("doy|yday|day[ _]of[ _]year", 1, 366),
    "hour": ("hr|hh", 0, 24),
}
_SHORT_NAME = re.compile("|".join(pattern for pattern, _, _ in SHORT_PARTS.values()), re.IGNORECASE)


def is_time_name(name: str) -> bool:
    """Whether a name is one that columns of times have."""
    return _called(f"{DATE_NAME}|{CLOCK_NAME}|{SLOT_NAME}|{COUNTER_NAME}", name)


def is_bookkeeping(sheet: Sheet, name: str) -> bool:
    """Whether a column numbers or dates the rows. The name is not enough: NO is also a gas."""
    dates_rows = _called("|".join([DATE_NAME, DECIMAL_YEAR_NAME, *PARTS, "weekday"]), name)
    if not dates_rows and not _called(ROW_NAME, name):
        return False
    values = _plain_numbers(sheet.columns[name])
    if not _are_whole(values):
        return dates_rows and _lie_within(values, 1000, 2300)
    steps = np.diff(values)
    # A logger's counter skips the records that were lost, and starts again after a reset.
    return dates_rows or len(set(steps)) == 1 or (len(steps) > 0 and np.mean(steps == 1) >= 0.9)


def find_time_columns(sheet: Sheet, names: list[str], *, numbers: bool) -> list[str]:
    """Those of the named columns that give the time. With `numbers`, years and counters qualify too."""
    dated = [name for name in names if _holds_dates(sheet, name)]
    clocks = [name for name in dated if _holds_times_of_day(sheet, name)]
    dated = sorted(
        set(dated) - set(clocks), key=lambda name: (not _called(DATE_NAME, name), names.index(name))
    )
    if not numbers:
        return dated[:1]
    parts = _parts(sheet, names)
    finer = _chain(parts, "month", "day", "hour", "minute", "second") or _chain(
        parts, "doy", "hour", "minute"
    )
    finer = finer or [parts[part] for part in ("week", "quarter", "period") if part in parts][:1]
    calendar = [parts["year"], *finer] if "year" in parts else []
    named = [name for name in names if _called(DATE_NAME, name)]
    # A year with its month is exact, where a decimal date beside them is rounded.
    if not dated and (len(calendar) < 2 or (named and _are_whole(_plain_numbers(sheet.columns[named[0]])))):
        dated = named
    if dated:
        others = [name for name in names if name != dated[0]]
        return [dated[0], *_time_of_day_columns(sheet, dated[0], clocks, parts, others)]
    if calendar:
        return calendar + (clocks[:1] if calendar[-1] in (parts.get("day"), parts.get("doy")) else [])
    named = [name for name in names if _called(f"{COUNTER_NAME}|{DECIMAL_YEAR_NAME}", name)]
    counters = [name for name in named if _runs_one_way(sheet.columns[name])]
    counters = counters or [name for name in names[:1] if _counts_rows(sheet.columns[name], name)]
    return (clocks or counters or [name for name in named + names[:1] if _has_years(sheet, name)])[:1]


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


def _parts(sheet: Sheet, names: list[str]) -> dict[str, str]:
    """The column that holds each part of a time."""
    short = {
        part: name
        for name in names
        if _SHORT_NAME.fullmatch(name)
        for part, (pattern, low, high) in SHORT_PARTS.items()
        if _called(pattern, name)
        if _are_whole(values := _plain_numbers(sheet.columns[name])) and _lie_within(values, low, high)
    }
    return short | {name.lower(): name for name in names if name.lower() in PARTS}


def _time_of_day_columns(
    sheet: Sheet, date: str, clocks: list[str], parts: dict[str, str], others: list[str]
) -> list[str]:
    """The columns that add the hour to a column of whole days. Numbers do so only where the days repeat."""
    if not _holds_whole_days(sheet.columns[date]):
        return []
    if clocks or len(sheet.columns[date][:1000].unique()) == len(sheet.rows[:1000]):
        return clocks[:1]
    named = [name for name in others if _called(CLOCK_NAME, name)]
    spelt = [name for name in named if hours_of_day(_plain_numbers(sheet.columns[name])) is not None]
    slots = [name for name in others if _slot_minutes(sheet, name)]
    return _chain(parts, "hour", "minute", "second") or (spelt + slots)[:1]


def _slot_minutes(sheet: Sheet, name: str) -> int | None:
    """The length of the periods of a day that a column numbers from 1, as power markets do."""
    if not _called(SLOT_NAME, name):
        return None
    values = _plain_numbers(sheet.columns[name])
    # The day on which the clocks go back has an hour more.
    lengths = [minutes for minutes in (60, 30, 15, 10, 5) if values.max() * minutes in (1440, 1500)]
    return lengths[0] if lengths and _are_whole(values) and values.min() == 1 else None


def _called(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name, re.IGNORECASE) is not None


def _chain(parts: dict[str, str], *order: str) -> list[str]:
    """The columns for these parts, up to the first that is absent."""
    return [parts[part] for part in takewhile(parts.__contains__, order)]


def _holds_dates(sheet: Sheet, name: str) -> bool:
    column = sheet.columns[name]
    if name in sheet.times or not is_text(column):
        return name in sheet.times
    cells = [cell for cell in column[:5].to_pylist() if cell]
    return holds_times(cells) or (
        bool(cells) and all(re.fullmatch(DOTTED_CLOCK, cell.strip()) for cell in cells)
    )


def _holds_times_of_day(sheet: Sheet, name: str) -> bool:
    """18.00.00 is no date, as it has no month, but 10.11.12 is a time of day only by its column's name."""
    if name in sheet.times:
        return isinstance(sheet.times[name], pd.TimedeltaIndex)
    text = trimmed(sheet.columns[name][:1000])
    is_dotted = matches(text, DOTTED_CLOCK).all()
    return holds_clock(text) or bool(
        is_dotted and (_called(CLOCK_NAME, name) or matches(text, r"\d+\.00.*").any())
    )


def _holds_whole_days(column: Column) -> bool:
    cells = trimmed(column[:100])
    return not (matches(cells, r".*\d[ T](\d\d?:.*|\d\d)") & ~matches(cells, r".*[ T]0?0(:00[:.0]*)?")).any()


def _plain_numbers(column: Column) -> Floats:
    try:
        return np.asarray(pc.replace_substring(trimmed(column), ",", ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return np.full(len(column), np.nan)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all() and np.isfinite(values).all())


def _lie_within(values: Floats, low: float, high: float) -> bool:
    return bool(((values >= low) & (values <= high)).all())


def _has_years(sheet: Sheet, name: str) -> bool:
    """Years that do not run one way: they start again for each series, or stand beside quarters or months."""
    if not _called("time.*|ds|period", name) and sheet.plain_numbers(name) is not None:
        return False
    return bool(matches(trimmed(sheet.columns[name]), rf"[12]\d\d\d|{YEAR_SPAN}|{ANY_TIME}").all())


def _runs_one_way(column: Column) -> bool:
    """Whether nearly all steps go the same way, as a time's do and a temperature called T's do not."""
    steps = np.diff(_plain_numbers(column))
    return bool(len(steps) and max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.9 * np.mean(steps != 0) > 0)


def _counts_rows(column: Column, name: str) -> bool:
    values = _plain_numbers(column[:1000])
    steps = np.diff(values)
    whole = _are_whole(values) and len(steps) > 3
    return bool(
        whole
        and ((steps == 1).all() or (_called(ROW_NAME, name) and abs(np.sign(steps).sum()) == len(steps)))
    )


def _join_calendar(sheet: Sheet, names: list[str]) -> tuple[Sheet, str, list[str]]:
    """Join a year to its quarter, week, or month and day. Returns the parts that remain as well."""
    finer = names[1].lower()
    if _called(SHORT_PARTS["doy"][0], finer):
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
    if isinstance(sheet.times.get(name), pd.TimedeltaIndex) or _holds_times_of_day(sheet, name):
        return _read_column(sheet, name, None, None)
    values = _plain_numbers(sheet.columns[name])
    if minutes := _slot_minutes(sheet, name):
        return pd.to_timedelta((values - 1) * minutes, "min").as_unit("us")
    values = _complete_numbers(sheet, name, ".") if np.isnan(values).any() else values
    require(np.abs(values).max() < 1e6, f"Column {name!r} holds numbers too large for a time of day.")
    if _called(SHORT_PARTS["doy"][0], name):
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
    if _holds_dates(sheet, name) and _holds_times_of_day(sheet, name):
        return read_dates(pc.replace_substring_regex(text, r"^(\d+)\.(\d+)\.", r"\1:\2:"), describe)
    # Years beside quarters or months are refused there, for their real cause.
    if _holds_dates(sheet, name) or (sheet.plain_numbers(name) is None and matches(text, ANY_TIME).any()):
        return read_dates(text, describe, order)
    is_date = _called(f"{DATE_NAME}|time", name)
    return from_numbers(_complete_numbers(sheet, name, decimal), name, is_date, describe)


def _fiscal_years(text: Column) -> pd.Index | None:
    """2019/20 and 2019-2020 as the years in which they start. 2010-11 alone would be a month."""
    if not matches(text[:5], YEAR_SPAN).all() or not matches(text, YEAR_SPAN).all():
        return None
    first, last = (
        np.asarray(pc.utf8_slice_codeunits(text, *span).cast(pa.int64())) for span in ((0, 4), (5, 9))
    )
    return pd.Index(first) if ((last - first) % 100 == 1).all() and len(set(first)) > 1 else None
