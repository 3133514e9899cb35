"""The calendar terms of a history. One without dates is placed in the cycle by its values."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from robust_svar._base.arrays import Floats
from robust_svar.series import Panel, future_index
from robust_svar.series.calendar import Calendar, has_dates
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.lag_design import LagDesign

_MATCHED_ROWS = 500  # the latest of a history, which is ample to tell one place in a cycle from the next


def with_calendar(
    calendar: Calendar, dynamics: Dynamics, fitted: Panel, history: Panel, exog: Floats, ahead: pd.Index
) -> Floats:
    """`exog` covers the last rows of the history and the rows `ahead`. The calendar's columns are added to it."""
    if not calendar.effects:
        return exog
    rows = len(exog) - len(ahead)
    if calendar.needs_dates and has_dates(history.index):
        return np.hstack([exog, calendar.terms(history.index[len(history.index) - rows :].append(ahead))])
    reach = len(fitted.values) + len(history.values) + len(ahead)
    terms = calendar.terms(fitted.index.append(future_index(fitted.index, reach - len(fitted.values))))
    first = _place(dynamics, terms, fitted, history)
    if first is None:  # the terms average zero, so this is the forecast for an average place in the cycle
        return np.hstack([exog, np.zeros((len(exog), terms.shape[1]))])
    return np.hstack([exog, terms[first + len(history.values) - rows :][: len(exog)]])


def _place(dynamics: Dynamics, terms: Floats, fitted: Panel, history: Panel) -> int | None:
    """The row of the fitted data whose place in the calendar the history's first row has."""
    values, design = history.values, dynamics.design
    opening = values[: min(len(values), design.start)]
    for row in (
        np.flatnonzero((fitted.values == values[0]).all(axis=1))[:100] if history is not fitted else [0]
    ):
        if np.array_equal(fitted.values[row : row + len(opening)], opening, equal_nan=True):
            return int(row)
    skipped = max(len(values) - _MATCHED_ROWS - design.start, 0)
    if len(values) <= design.start:
        return None
    lags = Dynamics(
        LagDesign(design.series, design.lags, intercept=False), dynamics.B[: design.lagged], dynamics.sigma
    )
    tail, deviations = values[skipped:], np.sqrt(dynamics.sigma.diagonal())
    rest = (tail - lags.predict(tail, tail[:, :0]) - dynamics.intercept) / deviations
    pattern = (
        terms @ dynamics.B[design.lagged + len(design.exog_terms) :][: design.calendar_terms] / deviations
    )
    known, reach = ~np.isnan(rest), 2 * np.abs(pattern).max(axis=0) + 3
    # The squared distance to the pattern at every offset, but for a constant. An error counts as a large value.
    rest, pattern = (
        np.clip(np.where(known, rest, 0), -reach, reach),
        pattern[skipped:][: len(fitted.values) + len(tail)],
    )
    misfit = fftconvolve(pattern**2, known[::-1] * 1.0, "valid", axes=0) - 2 * fftconvolve(
        pattern, rest[::-1], "valid", axes=0
    )
    return int(misfit.sum(axis=1).argmin())
