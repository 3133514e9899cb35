"""The convex fit of a VAR to complete, standardised series."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.drivers import PenalisedFit, Recipe, Sample, fit_problem, pilot_fit
from robust_svar.errors import require
from robust_svar.problems import Cointegration, Problem
from robust_svar.problems.penalties.base import parts_of
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign
from robust_svar.var.restrictions import (
    OwnLagsNonNegative,
    check_reach,
    general_constraints,
    support_and_signs,
)


class ConvexFit(NamedTuple):
    """The fitted dynamics, and the solved problem behind them."""

    dynamics: Dynamics
    fit: PenalisedFit


@dataclass(frozen=True, eq=False)
class ConvexVAR:
    """Everything about the fit but the series themselves."""

    recipe: Recipe
    constraints: list[Any]
    own_first_lags: Floats  # what each is shrunk toward; NaN where the user has not said
    series: pd.Index
    exog_columns: pd.Index

    def check(self, design: LagDesign) -> None:
        """Refuse a restriction or a penalty that would touch nothing."""
        check_reach(self.constraints, design, self.series, self.exog_columns)
        ones = np.ones((design.width - design.intercept, design.series))
        norms = self.recipe.penalty.with_lags(design.lags).norms(ones)
        require(
            norms is None or norms.value(ones) > 0,
            f"{self.recipe.penalty!r} touches no coefficient of this model. Add another penalty, or give it exog.",
        )

    def fit(
        self,
        design: LagDesign,
        imputed: ImputedData,
        exog: Floats,
        scale: Floats,
    ) -> ConvexFit:
        """`scale` is that of the series."""
        X, Y = design.matrix(imputed.values, exog), imputed.values[design.start :]
        row_weights = None if imputed.weights is None else imputed.weights[design.start :]
        shared = 0
        if imputed.uncertainty is not None and row_weights is not None:
            rows, extra = _rows_with_moments(imputed.uncertainty, _rough_fit(design, imputed, exog))
            X, Y = np.vstack([X, rows[:, : design.width]]), np.vstack([Y, rows[:, design.width :]])
            row_weights, shared = np.concatenate([row_weights, extra]), len(rows)
        support, signs = support_and_signs(self.constraints, design, self.series, self.exog_columns)
        # The problem is about departures from the matrix that the penalty shrinks toward.
        centre = np.eye(design.width, design.series) * np.nan_to_num(self.own_first_lags)
        centre *= (True if support is None else support) & (True if signs is None else signs >= 0)
        constraints = self.constraints
        has_own_centre = any(isinstance(part, Cointegration) for _, part in parts_of(self.recipe.penalty))
        require(
            not (has_own_centre and centre.any()),
            "Cointegration already shrinks toward a random walk. Leave out shrink_to.",
        )
        if signs is not None and (signs * centre).any():
            constraints = [
                *constraints,
                OwnLagsNonNegative(tuple(np.flatnonzero((signs * centre).diagonal()).tolist())),
            ]
            signs = signs * (centre == 0)
        problem = Problem(
            X,
            Y - X @ centre if centre.any() else Y,
            weights=_imputation_weights(design, imputed.known),
            row_weights=row_weights,
            support=support,
            signs=signs,
            constraints=general_constraints(constraints, scale, centre[: design.lagged]),
            unpenalised=int(design.intercept),
        )
        recipe = replace(self.recipe, penalty=self.recipe.penalty.with_lags(design.lags))
        fit = fit_problem(Sample(problem, shared, imputed.information), recipe)
        return ConvexFit(Dynamics(design, fit.coef + centre, fit.sigma), fit)


def own_first_lags(shrink_to: Any, series: pd.Index) -> Floats:
    """`SparseVAR`'s `shrink_to` as one number a series, and NaN for "auto"."""
    if isinstance(shrink_to, Mapping | pd.Series):
        unknown = [name for name in shrink_to.keys() if name not in series]  # noqa: SIM118
        require(not unknown, f"shrink_to names {unknown}, but the series are {list(series)}.")
        shrink_to = [shrink_to.get(name, "auto") for name in series]
    targets = [shrink_to] * len(series) if np.ndim(shrink_to) == 0 else list(shrink_to)
    require(len(targets) == len(series), f"shrink_to has {len(targets)} values for {len(series)} series.")
    named = {"auto": np.nan, "zero": 0.0, "random-walk": 1.0}
    for each in targets:
        is_valid = (
            each in named if isinstance(each, str) else isinstance(each, Real) and 0 <= float(each) <= 1
        )
        require(is_valid, f"shrink_to must be one of {list(named)} or a number from 0 to 1, not {each!r}.")
    return np.array([named.get(each, each) for each in targets], dtype=float)


def _imputation_weights(design: LagDesign, known: Floats | None) -> Floats:
    """Filled-in cells agree with the model by construction, so a series with many needs stronger evidence."""
    known = np.ones(design.series) if known is None else known
    regressors = np.concatenate(
        [np.tile(known, design.lags), np.ones(len(design.exog_terms) + design.calendar_terms)]
    )
    return 1 / np.minimum.outer(regressors, known)


def _rough_fit(design: LagDesign, imputed: ImputedData, exog: Floats) -> Dynamics:
    moments, rows = imputed.moments(design, exog)
    B = pilot_fit(moments, rows, design.series, int(design.intercept)).coef
    effect = np.vstack([-B, np.eye(design.series)])
    return Dynamics(design, B, effect.T @ moments @ effect / rows + 1e-12 * np.eye(design.series))


def _rows_with_moments(moments: Floats, dynamics: Dynamics) -> tuple[Floats, Floats]:
    """Weighted rows of [X Y] whose moments are these.

    They come in opposite pairs, each with a residual of ordinary size, so that any loss treats them as noise.
    """
    values, vectors = np.linalg.eigh(moments)
    kept = values > 1e-12 * values[-1]
    rows, width = (vectors[:, kept] * np.sqrt(values[kept])).T, dynamics.design.width
    residuals = (rows[:, width:] - rows[:, :width] @ dynamics.B) / np.sqrt(dynamics.sigma.diagonal())
    weights = np.maximum(np.mean(residuals**2, axis=1), 1e-2 * np.mean(rows**2, axis=1))
    rows /= np.sqrt(weights)[:, None]
    return np.vstack([rows, -rows]), np.tile(weights / 2, 2)
