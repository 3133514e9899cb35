"""Working out the step between the rows of a time index."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas import offsets

from robust_svar._base.arrays import Ints

DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
MOST_DRIFT = 3 * HOUR  # of a daily row's time of day: a clock change, or a market that closes early
MONTH_ANCHORS = (offsets.MonthBegin, offsets.MonthEnd, offsets.BusinessMonthEnd, offsets.BusinessMonthBegin)


@dataclass(frozen=True)
class Spacing:
    """How the rows of an index follow one another."""

    step: Any  # an integer, a Timedelta or a pandas offset
    regular: bool = True  # whether every row lies a whole number of steps after the first
    weekdays: tuple[int, ...] | None = None  # for a market or an office: the days it opens, Monday being 0
    hours: Any = None  # and the times of day, as a TimedeltaIndex

    @property
    def has_closures(self) -> bool:
        """Whether nights or weekends are skipped. Holidays then are too, so an absent date is no gap."""
        return self.weekdays is not None or self.hours is not None


def is_time(index: pd.Index) -> bool:
    """Dates, periods, durations and *named* integers are times. Unnamed integers only number the rows."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        return True
    return index.name is not None and index.dtype.kind in "iu"


def show_time(label: object) -> str:
    """A row label as it is written in messages: a date has no `00:00:00`."""
    return str(label).removesuffix(" 00:00:00")


def wall_clock(index: pd.Index) -> pd.DatetimeIndex:
    """Dates or periods as local times with no zone."""
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index.tz_localize(None)


def steady_clock(index: pd.Index) -> pd.Index:
    """The labels on which steps are counted. For dates a day or more apart, they have no zone and one time of day.

    Daylight saving moves the time of day of rows that are stamped in UTC, and of those whose own hour it skips.
    """
    if not isinstance(index, pd.DatetimeIndex):
        return index
    if index.freq is not None:
        within_day = isinstance(index.freq, offsets.Tick) and not isinstance(index.freq, offsets.Day)
        return index if index.tz is None or within_day else wall_clock(index)
    if len(index) < 2 or index[1] - index[0] < DAY - MOST_DRIFT:
        return index
    local = index if index.tz is None else wall_clock(index)
    if not (np.diff(local.to_numpy()) % np.timedelta64(1, "D")).any():
        return local
    last = local[-1]
    if index.tz is not None:
        unmoved = local[-2] + (last - local[-2]).round("D")
        last = unmoved if in_zone_of(index, pd.DatetimeIndex([unmoved]))[0] == index[-1] else last
    steady = ((local - last).round("D") + last).as_unit(index.unit)
    return steady if abs(steady - local).max() <= MOST_DRIFT and steady.is_unique else index


def in_zone_of(index: pd.Index, times: pd.Index) -> pd.Index:
    """Times of the `steady_clock` in the index's zone. One that the clocks skip becomes the next that exists."""
    if getattr(index, "tz", None) is None or times.tz is not None:
        return times
    return times.tz_localize(index.tz, np.ones(len(times), dtype=bool), "shift_forward")


def find_spacing(index: pd.Index) -> Spacing:
    """The spacing of an increasing time index, which needs two rows or a `freq`."""
    if isinstance(index, pd.DatetimeIndex):
        return _declared_spacing(index.freq) if index.freq is not None else _date_spacing(steady_clock(index))
    if isinstance(index, pd.TimedeltaIndex):
        if index.freq is not None:
            return Spacing(pd.Timedelta(index.freq.nanos))
        step, regular = _usual_step(index.asi8)
        return Spacing(pd.Timedelta(step, unit=index.unit), regular)
    if isinstance(index, pd.PeriodIndex):
        step, regular = _usual_step(index.asi8 // index.freq.n)
        daily = index.freqstr == "D" and step == 1
        return Spacing(step, regular, _open_weekdays(wall_clock(index)) if daily else None)
    if isinstance(index, pd.RangeIndex):
        return Spacing(index.step)
    return Spacing(*_usual_step(index.to_numpy(dtype=np.int64)))


def _usual_step(ticks: Ints) -> tuple[int, bool]:
    """The usual difference, and whether the ticks lie on a grid of that step."""
    differences = np.diff(ticks)
    if not len(differences):
        return 1, True
    least = int(differences.min())
    # Any whole numbers lie on some fine grid, so it counts only if neighbours on it are common.
    if least > 0 and np.mean(differences == least) >= 0.25 and not (differences % least).any():
        return least, True
    return max(int(np.quantile(differences, 0.5, method="lower")), 1), False


def _declared_spacing(freq: Any) -> Spacing:
    if isinstance(freq, offsets.BusinessDay) and freq.n == 1:
        mask = freq.calendar.weekmask if isinstance(freq, offsets.CustomBusinessDay) else [True] * 5
        return Spacing(freq, weekdays=tuple(np.flatnonzero(mask).tolist()))
    return Spacing(freq)


def _date_spacing(index: pd.DatetimeIndex) -> Spacing:
    local = wall_clock(index)
    ticks, regular = _usual_step(local.asi8)
    step = pd.Timedelta(ticks, unit=index.unit)
    if index.tz is not None and step < DAY and not regular:  # the clocks changed, but time ran on evenly
        ticks, regular = _usual_step(index.asi8)
        step = pd.Timedelta(ticks, unit=index.unit)
    if step >= 28 * DAY and (monthly := _month_spacing(local, regular and step.days % 7 == 0)):
        return monthly
    if 13 * DAY <= step <= 17 * DAY and set(local.day) == {1, 15}:
        return Spacing(offsets.SemiMonthBegin())
    if step > DAY or not regular or local[-1] - local[0] == step * (len(index) - 1):
        return Spacing(step, regular)
    return Spacing(step, True, _open_weekdays(local), _open_hours(local, step))


def _month_spacing(local: pd.DatetimeIndex, whole_weeks: bool) -> Spacing | None:
    """Months differ in length, so monthly, quarterly and yearly dates are counted in months."""
    months, regular = _usual_step((local.year * 12 + local.month).to_numpy())
    for anchor in MONTH_ANCHORS:
        if (local + anchor(0) == local).all():  # adding zero months rolls forward to the anchor
            return Spacing(anchor(months), regular)
    same_day = local.day.nunique() == 1
    if not same_day and (whole_weeks or len(set(np.diff(local.asi8))) == 1):
        return None
    return Spacing(pd.DateOffset(months=months), regular and same_day)


def _open_weekdays(local: pd.DatetimeIndex) -> tuple[int, ...] | None:
    """The days of the week that have rows, if the others are closed. A rare Saturday session is ignored."""
    days = local.normalize().unique()
    counts = np.bincount(days.day_of_week, minlength=7)
    is_open = counts > 0.2 * counts.max()
    span = (days[-1] - days[0]).days
    skips_weekend = not is_open[5:].any() and span >= len(days) + 1 and span + days[0].day_of_week >= 7
    if is_open.all() or not (skips_weekend or span >= 21):
        return None
    return (0, 1, 2, 3, 4) if skips_weekend and span < 21 else tuple(np.flatnonzero(is_open).tolist())


def _open_hours(local: pd.DatetimeIndex, step: pd.Timedelta) -> pd.TimedeltaIndex | None:
    """The times of day that have rows, if the others are skipped on each of at least three days."""
    days = local.normalize()
    hours = (local - days).unique().sort_values()
    return hours if not DAY % step and len(hours) < DAY // step and days.nunique() >= 3 else None
