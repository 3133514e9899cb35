"""Telling the rows of names from titles above them, and from units and data below them."""

import re
from statistics import median_high
from typing import NamedTuple

import numpy as np

from robust_svar._base.text import option
from robust_svar.errors import note, require
from robust_svar.files.layout.times_across import time_positions
from robust_svar.files.values.numbers import ANY_NUMBER, MISSING
from robust_svar.files.values.time_signs import is_time_name
from robust_svar.series.tables.dates import ANY_TIME, is_time_text

SAMPLE_COLUMNS = 40
VALUE = re.compile(f"{ANY_NUMBER}|{ANY_TIME}", re.IGNORECASE)
NO_VALUE = re.compile(MISSING, re.IGNORECASE)
FRED_ROW = re.compile(r"(transform|factors):?", re.IGNORECASE)


class Header(NamedTuple):
    """What the top of a table says. Rows count from the first that was looked at."""

    titles: list[str]  # the columns' names; empty if there are none
    rows: list[int]  # where they stand
    start: int  # the first row of data
    valued: list[int]  # some columns that hold numbers or dates


def read_header(head: list[list[str]], given: int | None, skipped: int) -> Header:
    """The header among a table's first rows. Its row may be `given`, or -1 for none. `skipped` rows lie above."""
    valued = _value_columns(head)
    row = _row_of_times(head) if given is None else given
    if row is None:
        row = _row_of_names(head, valued, skipped)
    if row < 0:
        first = _first_data(head, valued)
        return Header([], [], first if first < len(head) else 0, valued)
    if len(across := time_positions(head[row])) > len(valued) / 2:
        valued = across  # early years may be empty, so a sample of the columns would not do
    start, first = row + 1, _first_data(head, valued)
    is_dated = first < len(head) and bool(re.fullmatch(rf"[12]\d\d\d|{ANY_TIME}", head[first][0], re.I))
    while start < len(head) and _describes_columns(head[start], valued, is_dated and start < first):
        start += 1
    titles, rows = _stacked(head, row, start, valued)
    return Header(titles, rows, start, valued)


def count_kinds(row: list[str], columns: list[int]) -> tuple[int, int]:
    """How many of the row's cells in these columns are values, and how many are words."""
    cells = [row[column] for column in columns if column < len(row) and not NO_VALUE.fullmatch(row[column])]
    values = sum(bool(VALUE.fullmatch(cell)) for cell in cells)
    return values, len(cells) - values


def is_fred_row(row: list[str]) -> bool:
    """Whether this is a row of codes in a FRED-MD or FRED-QD file."""
    return any(FRED_ROW.fullmatch(cell) for cell in row[:1] + row[-1:])


