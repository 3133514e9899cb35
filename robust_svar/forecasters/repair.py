"""Filling gaps and removing recording errors in one channel, under an autoregression fitted to it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.stored import stored
from robust_svar.forecasters.error_search import find_errors
from robust_svar.forecasters.fill_kernels import precision_band, whiten

MAX_ORDER = 60  # reaches a day of hours, or a year of weeks
LONGEST_RUN = 6  # of consecutive errors; anything longer is taken to be real
LONGEST_GROSS_RUN = 24  # the same for values some five deviations of the series from its median
LEAST_SHOCK = 4.0  # in typical innovations
ROUNDS = 4
MOST_ROWS = 50_000  # the latest of these are plenty for so few coefficients


@stored("channel autoregression")
@dataclass(frozen=True, eq=False)
class Repairer:
    """A channel's autoregression and, if it is to be cleaned, how large its real shocks get.

    Row j of `filters` turns a value and the j before it into an innovation of typical size 1.
    """

    filters: Floats  # (order + 1, order + 1)
    shock_size: float | None = None  # an innovation larger than this is more likely an error than a shock
    end_run: int = 2  # a longer run of suspects at the very end is the start of something real

    def __call__(self, windows: Floats) -> tuple[Floats, Mask]:
        """Repair each row from that row alone. Returns the rows, and the cells judged to be errors.

        Gaps and errors are replaced by their conditional means. A row with no values becomes zeros.
        """
        missing = np.isnan(windows)
        centre = _medians(windows, missing)
        centred = np.ascontiguousarray(windows - centre)
        errors = np.zeros_like(missing) if self.shock_size is None else self._errors(centred, self.shock_size)
        free = missing | errors
        return np.where(free, self._fill(centred, free) + centre, windows), errors

    def _errors(self, centred: Floats, shock_size: float) -> Mask:
        suspects = find_errors(centred, self.filters, shock_size, True)
        errors = self._brief(suspects, centred)
        lasting = suspects & ~errors
        rows = lasting.any(axis=1)  # a lasting shift is real, but there may be spikes inside it
        spikes = find_errors(centred[rows], self.filters, shock_size, False)
        errors[rows] |= lasting[rows] & self._brief(spikes, centred[rows])
        return errors

    def _brief(self, suspects: Mask, centred: Floats) -> Mask:
        """The suspects whose run is short enough to be an error. A gap does not end a run."""
        cells = suspects | np.isnan(centred)
        lengths = _run_lengths(cells)
        run = np.repeat(np.arange(len(lengths)), lengths)
        at_end = np.nonzero(cells)[1][np.cumsum(lengths) - 1] == cells.shape[1] - 1
        counts = np.bincount(run, suspects[cells])
        gross = np.bincount(run, np.nan_to_num(np.abs(centred[cells]))) * self.filters[0, 0] > 5 * counts
        longest = np.where(at_end, self.end_run, np.where(gross, LONGEST_GROSS_RUN, LONGEST_RUN))
        cells[cells] = (counts <= longest)[run]
        return cells & suspects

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


def fit_repairer(series: Floats, clean: bool) -> Repairer:
    """Alternate between fitting the autoregression and repairing the series. Without `clean`, only fill."""
    series = series[: np.flatnonzero(~np.isnan(series))[-1] + 1][-MOST_ROWS:]
    missing, times = np.isnan(series), np.arange(len(series))
    current, errors = np.interp(times, times[~missing], series[~missing]), np.zeros_like(missing)
    # Tied values, such as dry days, would make every ordinary move look extreme.
    moving = ~missing
    moving[~missing] = np.diff(series[~missing], prepend=np.nan) != 0
    if clean:
        low, high = np.quantile(series[moving], [0.1, 0.9])
        current = current.clip(2 * low - high, 2 * high - low) if high > low else current
    repairer = _refit(current, missing, None, moving if clean else None)
    for _ in range(ROUNDS if clean else 2 * missing.any()):
        (current,), (found,) = repairer(series[None])
        settled, errors = clean and np.array_equal(found, errors), found
        repairer = _refit(current, missing, errors, moving if clean else None)
        if settled:
            break
    return repairer


def _refit(series: Floats, missing: Mask, errors: Mask | None, moving: Mask | None) -> Repairer:
    """`errors` is None before the first search. Without `moving` cells, the repairer only fills."""
    observed = ~missing if errors is None else ~(missing | errors)
    centred = series - np.median(series)
    filters = _burg(centred, observed)
    if moving is None or not np.any(moving & observed):
        return Repairer(filters)
    sizes = np.abs(whiten(centred[None], filters)[0][0, moving & observed])
    if errors is None:  # the largest innovations are still the errors themselves
        return Repairer(filters / max(np.quantile(sizes, 0.75) / 1.15, 0.1), LEAST_SHOCK)
    unit = max(np.quantile(sizes, 0.9) / 1.645, 0.1)
    # The cap, three deviations of the series, keeps missed errors from passing as shocks ever after.
    shock = min(np.quantile(sizes, 0.998), 3 * filters[-1, 0] / filters[0, 0]) / unit
    lengths = _run_lengths(errors[None])
    end_run = max(2, int(np.quantile(lengths, 0.75))) if len(lengths) else 2
    return Repairer(filters / unit, float(max(LEAST_SHOCK, shock)), end_run)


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


def _run_lengths(cells: Mask) -> Ints:
    edges = np.flatnonzero(np.diff(cells, axis=1, prepend=False, append=False))
    return edges[1::2] - edges[::2]
