"""Penalties on the lag matrices of a VAR (Nicholson, Matteson and Bien, 2017; HLag: Nicholson et al., 2020).

In a VAR with k series, row l·k + j of `b` is series j at lag l + 1, column i is the equation of series i,
and the rows after the lags are exogenous. A penalty leaves alone the entries that its formula does not name.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require, require_between, require_choice, require_count
from robust_svar.problems.penalties.base import Penalty, SumOfNorms
from robust_svar.problems.penalties.groups import GroupPenalty
from robust_svar.problems.penalties.norms import Norms


def lag_count(penalty: Any, shape: tuple[int, ...]) -> int:
    """The penalty's `lags`, or as many as fill a block of this shape."""
    rows, k = shape
    lags = rows // k if penalty.lags is None else penalty.lags
    require_count(lags, "lags", least=0)
    require(
        lags * k == rows if penalty.lags is None else lags * k <= rows,
        f"{type(penalty).__name__} cannot find the lags of {k} series in {rows} penalised rows. Give it lags=.",
    )
    return lags


@dataclass(frozen=True, kw_only=True)
class OnLags(SumOfNorms):
    """A penalty that tells lags from other rows. Estimators set `lags`; by default all rows are lags."""

    lags: int | None = None

    def with_lags(self, lags: int) -> Penalty:
        return replace(self, lags=lags)

    def _split(self, entries: Any) -> tuple[Any, Any]:
        """The lag rows, as [lag, source, equation], and the rest."""
        k, lags = entries.shape[1], lag_count(self, entries.shape)
        return entries[: lags * k].reshape(lags, k, k), entries[lags * k :]


@dataclass(frozen=True)
class LagGroup(OnLags, GroupPenalty):
    """Sum over lags of ‖A_l‖: a whole lag stays or goes."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        yield lagged.reshape(len(lagged), positions.shape[1] ** 2), 1.0


@dataclass(frozen=True)
class OwnOther(OnLags, GroupPenalty):
    """Sum over lags of sqrt(k)·‖diagonal of A_l‖ + sqrt(k(k - 1))·‖rest of A_l‖."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        own = np.eye(positions.shape[1], dtype=bool)
        for part in (own, ~own):
            yield lagged[:, part], float(np.sqrt(part.sum()))


@dataclass(frozen=True)
class SeriesGroup(OnLags, GroupPenalty):
    """Sum over pairs (i, j) of the norm of A_l[i, j] across lags: a Granger link stays or goes."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        yield lagged.reshape(len(lagged), positions.shape[1] ** 2).T, 1.0


@dataclass(frozen=True)
class ExogenousGroup(OnLags, GroupPenalty):
    """Sum of the norms of the rows after the lags: an exogenous column leaves all equations at once."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        yield self._split(positions)[1], 1.0


@dataclass(frozen=True)
class HLag(OnLags, GroupPenalty):
    """Hierarchical lags: nested groups under which a lag enters only after the shorter ones.

    "componentwise" gives each equation its own order: the sum over i and l of ‖A_l..p[i, :]‖.
    "own-other" adds each of those groups without A_l[i, i], so that a series' own lag enters first.
    "elementwise" gives each pair its own order: the sum over i, j and l of ‖A_l..p[i, j]‖.
    """

    form: Literal["componentwise", "own-other", "elementwise"] = "componentwise"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(self.form, "HLag's form", ("componentwise", "own-other", "elementwise"))

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        k = positions.shape[1]
        for lag in range(len(lagged)):
            if self.form == "elementwise":
                yield lagged[lag:].reshape(-1, k * k).T, 1.0
                continue
            by_equation = lagged[lag:].reshape(-1, k).T
            yield by_equation, 1.0
            if self.form == "own-other":
                yield by_equation[np.eye(k, by_equation.shape[1]) == 0].reshape(k, -1), 1.0


@dataclass(frozen=True)
class LagWeighted(OnLags):
    """Sum over lags of l^power times the weighted L1 norm of A_l. Exogenous rows count as lag 1."""

    power: float = 1.0

    def __post_init__(self) -> None:
        require_between(self.power, "LagWeighted's power", 0, np.inf)

    def norms(self, weights: Floats) -> Norms:
        lagged, rest = self._split(weights)
        growth = np.arange(1.0, len(lagged) + 1)[:, None, None] ** self.power
        l1 = np.vstack([(growth * lagged).reshape(-1, weights.shape[1]), rest])
        return Norms(l1, np.zeros(weights.shape))
