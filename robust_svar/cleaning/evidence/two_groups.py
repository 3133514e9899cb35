"""Are the outliers a population of their own, or the tail of the ordinary values?

This is the two-groups model of Efron (2008), "Microarrays, empirical Bayes and the two-groups model". The sizes of
the ordinary surprises follow Student's t, and those of the second group are log-normal.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, stdtrit

from robust_svar._base.arrays import Floats

_DEGREES = np.array([1.5, 2, 3, 4, 6, 10, 20, 100])[:, None]
_SCALES = np.array([0.85, 0.92, 1.0, 1.08])[:, None, None]  # around the one that matches the median size
_NARROWEST = (
    0.25  # deviation of the second group's log sizes: ordinary noise blurs errors of one size this much
)
_ROUNDS = 8


class Groups(NamedTuple):
    """For each series: the log-likelihood that a second group gains, the degrees of freedom of the first group's
    t distribution, and each outlier's chance of being in the second. `typical` is the second's median size."""

    gains: Floats
    degrees: Floats
    chances: list[Floats]
    typical: float


def two_groups(ordinary: list[Floats], outliers: list[Floats]) -> Groups:
    """From each series' sizes. The series have their own tails and rates, and share the second group's shape."""
    nulls = [_null(*each) for each in zip(ordinary, outliers, strict=True)]
    counts = np.array([len(kept) + len(aside) for kept, aside in zip(ordinary, outliers, strict=True)])
    logs = [np.log(each) for each in outliers]
    chances: list[Floats] = [np.ones(len(each)) for each in outliers]
    gains, degrees = np.zeros((2, len(counts)))
    for _ in range(_ROUNDS):
        weights = np.concatenate(chances) + 1e-12
        centre = np.average(np.concatenate(logs), weights=weights)
        width = max(np.sqrt(np.average((np.concatenate(logs) - centre) ** 2, weights=weights)), _NARROWEST)
        for at, (kept, aside) in enumerate(nulls):
            rate = np.clip(chances[at].sum() / counts[at], 1e-12, 0.5)
            second = (
                np.log(rate / width)
                - logs[at]
                - ((logs[at] - centre) / width) ** 2 / 2
                - np.log(2 * np.pi) / 2
            )
            mixed = np.logaddexp(aside + np.log1p(-rate), second)
            totals = kept + len(ordinary[at]) * np.log1p(-rate) + mixed.sum(axis=1)
            chances[at] = np.exp(second - mixed[np.argmax(totals)])
            degrees[at] = _DEGREES[np.argmax(totals) % len(_DEGREES), 0]
            gains[at] = totals.max() - np.max(kept + aside.sum(axis=1))
    return Groups(gains, degrees, chances, float(np.exp(centre)))


def _null(ordinary: Floats, outliers: Floats) -> tuple[Floats, Floats]:
    """For each candidate t distribution: the ordinary sizes' log-likelihood, and each outlier's."""
    middle = max(np.median(ordinary), 1e-3) if len(ordinary) else 1.0
    scale = _SCALES * middle / stdtrit(_DEGREES, 0.75)
    constant = (
        gammaln((_DEGREES + 1) / 2) - gammaln(_DEGREES / 2) + np.log(2 / np.sqrt(np.pi * _DEGREES) / scale)
    )

    def density(sizes: Floats) -> Floats:
        return (constant - (_DEGREES + 1) / 2 * np.log1p((sizes / scale) ** 2 / _DEGREES)).reshape(
            scale.size, -1
        )

    # Sizes are rounded to a few hundred levels, which keeps a long series quick.
    levels, counts = np.unique(np.round(np.log1p(ordinary), 2), return_counts=True)
    return density(np.expm1(levels)) @ counts, density(outliers)
