"""Takes CVXPY expressions apart into known convex atoms and the affine maps around them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from scipy.sparse import csr_array, hstack, issparse

from robust_svar._base.arrays import Ints
from robust_svar.problems import DualForm
from robust_svar.problems.penalties.ties import square_root
from robust_svar.solvers.canonical.pieces import ABSOLUTE, SQUARE, Function, Order

_POSITIVE_PART = DualForm(0.0, 1.0, 0.0)
_POSITIVE_SQUARE = DualForm(0.0, np.inf, 0.5)


class UnreadableError(Exception):
    """The expression holds something for which there is no rule."""


class Atom(NamedTuple):
    """A function of an affine `argument`. Its i-th value takes the entries `members[i]`, counted row by row."""

    function: Function
    argument: cp.Expression
    members: Ints
    stand_in: cp.Variable


class Dissection(NamedTuple):
    """Two sparse matrices, whose last column is a constant.

    `outer` gives the expressions' entries from b and the atoms' values, and `inner` the atoms' arguments from b.
    """

    outer: Any
    atoms: list[Atom]
    inner: Any


def dissect(expressions: Sequence[cp.Expression], b: cp.Variable) -> Dissection:
    if any(variable is not b for each in expressions for variable in each.variables()):
        raise UnreadableError
    rewriter = _Rewriter()
    outer = [rewriter.affine(each) for each in expressions]
    atoms, rows = rewriter.atoms, sum(each.size for each in outer)
    matrix = _matrix_of(outer + [each.argument for each in atoms], [b] + [each.stand_in for each in atoms])
    return Dissection(matrix[:rows], atoms, matrix[rows:][:, np.r_[: b.size, matrix.shape[1] - 1]])


def _matrix_of(expressions: list[cp.Expression], variables: list[cp.Variable]) -> Any:
    """The matrix that takes the variables' entries, and a one, to those of affine expressions."""
    stack, entries = (
        cp.hstack([cp.vec(each, order="C") for each in group]) for group in (expressions, variables)
    )
    # CVXPY orders its columns in its own way; the objective's coefficients label them.
    labelled = cp.Problem(cp.Minimize(np.arange(1.0, entries.size + 1) @ entries), [stack == 0])
    data = labelled.get_problem_data("CLARABEL", ignore_dpp=True)[0]
    if data["A"].shape != (stack.size, entries.size) or not np.isfinite(data["b"]).all():
        raise UnreadableError
    matrix = csr_array(hstack([data["A"][:, np.argsort(data["c"])], csr_array(-data["b"][:, None])]))
    matrix.eliminate_zeros()
    rng = np.random.default_rng(0)
    for each in variables:
        each.value = rng.standard_normal(each.shape)
    point = np.append(entries.value, 1.0)
    if not (np.abs(matrix @ point - stack.value) <= 1e-10 * (abs(matrix) @ np.abs(point))).all():
        raise UnreadableError
    return matrix


def name_of(expression: Any) -> str:
    """The name of a CVXPY atom, the same in each of its releases."""
    kind = type(expression)
    name = kind.__name__.lower().removesuffix("approx").removesuffix("atom")
    return name if kind.__module__.startswith("cvxpy.") else ""


