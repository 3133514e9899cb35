"""The numba solvers, which use the matrix structure and never form the Kronecker design."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import SolverError
from robust_svar.problems import L1, Problem
from robust_svar.solvers.canonical.loss import (
    has_kinks,
    is_piecewise_linear,
    loss_refusal,
    with_even_rows,
    with_one_kink,
)
from robust_svar.solvers.canonical.penalty import norms_of, penalty_refusal, terms_of
from robust_svar.solvers.interface import Path, Restricted, Solver, Traits
from robust_svar.solvers.native.design import set_residuals
from robust_svar.solvers.native.hessian import Hessian
from robust_svar.solvers.native.losses.bounded import Bounded
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.methods import Methods
from robust_svar.solvers.native.outer import interior_point
from robust_svar.solvers.native.outer.halpern_admm import HalpernADMM
from robust_svar.solvers.native.outer.path import Trail, follow
from robust_svar.solvers.native.prox.composite import Composite
from robust_svar.solvers.native.prox.dispatch import UserMinimiser
from robust_svar.solvers.native.prox.forms import as_nested, penalty_form
from robust_svar.solvers.native.prox.nested import Nested
from robust_svar.solvers.native.prox.separable import Separable, separable_value
from robust_svar.solvers.native.stopping import ROUGH, Stopping, allowed_gap

_QUICK_FINISH = 1000  # non-zeros; with more, the interior-point finish takes seconds


@dataclass(frozen=True)
class Fast(Solver):
    """Smooth or piecewise-linear losses, with a `prox`, or with penalties and constraints that can be read."""

    takes_cell_weights = True

    @property
    def name(self) -> str:
        return "numba"

    def refusal(self, problem: Problem) -> str | None:
        return penalty_refusal(problem) or loss_refusal(problem)

    def traits(self, problem: Problem) -> Traits:
        is_compiled = problem.loss.is_built_in and problem.penalty.norms(problem.weights) is not None
        return Traits(
            ROUGH if has_kinks(problem.loss) else 0.0, True, is_compiled and not problem.constraints
        )

    def close_tol(self, problem: Problem, tol: float, start: Floats) -> float:
        # The gap is of second order in the coefficients, unless the loss has kinks.
        if not has_kinks(problem.loss):
            return tol * (1e-12 if problem.is_quadratic else 1e-4)
        norms = norms_of(problem)
        if norms is None or norms.groups or np.count_nonzero(start) > _QUICK_FINISH:
            return max(tol, ROUGH)
        has_exact_finish = is_piecewise_linear(problem.loss) and not problem.constraints
        return 1e-3 * tol if has_exact_finish else tol

    def open_supports(self, problem: Problem, tol: float) -> Restricted:
        return self.open(problem.replace(penalty=L1()), tol).restricted

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> FastSession:
        terms, (problem, excess) = terms_of(problem), with_one_kink(with_even_rows(problem))
        hessian = Hessian(problem, uniform=terms is None or terms.ties_entries)
        tol = max(tol, 1e-12) if terms and terms.pieces else tol  # their prox is not exact
        return FastSession(self.name, hessian, penalty_form(terms, hessian), tol, start, excess)


class FastSession:
    """Follows a path with the quickest method, and takes a sturdier one wherever that stalls."""

    def __init__(
        self,
        name: str,
        hessian: Hessian,
        penalty: Any,
        tol: float,
        start: Floats | None,
        excess: float = 0.0,
    ) -> None:
        self.name, self.hessian, self.penalty = name, hessian, penalty
        self.methods = Methods(hessian, tol, excess)
        self.trail = Trail(np.zeros((2, *hessian.unit.shape)), np.full(2, np.nan))
        self.is_fresh = True
        if start is not None:
            self._restart(start.T * hessian.unit)

    def __call__(self, lams: Floats) -> Path:
        if self.is_fresh and lams[0] == 0 and self.hessian.problem.support is None:
            self._restart(self.hessian.least_squares())
        self.is_fresh = False
        coef, results = np.empty((len(lams), *self.hessian.unit.shape)), np.empty((len(lams), 2))
        first, stopping, done = self.methods.first, self.methods.stopping, 0
        while done < len(lams):
            done += self._follow(first, self.penalty, stopping, lams[done:], coef[done:], results[done:])
            if done < len(lams):
                self._persist(lams[done : done + 1], coef[done : done + 1], results[done : done + 1])
                done += 1
        coef /= self.hessian.unit
        return Path(lams, coef.transpose(0, 2, 1), results[:, 0], results[:, 1], self.name)

    def restricted(self, support: Mask, start: Floats) -> Floats:
        """The unpenalised fit with entries outside `support` at zero. The session's penalty must be L1."""
        for side, opened in self._sides:
            side[:] = np.where(support.T, opened, np.inf)
        is_direct = support.all() and self.hessian.problem.is_quadratic
        self._restart(self.hessian.least_squares() if is_direct else start.T * self.hessian.unit)
        return self(np.zeros(1)).coef[0]

    @cached_property
    def _sides(self) -> list[tuple[Floats, Floats]]:
        """The penalty's slopes on each side of zero, and a copy from before any support closed them."""
        entries = self.penalty.nested.entries if isinstance(self.penalty, Composite) else self.penalty
        return [(side, side.copy()) for side in (entries.up, entries.down)]

    def _restart(self, coef: Floats) -> None:
        self.trail.coef[:], self.trail.lams[:], self.is_fresh = coef, np.nan, False

    def _follow(
        self, method: Any, penalty: Any, stopping: Stopping, lams: Floats, coef: Floats, results: Floats
    ) -> int:
        # With a Python function inside, the same loops run uncompiled around the compiled steps.
        compiles = isinstance(penalty, Separable | Nested | Composite)
        run = follow if compiles else getattr(follow, "py_func", follow)
        return int(run(method, self.hessian.quadratic, penalty, stopping, self.trail, lams, coef, results))

    def _persist(self, lam: Floats, coef: Floats, results: Floats) -> None:
        """Solve one lam that the first method could not, starting from where it stopped."""
        stopping = self.methods.stopping
        penalties = [self.penalty]
        if not np.isfinite(coef).all():
            coef[0] = self.trail.coef[0]
        if isinstance(self.penalty, Separable):
            if is_piecewise_linear(self.hessian.problem.loss) and self._finish(
                float(lam[0]), coef[0], results[0]
            ):
                return
            penalties.append(as_nested(self.penalty, (), self.hessian))
        elif isinstance(self.penalty, UserMinimiser):
            penalties = []  # each of the patient method's many steps would be a conic solve
        for penalty in penalties:
            self._restart(coef[0] if np.isfinite(coef).all() else self.trail.coef[0])
            if self._follow(self.methods.patient, penalty, stopping, lam, coef, results):
                self.trail.lams[:] = np.nan  # the first method has no gradient at this solution
                return
        raise SolverError(
            f"{self.name} did not reach a relative gap of {stopping.tol:g} at lam={lam[0]:.6g}."
        )

    def _finish(self, lam: float, coef: Floats, result: Floats) -> bool:
        method, stopping, rows = self.methods.first, self.methods.stopping, self.methods.exact_rows
        assert isinstance(method, HalpernADMM)
        assert isinstance(method.loss, Bounded)

        def objective(at: Floats) -> float:
            set_residuals(rows, at)
            loss = loss_and_slope(method.loss, rows.residuals, rows.slope)
            return loss + lam * separable_value(self.penalty, at) - stopping.excess

        aim = allowed_gap(stopping._replace(tol=min(stopping.tol / 100, 1e-10)), objective(coef))
        finished = interior_point.finish(rows, method.loss, self.penalty, lam, coef, method.dual, aim)
        if finished is None or not finished[1] <= allowed_gap(stopping, value := objective(finished[0])):
            return False
        coef[:] = finished[0]
        result[:] = value, finished[1] / max(value, stopping.floor)
        self._restart(coef)
        return True
