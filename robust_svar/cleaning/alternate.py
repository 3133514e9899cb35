"""Alternates the convex fit with the repair of the series."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import Scaling
from robust_svar._base.stored import stored
from robust_svar.cleaning.beliefs import Beliefs
from robust_svar.cleaning.filter import Filter
from robust_svar.cleaning.kernels.account import KEPT
from robust_svar.cleaning.report import shock_scores
from robust_svar.cleaning.sentinels import ABSURD, find_sentinels, is_sentinel
from robust_svar.cleaning.smoother import LONGEST_RUN, Smoother
from robust_svar.cleaning.start import first_guess
from robust_svar.drivers import shrink_covariance, standardise
from robust_svar.errors import require
from robust_svar.progress import track
from robust_svar.series import Panel
from robust_svar.series.fitting import ConvexFit, VARFitter
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign

_MOST_ROUNDS = 4


@stored("cleaned data")
@dataclass(frozen=True, eq=False)
class Repair:
    """The cleaned series in the data's units, the errors, each flagged cell's score, and the row weights."""

    values: Floats
    errors: Mask
    scores: Floats
    weights: Floats
    filter: Filter


class Cleaner:
    """Fits the series as it repairs them. `design` is the longest that will be tried."""

    def __init__(
        self, convex: VARFitter, panel: Panel, exog: Floats, exog_scaling: Scaling, design: LagDesign
    ) -> None:
        self.convex = convex
        self.given, self.exog, self.exog_scaling = panel.values, exog_scaling.apply(exog), exog_scaling
        self.sentinels = find_sentinels(panel.values)
        self.rejected = is_sentinel(panel.values, self.sentinels)
        believed = np.where(self.rejected, np.nan, panel.values)
        guess = first_guess(believed, design.fixed(self.exog)[:, : len(design.exog_terms)], panel.index)
        # Errors must not set the units either: a plain lasso or a group norm would feel them.
        self.scaling = standardise(np.where(guess.suspect, guess.values, believed), design.intercept)
        observed = self.scaling.apply(believed)
        self.rejected |= np.abs(observed) > ABSURD
        observed[self.rejected] = np.nan
        for name, count in zip(panel.columns, np.count_nonzero(observed == observed, axis=0), strict=True):
            require(
                count >= 3,
                f"Series {name!r} has only {count} value(s) that are not codes or absurd. Drop it.",
            )
        self.smoother = Smoother(observed, guess._replace(values=self.scaling.apply(guess.values)), self.exog)

    def imputed_for_lags(self, longest: LagDesign) -> ImputedData:
        """The series cleaned under a short order, with their uncertainty across the longest."""
        short = replace(longest, lags=min(longest.lags, 2))
        self.smoother.settle(short)
        self.smoother.sweep(short, self.smoother.beliefs.dynamics.B, short.width / 2, False, longest.lags)
        return self.smoother.imputed(longest)

    def fit(self, design: LagDesign) -> tuple[ConvexFit, Repair]:
        convex, smoother, scale = self.convex, self.smoother, self.scaling.scale
        smoother.settle(design)
        fitted = first = convex.fit(
            design, smoother.imputed(design), self.exog, scale, smoother.beliefs.dynamics
        )
        for _ in track(range(_MOST_ROUNDS), "Cleaning"):
            was_untouched, old = smoother.is_untouched, fitted.dynamics
            smoother.sweep(design, old.B, fitted.fit.df_model)
            if was_untouched and smoother.is_untouched:
                break
            fitted = convex.fit(design, smoother.imputed(design), self.exog, scale, old, earlier=fitted.fit)
            moved = np.sum((fitted.dynamics.B - old.B) ** 2) / max(int(np.count_nonzero(old.B)), 1)
            if moved * len(self.given) < 0.1:  # about a third of a standard error
                break
        dynamics = replace(fitted.dynamics, sigma=self._innovation_covariance(fitted))
        return ConvexFit(dynamics, replace(fitted.fit, selection=first.fit.selection)), self._repair(fitted)

    def _innovation_covariance(self, fitted: ConvexFit) -> Floats:
        """With the shocks at full weight, since the future will have them too."""
        design, B = fitted.dynamics.design, fitted.dynamics.B
        _, innovations = self.smoother.centred(design, B)
        free = max(len(innovations) - fitted.fit.df_model, 1.0)
        sigma = (innovations.T @ innovations + self.smoother.innovation_uncertainty(design, B)) / free
        np.fill_diagonal(sigma, np.maximum(sigma.diagonal(), 1e-12))
        return shrink_covariance(sigma, free, floor=1e-10, rows_a_series=1)

    def _repair(self, fitted: ConvexFit) -> Repair:
        smoother, B = self.smoother, fitted.dynamics.B
        account, errors, noise = smoother.account, smoother.errors | self.rejected, smoother.beliefs.dynamics
        scores = shock_scores(smoother)
        scores[errors] = (self.scaling.apply(self.given) - account.values)[errors] / np.sqrt(
            smoother.variance[errors]
        )
        values = np.where(account.status == KEPT, self.given, self.scaling.undo(account.values))
        centred, _ = smoother.centred(noise.design, B)
        shift = B[-1] - centred[-1]
        beliefs = Beliefs(replace(noise, B=centred), smoother.prices)
        live = Filter(
            beliefs,
            smoother.tails,
            shift,
            self.scaling,
            self.exog_scaling,
            self.sentinels,
            _patience(smoother.errors),
        )
        return Repair(values, errors, scores, account.weight, live)


def _patience(errors: Mask) -> int:
    """One more than the length that nine in ten runs of errors stay within."""
    edges = np.diff(errors.T.astype(int), prepend=0, append=0).ravel()
    lengths = np.sort(np.flatnonzero(edges < 0) - np.flatnonzero(edges > 0))
    return int(np.clip(lengths[len(lengths) * 9 // 10] + 1, 2, LONGEST_RUN)) if len(lengths) >= 4 else 2
