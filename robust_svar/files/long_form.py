"""Turning a table with one row a series and time into one with a column a series."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from robust_svar._base.arrays import Floats, Ints
from robust_svar._base.limits import check_cells
from robust_svar.errors import InputError, require
from robust_svar.files.numbers import read_series
from robust_svar.files.sheet import Sheet, listing, option, trimmed
from robust_svar.series import show_time


def widen(
    sheet: Sheet, index: pd.Index, id_column: str, candidates: list[str], decimal: str | None
) -> pd.DataFrame:
    """One column for each name in `id_column`, in order of appearance, from the one numeric candidate."""
    numeric = read_series(sheet, candidates, decimal)
    require(numeric, f"There are no numbers in the remaining columns: {listing(map(repr, candidates))}.")
    require(
        len(numeric) == 1,
        f"Choose one of {listing(map(repr, numeric), 30)} by name or position: {option('value', 'NAME')}.",
    )
    series, names = _codes(sheet, id_column)
    if "" in names:
        raise InputError(
            f"{sheet.cell(id_column, int(np.argmax(series == names.index(''))))} names no series."
        )
    rows, times = index.factorize(sort=True)
    check_cells(len(times) * len(names), "The table in wide form", "Check the id and time columns.")
    cells = pd.Index(rows * len(names) + series)
    if not cells.is_unique:
        first, second = _first_repeat(cells)
        raise InputError(
            f"Series {names[series[first]]!r} has the time {show_time(index[first])} twice, in rows "
            f"{sheet.rows[first]} and {sheet.rows[second]}. Keep one of them."
        )
    wide: Floats = np.full((len(times), len(names)), np.nan)
    wide[rows, series] = numeric.popitem()[1]
    return pd.DataFrame(wide, times.rename(index.name), names, copy=False)


def require_distinct_times(sheet: Sheet, index: pd.Index, others: list[str]) -> None:
    """Refuse a repeated time, and name the column that would explain it as long form."""
    if index.is_unique:
        return
    first, second = _first_repeat(index)
    advice = "Keep one row for each time."
    rows, times = index.factorize()
    if len(index) >= 1.5 * len(times):
        counts = {name: _codes(sheet, name) for name in others[:20]}
        ids = [
            name for name, (codes, names) in counts.items() if pd.Index(rows * len(names) + codes).is_unique
        ]
        likely = min(ids, key=lambda name: len(counts[name][1]), default="NAME")
        advice = f"If the table is in long form, use {option('id', likely)} and {option('value', 'NAME')}."
    raise InputError(
        f"The time {show_time(index[first])} is repeated, in rows {sheet.rows[first]} "
        f"and {sheet.rows[second]}. {advice}"
    )


def _codes(sheet: Sheet, name: str) -> tuple[Ints, list[str]]:
    text = trimmed(sheet.columns[name])
    distinct = text.unique()
    return np.asarray(pc.index_in(text, distinct)), distinct.to_pylist()


def _first_repeat(labels: pd.Index) -> tuple[int, int]:
    second = int(labels.duplicated().argmax())
    return int(np.argmax(labels == labels[second])), second
