"""The smallest call that needs the kernels of the default fit."""

import numpy as np

from robust_svar.problems import Problem
from robust_svar.solvers.choice import solve


def solve_a_lasso() -> None:
    table = np.random.default_rng(0).standard_normal((20, 5))
    solve(Problem(table[:, :3], table[:, 3:]), 1.0, "numba")
