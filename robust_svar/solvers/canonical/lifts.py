"""Terms with variables of their own, as larger problems without them. The variables become rows of B."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import CVaR, Norms, Penalty, Problem, Quantile, Summand, SumOfParts, remembered
from robust_svar.problems.penalties.base import parts_of
from robust_svar.problems.penalties.norms import Groups
from robust_svar.problems.penalties.split import prox_of
from robust_svar.problems.specification import Constraint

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
    return None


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
    penalty = _Stacked(tuple(factor * each.penalty for each in summands), problem.weights)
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


@dataclass(frozen=True, eq=False, repr=False)
class _Stacked(Penalty):
    """One penalty for each of equal blocks of rows, all with these `weights`."""

    penalties: tuple[Penalty, ...]
    weights: Floats

    def __repr__(self) -> str:
        return " and ".join(map(repr, self.penalties))

    def _blocks(self, b: Any) -> Iterator[tuple[Penalty, Any]]:
        rows = len(self.weights)
        return ((each, b[at * rows : (at + 1) * rows]) for at, each in enumerate(self.penalties))

    def expression(self, b: cp.Expression, weights: Floats) -> cp.Expression:
        return sum(each.expression(block, self.weights) for each, block in self._blocks(b))

    def total(self, b: Floats, weights: Floats) -> float:
        return sum(each.total(block, self.weights) for each, block in self._blocks(b))

    def norms(self, weights: Floats) -> Norms | None:
        return self._norms

    @cached_property
    def _norms(self) -> Norms | None:
        stated = [norms for each in self.penalties if (norms := each.norms(self.weights)) is not None]
        if len(stated) < len(self.penalties):
            return None
        size = self.weights.size
        groups = [
            Groups(g.members + at * size, g.weights) for at, each in enumerate(stated) for g in each.groups
        ]
        return Norms(
            np.vstack([each.l1 for each in stated]), np.vstack([each.l2 for each in stated]), tuple(groups)
        )

    @cached_property
    def _proxes(self) -> list[Any]:
        return [prox_of(each, self.weights) for each in self.penalties]

    @property
    def has_prox(self) -> bool:
        return None not in self._proxes

    def prox(self, b: Floats, weights: Floats, step: float) -> Floats:
        return np.vstack(
            [prox(block, step) for prox, (_, block) in zip(self._proxes, self._blocks(b), strict=True)]
        )
