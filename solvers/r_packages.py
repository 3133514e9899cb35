"""R's glmnet and quantreg. Arrays travel through files, and R times its own solves."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import SolverError
from robust_svar.problems import Absolute, Problem, Quantile, Squared
from solvers.peer import Peer, Run
from solvers.stacking import all_weights, stacked, unstacked


class _RPeer(Peer):
    def is_installed(self) -> bool:
        return _r_has(self.package)

    def call(self, function: str, problem: Problem, **arrays: Floats | float) -> Run:
        """Run a function of r_packages.R with these arguments."""
        with TemporaryDirectory() as folder:
            for name, array in arrays.items():
                matrix = np.reshape(array, (len(np.atleast_1d(array)), -1))
                np.r_[matrix.shape, matrix.ravel(order="F")].astype(float).tofile(Path(folder, name))
            command = ["Rscript", Path(__file__).with_suffix(".R"), function, folder]
            finished = subprocess.run(command, capture_output=True, text=True, check=False)
            if finished.returncode:
                raise SolverError(f"{self.name} failed: {finished.stderr.strip()}")
            answer = np.fromfile(Path(folder, "answer"))
        return Run(unstacked(answer[1:], problem), float(answer[0]))


class Glmnet(_RPeer):
    """Coordinate descent with covariance updates, strong rules and warm starts."""

    name = package = "glmnet"
    losses = (Squared,)
    settings = tuple(np.logspace(-4, -14, 11))

    def run(self, problem: Problem, lams: Floats, tolerance: float) -> Run:
        design, response = stacked(problem)
        weights = all_weights(problem).ravel(order="F")
        arrays = {"design": design, "response": response, "weights": weights}
        return self.call("glmnet_path", problem, **arrays, lams=lams, tolerance=tolerance)


class Quantreg(_RPeer):
    """The Frisch-Newton interior point method: dense for a few series, and sparse for more."""

    name = package = "quantreg"
    losses = (Absolute, Quantile)
    settings = tuple(np.logspace(2, -6, 9))
    warm_starts = False

    def run(self, problem: Problem, lams: Floats, tolerance: float) -> Run:
        low, high, _ = problem.loss.dual_form()
        arrays = {"X": problem.X, "Y": problem.Y, "W": problem.W, "weights": all_weights(problem)}
        numbers = {"tau": high / (high - low), "tolerance": tolerance, "sparse": problem.shape[1] > 8}
        return self.call("quantreg_path", problem, **arrays, **numbers, lams=lams / (high - low))


@cache
def _r_has(package: str) -> bool:
    command = ["Rscript", "-e", f"quit(status = !nzchar(system.file(package = '{package}')))"]
    return bool(shutil.which("Rscript")) and not subprocess.run(command, capture_output=True).returncode
