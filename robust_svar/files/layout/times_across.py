"""Tables whose times run along the header: whole ones, or the months, quarters or hours of each row's own time."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from robust_svar._base.arrays import Floats
from robust_svar._base.text import listing, matches, option, trimmed
from robust_svar.errors import note, require, without_notes
from robust_svar.files.sheet import Sheet
from robust_svar.files.values.numbers import is_words, read_numbers
from robust_svar.files.values.time_column import find_time_columns
from robust_svar.files.values.time_signs import YEAR_SPAN, is_time_name
from robust_svar.files.values.times import read_times
from robust_svar.series.tables import long_form
from robust_svar.series.tables.dates import ANY_TIME, MONTH, TIME_OF_DAY

FEWEST = 3  # columns that must be named by a time
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTH_NAMES.split()) + "|sept"
# What a name says of the time, by kind. Providers add a prefix, a code or a flag: Y1990, 1990 [YR1990], 2024p.
_KINDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "year": rf"(?:yr?|x|fy|year)? ?(?P<time>{_YEAR})(?:\.0| ?\[\w+\]| ?\([a-z]\)| ?[*epr])?",
        "month": rf"(?P<time>{_MONTH}|m(?:0[1-9]|1[0-2]))\.?",
        "quarter": r"q(?:tr|uarter)? ?(?P<time>[1-4])",
        "clock": rf"(?P<time>{TIME_OF_DAY})(?: ?[-–] ?{TIME_OF_DAY})?",
        "hour": r"(?:he?|hr|hour)[ _]?(?P<time>\d\d?)",
        "whole": rf"(?P<time>{ANY_TIME}|{YEAR_SPAN}|{_YEAR}(?:0[1-9]|1[0-2])(?:[0-3]\d)?)(?: ?\[\w+\])?",
    }.items()
}
# The parts of a time that need the rest from each row, and the fewest columns that make a whole of them.
_PARTS = {"month": 6, "quarter": 4, "clock": FEWEST, "hour": 23}


class Across(NamedTuple):
    """The columns that are named by times of one kind: for each one's name, the text of its time."""

    kind: str
    times: dict[str, str]


def time_positions(row: list[str]) -> list[int]:
    """The cells of a row that date their columns; none if they could as well be data."""
    across = _commonest_kind(row)
    if across is None or across.kind in _PARTS:
        return []
    if all(text.isdecimal() for text in across.times.values()):
        steps = np.diff([int(text) for text in across.times.values()])
        # A few rising numbers near 2000 are years only if they are evenly spaced.
        if len(steps) <= FEWEST and (len(set(steps)) > 1 or abs(steps[0]) > 10):
            return []
    return [position for position, cell in enumerate(row) if cell in across.times]


def read_across(sheet: Sheet, ids: list[str], order: str | None, decimal: str | None) -> pd.DataFrame | None:
    """One column a series, or None if the header holds no times. `ids` are the columns that name the series."""
    across = _commonest_kind(list(sheet.columns)) or _numbered_months(list(sheet.columns))
    if across is None:
        return None
    others = [name for name in sheet.columns if name not in across.times and name not in ids]
    timed = _times_of_rows(sheet, others, across.kind, order, decimal)
    if timed is None:
        return None
    times = _cell_times(sheet, timed, across, order, decimal)
    others = [name for name in others if name not in timed]
    groups = times[: len(sheet.rows)].factorize()[0]
    keys = ids or _keys(sheet, groups, others)
    count = len(across.times)
    series = long_form.joined([sheet.labels(key) for key in keys]) if keys else _only_series(sheet, others)
    values = np.concatenate(_numbers(sheet, list(across.times), decimal))
    cells = long_form.Labels(np.tile(series.codes, count), series.names)
    frame = long_form.widen(times, cells, values, np.tile(sheet.rows, count))
    left = [
        name for name in others if name not in keys and not matches(trimmed(sheet.columns[name]), "").all()
    ]
    note(
        f"The times run along the header ({listing(across.times, 3)})."
        + (f" Each row is named by {listing(map(repr, keys))}." if keys else "")
        + (f" Left out {listing(map(repr, left))}." if left else "")
        + (f" If each row is one time, use {option('time', timed)}." if timed else "")
    )
    return _without_empty_parts(frame)


def _commonest_kind(names: list[str]) -> Across | None:
    """Times must be a good share of the names. Of years beside quarters, or months beside totals, the commoner win."""
    sample = names[
        :: len(names) // 100 + 1
    ]  # a quick look first, since a table may have thousands of columns
    if sum(_kind_of(name) is not None for name in sample) < max(FEWEST, len(set(sample)) / 10):
        return None
    found: dict[str, dict[str, str]] = {}
    for name in names:
        if named := _kind_of(name):
            kind, text = named
            # Whole times differ in frequency as they differ in spelling: 2020Q1, 2020M01, 2020-01-31.
            spelling = re.sub(rf"\d+|{MONTH}", "", text.lower()) if kind == "whole" else ""
            found.setdefault(f"{kind}|{spelling}", {})[name] = text
    kind, times = max(found.items(), key=lambda item: len(item[1]))
    kind = kind.partition("|")[0]
    if kind == "hour" and max(map(int, times.values())) > 25:  # households, perhaps
        return None
    if kind == "year" and not _are_years(times, names):
        return None
    is_enough = len(times) >= max(_PARTS.get(kind, FEWEST), len(set(names)) / 5)
    return Across(kind, times) if is_enough and len(set(times.values())) == len(times) else None


