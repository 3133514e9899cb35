"""The default fit's two large kernels, compiled side by side where the cache is empty."""

from functools import cache

import numpy as np

from robust_svar.compiled.rehearsal import rehearsing
from robust_svar.problems import Problem
from robust_svar.solvers import solve
from robust_svar.var.cleaning.kernels.passes import smooth_nothing


@cache
def load_kernels() -> None:
    """Load the lasso's kernel. If that has to be compiled, a second process compiles cleaning's meanwhile."""
    table = np.random.default_rng(0).standard_normal((20, 5))
    with rehearsing(smooth_nothing):
        solve(Problem(table[:, :3], table[:, 3:]), 1.0, "numba")
