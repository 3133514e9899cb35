"""Random orthogonal columns that obey sign and zero restrictions.

They are uniform, and kept or rejected by their signs (Rubio-Ramírez, Waggoner and Zha, 2010). Zeros are imposed
a column at a time, by drawing within the space that they leave (Arias, Rubio-Ramírez and Waggoner, 2018, without
the importance weights).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Mask

_TRIES_AT_ONCE = 20_000  # over all the VARs in a stack: few enough to stay in the processor's cache


class Cone(NamedTuple):
    """What one shock's column q must obey, in each of a stack of VARs.

    Attributes:
        space: (draws, k, free), an orthonormal basis of the columns that obey its zeros.
        signs: (draws, count, k), rows whose products with q must not be negative.
    """

    space: Floats
    signs: Floats

    @staticmethod
    def of(zeros: Floats, signs: Floats) -> Cone:
        """`zeros` is (draws, count, k): rows whose products with q must be zero."""
        basis = np.linalg.qr(zeros.swapaxes(1, 2), mode="complete")[0]
        return Cone(basis[..., zeros.shape[1] :], signs)


def try_rotations(cones: list[Cone], tries: int, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """(draws, tries, k, shocks) orthonormal columns, and (draws, tries): which obey every sign.

    The shocks with the most zeros must come first.
    """
    columns: list[Floats] = []
    kept = np.ones((len(cones[0].space), tries), dtype=bool)
    for space, signs in cones:
        column = rng.standard_normal((len(space), tries, space.shape[2]))
        earlier: list[Floats] = []
        for other in columns:
            earlier.append(_unit_rest(other @ space, earlier))
        column = _unit_rest(column, earlier) @ space.swapaxes(1, 2)
        products = signs @ column.swapaxes(1, 2)
        obeys = (products >= 0).all(axis=1)
        kept &= obeys | (products <= 0).all(axis=1)  # a column's negative is as likely as itself
        columns.append(column * np.where(obeys, 1.0, -1.0)[..., None])
    return np.stack(columns, axis=-1), kept


def one_rotation_each(cones: list[Cone], most_tries: int, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """(draws, k, shocks): each VAR's first rotation that obeys; and which VARs found one."""
    draws, k = cones[0].space.shape[:2]
    found, pending, tried = np.zeros((draws, k, len(cones))), np.arange(draws), 0
    while len(pending) and tried < most_tries:
        tries = min(max(_TRIES_AT_ONCE // len(pending), 10), most_tries - tried)
        columns, kept = try_rotations([Cone(*(part[pending] for part in cone)) for cone in cones], tries, rng)
        done = kept.any(axis=1)
        found[pending[done]] = columns[done, kept[done].argmax(axis=1)]
        pending, tried = pending[~done], tried + tries
    return found, ~np.isin(np.arange(draws), pending)


def many_rotations(
    cones: list[Cone], count: int, most_tries: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Up to `count` rotations of a single VAR that obey, (count, k, shocks), and the share of tries that did."""
    found, total, tried = [], 0, 0
    while total < count and tried < most_tries:
        columns, kept = try_rotations(cones, _TRIES_AT_ONCE, rng)
        found.append(columns[kept])
        total, tried = total + len(found[-1]), tried + _TRIES_AT_ONCE
    return np.concatenate(found)[:count], total / tried


def _unit_rest(vectors: Floats, units: list[Floats]) -> Floats:
    """What the orthonormal `units` leave of the vectors, at length one; zero where they leave nothing."""
    for unit in units:
        vectors = vectors - unit * np.vecdot(vectors, unit)[..., None]
    length = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return vectors / np.where(length > 1e-9, length, np.inf)
