"""Puts a problem's penalty and restrictions into the form that the kernels take."""

from __future__ import annotations

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Problem
from robust_svar.problems.penalties import Norms
from robust_svar.solvers.kernels.active_set import Separable
from robust_svar.solvers.kernels.face import empty_factors
from robust_svar.solvers.kernels.prox import Nested, OwnProx
from robust_svar.solvers.spectral import Spectral


def norms_of(problem: Problem) -> Norms | None:
    """The penalty as a sum of norms, less the groups that carry no weight."""
    if not problem.penalised:
        return Norms(problem.weights, problem.weights)
    norms = problem.penalty.norms(problem.weights)
    return norms and norms._replace(groups=tuple(each for each in norms.groups if each.weights.any()))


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


def separable_form(problem: Problem, norms: Norms, spectral: Spectral) -> Separable:
    (m, k), penalised, unit = problem.shape, problem.penalised, spectral.unit
    up, down, ridge = np.zeros((3, k, m))
    up[:, :penalised] = down[:, :penalised] = norms.l1.T / unit[:, :penalised]
    ridge[:, :penalised] = 2 * norms.l2.T / unit[:, :penalised] ** 2
    if problem.signs is not None:
        up[problem.signs.T < 0] = down[problem.signs.T > 0] = np.inf
    if problem.support is not None:
        up[~problem.support.T] = down[~problem.support.T] = np.inf
    return Separable(up, down, ridge, empty_factors(k, m))


def nested_form(entries: Separable, norms: Norms, spectral: Spectral) -> Nested:
    k, m = spectral.unit.shape
    groups = sorted(norms.groups, key=lambda each: each.members.shape[1])
    members = np.concatenate([np.empty(0, int), *(each.members.ravel() for each in groups)])
    sizes = [np.full(len(each.members), each.members.shape[1]) for each in groups]
    weights = np.concatenate([[], *(each.weights for each in groups)]) / spectral.unit[0, 0]
    transposed = (members % k * m + members // k).astype(np.uint32)
    return Nested(
        entries, transposed, np.cumsum(np.concatenate([[0], *sizes])), weights, spectral.splitting()
    )


def own_form(problem: Problem, spectral: Spectral) -> OwnProx:
    penalised, unit = problem.penalised, float(spectral.unit[0, 0])

    def prox(point: Floats, step: float) -> Floats:
        moved = point.copy()
        block = problem.penalty.prox(point[:, :penalised].T / unit, problem.weights, step / unit**2)
        moved[:, :penalised] = unit * np.asarray(block).T
        return moved

    def value(coef: Floats) -> float:
        return problem.penalty.total(coef[:, :penalised].T / unit, problem.weights)

    return OwnProx(prox, value, spectral.splitting())
