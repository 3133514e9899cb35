"""Ways to minimise a `Problem`, behind one interface."""

from robust_svar.solvers.checks import check_loss, check_penalty
from robust_svar.solvers.choice import choose_solver, solve, solve_path
from robust_svar.solvers.conic import Conic
from robust_svar.solvers.explanation import explain
from robust_svar.solvers.interface import Path, Solution, Solver
from robust_svar.solvers.solver_check import check_solver

__all__ = [
    "Conic",
    "Path",
    "Solution",
    "Solver",
    "check_loss",
    "check_penalty",
    "check_solver",
    "choose_solver",
    "explain",
    "solve",
    "solve_path",
]
