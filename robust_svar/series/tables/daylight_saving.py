"""Local times with no zone, in which an hour comes twice when daylight saving ends."""

from itertools import product

import numpy as np
import pandas as pd

from robust_svar.errors import note
from robust_svar.series.spacing import HOUR, show_time

# One zone for each widespread calendar of clock changes. It stands for all that change at the same local time.
ZONES = (
    "Europe/Paris",
    "Europe/London",
    "Europe/Athens",
    "America/New_York",
    "Australia/Sydney",
    "Pacific/Auckland",
    "America/Mexico_City",
    "America/Santiago",
    "America/Sao_Paulo",
    "Africa/Cairo",
    "Asia/Jerusalem",
    "Asia/Tehran",
)


def in_local_zone(frame: pd.DataFrame) -> pd.DataFrame | None:
    """The frame in a time zone whose clock changes explain every repeated time, or None if there is none.

    Of two rows with one time, the first in the table's own direction is the earlier. The hour that the clocks skip
    in spring may have rows, if they are empty.
    """
    times = frame.index
    if not _could_change(times):
        return None
    is_later = times.duplicated("last" if times[0] > times[-1] else "first")
    repeated = times[is_later][:1]
    # Meters often name each interval by its end, and then the label that repeats is one step later.
    for lag, zone in product((pd.Timedelta(0), _step(times)), ZONES):
        if not (repeated - lag).tz_localize(zone, "NaT", "shift_forward").hasnans:
            continue
        local = (times - lag).tz_localize(zone, ~is_later, "NaT") + lag
        exists = local.notna()
        if local[exists].is_unique and frame[~exists].isna().all(axis=None):
            note(
                f"The time {show_time(repeated[0])} comes twice, as daylight saving ends. The rows were read in "
                f"order, in the time zone {zone}, whose clocks change then. If yours is another, relabel them."
            )
            return frame.set_axis(local.as_unit(times.unit))[exists]
    return None


def repeat_advice(times: pd.Index) -> str:
    """What to do about a repeated time that `in_local_zone` could not explain."""
    advice = "Keep one row for each time."
    if _could_change(times):
        advice += " If daylight saving ended then, give the times in UTC, or each with its UTC offset."
    return advice


def _could_change(times: pd.Index) -> bool:
    is_naive = isinstance(times, pd.DatetimeIndex) and times.tz is None and not times.hasnans
    return is_naive and times.nunique() > 1 and _step(times) <= HOUR


def _step(times: pd.DatetimeIndex) -> pd.Timedelta:
    return pd.Timedelta(np.diff(np.unique(times.to_numpy())).min())
