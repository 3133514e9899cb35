"""skglm's coordinate descent, with working sets, Anderson acceleration and warm starts."""

from time import perf_counter

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems import Huber, Problem, Squared
from solvers.peer import Peer, Run
from solvers.stacking import all_weights, stacked, unstacked


class Skglm(Peer):
    """It compiles in each new process, so discard the seconds of the first run with each loss."""

    name = package = "skglm"
    losses = (Squared, Huber)
    settings = tuple(np.logspace(-1, -10, 19))

    def run(self, problem: Problem, lams: Floats, tolerance: float) -> Run:
        from skglm import datafits, penalties, solvers
        from skglm.utils.jit_compilation import compiled_clone

        design, response = stacked(problem)
        loss = problem.loss
        datafit = compiled_clone(
            datafits.Huber(loss.corner) if isinstance(loss, Huber) else datafits.Quadratic()
        )
        penalty = compiled_clone(penalties.WeightedL1(1.0, all_weights(problem).ravel(order="F")))
        # Its loss is a mean, and its tolerance bounds that mean's gradient.
        scale = 2 * len(design)
        descent = solvers.AndersonCD(max_iter=500, tol=tolerance * lams[0] / scale, fit_intercept=False)
        coef, fitted, path = np.zeros(design.shape[1]), np.zeros(len(design)), []
        start = perf_counter()
        for lam in lams:
            penalty.alpha = lam / scale
            # `solve` would check and clone both terms again at each lam.
            coef = descent._solve(design, response, datafit, penalty, coef, fitted)[0]
            path.append(coef.copy())
        seconds = perf_counter() - start
        return Run(unstacked(np.array(path), problem), seconds)
