"""Impulse responses with bootstrap bands, and the decomposition of forecast error variance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import require
from robust_svar.series import positions


@dataclass(frozen=True, eq=False, repr=False)
class _ByStep:
    """Matrices [step, response, impulse]."""

    values: Floats
    steps: pd.Index
    columns: pd.Index
    impulses: pd.Index

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def at(self, step: int) -> pd.DataFrame:
        """One step's matrix: a row for each response, and a column for each impulse."""
        require(step in self.steps, f"step must be from {self.steps[0]} to {self.steps[-1]}, not {step!r}.")
        rows, columns = self.columns.rename("response"), self.impulses.rename("impulse")
        return pd.DataFrame(self.values[self.steps.get_loc(step)], rows, columns)

    def _long(self, **parts: Floats | None) -> pd.DataFrame:
        levels = [self.steps, self.columns, self.impulses]
        index = pd.MultiIndex.from_product(levels, names=["step", "response", "impulse"])
        given = {name: part.ravel() for name, part in parts.items() if part is not None}
        return pd.DataFrame(given, index).reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class ImpulseResponses(_ByStep):
    """`values[h, i, j]` is the response of series i, h steps after impulse j, which `impulses` names.

    `lower` and `upper` are pointwise 1 - alpha bands of the same shape, or None if nothing was drawn.
    """

    kind: str
    cumulative: Any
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
    """`values[h, i, j]` is impulse j's share of series i's forecast error variance, h + 1 steps ahead.

    `lower` and `upper` are pointwise bands of the same shape, or None if nothing was drawn.
    """

    kind: str
    lower: Floats | None = None
    upper: Floats | None = None

    def to_frame(self) -> pd.DataFrame:
        """One row a step, response and impulse."""
        return self._long(share=self.values, lower=self.lower, upper=self.upper)

    def __repr__(self) -> str:
        return (
            f"VarianceDecomposition({self.kind}, step {self.steps[-1]})\n{self.at(self.steps[-1]).round(3)}"
        )


def summed_series(cumulative: Any, columns: pd.Index) -> Mask:
    """(k,): the series whose responses are added up over the steps: all, none, or those named."""
    if isinstance(cumulative, bool | np.bool_):
        return np.full(len(columns), cumulative)
    return np.isin(np.arange(len(columns)), positions(cumulative, columns))


def accumulated(terms: Iterator[Floats], summed: Mask, count: int) -> Iterator[Floats]:
    """The first `count` terms (..., k, impulses), as running totals in the rows of the `summed` series."""
    if summed.any():
        terms = accumulate(terms, lambda total, term: total * summed[:, None] + term)
    return islice(terms, count)


def percentile_bands(terms: Iterable[Floats], alpha: float) -> Floats:
    """(2, steps, ...): from each step's draws, the values that a further one falls outside with chance alpha."""
    bounds = []
    for draws in terms:
        ordered = np.sort(draws, axis=0)
        place = max(alpha / 2 * (len(draws) + 1) - 1, 0.0)
        whole, part = int(place), place % 1
        bounds.append((1 - part) * ordered[[whole, -1 - whole]] + part * ordered[[whole + 1, -2 - whole]])
    return np.stack(bounds, axis=1)
