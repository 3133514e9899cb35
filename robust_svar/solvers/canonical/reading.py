"""A penalty, or a problem's constraints, as `Pieces`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy.sparse import csr_array, vstack

from robust_svar._base.arrays import Floats, Ints
from robust_svar.problems import DualForm, Problem
from robust_svar.problems.declaration import restrictions
from robust_svar.solvers.canonical.atoms import Dissection, UnreadableError, dissect, name_of
from robust_svar.solvers.canonical.pieces import ABSOLUTE, AT_MOST_ZERO, SQUARE, ZERO, Function, Pieces

_LINEAR = DualForm(1.0, 1.0, 0.0)


class _Parts(NamedTuple):
    """Parts of `Pieces`, whose x is `factors` times these `rows` of a matrix."""

    function: Function
    rows: Ints
    factors: Floats


def read_sum(build: Callable[[cp.Expression], cp.Expression], shape: tuple[int, ...]) -> list[Pieces] | None:
    """Pieces that add up to an expression's entries; None if it cannot be read."""
    b = cp.Variable(shape)
    expression = cp.sum(build(b))
    try:
        found = dissect([expression], b)
        outer = found.outer.toarray().ravel()
        # The affine remainder joins the atoms' arguments, as one row for each entry and one for the constant.
        remainder = np.append(outer[: b.size], outer[-1])
        used, first = np.flatnonzero(remainder), found.inner.shape[0]
        extra = csr_array((remainder[used], used, np.arange(len(used) + 1)), shape=(len(used), b.size + 1))
        parts = [_Parts(_LINEAR, first + np.arange(len(used))[:, None], np.ones((len(used), 1)))]
        parts += _weighted(found, outer[b.size : -1])
    except UnreadableError:
        return None
    pieces = _gathered(parts, csr_array(vstack([found.inner, extra])), is_bound=False)
    rng = np.random.default_rng(0)
    for scale in (1e-3, 1.0, 1e3):
        b.value = scale * rng.standard_normal(b.shape)
        values = np.concatenate([[], *(each.values(b.value) for each in pieces)])
        if not abs(values.sum() - expression.value) <= 1e-10 * np.abs(values).sum():
            return None
    return pieces


def _weighted(found: Dissection, weights: Floats) -> Iterator[_Parts]:
    """The atoms, each value with its weight."""
    for function, rows in _with_rows(found):
        own, weights = weights[: len(rows)], weights[len(rows) :]
        if own.min() < 0:
            raise UnreadableError
        rows, own = rows[own > 0], own[own > 0]
        if degree := _degree(function):
            yield _Parts(function, rows, (np.ones(rows.T.shape) * own ** (1 / degree)).T)
        elif isinstance(function, DualForm):
            low, high, curvature = function
            for weight in np.unique(own):
                same = rows[own == weight]
                yield _Parts(
                    DualForm(weight * low, weight * high, curvature / weight), same, np.ones(same.shape)
                )


def _degree(function: Function) -> float | None:
    """The power by which a factor on x comes out of the function. Huber's has none: a weight changes its form."""
    if isinstance(function, DualForm):
        return 1 if not function.curvature else 2 if function.high == np.inf else None
    return (2 if function == "1 squared" else 1) if isinstance(function, str) else function


def read_constraints(problem: Problem) -> list[Pieces] | None:
    """Bounds that hold just where the problem's CVXPY constraints do; None if they cannot be read."""
    b = cp.Variable(problem.shape)
    constraints = restrictions(problem.replace(support=None, signs=None), b)
    if not constraints:
        return []
    try:
        sides = [_side(each) for each in constraints]
        found = dissect(sides, b)
        is_equality = np.repeat(
            [name_of(each) == "equality" for each in constraints], [s.size for s in sides]
        )
        on_b, on_atoms = (
            found.outer[:, np.r_[: b.size, found.outer.shape[1] - 1]],
            found.outer[:, b.size : -1],
        )
        is_linear = np.diff(on_atoms.indptr) == 0
        if on_b[~is_linear][:, :-1].nnz:
            raise UnreadableError
        values = [(function, each) for function, rows in _with_rows(found) for each in rows]
        room, parts = -on_b[:, [b.size]].toarray().ravel(), []
        for row in np.flatnonzero(~is_linear):
            span = slice(*on_atoms.indptr[row : row + 2])
            parts.append(_ball([values[at] for at in on_atoms.indices[span]], on_atoms.data[span], room[row]))
    except UnreadableError:
        return None
    for function, chosen in ((ZERO, is_equality), (AT_MOST_ZERO, ~is_equality)):
        rows = found.inner.shape[0] + np.flatnonzero(is_linear & chosen)[:, None]
        parts.append(_Parts(function, rows, np.ones(rows.shape)))
    return _gathered(parts, csr_array(vstack([found.inner, on_b])), is_bound=True)


def _side(constraint: Any) -> cp.Expression:
    """The expression that must be zero, or at most zero."""
    if name_of(constraint) not in ("equality", "inequality"):
        raise UnreadableError
    left, right = constraint.args
    if name_of(left) == "max" and left.size == right.size == 1 and not left.is_constant():
        return left.args[0] - right
    return constraint.expr


def _ball(values: list[tuple[Any, Ints]], weights: Floats, room: float) -> _Parts:
    """Weighted values of atoms, whose sum is at most `room`."""
    function, first = values[0]
    if not room > 0 or weights.min() < 0 or any(f != function or r.shape != first.shape for f, r in values):
        raise UnreadableError
    rows, shares = np.concatenate([each for _, each in values])[None], weights / room
    if function in (ABSOLUTE, SQUARE):
        return (
            _Parts("1", rows, shares[None])
            if function == ABSOLUTE
            else _Parts("2", rows, np.sqrt(shares)[None])
        )
    if function in ("spectral", "nuclear"):
        return _Parts(function, rows, shares[:, None, None] * np.ones(rows.shape))
    if len(values) > 1 or function not in ("2", "inf"):
        raise UnreadableError
    rows = rows if function == "2" else rows.T  # each entry is bounded by itself
    return _Parts("2", rows, np.full(rows.shape, shares[0]))


def _with_rows(found: Dissection) -> Iterator[tuple[Function, Ints]]:
    """Each atom's function, and its members as rows of the inner matrix."""
    first = 0
    for atom in found.atoms:
        yield atom.function, first + atom.members
        first += atom.argument.size


def _gathered(parts: Iterable[_Parts], matrix: Any, is_bound: bool) -> list[Pieces]:
    """Parts of one function and shape are joined, so that a loop over groups costs no more than an axis."""
    alike: dict[Any, list[_Parts]] = {}
    for each in parts:
        if each.rows.size:
            alike.setdefault((each.function, each.rows.shape[1:]), []).append(each)
    pieces = []
    for (function, _), same in alike.items():
        rows, factors = np.concatenate([p.rows for p in same]), np.concatenate([p.factors for p in same])
        chosen = matrix[rows.ravel()]
        chosen.data *= np.repeat(factors.ravel(), np.diff(chosen.indptr))
        offset = chosen[:, [matrix.shape[1] - 1]].toarray().reshape(rows.shape)
        pieces.append(Pieces(function, is_bound, chosen[:, :-1], offset))
    return pieces
