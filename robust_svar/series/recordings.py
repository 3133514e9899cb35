"""Several recordings of one system, such as trials, subjects or trips, stacked into one panel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from robust_svar.errors import InputError, require
from robust_svar.series.exog import align_exog
from robust_svar.series.panel import Panel, as_panel
from robust_svar.series.spacing import is_time

_LIKE_STEPS = 1.2  # the ratio of two recordings' time steps, which allows for months of unlike length


def is_recordings(data: Any) -> bool:
    """Whether this is a list of tables, or an array of recordings by rows by series. A list of rows is not."""
    if isinstance(data, list | tuple):
        return bool(data) and all(len(getattr(each, "shape", ())) == 2 for each in data)
    return isinstance(data, np.ndarray) and data.ndim == 3


def as_recordings(series: Any, exog: Any) -> tuple[Panel, Panel]:
    """The series and the exogenous values, from one table or several. One dated `exog` may serve them all."""
    if not is_recordings(series):
        panel = as_panel(series)
        return panel, _outside(exog, panel, None)
    require(len(series), "There are no recordings in data.")
    given = exog if is_recordings(exog) or isinstance(exog, list | tuple) else [exog] * len(series)
    require(
        len(given) == len(series), f"There are {len(series)} recordings, but exog has {len(given)} tables."
    )
    panels: list[Panel] = []
    outside: list[Panel] = []
    for at, (table, inputs) in enumerate(zip(series, given, strict=True)):
        with naming_recording(at):
            panels.append(_like(as_panel(table), panels[0]) if panels else as_panel(table))
            outside.append(_outside(inputs, panels[-1], outside[0].columns if outside else None))
    return stack(panels), stack(outside)


def stack(panels: list[Panel]) -> Panel:
    """One under the other. Times may repeat or go back at a border."""
    firsts = np.cumsum([0, *(each.source_rows.max() + 1 for each in panels[:-1])])
    rows = [
        np.where(each.given, each.source_rows + first, -1) for each, first in zip(panels, firsts, strict=True)
    ]
    return replace(
        panels[0],
        values=np.vstack([each.values for each in panels]),
        index=panels[0].index.append([each.index for each in panels[1:]]),
        source_rows=np.concatenate(rows),
        borders=tuple(np.cumsum([len(each.values) for each in panels[:-1]], dtype=int).tolist()),
    )


@contextmanager
def naming_recording(at: int) -> Iterator[None]:
    """Say which recording a message is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In recording {at}, counting from 0: {error}") from error


def _outside(exog: Any, panel: Panel, columns: pd.Index | None) -> Panel:
    if exog is None and (columns is None or columns.empty):
        return replace(panel, values=np.empty((len(panel.values), 0)), columns=pd.RangeIndex(0))
    return align_exog(exog, panel, columns)


def _like(panel: Panel, first: Panel) -> Panel:
    """The panel with the first recording's columns, if it can be a recording of the same system."""
    require(
        len(panel.columns) == len(first.columns),
        f"It has {len(panel.columns)} series, and the first has {len(first.columns)}.",
    )
    joined = first.index[:1].append(panel.index[:1])
    require(
        is_time(first.index) == is_time(panel.index) == is_time(joined),
        "Its rows are not labelled like the first's. Give all recordings dates of one kind, or none.",
    )
    if is_time(joined) and min(len(first.index), len(panel.index)) > 1:
        steps = sorted(_step(each.index) for each in (first, panel))
        require(
            steps[1] <= _LIKE_STEPS * steps[0],
            f"The recordings have unlike time steps, {steps[0]} and {steps[1]}. Resample them to one.",
        )
    return replace(panel, values=as_panel(panel, columns=first.columns).values, columns=first.columns)


def _step(index: pd.Index) -> Any:
    return pd.Series(index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index).diff().median()
