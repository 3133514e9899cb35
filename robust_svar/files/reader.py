"""The one reader of tables, for Python and for every command."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.text import listing, matches, option, trimmed
from robust_svar.errors import InputError, note, require, require_choice, require_count
from robust_svar.files.formats.source import Source, open_cells
from robust_svar.files.layout.long_form import find_ids, read_long, repeated_time
from robust_svar.files.layout.table import find_table
from robust_svar.files.layout.times_across import read_across
from robust_svar.files.layout.totals import drop_unlabelled_total
from robust_svar.files.sheet import Cells, Sheet, find_name
from robust_svar.files.values.fred import apply_transforms, known_codes
from robust_svar.files.values.numbers import PLAINLY_MISSING, read_numbers, read_series
from robust_svar.files.values.time_column import find_time_columns, is_bookkeeping
from robust_svar.files.values.times import read_times
from robust_svar.series.tables.dates import ORDERS
from robust_svar.series.tables.daylight_saving import in_local_zone

Name = str | int


def read_table(
    source: Source | Sheet,
    *,
    time: Name | Sequence[Name] | None = None,
    columns: Name | Sequence[Name] | None = None,
    id: Name | Sequence[Name] | None = None,
    value: Name | None = None,
    start: str | int | None = None,
    end: str | int | None = None,
    transform: bool = False,
    series: bool = True,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as one column of floats a series, in time order.

    Whatever is skipped or inferred is reported as a `Note`, and what is ambiguous raises `InputError`.
    Columns are given by name, or by position from 1.

    Args:
        source: A path, an open file, or "-" for standard input.
        time: The time column, or several such as `["year", "quarter"]`. By default it is found.
        columns: The series to keep, in this order.
        id: The column or columns that name each row's series, in long form or where times run along the
            header. By default, the columns of text that tell the rows apart.
        value: For long form, the column of numbers, if there are several.
        start: The first time to keep, such as "2020-06" or "1974Q1".
        end: The last time to keep, inclusive.
        transform: Apply FRED-MD's row of transform codes.
        series: False for observations, as in a regression. Text columns are then kept as categories, years
            stay as numbers, and the rows keep their order.
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook. By default, the largest that is not hidden.
        header_row: The row of column names, from 1, or 0 for none. By default it is found.
        decimal: The decimal mark, "." or ",". By default it is found.
        date_order: "dmy", "mdy" or "ymd", for dates like 01/02/2024. By default, the one that fits.
    """
    require_choice(date_order, "date_order", (None, *ORDERS))
    cells = open_table(source, encoding, sheet, header_row, decimal)
    timed, ids, values = (_find_names(names, list(cells.columns)) for names in (time, id, value))
    frame = read_across(cells, ids, date_order, decimal) if series and not timed and not values else None
    if frame is not None:
        frame = _chosen(frame, columns)
    else:
        others = [name for name in cells.columns if name not in ids + values]
        timed = timed or find_time_columns(cells, others, numbers=series)
        index = read_times(cells, timed, date_order, decimal) if timed else pd.RangeIndex(len(cells.rows))
        others = [name for name in others if name not in timed]
        ids = ids or (find_ids(cells, index, others) if series and timed else [])
        require(ids or not values, f"A value column goes with {option('id', 'NAME')}, for long form.")
        require(timed or not ids, f"Long form needs a time column. Name it with {option('time', 'NAME')}.")
        if ids:
            candidates = values or [name for name in others if name not in ids]
            frame = _chosen(read_long(cells, index, ids, candidates, decimal), columns)
        else:
            read = _series if series else _observations
            frame = read(cells, index, others, _find_names(columns, list(cells.columns)), decimal)
    if transform:
        frame = apply_transforms(frame, cells.transforms)
    elif cells.transforms:
        note(f"The row of transform codes was not applied. To apply it, use {option('transform', True)}.")
    return _between(frame, start, end)


