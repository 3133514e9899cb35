"""Telling the row of names from titles above it, and from units and data below it."""

import re
from statistics import median_high

import numpy as np

from robust_svar.errors import note, require
from robust_svar.files.dates import ANY_TIME
from robust_svar.files.numbers import ANY_NUMBER, MISSING
from robust_svar.files.sheet import option

SAMPLE_COLUMNS = 40
VALUE = re.compile(f"{ANY_NUMBER}|{ANY_TIME}", re.IGNORECASE)
NO_VALUE = re.compile(MISSING, re.IGNORECASE)
FRED_ROW = re.compile(r"(transform|factors):?", re.IGNORECASE)


def count_kinds(row: list[str], columns: list[int]) -> tuple[int, int]:
    """How many of the row's cells in these columns are values, and how many are words."""
    cells = [row[column] for column in columns if column < len(row) and not NO_VALUE.fullmatch(row[column])]
    values = sum(bool(VALUE.fullmatch(cell)) for cell in cells)
    return values, len(cells) - values


def value_columns(head: list[list[str]]) -> list[int]:
    """The columns that hold mostly numbers or dates, judged by the later rows."""
    filled = [row for row in head if any(row)]
    sample = filled[len(filled) // 3 :][-15:] if len(filled) > 2 else filled[-1:]
    counts = [
        np.sum([count_kinds(row, [column]) for row in sample], axis=0)
        for column in range(min(median_high(map(len, sample)), SAMPLE_COLUMNS))
    ]
    return [column for column, (values, words) in enumerate(counts) if values > words]


def describes_columns(row: list[str], valued: list[int]) -> bool:
    """Whether a row below the header holds units or codes. One with any value in it is data."""
    return not any(row) or is_fred_row(row) or (bool(valued) and count_kinds(row, valued)[0] == 0)


def is_fred_row(row: list[str]) -> bool:
    """Whether this is the row of codes in a FRED-MD or FRED-QD file."""
    return any(FRED_ROW.fullmatch(cell) for cell in row[:1] + row[-1:])


def find_header(head: list[list[str]], valued: list[int]) -> int:
    """The position of the row of names, or -1 if the file starts with its data."""
    counts = (count_kinds(row, valued) for row in head)
    first = next((row for row, (values, words) in enumerate(counts) if values and not words), len(head))
    above = [row for row in range(first) if any(head[row]) and not re.match(r"sep=|```", head[row][0])]
    if not above:
        return first if _are_column_numbers(head, first) else _no_header()
    # Titles, group names and units leave cells empty or repeat them. Export details end with a blank row.
    needed = [column for column in valued if column > 0] or [0]
    complete = [row for row in above if len(head[row]) > needed[-1] and head[row][needed[-1]]]
    plain = [row for row in complete if not re.fullmatch("#.*|.*:", head[row][0])] or complete
    blanks = [row for row in range(plain[-1]) if not any(head[row])] if plain else []
    block = [row for row in plain if row > max(blanks, default=-1) and not is_fred_row(head[row])]
    require(
        block,
        f"No row above row {first + 1} names all of its columns. Check the separators, or give the row of "
        f"names with {option('header_row', 1)}; 0 means none.",
    )
    names = [row for row in block if row == block[0] or count_kinds(head[row], valued)[0] == 0]
    return max(names, key=lambda row: len(set(head[row]) - {""}))


def _are_column_numbers(head: list[list[str]], row: int) -> bool:
    """Whether a row of values is a header: it counts up, dates the columns, or leaves the first unnamed."""
    cells, below = head[row], [other for other in head[row + 1 : row + 20] if any(other)]
    if not cells[0] and all(other[0] and not re.fullmatch(r"-?\d*[.,]\d+", other[0]) for other in below):
        return True
    if below and _count_times(cells) > _count_times(below[0]) + 1:
        return True
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    counts_up = len(numbers) >= max(len(cells) - 1, 2) and (np.diff(numbers) == 1).all()
    return bool(counts_up and (numbers[0] <= 1 or len(numbers) > 2))


def _count_times(row: list[str]) -> int:
    return sum(bool(re.fullmatch(ANY_TIME, cell, re.IGNORECASE)) for cell in row[:SAMPLE_COLUMNS])


def _no_header() -> int:
    note("The file has no row of names, so its columns are called column1, column2 and so on.")
    return -1
