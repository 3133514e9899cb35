"""The signs that a column tells the time: what it is called, and how its cells are spelt."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats
from robust_svar._base.text import Column, is_text, matches, trimmed
from robust_svar.files.sheet import Sheet
from robust_svar.series.tables.dates import holds_clock, holds_times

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


def is_time_name(name: str) -> bool:
    """Whether a name is one that columns of times have."""
    return is_called(f"{DATE_NAME}|{CLOCK_NAME}|{SLOT_NAME}|{COUNTER_NAME}", name)


def is_called(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name, re.IGNORECASE) is not None


def holds_dates(sheet: Sheet, name: str) -> bool:
    column = sheet.columns[name]
    if name in sheet.times or not is_text(column):
        return name in sheet.times
    cells = [cell for cell in column[:5].to_pylist() if cell]
    return holds_times(cells) or (
        bool(cells) and all(re.fullmatch(DOTTED_CLOCK, cell.strip()) for cell in cells)
    )


def holds_times_of_day(sheet: Sheet, name: str) -> bool:
    """18.00.00 is no date, as it has no month, but 10.11.12 is a time of day only by its column's name."""
    if name in sheet.times:
        return isinstance(sheet.times[name], pd.TimedeltaIndex)
    text = trimmed(sheet.columns[name][:1000])
    is_dotted = matches(text, DOTTED_CLOCK).all()
    return holds_clock(text) or bool(
        is_dotted and (is_called(CLOCK_NAME, name) or matches(text, r"\d+\.00.*").any())
    )


def slot_minutes(sheet: Sheet, name: str) -> int | None:
    """The length of the periods of a day that a column numbers from 1, as power markets do."""
    if not is_called(SLOT_NAME, name):
        return None
    values = bare_numbers(sheet.columns[name])
    # The day on which the clocks go back has an hour more.
    lengths = [minutes for minutes in (60, 30, 15, 10, 5) if values.max() * minutes in (1440, 1500)]
    return lengths[0] if lengths and are_whole(values) and values.min() == 1 else None


def bare_numbers(column: Column) -> Floats:
    try:
        return np.asarray(pc.replace_substring(trimmed(column), ",", ".").cast(pa.float64()))
    except pa.ArrowInvalid:
        return np.full(len(column), np.nan)


def are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all() and np.isfinite(values).all())
