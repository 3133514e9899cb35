"""Puts a problem's penalty and restrictions into the form that the kernels take."""

from __future__ import annotations

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Problem
from robust_svar.problems.penalties import Groups, Norms
from robust_svar.solvers.kernels.blocks import empty_factors
from robust_svar.solvers.kernels.prox import Nested, OwnProx
from robust_svar.solvers.kernels.separable import Separable
from robust_svar.solvers.spectral import Spectral

_DENSE = 0.55  # from this share of non-zeros, the dual is the quicker problem


def norms_of(problem: Problem) -> Norms | None:
    """The penalty as a sum of norms, less the groups that carry no weight."""
    if not problem.penalised:
        return Norms(problem.weights, problem.weights)
    norms = problem.penalty.norms(problem.weights)
    if norms is None or not norms.groups:
        return norms
    return norms._replace(groups=tuple(each for each in norms.groups if each.weights.any()))


def has_closed_prox(norms: Norms) -> bool:
    """Whether the groups are disjoint or nested, and any ridge term is constant within each."""
    outermost = np.arange(norms.l1.size)  # labels the largest group so far that holds each entry
    for members, _ in sorted(norms.groups, key=lambda each: each.members.shape[1]):
        if np.bincount(members.ravel()).max() > 1 or np.ptp(norms.l2.ravel()[members], axis=1).any():
            return False
        merged = outermost.copy()
        merged[members] = members[:, :1]
        successor = np.empty_like(outermost)
        successor[outermost] = merged
        if (successor[outermost] != merged).any():  # an earlier group was cut in two
            return False
        outermost = merged
    return True


def penalty_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this penalty with these restrictions, or None if they can."""
    if problem.constraints:
        return "it has CVXPY constraints"
    norms = norms_of(problem)
    if norms is None:
        if not problem.penalty.has_prox:
            return f"{problem.penalty!r} has no prox"
        if problem.signs is not None or not (problem.support is None or problem.support.all()):
            return f"the prox of {problem.penalty!r} cannot keep zero or sign restrictions"
    elif not norms.groups:
        return None
    elif not has_closed_prox(norms):
        return "the penalty's groups overlap without nesting, or its ridge weights differ within a group"
    sizes = problem.moments.diagonal()[: problem.penalised]
    if sizes[sizes > 0].min(initial=np.inf) < 1e-8 * sizes.max():
        return "the columns of X differ too much in size for a penalty that ties them together"
    return None


def penalty_form(norms: Norms | None, spectral: Spectral) -> Separable | Nested | OwnProx:
    if norms is None:
        return _own_form(spectral.problem, spectral)
    entries = _separable_form(spectral.problem, norms, spectral)
    return as_nested(entries, norms.groups, spectral) if norms.groups else entries


def _separable_form(problem: Problem, norms: Norms, spectral: Spectral) -> Separable:
    (m, k), penalised, unit = problem.shape, problem.penalised, spectral.unit
    up, down, ridge, last = np.zeros((4, k, m))
    up[:, :penalised] = down[:, :penalised] = norms.l1.T / unit[:, :penalised]
    ridge[:, :penalised] = 2 * norms.l2.T / unit[:, :penalised] ** 2
    if problem.signs is not None:
        up[problem.signs.T < 0] = down[problem.signs.T > 0] = np.inf
    if problem.support is not None:
        up[~problem.support.T] = down[~problem.support.T] = np.inf
    has_ridge = ridge.any()
    carried = np.array([0.0, 0.0, 1.0 if has_ridge else _DENSE])
    coupling = spectral.coupling() if spectral.is_collinear and not has_ridge else np.inf
    return Separable(up, down, ridge, spectral.inverse, empty_factors(k, m), coupling, last, carried)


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
