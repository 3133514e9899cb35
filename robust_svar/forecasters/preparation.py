"""From a user's series to the complete, standardised channels that windows are cut from, and back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import standardise as standardise_columns
from robust_svar._base.stored import stored
from robust_svar.cleaning import Cleaning, Repair, clean_panel
from robust_svar.cleaning.windows import WindowFilter
from robust_svar.errors import InputError, require
from robust_svar.forecasters.covariates import covariate_effects
from robust_svar.forecasters.gaps import GapFiller, fit_filler
from robust_svar.forecasters.windows.cutting import Windows, WindowSplit, cut_windows
from robust_svar.progress import track
from robust_svar.series import Panel, as_panel, future_index, show_time
from robust_svar.series.spacing import is_time

HELD_OUT_SHARE = 0.2
SPARE_WINDOWS = 10  # the fewest that can be shared out between training and validation


@stored("channel units")
@dataclass(frozen=True, eq=False)
class ChannelUnits:
    """Channel c in model units is (series - exog @ effects - centre) / scale."""

    centre: Floats  # (k,)
    scale: Floats  # (k,)
    effects: Floats  # (covariates, k)

    def baseline(self, exog: Floats | None, channel: int) -> Floats:
        return self.centre[channel] + (0.0 if exog is None else exog @ self.effects[:, channel])


@stored("prepared series")
@dataclass(frozen=True, eq=False)
class PreparedSeries:
    """Prepared series. Rows before `border` train the model, and the rest are held out."""

    values: Floats  # (k, T), in model units, with no NaN
    missing: Mask  # (k, T): cells that were filled, errors included
    border: int
    refit: bool  # whether the held-out rows join a last fit

    def split(
        self, lookback: int, horizon: int, channels: slice = slice(None), weights: Floats | None = None
    ) -> WindowSplit:
        """`weights` is as in `cut_windows`. It applies to the windows that are fitted."""

        def windows(rows: slice, what: str, weights: Floats | None = None) -> Windows:
            values, missing = self.values[channels, rows], self.missing[channels, rows]
            found = cut_windows(
                values, missing, lookback, horizon, None if weights is None else weights[channels]
            )
            remedy = "Shorten lookback or horizon, or drop the series that are mostly missing."
            require(found.runs, f"The gaps leave no usable window in the {what} rows. {remedy}")
            return found

        training = windows(slice(self.border), "training", weights)
        if self.border == self.values.shape[1]:
            return WindowSplit(training, None, None)
        held_out = windows(slice(self.border - lookback, None), "validation")
        return WindowSplit(training, held_out, windows(slice(None), "given", weights) if self.refit else None)

    def each_channel_suffices(self, lookback: int, horizon: int) -> bool:
        """Whether the gaps leave every channel the windows for a fit of its own."""
        try:
            for channel in np.flatnonzero(self.missing.any(axis=1)):
                self.split(lookback, horizon, slice(channel, channel + 1))
        except InputError:
            return False
        return True


def tail_border(missing: Mask, lookback: int, horizon: int) -> int | None:
    """Where to cut (T, k) series so that a fifth of the windows is held out; None if they are too short."""
    observed = np.flatnonzero(~missing.all(axis=1))
    spare = observed[-1] + 1 - observed[0] - lookback - 2 * horizon + 2
    if spare < SPARE_WINDOWS:
        return None
    # Counting observed rows keeps a long gap from swallowing the held-out part.
    held_out = min(horizon - 1 + int(np.ceil(HELD_OUT_SHARE * spare)), len(observed) // 2)
    return int(max(observed[-held_out], observed[0] + lookback + horizon))


def join(series: Panel, validation: object) -> Panel:
    """The series followed by its validation rows. Dates skipped between the two become a gap."""
    later = as_panel(validation, name="validation", columns=series.columns)
    values = np.vstack([series.values, later.values])
    source = np.concatenate([series.source_rows, later.source_rows + later.given * series.given.sum()])
    if not (is_time(series.index) and is_time(later.index)):
        index = series.index.append(later.index)
        if is_time(series.index) or not index.is_unique:
            index = series.index.append(future_index(series.index, len(later.index)))
        return replace(series, values=values, index=index, source_rows=source)
    try:
        follows = later.index[0] > series.index[-1]
    except TypeError as error:
        raise InputError(f"validation is dated differently from the series: {error}.") from error
    require(
        follows,
        f"validation must follow the series, but starts at {show_time(later.index[0])} and the series ends "
        f"at {show_time(series.index[-1])}. Its windows reach back into the series by themselves.",
    )
    given = source >= 0
    both = as_panel(pd.DataFrame(values, series.index.append(later.index), series.columns)[given])
    return replace(both, source_rows=np.where(both.given, source[given][both.source_rows], -1))


def check_varies(panel: Panel, known: int) -> None:
    for name, channel in zip(panel.columns, panel.values[:known].T, strict=True):
        seen = channel[~np.isnan(channel)]
        require(len(seen), f"Series {name!r} has no values. Drop it.")
        require(np.ptp(seen), f"Series {name!r} is constant, so there is nothing to fit. Drop it.")


def standardise(panel: Panel, exog: Panel | None, known: int) -> tuple[Floats, ChannelUnits]:
    """(k, T) channels in model units, with NaN in the gaps. Only the first `known` rows set the units."""
    values = panel.values.T.copy()
    effects: Floats = np.zeros((0, len(values)))
    if exog is not None:
        effects = covariate_effects(values[:, :known], exog.values[:known], exog.columns)
        values -= effects.T @ exog.values.T
    centre, scale = np.empty((2, len(values)))
    for c, channel in enumerate(values):
        seen = channel[:known][~np.isnan(channel[:known])]
        centre[c], scale[c] = seen.mean(), seen.std() or 1.0
        channel[:] = (channel - centre[c]) / scale[c]
    return values, ChannelUnits(centre, scale, effects)


def clean(
    panel: Panel, exog: Panel | None, known: int, rules: Cleaning
) -> tuple[Panel, Repair, WindowFilter]:
    """The series at their latest level, with errors and spikes missing. Only `known` rows are learned from."""
    covariates = panel.values[:, :0] if exog is None else exog.values
    scaling, training = standardise_columns(covariates[:known]), first_rows(panel, known)
    repair = clean_panel(
        training, np.nan_to_num(scaling.apply(covariates[:known])), rules, for_windows=True
    ).repair
    live, values = WindowFilter(repair.filter, scaling), panel.values.copy()
    if known < len(values):  # validation rows may lean on training rows, but not the reverse
        values[known:][live.set_aside(panel.values[None], covariates[None])[0, known:]] = np.nan
    values[:known] = np.where(repair.set_aside | np.isnan(training.values), np.nan, repair.modelled)
    return replace(panel, values=values), repair, live


def first_rows(panel: Panel, rows: int) -> Panel:
    return replace(
        panel, values=panel.values[:rows], index=panel.index[:rows], source_rows=panel.source_rows[:rows]
    )


def fill(values: Floats, known: int) -> list[GapFiller | None]:
    """Fill the channels in place, and return the filler of each that had gaps."""
    fillers = []
    for channel in track(values, "Preparing series"):
        filler = fit_filler(channel[:known]) if np.isnan(channel).any() else None
        fillers.append(filler)
        if filler is not None:
            if known < len(channel):
                channel[known:] = filler(channel[None])[0, known:]
            channel[:known] = filler(channel[None, :known])[0]
    return fillers
