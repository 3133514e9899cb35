"""Penalties on groups of coefficients.

In a VAR with k series, row l·k + j of `b` is series j at lag l + 1, column i is the equation of series i,
and the rows after the lags are exogenous. A penalty leaves alone the entries that its formula does not name.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require, require_between, require_choice, require_count
from robust_svar.problems.penalties import Groups, Norms, Penalty, Sparsity, SumOfNorms

if TYPE_CHECKING:
    import cvxpy as cp


def group_weights(weights: Floats) -> Floats:
    """One weight for each row of entry weights: (mean of 1/w²)^(-1/2) over those above zero, else zero.

    Adaptive weights 1/|pilot| thus give one over the pilot's root mean square, and unit weights give one.
    """
    positive = weights > 0
    inverse_squares = np.divide(1.0, weights**2, out=np.zeros(weights.shape), where=positive).sum(axis=1)
    return np.sqrt(positive.sum(axis=1) / np.maximum(inverse_squares, 1e-300))


@dataclass(frozen=True)
class GroupPenalty(SumOfNorms):
    """(1 - l1_ratio)·sum of group norms + l1_ratio·L1 on the same entries: the sparse group lasso."""

    _: KW_ONLY
    l1_ratio: float = 0.0

    def __post_init__(self) -> None:
        require_between(self.l1_ratio, "l1_ratio", 0, 1)

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        """Given each entry's position, yield arrays with one group a row, each with its multiplier."""
        raise NotImplementedError

    def norms(self, weights: Floats) -> Norms:
        l1, flat, groups = np.zeros(weights.size), weights.ravel(), []
        for members, multiplier in self.groups(np.arange(weights.size).reshape(weights.shape)):
            if members.size:
                l1[members] = self.l1_ratio * flat[members]
                groups.append(
                    Groups(members, (1 - self.l1_ratio) * multiplier * group_weights(flat[members]))
                )
        return Norms(l1.reshape(weights.shape), np.zeros(weights.shape), tuple(groups))

    def sparsity(self) -> Sparsity:
        return "entries" if self.l1_ratio else "groups"


@dataclass(frozen=True)
class GroupLasso(GroupPenalty):
    """Sum of ‖b[group]‖ over any groups, which may overlap.

    `members` is either an integer array of b's shape (or one value a row) that labels each entry's group,
    with a negative label for none, or a list of boolean masks, one a group.
    """

    members: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        members = np.asarray(self.members)
        require(members.dtype.kind in "biu", "GroupLasso takes integer labels or a list of boolean masks.")
        object.__setattr__(self, "members", _frozen(members.tolist()))

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        given = np.asarray(self.members)
        shape = given.shape[1:] if given.dtype == bool else given.shape
        require(
            shape in (positions.shape, positions.shape[:1]),
            f"GroupLasso's groups have shape {shape}, but the penalised block has shape {positions.shape}.",
        )
        masks = given if given.dtype == bool else (given == label for label in np.unique(given[given >= 0]))
        by_size: dict[int, list[Ints]] = {}
        for mask in masks:
            group = positions[mask].ravel()
            by_size.setdefault(len(group), []).append(group)
        for same_size in by_size.values():
            yield np.array(same_size), 1.0


def _frozen(nested: Any) -> Any:
    return tuple(map(_frozen, nested)) if isinstance(nested, list) else nested


@dataclass(frozen=True, kw_only=True)
class _OnLags(SumOfNorms):
    """A penalty that tells lags from other rows. Estimators set `lags`; by default all rows are lags."""

    lags: int | None = None

    def with_lags(self, lags: int) -> Penalty:
        return replace(self, lags=lags)

    def _split(self, entries: Any) -> tuple[Any, Any]:
        """The lag rows, as [lag, source, equation], and the rest."""
        rows, k = entries.shape
        lags = rows // k if self.lags is None else self.lags
        require_count(lags, "lags", least=0)
        require(
            lags * k == rows if self.lags is None else lags * k <= rows,
            f"{type(self).__name__} cannot find the lags of {k} series in {rows} penalised rows. Give it lags=.",
        )
        return entries[: lags * k].reshape(lags, k, k), entries[lags * k :]


@dataclass(frozen=True)
class LagGroup(_OnLags, GroupPenalty):
    """Sum over lags of ‖A_l‖: a whole lag stays or goes."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        yield lagged.reshape(len(lagged), positions.shape[1] ** 2), 1.0


@dataclass(frozen=True)
class OwnOther(_OnLags, GroupPenalty):
    """Sum over lags of sqrt(k)·‖diagonal of A_l‖ + sqrt(k(k - 1))·‖rest of A_l‖."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        own = np.eye(positions.shape[1], dtype=bool)
        for part in (own, ~own):
            yield lagged[:, part], float(np.sqrt(part.sum()))


@dataclass(frozen=True)
class SeriesGroup(_OnLags, GroupPenalty):
    """Sum over pairs (i, j) of the norm of A_l[i, j] across lags: a Granger link stays or goes."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        lagged, _ = self._split(positions)
        yield lagged.reshape(len(lagged), positions.shape[1] ** 2).T, 1.0


@dataclass(frozen=True)
class ExogenousGroup(_OnLags, GroupPenalty):
    """Sum of the norms of the rows after the lags: an exogenous column leaves all equations at once."""

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        yield self._split(positions)[1], 1.0


@dataclass(frozen=True)
class HLag(_OnLags, GroupPenalty):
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
class LagWeighted(_OnLags):
    """Sum over lags of l^power times the weighted L1 norm of A_l. Exogenous rows count as lag 1."""

    power: float = 1.0

    def __post_init__(self) -> None:
        require_between(self.power, "LagWeighted's power", 0, np.inf)

    def norms(self, weights: Floats) -> Norms:
        lagged, rest = self._split(weights)
        growth = np.arange(1.0, len(lagged) + 1)[:, None, None] ** self.power
        l1 = np.vstack([(growth * lagged).reshape(-1, weights.shape[1]), rest])
        return Norms(l1, np.zeros(weights.shape))


@dataclass(frozen=True)
class Nuclear(Penalty):
    """The sum of b's singular values, for a low-rank fit. All weights act as one, as in a group."""

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        import cvxpy as cp

        return group_weights(weights.reshape(1, -1))[0] * cp.normNuc(b)

    def total(self, b: Floats, weights: Floats) -> float:
        return float(group_weights(weights.reshape(1, -1))[0] * np.linalg.norm(b, "nuc"))

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        left, values, right = np.linalg.svd(b, full_matrices=False)
        return left * np.maximum(values - step * group_weights(weights.reshape(1, -1))[0], 0) @ right

    def sparsity(self) -> Sparsity:
        return "none"
