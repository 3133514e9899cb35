"""A problem's Hessian in the fast solvers' coordinates: scaled, transposed and diagonalised."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dsyevd

from robust_svar.arrays import Floats
from robust_svar.errors import InputError, SolverError
from robust_svar.problems import Problem
from robust_svar.solvers.kernels.prox import Splitting
from robust_svar.solvers.kernels.quadratic import Quadratic
from robust_svar.solvers.kernels.residuals import Rows

_SINGULAR = 1e-13  # an eigenvalue below this share of the largest is rounding error


class Spectral:
    """The kernels' coefficients are B' times `unit`, which gives the Hessian a diagonal near one.

    With `uniform`, all penalised entries share one unit, since a group norm allows no other scaling.
    """

    def __init__(self, problem: Problem, uniform: bool) -> None:
        self.problem = problem
        m, moments, whitener = problem.shape[0], problem.moments, problem.W
        omega = whitener @ whitener.T
        column_sizes, equation_sizes = moments.diagonal()[:m].copy(), omega.diagonal().copy()
        if uniform:
            column_sizes[: problem.penalised] = column_sizes[: problem.penalised].mean()
            equation_sizes[:] = np.exp(np.log(equation_sizes).mean())
        column_sizes[column_sizes == 0] = 1.0
        self.columns, self.equations = np.sqrt(column_sizes), np.sqrt(equation_sizes)
        self.unit = self.equations[:, None] * self.columns
        gram = moments[:m, :m] / (self.columns[:, None] * self.columns)
        self.linear = omega @ moments[m:, :m] / self.unit
        self.constant = 0.5 * float(np.vdot(omega, moments[m:, m:]))
        omega /= self.equations[:, None] * self.equations
        self.omega_values, self.omega_basis = _eigen(omega)
        self.gram_values, self.gram_basis = _eigen(gram)
        if not self.omega_values[-1] > _SINGULAR * self.omega_values[0]:
            raise SolverError("numba cannot use a singular whitener.")
        rank = int(np.count_nonzero(self.gram_values > _SINGULAR * self.gram_values[0]))
        if rank < m:
            _check_spread(problem.X)
        self.gram_values[rank:] = 1.0
        left = np.ascontiguousarray((self.omega_basis / np.sqrt(self.omega_values)).T)
        right = self.gram_basis / np.sqrt(self.gram_values)
        self.quadratic = Quadratic(gram, omega, left, right, rank, float(np.sqrt(2 * self.constant)))

    @property
    def is_singular(self) -> bool:
        return self.quadratic.rank < len(self.columns)

    def least_squares(self) -> Floats:
        """The unpenalised minimiser of the squared loss; the shortest one, if there are many."""
        left, right = self.quadratic.left, self.quadratic.right[:, : self.quadratic.rank]
        return left.T @ (left @ self.linear @ right) @ right.T

    def rows(self) -> tuple[Rows, Floats]:
        """The data, less the rows of weight zero, and the root of each row's weight."""
        X, Y, weights = self.problem.X, self.problem.Y, self.problem.row_weights
        root = np.ones(len(X))
        if weights is not None:
            kept = weights > 0
            root = np.sqrt(weights[kept])
            X, Y = X[kept] * root[:, None], Y[kept] * root[:, None]
        design = np.divide(X.T, self.columns[:, None], order="C")
        response = self.problem.W.T @ Y.T
        mix_t = np.divide(self.problem.W, self.equations[:, None], order="C")
        scratch = response.copy(), np.zeros(response.shape), np.zeros((2, *self.unit.shape))
        return Rows(design, response, mix_t.T.copy(), mix_t, *scratch), root

    def splitting(self) -> Splitting:
        in_range = np.arange(len(self.columns)) < self.quadratic.rank
        values = self.omega_values[:, None] * self.gram_values
        left, right = self.omega_basis, self.gram_basis
        weights = (values * in_range, in_range / values, ~in_range / values)
        return Splitting(
            left, right, left.T.copy(), right.T.copy(), *weights, np.zeros(values.shape), np.full(1, 0.6)
        )


def _check_spread(X: Floats) -> None:
    """A column that barely varies would pass for collinear with the intercept, and its effect be lost."""
    spread = np.ptp(X, axis=0)
    for column in np.flatnonzero((spread > 1e-14 * np.abs(X[0])) & (spread < 1e-5 * np.abs(X[0]))):
        raise InputError(
            f"Column {column} of X varies too little around its level of {X[0, column]:.3g} for double precision. "
            "Subtract that level, or fit an estimator with an intercept."
        )


def _eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down. LAPACK is called directly, since small problems feel the wrapper."""
    values, vectors, failed = dsyevd(matrix)
    if failed or not np.isfinite(values[-1]):
        raise SolverError("The squares of the data overflow; rescale them.")
    return values[::-1].copy(), vectors[:, ::-1].copy()
