"""The numba solvers, which use the matrix structure and never form the Kronecker design."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robust_svar.arrays import Floats, Mask
from robust_svar.errors import SolverError
from robust_svar.problems import Problem
from robust_svar.solvers import interior
from robust_svar.solvers.interface import Path, Solver
from robust_svar.solvers.kernels.active_set import Separable, separable_value
from robust_svar.solvers.kernels.goal import allowed_gap
from robust_svar.solvers.kernels.kinked import Kinked
from robust_svar.solvers.kernels.path import Trail, follow
from robust_svar.solvers.kernels.prox import OwnProx
from robust_svar.solvers.kernels.residuals import OwnSlope, loss_and_slope, set_residuals
from robust_svar.solvers.loss_forms import LossForms, is_piecewise_linear, is_smooth_and_uniform
from robust_svar.solvers.penalty_forms import has_closed_prox, nested_form, norms_of, own_form, separable_form
from robust_svar.solvers.spectral import Spectral

_ROUGH = 1e-4  # ADMM gets this close to a piecewise-linear optimum quickly, and closer slowly


@dataclass(frozen=True)
class Fast(Solver):
    """Built-in or smooth losses, with penalties that are sums of nested norms or have a `prox`."""

    @property
    def name(self) -> str:
        return "numba"

    def refusal(self, problem: Problem) -> str | None:
        if problem.constraints:
            return "it has CVXPY constraints"
        norms = norms_of(problem)
        if norms is None:
            if not problem.penalty.has_prox:
                return f"{problem.penalty!r} has no prox"
            if problem.signs is not None or not (problem.support is None or problem.support.all()):
                return f"the prox of {problem.penalty!r} cannot keep zero or sign restrictions"
        elif norms.groups and not has_closed_prox(norms):
            return "the penalty's groups overlap without nesting, or its ridge weights differ within a group"
        if norms is None or norms.groups:
            sizes = problem.moments.diagonal()[: problem.penalised]
            if sizes[sizes > 0].min(initial=np.inf) < 1e-8 * sizes.max():
                return "the columns of X differ too much in size for a penalty that ties them together"
        if problem.loss.dual_form() is None and not is_smooth_and_uniform(problem):
            return f"{problem.loss!r} is not a smooth function of each cell"
        return None

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> FastSession:
        return FastSession(problem, tol, start)


class FastSession:
    """Follows a path with the quickest method, and takes a sturdier one wherever that stalls."""

    def __init__(self, problem: Problem, tol: float, start: Floats | None) -> None:
        self.problem, self.norms = problem, norms_of(problem)
        self.spectral = spectral = Spectral(problem, uniform=self.norms is None or bool(self.norms.groups))
        self.forms = LossForms(problem, spectral, tol)
        self.penalty: Any = (
            own_form(problem, spectral)
            if self.norms is None
            else separable_form(problem, self.norms, spectral)
        )
        if self.norms is not None and self.norms.groups:
            self.penalty = nested_form(self.penalty, self.norms, spectral)
        self.trail = Trail(np.zeros((2, *spectral.unit.shape)), np.full(2, np.nan))
        self.finishes_exactly = isinstance(self.penalty, Separable) and is_piecewise_linear(problem.loss)
        if start is not None:
            self._restart(start.T * spectral.unit)
        self.is_fresh = start is None

    def __call__(self, lams: Floats) -> Path:
        if self.is_fresh and lams[0] == 0 and self.problem.support is None:
            self._restart(self.spectral.least_squares())
        self.is_fresh = False
        coef, results = np.empty((len(lams), *self.spectral.unit.shape)), np.empty((len(lams), 2))
        goal, done = self.forms.goal, 0
        one_by_one = self.finishes_exactly and (goal.tol < _ROUGH or not self.forms.trust.grain)
        while done < len(lams):
            if not one_by_one:
                done += self._follow(
                    self.forms.first, self.penalty, goal, lams[done:], coef[done:], results[done:]
                )
            if done < len(lams):
                at = slice(done, done + 1)
                self._persist(lams[at], coef[at], results[at], one_by_one)
                done += 1
        coef /= self.spectral.unit
        return Path(lams, coef.transpose(0, 2, 1), results[:, 0], results[:, 1], "numba")

    def restricted(self, support: Mask, start: Floats) -> Floats:
        """The unpenalised fit with entries outside `support` at zero. The session's penalty must be L1."""
        up, down = self._open_sides
        self.penalty.up[:], self.penalty.down[:] = (
            np.where(support.T, up, np.inf),
            np.where(support.T, down, np.inf),
        )
        direct = self.problem.loss.is_quadratic and support.all()
        self._restart(self.spectral.least_squares() if direct else start.T * self.spectral.unit)
        self.is_fresh = False
        return self(np.zeros(1)).coef[0]

    @cached_property
    def _open_sides(self) -> tuple[Floats, Floats]:
        return self.penalty.up.copy(), self.penalty.down.copy()

    def _restart(self, coef: Floats) -> None:
        self.trail.coef[:] = coef
        self.trail.lams[:] = np.nan

    def _follow(
        self, method: Any, penalty: Any, goal: Any, lams: Floats, coef: Floats, results: Floats
    ) -> int:
        # With a user's Python function inside, the same loops run uncompiled around the compiled steps.
        interpreted = isinstance(penalty, OwnProx) or isinstance(getattr(method, "loss", None), OwnSlope)
        run = follow.py_func if interpreted else follow  # type: ignore[attr-defined]
        return int(run(method, self.spectral.quadratic, penalty, goal, self.trail, lams, coef, results))

    def _persist(self, lam: Floats, coef: Floats, results: Floats, untried: bool) -> None:
        goal = self.forms.goal
        if untried:
            rough = self.forms.first._replace(trust=self.forms.trust._replace(caution=4.0), most_steps=100)
            self._follow(rough, self.penalty, goal._replace(tol=_ROUGH), lam, coef, results)
        if self.finishes_exactly and self._finish(self.forms.first, float(lam[0]), coef[0], results[0]):
            return
        penalties = [self.penalty]
        if isinstance(self.penalty, Separable) and self.norms is not None:
            penalties.append(nested_form(self.penalty, self.norms, self.spectral))
        for penalty in penalties:
            self._restart(coef[0] if np.isfinite(coef).all() else self.trail.coef[0])
            if self._follow(self.forms.patient, penalty, goal, lam, coef, results):
                self.trail.lams[:] = np.nan  # the first method has no gradient at this solution
                return
        raise SolverError(f"numba did not reach a relative gap of {goal.tol:g} at lam={lam[0]:.6g}.")

    def _finish(self, method: Kinked, lam: float, coef: Floats, result: Floats) -> bool:
        def objective(at: Floats) -> float:
            set_residuals(method.rows, at, np.empty(at.shape))
            loss = loss_and_slope(method.loss, method.rows.residuals, method.rows.slope)
            return loss + lam * separable_value(self.penalty, at)

        goal = self.forms.goal
        aim = allowed_gap(goal._replace(tol=min(goal.tol / 100, 1e-10)), objective(coef))
        finished = interior.finish(method.rows, method.loss, self.penalty, lam, coef, method.state[0], aim)
        if finished is None or not finished[1] <= allowed_gap(goal, value := objective(finished[0])):
            return False
        coef[:] = finished[0]
        result[:] = value, finished[1] / max(value, goal.floor)
        self._restart(coef)
        return True
