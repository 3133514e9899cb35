"""Fills the gaps in one channel's windows, under an autoregression fitted by the method of Burg (1968)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.stored import stored
from robust_svar.forecasters.fill_kernels import precision_band, whiten

MAX_ORDER = 60  # reaches a day of hours, or a year of weeks
FEW = 0.2  # of a window's cells
ROUNDS = 2
MOST_ROWS = 50_000  # the latest of these are plenty for so few coefficients


@stored("channel autoregression")
@dataclass(frozen=True, eq=False)
class GapFiller:
    """Row j of `filters` turns a value and the j before it into an innovation of typical size 1."""

    filters: Floats  # (order + 1, order + 1)

    def __call__(self, windows: Floats, aside: Mask | bool = False) -> Floats:
        """Each row with its gaps and the cells `aside` at their means given the rest of that row alone.

        A row with no values becomes zeros.
        """
        free = np.isnan(windows) | aside
        # A median bears a few wrong cells, but not an outage.
        left_out = np.where(np.mean(free, axis=1, keepdims=True) > FEW, free, np.isnan(windows))
        centre = _medians(np.where(left_out, np.nan, windows), left_out)
        return np.where(free, self._fill(np.ascontiguousarray(windows - centre), free) + centre, windows)

    def _fill(self, centred: Floats, free: Mask) -> Floats:
        """Minimise the squared innovations over the free cells: one banded system for all rows."""
        filled = np.where(free, 0.0, centred)
        cells, length, order = np.flatnonzero(free), centred.shape[1], len(self.filters) - 1
        if len(cells):
            depth = np.max(np.searchsorted(cells, cells + order, "right") - np.arange(len(cells)))
            band = precision_band(self.filters, length, *np.divmod(cells, length), depth)
            band[0] *= 1 + 1e-12  # a long gap in a very smooth series is nearly singular
            factor = linalg.cholesky_banded(band, lower=True)
            filled[free] = -linalg.cho_solve_banded((factor, True), whiten(filled, self.filters)[1][free])
        return filled


def fit_filler(series: Floats) -> GapFiller:
    """Alternate between fitting the autoregression and filling the series."""
    series = series[: np.flatnonzero(~np.isnan(series))[-1] + 1][-MOST_ROWS:]
    known, times = ~np.isnan(series), np.arange(len(series))
    current = np.interp(times, times[known], series[known])
    for _ in range(0 if known.all() else ROUNDS):
        (current,) = GapFiller(_burg(current - np.median(current), known))(series[None])
    return GapFiller(_burg(current - np.median(current), known))


def _burg(centred: Floats, observed: Mask) -> Floats:
    """Burg's filters, up to the order that a penalised likelihood picks. Filled cells count for little."""
    most = min(MAX_ORDER, int(observed.sum()) // 5)
    filters, variances = np.zeros((most + 1, most + 1)), np.ones(most + 1)
    filters[:, 0], variances[0] = 1.0, np.mean(centred[observed] ** 2) or 1.0
    forward = backward = centred
    for order in range(1, most + 1):
        forward, backward = forward[1:], backward[:-1]
        weights = np.where(observed[order:] & observed[:-order], 1.0, 0.01)
        energy = weights @ (forward**2 + backward**2 + 1e-8 * variances[0])  # a floor for noiseless series
        reflection = -2 * (weights * forward) @ backward / energy
        forward, backward = forward + reflection * backward, backward + reflection * forward
        filters[order, : order + 1] = (
            filters[order - 1, : order + 1] + reflection * filters[order - 1, order::-1]
        )
        variances[order] = variances[order - 1] * (1 - reflection**2)
    size = 1 + np.argmin(np.count_nonzero(observed) * np.log(variances) + 4 * np.arange(most + 1))
    return filters[:size, :size] / np.sqrt(variances[:size, None])


def _medians(windows: Floats, missing: Mask) -> Floats:
    """(n, 1): each row's median, or zero if it has no values."""
    middle = np.count_nonzero(~missing, axis=1, keepdims=True) - 1
    both = np.take_along_axis(np.sort(windows, axis=1), np.hstack([middle // 2, (middle + 1) // 2]), axis=1)
    return np.nan_to_num(both.mean(axis=1, keepdims=True))
