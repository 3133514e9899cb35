"""scikit-learn's coordinate descent, with a precomputed Gram matrix and warm starts."""

from time import perf_counter

import numpy as np

from robust_svar.arrays import Floats
from robust_svar.problems import Problem, Squared
from solvers.peer import Peer, Run
from solvers.stacking import all_weights, stacked, unstacked


class ScikitLearn(Peer):
    name = "scikit-learn"
    package = "sklearn"
    losses = (Squared,)
    tolerances = tuple(np.logspace(-1, -11, 21))

    def refusal(self, problem: Problem) -> str | None:
        return super().refusal(problem) or (
            None if all_weights(problem).all() else "it penalises every entry"
        )

    def run(self, problem: Problem, lams: Floats, tolerance: float) -> Run:
        from sklearn import config_context
        from sklearn.linear_model import lasso_path

        design, response = stacked(problem)
        weights = all_weights(problem).ravel(order="F")
        design /= weights  # it has no penalty weights
        moments = {"precompute": design.T @ design, "Xy": design.T @ response}
        options = {"alphas": lams / (2 * len(design)), "tol": tolerance, "max_iter": 100_000}
        with config_context(skip_parameter_validation=True, assume_finite=True):
            start = perf_counter()
            _, coef, _ = lasso_path(design, response, check_input=False, copy_X=False, **moments, **options)
            seconds = perf_counter() - start
        return Run(unstacked(coef.T / weights, problem), seconds)
