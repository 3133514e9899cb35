"""What cleaning has learned: the dynamics, the ordinary noise, and how often errors and shocks occur."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.cleaning.kernels.account import (
    ERRORS,
    KINDS,
    RUN_GOES_ON,
    SHOCKS,
    WHOLE_ROW,
    Model,
)
from robust_svar.series.dynamics import Dynamics


@stored("outlier priors")
@dataclass(frozen=True, eq=False)
class Beliefs:
    """In standardised units. The dynamics' sigma is that of the noise without its shocks."""

    dynamics: Dynamics
    prices: Floats

    def model(self, longest_run: int) -> Model:
        design = self.dynamics.design
        k = design.series
        effect = np.vstack([np.eye(k), -self.dynamics.B[: design.lagged]])
        pull = effect @ np.linalg.inv(self.dynamics.sigma)
        kept = np.arange(k + 1)
        subsets = 2 * (
            gammaln(k + 1) - gammaln(kept + 1) - gammaln(k - kept + 1) + np.log(2 * k) * (kept > 0)
        )
        return Model(
            effect, pull, pull @ effect.T, self.prices, subsets, design.lags, design.start, longest_run
        )


def first_prices(suspects: float = 0.0) -> Floats:
    """Before anything is counted, given the share of cells that stand out.

    They lean toward errors. A shock taken for an error is soon exposed by the rows after it, while many errors
    taken for shocks flatten the very dynamics that would expose them.
    """
    rates = np.zeros((2, KINDS))  # five size classes a cell, whole rows a row, and runs that go on an error
    rates[SHOCKS] = [1e-3, 1e-3, 3e-4, 1e-4, 1e-4, 1e-2, 1.0]
    rates[ERRORS] = [3e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-2, 0.7]
    rates[:, :WHOLE_ROW] *= max(1.0, 200 * suspects)
    return _prices(np.minimum(rates, 1.0))


def learned_prices(tally: Floats, rows: int, series: int) -> Floats:
    """From the events counted. A size that no shock has come near is taken to be an error."""
    counts = tally.copy()  # to which prior counts are added, in the same columns
    counts[ERRORS] += [0.5, 1, 1, 1, 1, 0.5, 0.1]
    counts[SHOCKS] += [0.3, 0.02, 0.02, 0.01, 0.005, 0.05, 1]
    for size in range(1, WHOLE_ROW):
        counts[SHOCKS, size] += 0.1 * counts[SHOCKS, size - 1]
    # Most of a size class lies above its lower edge, so a high rate must not make marginal events cheap.
    rates = counts / max(rows * series, 300)
    rates[ERRORS, 0] = min(rates[ERRORS, 0], 0.012)
    rates[:, WHOLE_ROW] = counts[:, WHOLE_ROW] / max(rows, 100)
    rates[ERRORS, RUN_GOES_ON] = counts[ERRORS, RUN_GOES_ON] / (tally[ERRORS].sum() + 2)
    return _prices(np.minimum(rates, 0.8))


def _prices(rates: Floats) -> Floats:
    """-2·log(rate), plus the cost of stating an event's size, which is log-uniform within its class."""
    return -2 * np.log(rates) + [-1.2, -1.2, -1.2, -1.2, -1.2, 3.0, 2.0]
