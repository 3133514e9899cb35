"""Columns of text as Arrow holds them, and the wording that messages about tables share."""

import shlex
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Mask

Column = Any  # an Arrow array: text from CSV and Excel, any type from Parquet


def is_text(column: Column) -> bool:
    """Whether the column holds strings."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def trimmed(column: Column) -> Column:
    """Any column as text without surrounding spaces, with "" for an empty cell."""
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def matches(text: Column, pattern: str) -> Mask:
    """Which cells match a regular expression from end to end, in any letter case."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)
    return np.asarray(found.fill_null(False))


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    shown = [str(item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def option(name: str, value: object) -> str:
    """An option as it is spelt on the command line and in Python, since one message serves both."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    typed = ",".join(value) if isinstance(value, list) else str(value)
    flag = f"--{name.replace('_', '-')}" + ("" if value is True else f" {shlex.quote(typed)}")
    return f"{flag} ({name}={value!r} in Python)"
