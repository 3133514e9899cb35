"""SCAD (Fan and Li, 2001) and MCP (Zhang, 2010).

They are not convex, so `solve_path` repeats weighted L1 with weights from their slope.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.errors import require_between
from robust_svar.problems.penalties.base import Penalty, SumOfNorms
from robust_svar.problems.penalties.entrywise import L1
from robust_svar.problems.penalties.norms import Norms


@dataclass(frozen=True)
class Concave(L1):
    """A penalty whose slope falls as a coefficient grows. Its `expression` is the L1 step."""

    def relative_slope(self, size: Floats) -> Floats:
        """The slope, from 1 down to 0, at coefficients that are `size` times their L1 threshold."""
        raise NotImplementedError

    def mean_slope(self, size: Floats) -> Floats:
        """The mean of that slope from zero to `size`: the penalty's value over L1's."""
        raise NotImplementedError

    @property
    def is_convex(self) -> bool:
        return False

    def linearised(self, sizes: Floats, through_zero: bool = False) -> Penalty:
        return Tangent(self.mean_slope(sizes) if through_zero else self.relative_slope(sizes))


@stored("tangent penalty")
@dataclass(frozen=True, eq=False, repr=False)
class Tangent(SumOfNorms):
    """Sum of slopes·weights·|b|: a concave part of a sum, made linear at some coefficients."""

    slopes: Floats

    def norms(self, weights: Floats) -> Norms:
        return Norms(self.slopes * weights, np.zeros(weights.shape))

    def __repr__(self) -> str:
        return "Tangent()"


@dataclass(frozen=True)
class SCAD(Concave):
    """L1 up to the threshold, and flat from `a` times the threshold."""

    a: float = 3.7

    def __post_init__(self) -> None:
        require_between(self.a, "SCAD's a", 2, np.inf, strictly=True)

    def relative_slope(self, size: Floats) -> Floats:
        return np.clip((self.a - size) / (self.a - 1), 0, 1)

    def mean_slope(self, size: Floats) -> Floats:
        bent = np.clip(size, 1, self.a)
        return (bent - (bent - 1) ** 2 / (2 * (self.a - 1))) / np.maximum(size, 1)


@dataclass(frozen=True)
class MCP(Concave):
    """The minimax concave penalty: its slope falls in a line, to zero at `a` times the threshold."""

    a: float = 3.0

    def __post_init__(self) -> None:
        require_between(self.a, "MCP's a", 1, np.inf, strictly=True)

    def relative_slope(self, size: Floats) -> Floats:
        return np.clip(1 - size / self.a, 0, 1)

    def mean_slope(self, size: Floats) -> Floats:
        return (1 - np.minimum(size / self.a, 1) / 2) / np.maximum(size / self.a, 1)
