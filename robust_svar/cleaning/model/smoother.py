"""Fits the ordinary series and sets their outliers aside in turn, as the EM algorithm does with missing cells."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.cleaning.kernels.passes import smooth
from robust_svar.cleaning.kernels.state import ASIDE, KEPT, SUSPECT, UNKNOWN, Model, new_state
from robust_svar.cleaning.model.ordinary import Ordinary, fit_ordinary
from robust_svar.cleaning.model.priors import OutlierModel, first_costs, learned_costs
from robust_svar.cleaning.model.start import Guess, turbulence, typical_size
from robust_svar.cleaning.model.volatility import LocalScale, fit_scale, least_deviation
from robust_svar.drivers import shrink_covariance
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData, among_regressors
from robust_svar.series.lag_design import LagDesign

LONGEST_RUN = 24  # an offset that lasts longer is a change of level
_ROBUST_ROUNDS = (
    2  # until then the local scale is a running median, or a run that is still unfound would hide itself
)
_SETTLED_FLAGS = 0.03  # the share of the outliers that may still change when the search stops
_SETTLED_FILL = 0.02  # the move of the filled cells, in their standard errors, at which the rounds stop
_LEAST_EIGENVALUE = 0.01  # of the innovations' correlations, so that near twins do not convict each other


class Smoother:
    """The state of standardised series, in which unknown cells are NaN.

    Attributes:
        stages: the models so far, each with more lags than the last. A model's first rows have no equation, so
            they stay as the model before it left them.
        variance: (T, k), the conditional variance of each cell that is not kept.
    """

    def __init__(self, observed: Floats, guess: Guess, exog: Floats, calendar: Floats, season: int) -> None:
        self.state = new_state(observed, guess.values, guess.suspect)
        self.calendar, self.season = calendar, season
        self.terms, self.user_terms = np.hstack([exog, calendar]), exog.shape[1]
        self.costs, self.least = first_costs(guess.suspect.mean(axis=0)), np.zeros(observed.shape[1])
        self.least_deviation = least_deviation(observed)
        self.variance, self.uncertainty = np.zeros(observed.shape), np.zeros((0, 0))
        self.stages: list[OutlierModel] = []
        self.local_scale: LocalScale
        # A row in which nothing was recorded tells the fit nothing, and a long stretch of them would drown it.
        self.recorded = ~np.isnan(observed).all(axis=1)
        self.recorded |= np.convolve(self.recorded, np.ones(LONGEST_RUN))[: len(observed)] > 0
        self._ordinary: Ordinary | None = None
        self._rounds = 0

    @property
    def aside(self) -> Mask:
        return self.state.status == ASIDE

    @property
    def row_precision(self) -> Floats:
        return self.recorded / np.mean(self.state.scale**2, axis=1)

    @property
    def surprises(self) -> Floats:
        """(T, k): the innovation that each cell has or, if set aside, would have, in local deviations."""
        state, precision = self.state, np.linalg.inv(self.stages[-1].dynamics.sigma).diagonal()
        offsets = (state.observed - state.values) / state.scale * np.sqrt(precision)
        return np.where(state.status == KEPT, state.slope * state.scale / np.sqrt(precision), offsets)

    @property
    def shocks(self) -> Floats:
        """(T, k): each shock in local deviations, and zero elsewhere.

        Where one struck a whole row, they are its largest innovation and all others that stand out.
        """
        state, deviations = self.state, np.sqrt(self.stages[-1].dynamics.sigma.diagonal())
        sizes = (state.status == KEPT) * state.innovation / state.scale / deviations
        large = sizes**2 >= np.minimum(np.max(sizes**2, axis=1, keepdims=True), SUSPECT)
        single = np.sqrt(state.shock) * np.sign(state.slope) * (state.status == KEPT)
        return np.where(large & (state.row_weight < 1)[:, None], sizes, single)

    def settle(self, lags: int, searches: int, rounds: int) -> None:
        """Alternate under this order until the flags and the filled cells stand still."""
        design = LagDesign(len(self.least), lags, tuple((at, 0) for at in range(self.terms.shape[1])))
        if self.stages and lags > self.stages[-1].dynamics.design.lags and self.variance.any():
            self.uncertainty = self.covariances(lags, self.row_precision * self.state.trust)
        for count in range(rounds):
            status, values = self.state.status.copy(), self.state.values.copy()
            self._refit(design)
            self.sweep(count < searches)
            changed, filled = np.count_nonzero(status != self.state.status), self.variance > 0
            if self._rounds > _ROBUST_ROUNDS and changed <= _SETTLED_FLAGS * self.aside.sum():
                searches = 0
            moves = (self.state.values - values)[filled] ** 2 / self.variance[filled]
            if count + 1 >= searches and moves.sum() <= _SETTLED_FILL**2 * len(moves):
                break

    def believe(self, cells: Mask) -> None:
        """Put these outliers back as they were recorded."""
        self.state.status[cells], self.state.values[cells] = KEPT, self.state.observed[cells]
        self.variance[cells] = 0.0

    def sweep(self, searches: bool) -> None:
        """Revise the state under the latest model."""
        model, weights = self._model(), self.row_precision * (1.0 if searches else self.state.trust)
        variance, self.uncertainty = smooth(model, self.state, searches, weights, model.lags)
        self.variance[model.first :] = variance[model.first :]
        if searches:
            self.costs = learned_costs(
                self.state.tally, np.mean(self.state.status != UNKNOWN) * len(variance)
            )

    def covariances(self, lags: int, weights: Floats) -> Floats:
        """The filled cells' covariances over at least these lags, summed over the rows with these weights."""
        return smooth(
            self._model(),
            self.state._replace(values=self.state.values.copy(), innovation=self.state.innovation.copy()),
            False,
            weights,
            lags,
        )[1]

    def _model(self) -> Model:
        latest = self.stages[-1]
        return latest.for_kernels(LONGEST_RUN, latest.dynamics.design.lags if len(self.stages) > 1 else 0)

    def _refit(self, design: LagDesign) -> None:
        state, weights = self.state, self.row_precision * self.state.trust
        data = ImputedData(state.values, weights, among_regressors(self.uncertainty, design))
        rows = max(float(np.sum((self.recorded * state.trust)[design.start :])), 1.0)
        moments, total = data.moments(design, self.terms)
        self._ordinary = fit = fit_ordinary(
            moments * rows / total, rows, design, self.user_terms, self.season, self._ordinary
        )
        model = OutlierModel(Dynamics(design, fit.B, np.eye(design.series)), self.costs, self.least)
        self._set_innovations(model.dynamics)
        sigma = self._fit_noise(model, max(self.recorded[design.start :].sum() - fit.df_model, 1.0))
        earlier = [each for each in self.stages if each.dynamics.design.lags < design.lags]
        self.stages = [*earlier, replace(model, dynamics=replace(model.dynamics, sigma=sigma))]

    def _set_innovations(self, dynamics: Dynamics) -> None:
        design, values = dynamics.design, self.state.values
        self.state.innovation[: design.start] = 0.0
        self.state.innovation[design.start :] = values[design.start :] - design.times(
            values, self.terms, dynamics.B
        )

    def _fit_noise(self, model: OutlierModel, df_resid: float) -> Floats:
        """Set the local scales, and return the covariance of the innovations divided by them."""
        state, start, old_precision = self.state, model.dynamics.design.start, self.row_precision
        kept = state.status == KEPT
        seen = kept & np.roll(kept, 1, axis=0)  # an innovation beside a filled cell is partly the model's own
        seen[:start] = False
        if self.stages:
            variance = state.scale**2 * self.stages[-1].dynamics.sigma.diagonal()
        else:
            variance = np.minimum(typical_size(np.where(seen, state.innovation, np.nan)), 1.0) ** 2
        self.local_scale, local = fit_scale(state.innovation, seen, self.calendar, variance)
        self._rounds += 1
        if self._rounds <= _ROBUST_ROUNDS:
            local = self.local_scale.profile(self.calendar)
            local = local * turbulence(np.where(seen, state.innovation / np.sqrt(local), np.nan)) ** 2
        scaled, effect = state.innovation / np.sqrt(local), model.effect
        sigma = scaled.T * (state.trust * self.recorded) @ scaled
        if self.variance.any():
            # The kernel weights whole rows, so each series is corrected to its own local scale.
            own = (self.recorded @ (self.variance / local) + 1e-300) / (
                old_precision @ self.variance + 1e-300
            )
            effect = effect * np.sqrt(own)
            sigma += effect.T @ self.uncertainty[: len(effect), : len(effect)] @ effect
        sigma /= df_resid
        np.fill_diagonal(sigma, np.maximum(sigma.diagonal(), self.least_deviation**2))
        self.local_scale.floor[:] = self.least_deviation / np.sqrt(sigma.diagonal())
        np.maximum(np.sqrt(local), self.local_scale.floor, out=state.scale)
        return shrink_covariance(sigma, df_resid, floor=_LEAST_EIGENVALUE)
