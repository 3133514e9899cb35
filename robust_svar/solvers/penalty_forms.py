"""Puts a problem's penalty and restrictions into the form that the kernels take."""

from __future__ import annotations

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Problem
from robust_svar.problems.penalties import Groups, Norms, parts_of
from robust_svar.solvers.composite_forms import as_composite
from robust_svar.solvers.kernels.blocks import empty_factors
from robust_svar.solvers.kernels.composite import Composite
from robust_svar.solvers.kernels.nested import Nested
from robust_svar.solvers.kernels.prox import OwnProx
from robust_svar.solvers.kernels.separable import Separable, empty_workspace
from robust_svar.solvers.reading import Terms, bounds_of, read_terms
from robust_svar.solvers.reading.pieces import as_pieces
from robust_svar.solvers.spectral import Spectral

_DENSE = 0.55  # from this share of non-zeros, the dual is the quicker problem


def norms_of(problem: Problem) -> Norms | None:
    """The penalty as a sum of norms, less the groups that carry no weight."""
    if not problem.penalised:
        return Norms(problem.weights, problem.weights)
    norms = problem.penalty.norms(problem.weights)
    if norms is None and not any(part.is_built_in and part.has_prox for _, part in parts_of(problem.penalty)):
        terms = read_terms(problem.penalty, problem.weights)
        norms = None if terms is None or terms.pieces else terms.norms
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


def _takes_own_prox(problem: Problem) -> bool:
    """Whether the penalty has a prox, and there are no restrictions that it would ignore."""
    is_open = problem.signs is None and (problem.support is None or problem.support.all())
    return bool(problem.penalty.has_prox and is_open and not problem.constraints)


def terms_of(problem: Problem) -> Terms | None:
    """The penalty and constraints as norms with a closed prox, and pieces; None for an own prox, or if unreadable."""
    norms, bounds = norms_of(problem), bounds_of(problem)
    if bounds is None or (norms is None and _takes_own_prox(problem)):
        return None
    terms = read_terms(problem.penalty, problem.weights) if norms is None else Terms(norms, [])
    if terms is None:
        return None
    norms, pieces = terms
    if norms.groups and not has_closed_prox(norms):
        pieces = [*pieces, *(as_pieces(each, norms.l1.size) for each in norms.groups)]
        norms = norms._replace(groups=())
    return Terms(norms, [*pieces, *bounds])


def penalty_refusal(problem: Problem) -> str | None:
    """Why the kernels cannot take this penalty with these restrictions, or None if they can."""
    if bounds_of(problem) is None:
        return "a constraint is neither linear nor a bound on a norm"
    terms = terms_of(problem)
    if terms is None and not problem.penalty.has_prox:
        return f"{problem.penalty!r} has no prox, and is not a sum of norms, hinges and squares"
    if terms is None and not _takes_own_prox(problem):
        return f"the prox of {problem.penalty!r} cannot keep restrictions"
    if terms is not None and not terms.ties_entries:
        return None
    sizes = problem.moments.diagonal()[: problem.penalised]
    if sizes[sizes > 0].min(initial=np.inf) < 1e-8 * sizes.max(initial=0.0):
        return "the columns of X differ too much in size for a penalty that ties them together"
    return None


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
