"""Trials that tell the author of a solver what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from robust_svar.errors import require
from robust_svar.problems import (
    Absolute,
    ElasticNet,
    GroupLasso,
    Huber,
    Problem,
    Quantile,
    Squared,
)
from robust_svar.solvers.choice import refusal_of
from robust_svar.solvers.diagnostics.trials import (
    LAGS,
    ROWS,
    SERIES,
    TOLERANCE,
    Trials,
    Verdict,
    judge,
    reaches_optimum,
    require_kind,
    sample,
    trial_problem,
)
from robust_svar.solvers.dispatch import solve_path
from robust_svar.solvers.interface import Solver


def check_solver(solver: Solver) -> Verdict:
    """Hold a solver to Clarabel on each kind of problem that it takes. Raises InputError, listing faults."""
    require_kind(solver, Solver)
    problems = dict(_solver_problems())
    refused = [name for name, problem in problems.items() if refusal_of(solver, problem) is not None]
    require(
        len(refused) < len(problems), f"{solver.name} refuses every trial problem, the plain lasso included."
    )
    taken = {name: problem for name, problem in problems.items() if name not in refused}
    trials: Trials = {name: partial(reaches_optimum, problem, solver) for name, problem in taken.items()}
    trials["exact zeros"] = partial(_gives_exact_zeros, next(iter(taken.values())), solver)
    return judge(solver, trials, [f"It refuses {len(refused)} of the {len(problems)} trial problems."])


def _gives_exact_zeros(problem: Problem, solver: Solver) -> None:
    coef = solve_path(problem, [1e4], solver, TOLERANCE).coef[0, : problem.penalised]
    require(
        not coef.any(), f"a huge lam leaves a coefficient of {np.abs(coef).max():.2g}. The refit needs zeros."
    )


def _solver_problems() -> Iterator[tuple[str, Problem]]:
    """Each loss with L1, alone and then with one more feature, so that a failure names its cause."""
    shape = (SERIES * LAGS, SERIES)
    features: dict[str, dict[str, Any]] = {
        "": {},
        "weights": {"weights": np.exp(sample(*shape, seed=3))},
        "an unpenalised column": {"unpenalised": 1},
        "a whitener": {"whitener": np.eye(SERIES) + 0.3},
        "row weights": {"row_weights": np.exp(sample(ROWS, seed=4))},
        "cell weights": {"cell_weights": np.exp(sample(ROWS, SERIES, seed=6))},
        "a support": {"support": sample(*shape, seed=5) > -0.5},
        "signs": {"signs": np.ones(shape)},
        "a constraint": {"constraints": [lambda b: b <= 0.5]},
        "the elastic net": {"penalty": ElasticNet()},
        "a group penalty": {"penalty": GroupLasso(np.arange(shape[0]))},
    }
    for loss in (Squared(), Absolute(), Huber(), Quantile(0.3)):
        for feature, fields in features.items():
            name = type(loss).__name__ + (f" with {feature}" if feature else "")
            yield name, trial_problem(**fields, loss=loss)
