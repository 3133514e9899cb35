"""All the windows of some series, held as stretches of the series and not as a matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robust_svar._base.arrays import Floats, Mask

LEAST_OBSERVED = 0.5  # share of a window's inputs, and of its targets, relative to the usual window's


@dataclass(frozen=True, eq=False)
class Windows:
    """Every `lookback + horizon` consecutive values of each run are one window: inputs, then targets.

    `weights` has one array a run, and in it one weight a window. Only the windows' moments use them.
    """

    runs: list[Floats]
    lookback: int
    horizon: int
    weights: list[Floats] | None = None

    @property
    def width(self) -> int:
        return self.lookback + self.horizon

    def __len__(self) -> int:
        return sum(len(run) - self.width + 1 for run in self.runs)

    def pieces(self, count: int) -> Iterator[Floats]:
        """The runs, cut into overlapping pieces of at most `count` windows. Each window is in one piece."""
        for run in self.runs:
            for start in range(0, len(run) - self.width + 1, count):
                yield run[start : start + count + self.width - 1]

    def matrix(self, stride: int = 1) -> Floats:
        """(windows, width): every `stride`-th window of each run, written out."""
        return np.concatenate([sliding_window_view(run, self.width)[::stride] for run in self.runs])


class WindowSplit(NamedTuple):
    """The windows to fit, those that judge the fit, and those of the refit if there is to be one."""

    training: Windows
    held_out: Windows | None
    whole: Windows | None


def cut_windows(
    filled: Floats, missing: Mask, lookback: int, horizon: int, weights: Floats | None = None
) -> Windows:
    """The windows of (channels, T) series, whose `missing` cells have been filled in.

    A window that lies mostly in a gap is left out: it would teach the model how gaps are filled. `weights`
    has the shape of the series, and gives each window the weight of its first target.
    """
    spans = [
        (channel, first, stop)
        for channel, absent in enumerate(missing)
        for first, stop in _usable_spans(absent, lookback, horizon)
    ]
    runs = [filled[channel, first : stop + lookback + horizon - 1] for channel, first, stop in spans]
    if weights is None:
        return Windows(runs, lookback, horizon)
    return Windows(
        runs, lookback, horizon, [weights[c, first + lookback : stop + lookback] for c, first, stop in spans]
    )


def _usable_spans(absent: Mask, lookback: int, horizon: int) -> list[list[int]]:
    """The first window and the one after the last, for each run of windows with enough observed values."""
    if not absent.any():
        return [[0, len(absent) - lookback - horizon + 1]]
    seen = moving_sum(~absent, lookback)[:-horizon], moving_sum(~absent, horizon)[lookback:]
    usable = np.all(
        [count >= max(1, LEAST_OBSERVED * float(np.percentile(count, 90))) for count in seen], axis=0
    )
    return np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2).tolist()


def moving_sum(values: Floats | Mask, width: int) -> Floats:
    """The sum of every `width` consecutive values."""
    running = np.concatenate([[0.0], np.cumsum(values, dtype=float)])
    return running[width:] - running[:-width]
