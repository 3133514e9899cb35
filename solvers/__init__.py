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
from robust_svar.solvers.dispatch import traits, solve_closely, open_supports
from robust_svar.solvers.interface import Traits
from robust_svar.solvers.reweighting import convex_step
from robust_svar.solvers.canonical.penalty import norms_of

__all__ = ["Traits", "traits", "solve_closely", "open_supports", "convex_step", "norms_of",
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
