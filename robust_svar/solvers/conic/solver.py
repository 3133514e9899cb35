"""The `Solver` that hands a problem to CVXPY."""

from __future__ import annotations

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import MAX_CONIC_ENTRIES
from robust_svar.problems import Problem
from robust_svar.solvers.conic.session import ConicSession
from robust_svar.solvers.conic.units import sees_only_moments
from robust_svar.solvers.interface import Session, Solver


@dataclass(frozen=True)
class Conic(Solver):
    """CVXPY with the named solver, such as "CLARABEL" or "ECOS", and that solver's own `options`.

    The problem is compiled once for a path. An answer that cannot be brought within the tolerance raises
    `SolverError`, whatever status the solver gives it.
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
        entries = (min(rows, m + k) if sees_only_moments(problem) else rows) * m * k
        if entries > MAX_CONIC_ENTRIES:
            return (
                f"its constraint matrix would hold {entries:,} numbers, and the limit is {MAX_CONIC_ENTRIES:,}; "
                "use fewer series, or terms that the fast solvers take"
            )
        return None

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> Session:
        return ConicSession(problem, self.name, self.options, tol)
