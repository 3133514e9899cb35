"""Splitting delimited text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from robust_svar.errors import InputError, require
from robust_svar.files.layout import HEAD_ROWS, Cells
from robust_svar.files.sheet import Column, option

SEPARATORS = ("\t", ";", "|", ",")  # the comma comes last, since it may be a decimal mark


def split_text(content: bytes, encoding: str, decimal: str | None) -> Cells:
    """The cells of a CSV or TSV file, or of columns lined up with spaces."""
    try:
        return _split(content, encoding, decimal)
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding} text. Name its encoding with {option('encoding', 'NAME')}, such as "
            "cp1252, cp949 or utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"There is no text encoding called {encoding!r}.") from error
    except csv.Error as error:
        raise InputError(
            f"The file is not readable CSV: {error}. Look for a quote that is not closed."
        ) from error


def _split(content: bytes, encoding: str, decimal: str | None) -> Cells:
    """Python parses the first rows, where titles may stand, and Arrow the even rows below them."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    lines = [line.removeprefix("\ufeff") for line in islice(stream, HEAD_ROWS)]
    require(
        not any("\0" in line for line in lines),
        f"The file is not a table in this encoding. If it is text, try {option('encoding', 'utf-16')}.",
    )
    separator, width = _find_separator(lines, decimal)
    records = _records(chain(lines, stream), separator)
    head = list(islice(records, HEAD_ROWS))
    # Arrow sees no quote that follows a space, and cannot keep rows of unequal length.
    if len(head) == HEAD_ROWS and separator != " " and not any(f'{separator} "' in line for line in lines):
        with suppress(pa.ArrowInvalid):
            below = _even_columns(content, encoding, records.line_num, separator, width)
            return Cells.from_rows(head, separator).extended(below)
    return Cells.from_rows(head + list(records), separator)


def _records(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(lines: list[str], decimal: str | None) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of fields, and that number."""
    filled = [line for line in lines if line.strip() and not re.match(r"#|sep=.$", line)]

    def agreement(separator: str) -> tuple[int, int]:
        widths = Counter(
            len(row)
            for row in _records([line for line in filled if separator in line], separator)
            if len(row) > 1
        )
        return max(((count, width) for width, count in widths.items()), default=(0, 1))

    quoted = any('"' in line for line in filled)
    found = {mark: agreement(mark) for mark in SEPARATORS if mark != decimal or quoted}
    best = max(found, key=lambda separator: found[separator][0])
    if 3 * found[best][0] > len(filled):
        return best, found[best][1]
    count, width = agreement(" ")
    return (" ", width) if count == len(filled) else (";" if decimal == "," else ",", 1)


def _even_columns(content: bytes, encoding: str, skip: int, separator: str, width: int) -> list[Column]:
    names = [str(position) for position in range(width)]
    block = max(1 << 20, 10_000 * width)  # small enough for the cache, with many rows in each
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, skip_rows=skip, block_size=block, encoding=encoding),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=b'"' in content, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return list(table.columns)
