"""Problems whose objective is nearly flat in some direction, where a solver is tempted to stop early."""

import cvxpy as cp
import numpy as np

from robust_svar.problems import Absolute, Huber, Loss, Problem, Quantile, Squared


class Tube(Loss):
    def expression(self, r):
        return cp.pos(cp.abs(r) - 1.5)


class SoftTube(Loss):
    def expression(self, r):
        return cp.pos(cp.abs(r) - 3) ** 2 + 1e-3 * r**2


LOSSES = {
    "absolute": Absolute(),
    "quantile": Quantile(0.9),
    "extreme quantile": Quantile(0.99),
    "squared": Squared(),
    "Huber": Huber(),
    "sharp Huber": Huber(0.05),
    "tube": Tube(),
    "soft tube": SoftTube(),
}


def flat_problem(loss, data, seed):
    rng = np.random.default_rng(seed)
    rows, columns, k = {"few rows": (60, 6, 3), "few columns": (1500, 2, 1)}.get(data, (1500, 10, 4))
    X = rng.standard_normal((rows, columns))
    if data == "leverage":
        X[:, :3] = rng.standard_t(1, (rows, 3))
    X = X.round() if data == "ties" else X
    Y = (X[:, :k] + rng.standard_t(3, (rows, k))) / 2
    return Problem(
        np.c_[X, np.ones(rows)],
        Y.round() if data == "ties" else Y,
        LOSSES[loss],
        unpenalised=1,
        row_weights=rng.random(rows) ** 4 if data == "row weights" else None,
        cell_weights=rng.random((rows, k)) ** [1, 1, 8, 60] if data == "cell weights" else None,
    )
