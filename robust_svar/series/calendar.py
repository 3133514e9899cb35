"""The seasons of a table, found from its dates or from its values, and the calendar terms that describe them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from robust_svar._base.arrays import Floats, Ints
from robust_svar._base.stored import stored
from robust_svar.series.periods import find_periods, prewhitened
from robust_svar.series.spacing import DAY, find_spacing, wall_clock

YEAR = 365.25 * DAY
MOST_DUMMIES = 48  # a longer cycle is described by harmonics, which need fewer columns
HARMONICS = 12
LEAST_CYCLES = 1.7  # with fewer, most places in the cycle have been seen once, and nothing shows a repeat
SIGNIFICANCE = 0.05  # the prior shrinks a needless effect, so the test only spares work and words


@stored("calendar effect")
class Effect(NamedTuple):
    """One kind of calendar term. `size` is its number of places, or of harmonics for the time of year."""

    name: str
    size: int

    def terms(self, index: pd.Index, first: int = 0) -> Floats:
        """(rows, columns), each column with a mean near zero. Without dates, row 0 is at place `first`."""
        if self.name == "cycle":
            return _cycle((first + np.arange(len(index))) % self.size, self.size)
        times = wall_clock(index)
        match self.name:
            case "month" | "quarter":
                return _cycle((times.month.to_numpy() - 1) * self.size // 12, self.size)
            case "weekday":
                return _cycle(times.day_of_week.to_numpy(), 7)
            case "day of the month":
                return _cycle(np.where(times.is_month_end, 30, times.day - 1), 31)
            case "time of year":
                return _harmonics(times.day_of_year.to_numpy() / 365.25, self.size)
            case "trading days":
                return _trading_days(times)
        slot = ((times - times.normalize()) * self.size // DAY).to_numpy()
        if self.name == "time of day":
            return _cycle(slot, self.size)
        # Weekends have a day of their own shape, and Mondays a start of their own.
        day, shape = times.day_of_week.to_numpy()[:, None], _cycle(slot, self.size) + 1 / self.size
        return np.hstack([shape * (day >= 5), shape * (day == 6), shape * (day == 0), _cycle(day[:, 0], 7)])


@stored("calendar")
@dataclass(frozen=True)
class Calendar:
    """How a table repeats itself.

    Attributes:
        seasons: the lengths of its cycles in rows, shortest first.
        effects: the calendar terms for which it shows evidence.
    """

    seasons: tuple[int, ...] = ()
    effects: tuple[Effect, ...] = ()

    @property
    def needs_dates(self) -> bool:
        return any(effect.name != "cycle" for effect in self.effects)

    def terms(self, index: pd.Index, first: int = 0) -> Floats:
        """(rows, columns): the terms of every effect, side by side."""
        return np.hstack([np.empty((len(index), 0)), *(each.terms(index, first) for each in self.effects)])

    def term_effects(self, index: pd.Index) -> list[str]:
        """For each column of `terms`, the name of its effect."""
        return [each.name for each in self.effects for _ in each.terms(index[:1]).T]


def has_dates(index: pd.Index) -> bool:
    return isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)


def find_calendar(values: Floats, index: pd.Index) -> Calendar:
    """The dates propose the seasons and effects or, failing that, the values do. `values` may hold NaN."""
    surprises = prewhitened(values)
    seasons, effects = _from_dates(index) if has_dates(index) and len(index) > 2 else ((), [])
    if not seasons and not effects:
        seasons = find_periods(surprises)
        effects = [Effect("cycle", season) for season in seasons]
    kept = []
    for effect in effects:
        is_present, surprises = _tested(effect.terms(index), surprises)
        kept += [effect] * is_present
    return Calendar(seasons, tuple(kept))


def _from_dates(index: pd.Index) -> tuple[tuple[int, ...], list[Effect]]:
    times = wall_clock(index)
    step, span = (times[1:] - times[:-1]).median(), times[-1] - times[0]
    if not pd.Timedelta(0) < step < 0.7 * YEAR:
        return (), []
    a_year, a_day = round(YEAR / step), round(DAY / step)
    seasons: tuple[int, ...] = ()
    cycles = []
    if step >= 27 * DAY:
        seasons, cycles = (a_year,), [(Effect("quarter" if a_year == 4 else "month", a_year), YEAR)]
        cycles += [(Effect("trading days", 1), 2 * YEAR)] * (a_year == 12)
    elif step > 1.5 * DAY:
        cycles = [(Effect("time of year", min(8, a_year // 2)), YEAR)]
    elif find_spacing(index).regular:
        spacing = find_spacing(index)
        days = len(spacing.weekdays or range(7))
        if a_day == 1:
            seasons, cycles = (days,), [(Effect("weekday", 7), 7 * DAY)]
            cycles += [(Effect("day of the month", 31), YEAR / 4), (Effect("time of year", 3), YEAR)]
        elif span > LEAST_CYCLES * DAY:
            rows = a_day if spacing.hours is None else len(spacing.hours)
            seasons = (rows, days * rows)
            cycles = [(Effect("time of day", a_day), DAY), (Effect("time of week", a_day), 7 * DAY)]
    return seasons, [effect for effect, length in cycles if span + step >= LEAST_CYCLES * length]


def _tested(terms: Floats, surprises: Floats) -> tuple[bool, Floats]:
    """Whether the terms explain more than chance in any series or in all together, and what then remains."""
    centred = terms - terms.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    kept = values > 1e-9 * len(terms)
    basis = centred @ (vectors[:, kept] / np.sqrt(values[kept]))
    (rows, count), k = basis.shape, surprises.shape[1]
    if not 0 < count < rows - 3:
        return False, surprises
    rest = surprises - basis @ (basis.T @ surprises)
    ratios = (np.sum(surprises**2, axis=0) + 1e-12) / (np.sum(rest**2, axis=0) + 1e-12)
    statistics = (rows - count / 2 - 2) * np.log(ratios)  # the likelihood ratio, with Bartlett's correction
    p_value = min(k * chdtrc(count, statistics.max()), chdtrc(k * count, statistics.sum()))
    return (True, rest) if p_value < SIGNIFICANCE else (False, surprises)


def _cycle(place: Ints, size: int) -> Floats:
    return np.eye(size)[place] - 1 / size if size <= MOST_DUMMIES else _harmonics(place / size, HARMONICS)


def _harmonics(phase: Floats, count: int) -> Floats:
    """Higher harmonics are smaller, so that one prior variance for all favours a smooth shape."""
    orders = np.arange(1, count + 1)
    angles = 2 * np.pi * np.outer(phase, orders)
    return np.hstack([np.sin(angles), np.cos(angles)]) / np.tile(np.sqrt(orders), 2)


def _trading_days(times: pd.DatetimeIndex) -> Floats:
    """How many more weekdays a month has than five sevenths of its days."""
    month = times.to_numpy().astype("M8[M]")
    first, after = month.astype("M8[D]"), (month + 1).astype("M8[D]")
    return (np.busday_count(first, after) - 5 / 7 * (after - first).astype(float))[:, None]
