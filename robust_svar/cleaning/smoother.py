"""Repairs a sample, given dynamics. It alternates with a fit, which is its caller's job."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.cleaning.beliefs import Beliefs, first_prices, learned_prices
from robust_svar.cleaning.kernels.account import ERROR, KEPT, UNKNOWN, open_account
from robust_svar.cleaning.kernels.passes import smooth
from robust_svar.cleaning.start import Guess, typical_size
from robust_svar.cleaning.turbulence import Tails
from robust_svar.drivers import pilot_fit, shrink_covariance
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign

LONGEST_RUN = 12  # an offset that lasts longer is a change of level


class Smoother:
    """The current account of standardised series, in which missing cells and sentinels are NaN."""

    def __init__(self, observed: Floats, guess: Guess, exog: Floats) -> None:
        status = np.where(np.isnan(observed), UNKNOWN, np.where(guess.suspect, ERROR, KEPT)).astype(np.int8)
        self.account, self.exog = open_account(observed, status, guess.values), exog
        self.seasonal = guess.seasonal
        self.account.least_error[self.seasonal] = np.inf
        self.variance, self.prices = np.zeros(observed.shape), first_prices(guess.suspect.mean())
        self.lagged_uncertainty = np.zeros((0, 0))
        self.least_noise = _least_noise(observed)
        self.beliefs: Beliefs
        self.tails: Tails
        self.sweeps = 0

    @property
    def errors(self) -> Mask:
        return self.account.status == ERROR

    @property
    def is_untouched(self) -> bool:
        return bool((self.account.status == KEPT).all() and self.account.weight.min() == 1)

    def imputed(self, design: LagDesign) -> ImputedData:
        k, rows = design.series, len(self.account.status)
        known = 1 - np.bincount(np.flatnonzero(self.account.status != KEPT) % k, minlength=k) / rows
        uncertainty = None
        if len(self.lagged_uncertainty) >= design.lagged + k and self.lagged_uncertainty.any():
            places = np.r_[design.width : design.width + k, : design.lagged]
            uncertainty = np.zeros((design.width + k,) * 2)
            uncertainty[np.ix_(places, places)] = self.lagged_uncertainty[: len(places), : len(places)]
        return ImputedData(
            self.account.values, self.account.weight.copy(), uncertainty, np.maximum(known, 0.02)
        )

    def settle(self, design: LagDesign, rounds: int = 25) -> None:
        """Alternate with an unpenalised or ridge fit, which is cheap, until the flags and the fit stand still."""
        old: Floats = np.zeros((design.width, design.series))
        flags_move = True
        for count in range(rounds):
            moments, rows = self.imputed(design).moments(design, self.exog)
            pilot = pilot_fit(moments, rows, design.series, int(design.intercept))
            # Later rounds only refill the unknown cells, which long gaps need many times.
            searches = count < 3 or (count < 8 and flags_move)
            flags_move = self.sweep(design, pilot.coef, pilot.df_model, searches) > 0.02 * self.errors.sum()
            fit_moves, old = np.abs(pilot.coef - old).max() > 0.5 / np.sqrt(rows), pilot.coef
            if self.sweeps > 2 and not (flags_move or fit_moves):
                break

    def sweep(self, design: LagDesign, B: Floats, used: float, searches: bool = True, span: int = 0) -> int:
        """Revise the account under these coefficients, and return how many cells changed status."""
        account, k = self.account, design.series
        before, weights = account.status.copy(), account.weight[design.start :]
        B, innovations = self.centred(design, B)
        free = max(len(innovations) - used, 1.0)
        sigma = (innovations.T * weights @ innovations + self.innovation_uncertainty(design, B)) / free
        np.fill_diagonal(sigma, np.maximum(sigma.diagonal(), self.least_noise))
        self.beliefs = Beliefs(Dynamics(design, B, shrink_covariance(sigma, free, floor=0.05)), self.prices)
        if searches and self.sweeps >= 2:  # before that, errors that are still to be found fatten the tails
            self._weigh_tails(design, innovations)
        self.sweeps += 1
        model = self.beliefs.model(LONGEST_RUN)
        account.innovation[design.start :] = innovations
        np.matmul(account.innovation, model.cross[:k, :k], out=account.pull)
        account.weight[: design.start] = 0.0
        self.lagged_uncertainty = np.zeros(((max(span, design.lags) + 1) * k,) * 2)
        smooth(model, account, searches, self.lagged_uncertainty, self.variance)
        account.weight[: design.start] = 1.0
        self.prices = learned_prices(account.tally, *account.values.shape)
        return int(np.count_nonzero(before != account.status))

    def _weigh_tails(self, design: LagDesign, innovations: Floats) -> None:
        account, rows = self.account, slice(design.start, None)
        offsets = np.where(account.status == ERROR, account.observed - account.values, 0.0)
        self.tails = Tails.of(
            np.where(account.status[rows] == KEPT, innovations, np.nan), offsets[self.errors]
        )
        as_recorded = np.where(account.status[rows] == UNKNOWN, np.nan, innovations + offsets[rows])
        account.least_error[rows] = self.tails.least_errors(as_recorded, trailing=False)
        account.least_error[self.seasonal] = np.inf

    def centred(self, design: LagDesign, B: Floats) -> tuple[Floats, Floats]:
        """B with the intercept that centres the innovations, as a quantile fit's does not, and those innovations."""
        values, weights = self.account.values, self.account.weight[design.start :]
        innovations = values[design.start :] - design.times(values, self.exog, B)
        if not design.intercept:
            return B, innovations
        mean = weights @ innovations / weights.sum()
        return np.vstack([B[:-1], B[-1] + mean]), innovations - mean

    def innovation_uncertainty(self, design: LagDesign, B: Floats) -> Floats:
        """What the repaired cells' uncertainty adds to the innovations' cross-products."""
        effect = np.vstack([np.eye(design.series), -B[: design.lagged]])
        size = min(len(effect), len(self.lagged_uncertainty))
        return effect[:size].T @ self.lagged_uncertainty[:size, :size] @ effect[:size]


def _least_noise(observed: Floats) -> Floats:
    """A floor on each noise variance, for series that mostly stand still: their usual moves are not outliers."""
    steps = np.diff(observed, axis=0)
    still = np.count_nonzero(steps == 0, axis=0) > 0.25 * np.count_nonzero(steps == steps, axis=0)
    if not still.any():
        return np.full(len(still), 1e-10)
    size = typical_size(steps)
    return np.where(still & np.isfinite(size), (0.6 * size) ** 2, 1e-10)
