"""Filling gaps and removing recording errors in one channel, under an autoregression fitted to it.

The kernels are imported where they are used, so that complete data never load numba.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from robust_svar.arrays import Floats, Mask

MAX_ORDER = 60  # reaches a day of hours, or a year of weeks
LIMIT = 5.0  # an error's score exceeds this many typical innovations
ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Repairer:
    """A channel's autoregression, and how large its ordinary innovations are."""

    filters: Floats  # (order + 1, order + 1); row j gives unit-variance innovations from j earlier values
    limit: float = np.inf  # the score above which a run of cells is an error
    end_limit: float = np.inf  # the same for the last cells, where only size tells an error from a shock

    def __call__(self, windows: Floats) -> tuple[Floats, Mask]:
        """Repair each row from that row alone. Returns the rows, and the cells judged to be errors.

        Gaps and errors are replaced by their conditional means. A row with no values becomes zeros.
        """
        missing = np.isnan(windows)
        centre = _medians(windows, missing)
        given = np.where(missing, 0.0, windows - centre)
        errors = self._find_errors(given, missing) if self.limit < np.inf else np.zeros_like(missing)
        free = missing | errors
        return np.where(free, self._fill(given, free)[0] + centre, windows), errors

    def _find_errors(self, given: Floats, missing: Mask) -> Mask:
        """Flag the strongest runs, refill, and repeat; then release the cells that no longer stand out."""
        from robust_svar.forecasters import repair_kernels as kernels

        free, limits, active = missing.copy(), np.zeros(len(given)), np.arange(len(given))
        while len(active):
            innovations, pull = kernels.whiten(self._fill(given[active], free[active])[0], self.filters)
            # A window that is livelier than the training series is judged by its own standard.
            usual = np.quantile(np.abs(innovations), 0.75, axis=1) / 1.15
            limits[active] = limit = np.maximum(self.limit, LIMIT * usual)
            end_limit = limit * self.end_limit / self.limit
            runs = kernels.best_runs(innovations, pull, free[active], self.filters, limit, end_limit)
            found = kernels.leading_runs(*runs, len(self.filters) - 1)
            free[active] |= found
            active = active[found.any(axis=1)]
        filled, precision = self._fill(given, free)
        errors = free & ~missing & (np.abs(given - filled) * np.sqrt(precision) > 0.8 * limits[:, None])
        return _short_runs(errors, kernels.LONGEST_RUN)

    def _fill(self, given: Floats, free: Mask) -> tuple[Floats, Floats]:
        """The rows with free cells at their conditional means, and the precision of each such cell."""
        from robust_svar.forecasters import repair_kernels as kernels

        filled, precision = np.where(free, 0.0, given), np.zeros(given.shape)
        cells, length, order = np.flatnonzero(free), given.shape[1], len(self.filters) - 1
        if len(cells):
            depth = np.max(np.searchsorted(cells, cells + order, "right") - np.arange(len(cells)))
            band = kernels.precision_band(self.filters, length, *np.divmod(cells, length), depth)
            band[0] *= 1 + 1e-12  # a long gap in a very smooth series is nearly singular
            factor = linalg.cholesky_banded(band, lower=True)
            pull = kernels.whiten(filled, self.filters)[1]
            filled[free], precision[free] = -linalg.cho_solve_banded((factor, True), pull[free]), band[0]
        return filled, precision


def fit_repairer(series: Floats, clean: bool) -> Repairer:
    """Alternate between fitting the autoregression and repairing the series. Without `clean` it only fills."""
    missing, times = np.isnan(series), np.arange(len(series))
    # Tied values, such as dry days, would make every ordinary move look extreme.
    moving = ~missing & (np.diff(series, prepend=np.nan) != 0)
    current, errors = np.interp(times, times[~missing], series[~missing]), np.zeros_like(missing)
    if clean:
        low, high = np.quantile(series[moving], [0.1, 0.9])
        current = current.clip(2 * low - high, 2 * high - low) if high > low else current
    for done in range(ROUNDS if clean else 1 + 2 * missing.any()):
        if done:
            (current,), (found,) = repairer(series[None])
            if clean and done > 1 and np.array_equal(found, errors):
                break
            errors = found
        centred = current - np.median(current)
        repairer: Repairer = Repairer(_burg(centred, ~(missing | errors)))
        if clean:
            repairer = _with_limits(repairer.filters, centred, moving & ~errors)
    return repairer


def _with_limits(filters: Floats, centred: Floats, ordinary: Mask) -> Repairer:
    from robust_svar.forecasters.repair_kernels import whiten

    sizes = np.abs(whiten(centred[None], filters)[0][0, ordinary if ordinary.any() else slice(None)])
    usual, rare = np.quantile(sizes, [0.9, 0.999])
    limit = max(LIMIT * usual / 1.645, 1e-3)
    return Repairer(filters, limit, max(limit, rare))


def _burg(centred: Floats, observed: Mask) -> Floats:
    """Burg's filters, up to the order that a penalised likelihood picks. Filled cells count for little."""
    most = min(MAX_ORDER, np.count_nonzero(observed) // 5)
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


def _short_runs(cells: Mask, longest: int) -> Mask:
    """The cells that lie in runs of at most `longest` along a row."""
    edges = np.flatnonzero(np.diff(cells, axis=1, prepend=False, append=False))
    lengths = edges[1::2] - edges[::2]
    short = cells.copy()
    short[cells] = np.repeat(lengths <= longest, lengths)
    return short
