"""Ways to minimise a `Problem`, behind one interface."""

from robust_svar.solvers.conic import Conic
from robust_svar.solvers.diagnostics.checks import check_loss, check_penalty
from robust_svar.solvers.diagnostics.explanation import explain
from robust_svar.solvers.diagnostics.solver_check import check_solver
from robust_svar.solvers.dispatch import choose_solver, open_path, solve, solve_path
from robust_svar.solvers.interface import Path, Solution, Solver
from robust_svar.solvers.native.fast import Fast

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
