"""Any problem, through its CVXPY declaration and any installed solver."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import MAX_CONIC_ENTRIES
from robust_svar.errors import InputError, SolverError
from robust_svar.problems import Problem
from robust_svar.progress import track
from robust_svar.solvers.interface import Path, Session, Solver
from robust_svar.solvers.units import in_unit_scale


@dataclass(frozen=True)
class Conic(Solver):
    """CVXPY with the named solver, such as "CLARABEL" or "ECOS", and that solver's own `options`.

    The problem is compiled once for a path. Any status short of optimal raises `SolverError`.
    """

    backend: str = "CLARABEL"
    options: dict[str, Any] = field(default_factory=dict)
    takes_cell_weights = True

    @property
    def name(self) -> str:
        return self.backend.upper()

    def refusal(self, problem: Problem) -> str | None:
        import cvxpy as cp

        if self.name == "ECOS" and find_spec("ecos") is None:
            return (
                "it is not installed, as it has no ready-made build for some systems. Get it with "
                '"conda install -c conda-forge ecos" or, if you have a C compiler, "pip install ecos"; '
                'or use "CLARABEL"'
            )
        if self.name not in ("CLARABEL", "ECOS") and self.name not in cp.installed_solvers():
            return f'it is not installed; choose "auto" or one of {", ".join(cp.installed_solvers())}'
        (m, k), rows = problem.shape, len(problem.X)
        entries = (min(rows, m + k) if problem.is_quadratic else rows) * m * k
        if entries > MAX_CONIC_ENTRIES:
            return (
                f"its constraint matrix would hold {entries:,} numbers, and the limit is {MAX_CONIC_ENTRIES:,}; "
                "use fewer series, or terms that the fast solvers take"
            )
        return None

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> Session:
        return ConicSession(self, problem, tol)


def _tolerances(backend: str, aim: float, accept: float) -> dict[str, Any]:
    """Aim far below the tolerance, so that zeros stand out, but accept what meets it."""
    if backend == "CLARABEL":
        names = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
        is_careful = aim == accept
        steps = {
            "max_step_fraction": 0.9 if is_careful else 0.99,  # long steps stall on exponential cones
            "iterative_refinement_enable": is_careful,  # it takes a third of the time, and is rarely needed
            "direct_solve_method": "qdldl",  # the default is many times slower on these block structures
        }
        return dict.fromkeys(names, aim) | {f"reduced_{name}": accept for name in names} | steps
    if backend == "ECOS":
        names = ("abstol", "reltol", "feastol")
        return dict.fromkeys(names, aim) | {f"{name}_inacc": accept for name in names} | {"max_iters": 200}
    if backend in ("OSQP", "SCS"):
        limit = "max_iter" if backend == "OSQP" else "max_iters"
        return {"eps_abs": accept / 10, "eps_rel": accept / 10, limit: 200_000}
    return {}


class ConicSession:
    """With `varies`, Y is a CVXPY parameter that `set_response` changes without compiling again."""

    def __init__(self, solver: Conic, problem: Problem, tol: float, varies: bool = False) -> None:
        import cvxpy as cp

        from robust_svar.problems.declaration import declare, feasibility_test

        self.solver, self.problem, self.tol = solver, problem, tol
        self.is_feasible = feasibility_test(problem)
        self.unit = in_unit_scale(problem)
        self.response = cp.Parameter(problem.Y.shape) if varies else None
        self.declared = declare(self.unit.problem, self.response)
        # Only these two let us set what "inaccurate" means, and so know the gap that a status stands for.
        self.states_gap = solver.name in ("CLARABEL", "ECOS") and not solver.options

    def __call__(self, lams: Floats) -> Path:
        solved = [self._solve(lam) for lam in track(lams, f"{self.solver.name} solves")]
        coef, objective, gap = (np.array(column) for column in zip(*solved, strict=True))
        return Path(lams, coef, objective, gap, self.solver.name)

    def set_response(self, Y: Floats) -> None:
        assert self.response is not None
        self.problem, self.response.value = self.problem.replace(Y=Y), Y / self.unit.response_unit

    def _solve(self, lam: float) -> tuple[Floats, float, float]:
        self.declared.lam.value = lam * self.unit.lam_factor
        accept = max(self.tol / 2, 1e-10)
        for aim in (min(1e-9, accept / 2), accept):  # a solver can break down on its way to the first aim
            status = self._run(_tolerances(self.solver.name, aim, accept) | self.solver.options)
            if status == "optimal" or (status == "optimal_inaccurate" and self.states_gap):
                coef, objective, cost = self._with_exact_zeros(
                    self.declared.coef.value * self.unit.coef_unit, lam
                )
                gap = (aim if status == "optimal" else accept) + cost
                return coef, objective, gap if self.states_gap else np.nan
        if status.startswith("infeasible") and self.problem.constraints:
            raise InputError("The constraints are infeasible: no coefficients satisfy them all. Relax one.")
        raise SolverError(
            f"{self.solver.name} stopped short of the optimum at lam={lam:.6g}, with status: {status}. "
            "Try another solver or a larger tol."
        )

    def _run(self, options: dict[str, Any]) -> str:
        import cvxpy as cp

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # the status is checked instead
                self.declared.problem.solve(solver=self.solver.name, **options)
        except cp.SolverError as error:
            return str(error).split(". Try")[0].rstrip(".")
        return str(self.declared.problem.status)

    def _with_exact_zeros(self, coef: Floats, lam: float) -> tuple[Floats, float, float]:
        """Zero the entries that move the fit by a negligible share, if that keeps the optimum.

        Returns the coefficients, their objective, and the relative rise in the objective.
        """
        problem = self.problem
        if problem.support is not None:
            coef = np.where(problem.support, coef, 0.0)
        if problem.signs is not None:
            coef = np.where(coef * problem.signs < 0, 0.0, coef)
        objective = problem.objective(coef, lam)
        share = np.abs(coef / self.unit.coef_unit)
        share[problem.penalised if lam else 0 :] *= 1e4  # without a penalty, only a constraint makes a zero
        for threshold in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
            sparse = np.where(share < threshold, 0.0, coef)
            if np.array_equal(sparse, coef):
                break
            value = problem.objective(sparse, lam)
            cost = (value - objective) / (abs(objective) or 1.0)
            if cost <= min(2e-9, self.tol / 2) and self.is_feasible(sparse, 1e-7):
                return sparse, value, max(cost, 0.0)
        return coef, objective, 0.0
