"""The value of nested group norms, and their prox (Jenatton et al., 2011)."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import kernel, leaf
from robust_svar.solvers.native.inner.eigenbasis import Eigenbasis
from robust_svar.solvers.native.prox.separable import Separable, separable_value


class Nested(NamedTuple):
    """Entrywise terms, plus weight·norm for groups that are disjoint or nested, smallest first.

    Group g holds the flat positions members[starts[g] : starts[g + 1]].
    """

    entries: Separable
    members: Ints
    starts: Ints
    weights: Floats
    eigenbasis: Eigenbasis


@leaf
def _group_norm(penalty: Nested, flat: Floats, group: int) -> float:
    total = 0.0
    for position in penalty.members[penalty.starts[group] : penalty.starts[group + 1]]:
        total += flat[position] ** 2
    return np.sqrt(total)


@kernel
def nested_prox(penalty: Nested, point: Floats, step: float, out: Floats) -> None:
    """For nested groups the prox is that of each group in turn, from the inside out."""
    up, down, ridge = penalty.entries.up, penalty.entries.down, penalty.entries.ridge
    for i in range(point.shape[0]):
        for j in range(point.shape[1]):
            out[i, j] = max(point[i, j] - step * up[i, j], 0.0) + min(point[i, j] + step * down[i, j], 0.0)
    flat = out.ravel()
    for group in range(len(penalty.weights)):
        kept = max(1.0 - step * penalty.weights[group] / (_group_norm(penalty, flat, group) + 1e-300), 0.0)
        for position in penalty.members[penalty.starts[group] : penalty.starts[group + 1]]:
            flat[position] *= kept
    for i in range(point.shape[0]):
        for j in range(point.shape[1]):
            out[i, j] /= 1.0 + step * ridge[i, j]


@kernel
def nested_value(penalty: Nested, coef: Floats) -> float:
    total, flat = separable_value(penalty.entries, coef), coef.ravel()
    for group in range(len(penalty.weights)):
        total += penalty.weights[group] * _group_norm(penalty, flat, group)
    return total
