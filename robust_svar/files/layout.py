"""Finding the table among titles, units, blank rows, footnotes and totals."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Ints, Mask
from robust_svar.errors import InputError, note, require
from robust_svar.files.header import (
    NO_VALUE,
    SAMPLE_COLUMNS,
    count_kinds,
    describes_columns,
    find_header,
    is_fred_row,
    value_columns,
)
from robust_svar.files.sheet import Column, Sheet, listing, matches, trimmed

HEAD_ROWS = 80  # the header must lie within these
FOOT_ROWS = 30
SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|median|min|max|합계|合计|合計)\b.*", re.I
)


@dataclass(frozen=True)
class Cells:
    """Everything in a file as text, header and all."""

    columns: list[Column]
    head: list[list[str]]  # the first rows again, as Python strings
    widths: Ints  # the number of fields in each row
    separator: str | None

    @classmethod
    def from_rows(cls, rows: list[list[str]], separator: str | None = None) -> "Cells":
        """Cells from rows of any lengths."""
        columns = [pa.array([cell or None for cell in column], pa.string()) for column in zip_longest(*rows)]
        head = [[cell.strip() for cell in row] for row in rows[:HEAD_ROWS]]
        return cls(columns, head, np.array([len(row) for row in rows]), separator)

    def extended(self, below: list[Column]) -> "Cells":
        """These cells followed by more rows, which are given as columns."""
        count = len(below[0])
        columns = [
            pa.chunked_array([top, *(rest.chunks if rest is not None else [pa.nulls(count, pa.string())])])
            for top, rest in zip_longest(self.columns, below)
        ]
        return replace(self, columns=columns, widths=np.append(self.widths, np.full(count, len(below))))


def find_table(cells: Cells, header_row: int | None) -> Sheet:
    """Name the columns, and keep the rows of data. `header_row` counts from 1; 0 means no header."""
    require(any(map(any, cells.head)), "The file is empty.")
    require(
        (header_row or 0) <= len(cells.head), f"The header must be within the first {len(cells.head)} rows."
    )
    valued = value_columns(cells.head)
    header = find_header(cells.head, valued) if header_row is None else header_row - 1
    start = header + 1
    while start < len(cells.head) and header >= 0 and describes_columns(cells.head[start], valued):
        start += 1
    titles = cells.head[header] if header >= 0 else []
    names = unique_names([title for title, _ in zip_longest(titles, cells.columns, fillvalue="")])
    codes = [row for row in cells.head[header + 1 : start] if is_fred_row(row) and "factors" not in row]
    whole = Sheet(
        {name: column[start:] for name, column in zip(names, cells.columns, strict=True)},
        np.arange(start, len(cells.widths)) + 1,
        cells.separator,
        dict(zip(names, codes[0], strict=False)) if codes else {},
    )
    is_data = ~_empty_rows(whole)
    footer = _footer_rows(whole, is_data, valued)
    is_data[footer] = False
    require(is_data.any(), "The file has no rows of data.")
    above = [row + 1 for row in range(start) if row != header and any(cells.head[row])]
    skipped = [row for row in above if cells.head[row - 1] not in codes] + whole.rows[footer].tolist()
    if skipped:
        note(f"Skipped row(s) {listing(skipped)} of the file: titles, units, totals or notes, not data.")
    sheet = whole.keep(is_data)
    _require_even(sheet, cells.widths[sheet.rows - 1], titles)
    return sheet


def unique_names(titles: list[str]) -> list[str]:
    """Column names on one line each. A column with none is called by its position, as in `column3`."""
    names = [" ".join(title.split()) or f"column{position}" for position, title in enumerate(titles, 1)]
    for name, count in Counter(names).items():
        require(count == 1, f"{count} columns are called {name!r}. Give each its own name.")
    return names


def _empty_rows(sheet: Sheet) -> Mask:
    """Rows that are blank, or hold only a comment."""
    first, *others = sheet.columns.values()
    # Spaces and # sort before $. Comparing is much quicker than matching every row.
    rows = np.flatnonzero(
        np.asarray(pc.less(first, "$").fill_null(True))
        | np.asarray(pc.starts_with(first, "`").fill_null(False))
    )
    rows = rows[matches(trimmed(first.take(rows)), r"|#\s.*|```\w*")] if len(rows) else rows
    for column in others:
        if len(rows):
            rows = rows[matches(trimmed(column.take(rows)), "")]
    empty = np.zeros(len(first), dtype=bool)
    empty[rows] = True
    return empty


def _footer_rows(sheet: Sheet, is_data: Mask, valued: list[int]) -> list[int]:
    """The positions of the totals and footnotes that end the sheet."""
    columns = list(sheet.columns.values())[:SAMPLE_COLUMNS]
    footer: list[int] = []
    for position in np.flatnonzero(is_data)[::-1][:FOOT_ROWS].tolist():
        row = [(column[position].as_py() or "").strip() for column in columns]
        label = next((cell for cell in row if cell), "")
        values, words = count_kinds(row, valued)
        # A label that also stands higher up is a category, such as a series called Total.
        is_total = SUMMARY.fullmatch(label) and not any(
            label == cell for cell in trimmed(columns[row.index(label)][:position]).unique().to_pylist()
        )
        has_words = words > 0 or not NO_VALUE.fullmatch(row[0])
        is_remark = values == 0 and has_words and len(valued) > 1 and sum(map(bool, row)) <= 2
        if not (is_total or is_remark or re.match(r"(sources?|notes?)\b|#\s", label, re.IGNORECASE)):
            break
        footer.insert(0, position)
    return footer


def _require_even(sheet: Sheet, widths: Ints, titles: list[str]) -> None:
    """Refuse a row with too few or too many fields, whose values may stand under the wrong names."""
    if widths.min() == widths.max() and len(titles) in (0, widths[0]):
        return
    named = max(
        (position for position, title in enumerate(titles, 1) if title), default=int(np.median(widths))
    )
    uneven = widths < named
    for column in list(sheet.columns.values())[max(named, len(titles)) :]:
        uneven |= ~matches(trimmed(column), "")
    if uneven.any():
        row = int(uneven.argmax())
        raise InputError(
            f"Row {sheet.rows[row]} has {widths[row]} field(s), but the table has {named} columns. Look for "
            "a missing separator, an unquoted one inside a value, or a file that was cut short."
        )
