"""A file's cells under their column names, before they are understood as numbers and dates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.errors import InputError

Column = Any  # an Arrow array: text from CSV and Excel, any type from Parquet


@dataclass(frozen=True)
class Sheet:
    """Named columns of equal length."""

    columns: dict[str, Column]
    rows: Ints  # each row's number in the file, as a spreadsheet shows it
    separator: str | None = None  # of a delimited file
    transforms: dict[str, str] = field(default_factory=dict)  # FRED-MD's code for each column
    _plain: dict[str, Floats | None] = field(default_factory=dict, init=False)

    def plain_numbers(self, name: str) -> Floats | None:
        """The column as floats, if every cell is a bare number with a decimal point, or empty."""
        if name not in self._plain:
            self._plain[name] = as_floats(self.columns[name])
        return self._plain[name]

    def keep(self, rows: Mask) -> "Sheet":
        """The sheet with only the marked rows."""
        if rows.all():
            return self
        mask = pa.array(rows)
        return replace(
            self, columns={n: c.filter(mask) for n, c in self.columns.items()}, rows=self.rows[rows]
        )

    def cell(self, name: str, position: int | np.integer) -> str:
        """A cell's content and place, for messages."""
        content = self.columns[name][int(position)].as_py()
        shown = "The empty cell" if content in (None, "") else repr(str(content)[:60])
        return f"{shown} in row {self.rows[position]}, column {name!r}"


def is_text(column: Column) -> bool:
    """Whether the column holds strings."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_floats(column: Column) -> Floats | None:
    """None unless Arrow can read every cell as it stands."""
    try:
        if len(column) > 1000:
            column[:100].cast(pa.float64(), safe=False)  # a cast that fails is slow, so try a little first
        return np.asarray(column.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None


def trimmed(column: Column) -> Column:
    """Any column as text without surrounding spaces, with "" for an empty cell."""
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def matches(text: Column, pattern: str) -> Mask:
    """Which cells match a regular expression from end to end, in any letter case."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return np.asarray(found.fill_null(False))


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


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    shown = [str(item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def option(name: str, value: object) -> str:
    """An option as it is spelt on the command line and in Python, since one message serves both."""
    flag = f"--{name.replace('_', '-')}" + ("" if value is True else f" {value}")
    return f"{flag} ({name}={value!r} in Python)"
