"""A penalty as a weighted sum of L1, ridge and group norms."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints


class Groups(NamedTuple):
    """Groups of one size: each row of `members` holds positions in `b.ravel()`, and has one weight."""

    members: Ints
    weights: Floats


class Norms(NamedTuple):
    """A penalty written as sum of l1·|b| + sum of l2·b² + sum over groups of weight·‖b[group]‖."""

    l1: Floats
    l2: Floats
    groups: tuple[Groups, ...] = ()

    def value(self, b: Floats) -> float:
        grouped = sum(g.weights @ np.linalg.norm(b.ravel()[g.members], axis=1) for g in self.groups)
        return float(np.sum(self.l1 * np.abs(b) + self.l2 * b**2) + grouped)

    def prox(self, b: Floats, step: float) -> Floats:
        """The proximal operator, if the norms are nested: that of each in turn, from the inside out."""
        flat = (b - np.clip(b, -step * self.l1, step * self.l1)).ravel()
        for members, weights in sorted(self.groups, key=lambda each: each.members.shape[1]):
            lengths = np.linalg.norm(flat[members], axis=1)
            flat[members] *= np.maximum(1 - step * weights / (lengths + 1e-150), 0)[:, None]
        return flat.reshape(b.shape) / (1 + 2 * step * self.l2)

    def dual_norm(self, gradient: Floats) -> float | None:
        """The least step whose prox takes `gradient` to zero; None unless the norms are disjoint and alone."""
        if self.l2.any() or (self.groups and self.l1.any()) or self._overlaps():
            return None
        sizes = [
            np.abs(gradient).ravel(),
            *(np.linalg.norm(gradient.ravel()[g.members], axis=1) for g in self.groups),
        ]
        weights = np.concatenate([self.l1.ravel(), *(g.weights for g in self.groups)])
        return float(np.max(np.concatenate(sizes) / np.where(weights > 0, weights, np.inf)))

    def _overlaps(self) -> bool:
        members = np.concatenate([np.empty(0, int), *(each.members.ravel() for each in self.groups)])
        return len(np.unique(members)) < len(members)

    def scaled(self, factor: float) -> Norms:
        groups = tuple(Groups(g.members, factor * g.weights) for g in self.groups)
        return Norms(factor * self.l1, factor * self.l2, groups)

    def plus(self, other: Norms) -> Norms:
        return Norms(self.l1 + other.l1, self.l2 + other.l2, self.groups + other.groups)

    @property
    def is_nested(self) -> bool:
        """Whether the prox has a closed form: groups are disjoint or nested, with one ridge weight each."""
        outermost = np.arange(self.l1.size)  # labels the largest group so far that holds each entry
        for members, _ in sorted(self.groups, key=lambda each: each.members.shape[1]):
            if np.bincount(members.ravel()).max() > 1 or np.ptp(self.l2.ravel()[members], axis=1).any():
                return False
            merged = outermost.copy()
            merged[members] = members[:, :1]
            successor = np.empty_like(outermost)
            successor[outermost] = merged
            if (successor[outermost] != merged).any():  # an earlier group was cut in two
                return False
            outermost = merged
        return True


def group_weights(weights: Floats) -> Floats:
    """One weight for each row of entry weights: (mean of 1/w²)^(-1/2) over those above zero, else zero.

    Adaptive weights 1/|pilot| thus give one over the pilot's root mean square, and unit weights give one.
    """
    positive = weights > 0
    inverse_squares = np.divide(1.0, weights**2, out=np.zeros(weights.shape), where=positive).sum(axis=1)
    return np.sqrt(positive.sum(axis=1) / np.maximum(inverse_squares, 1e-300))


def one_weight(weights: Floats) -> float:
    """The weight of all entries taken as one group."""
    return float(group_weights(weights.reshape(1, -1))[0])
