"""Splitting delimited text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from robust_svar.errors import InputError, require
from robust_svar.files.layout import HEAD_ROWS, Cells
from robust_svar.files.sheet import option

SEPARATORS = ("\t", ";", "|", ",")  # the comma comes last, since it may be a decimal mark


def split_text(content: bytes, encoding: str) -> Cells:
    """The cells of a CSV or TSV file, or of columns lined up with spaces."""
    try:
        return _split(io.TextIOWrapper(io.BytesIO(content), encoding))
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


def _split(stream: io.TextIOWrapper) -> Cells:
    lines = [line.removeprefix("\ufeff") for line in islice(stream, HEAD_ROWS)]
    require(
        not any("\0" in line for line in lines),
        f"The file is not a table in this encoding. If it is text, try {option('encoding', 'utf-16')}.",
    )
    separator, width = _find_separator(lines)
    head = list(islice(_records(chain(lines, stream), separator), HEAD_ROWS))
    rest = stream.read()
    if rest and separator != " ":
        try:
            return Cells.from_rows(head, separator).extended(_even_columns(rest, separator, width))
        except pa.ArrowInvalid:
            pass  # rows of unequal length, which only the slower parser can keep and number
    return Cells.from_rows(head + list(_records(io.StringIO(rest), separator)), separator)


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(lines: list[str]) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of fields, and that number."""
    filled = [line for line in lines if line.strip() and not re.match(r"#|sep=.$", line)]

    def agreement(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _records(filled, separator) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 1))

    found = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(found, key=lambda separator: found[separator][0])
    if 3 * found[best][0] > len(filled):
        return best, found[best][1]
    count, width = agreement(" ")
    return (" ", width) if count == len(filled) else (",", 1)


def _even_columns(text: str, separator: str, width: int) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(width)]
    if f'{separator} "' in text[:10_000]:
        raise pa.ArrowInvalid("Arrow does not see a quote that follows a space.")
    table = arrow_csv.read_csv(
        pa.BufferReader(text.encode()),
        arrow_csv.ReadOptions(column_names=names, block_size=1 << 24),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return list(table.columns)
