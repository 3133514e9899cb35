"""What a fit takes from cleaning."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import Scaling
from robust_svar.cleaning.kernels.state import KEPT, SUSPECT
from robust_svar.cleaning.model.blocks import Blocks
from robust_svar.cleaning.results import Repair
from robust_svar.drivers import shrink_covariance
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData, among_regressors
from robust_svar.series.lag_design import LagDesign


@dataclass(frozen=True, eq=False)
class Cleaned:
    """`repair` is what a fitted model keeps, and the rest serves its fit.

    Attributes:
        scaling: standardises `values`, unmoved by what was set aside.
        units: (k,), the smoothers' unit in those of `scaling`.
    """

    repair: Repair
    scaling: Scaling
    blocks: Blocks
    units: Floats

    @property
    def values(self) -> Floats:
        """(T, k), in the data's units: errors, gaps and spikes are replaced, and all rows are at the latest level."""
        return self.repair.modelled

    @property
    def trust(self) -> Floats:
        """(T, k): each cell's weight as a response. It is zero where it was replaced, and below one at a shock."""
        shocks = self.blocks.cells(lambda each: each.shocks)
        return (
            self.blocks.cells(lambda each: each.state.status == KEPT)
            * SUSPECT
            / np.maximum(shocks**2, SUSPECT)
        )

    @property
    def recorded(self) -> Floats:
        """(T,): zero in the rows deep inside a gap in all series, and one elsewhere."""
        return 1.0 * np.any([each.recorded for each in self.blocks.smoothers], axis=0)

    def imputed(self, design: LagDesign) -> ImputedData:
        """The standardised values, with weights a row and the uncertainty of the replaced cells."""
        weights, kept = (
            self.repair.weights * self.recorded,
            self.blocks.cells(lambda each: each.state.status == KEPT),
        )
        known = np.maximum(kept.sum(axis=0) / self.recorded.sum(), 0.02)
        uncertainty = None
        if not kept.all():
            units = np.tile(self.units, design.lags + 1)
            lagged = self.blocks.uncertainty(design.lags, weights) * np.outer(units, units)
            uncertainty = among_regressors(lagged, design)
        return ImputedData(self.scaling.apply(self.values), weights, uncertainty, known)

    def with_noise(self, dynamics: Dynamics, imputed: ImputedData, exog: Floats, df_model: float) -> Dynamics:
        """The dynamics with a covariance in which the shocks have full weight, since the future has them too."""
        design, values = dynamics.design, imputed.values
        rows = np.flatnonzero(self.recorded[design.start :])
        innovations = (values[design.start :] - design.times(values, exog, dynamics.B))[rows]
        if design.intercept:  # a quantile fit's does not centre them
            innovations -= np.average(innovations, axis=0, weights=self.repair.weights[design.start :][rows])
        sigma, df_resid = innovations.T @ innovations, max(len(rows) - df_model, 1.0)
        if imputed.uncertainty is not None:
            effect = np.vstack([-dynamics.B, np.eye(design.series)])
            sigma += effect.T @ imputed.uncertainty @ effect
        sigma /= df_resid
        np.fill_diagonal(sigma, np.maximum(sigma.diagonal(), 1e-12))
        return replace(dynamics, sigma=shrink_covariance(sigma, df_resid, floor=1e-10, rows_a_series=1))
