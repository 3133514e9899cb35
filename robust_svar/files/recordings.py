"""A file that holds several recordings, one under the other, with a column that says which each row is from."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from robust_svar.errors import require
from robust_svar.files.formats.source import Source
from robust_svar.files.reader import Name, open_table, read_table
from robust_svar.files.sheet import Sheet, find_name
from robust_svar.series.recordings import naming_recording

OPENING = ("encoding", "sheet", "header_row", "decimal")  # the options of `read_table` that find the cells


def read_recordings(source: Source | Sheet, recording: Name, **options: Any) -> list[pd.DataFrame]:
    """A table for each value of the column `recording`, in order of appearance. `options` are `read_table`'s."""
    cells = open_table(source, **{name: options[name] for name in OPENING if name in options})
    name = find_name(recording, list(cells.columns))
    codes, labels = cells.labels(name)
    for blank in np.flatnonzero(np.array([label in (None, "") for label in labels])[codes])[:1]:
        require(False, f"{cells.cell(name, blank)} does not say which recording the row is from.")
    others = replace(cells, columns={each: column for each, column in cells.columns.items() if each != name})
    tables = []
    for at in range(len(labels)):
        with naming_recording(at):
            tables.append(read_table(others.keep(codes == at), **options))
    return tables
