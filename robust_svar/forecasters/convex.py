"""The forecasters that are fitted by minimising a loss plus a penalty over all windows."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.cleaning import Cleaning
from robust_svar.errors import require, require_choice
from robust_svar.forecasters.base import Forecaster
from robust_svar.forecasters.preparation import SPARE_WINDOWS, PreparedSeries
from robust_svar.forecasters.windows.features import Features, WindowMap
from robust_svar.forecasters.windows.objective import Objective
from robust_svar.forecasters.windows.training import Trained, train
from robust_svar.problems import Loss, Penalty, Problem, Ridge, Squared
from robust_svar.progress import track
from robust_svar.series import align_exog, as_panel
from robust_svar.solvers import Solver


class Convex(Forecaster):
    """Minimises sum of loss((Y - X B) / step_scale) + lam·penalty(B), with one row of X and Y a window.

    Channels are standardised first. `step_scale` is 1 for a squared loss, and otherwise each step's robust
    residual deviation, so that Huber's M means the same at every step.

    Args:
        loss: any `Loss`; `Squared()` by default.
        penalty: any `Penalty`; `Ridge()` by default.
        lam: the penalty's strength, or "auto" for the least loss on the held-out rows.
        individual: one set of weights for each channel, in place of one for all.
        clean: set errors and spikes aside in the training series and in every input window; or a `Cleaning`.
        solver: "auto", or a solver to be given the `Problem`, as in `solve_path`.
    """

    def __init__(
        self,
        lookback: int = 96,
        horizon: int = 24,
        *,
        loss: Loss | None = None,
        penalty: Penalty | None = None,
        lam: float | Literal["auto"] = "auto",
        individual: bool = False,
        clean: bool | Cleaning = False,
        solver: str | Solver = "auto",
    ) -> None:
        self.lookback, self.horizon = lookback, horizon
        self.loss, self.penalty, self.lam = loss, penalty, lam
        self.individual, self.clean, self.solver = individual, clean, solver

    def _least_rows(self, held_out: bool) -> int:
        validating = self.horizon + SPARE_WINDOWS - 2 if held_out and self.lam == "auto" else 0
        return self.lookback + self.horizon + validating

    def _objective(self, features: Features) -> Objective:
        loss = Squared() if self.loss is None else self.loss
        penalty = Ridge() if self.penalty is None else self.penalty
        return Objective(features, loss, penalty, self.lam, self.solver, np.ones(self.horizon))

    def _train(
        self,
        features: Features,
        prepared: PreparedSeries,
        individual: bool,
        weights: Floats | None = None,
        luck: float = 0.0,
    ) -> list[Trained]:
        """One fit for all channels, or one for each. See `cut_windows` for `weights`, and `train` for `luck`."""
        require_choice(individual, "individual", (False, True))
        require(
            self.lam != "auto" or prepared.border < prepared.values.shape[1],
            "Without its leading and trailing gaps the series is too short. Shorten lookback or horizon.",
        )
        groups = [slice(c, c + 1) for c in range(len(prepared.values))] if individual else [slice(None)]
        check_cells(4 * len(groups) * features.columns * self.horizon, "The weights", "Use individual=False.")
        objective = self._objective(features)
        return [
            train(objective, prepared.split(features.lookback, self.horizon, group, weights), luck)
            for group in (track(groups, "Fitting series") if individual else groups)
        ]


def maps_of(features: Features, fits: list[Trained]) -> tuple[WindowMap, WindowMap]:
    """The trial map and the final map."""
    trial = features.to_map(np.array([fit.trial for fit in fits]))
    refitted = any(fit.coef is not fit.trial for fit in fits)
    return trial, features.to_map(np.array([fit.coef for fit in fits])) if refitted else trial


class SingleProblem(Convex):
    """A forecaster that is one `Problem`. A subclass says how a window becomes a row of it.

    Attributes:
        coef_: B, (columns, horizon).
        lam_: the strength used.
        step_scale_: (horizon,). With `individual`, all three have the channel as an extra first axis.
    """

    def _features(self) -> Features:
        raise NotImplementedError

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        features = self._features()
        fits = self._train(features, prepared, self.individual)
        columns = zip(*((fit.coef, fit.lam, fit.objective.step_scale) for fit in fits), strict=True)
        self.coef_, self.lam_, self.step_scale_ = (np.array(c) if self.individual else c[0] for c in columns)
        # A loss that tuned itself is kept. The user's own object is left to the `loss` parameter.
        self.tuned_losses_ = [
            None if self.loss in (None, f.objective.loss) else f.objective.loss for f in fits
        ]
        return maps_of(features, fits)

    def problem(self, series: Any, exog: Any = None, channel: int = 0) -> Problem:
        """The `Problem` on every window of `series`, written out. `coef_` solves it for the fitted rows.

        It takes far more memory than `fit` does. `channel` picks the series of an `individual` model.
        """
        self._require_fitted()
        self.ending_.check_takes(exog)
        panel = as_panel(series, name="series", columns=self.columns_)
        covariates = align_exog(exog, panel, self.exog_columns_).values if len(self.exog_columns_) else None
        require(len(panel.values) >= self.lookback + self.horizon, "series is shorter than one window.")
        require_choice(channel, "channel", tuple(range(len(self.tuned_losses_))))
        aside = self._set_aside(panel.values[None], None if covariates is None else covariates[None])
        values, missing = [], []
        for c in [channel] if self.individual else range(len(self.columns_)):
            standard = (panel.values[None, :, c] - self.units_.baseline(covariates, c)) / self.units_.scale[c]
            values.append(self._fill(standard, aside[:, :, c], c)[0])
            missing.append(np.isnan(standard[0]) | aside[0, :, c])
        prepared = PreparedSeries(np.array(values), np.array(missing), len(panel.values), refit=False)
        objective = self._objective(self._features())
        step_scale = self.step_scale_.reshape(-1, self.horizon)[channel]
        objective = replace(
            objective, loss=self.tuned_losses_[channel] or objective.loss, step_scale=step_scale
        )
        return objective.written_out(prepared.split(self.lookback, self.horizon).training)
