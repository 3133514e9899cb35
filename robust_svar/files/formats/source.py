"""Opening a file of any supported format."""

import gzip
import os
import sys
import zlib
from pathlib import Path
from typing import IO, Any, TypeAlias

from robust_svar._base.limits import check_bytes
from robust_svar.errors import InputError, require
from robust_svar.files.formats.delimited import split_text
from robust_svar.files.sheet import Cells, Sheet

Source: TypeAlias = str | os.PathLike[str] | IO[Any]

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_cells(source: Source, encoding: str, sheet: str | None, decimal: str | None) -> Cells | Sheet:
    """A file's cells or, from Parquet, its table. The content tells the format: standard input has no extension."""
    content = _read(source)
    if isinstance(content, bytes) and content.startswith(WORKBOOK_SIGNATURES):
        from robust_svar.files.formats.workbook import workbook_cells

        return workbook_cells(content, sheet, decimal or ".")
    require(sheet is None, f"The file is not a workbook, so it has no sheet {sheet!r}.")
    if isinstance(content, bytes) and content.startswith(b"PAR1"):
        from robust_svar.files.formats.parquet import parquet_sheet

        return parquet_sheet(content)
    return split_text(content, encoding, decimal)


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
        check_bytes(path.stat().st_size)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return _read_stream(stream)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _read_stream(stream: Any) -> bytes | str:
    blocks, size = [stream.read(0)], 0
    while block := stream.read(1 << 28):
        size += len(block)
        check_bytes(size)
        blocks.append(block)
    return blocks[0].join(blocks[1:])
