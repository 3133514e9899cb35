"""Follows a path with the quickest method, and takes a sturdier one wherever that stalls."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.errors import SolverError
from robust_svar.solvers.canonical.loss import is_piecewise_linear
from robust_svar.solvers.interface import Path
from robust_svar.solvers.native.design import set_residuals
from robust_svar.solvers.native.hessian import Hessian
from robust_svar.solvers.native.losses.bounded import Bounded
from robust_svar.solvers.native.losses.dispatch import loss_and_slope
from robust_svar.solvers.native.methods import Methods
from robust_svar.solvers.native.outer import interior_point
from robust_svar.solvers.native.outer.halpern_admm import HalpernADMM
from robust_svar.solvers.native.outer.least_squares import LeastSquares
from robust_svar.solvers.native.outer.path import Trail, follow
from robust_svar.solvers.native.prox.composite import Composite
from robust_svar.solvers.native.prox.dispatch import UserMinimiser
from robust_svar.solvers.native.prox.forms import as_nested
from robust_svar.solvers.native.prox.nested import Nested
from robust_svar.solvers.native.prox.separable import Separable, separable_value
from robust_svar.solvers.native.stopping import Stopping, allowed_gap


class FastSession:
    """A `Session` that keeps the Hessian, the last solutions and each method's state."""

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
        first, stopping = self.methods.first, self.methods.stopping
        # A squared loss has a true duality gap, unless the prox is inexact or there is a null space to search.
        is_exact = isinstance(first, LeastSquares) and not isinstance(self.penalty, Composite | UserMinimiser)
        certified = np.full(len(lams), is_exact and not self.hessian.is_singular)
        done = 0
        while done < len(lams):
            done += self._follow(first, self.penalty, stopping, lams[done:], coef[done:], results[done:])
            if done < len(lams):
                one = slice(done, done + 1)
                certified[done] |= self._persist(lams[one], coef[one], results[one])
                done += 1
        objective, gap = results.T
        if abs(objective[-1]) < self.methods.near_exact:
            for at in np.flatnonzero(np.abs(objective) < self.methods.near_exact).tolist():
                one = slice(at, at + 1)
                certified[at] &= self._refine(lams[one], coef[one], results[one])
        coef /= self.hessian.unit
        return Path(lams, coef.transpose(0, 2, 1), objective, gap, self.name, certified)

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

    def _persist(self, lam: Floats, coef: Floats, results: Floats) -> bool:
        """Solve one lam from where the first method stopped short. Returns whether the finish was exact."""
        stopping = self.methods.stopping
        penalties = [self.penalty]
        if not np.isfinite(coef).all():
            coef[0] = self.trail.coef[0]
        if isinstance(self.penalty, Separable):
            if is_piecewise_linear(self.hessian.problem.loss) and self._finish(
                float(lam[0]), coef[0], results[0]
            ):
                return True
            penalties.append(as_nested(self.penalty, (), self.hessian))
        elif isinstance(self.penalty, UserMinimiser):
            penalties = []  # each of the patient method's many steps would be a conic solve
        for penalty in penalties:
            self._restart(coef[0] if np.isfinite(coef).all() else self.trail.coef[0])
            if self._follow(self.methods.patient, penalty, stopping, lam, coef, results):
                self.trail.lams[:] = np.nan  # the first method has no gradient at this solution
                return False
        raise SolverError(
            f"{self.name} did not reach a relative gap of {stopping.tol:g} at lam={lam[0]:.6g}."
        )

    def _refine(self, lam: Floats, coef: Floats, results: Floats) -> bool:
        """Go on with a nearly exact fit, whose objective was lost in the rounding of the data's moments.

        Returns whether the gap now holds for the objective itself, which is worked out from the residuals.
        """
        hessian, methods = self.hessian, self.methods
        if hessian.is_singular or isinstance(self.penalty, UserMinimiser):
            return False

        def objective() -> float:
            return hessian.problem.objective((coef[0] / hessian.unit).T, lam[0]) - methods.stopping.excess

        for _ in range(3):
            size, trial, found = abs(objective()), coef.copy(), results.copy()
            if size < 1e-18 * methods.near_exact:  # the residuals are rounding error
                break
            self._restart(coef[0])
            stopping = methods.stopping._replace(
                tol=max(methods.stopping.tol, 1e-7) / 2, floor=size, ceiling=size
            )
            if not self._follow(methods.first, self.penalty, stopping, lam, trial, found):
                break
            coef[:] = trial
            results[0, 0] = objective()
            if abs(results[0, 0]) >= size / 2:
                results[0, 1] = found[0, 1] * max(abs(found[0, 0]), size) / abs(results[0, 0])
                return True
        self._restart(coef[0])
        return False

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
