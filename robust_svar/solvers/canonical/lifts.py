"""Terms that the kernels take only after a change of variables. A term's own variables become rows of B."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import (
    Cointegration,
    CVaR,
    Nuclear,
    Problem,
    Quantile,
    Summand,
    SumOfParts,
    remembered,
)
from robust_svar.problems.penalties.base import parts_of
from robust_svar.problems.penalties.lags import lag_count
from robust_svar.problems.specification import Constraint
from robust_svar.solvers.canonical.stacked import Stacked

if TYPE_CHECKING:
    import cvxpy as cp


class Lift(NamedTuple):
    """An equal problem. `lowered` takes its coefficients to the original's, and `raised` makes a start of those."""

    problem: Problem
    lowered: Callable[[Floats], Floats]
    raised: Callable[[Floats], Floats]


def lift_of(problem: Problem) -> Lift | None:
    """None if neither term has a lift."""
    if type(problem.loss) is CVaR:
        return _mirrored(problem, problem.loss.level)
    (factor, penalty), *others = parts_of(problem.penalty)
    if problem.penalised and not others and type(penalty).expression is SumOfParts.expression:
        assert isinstance(penalty, SumOfParts)
        return _side_by_side(problem, factor, penalty.summands(problem.weights.shape))
    if problem.penalised and not others and type(penalty) is Cointegration and not problem.is_restricted:
        return _error_correction_form(problem, factor, penalty)
    return None


def _error_correction_form(problem: Problem, factor: float, penalty: Cointegration) -> Lift:
    """The changes regressed on the last level and on past changes, with the nuclear norm on the level alone.

    Lags of trending series are nearly collinear, which would take ADMM ten times the steps. So the rest of X is
    made orthonormal, and taken out of the level and of Y, as in Johansen (1988).
    """
    m, k = problem.shape
    lagged = lag_count(penalty, problem.weights.shape) * k
    level, rest = np.eye(m, k), np.eye(m)[:, k:]
    rest[:k, : lagged - k] = -np.tile(np.eye(k), lagged // k - 1)
    gram, cross = problem.moments[:m, :m], problem.moments[:m, m:]
    sizes = np.sqrt(np.einsum("ij,ij->j", rest, gram @ rest).clip(0))
    rest /= np.where(sizes > 0, sizes, 1.0)
    values, vectors = np.linalg.eigh(rest.T @ gram @ rest)
    kept = values > 1e-12 * values.max(initial=0.0)
    rest = rest @ vectors[:, kept] / np.sqrt(values[kept])
    origin = level + rest @ (rest.T @ (cross - gram @ level))
    basis = np.hstack([level - rest @ (rest.T @ gram @ level), rest])
    lifted = problem.replace(
        X=problem.X @ basis,
        Y=problem.Y - problem.X @ origin,
        penalty=Nuclear(),
        weights=np.full((k, k), factor * penalty.weight(problem.weights)),
        support=None,
        signs=None,
        unpenalised=rest.shape[1],
    )
    return Lift(
        lifted, lambda coef: origin + basis @ coef, lambda coef: np.linalg.lstsq(basis, coef - origin)[0]
    )


def _mirrored(problem: Problem, level: float) -> Lift:
    """The CVaR of |r| is a quantile loss of r - t and of -r - t, with the threshold t as one more intercept."""
    n, k = problem.Y.shape
    rows = np.ones(n) if problem.row_weights is None else problem.row_weights
    lifted = problem.replace(
        X=np.column_stack([np.vstack([problem.X, -problem.X]), np.ones(2 * n)]),
        Y=np.vstack([problem.Y, -problem.Y]),
        loss=Quantile((1 + level) / 2),
        row_weights=np.tile(rows, 2) / (1 - level),
        cell_weights=None if problem.cell_weights is None else np.tile(problem.cell_weights, (2, 1)),
        support=None if problem.support is None else np.vstack([problem.support, np.ones(k, bool)]),
        signs=None if problem.signs is None else np.vstack([problem.signs, np.zeros(k)]),
        constraints=[_above_last_row(each) for each in problem.constraints],
        unpenalised=problem.unpenalised + 1,
    )

    def raised(coef: Floats) -> Floats:
        thresholds = np.quantile(np.abs(problem.residuals(coef)), level, axis=0)
        return np.vstack([coef, thresholds @ np.linalg.pinv(problem.W)])

    return Lift(lifted, lambda coef: coef[:-1], raised)


def _above_last_row(constraint: Constraint) -> Constraint:
    """The same object each time in a fit, so that it is read only once."""
    return remembered(lambda: lambda B: constraint(B[:-1]), [constraint])


def _side_by_side(problem: Problem, factor: float, summands: list[Summand]) -> Lift:
    """Each part of b gets its own copy of the penalised columns of X."""
    rows, count = problem.penalised, len(summands)
    source = np.r_[np.tile(np.arange(rows), count), rows : problem.shape[0]]
    adding = np.eye(problem.shape[0])[:, source]
    own = [
        np.ones(problem.weights.shape, bool) if each.support is None else each.support for each in summands
    ]
    support = np.vstack([*own, np.ones((problem.unpenalised, problem.shape[1]), bool)])
    penalty = Stacked(tuple(factor * each.penalty for each in summands), problem.weights)
    users = adding @ support
    restricted = problem
    signs = None
    if penalty.norms(problem.weights) is not None:
        # Under norms of entries, parts gain nothing by cancelling, so each may keep the restrictions itself.
        support = support if problem.support is None else support & problem.support[source]
        signs = None if problem.signs is None else problem.signs[source]
        restricted = problem.replace(support=None, signs=None)

    def restrict(B: cp.Expression) -> list[cp.Constraint]:
        from robust_svar.problems.declaration import restrictions

        return restrictions(restricted, adding @ B)

    lifted = problem.replace(
        X=problem.X[:, source],
        penalty=penalty,
        weights=np.tile(problem.weights, (count, 1)),
        support=support,
        signs=signs,
        constraints=[restrict] if restricted.is_restricted else [],
    )
    return Lift(
        lifted, lambda coef: problem.projected(adding @ coef), lambda coef: (coef / users)[source] * support
    )
