"""Numbered weeks as dates. Calendars disagree on which years have a week 53."""

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Ints
from robust_svar.errors import note

_MONDAY, _SUNDAY = 0, 6


def week_starts(year: Ints, week: Ints) -> pd.DatetimeIndex:
    """The first day of each week, in the calendar that leaves the fewest weeks out. NaT beyond week 54.

    Week 1 is the one with 4 January in it. ISO weeks start on Monday, and the US CDC's on Sunday.
    """
    iso, cdc = (_in_calendar(year, week, first_day) for first_day in (_MONDAY, _SUNDAY))
    valid = [days for days in (iso, cdc) if not days.hasnans]
    if not valid:
        return iso if week.max() > 54 else _counted(year, week)
    best = min(valid, key=lambda days: days.max() - days.min())
    if best is cdc:
        note("The weeks are not ISO weeks. They were read as the US CDC's, which start on Sunday.")
    return best


def _week_one(year: Ints, first_day: int) -> np.ndarray:
    fourth = (year - 1970).astype("M8[Y]").astype("M8[D]") + 3
    weekday = (fourth.astype(int) + 3) % 7  # 1970 began on a Thursday
    return fourth - (weekday - first_day) % 7


def _in_calendar(year: Ints, week: Ints, first_day: int) -> pd.DatetimeIndex:
    days = _week_one(year, first_day) + 7 * (week - 1)
    return pd.DatetimeIndex(days.astype("M8[us]")).where(
        (week >= 1) & (days < _week_one(year + 1, first_day))
    )


def _counted(year: Ints, week: Ints) -> pd.DatetimeIndex:
    """Each year has the weeks that the table gives it, and at least 1 to 52. The last week keeps its ISO date."""
    note("The weeks follow no known calendar. They were counted in a row, so their dates are approximate.")
    by_year = pd.Series(week).groupby(year).agg(["min", "max"]).reindex(range(year.min(), year.max() + 1))
    first, last = by_year["min"].fillna(1).clip(upper=1), by_year["max"].fillna(52).clip(lower=52)
    ends = (last - first + 1).cumsum() - last
    count = ends.to_numpy(int)[year - year.min()] + week
    latest = count.argmax()
    anchor = _week_one(year, _MONDAY)[latest] + 7 * (week[latest] - 1)
    return pd.DatetimeIndex((anchor + 7 * (count - count[latest])).astype("M8[us]"))
