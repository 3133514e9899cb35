"""Where a table ends: at a second table or a block of notes, and before its totals and footnotes."""

import re

import numpy as np
import pyarrow.compute as pc

from robust_svar._base.arrays import Ints, Mask
from robust_svar._base.text import matches, option, trimmed
from robust_svar.errors import note
from robust_svar.files.layout.header import NO_VALUE, VALUE, count_kinds
from robust_svar.files.sheet import Cells
from robust_svar.series.tables.dates import is_time_text

FOOT_ROWS = 30
MOST_BREAKS = 1000  # the empty rows that are looked past; a file with more is only spaced out
TITLE_ROWS = 4  # between an empty row and the names of a second table
SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|median|min|max|합계|合计|合計)\b.*", re.I
)


def data_rows(cells: Cells, names: list[str], start: int, valued: list[int]) -> tuple[Mask, list[int]]:
    """Which rows are the data of the table that starts at `start` under `names`, and which others were skipped."""
    is_data = ~cells.is_blank
    is_data[:start] = False
    skipped = []
    for first, last in _interruptions(cells, is_data, names, valued):
        if last is not None and _continues(cells, is_data, names, first, last):
            skipped += (first + np.flatnonzero(is_data[first : last + 1])).tolist()
            is_data[first : last + 1] = False
            continue
        if last is None:
            skipped += (first + np.flatnonzero(is_data[first:])).tolist()
        else:
            note(
                f"The table ends before row {first + 1}, where another begins. To read that one, use "
                f"{option('header_row', last + 1)}."
            )
        is_data[first:] = False
        break
    footer = _footer_rows(cells, is_data, valued)
    is_data[footer] = False
    return is_data, sorted(skipped + footer)


def _interruptions(
    cells: Cells, is_data: Mask, names: list[str], valued: list[int]
) -> list[tuple[int, int | None]]:
    """Where titles or notes break into the rows: the first such row, and the row of names after it, if any."""
    found: dict[int | None, int] = {}
    for row in _repeats_of(names, cells, is_data):
        first = row
        while (
            row - first < TITLE_ROWS and is_data[first - 1] and _is_title(cells.rows(first - 1, 1)[0], valued)
        ):
            first -= 1
        found[row] = first
    after_blank = np.flatnonzero(is_data[1:] & cells.is_blank[:-1]) + 1
    for first in after_blank[after_blank > is_data.argmax()][-MOST_BREAKS:].tolist():
        rows = cells.rows(first, TITLE_ROWS + 2)
        count = next((at for at, row in enumerate(rows) if count_kinds(row, valued)[0]), len(rows))
        named = [at for at, row in enumerate(rows[:count]) if count_kinds(row, valued)[1] > 1]
        if count and _is_remark(rows[0], valued) and _has_no_numbers(cells, first, valued):
            found.setdefault(None, first)
        elif named and count < len(rows) and not any(first <= row < first + count for row in found if row):
            found[first + named[0]] = first
    return sorted(((first, row) for row, first in found.items()), key=lambda pair: pair[0])


def _repeats_of(names: list[str], cells: Cells, is_data: Mask) -> list[int]:
    """The rows that are the row of names again, as on each page of a printout."""
    if not any(names) or all(VALUE.fullmatch(name) or not name for name in names):
        return []
    column = max(position for position, name in enumerate(names) if name)
    alike = np.asarray(pc.equal(cells.columns[column], names[column]).fill_null(False))
    return [
        row
        for row in np.flatnonzero(alike & is_data)[:MOST_BREAKS].tolist()
        if cells.rows(row, 1)[0] == names
    ]


def _continues(cells: Cells, is_data: Mask, names: list[str], first: int, last: int) -> bool:
    """Whether the rows under a second header go on with the table: the same names, and new times of the same kind."""
    before, after = np.flatnonzero(is_data[:first]), last + 1 + np.flatnonzero(is_data[last + 1 :])
    if cells.rows(last, 1)[0] != names:
        return False
    if not len(before) or not len(after) or before[-1] == last - 1:
        return True
    labels = trimmed(cells.columns[0].take(np.append(before, after[0])))
    earlier, later = labels[-2].as_py(), labels[-1].as_py()
    return _spelling(earlier) == _spelling(later) and pc.index(labels, later).as_py() == len(before)


def _spelling(cell: str) -> object:
    """What 2001 does not share with 200101, nor 2001-01 with 2001-01-31."""
    return max(len(cell), 4) if cell.isdecimal() else is_time_text(cell) and len(re.findall(r"\d+", cell))


def _is_title(row: list[str], valued: list[int]) -> bool:
    return not any(row[1:]) and not is_time_text(row[0]) and len(valued) > 1


def _is_remark(row: list[str], valued: list[int]) -> bool:
    values, words = count_kinds(row, valued)
    has_words = words > 0 or not NO_VALUE.fullmatch(row[0])
    return values == 0 and has_words and len(valued) > 1 and sum(map(bool, row)) <= 2


def _has_no_numbers(cells: Cells, first: int, valued: list[int]) -> bool:
    """Whether the rest of the file holds no data. Footnotes may be numbered, in the first column."""
    later = (trimmed(cells.columns[column][first:]) for column in valued if column)
    return not any(matches(text, VALUE.pattern).any() for text in later)


def _footer_rows(cells: Cells, is_data: Mask, valued: list[int]) -> list[int]:
    """The positions of the totals and footnotes that end the table."""
    positions: Ints = np.flatnonzero(is_data)
    footer: list[int] = []
    for position in positions[::-1][:FOOT_ROWS].tolist():
        row = cells.rows(position, 1)[0]
        label = next((cell for cell in row if cell), "")
        # A label that also stands higher up is a category, such as a series called Total.
        is_total = SUMMARY.fullmatch(label) and label not in (
            trimmed(cells.columns[row.index(label)][positions[0] : position]).unique().to_pylist()
        )
        if not (is_total or _is_remark(row, valued) or re.match(r"(sources?|notes?)\b|#\s", label, re.I)):
            break
        footer.insert(0, position)
    return footer
