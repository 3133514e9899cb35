"""A series with the truth behind it."""

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import require


@dataclass(frozen=True, eq=False)
class VARDraw:
    """One simulated series. Only `series` is required; a metric says so if it needs more.

    Attributes:
        series: (T, k), as recorded: what the estimators see.
        coef: the true coefficients, (lags, k, k).
        clean: the series without recording errors or gaps.
        following: the next rows as they would be recorded, damage included.
        clean_following: the same rows without it: what a forecast should hit.
        innovations: z_t for each row of the series, shocks included.
    """

    series: Floats
    coef: Floats | None = None
    clean: Floats | None = None
    following: Floats | None = None
    clean_following: Floats | None = None
    innovations: Floats | None = None

    @property
    def inputs(self) -> tuple[Floats]:
        return (self.series,)

    @property
    def errors(self) -> Mask:
        """(T, k): the cells that were misrecorded. Missing cells are not among them."""
        series = np.asarray(self.series)
        return (series != self.known("clean")) & ~np.isnan(series)

    def known(self, name: str) -> Floats:
        """One of the optional fields, or an error that asks for it."""
        require(getattr(self, name) is not None, f"This metric needs the draw's {name}. Give it to VARDraw.")
        return np.asarray(getattr(self, name), dtype=float)
