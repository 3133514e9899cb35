"""Puts a problem's penalty and restrictions into the form that the kernels take."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Norms, Problem
from robust_svar.problems.penalties.norms import Groups
from robust_svar.solvers.canonical.penalty import Terms
from robust_svar.solvers.native.hessian import Spectral
from robust_svar.solvers.native.inner.cholesky import empty_factors
from robust_svar.solvers.native.prox.composite import Composite
from robust_svar.solvers.native.prox.composite_forms import as_composite
from robust_svar.solvers.native.prox.dispatch import OwnProx
from robust_svar.solvers.native.prox.nested import Nested
from robust_svar.solvers.native.prox.separable import Separable, empty_workspace

_DENSE = 0.55  # from this share of non-zeros, the dual is the quicker problem


def penalty_form(terms: Terms | None, spectral: Spectral) -> Separable | Nested | Composite | OwnProx:
    if terms is None:
        return _own_form(spectral.problem, spectral)
    entries = _separable_form(spectral.problem, terms.norms, spectral)
    if not terms.norms.groups and not terms.pieces:
        return entries
    nested = as_nested(entries, terms.norms.groups, spectral)
    return as_composite(nested, terms.pieces, spectral.unit) if terms.pieces else nested


def _separable_form(problem: Problem, norms: Norms, spectral: Spectral) -> Separable:
    (m, k), penalised, unit = problem.shape, problem.penalised, spectral.unit
    up, down, ridge, last = np.zeros((4, k, m))
    up[:, :penalised] = down[:, :penalised] = norms.l1.T / unit[:, :penalised]
    if has_ridge := np.count_nonzero(norms.l2):
        ridge[:, :penalised] = 2 * norms.l2.T / unit[:, :penalised] ** 2
    if problem.signs is not None:
        up[problem.signs.T < 0] = down[problem.signs.T > 0] = np.inf
    if problem.support is not None:
        up[~problem.support.T] = down[~problem.support.T] = np.inf
    carried = np.array([0.0, 0.0, 1.0 if has_ridge else _DENSE])
    is_collinear = spectral.is_singular or spectral.inflation > 1e3
    # Past this inflation, the floor under the blocks' pivots would hide a part of the gap.
    trusts_blocks = is_collinear and spectral.inflation * m < 1e11 and not has_ridge
    coupling = spectral.coupling() if trusts_blocks else np.inf
    factors, space = empty_factors(k, m), empty_workspace(k, m)
    return Separable(up, down, ridge, spectral.inverse, factors, coupling, last, carried, space)


def as_nested(entries: Separable, unsorted: tuple[Groups, ...], spectral: Spectral) -> Nested:
    k, m = spectral.unit.shape
    groups = sorted(unsorted, key=lambda each: each.members.shape[1])
    members = np.concatenate([np.empty(0, int), *(each.members.ravel() for each in groups)])
    sizes = [np.full(len(each.members), each.members.shape[1]) for each in groups]
    weights = np.concatenate([[], *(each.weights for each in groups)]) / spectral.unit[0, 0]
    transposed = (members % k * m + members // k).astype(np.uint32)
    return Nested(
        entries, transposed, np.cumsum(np.concatenate([[0], *sizes])), weights, spectral.splitting()
    )


def _own_form(problem: Problem, spectral: Spectral) -> OwnProx:
    penalised, unit = problem.penalised, float(spectral.unit[0, 0])

    def prox(point: Floats, step: float) -> Floats:
        moved = point.copy()
        block = problem.penalty.prox(point[:, :penalised].T / unit, problem.weights, step / unit**2)
        moved[:, :penalised] = unit * np.asarray(block).T
        return moved

    def value(coef: Floats) -> float:
        return problem.penalty.total(coef[:, :penalised].T / unit, problem.weights)

    return OwnProx(prox, value, spectral.splitting())
