"""Opening a file of any supported format."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from robust_svar._base.limits import check_cells
from robust_svar.errors import InputError, note, require
from robust_svar.files.delimited import split_text
from robust_svar.files.layout import Cells, find_table, unique_names
from robust_svar.files.sheet import Sheet, listing, option

Source: TypeAlias = str | os.PathLike[str] | IO[Any]

MAX_BYTES = 2_000_000_000  # once unpacked; Arrow addresses a column's text with 32 bits
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_sheet(
    source: Source, encoding: str, sheet: str | None, header_row: int | None, decimal: str | None
) -> Sheet:
    """Read a file's cells. The format is told by the content, since standard input has no extension."""
    content = _read(source)
    if isinstance(content, str):
        content, encoding = content.encode(), "utf-8"
    if content.startswith(WORKBOOK_SIGNATURES):
        return find_table(_workbook_cells(content, sheet, decimal or "."), header_row)
    require(sheet is None, f"The file is not a workbook, so it has no sheet {sheet!r}.")
    if content.startswith(b"PAR1"):
        return _parquet_sheet(content)
    return find_table(split_text(content, encoding, decimal), header_row)


def _check_size(size: int) -> None:
    require(size <= MAX_BYTES, f"The file is larger than the limit of {MAX_BYTES:,} bytes. Split it.")


def _read(source: Source) -> bytes | str:
    if isinstance(source, str) and source == "-":
        source = sys.stdin.buffer
    if hasattr(source, "read"):
        return _read_stream(source)
    require(
        isinstance(source, str | os.PathLike), f"Give a path or an open file, not a {type(source).__name__}."
    )
    path = Path(source).expanduser()
    try:
        _check_size(path.stat().st_size)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return _read_stream(stream)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _read_stream(stream: Any) -> bytes | str:
    blocks, size = [stream.read(0)], 0
    while block := stream.read(1 << 28):
        size += len(block)
        _check_size(size)
        blocks.append(block)
    return blocks[0].join(blocks[1:])


def _workbook_cells(content: bytes, sheet: str | None, decimal: str) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        require(
            sheet in (None, *names),
            f"There is no sheet {sheet!r}. The sheets are {listing(map(repr, names))}.",
        )
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in names if sheet in (None, name)
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"The file is not a readable workbook: {error}.") from error
    # A cover sheet or a page of notes often comes first.
    chosen = max(sheets, key=lambda candidate: candidate.height * candidate.width)
    others = [repr(other.name) for other in sheets if other is not chosen and other.height]
    if others:
        note(
            f"Read the largest sheet, {chosen.name!r}, not {listing(others)}. See {option('sheet', 'NAME')}."
        )
    check_cells(chosen.height * chosen.width, "The sheet", "Delete stray cells far from the table.")
    rows = chosen.to_python(skip_empty_area=False) if chosen.height else []
    return Cells.from_rows([[_cell_text(cell, decimal) for cell in row] for row in rows])


def _cell_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime) and cell.microsecond:  # times are held as fractions of a day, so they drift
        cell += timedelta(microseconds=round(cell.microsecond, -4) - cell.microsecond)
    return str(cell)


def _parquet_sheet(content: bytes) -> Sheet:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        check_cells(file.metadata.num_rows * file.metadata.num_columns, "The table", "Split the file.")
        frame = file.read().to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file is not readable Parquet: {error}") from error
    require(len(frame), "The file has no rows of data.")
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    names = unique_names([str(name) for name in frame.columns])
    columns = [_arrow_column(column) for _, column in frame.items()]
    return Sheet(dict(zip(names, columns, strict=True)), np.arange(1, len(frame) + 1))


def _arrow_column(column: pd.Series) -> Any:
    if column.dtype.kind in "fiuM":
        return pa.array(column)
    return pa.array(column.astype("string"), pa.string())
