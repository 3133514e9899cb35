"""Ways to minimise a `Problem`, behind one interface."""

from robust_svar.solvers.checks import check_loss, check_penalty
from robust_svar.solvers.choice import choose_solver, open_path, solve, solve_path
from robust_svar.solvers.conic import Conic
from robust_svar.solvers.explanation import explain
from robust_svar.solvers.fast import Fast
from robust_svar.solvers.interface import Path, Solution, Solver
from robust_svar.solvers.solver_check import check_solver

__all__ = [
    "Conic",
    "Fast",
    "Path",
    "Solution",
    "Solver",
    "check_loss",
    "check_penalty",
    "check_solver",
    "choose_solver",
    "explain",
    "open_path",
    "solve",
    "solve_path",
]
