"""Other packages' solvers as plug-ins: `solve_path(problem, lams, solver=ScikitLearn())`.

They are not installed with robust_svar. The benchmarks race them, and each is a model for a plug-in of your own.
"""

from solvers.highs import Highs
from solvers.peer import Peer
from solvers.plain_cvxpy import PlainCvxpy
from solvers.r_packages import Glmnet, Quantreg
from solvers.scikit_learn import CappedScikitLearn, ScikitLearn
from solvers.skglm_descent import Skglm

PEERS: tuple[Peer, ...] = (
    ScikitLearn(),
    CappedScikitLearn(),
    Skglm(),
    Glmnet(),
    Highs(),
    Quantreg(),
    PlainCvxpy("ECOS"),
    PlainCvxpy("CLARABEL"),
)

__all__ = [
    "PEERS",
    "CappedScikitLearn",
    "Glmnet",
    "Highs",
    "Peer",
    "PlainCvxpy",
    "Quantreg",
    "ScikitLearn",
    "Skglm",
]
