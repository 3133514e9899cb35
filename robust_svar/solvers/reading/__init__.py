"""Reads a user's CVXPY penalty or constraints as pieces that the fast solvers take.

The reading follows the expression tree by exact rules. Whatever has no rule is left to CVXPY.
"""

from __future__ import annotations

from typing import NamedTuple

from robust_svar._base.arrays import Floats
from robust_svar.problems import Penalty, Problem
from robust_svar.problems.memory import remembered
from robust_svar.problems.penalties import Norms, Sum, parts_of
from robust_svar.solvers.reading.pieces import Pieces, split_norms


class Terms(NamedTuple):
    """The sum of some norms of plain entries and of other pieces."""

    norms: Norms
    pieces: list[Pieces]

    @property
    def ties_entries(self) -> bool:
        """Whether it needs all entries in one unit."""
        return bool(self.norms.groups) or any(each.is_on_matrices for each in self.pieces)


def read_terms(penalty: Penalty, weights: Floats) -> Terms | None:
    """The norms that the penalty's parts state, and what the other parts are read as; None if they cannot be."""
    from robust_svar.solvers.reading.terms import read_sum

    def read() -> Terms | None:
        pieces = read_sum(lambda b: Sum(unstated).expression(b, weights), weights.shape)
        return None if pieces is None else Terms(*split_norms(pieces, weights.shape))

    parts = [(factor, part, part.norms(weights)) for factor, part in parts_of(penalty)]
    unstated = tuple((factor, part) for factor, part, norms in parts if norms is None)
    key = (*(factor for factor, _ in unstated), weights.shape, weights.tobytes())
    terms = remembered(read, [part for _, part in unstated], key)
    if terms is None:
        return None
    total = terms.norms
    for factor, _, norms in parts:
        total = total if norms is None else total.plus(norms.scaled(factor))
    return terms._replace(norms=total)


def bounds_of(problem: Problem) -> list[Pieces] | None:
    """What the problem's CVXPY constraints are read as; None if they cannot be."""
    if not problem.constraints:
        return []
    from robust_svar.solvers.reading.terms import read_constraints

    return remembered(lambda: read_constraints(problem), problem.constraints, problem.shape)