def _value_columns(head: list[list[str]]) -> list[int]:
    """The columns that hold mostly numbers or dates, judged by the later rows."""
    filled = [row for row in head if any(row)]
    later = filled[1 :: len(filled) // 30 + 1] or filled
    # Titles and footnotes hold a number here and there, and rows of data hold many.
    found = [sum(bool(VALUE.fullmatch(cell)) for cell in row[:SAMPLE_COLUMNS]) for row in later]
    sample = [row for row, count in zip(later, found, strict=True) if 2 * count > max(found)][-15:] or later
    counts = [
        np.sum([count_kinds(row, [column]) for row in sample], axis=0)
        for column in range(min(median_high(map(len, sample)), SAMPLE_COLUMNS))
    ]
    return [column for column, (values, words) in enumerate(counts) if values > words]


def _first_data(head: list[list[str]], valued: list[int]) -> int:
    """The first row with values and no words where the values belong."""
    counts = (count_kinds(row, valued) for row in head)
    return next((row for row, (values, words) in enumerate(counts) if values and not words), len(head))


def _describes_columns(row: list[str], valued: list[int], above_dates: bool) -> bool:
    """Whether a row below the header holds units, codes or further names.

    One with any value in it is data, unless it has a word where the rows below have their dates.
    """
    if not any(row) or is_fred_row(row) or (above_dates and re.fullmatch(r"\D+", row[0]) and 0 in valued):
        return True
    return bool(valued) and count_kinds(row, valued)[0] == 0


def _row_of_times(head: list[list[str]]) -> int | None:
    """The first row that dates the columns, unless those columns have names above it or are dates throughout."""
    filled = [position for position, row in enumerate(head) if any(row)]
    for position in filled:
        columns = time_positions(head[position])
        below = next((head[later] for later in filled if later > position), [])
        if columns and not all(column < len(below) and is_time_text(below[column]) for column in columns):
            return position
        cells = [cell for cell in head[position] if cell]
        # A whole row of names or of data ends the search. Titles are shorter than the table.
        if len(cells) >= max(len(head[filled[len(filled) // 2]]) - 1, 2) and len(set(cells)) > len(cells) / 2:
            return None
    return None


def _row_of_names(head: list[list[str]], valued: list[int], skipped: int) -> int:
    """The position of the row that best names the columns, or -1 if the file starts with its data."""
    first = _first_data(head, valued)
    above = [row for row in range(first) if any(head[row]) and not re.match(r"sep=|```", head[row][0])]
    if not above:
        return first if _are_column_numbers(head, first) else _no_header()
    # Titles, group names and units leave cells empty or repeat them. Export details end with a blank row.
    data = head[min(first, len(head) - 1)]
    needed = [column for column in valued if column > 0] or [0]
    complete = [row for row in above if len(head[row]) > needed[-1] and head[row][needed[-1]]]
    plain = [row for row in complete if not re.fullmatch("#.*|.*:", head[row][0])] or complete
    plain = [row for row in plain if head[row][0] != "#" or len(head[row]) == len(data)]
    blanks = [row for row in range(plain[-1]) if not any(head[row])] if plain else []
    block = [row for row in plain if row > max(blanks, default=-1) and not is_fred_row(head[row])]
    if not block and all(head[row][0].startswith("#") for row in above):
        return _no_header()
    require(
        block,
        f"No row above row {skipped + first + 1} names all of its columns. Check the separators, and give "
        f"{option('decimal', ',')} if commas are decimal marks. Or do without names: {option('header_row', 0)}.",
    )
    time = next((column for column, cell in enumerate(data) if is_time_text(cell)), 0)

    def merit(row: int) -> tuple[bool, int, bool]:
        """A logger's line about itself may look like names, but it ignores the table's width and its time."""
        cells = head[row]
        return (
            not any(cells[len(data) :]),
            len(set(cells) - {""}),
            any(map(is_time_name, cells[time : time + 1])),
        )

    return max((row for row in block if row == block[0] or count_kinds(head[row], valued)[0] == 0), key=merit)


def _stacked(head: list[list[str]], row: int, start: int, valued: list[int]) -> tuple[list[str], list[int]]:
    """The names of one row, joined to those of its neighbours for as long as that tells more columns apart."""
    has_label = not any(head[row][:1]) or (start < len(head) and is_time_text(head[start][0]))
    labels = max(min(valued, default=0), int(has_label))  # the leading columns, which have one name each
    rows, titles = [row], head[row]

    def distinct(names: list[str]) -> int:
        return len(set(names[labels:]) - {""})

    for others in (range(row - 1, -1, -1), range(row + 1, start)):
        for other in others:
            if (
                distinct(titles) >= len(titles) - labels
                or not any(head[other][1:])
                or is_fred_row(head[other])
            ):
                break
            trial = _joined([head[each] for each in sorted([*rows, other])], labels, len(titles))
            if distinct(trial) > distinct(titles):
                rows, titles = sorted([*rows, other]), trial
    # Under several rows of names, pandas gives the name of the first column a row of its own.
    last = head[start - 1]
    if start - row > 1 and is_time_name(last[0]) and not any(last[1:]):
        return [last[0], *titles[1:]], [*rows, start - 1]
    return titles, rows


def _joined(levels: list[list[str]], labels: int, width: int) -> list[str]:
    """A name above the last row also covers the empty cells to its right, as a merged cell does."""
    *upper, last = [[*level, *[""] * width][:width] for level in levels]
    for level in upper:
        for column in range(labels + 1, width):
            level[column] = level[column] or (level[column - 1] if last[column] else "")
    parts = [list(filter(None, column)) for column in zip(*upper, last, strict=True)]
    return [" ".join(each[-1:] if column < labels else each) for column, each in enumerate(parts)]


def _are_column_numbers(head: list[list[str]], row: int) -> bool:
    """Whether a row of values is a header: it counts up, dates the columns, or leaves the first unnamed."""
    cells, below = head[row], [other for other in head[row + 1 : row + 20] if any(other)]
    if not cells[0] and all(other[0] and not re.fullmatch(r"-?\d*[.,]\d+", other[0]) for other in below):
        return True
    if below and _count_times(cells) > _count_times(below[0]) + 1:
        return True
    numbers = [float(cell) for cell in cells if cell.isdecimal()]
    counts_up = len(numbers) >= max(len(cells) - 1, 2) and (np.diff(numbers) == 1).all()
    return bool(counts_up and (numbers[0] <= 1 or len(numbers) > 2))


def _count_times(row: list[str]) -> int:
    return sum(map(is_time_text, row[:SAMPLE_COLUMNS]))


def _no_header() -> int:
    note("The file has no row of names, so its columns are called column1, column2 and so on.")
    return -1
