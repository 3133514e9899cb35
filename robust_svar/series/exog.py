"""Lining up exogenous variables with the rows of a series."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Ints
from robust_svar.errors import InputError, require, without_notes
from robust_svar.series.grid import future_index
from robust_svar.series.panel import Panel, as_panel, take_rows
from robust_svar.series.spacing import find_spacing, in_zone_of, is_time, show_time, steady_clock, wall_clock
from robust_svar.series.tables import as_time_index
from robust_svar.series.tables.daylight_saving import ZONES

Names: TypeAlias = Sequence[Any] | pd.Index | None


def align_exog(exog: Any, index: Panel | pd.Index, columns: Names = None, *, steps: int = 0) -> Panel:
    """The exogenous values for each row of a series, and for `steps` rows after it.

    Where both have times, rows are matched by time and `exog` may hold more. Otherwise they are matched by
    position. Pass the series' Panel as `index`, so that an array follows any sorting of the series. Dates
    that both skip are NaN.
    """
    source = index.source_rows if isinstance(index, Panel) else np.arange(len(index))
    past = index.index if isinstance(index, Panel) else as_time_index(index)
    count = np.count_nonzero(source >= 0)
    need = f"{count + steps:,} rows" + (f": {count:,} of history and {steps:,} ahead" if steps else "")
    table = _read(exog, columns, need)
    wanted = past.append(_dates_ahead(table, past, steps)) if steps else past
    return _pick(table, wanted, np.concatenate([source, count + np.arange(steps)]), need)


def future_exog(exog: Any, index: pd.Index, steps: int, columns: Names = None) -> Panel:
    """The exogenous values for the `steps` rows after `index`. The result's index dates the forecast."""
    need = f"{steps:,} rows, one for each step of the forecast"
    table = _read(exog, columns, need)
    picked = _pick(table, _dates_ahead(table, as_time_index(index), steps), np.arange(steps), need)
    picked.require_complete(f"The forecast needs {need}.", "exog")
    return picked


def _read(exog: Any, columns: Names, need: str) -> Panel:
    require(exog is not None, f"The model has exogenous variables, so it needs exog with {need}.")
    with without_notes():  # the series' own notes say the same
        return as_panel(exog, name="exog", columns=columns)


def _dates_ahead(table: Panel, past: pd.Index, steps: int) -> pd.Index:
    """On trading days or uneven times, the dates in exog know the holidays better than any rule."""
    ahead = future_index(past, steps)
    if is_time(past) and _same_kind(table.index, past) and not ahead.isin(table.index).all():
        spacing, later = find_spacing(past), table.index[table.given & (table.index > past[-1])]
        # Daily rows that are stamped in UTC change their hour, and even their weekday, with the clocks.
        drifts = any(not in_zone_of(each, steady_clock(each)).equals(each) for each in (past, table.index))
        if spacing.weekdays is not None:
            days = past[-1] + (later - past[-1]).round("D") if drifts else later
            later = later[days.day_of_week.isin(spacing.weekdays)]
        if (drifts or spacing.has_closures or not spacing.regular) and len(later) >= steps:
            return later[:steps]
    return ahead


def _same_kind(one: pd.Index, other: pd.Index) -> bool:
    if isinstance(one, pd.DatetimeIndex) and isinstance(other, pd.DatetimeIndex):
        return (one.tz is None) == (other.tz is None)
    return bool(one.dtype == other.dtype)


def look_up(wanted: pd.Index, index: pd.Index) -> Ints:
    """The position in `index` of each label, or -1. A period matches the one date that lies in it."""
    for periods, dates in ((wanted, index), (index, wanted)):
        if isinstance(periods, pd.PeriodIndex) and isinstance(dates, pd.DatetimeIndex):
            converted = wall_clock(dates).to_period(periods.freq)
            require(
                converted.is_unique, "The series and exog have different frequencies. Resample one of them."
            )
            wanted, index = (periods, converted) if periods is wanted else (converted, periods)
    # Local times gain a zone where they span a clock change, which only one of the two tables may do.
    if isinstance(wanted, pd.DatetimeIndex) and isinstance(index, pd.DatetimeIndex):
        if str(wanted.tz) in ZONES and index.tz is None:
            wanted = wall_clock(wanted)
        elif str(index.tz) in ZONES:
            wanted = in_zone_of(index, wanted)
    return np.asarray(index.get_indexer(wanted))


def _pick(table: Panel, wanted: pd.Index, source: Ints, need: str) -> Panel:
    """Rows of `table` for the labels `wanted`, whose positions in the user's series are `source`."""
    given = np.flatnonzero(table.given)
    by_time = is_time(wanted) and is_time(table.index)
    if not by_time and len(given) == np.count_nonzero(source >= 0):
        rows = np.where(source < 0, -1, given[source])
    elif by_time or (table.labelled and table.index.is_unique and wanted.isin(table.index).all()):
        rows = look_up(wanted, table.index)
        absent = (rows < 0) & (source >= 0)
        if absent.any():
            raise InputError(
                f"exog has no row for {show_time(wanted[absent][0])}. It needs {need}, from "
                f"{show_time(wanted[0])} to {show_time(wanted[-1])}."
            )
    else:
        raise InputError(f"exog has {len(given):,} rows, but needs {need}.")
    return Panel(take_rows(table.values, rows), wanted, table.columns, table.labelled, rows)
