"""A file's cells: all of them as `Cells`, and those of its table, under their names, as a `Sheet`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.text import Column, listing, matches, trimmed
from robust_svar.errors import InputError, require
from robust_svar.series.tables.long_form import Labels

HEAD_ROWS = 80  # in which the names of the columns are looked for


@dataclass(frozen=True)
class Cells:
    """Everything in a file as text, header and all."""

    columns: list[Column]
    widths: Ints  # the number of fields in each row
    separator: str | None = None  # of a delimited file

    def rows(self, first: int, count: int) -> list[list[str]]:
        """Some rows as trimmed strings, each with its own number of fields."""
        block = slice(first, first + count)
        widths = self.widths[block]
        parts = [column[block] for column in self.columns[: widths.max(initial=0)]]
        flat = [cell.strip() if cell else "" for cell in pa.chunked_array(parts, pa.string()).to_pylist()]
        return [flat[row :: len(widths)][:width] for row, width in enumerate(widths)]

    @cached_property
    def is_blank(self) -> Mask:
        """The rows that are empty, or hold only a comment."""
        first, *others = self.columns
        # Spaces and # sort before $. Comparing is much quicker than matching every row.
        rows = np.flatnonzero(
            np.asarray(pc.or_(pc.less(first, "$"), pc.starts_with(first, "`")).fill_null(True))
        )
        rows = rows[matches(trimmed(first.take(rows)), r"|#+(\s.*)?|```\w*")] if len(rows) else rows
        for column in others:
            if len(rows):
                rows = rows[matches(trimmed(column.take(rows)), "")]
        blank = np.zeros(len(first), dtype=bool)
        blank[rows] = True
        return blank


@dataclass(frozen=True)
class Sheet:
    """Named columns of equal length, before they are understood as numbers and dates."""

    columns: dict[str, Column]
    rows: Ints  # each row's number in the file, as a spreadsheet shows it
    separator: str | None = None  # of a delimited file
    transforms: dict[str, str] = field(default_factory=dict)  # FRED-MD's code for each column
    times: dict[str, pd.Index] = field(default_factory=dict)  # the columns that Parquet itself types as times
    _plain: dict[str, Floats | None] = field(default_factory=dict, init=False)

    def plain_numbers(self, name: str) -> Floats | None:
        """The column as floats, if every cell is a bare number with a decimal point, or empty."""
        if name not in self._plain:
            self._plain[name] = as_floats(self.columns[name])
        return self._plain[name]

    def labels(self, name: str) -> Labels:
        """The column as labels. Text that differs only in how its letters are encoded is one label."""
        text = trimmed(self.columns[name])
        distinct = text.unique()
        codes, names = pd.factorize(
            np.array([normalize("NFC", each) for each in distinct.to_pylist()], object)
        )
        return Labels(codes[np.asarray(pc.index_in(text, distinct))], names.tolist())

    def keep(self, rows: Mask) -> "Sheet":
        """The sheet with only the marked rows."""
        if rows.all():
            return self
        mask = pa.array(rows)
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        times = {name: index[rows] for name, index in self.times.items()}
        return replace(self, columns=columns, rows=self.rows[rows], times=times)

    def cell(self, name: str, position: int | np.integer) -> str:
        """A cell's content and place, for messages."""
        content = self.columns[name][int(position)].as_py()
        shown = "The empty cell" if content in (None, "") else repr(str(content)[:60])
        return f"{shown} in row {self.rows[position]}, column {name!r}"


def as_floats(column: Column) -> Floats | None:
    """None unless Arrow can read every cell as it stands."""
    try:
        if len(column) > 1000:
            column[:100].cast(pa.float64(), safe=False)  # a cast that fails is slow, so try a little first
        return np.asarray(column.cast(pa.float64(), safe=False))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def unique_names(titles: list[str]) -> list[str]:
    """Column names on one line each. A column with none is called by its position, as in `column3`."""
    names = [" ".join(title.split()) or f"column{position}" for position, title in enumerate(titles, 1)]
    for name, count in Counter(names).items():
        require(count == 1, f"{count} columns are called {name!r}. Give each its own name.")
    return names


def find_name(wanted: object, names: Sequence[str]) -> str:
    """The column that an option means: by its name, in any letter case, or by its position from 1."""
    text = str(wanted).strip()
    alike = [name for name in names if name.casefold() == text.casefold()]
    if text in names or len(alike) == 1:
        return text if text in names else alike[0]
    # Among numbered series, a number that names none of them is a mistake and not a position.
    if text.isdecimal() and 1 <= int(text) <= len(names) and not any(map(str.isdecimal, names)):
        return names[int(text) - 1]
    raise InputError(f"There is no column {text!r}. The columns are {listing(map(repr, names), 30)}.")
