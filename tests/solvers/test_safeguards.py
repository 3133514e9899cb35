"""Each rule that widens the search around an answer, on a problem that misses its tolerance without the rule."""

import numpy as np
import pytest

from robust_svar.drivers import largest_lam
from robust_svar.solvers import solve_path
from tests.solvers.flat_problems import flat_problem
from tests.solvers.test_shortcuts import excess

NEEDED_BY = {
    "concentration": ("absolute", "leverage", 5, 1e-4),
    "bunching, ties": ("quantile", "ties", 9, 1e-4),
    "bunching, row weights": ("quantile", "row weights", 3, 1e-4),
    "unevenness": ("absolute", "cell weights", 6, 1e-4),
    "between kinks": ("tube", "plain", 28, 1e-4),
    "near a vertex": ("quantile", "plain", 8, 1e-6),
    "user's loss": ("soft tube", "plain", 9, 1e-6),
    "few non-zeros": ("quantile", "few columns", 8, 1e-4),
    "usual steps": ("sharp Huber", "ties", 15, 1e-4),
    "few cells": ("absolute", "few rows", 6, 1e-4),
}


@pytest.mark.parametrize("rule", NEEDED_BY)
def test_a_flat_problem_keeps_its_tolerance(rule):
    *case, tol = NEEDED_BY[rule]
    problem = flat_problem(*case)
    lams = largest_lam(problem) * np.geomspace(0.9, 0.002, 12)
    assert excess(problem, lams, tol, solve_path(problem, lams, "numba", tol / 300).objective) <= 1
