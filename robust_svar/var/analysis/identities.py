"""Identities: series that are, up to rounding, a weighted sum of others, such as a total or a spread."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.scale import robust_scale
from robust_svar.series.dynamics import Dynamics

_ROUNDING = 1e-4  # the share of a series' variance that an identity may leave: 1% of its deviation
_EXCEPTIONS = 0.05  # the share of rows that may break an identity, as a placeholder in a first row does
_NEGLIGIBLE = 0.02  # a weight, in deviations, that rounding alone could give
_LEAST_NOISE = 1e-8  # of a derived series' variance is its own, so that the covariance has an inverse
_AMPLE_ROWS = 1000  # of a longer table, evenly spaced ones suffice
_ROWS_A_SERIES = 2  # with fewer, any series is close to a sum of the others


class Identity(NamedTuple):
    """`series` moves as the sum of the other series in `weights`, each times its weight."""

    series: Any
    weights: pd.Series

    def __str__(self) -> str:
        terms = " ".join(
            ("- " if weight < 0 else "+ ") + f"{abs(weight):.3g}·{name}".removeprefix("1·")
            for name, weight in self.weights.items()
        )
        return f"{self.series} = {terms.removeprefix('+ ')}"


def find_identities(values: Floats, unknown: Mask) -> dict[int, Floats]:
    """For each series that earlier columns determine, their (k,) weights.

    The search is among the changes from row to row, since trending series are nearly collinear in levels.
    """
    k, complete = values.shape[1], np.ones(len(values), dtype=bool)
    complete[np.flatnonzero(unknown) // k] = False
    rows = np.flatnonzero(complete[1:] & complete[:-1])
    rows = rows[:: len(rows) // (_AMPLE_ROWS + _ROWS_A_SERIES * k * 2) + 1]
    changes = values[rows + 1] - values[rows]
    if k < 2 or len(changes) < _ROWS_A_SERIES * k + 10:
        return {}
    changes -= changes.mean(axis=0)
    # A row that breaks an identity is alone in its direction, so it has a high leverage.
    leverage = np.vecdot(changes @ np.linalg.pinv(changes.T @ changes, 1e-12, hermitian=True), changes)
    changes = changes[np.argsort(leverage)[: int((1 - _EXCEPTIONS) * len(changes))]]
    changes -= changes.mean(axis=0)
    gram = changes.T @ changes
    # Series that move in the exceptional rows alone, such as steps, say nothing here.
    moving = np.flatnonzero(gram.diagonal() > 1e-12 * len(changes))
    found: dict[int, Floats] = {}
    left, deviations = gram.copy(), np.sqrt(gram.diagonal())
    for place, at in enumerate(moving):
        if left[at, at] > _ROUNDING * gram[at, at]:
            left -= np.outer(left[at], left[at]) / left[at, at]
            continue
        parts = np.array([each for each in moving[:place] if each not in found])
        weights = np.linalg.solve(gram[np.ix_(parts, parts)], gram[parts, at])
        sizes = np.abs(weights) * deviations[parts]
        parts = parts[sizes > _NEGLIGIBLE * sizes.max()]
        found[int(at)] = np.zeros(k)
        found[int(at)][parts] = np.linalg.solve(gram[np.ix_(parts, parts)], gram[parts, at])
    return found


def made_to_hold(values: Floats, unknown: Mask, found: dict[int, Floats]) -> Floats:
    """The values, with each derived series following its parts in the rows where any of them was filled."""
    values, rows = values.copy(), np.arange(len(values))
    for at, weights in found.items():
        whole = ~(unknown[:, at] | (unknown @ (weights != 0)))
        parts = values @ weights
        values[~whole, at] = parts[~whole] + np.interp(
            rows[~whole], rows[whole], (values[:, at] - parts)[whole]
        )
    return values


def reconciled(dynamics: Dynamics, values: Floats, within: Mask, found: dict[int, Floats]) -> Dynamics:
    """The dynamics with each derived series' equation made from those of its parts.

    A penalty shrinks each equation its own way, which would leave the derived series a shock of its own.
    """
    B, mixing, own = dynamics.B.copy(), np.eye(values.shape[1]), np.zeros(values.shape[1])
    for at, weights in found.items():
        contrast = np.eye(len(weights))[at] - weights
        remainder = values @ contrast
        forms = np.column_stack([remainder[1:], np.diff(remainder)])[within[1:]]  # constant, or wandering
        centres = np.median(forms, axis=0)
        wanders = int(robust_scale(forms - centres)[0] ** 2 > _ROUNDING * np.var(np.diff(values[:, at])))
        B[:, at], mixing[at] = dynamics.B @ weights, weights
        own[at] = np.mean((forms - centres)[:, wanders] ** 2)  # with any rows that break the identity
        B[: len(weights), at] += wanders * contrast
        B[-1, at] += centres[wanders] * dynamics.design.intercept
    sigma = mixing @ dynamics.sigma @ mixing.T
    own[list(found)] += _LEAST_NOISE * sigma.diagonal()[list(found)]
    return Dynamics(dynamics.design, B, sigma + np.diag(own))


def named_identities(found: dict[int, Floats], scale: Floats, columns: pd.Index) -> list[Identity]:
    """Identities among standardised series, in the data's units."""
    return [
        Identity(columns[at], pd.Series(weights * scale[at] / scale, columns)[weights != 0])
        for at, weights in found.items()
    ]
