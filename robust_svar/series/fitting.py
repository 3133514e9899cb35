"""What a cleaner needs of the estimator that it alternates with."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from robust_svar._base.arrays import Floats
from robust_svar.drivers import PenalisedFit
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign


class ConvexFit(NamedTuple):
    """The fitted dynamics, and the solved problem behind them."""

    dynamics: Dynamics
    fit: PenalisedFit


class VARFitter(Protocol):
    """Fits a VAR to complete, standardised series."""

    def fit(
        self,
        design: LagDesign,
        imputed: ImputedData,
        exog: Floats,
        scale: Floats,
        latest: Dynamics | None = None,
        earlier: PenalisedFit | None = None,
    ) -> ConvexFit:
        """`scale` is that of the series, and `latest` any estimate. An `earlier` fit gives lam and a start."""
