"""Puts `Pieces` into the form that the kernels take."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.problems import DualForm
from robust_svar.solvers.canonical.pieces import Pieces
from robust_svar.solvers.native.prox.composite import Affine, Composite
from robust_svar.solvers.native.prox.conjugate import (
    L1_BALL,
    L1_SQUARED,
    L2_BALL,
    NUCLEAR_BALL,
    SPECTRAL_BALL,
    Blocks,
)
from robust_svar.solvers.native.prox.nested import Nested

_OWN_BALL = {"1": L1_BALL, "2": L2_BALL, "nuclear": NUCLEAR_BALL, "spectral": SPECTRAL_BALL}
_DUAL_BALL = {
    "1 squared": L1_SQUARED,
    "inf": L1_BALL,
    "2": L2_BALL,
    "nuclear": SPECTRAL_BALL,
    "spectral": NUCLEAR_BALL,
}


def as_composite(nested: Nested, unsorted: Sequence[Pieces], unit: Floats) -> Composite:
    """The kernels' coefficients are B' times `unit`."""
    pieces = sorted(unsorted, key=lambda each: [DualForm, float, str].index(type(each.function)))
    starts = np.cumsum([0, *(each.offset.size for each in pieces)])
    affine = _stacked(pieces, unit)
    scale = _row_scales(affine)
    forms, vectors, weights = [np.empty((0, 3))], [np.empty((0, 6), int)], scale.copy()
    powers: list[float] = []
    matrices: list[Ints] = []
    for each, start in zip(pieces, starts, strict=False):
        rows, shape = slice(start, start + each.offset.size), each.offset.shape
        own = scale[rows]
        if isinstance(each.function, DualForm):
            forms.append(np.column_stack([1 / own, 1 / own, own**2]) * each.function)
            continue
        if not isinstance(each.function, str):
            weights[rows] = own**-each.function
            powers += [each.function] * own.size
            continue
        if each.is_on_matrices:  # they allow one scale each
            own[:] = np.repeat(own.reshape(shape[0], -1).min(axis=1), own.size // shape[0])
        weights[rows] = 1 / own if each.is_bound or each.function == "1 squared" else own
        ball = (_OWN_BALL if each.is_bound else _DUAL_BALL)[each.function]
        norms = np.tile([ball, each.is_bound, 0, *shape[1:], 1, 1][:6], (shape[0], 1))
        norms[:, 2] = np.arange(start, rows.stop, own.size // shape[0])
        (matrices if each.is_on_matrices else vectors).append(norms)
    tables = np.vstack(forms), np.array(powers), np.vstack(vectors), np.vstack(matrices) if matrices else None
    blocks = Blocks(*tables, weights, np.zeros(sum(map(len, vectors))))
    scaled = affine._replace(values=affine.values * scale[affine.rows], offset=affine.offset * scale)
    return Composite(nested, scaled, blocks, np.zeros(len(scale)), nested.eigenbasis)


def _stacked(pieces: Sequence[Pieces], unit: Floats) -> Affine:
    k, m = unit.shape
    counts = np.concatenate([np.diff(each.matrix.indptr) for each in pieces])
    entries = np.concatenate([each.matrix.indices for each in pieces])
    columns = (entries % k * m + entries // k).astype(np.uint32)
    values = np.concatenate([each.matrix.data for each in pieces]) / unit.ravel()[columns]
    offset = np.concatenate([each.offset.ravel() for each in pieces])
    return Affine(np.repeat(np.arange(len(counts), dtype=np.uint32), counts), columns, values, offset)


def _row_scales(affine: Affine) -> Floats:
    """Factors that make the rows alike in length, and the matrix's norm at most one by Gershgorin's bound."""
    rows, columns, values, offset = affine
    lengths = np.sqrt(np.bincount(rows, values**2, len(offset)))
    sizes = np.abs(values) / lengths[rows]
    crowding = np.bincount(rows, sizes * np.bincount(columns, sizes)[columns], len(offset))
    return 1 / np.where(lengths > 0, lengths * np.sqrt(crowding), 1.0)
