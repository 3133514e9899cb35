"""What the checks of losses, penalties and solvers share: small problems, and the report."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, require
from robust_svar.problems import (
    Problem,
)
from robust_svar.solvers.diagnostics.kkt import infeasibility_of
from robust_svar.solvers.dispatch import solve_path
from robust_svar.solvers.interface import Solver

Trials: TypeAlias = dict[str, Callable[[], object]]  # each raises if it finds a fault

ROWS, SERIES, LAGS = 40, 3, 2
TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False)
class Verdict:
    """The trials that a component passed, and remarks that are no faults."""

    component: str
    passed: tuple[str, ...]
    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([f"{self.component} passes: {', '.join(self.passed)}.", *self.remarks])


def judge(component: Any, trials: Trials, remarks: list[str] | None = None) -> Verdict:
    """Run every trial, and raise one InputError that lists all that failed."""
    name, faults = type(component).__name__, []
    for title, trial in trials.items():
        try:
            trial()
        except Exception as error:
            reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            faults.append(f"- {title}: {reason}")
    require(not faults, "\n".join([f"{name} fails {len(faults)} of {len(trials)} trials.", *faults]))
    return Verdict(name, tuple(trials), tuple(remarks or ()))


def sample(*shape: int, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).standard_normal(shape)


def trial_problem(columns: int = SERIES * LAGS, responses: int = SERIES, **fields: Any) -> Problem:
    X, coef = sample(ROWS, columns + fields.get("unpenalised", 0)), sample(columns, responses, seed=1)
    noise = np.random.default_rng(2).standard_t(3, (ROWS, responses))
    return Problem(X, X[:, :columns] @ (coef * (np.abs(coef) > 0.7)) + noise + 1, **fields)


def require_kind(component: Any, kind: type) -> None:
    require(
        not isinstance(component, type), f"Pass an instance, as in {getattr(component, '__name__', '')}()."
    )
    require(isinstance(component, kind), f"{type(component).__name__} must be a subclass of {kind.__name__}.")


def reaches_optimum(problem: Problem, solver: str | Solver) -> None:
    lams = np.array([30.0, 3.0, 0.0])
    before = copy.deepcopy((problem.X, problem.Y, problem.weights))
    best = solve_path(problem, lams, "CLARABEL", TOLERANCE)
    found = solve_path(problem, lams, solver, TOLERANCE).coef
    kept = all(map(np.array_equal, before, (problem.X, problem.Y, problem.weights)))
    require(kept, "it changed the problem's arrays. Work on copies.")
    for lam, coef, optimum in zip(lams, found, best.objective, strict=True):
        broken = infeasibility_of(problem, coef)
        require(broken < 1e-6, f"it breaks a restriction by {broken:.2g}. Honour it, or return a refusal.")
        excess = (problem.objective(coef, lam) - optimum) / (abs(optimum) or 1.0)
        require(
            excess < 10 * TOLERANCE,
            f"at lam={lam:g} the objective is {excess:.2g} above the optimum, relatively.",
        )
