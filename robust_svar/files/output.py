"""Writing files whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats
from robust_svar._base.text import Column
from robust_svar.errors import InputError, require
from robust_svar.series import to_pandas

PathLike: TypeAlias = str | os.PathLike[str]

WORKBOOK_SHAPE = (1_048_575, 16_383)  # Excel's limits, less the header and the index
FIRST_WORKBOOK_DAY = pd.Timestamp("1900-03-01")
BLOCK_CELLS = 50_000  # turned into text at a time
TEXT = pa.large_string()


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that cannot be written or is one of the inputs. Call it before the work starts."""
    target = Path(path).expanduser()
    require(not target.is_dir(), f"Cannot write {path}: it is a folder. Give a file name.")
    require(target.parent.is_dir(), f"Cannot write {path}: there is no folder {target.parent}.")
    for source in (Path(source).expanduser() for source in inputs if source is not None):
        linked = target.exists() and source.exists() and target.samefile(source)
        require(
            not linked and target.resolve() != source.resolve(),
            f"Writing {path} would overwrite {source}, which this command also uses. Choose another name.",
        )


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` once the block has succeeded."""
    check_output(path)
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        yield target
        return
    target = target.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def write_text(text: str, path: PathLike) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_table(frame: Any, path: PathLike, *, index: bool = True) -> None:
    """Write a table atomically: as Parquet, Excel or TSV if the extension says so, and otherwise as CSV.

    A polars or pyarrow table has no index to write.
    """
    frame, index = pd.DataFrame(to_pandas(frame)), index and isinstance(frame, pd.DataFrame | pd.Series)
    require(index or frame.shape[1], f"Cannot write {path}: the table has no columns.")
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".gz", ".json"):
        raise InputError(f"Cannot write {suffix} files. Use .csv, .tsv, .xlsx or .parquet.")
    with atomic_path(path) as temporary:
        if suffix == ".parquet":
            frame.rename(columns=str).to_parquet(temporary, index=index)
        elif suffix == ".xlsx":
            _write_workbook(frame.reset_index(allow_duplicates=True) if index else frame, temporary)
        else:
            text = as_csv(frame, index=index, separator="\t" if suffix == ".tsv" else ",")
            temporary.write_text(text, encoding="utf-8")


def as_csv(frame: pd.DataFrame, *, index: bool = True, separator: str = ",") -> str:
    """CSV in which text that a spreadsheet would run, such as `=1+1`, has an apostrophe before it."""
    table = frame.reset_index(allow_duplicates=True) if index else frame
    require(table.shape[1], "The table has no columns to write.")
    is_float = (table.dtypes == np.float64).to_numpy()
    texts = {at: _text_fields(table.iloc[:, at], separator) for at in np.flatnonzero(~is_float).tolist()}
    floats, size = table.iloc[:, is_float].to_numpy(float), max(BLOCK_CELLS // len(is_float), 1000)
    pieces = [table.head(0).rename(columns=_inert).to_csv(index=False, sep=separator, lineterminator="\n")]
    for first in range(0, len(table), size):
        block = floats[first : first + size]
        numbers = _float_fields(block.ravel("F"))
        fields = [
            texts[at].slice(first, size) if at in texts else numbers.slice(before * len(block), len(block))
            for at, before in enumerate(np.cumsum(is_float) - 1)
        ]
        lines = pc.binary_join_element_wise(*fields, pa.scalar(separator, TEXT), null_handling="replace")
        pieces += "\n".join(line or '""' for line in lines.to_pylist()), "\n"
    return "".join(pieces)


def _float_fields(values: Floats) -> Column:
    """As `repr` spells them. Arrow is far quicker, and agrees on fractions of ordinary size."""
    text, size = pa.array(values, from_pandas=True).cast(TEXT), np.abs(values)
    unusual = (size < 1e-4) | (size >= 1e9) | (size == np.rint(size))
    return pc.replace_with_mask(text, unusual, pa.array(map(repr, values[unusual].tolist()), TEXT))


def _text_fields(column: pd.Series, separator: str) -> Column:
    if column.dtype.kind == "O" and not isinstance(column.dtype, pd.PeriodDtype):
        column = column.astype(object).map(_inert)
    text = pa.array(column.astype(str).mask(column.isna()), from_pandas=True).cast(TEXT)
    if column.dtype.kind != "O":
        return text
    doubled = pc.replace_substring(text, '"', '""')
    return pc.replace_substring_regex(doubled, f'(?s)^(.*[{separator}"\r\n].*)$', r'"\1"')


def _inert(cell: Any) -> Any:
    runs = (
        isinstance(cell, str)
        and re.match(r"'*\s*[=@+-]|[\t\r]", cell)
        and not re.fullmatch(r"[-+]?[\d.]*", cell)
    )
    return f"'{cell}" if runs else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    fits = len(table) <= WORKBOOK_SHAPE[0] and table.shape[1] <= WORKBOOK_SHAPE[1]
    require(fits, f"A table of shape {table.shape} does not fit in a workbook. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def stored(value: Any) -> Any:
        if pd.isna(value):
            return None
        # A workbook has no number for infinity, and no date with a zone or before March 1900. They go as text.
        if isinstance(value, int | float) and abs(value) < np.inf:
            return value
        if isinstance(value, pd.Timestamp) and value.tz is None and value >= FIRST_WORKBOOK_DAY:
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        cell.data_type = "s"  # openpyxl would store "=1+1" as a formula
        return cell

    sheet.append([stored(name) for name in table.columns])
    for row in table.astype(object).itertuples(index=False):
        sheet.append([stored(value) for value in row])
    book.save(path)
