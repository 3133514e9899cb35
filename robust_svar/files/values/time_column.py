"""Finding the column or columns that tell the time."""

import re
from itertools import takewhile

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.text import Column, matches, trimmed
from robust_svar.files.sheet import Sheet
from robust_svar.files.values.numeric_times import hours_of_day
from robust_svar.files.values.time_signs import (
    CLOCK_NAME,
    COUNTER_NAME,
    DATE_NAME,
    DECIMAL_YEAR_NAME,
    PARTS,
    ROW_NAME,
    SHORT_PARTS,
    YEAR_SPAN,
    are_whole,
    bare_numbers,
    holds_dates,
    holds_times_of_day,
    is_called,
    slot_minutes,
)
from robust_svar.series.tables.dates import ANY_TIME

_SHORT_NAME = re.compile("|".join(pattern for pattern, _, _ in SHORT_PARTS.values()), re.IGNORECASE)


def is_bookkeeping(sheet: Sheet, name: str) -> bool:
    """Whether a column numbers or dates the rows. The name is not enough: NO is also a gas."""
    dates_rows = is_called("|".join([DATE_NAME, DECIMAL_YEAR_NAME, *PARTS, "weekday"]), name)
    if not dates_rows and not is_called(ROW_NAME, name):
        return False
    values = bare_numbers(sheet.columns[name])
    if not are_whole(values):
        return dates_rows and _lie_within(values, 1000, 2300)
    steps = np.diff(values)
    # A logger's counter skips the records that were lost, and starts again after a reset.
    return dates_rows or len(set(steps)) == 1 or (len(steps) > 0 and np.mean(steps == 1) >= 0.9)


def find_time_columns(sheet: Sheet, names: list[str], *, numbers: bool) -> list[str]:
    """Those of the named columns that give the time. With `numbers`, years and counters qualify too."""
    dated = [name for name in names if holds_dates(sheet, name)]
    clocks = [name for name in dated if holds_times_of_day(sheet, name)]
    dated = sorted(
        set(dated) - set(clocks), key=lambda name: (not is_called(DATE_NAME, name), names.index(name))
    )
    if not numbers:
        return dated[:1]
    parts = _parts(sheet, names)
    finer = _chain(parts, "month", "day", "hour", "minute", "second") or _chain(
        parts, "doy", "hour", "minute"
    )
    finer = finer or [parts[part] for part in ("week", "quarter", "period") if part in parts][:1]
    calendar = [parts["year"], *finer] if "year" in parts else []
    named = [name for name in names if is_called(DATE_NAME, name)]
    # A year with its month is exact, where a decimal date beside them is rounded.
    if not dated and (len(calendar) < 2 or (named and are_whole(bare_numbers(sheet.columns[named[0]])))):
        dated = named
    if dated:
        others = [name for name in names if name != dated[0]]
        return [dated[0], *_time_of_day_columns(sheet, dated[0], clocks, parts, others)]
    if calendar:
        return calendar + (clocks[:1] if calendar[-1] in (parts.get("day"), parts.get("doy")) else [])
    named = [name for name in names if is_called(f"{COUNTER_NAME}|{DECIMAL_YEAR_NAME}", name)]
    counters = [name for name in named if _runs_one_way(sheet.columns[name])]
    counters = counters or [name for name in names[:1] if _counts_rows(sheet.columns[name], name)]
    return (clocks or counters or [name for name in named + names[:1] if _has_years(sheet, name)])[:1]


def _parts(sheet: Sheet, names: list[str]) -> dict[str, str]:
    """The column that holds each part of a time."""
    short = {
        part: name
        for name in names
        if _SHORT_NAME.fullmatch(name)
        for part, (pattern, low, high) in SHORT_PARTS.items()
        if is_called(pattern, name)
        if are_whole(values := bare_numbers(sheet.columns[name])) and _lie_within(values, low, high)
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
    named = [name for name in others if is_called(CLOCK_NAME, name)]
    spelt = [name for name in named if hours_of_day(bare_numbers(sheet.columns[name])) is not None]
    slots = [name for name in others if slot_minutes(sheet, name)]
    return _chain(parts, "hour", "minute", "second") or (spelt + slots)[:1]


def _chain(parts: dict[str, str], *order: str) -> list[str]:
    """The columns for these parts, up to the first that is absent."""
    return [parts[part] for part in takewhile(parts.__contains__, order)]


def _holds_whole_days(column: Column) -> bool:
    cells = trimmed(column[:100])
    return not (matches(cells, r".*\d[ T](\d\d?:.*|\d\d)") & ~matches(cells, r".*[ T]0?0(:00[:.0]*)?")).any()


def _lie_within(values: Floats, low: float, high: float) -> bool:
    return bool(((values >= low) & (values <= high)).all())


def _has_years(sheet: Sheet, name: str) -> bool:
    """Years that do not run one way: they start again for each series, or stand beside quarters or months."""
    if not is_called("time.*|ds|period", name) and sheet.plain_numbers(name) is not None:
        return False
    return bool(matches(trimmed(sheet.columns[name]), rf"[12]\d\d\d|{YEAR_SPAN}|{ANY_TIME}").all())


def _runs_one_way(column: Column) -> bool:
    """Whether nearly all steps go the same way, as a time's do and a temperature called T's do not."""
    steps = np.diff(bare_numbers(column))
    return bool(len(steps) and max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.9 * np.mean(steps != 0) > 0)


def _counts_rows(column: Column, name: str) -> bool:
    values = bare_numbers(column[:1000])
    steps = np.diff(values)
    whole = are_whole(values) and len(steps) > 3
    return bool(
        whole
        and ((steps == 1).all() or (is_called(ROW_NAME, name) and abs(np.sign(steps).sum()) == len(steps)))
    )
