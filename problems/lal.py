"""LAL, the adaptive lasso with absolute loss, as a linear program.

    minimise over B    sum of |R|  +  lam * sum of w * |B|,    with R = (Y - X B) W

An absolute value is the least bound on a number and its negative, which makes everything linear:

    minimise    sum of E  +  lam * sum of w * T
    subject to  -E <= R <= E,   -T <= B <= T

The multipliers of the bounds on R differ by U, the influence of each residual on the fit. It lies in
[-1, 1] however large the residual is, whereas under the squared loss it is 2 R.
"""

import cvxpy as cp
import numpy as np

from robust_svar.studies import HeavyTails, VARScenario


def lal(X, Y, W, weights, lam):
    """The minimiser and the minimum. Columns of X beyond the rows of `weights` are not penalised."""
    B = cp.Variable((X.shape[1], Y.shape[1]))
    loss = cp.sum(cp.abs((Y - X @ B) @ W))
    penalty = cp.sum(cp.multiply(weights, cp.abs(B[: len(weights)])))
    minimum = cp.Problem(cp.Minimize(loss + lam * penalty)).solve(solver="CLARABEL")
    return B.value, minimum


def lal_as_lp(X, Y, W, weights, lam):
    """The same problem with linear terms only. Also returns U."""
    B, E, T = cp.Variable((X.shape[1], Y.shape[1])), cp.Variable(Y.shape), cp.Variable(weights.shape)
    R, penalised = (Y - X @ B) @ W, B[: len(weights)]
    above, below = R <= E, -E <= R
    objective = cp.Minimize(cp.sum(E) + lam * cp.sum(cp.multiply(weights, T)))
    minimum = cp.Problem(objective, [above, below, penalised <= T, penalised >= -T]).solve(solver="CLARABEL")
    return B.value, minimum, above.dual_value - below.dual_value


if __name__ == "__main__":
    series = VARScenario(rows=200, damage=HeavyTails(2)).draw(0).series
    X, Y, W = series[:-1], series[1:], np.eye(6)
    weights = 1 / abs(np.linalg.lstsq(X, Y)[0])

    B, minimum, U = lal_as_lp(X, Y, W, weights, lam=5)
    R = Y - X @ B
    print(f"Minimum as written: {lal(X, Y, W, weights, lam=5)[1]:.4f}; as a linear program: {minimum:.4f}")
    print(f"The dual objective, the sum of U * Y W: {np.sum(U * (Y @ W)):.4f}")
    print(f"The largest residual is {abs(R).max():.1f}, and the largest influence {abs(U).max():.3f}")
    print(f"At a vertex, {np.sum(abs(B) > 1e-5)} coefficients fit {np.sum(abs(R) < 1e-5)} cells exactly")
