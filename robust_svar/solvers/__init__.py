"""Ways to minimise a `Problem`, behind one interface."""

from robust_svar.solvers.choice import choose_solver, solve, solve_path
from robust_svar.solvers.conic import Conic
from robust_svar.solvers.interface import Path, Solution, Solver

__all__ = ["Conic", "Path", "Solution", "Solver", "choose_solver", "solve", "solve_path"]
