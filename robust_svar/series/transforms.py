"""Logs and differences of each series, and the way back. They include the codes of FRED-MD and FRED-QD."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.stored import stored
from robust_svar.errors import InputError, require
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.lag_design import LagDesign
from robust_svar.series.panel import Panel, positions

# name: what is taken of the series, and how many times it is then differenced. FRED's codes number the first 7.
TRANSFORMS = {
    "none": ("level", 0),
    "diff": ("level", 1),
    "diff2": ("level", 2),
    "log": ("log", 0),
    "logdiff": ("log", 1),
    "logdiff2": ("log", 2),
    "growthdiff": ("growth", 1),
    "growth": ("growth", 0),
}
FRED_CODES = {str(code): name for code, name in zip(range(1, 8), TRANSFORMS, strict=False)}


@stored("transform")
@dataclass(frozen=True)
class Transform:
    """One name in `TRANSFORMS` for each series. Growth is x_t / x_(t-1) - 1.

    A series is first *rescaled*, to its log or growth, and then differenced. Paths are (..., steps, k).
    """

    names: tuple[str, ...]

    @staticmethod
    def of(given: Any, columns: pd.Index) -> Transform | None:
        """From one name or code for all series, or a mapping from some to theirs; None if nothing is changed."""
        by_series = isinstance(given, Mapping | pd.Series)
        names = [_name(None if by_series else given, "transform")] * len(columns)
        for series, each in given.items() if by_series else ():
            names[positions([series], columns)[0]] = _name(each, f"The transform of {series!r}")
        return None if set(names) == {"none"} else Transform(tuple(names))

    @property
    def logged(self) -> Mask:
        return np.array([TRANSFORMS[name][0] == "log" for name in self.names])

    @property
    def grown(self) -> Mask:
        return np.array([TRANSFORMS[name][0] == "growth" for name in self.names])

    @property
    def differences(self) -> Any:
        return np.array([TRANSFORMS[name][1] for name in self.names])

    @property
    def reach(self) -> Any:
        """(k,): how many earlier rows a transformed value needs."""
        return self.differences + self.grown

    @property
    def lost(self) -> int:
        """The first rows, in which some transformed series has no value."""
        return int(self.reach.max())

    def is_undefined(self, values: Floats) -> Mask:
        """The values that have no log, or that the next row cannot grow from."""
        undefined = (values <= 0) & self.logged
        undefined[..., :-1, :] |= (values[..., :-1, :] == 0) & self.grown
        return undefined

    def check(self, panel: Panel, name: str = "data") -> None:
        undefined = self.is_undefined(panel.values)
        if undefined.any():
            row, column = np.argwhere(undefined)[0]
            raise InputError(
                f"The transform {self.names[column]!r} is undefined for the {panel.values[row, column]:g} in "
                f"{panel.place(row, column)} of {name}. Correct it, mark it as missing, or use another transform."
            )

    def rescaled(self, values: Floats) -> Floats:
        found, logged, grown = np.array(values), self.logged, self.grown
        found[..., logged] = np.log(values[..., logged])
        found[..., grown] = values[..., grown] / _earlier(values[..., grown]) - 1
        return found

    def apply(self, values: Floats) -> Floats:
        """The same rows, transformed; NaN where that needs a row before the first."""
        found = self.rescaled(values)
        for order in range(1, self.differences.max() + 1):
            chosen = self.differences >= order
            found[..., chosen] -= _earlier(found[..., chosen])
        return found

    def of_recordings(self, values: Floats, spans: list[slice]) -> Floats:
        """`apply` to each recording's rows. A value that has no log gives NaN."""
        with np.errstate(invalid="ignore", divide="ignore"):
            found = np.vstack([self.apply(values[rows]) for rows in spans])
        return np.where(np.isinf(found), np.nan, found)

    def kept_positive(self, values: Floats, data: Floats) -> Floats:
        """A filled value that has no log becomes half the least in the data."""
        least = np.min(data, axis=0, where=data > 0, initial=np.inf)
        return np.where(self.logged & (values <= 0), least / 2, values)

    def undifferenced(self, dynamics: Dynamics) -> Dynamics:
        """The lags and noise of the rescaled series, from the dynamics of their differences."""
        k, polynomial = len(self.names), np.concatenate([[np.eye(len(self.names))], -dynamics.coef])
        for order in range(1, self.differences.max() + 1):
            polynomial = np.concatenate([polynomial, np.zeros((1, k, k))])
            polynomial[1:] -= polynomial[:-1] * (self.differences >= order)
        design = LagDesign(k, len(polynomial) - 1, intercept=False)
        return Dynamics(design, -polynomial[1:].swapaxes(1, 2).reshape(-1, k), dynamics.sigma)

    def least_over_reach(self, cells: Any) -> Any:
        """(T, k): for each transformed value, the least of `cells` among the values that it is made from."""
        found = np.array(cells)
        for back in range(1, self.lost + 1):
            chosen = self.reach >= back
            found[back:, chosen] = np.minimum(found[back:, chosen], cells[:-back, chosen])
        return found

    def summed(self, paths: Floats, before: Floats | None = None) -> Floats:
        """Undo the differences: from zero, or from the rows of data `before` the paths."""
        found = np.array(paths)
        for order in range(self.differences.max(), 0, -1):
            chosen = self.differences >= order
            found[..., chosen] = np.cumsum(found[..., chosen], axis=-2)
            if before is not None:
                found[..., chosen] += np.diff(self.rescaled(before), order - 1, axis=-2)[..., -1:, chosen]
        return found

    def unscaled(self, paths: Floats, before: Floats) -> Floats:
        """Undo the logs and the growth, after the rows of data `before` the paths."""
        found, logged, grown = np.array(paths), self.logged, self.grown
        with np.errstate(over="ignore"):
            found[..., logged] = np.exp(paths[..., logged])
            if grown.any():
                found[..., grown] = before[..., -1:, grown] * np.cumprod(1 + paths[..., grown], axis=-2)
        return found

    def undo(self, paths: Floats, before: Floats) -> Floats:
        """Transformed paths in the data's units, after the rows of data `before` them."""
        return self.unscaled(self.summed(paths, before), before)


def _name(given: Any, what: str) -> str:
    text = (
        "none" if given is None else str(given).lower().removesuffix(".0").replace("-", "").replace("_", "")
    )
    require(
        text in TRANSFORMS or (text in FRED_CODES and not str(given).startswith("-")),
        f"{what} must be one of {', '.join(TRANSFORMS)}, or a FRED code from 1 to 7, not {given!r}.",
    )
    return FRED_CODES.get(text, text)


def _earlier(values: Floats) -> Floats:
    return np.concatenate([np.full_like(values[..., :1, :], np.nan), values[..., :-1, :]], axis=-2)
