"""Any loss and penalty on ordinary regression data."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from robust_svar.drivers import BlockFolds, Recipe, fit_penalised
from robust_svar.errors import require, require_count
from robust_svar.problems import L1, Huber, Loss, Penalty, Problem
from robust_svar.regression.linear import LinearModel
from robust_svar.solvers import Solver


class ConvexRegression(LinearModel):
    """minimise  sum of loss((y - intercept - X b) / sigma) + lam·penalty(b, weights),  with X standardised.

    A convex loss bounds the pull of errors in y, but not of errors in X. For those, pass the `weights_` of a
    `RobustRegression` as `row_weights`.

    Args:
        loss, penalty: `Huber()` and `L1()` if None.
        lam, gamma, refit, solver, tol: as in `drivers.Recipe`.
        cv: a number of random folds; or `BlockFolds` or `RollingFolds`, for rows in time order.
        seed: for the random folds.

    Attributes:
        coef_, intercept_: the fit, in the data's units.
        lam_: the value that was used, and `selection_` the scores behind it.
        problem_: the standardised first stage, with the intercept last.
    """

    def __init__(
        self,
        loss: Loss | None = None,
        penalty: Penalty | None = None,
        *,
        lam: float | Sequence[float] | str = "auto",
        gamma: float = 1.0,
        cv: int | BlockFolds = 10,
        refit: Literal["gls", "loss"] | None = "loss",
        solver: str | Solver = "auto",
        tol: float = 1e-6,
        seed: int = 0,
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.lam = lam
        self.gamma = gamma
        self.cv = cv
        self.refit = refit
        self.solver = solver
        self.tol = tol
        self.seed = seed

    def fit(self, X: Any, y: Any, row_weights: Any = None) -> Self:
        """Fit y (n,) on X (n, p) and an intercept. `row_weights` (n,) multiply each row's loss."""
        require_count(self.seed, "seed", least=0)
        loss = Huber() if self.loss is None else self.loss
        penalty = L1() if self.penalty is None else self.penalty
        recipe = Recipe(loss, penalty, self.lam, self.gamma, self.cv, self.refit, self.solver, self.tol)
        encoding, matrix, response = self._read(X, y)
        n = len(matrix)
        require(n > 2, f"A fit needs at least 3 rows, and X has {n} (n_samples={n}).")
        # The drivers hold out contiguous blocks, which mislead when a table is sorted.
        order = (
            np.arange(n)
            if isinstance(self.cv, BlockFolds)
            else np.random.default_rng(self.seed).permutation(n)
        )
        data = Problem(matrix, response, row_weights=row_weights).take(order)
        fit = fit_penalised(data.X, data.Y, recipe, row_weights=data.row_weights)
        self._remember(encoding, fit.intercept[0], fit.coef[:, 0])
        self.lam_, self.selection_ = fit.standardised.lam, fit.standardised.selection
        self.problem_ = fit.standardised.problem.take(np.argsort(order))
        return self
