"""The steps from data to a penalised fit. Each can be called alone; `fit_problem` runs them all."""

from robust_svar._base.scale import standardise
from robust_svar.drivers.fit import PenalisedFit, RegressionFit, fit_penalised, fit_problem
from robust_svar.drivers.folds import BlockFolds, RollingFolds
from robust_svar.drivers.grid import lam_grid, largest_lam
from robust_svar.drivers.pilot import adaptive_weights, pilot_fit
from robust_svar.drivers.precision import GraphicalLasso
from robust_svar.drivers.recipe import Recipe
from robust_svar.drivers.refit import refit
from robust_svar.drivers.rules import Rule, Trial
from robust_svar.drivers.sample import Sample
from robust_svar.drivers.search import Search, Selection
from robust_svar.drivers.selection import select_lam
from robust_svar.drivers.whitening import (
    inverse_root,
    residual_covariance,
    residual_scale,
    shrink_covariance,
    whiten,
)

__all__ = [
    "BlockFolds",
    "GraphicalLasso",
    "PenalisedFit",
    "Recipe",
    "RegressionFit",
    "RollingFolds",
    "Rule",
    "Sample",
    "Search",
    "Selection",
    "Trial",
    "adaptive_weights",
    "fit_penalised",
    "fit_problem",
    "inverse_root",
    "lam_grid",
    "largest_lam",
    "pilot_fit",
    "refit",
    "residual_covariance",
    "residual_scale",
    "select_lam",
    "shrink_covariance",
    "standardise",
    "whiten",
]