def _kind_of(name: str) -> tuple[str, str] | None:
    """What kind of time a name gives, and its text."""
    return next(
        ((kind, found["time"]) for kind, each in _KINDS.items() if (found := each.fullmatch(name))), None
    )


def _are_years(times: dict[str, str], names: list[str]) -> bool:
    """Years run one way. Numbered series, as 0 to 2499 are, only pass through them."""
    steps = np.diff([int(text) for text in times.values()])
    others = sum(name.isdecimal() and name not in times for name in names)
    return abs(np.sign(steps).sum()) == len(steps) and others <= len(times) / 5


def _numbered_months(names: list[str]) -> Across | None:
    numbered = [name for name in names if name.isdecimal()]
    return (
        Across("month", {name: name for name in numbered})
        if [*map(float, numbered)] == [*range(1, 13)]
        else None
    )


def _times_of_rows(
    sheet: Sheet, others: list[str], kind: str, order: str | None, decimal: str | None
) -> list[str] | None:
    """The columns that complete the header's times. None where the header only looks like times."""
    if kind == "year":
        for name in others:  # a month or a quarter a row
            text = trimmed(sheet.columns[name])
            if any(matches(text, _KINDS[part].pattern).all() for part in ("month", "quarter")):
                return [name]
    timed = find_time_columns(sheet, others, numbers=True)
    if kind in ("month", "quarter"):
        years = [
            name for name in others if matches(trimmed(sheet.columns[name]), _KINDS["year"].pattern).all()
        ]
        return years[:1] if len(timed) < 2 and years and years[0] in (*timed, others[0]) else None
    if kind in _PARTS:
        with without_notes():
            days = read_times(sheet, timed, order, decimal) if timed else None
        return timed if isinstance(days, pd.DatetimeIndex) and days.is_normalized else None
    # Rows with times of their own are observations, of series such as vintages or contracts.
    has_own = timed and (is_time_name(timed[0]) or sheet.plain_numbers(timed[0]) is None)
    return (
        None
        if has_own and len(long_form.joined([*map(sheet.labels, timed)]).names) == len(sheet.rows)
        else []
    )


def _cell_times(
    sheet: Sheet, timed: list[str], across: Across, order: str | None, decimal: str | None
) -> pd.Index:
    """The time of every cell, column after column."""
    texts, count = pa.array(list(across.times.values())), len(sheet.rows)
    if not timed:
        header = Sheet({"date": texts}, np.full(len(texts), max(sheet.rows[0] - 1, 1)))
        return read_times(header, ["date"], order, ".").rename("time").repeat(count)
    rows, columns = np.tile(np.arange(count), len(texts)), np.arange(len(texts)).repeat(count)
    parts = {name: trimmed(sheet.columns[name]).take(rows) for name in timed}
    if across.kind == "year":
        (finer,) = parts.values()
        part = "quarter" if matches(finer, _KINDS["quarter"].pattern).all() else "month"
        parts = {"year": texts.take(columns), part: finer}
    else:
        parts["hour" if across.kind == "clock" else across.kind] = texts.take(columns)
    return read_times(Sheet(parts, sheet.rows[rows]), list(parts), order, decimal)


def _keys(sheet: Sheet, groups: np.ndarray, others: list[str]) -> list[str]:
    """Text names a series better than a number does."""
    if len(set(groups)) == len(groups):
        return []
    ordered = sorted(others, key=lambda name: sheet.plain_numbers(name) is not None)
    keys = long_form.distinguishing(groups, {name: sheet.labels(name) for name in ordered})
    require(
        keys,
        "The times run along the header, but two rows have the same labels, or none. Give each row its own "
        f"name. If the rows are the times, name their column with {option('time', 'NAME')}.",
    )
    return keys


def _only_series(sheet: Sheet, others: list[str]) -> long_form.Labels:
    labels = (sheet.labels(name) for name in others if is_words(sheet.columns[name]))
    unnamed = long_form.Labels(np.zeros(len(sheet.rows), dtype=int), ["value"])
    return next((each for each in labels if len(each.names) == 1), unnamed)


def _numbers(sheet: Sheet, names: list[str], decimal: str | None) -> list[Floats]:
    columns = read_numbers(sheet, names, decimal, across=True)
    return [values for values in columns.values() if values is not None]


def _without_empty_parts(frame: pd.DataFrame) -> pd.DataFrame:
    """Such a table has cells for every series it lists, and for the months that are still to come."""
    known = frame.notna().to_numpy()
    require(known.any(), "The table holds no numbers.")
    if not known.any(axis=0).all():
        note(f"Left out {listing(map(repr, frame.columns[~known.any(axis=0)]))}, with no numbers.")
    return frame.iloc[: np.flatnonzero(known.any(axis=1))[-1] + 1, known.any(axis=0)]
