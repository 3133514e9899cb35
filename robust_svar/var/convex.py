"""The convex fit of a VAR to complete, standardised series."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar.arrays import Floats
from robust_svar.drivers import PenalisedFit, Recipe, Sample, fit_problem
from robust_svar.errors import require
from robust_svar.problems import Problem
from robust_svar.var.design import Layout
from robust_svar.var.dynamics import Dynamics
from robust_svar.var.restrictions import (
    OwnLagsNonNegative,
    check_reach,
    general_constraints,
    support_and_signs,
)

_BLOCK = 4096  # rows of the design that are built at once, so that they stay in the processor's cache


class Evidence(NamedTuple):
    """Complete series, with what cleaning knows about how far to trust them.

    Attributes:
        weights: one a row, below one for shocks.
        uncertainty: the summed covariance of the repaired cells in [X Y], to be added to its moments.
        known: each series' share of cells that were observed and kept.
    """

    values: Floats
    weights: Floats | None = None
    uncertainty: Floats | None = None
    known: Floats | None = None

    @property
    def information(self) -> float:
        """A coefficient is seen through a cell, its lag, and the others that whiten it."""
        return 1.0 if self.known is None else max(float(self.known.mean()) ** 3, 0.4)

    def moments(self, layout: Layout, exog: Floats) -> tuple[Floats, float]:
        """[X Y]'[X Y], and the sum of the row weights."""
        start, size = layout.start, layout.width + layout.series
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        moments = np.zeros((size, size)) if self.uncertainty is None else self.uncertainty.copy()
        for first in range(start, len(self.values), _BLOCK):
            rows = slice(first - start, first + _BLOCK)
            values = np.asfortranarray(self.values[rows])  # columns are copied faster than short rows
            both = np.concatenate([layout.design(values, exog[rows]), values[start:]], axis=1)
            both *= np.sqrt(weights[first : first + _BLOCK])[:, None]
            moments += both.T @ both
        return moments, float(weights[start:].sum())


class ConvexFit(NamedTuple):
    dynamics: Dynamics
    fit: PenalisedFit


@dataclass(frozen=True, eq=False)
class ConvexVAR:
    """Everything about the fit but the series themselves, which cleaning changes between calls."""

    recipe: Recipe
    constraints: list[Any]
    random_walk: bool
    series: pd.Index
    exog_columns: pd.Index

    def check(self, layout: Layout) -> None:
        """Refuse a restriction or a penalty that would touch nothing."""
        check_reach(self.constraints, layout, self.series, self.exog_columns)
        ones = np.ones((layout.width - layout.intercept, layout.series))
        norms = self.recipe.penalty.with_lags(layout.lags).norms(ones)
        require(
            norms is None or norms.value(ones) > 0,
            f"{self.recipe.penalty!r} touches no coefficient of this model. Add another penalty, or give it exog.",
        )

    def fit(
        self,
        layout: Layout,
        evidence: Evidence,
        exog: Floats,
        scale: Floats,
        latest: Dynamics | None = None,
        earlier: PenalisedFit | None = None,
    ) -> ConvexFit:
        """`scale` is that of the series, and `latest` any estimate. An `earlier` fit gives lam and a start."""
        X, Y = layout.design(evidence.values, exog), evidence.values[layout.start :]
        row_weights = None if evidence.weights is None else evidence.weights[layout.start :]
        shared = 0
        if evidence.uncertainty is not None and latest is not None and row_weights is not None:
            rows, extra = _rows_with_moments(evidence.uncertainty, latest)
            X, Y = np.vstack([X, rows[:, : layout.width]]), np.vstack([Y, rows[:, layout.width :]])
            row_weights, shared = np.concatenate([row_weights, extra]), len(rows)
        support, signs = support_and_signs(self.constraints, layout, self.series, self.exog_columns)
        # The problem is about departures from the matrix that the penalty shrinks toward.
        centre = np.eye(layout.width, layout.series) * self.random_walk
        centre *= (True if support is None else support) & (True if signs is None else signs >= 0)
        constraints = self.constraints
        if signs is not None and (signs * centre).any():
            constraints = [
                *constraints,
                OwnLagsNonNegative(tuple(np.flatnonzero((signs * centre).diagonal()).tolist())),
            ]
            signs = signs * (1 - centre)
        problem = Problem(
            X,
            Y - X @ centre if self.random_walk else Y,
            weights=_base_weights(layout, evidence.known),
            row_weights=row_weights,
            support=support,
            signs=signs,
            constraints=general_constraints(constraints, scale, centre[: layout.lagged]),
            unpenalised=int(layout.intercept),
        )
        recipe, start = replace(self.recipe, penalty=self.recipe.penalty.with_lags(layout.lags)), None
        if earlier is not None:
            recipe, start = replace(recipe, lam=earlier.lam), earlier.first_stage.coef
        fit = fit_problem(Sample(problem, shared, evidence.information), recipe, start)
        return ConvexFit(Dynamics(layout, fit.coef + centre, fit.sigma), fit)


def _base_weights(layout: Layout, known: Floats | None) -> Floats:
    """Filled-in cells agree with the model by construction, so a series with many needs stronger evidence."""
    known = np.ones(layout.series) if known is None else known
    regressors = np.concatenate([np.tile(known, layout.lags), np.ones(len(layout.exog_terms))])
    return 1 / np.minimum.outer(regressors, known)


def _rows_with_moments(moments: Floats, dynamics: Dynamics) -> tuple[Floats, Floats]:
    """Weighted rows of [X Y] whose moments are these.

    They come in opposite pairs, each with a residual of ordinary size, so that any loss treats them as noise.
    """
    values, vectors = np.linalg.eigh(moments)
    kept = values > 1e-12 * values[-1]
    rows, width = (vectors[:, kept] * np.sqrt(values[kept])).T, dynamics.layout.width
    residuals = (rows[:, width:] - rows[:, :width] @ dynamics.B) / np.sqrt(dynamics.sigma.diagonal())
    weights = np.maximum(np.mean(residuals**2, axis=1), 1e-2 * np.mean(rows**2, axis=1))
    rows /= np.sqrt(weights)[:, None]
    return np.vstack([rows, -rows]), np.tile(weights / 2, 2)
