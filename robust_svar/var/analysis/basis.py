"""A fit in standardised units, with a record of which cells were really observed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.drivers import PenalisedFit
from robust_svar.problems import Problem
from robust_svar.series.dynamics import Dynamics
from robust_svar.var.analysis.gaps import FilteredRows, regression_through_gaps
from robust_svar.var.analysis.identities import find_identities, made_to_hold, reconciled
from robust_svar.var.fitted import FittedVAR


@dataclass(frozen=True, eq=False)
class Basis:
    """What tests and resampling start from.

    Attributes:
        values: (T, k), cleaned, transformed and standardised.
        unknown: (T, k), the cells that were repaired or filled. They are never imputed.
        weights: (T,), below one in rows with a shock, and zero outside `within`.
        within: (T,), False in the first rows of each recording, which lack their lags.
        is_robust: whether the fit gave less weight to outlying or turbulent cells.
    """

    dynamics: Dynamics
    fit: PenalisedFit
    values: Floats
    exog: Floats
    unknown: Mask
    weights: Floats
    within: Mask
    is_robust: bool

    @staticmethod
    def of(model: FittedVAR) -> Basis:
        model._require_fitted()
        believed, repair = model.data_.values, model.repair_
        believed = believed if repair is None else np.where(repair.set_aside, np.nan, believed)
        within = model.data_.within(model._first_row)
        return Basis(
            standardised_dynamics(model),
            model.fit_,
            np.nan_to_num(model.scaling_.apply(model._modelled)),
            model.exog_scaling_.apply(model.regressors_),
            np.isnan(model._transformed(believed)),
            within * (1.0 if repair is None else repair.weights),
            within,
            repair is not None or model.fit_.problem.cell_weights is not None,
        )

    @property
    def last_stage(self) -> Problem:
        """The problem that gave the coefficients."""
        return self.fit.refit_problem or self.fit.problem

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit is ordinary or weighted least squares, with nothing restricted."""
        problem = self.fit.problem
        free = problem.support is None and problem.signs is None and not problem.constraints
        return free and self.fit.lam == 0 and self.last_stage.loss.is_quadratic

    @property
    def free_coefficients(self) -> Mask:
        """(m, k): False where a constraint fixes a coefficient at zero."""
        support = self.fit.problem.support
        return np.ones(self.dynamics.B.shape, dtype=bool) if support is None else support

    @cached_property
    def identities(self) -> dict[int, Floats]:
        return find_identities(self.values, self.unknown)

    @property
    def held_series(self) -> list[int]:
        """Derived series. The data cannot tell their effect from their parts', so a penalty's split stands."""
        return list(self.identities) if self.fit.lam else []

    def with_identities(self) -> Basis:
        """With dynamics that obey the identities among the series, as least squares' do by themselves."""
        if not self.held_series:
            return self
        values = made_to_hold(self.values, self.unknown, self.identities)
        return replace(
            self, values=values, dynamics=reconciled(self.dynamics, values, self.within, self.identities)
        )

    @cached_property
    def regression(self) -> FilteredRows:
        regression = regression_through_gaps(self.dynamics, self.values, self.exog, self.unknown)
        regression.precision[~self.within[self.dynamics.design.start :]] = 0.0
        return regression


def standardised_dynamics(model: FittedVAR) -> Dynamics:
    return model.dynamics_.standardised(model.scaling_, model.exog_scaling_)