def open_table(
    source: Source | Sheet,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
) -> Sheet:
    """The file's table, before its cells are understood."""
    if isinstance(source, Sheet):
        return source
    require_choice(decimal, "decimal", (None, ".", ","))
    require_count(header_row or 0, "header_row", least=0)
    found = open_cells(source, encoding, sheet, decimal)
    return drop_unlabelled_total(
        find_table(found, header_row) if isinstance(found, Cells) else found, decimal
    )


def read_codes(source: Source, **options: Any) -> dict[str, str]:
    """Each series' code in FRED-MD's row of transforms, for a model's `transform`."""
    return known_codes(open_table(source, **options).transforms)


def _chosen(frame: pd.DataFrame, columns: Name | Sequence[Name] | None) -> pd.DataFrame:
    return frame if columns is None else frame[_find_names(columns, list(frame.columns))]


def _find_names(wanted: Name | Sequence[Name] | None, names: list[str]) -> list[str]:
    if wanted is None:
        return []
    return list(
        dict.fromkeys(find_name(w, names) for w in ([wanted] if isinstance(wanted, Name) else wanted))
    )


def _series(
    cells: Sheet, index: pd.Index, others: list[str], asked: list[str], decimal: str | None
) -> pd.DataFrame:
    if isinstance(index, pd.RangeIndex) and cells.rows[-1] - cells.rows[0] >= len(cells.rows):
        note("Skipped empty rows between the data. To count one as missing values, write NA in it.")
    kept = read_series(cells, asked or [name for name in others if not is_bookkeeping(cells, name)], decimal)
    left = [name for name in asked or others if name not in kept and not _is_padding(cells, name)]
    if asked and left:
        raise InputError(f"Column {left[0]!r} holds no numbers, so it cannot be a series.")
    require(
        kept, f"No column holds a series of numbers. The columns are {listing(map(repr, cells.columns))}."
    )
    if left:
        note(f"Left out {listing(map(repr, left))}: text, empty, or only dating or numbering the rows.")
    frame = pd.DataFrame(np.array(list(kept.values())).T, index, list(kept), copy=False)
    if not index.is_unique and (frame := in_local_zone(frame)) is None:
        raise repeated_time(cells, index, others)
    if not frame.index.is_monotonic_increasing:
        note("The rows of the file were not in time order, and have been sorted.")
        return frame.sort_index()
    return frame


def _is_padding(cells: Sheet, name: str) -> bool:
    """Whether a column has neither name nor content, as after a trailing separator."""
    return bool(re.fullmatch(r"column\d+", name) and matches(trimmed(cells.columns[name]), "").all())


def _observations(
    cells: Sheet, index: pd.Index, others: list[str], asked: list[str], decimal: str | None
) -> pd.DataFrame:
    found = read_numbers(cells, [name for name in asked or others if not _is_padding(cells, name)], decimal)
    for name, values in found.items():
        if values is None:
            text = trimmed(cells.columns[name])
            unknown = matches(text, PLAINLY_MISSING) & ~matches(text, "none")  # "none" is a usual level
            found[name] = pd.Categorical(pd.Series(np.asarray(text)).mask(unknown))
    frame = pd.DataFrame(found, index)
    # R and pandas write their row labels under an empty name.
    labels = [name for name in frame.columns[:1] if re.fullmatch("column1|Unnamed: 0|rownames", name)]
    if labels and "column2" not in frame and frame[labels[0]].is_unique and isinstance(index, pd.RangeIndex):
        return frame.drop(columns=labels).set_axis(trimmed(cells.columns[labels[0]]).to_pylist())
    return frame


def _between(frame: pd.DataFrame, start: str | int | None, end: str | int | None) -> pd.DataFrame:
    if start is None and end is None:
        return frame
    require(
        not isinstance(frame.index, pd.RangeIndex), "The file has no time column for start and end to use."
    )
    convert = float if frame.index.dtype.kind in "fiu" else str
    span = f"The file runs from {frame.index.min()} to {frame.index.max()}."
    try:
        first, last = (None if bound is None else convert(bound) for bound in (start, end))
        kept = frame.sort_index(kind="stable").loc[first:last]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read start {start!r} and end {end!r} as times. {span}") from error
    require(len(kept), f"No rows lie between start {start!r} and end {end!r}. {span}")
    return kept