class _Rewriter:
    """Replaces each convex atom by a variable that stands in for its value."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []

    def affine(self, e: Any) -> cp.Expression:
        if e.is_affine():
            return e
        name, x = name_of(e), e.args[0]
        if name and isinstance(e, AffAtom):
            return e.copy([self.affine(each) for each in e.args])
        if name == "abs":
            return self.affine(x) if x.is_nonneg() else self._entrywise(ABSOLUTE, x)
        if name == "huber" and e.M.size == 1:
            corner = float(e.M.value)
            return self._entrywise(DualForm(-2 * corner, 2 * corner, 0.5), _unsigned(x))
        if name == "power" and e.p.value in (1, 2):
            return self.affine(x) if e.p.value == 1 else self._square(x)
        if name == "power" and name_of(x) == "abs" and e.p.value > 1:
            return self._entrywise(float(e.p.value), x.args[0])
        if name == "norm1":
            return _summed(self.affine(cp.abs(x)), e)
        if name == "quad_over_lin" and e.args[1].is_constant():
            return _summed(self._square(x), e) / e.args[1]
        if name == "quadform" and x.is_affine() and e.args[1].is_constant():
            matrix = e.args[1].value
            root = square_root(matrix.toarray() if issparse(matrix) else matrix)
            return cp.reshape(cp.sum(self._square(root @ cp.vec(x, order="C"))), e.shape, "C")
        if name == "minimum":
            return -self.affine(_flipped(e))
        if name == "maximum":
            floor, excesses = _excesses(e)
            return sum((self._entrywise(_POSITIVE_PART, each) for each in excesses), floor)
        if name == "pnorm" and e.p == 2:
            return self._norm("2", _unsigned(x), e)
        if name == "norm_inf" or (name == "max" and name_of(x) == "abs"):
            return self._norm("inf", _unsigned(x), e)
        if name in ("normnuc", "sigma_max"):
            members = np.arange(x.size).reshape(1, 1, *x.shape)
            return self._atom("nuclear" if name == "normnuc" else "spectral", x, members, e.shape)
        raise UnreadableError

    def _square(self, x: Any) -> cp.Expression:
        if name_of(x) == "pnorm" and x.p == 2:
            return _summed(self._square(x.args[0]), x)
        if name_of(x) == "norm1" or (name_of(x) == "sum" and name_of(x.args[0]) == "abs"):
            return self._norm("1 squared", _unsigned(x.args[0]), x)
        if name_of(x) == "negexpression" and name_of(x.args[0]) == "minimum":
            x = _flipped(x.args[0])
        if name_of(x) == "maximum":
            floor, excesses = _excesses(x)
            if not floor.is_constant() or np.any(floor.value):
                raise UnreadableError
            return sum(self._entrywise(_POSITIVE_SQUARE, each) for each in excesses)
        return self._entrywise(SQUARE, _unsigned(x))

    def _entrywise(self, function: DualForm | float, x: cp.Expression) -> cp.Expression:
        return self._atom(function, x, np.arange(x.size)[:, None], x.shape)

    def _norm(self, order: Order, x: cp.Expression, e: Any) -> cp.Expression:
        members = np.arange(x.size).reshape(x.shape)
        if not isinstance(e.axis, int | None):
            raise UnreadableError
        members = members if e.axis is None else np.moveaxis(members, e.axis, -1)
        return self._atom(order, x, members.reshape(e.size, -1), e.shape)

    def _atom(self, function: Function, x: Any, members: Ints, shape: Any) -> cp.Expression:
        if not x.is_affine() or x.is_complex():
            raise UnreadableError
        self.atoms.append(Atom(function, x, members, cp.Variable(shape)))
        return self.atoms[-1].stand_in


def _unsigned(x: Any) -> cp.Expression:
    """The argument of an even function, to which an absolute value makes no difference."""
    return x.args[0] if name_of(x) == "abs" else x


def _flipped(minimum: Any) -> cp.Expression:
    """Minus a minimum, as a maximum."""
    return cp.maximum(*(-each for each in minimum.args))


def _summed(x: cp.Expression, like: Any) -> cp.Expression:
    return cp.sum(x, axis=getattr(like, "axis", None), keepdims=getattr(like, "keepdims", False))


def _excesses(maximum: Any) -> tuple[cp.Expression, list[cp.Expression]]:
    """A maximum of two as an affine floor plus the positive parts of excesses, at most one of them positive."""
    if len(maximum.args) != 2:
        raise UnreadableError
    top, floor = sorted(maximum.args, key=lambda each: (each.is_affine(), each.is_constant()))
    if top.is_affine():
        return floor, [top - floor]
    terms = [*(top.args if name_of(top) == "addexpression" else [top]), -floor]
    varying = [each for each in terms if not each.is_constant()]
    if len(varying) != 1 or name_of(varying[0]) != "abs":
        raise UnreadableError
    shift = sum(each.value for each in terms if each.is_constant())
    if np.max(shift) > 0:
        raise UnreadableError
    return floor, [sign * varying[0].args[0] + shift for sign in (1, -1)]
