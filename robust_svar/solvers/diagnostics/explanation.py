"""What kind of problem this is, how it is solved, and how good the answer is."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from robust_svar.errors import require
from robust_svar.problems import Problem
from robust_svar.solvers.choice import choose_solver
from robust_svar.solvers.conic.units import on_few_rows
from robust_svar.solvers.diagnostics.kkt import Duals, optimality
from robust_svar.solvers.dispatch import solve
from robust_svar.solvers.interface import Solution, Solver
from robust_svar.solvers.reweighting import majoriser

_CLASSES = {
    "LP": "a linear program",
    "QP": "a quadratic program",
    "SOCP": "a second-order cone program",
    "SDP": "a semidefinite program",
    "CP": "a cone program with exponential or power cones",
}
_CONDITIONS = {
    "feasibility": "B meets the constraints",
    "loss slope": "U is a slope of the loss at the residuals",
    "stationarity": "the penalty and the constraints balance the negative gradient X'UW'",
}


class Size(NamedTuple):
    """The size of the declaration in CVXPY's standard form, with its auxiliary variables."""

    variables: int
    equalities: int
    inequalities: int
    cones: int


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Print it, or show it in a notebook.

    Attributes:
        problem_class: "LP", "QP", "SOCP", "SDP", "CP" for exponential and power cones, or "non-convex".
        step_class: for a non-convex problem, the class of its convex steps. The size, the duals and the conditions
            are those of the step that touches it at the solution.
        reason: why `solution.solver` was chosen.
        conditions: the error in each optimality condition, free of units; zero at the optimum.
    """

    problem: Problem
    problem_class: str
    size: Size
    reason: str
    solution: Solution
    duals: Duals
    conditions: dict[str, float]
    step_class: str | None = None

    def __repr__(self) -> str:
        return f"{self.problem}\n\n{self._facts()}"

    def _repr_markdown_(self) -> str:
        return f"$$\n{self.problem.latex()}\n$$\n\n<pre>{html.escape(self._facts())}</pre>"

    def _facts(self) -> str:
        found, duals = self.solution, self.duals
        gap = "" if np.isnan(found.gap) else f", within {found.gap:.1g} of the optimum"
        kind = f"{self.problem_class}, {_CLASSES.get(self.problem_class)}"
        if self.step_class:
            kind = f"not convex; each step of its solution is {_CLASSES[self.step_class]} ({self.step_class})"
            gap = "" if found.solver == "none" else ", a local minimum"
        multipliers = [
            f"constraint {n}: up to {np.max(np.abs(m)):.4g}" for n, m in enumerate(duals.constraints, 1)
        ]
        sections = {
            "class": [kind],
            "size": [", ".join(f"{count:,} {name}" for name, count in self.size._asdict().items() if count)],
            "solver": [f"{found.solver}: {self.reason}"],
            "solution": [
                f"objective {found.objective:.8g} at lam = {found.lam:.4g}{gap}",
                f"{np.count_nonzero(found.coef)} of {found.coef.size} coefficients are not zero",
            ],
            "duals": [
                f"U, one for each residual: {duals.residuals.min():.4g} to {duals.residuals.max():.4g}",
                f"X'UW', one for each coefficient: {duals.coef.min():.4g} to {duals.coef.max():.4g}",
                *multipliers,
            ],
            "conditions": [
                f"{_CONDITIONS[name]}: error {error:.1e}" for name, error in self.conditions.items()
            ],
        }
        return "\n".join(
            f"{'' if at else name:<12}{line}"
            for name, lines in sections.items()
            for at, line in enumerate(lines)
        )


def explain(
    problem: Problem, lam: float = 0.0, solver: str | Solver = "auto", *, coef: Any = None
) -> Explanation:
    """Solve the problem and account for the answer. Give `coef` to have your own answer judged instead.

    For a fitted estimator, call `explain(model.problem_, model.lam_)`.
    """
    require(isinstance(problem, Problem), "explain takes a Problem, such as a fitted model's problem_.")
    require(np.ndim(lam) == 0 and 0 <= lam < np.inf, f"lam must be one number, 0 or more, not {lam!r}.")
    if coef is None:
        solution, reason = solve(problem, lam, solver), choose_solver(problem, solver).reason
    else:
        valid = (np.size(coef) == np.prod(problem.shape) and np.ndim(coef) < 2) or np.shape(
            coef
        ) == problem.shape
        require(valid and np.isfinite(coef).all(), f"coef must be finite, with shape {problem.shape}.")
        given = np.array(coef, dtype=float).reshape(problem.shape)
        solution, reason = (
            Solution(lam, given, problem.objective(given, lam), np.nan, "none"),
            "coef was given",
        )
    if not lam:
        problem = problem.replace(unpenalised=problem.shape[0], weights=None)
    convex = majoriser(problem, solution.coef, lam)
    duals, conditions = optimality(convex, lam, solution.coef)
    kind, size = classify(convex)
    if problem.is_convex:
        return Explanation(problem, kind, size, reason, solution, duals, conditions)
    return Explanation(problem, "non-convex", size, reason, solution, duals, conditions, kind)


def classify(problem: Problem) -> tuple[str, Size]:
    """The narrowest class that holds the problem, and its size."""
    # Every row adds the same, so two small problems give the size of a large one without compiling it.
    if problem.loss.acts_on == "matrix" and not problem.loss.dual_form():  # its rows may add unevenly
        short = on_few_rows(problem)
        return _standard_form(short, len(short.X))
    rows = len(problem.X)
    few = min(rows, 2)
    kind, small = _standard_form(problem, few)
    _, larger = _standard_form(problem, min(rows, 3))
    return kind, Size(*(int(a + (b - a) * (rows - few)) for a, b in zip(small, larger, strict=True)))


def _standard_form(problem: Problem, rows: int) -> tuple[str, Size]:
    declared = problem.replace(row_weights=None, cell_weights=None).take(slice(rows)).declare()
    declared.lam.value = 1.0
    data = declared.problem.get_problem_data("CLARABEL", ignore_dpp=True)[0]
    cones = data["dims"]
    curved = cones.exp + len(cones.p3d) + len(getattr(cones, "pnd", ()))
    needs = {
        "SDP": cones.psd,
        "CP": curved,
        "SOCP": cones.soc,
        "QP": "P" in data and data["P"].nnz,
        "LP": True,
    }
    size = Size(len(data["c"]), cones.zero, cones.nonneg, len(cones.soc) + len(cones.psd) + curved)
    return next(kind for kind, needed in needs.items() if needed), size
