"""Ways to minimise a `Problem`, behind one interface."""

from robust_svar.solvers.canonical.penalty import imposes_more_than_zeros, norms_of
from robust_svar.solvers.choice import choose_solver
from robust_svar.solvers.conic.solver import Conic
from robust_svar.solvers.diagnostics.checks import check_loss, check_penalty
from robust_svar.solvers.diagnostics.explanation import explain
from robust_svar.solvers.diagnostics.solver_check import check_solver
from robust_svar.solvers.dispatch import open_path, open_supports, solve, solve_closely, solve_path, traits
from robust_svar.solvers.interface import Path, Solution, Solver, Traits
from robust_svar.solvers.native.fast import Fast
from robust_svar.solvers.native.operator import OperatorSolver, typical_curvature
from robust_svar.solvers.reweighting import convex_step, majoriser

__all__ = [
    "Conic",
    "Fast",
    "OperatorSolver",
    "Path",
    "Solution",
    "Solver",
    "Traits",
    "check_loss",
    "check_penalty",
    "check_solver",
    "choose_solver",
    "convex_step",
    "explain",
    "imposes_more_than_zeros",
    "majoriser",
    "norms_of",
    "open_path",
    "open_supports",
    "solve",
    "solve_closely",
    "solve_path",
    "traits",
    "typical_curvature",
]
