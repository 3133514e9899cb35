"""A file that holds several recordings or groups, with a column that says which each row is from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from robust_svar.errors import InputError, require
from robust_svar.files.formats.source import Source
from robust_svar.files.reader import Name, open_table, read_table
from robust_svar.files.sheet import Sheet, find_name
from robust_svar.series.recordings import naming_recording

OPENING = ("encoding", "sheet", "header_row", "decimal")  # the options of `read_table` that find the cells


def read_recordings(source: Source | Sheet, recording: Name, **options: Any) -> list[pd.DataFrame]:
    """A table for each value of the column `recording`, in order of appearance. `options` are `read_table`'s."""
    tables = []
    for at, (_, cells) in enumerate(_divided(source, recording, "recording", options)):
        with naming_recording(at):
            tables.append(read_table(cells, **options))
    return tables


def read_groups(source: Source | Sheet, by: Name, **options: Any) -> dict[str, pd.DataFrame | InputError]:
    """A table for each value of the column `by`, or the error that reading its rows gave."""
    groups: dict[str, pd.DataFrame | InputError] = {}
    for label, cells in _divided(source, by, "group", options):
        try:
            groups[label] = read_table(cells, **options)
        except InputError as error:
            groups[label] = error
    return groups


def _divided(
    source: Source | Sheet, by: Name, what: str, options: dict[str, Any]
) -> Iterator[tuple[str, Sheet]]:
    cells = open_table(source, **{name: options[name] for name in OPENING if name in options})
    name = find_name(by, list(cells.columns))
    codes, labels = cells.labels(name)
    for blank in np.flatnonzero(np.array([label in (None, "") for label in labels])[codes])[:1]:
        require(False, f"{cells.cell(name, blank)} does not say which {what} the row is from.")
    others = {each: column for each, column in cells.columns.items() if each != name}
    # One sort, so that the time does not grow with rows times groups.
    places = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for label, rows in zip(labels, places, strict=True):
        columns = {each: column.take(rows) for each, column in others.items()}
        times = {each: index[rows] for each, index in cells.times.items()}
        yield label, replace(cells, columns=columns, rows=cells.rows[rows], times=times)
