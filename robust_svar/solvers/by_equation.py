"""A `Shrinkage` problem as one ridge regression for each column of B, on that column's directions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError, ignoring_warnings
from robust_svar.problems import Problem, Ridge, Shrinkage
from robust_svar.problems.evaluation import STATUS_WARNINGS
from robust_svar.solvers.interface import Path, Session, Solver
from robust_svar.solvers.native.fast import Fast

_LEAST_RIDGE = 1e-13  # as a share of the largest curvature: directions may be dependent, and lam zero


class ByEquation(Solver):
    """Linear algebra for a squared loss, the compiled solvers for others, and Clarabel if the columns are tied."""

    takes_cell_weights = True

    @property
    def name(self) -> str:
        return "ridge by equation"

    def refusal(self, problem: Problem) -> str | None:
        return (
            None
            if type(problem.penalty) is Shrinkage and problem.penalised
            else "its penalty is not Shrinkage"
        )

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> Session:
        return _Reduced(problem, tol).path


class _Reduced:
    """The problem in u, where each column of B is its mean plus its scaled directions times u."""

    def __init__(self, problem: Problem, tol: float) -> None:
        assert isinstance(problem.penalty, Shrinkage)
        self.problem, self.penalty, self.tol = problem, problem.penalty, tol
        rows, k = problem.penalised, problem.shape[1]
        self.mean = np.vstack([self.penalty.centre((rows, k)), np.zeros((problem.unpenalised, k))])
        self.basis, self.equations = self.penalty.basis(rows), self.penalty.equations((rows, k))
        self.target = problem.Y - problem.X @ self.mean
        self.cells = problem.weighted(np.ones(problem.Y.shape))
        is_diagonal = not np.count_nonzero(problem.W - np.diag(problem.W.diagonal()))
        self.is_separable = is_diagonal and problem.loss.acts_on == "cells"

    def path(self, lams: Floats) -> Path:
        apart = None
        if self.is_separable:
            with suppress(SolverError):
                apart = [self._column(at, design, lams) for at, design in enumerate(self._designs())]
        coefs, objectives, gaps = [], [], []
        for step, lam in enumerate(lams):
            if apart is not None:
                u, gap = [each[step] for each, _ in apart], max(each[step] for _, each in apart)
                coef = self._coef(u)
            if apart is None or not self._is_feasible(coef):
                u, gap = self._together(lam), np.nan
                coef = self._coef(u)
            coefs.append(self.problem.projected(coef))
            size = sum(
                np.sum(part[: len(each.used)] ** 2) for part, each in zip(u, self.equations, strict=True)
            )
            objectives.append(self.problem.objective(coefs[-1], 0.0) + lam * size)
            gaps.append(gap)
        certified = np.isfinite(gaps) & self.problem.loss.is_quadratic
        return Path(lams, np.array(coefs), np.array(objectives), np.array(gaps), ByEquation().name, certified)

    def _designs(self) -> Iterator[Floats]:
        X, rows = self.problem.X, self.problem.penalised
        for _, design in self.penalty.designs(X[:, :rows], len(self.equations)):
            yield np.hstack([design, X[:, rows:]])

    def _column(self, at: int, design: Floats, lams: Floats) -> tuple[Floats, Floats]:
        """One equation's u and gap at each lam."""
        problem, y = self.problem, self.target[:, at]
        if not design.shape[1]:
            return np.empty((len(lams), 0)), np.zeros(len(lams))
        if not problem.loss.is_quadratic:
            alone = Problem(
                design,
                y,
                problem.loss,
                Ridge(),
                whitener=problem.W[at, at],
                row_weights=self.cells[:, at],
                unpenalised=problem.unpenalised,
            )
            if refusal := Fast().refusal(alone):
                raise SolverError(refusal)
            path = Fast().open(alone, self.tol)(lams)
            return path.coef[:, :, 0], path.gap
        root = self._root_weights(at)
        weighted = design * root[:, None]
        gram, cross = weighted.T @ weighted, weighted.T @ (root * y)
        is_penalised = np.arange(len(gram)) < len(self.equations[at].used)
        ridges = [lam * is_penalised + _LEAST_RIDGE * gram.diagonal() + 1e-300 for lam in lams]
        return np.array([cho_solve(cho_factor(gram + np.diag(r)), cross) for r in ridges]), np.zeros(
            len(lams)
        )

    def _root_weights(self, at: int) -> Floats:
        """What turns one column's squared loss into a plain sum of squares."""
        return np.sqrt(self.problem.loss.total(np.ones((1, 1))) * self.cells[:, at]) * self.problem.W[at, at]

    def _together(self, lam: float) -> list[Floats]:
        import cvxpy as cp

        from robust_svar.problems.declaration import restrictions

        problem, is_short = self.problem, self.is_separable and self.problem.loss.is_quadratic
        u, residuals, size = [], [], cp.Constant(0.0)
        for at, design in enumerate(self._designs()):
            # One idle entry at the end, since CVXPY has no empty variable.
            both = np.column_stack([design, np.zeros(len(design)), self.target[:, at]])
            if is_short:  # the triangular factor has the same sums of squares, in fewer rows
                both = np.asarray(np.linalg.qr(both * self._root_weights(at)[:, None], mode="r"))
            u.append(cp.Variable(design.shape[1] + 1))
            residuals.append(both[:, -1] - both[:, :-1] @ u[-1])
            size += cp.sum_squares(u[-1][np.r_[: len(self.equations[at].used), -1]])
        if is_short:
            loss = cp.sum_squares(cp.hstack(residuals))
        else:
            loss = problem.loss.summed(
                cp.vstack(residuals).T @ problem.W, problem.row_weights, problem.cell_weights
            )
        coef = cp.Variable(problem.shape)
        ties = [
            coef[:, at] == self.mean[:, at] + self._mapping(at) @ each[:-1]
            for at, each in enumerate(u)
            if each.size > 1
        ]
        ties += [coef[:, at] == self.mean[:, at] for at, each in enumerate(u) if each.size == 1]
        declared = cp.Problem(cp.Minimize(loss + lam * size), ties + restrictions(problem, coef))
        with ignoring_warnings(STATUS_WARNINGS), suppress(cp.SolverError):
            declared.solve("CLARABEL")
        if declared.status != cp.OPTIMAL:
            raise SolverError(f"Clarabel ended as {declared.status or 'failed'!r} on a Shrinkage penalty.")
        return [each.value[:-1] for each in u]

    def _mapping(self, at: int) -> Any:
        """The sparse matrix from one equation's u to its column of B."""
        used, deviations = self.equations[at]
        blocks = [self.basis[:, used] * deviations, sparse.eye_array(self.problem.unpenalised)]
        return sparse.block_diag(blocks, format="csr")

    def _coef(self, u: list[Floats]) -> Floats:
        coef, rows = self.mean.copy(), self.problem.penalised
        for at, ((used, deviations), part) in enumerate(zip(self.equations, u, strict=True)):
            coef[:rows, at] += self.basis[:, used] @ (deviations * part[: len(used)])
            coef[rows:, at] = part[len(used) :]
        return coef

    def _is_feasible(self, coef: Floats) -> bool:
        if (self.problem.projected(coef) != coef).any():
            return False
        if not self.problem.constraints:
            return True
        from robust_svar.problems.declaration import feasibility_test

        return feasibility_test(self.problem)(coef, 0.0)
