"""The lasso, and why it gives exact zeros.

    minimise over B    ||(Y - X B) W||²  +  lam * sum of |B|

The data pull on the coefficients with P = 2 X'(Y - X B) W W', minus the gradient of the loss. At the
optimum, P = lam * sign(B) where B is not zero, and |P| <= lam elsewhere. So a coefficient stays at zero
until its pull reaches lam, and from lam_max = max |2 X'Y W W'| all do. The price is that the others are
held back by the same force, however large they are: al.py and second_stage.py repair that.
"""

import cvxpy as cp
import numpy as np

from robust_svar.studies import VARScenario


def lasso_path(X, Y, W, lams):
    B = cp.Variable((X.shape[1], Y.shape[1]))
    lam = cp.Parameter(nonneg=True)  # as a Parameter, so that the problem is compiled once
    problem = cp.Problem(cp.Minimize(cp.sum_squares((Y - X @ B) @ W) + lam * cp.sum(cp.abs(B))))
    path = []
    for lam.value in lams:
        problem.solve(solver="CLARABEL")
        path.append(B.value)
    return np.array(path)


if __name__ == "__main__":
    series = VARScenario(rows=200).draw(0).series
    X, Y = series[:-1], series[1:]
    lams = np.abs(2 * X.T @ Y).max() * np.array([1.01, 0.3, 0.1, 0.03, 0.01])

    print("Six coefficients are truly not zero, and A[0, 0] is 0.8.")
    print("    lam  not zero  A[0, 0]  largest pull")
    for lam, B in zip(lams, lasso_path(X, Y, np.eye(6), lams), strict=True):
        kept = np.abs(B) > 1e-5  # an interior-point solver only comes close to zero
        pull = 2 * X.T @ (Y - X @ B)
        print(f"{lam:7.1f}  {kept.sum():8}  {B[0, 0]:7.3f}  {np.abs(pull).max():12.1f}")
