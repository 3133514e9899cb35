"""A Parquet file, whose columns already have names and types."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from robust_svar._base.limits import check_cells
from robust_svar._base.text import Column
from robust_svar.errors import InputError, require
from robust_svar.files.sheet import Sheet, unique_names
from robust_svar.series.tables import as_time_index


def parquet_sheet(content: bytes) -> Sheet:
    """The file's columns, after those of the index that pandas stored with them."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        check_cells(file.metadata.num_rows * file.metadata.num_columns, "The table", "Split the file.")
        table = file.read()
        table.validate(full=True)
        frame = table.to_pandas(date_as_object=False)
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":
            frame = frame.reset_index(allow_duplicates=True)
        names = unique_names([_title(name) for name in frame.columns])
        typed = dict(zip(names, (column for _, column in frame.items()), strict=True))
        columns = {name: _arrow_column(column) for name, column in typed.items()}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # pandas acts on the stored description of the table, which may be damaged too
        raise InputError(f"The file is not readable Parquet: {error}") from error
    require(frame.size, "The file has no rows of data.")
    times = {name: as_time_index(column) for name, column in typed.items() if _is_time(column)}
    return Sheet(columns, np.arange(1, len(frame) + 1), times=times)


def _title(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _is_time(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)


def _arrow_column(column: pd.Series) -> Column:
    """Numbers and timestamps as they are, and all else as text. Bytes that spell no text get escapes."""
    if column.dtype.kind in "fiuM":
        return pa.array(column)
    if column.dtype == object or column.dtype.kind == "S":
        column = column.map(
            lambda cell: cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell
        )
    return pa.array(column.astype("string"), pa.string())
