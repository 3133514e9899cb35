"""The group lasso (Yuan and Lin, 2006) and the sparse group lasso (Simon et al., 2013)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.errors import require, require_between
from robust_svar.problems.penalties.base import Sparsity, SumOfNorms
from robust_svar.problems.penalties.norms import Groups, Norms, group_weights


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

    def masks(self, shape: tuple[int, ...]) -> Mask:
        """One mask of this shape for each group."""
        masks = [np.broadcast_to(each.reshape(shape[0], -1), shape) for each in self._each(shape)]
        return np.array(masks, dtype=bool).reshape(-1, *shape)

    def _each(self, block: tuple[int, ...]) -> Iterator[Mask]:
        given = np.asarray(self.members)
        shape = given.shape[1:] if given.dtype == bool else given.shape
        require(
            shape in (block, block[:1]),
            f"GroupLasso's groups have shape {shape}, but the penalised block has shape {block}.",
        )
        return (
            iter(given) if given.dtype == bool else (given == label for label in np.unique(given[given >= 0]))
        )

    def groups(self, positions: Ints) -> Iterator[tuple[Ints, float]]:
        by_size: dict[int, list[Ints]] = {}
        for mask in self._each(positions.shape):
            group = positions[mask].ravel()
            by_size.setdefault(len(group), []).append(group)
        for same_size in by_size.values():
            yield np.array(same_size), 1.0


def _frozen(nested: Any) -> Any:
    return tuple(map(_frozen, nested)) if isinstance(nested, list) else nested
