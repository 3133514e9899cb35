"""What a penalty or a constraint is read as: simple functions of affine maps of the coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import DualForm, Norms
from robust_svar.problems.penalties.norms import Groups

Order: TypeAlias = Literal["1", "2", "inf", "1 squared", "nuclear", "spectral"]
Function: TypeAlias = DualForm | float | Order

ABSOLUTE = DualForm(-1.0, 1.0, 0.0)
SQUARE = DualForm(-np.inf, np.inf, 0.5)
AT_MOST_ZERO = DualForm(0.0, np.inf, 0.0)
ZERO = DualForm(-np.inf, np.inf, 0.0)


class Pieces(NamedTuple):
    """The sum of one function over the parts x[0], x[1], ... of x = matrix @ b.ravel() + offset.

    Attributes:
        function: a `DualForm` of each entry, a power of its size, or the order of a norm. For the matrix
            norms a part is a stack of matrices, whose norms are added. Weights are folded into x.
        is_bound: whether, in place of being added up, each norm is at most one, or each entry `ZERO` or
            `AT_MOST_ZERO`.
        matrix: sparse, with one row for each entry of x.
        offset: of x's shape.
    """

    function: Function
    is_bound: bool
    matrix: Any
    offset: Floats

    @property
    def is_on_matrices(self) -> bool:
        return self.function in ("nuclear", "spectral")

    @property
    def sees_plain_entries(self) -> bool:
        """Whether each entry of x is a multiple of one coefficient, with any kink at zero."""
        is_curved = isinstance(self.function, DualForm) and self.function.curvature > 0
        counts = np.diff(self.matrix.indptr)
        is_centred = is_curved or not self.offset.ravel()[counts > 0].any()
        return bool(counts.max() <= 1 and is_centred and not self.is_on_matrices)

    def values(self, b: Floats) -> Floats:
        """The function of each part."""
        x = (self.matrix @ b.ravel()).reshape(self.offset.shape) + self.offset
        if isinstance(self.function, DualForm):
            return x.ravel() if self.is_bound else self.function.value(x.ravel())
        if not isinstance(self.function, str):
            return np.abs(x.ravel()) ** self.function
        if self.function == "1 squared":
            return np.abs(x).sum(axis=1) ** 2
        if self.is_on_matrices:
            return np.linalg.norm(x, "nuc" if self.function == "nuclear" else 2, axis=(2, 3)).sum(axis=1)
        return np.linalg.norm(x, float(self.function), axis=1)

    def holds(self, b: Floats) -> bool:
        """Whether a bound is met."""
        values = np.abs(self.values(b)) if self.function == ZERO else self.values(b)
        return bool(values.max() <= isinstance(self.function, str))


def split_norms(pieces: Sequence[Pieces], shape: tuple[int, ...]) -> tuple[Norms, list[Pieces]]:
    """The pieces that act on plain entries, as `Norms`, and the others."""
    size = int(np.prod(shape))
    l1, l2, groups, rest = np.zeros(size), np.zeros(size), [], []
    for each in pieces:
        matrix = each.matrix
        is_plain = (np.diff(matrix.indptr) == 1) & (each.offset.ravel() == 0)
        if each.function in (ABSOLUTE, SQUARE):
            total, power = (l1, 1) if each.function == ABSOLUTE else (l2, 2)
            first = matrix.indptr[:-1][is_plain]
            total += np.bincount(matrix.indices[first], np.abs(matrix.data[first]) ** power, size)
            if not is_plain.all():
                rest.append(each._replace(matrix=matrix[~is_plain], offset=each.offset[~is_plain]))
        elif each.function == "2" and is_plain.all() and (found := _as_groups(each)):
            groups.append(found)
        else:
            rest.append(each)
    return Norms(l1.reshape(shape), l2.reshape(shape), tuple(groups)), rest


def _as_groups(pieces: Pieces) -> Groups | None:
    """None unless each norm has one weight, and names each of its entries once."""
    members = np.sort(pieces.matrix.indices.reshape(pieces.offset.shape)).astype(int)
    weights = np.abs(pieces.matrix.data).reshape(members.shape)
    is_even = (np.ptp(weights, axis=1) <= 1e-14 * weights[:, 0]).all()
    return Groups(members, weights[:, 0]) if is_even and np.diff(members).all() else None


def as_pieces(groups: Groups, size: int) -> Pieces:
    """Group norms over `size` entries."""
    from scipy.sparse import csr_array

    members, weights = groups
    rows = (np.repeat(weights, members.shape[1]), members.ravel(), np.arange(members.size + 1))
    return Pieces("2", False, csr_array(rows, shape=(members.size, size)), np.zeros(members.shape))
