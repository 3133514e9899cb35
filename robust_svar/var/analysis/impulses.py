"""Impulse responses with bootstrap bands, and the decomposition of forecast error variance."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar.errors import require
from robust_svar.var.analysis.basis import Basis
from robust_svar.var.analysis.debiasing import Debiaser
from robust_svar.var.analysis.propagation import Impulse, impact_of, moving_average
from robust_svar.var.analysis.resampling import Resampling, refitted_draws


@dataclass(frozen=True, eq=False, repr=False)
class _ByStep:
    """Matrices [step, response, impulse]."""

    values: Floats
    steps: pd.Index
    columns: pd.Index

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def at(self, step: int) -> pd.DataFrame:
        """One step's matrix: a row for each response, and a column for each impulse."""
        require(step in self.steps, f"step must be from {self.steps[0]} to {self.steps[-1]}, not {step!r}.")
        rows, columns = self.columns.rename("response"), self.columns.rename("impulse")
        return pd.DataFrame(self.values[self.steps.get_loc(step)], rows, columns)

    def _long(self, **parts: Floats | None) -> pd.DataFrame:
        levels = [self.steps, self.columns, self.columns]
        index = pd.MultiIndex.from_product(levels, names=["step", "response", "impulse"])
        given = {name: part.ravel() for name, part in parts.items() if part is not None}
        return pd.DataFrame(given, index).reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class ImpulseResponses(_ByStep):
    """`values[h, i, j]` is the response of series i, h steps after an impulse to series j.

    `lower` and `upper` are pointwise 1 - alpha bands of the same shape, or None if nothing was drawn.
    """

    kind: Impulse
    cumulative: bool
    lower: Floats | None
    upper: Floats | None
    alpha: float

    def to_frame(self) -> pd.DataFrame:
        """One row a step, response and impulse."""
        return self._long(value=self.values, lower=self.lower, upper=self.upper)

    def __repr__(self) -> str:
        bands = "" if self.lower is None else f", {100 * (1 - self.alpha):g}% bands"
        kind = f"cumulative {self.kind}" if self.cumulative else self.kind
        return f"ImpulseResponses({kind}, {len(self.columns)} series, steps 0 to {self.steps[-1]}{bands})"


@dataclass(frozen=True, eq=False, repr=False)
class VarianceDecomposition(_ByStep):
    """`values[h, i, j]` is impulse j's share of series i's forecast error variance, h + 1 steps ahead."""

    kind: Impulse

    def to_frame(self) -> pd.DataFrame:
        """One row a step, response and impulse."""
        return self._long(share=self.values)

    def __repr__(self) -> str:
        return (
            f"VarianceDecomposition({self.kind}, step {self.steps[-1]})\n{self.at(self.steps[-1]).round(3)}"
        )


def response_bands(
    basis: Basis, steps: int, kind: Impulse, cumulative: bool, alpha: float, plan: Resampling
) -> Floats:
    """(2, steps + 1, k, k), standardised: quantiles of the responses of debiased refits.

    Refits of a sparse model would put a band of no width around every link that the penalty dropped, however
    weak the imputed. Debiased ones give those links their uncertainty back.
    """
    fitted, support = basis.dynamics, basis.fit.problem.support
    debiaser, lagged = Debiaser(basis), slice(fitted.design.lagged)
    draws = refitted_draws(basis, plan, debiaser.ridge(len(debiaser.X)))
    moves = draws.B - draws.B.mean(axis=0) + debiaser.estimates() - fitted.B
    moves = (moves if support is None else moves * support)[:, lagged]
    # With few rows, so much noise in every coefficient would make the system explode. A shorter move,
    # scaled up again, keeps its first-order effect only.
    reach = min(len(basis.values) / (10 * fitted.design.width), 1.0) if basis.fit.lam else 1.0
    impact = impact_of(draws.sigma, kind)
    moved = moving_average(fitted.B[lagged] + reach * moves, impact)
    terms: Iterator[Floats] = moved
    if reach < 1:
        unmoved = (term @ impact for term in moving_average(fitted.B[lagged]))
        terms = (base + (term - base) / reach for base, term in zip(unmoved, moved, strict=True))
    terms = islice(accumulate(terms) if cumulative else terms, steps + 1)
    return np.stack([_central_range(term, alpha) for term in terms], axis=1)


def _central_range(draws: Floats, alpha: float) -> Floats:
    """The order statistics that a further draw falls outside with chance alpha, interpolated."""
    ordered = np.sort(draws, axis=0)
    place = max(alpha / 2 * (len(draws) + 1) - 1, 0.0)
    whole, part = int(place), place % 1
    return (1 - part) * ordered[[whole, -1 - whole]] + part * ordered[[whole + 1, -2 - whole]]
