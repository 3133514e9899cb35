"""AL, the adaptive lasso for a VAR.

    minimise over B    ||(Y - X B) W||²  +  lam * sum of w * |B|,    with w = 1 / |pilot|

A pilot fit, such as least squares, gives W = Sigma^(-1/2) and the weights. A coefficient that the pilot
finds large is then hardly shrunk, and one that it finds small is pushed hard towards zero. This is a
quadratic program. The estimator keeps only its zeros, and refits the rest: see second_stage.py.
"""

import cvxpy as cp
import numpy as np

from robust_svar.studies import VARScenario


def al(X, Y, W, weights, lam):
    """The minimiser and the minimum. Columns of X beyond the rows of `weights` are not penalised."""
    B = cp.Variable((X.shape[1], Y.shape[1]))
    loss = cp.sum_squares((Y - X @ B) @ W)
    penalty = cp.sum(cp.multiply(weights, cp.abs(B[: len(weights)])))
    minimum = cp.Problem(cp.Minimize(loss + lam * penalty)).solve(solver="CLARABEL")
    return B.value, minimum


if __name__ == "__main__":
    draw = VARScenario(rows=300).draw(0)
    X, Y, truth = draw.series[:-1], draw.series[1:], draw.coef[0].T

    pilot = np.linalg.lstsq(X, Y)[0]
    values, vectors = np.linalg.eigh(np.cov((Y - X @ pilot).T))
    W = vectors / np.sqrt(values) @ vectors.T

    print("Two fits that keep about the six true coefficients:")
    for name, weights, lam in [("equal weights", np.ones((6, 6)), 150), ("1 / |pilot|", 1 / abs(pilot), 12)]:
        B, _ = al(X, Y, W, weights, lam)
        print(f"{name:>14}: {np.sum(abs(B) > 1e-5)} not zero, RMSE {np.sqrt(np.mean((B - truth) ** 2)):.3f}")
