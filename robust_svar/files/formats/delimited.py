"""Splitting delimited text into cells, with Arrow's CSV parser."""

import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from robust_svar._base.limits import check_cells
from robust_svar._base.text import option
from robust_svar.errors import InputError, require
from robust_svar.files.sheet import HEAD_ROWS, Cells

SEPARATORS = ("\t", ";", "|", ",")  # the comma comes last, since it may be a decimal mark
_QUOTED = r'"[^"]*"'
_GUARDED = r"'('*\s*[=@+-])"  # the apostrophe that keeps a spreadsheet from running text such as =1+1
_OPEN_QUOTE = "The file is not readable CSV. Look for a quote that is not closed."


def split_text(content: bytes | str, encoding: str, decimal: str | None) -> Cells:
    """The cells of a CSV or TSV file, or of columns lined up with spaces."""
    text = (content if isinstance(content, str) else _decoded(content, encoding)).removeprefix("\ufeff")
    require(
        "\0" not in text[:10_000],
        f"The file is not a table in this encoding. If it is text, try {option('encoding', 'utf-16')}.",
    )
    filled = (line[0] for line in re.finditer(r"[^\r\n]+", text) if not re.match(r"\s*$|#|sep=.$", line[0]))
    lines = list(islice(filled, HEAD_ROWS))
    require(lines, "The file is empty.")
    separator, width = _find_separator(lines, decimal)
    if separator == " " or ('"' in text and f'{separator} "' in text) or f'{separator}  "' in "".join(lines):
        text = _unpadded(text, separator)
    table, widths = _parse_uneven(text, separator, width)
    columns = table.columns
    if any((column[-1].as_py() or "").endswith(("\n", "\r")) for column in columns[: widths[-1]][-1:]):
        require(text.count('"') % 2 == 0, _OPEN_QUOTE)  # which has swallowed the rest of the file
    if "'" in text and re.search(_GUARDED, text):
        columns = [pc.replace_substring_regex(column, f"^{_GUARDED}", r"\1") for column in columns]
    return Cells(columns, widths, separator)


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding} text. Name its encoding with {option('encoding', 'NAME')}, such as "
            "cp1252, cp949 or utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"There is no text encoding called {encoding!r}.") from error


def _find_separator(lines: list[str], decimal: str | None) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of fields, and that number."""
    bare = [re.sub(_QUOTED, "q", line) for line in lines]

    def agreement(fields: list[int]) -> tuple[int, int]:
        return max(((count, width) for width, count in Counter(fields).items() if width > 1), default=(0, 1))

    marks = [mark for mark in SEPARATORS if mark != decimal or bare != lines]
    found = {mark: agreement([line.count(mark) + 1 for line in bare]) for mark in marks}
    best = max(found, key=lambda separator: found[separator][0])
    if 3 * found[best][0] > len(lines):
        return best, found[best][1]
    count, width = agreement([len(line.split()) for line in bare])
    # Two fields may be a date and its time of day, so they allow no title.
    is_lined_up = count == len(lines) or (width > 2 and count >= 0.8 * len(lines))
    return (" ", width) if is_lined_up else (";" if decimal == "," else ",", 1)


def _unpadded(text: str, separator: str) -> str:
    """Without the spaces that start a field, which Arrow would keep, and would see no quote behind."""
    ends = r"| +(?=[\r\n]|\Z)" if separator == " " else ""
    return re.sub(rf"({_QUOTED}){ends}|(?<![^\r\n{separator}]) +", r"\1", text)


def _parse_uneven(text: str, separator: str, width: int) -> tuple[pa.Table, np.ndarray]:
    """Every row, and its number of fields. Arrow takes one width, so the other rows are padded and read after."""
    uneven: list[Any] = []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    table = _parse(text, separator, width, set_aside)
    widths = np.full(len(table) + len(uneven), width)
    if not uneven:
        return table, widths
    places = np.array([row.number - 1 for row in uneven])
    widths[places] = [row.actual_columns for row in uneven]
    most = int(widths.max())
    check_cells(len(widths) * most, "The table", f"Look at row {widths.argmax() + 1}, with {most:,} fields.")
    padded = "".join(f"{row.text}{separator * (most - row.actual_columns)}\n" for row in uneven)
    rest = _parse(padded, separator, most, None)
    require(len(rest) == len(uneven), _OPEN_QUOTE)
    order = np.concatenate([np.delete(np.arange(len(widths)), places), places]).argsort(kind="stable")
    return pa.concat_tables([table, rest], promote_options="default").take(order), widths


def _parse(text: str, separator: str, width: int, on_uneven: Any) -> pa.Table:
    names = [str(position) for position in range(width)]
    block = min(max(1 << 20, 10_000 * width), 1 << 30)  # small enough for the cache, with many rows in each
    try:
        return csv.read_csv(
            pa.BufferReader(text.encode(errors="replace")),
            # With threads, Arrow does not number the uneven rows.
            csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(_OPEN_QUOTE) from error
