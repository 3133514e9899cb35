"""The entry points, `solve_path` and `solve`, and the handing over from one automatic solver to the next."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from threading import RLock
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.threads import one_thread
from robust_svar.errors import InputError, SolverError, require
from robust_svar.problems import Problem, remembering
from robust_svar.solvers.canonical.penalty import bounds_of
from robust_svar.solvers.choice import AUTOMATIC, choose_solver, refusal_of
from robust_svar.solvers.interface import Path, Restricted, Session, Solution, Solver, Traits
from robust_svar.solvers.native.fast import Fast
from robust_svar.solvers.native.stopping import ROUGH
from robust_svar.solvers.reweighting import LocalPath

_one_fallback_at_a_time = RLock()  # folds may run on threads, and CVXPY is not thread-safe


def traits(problem: Problem, solver: str | Solver = "auto") -> Traits:
    """How the solver that will run behaves on this problem."""
    if not problem.loss.is_convex:  # its start is always a fresh robust fit, and its table comes from CVXPY
        return Traits(rough_tol=ROUGH)
    return choose_solver(problem, solver).solver.traits(problem)


@remembering()
def open_path(
    problem: Problem, solver: str | Solver = "auto", tol: float = 1e-6, start: Floats | None = None
) -> Session:
    """A function that solves one falling piece of a grid after another, and keeps its work between them."""
    require(0 < tol < 1, f"tol must lie between 0 and 1, not {tol!r}.")
    if not problem.is_convex:
        is_native = solver in ("auto", "numba", Fast())
        return LocalPath(
            problem, lambda step, gap, at: open_path(step, solver, gap, at), tol, start, is_native
        )
    chosen = choose_solver(problem, solver).solver
    if solver != "auto":
        return chosen.open(problem, tol, start)
    session = _in_turn(problem, AUTOMATIC.index(chosen), tol, start)
    if problem.constraints and Fast().refusal(free := problem.replace(constraints=())) is None:
        return _unless_binding(problem, open_path(free, solver, tol, start), session)
    return session


@remembering()
def solve_path(
    problem: Problem, lams: Any, solver: str | Solver = "auto", tol: float = 1e-6, start: Floats | None = None
) -> Path:
    """Minimise the problem at each `lam`, to a relative objective gap of `tol`.

    `lams` may come in any order, and the path follows that order. `solver` is "auto", "numba", the name of an
    installed CVXPY solver, or a `Solver`. `start` is a guess at the solution for the largest `lam`.
    """
    try:
        grid = np.array(lams, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"lams must be numbers, not {lams!r}.") from error
    is_falling = grid.ndim == 1 and np.count_nonzero(grid[1:] <= grid[:-1]) == len(grid) - 1
    order = slice(None) if is_falling else np.argsort(-grid)
    falling = grid[order] if grid.ndim == 1 else grid
    valid = grid.ndim == 1 and grid.size and falling[-1] >= 0 and falling[0] < np.inf
    require(valid, "lams must be one or more finite numbers, none of them negative.")
    # BLAS keeps small products on one thread by itself, and they would feel the cost of asking.
    with one_thread() if problem.X.size > 10_000 else nullcontext():
        path = open_path(problem, solver, tol, start)(falling)
    return path if isinstance(order, slice) else path.take(np.argsort(order))


def solve(
    problem: Problem,
    lam: float = 0.0,
    solver: str | Solver = "auto",
    tol: float = 1e-6,
    start: Floats | None = None,
) -> Solution:
    """Minimise the problem at one `lam`; see `solve_path`."""
    return solve_path(problem, [lam], solver, tol, start)[0]


@remembering()
def solve_closely(problem: Problem, lam: float, solver: str | Solver, tol: float, start: Floats) -> Solution:
    """As exactly as is cheap, so that the answer does not depend on the route taken to it."""
    if not problem.loss.is_convex:
        return solve(problem, lam, solver, tol, start)
    chosen = choose_solver(problem, solver).solver
    close = chosen.close_tol(problem, tol, start)
    if close < tol:
        with suppress(SolverError):  # what goes beyond `tol` is not worth a slower solver
            return solve(problem, lam, chosen, close, start)
    return solve(problem, lam, solver, max(close, tol), start)


@remembering()
def open_supports(problem: Problem, solver: str | Solver = "auto", tol: float = 1e-6) -> Restricted:
    """A function from a support and a guess to the fit at lam = 0, for many supports in turn."""
    if not problem.loss.is_convex:
        return lambda support, start: solve(problem.replace(support=support), 0.0, solver, tol, start).coef
    chosen = cache(lambda: choose_solver(problem, solver).solver.open_supports(problem, tol))
    is_feasible, free = constraint_test(problem), None
    if problem.constraints and traits(unconstrained := problem.replace(constraints=()), solver).warm_starts:
        free = open_supports(unconstrained, solver, tol)
    is_cheap = free is not None and traits(problem, solver).warm_starts

    def restricted(support: Mask, start: Floats) -> Floats:
        nonlocal free
        if free is not None and is_feasible(coef := free(support, start)):
            return coef
        if is_cheap:  # constraints that bind once will most likely bind for the next support too
            free = None
        try:
            return chosen()(support, start)
        except SolverError:
            if solver != "auto":
                raise
        return solve(problem.replace(support=support), 0.0, solver, tol, start).coef

    return restricted


def _in_turn(problem: Problem, first: int, tol: float, start: Floats | None) -> Session:
    """Hands a piece of the grid to the next automatic solver when one stops short."""
    sessions: dict[int, Session] = {}

    def session(lams: Floats) -> Path:
        failures = []
        for at, solver in enumerate(AUTOMATIC[first:]):
            try:
                with _one_fallback_at_a_time if at else nullcontext():
                    if at not in sessions:
                        if at and refusal_of(solver, problem):
                            continue
                        sessions[at] = solver.open(problem, tol, start)
                    return sessions[at](lams)
            except SolverError as error:
                failures.append(str(error))
        raise SolverError(" ".join(failures))

    return session


def constraint_test(problem: Problem) -> Callable[[Floats], bool]:
    """A function that tells whether coefficients meet the problem's CVXPY constraints."""
    bounds = bounds_of(problem)
    if bounds is not None:
        return lambda coef: all(each.holds(coef) for each in bounds)
    from robust_svar.problems.declaration import feasibility_test

    is_feasible = feasibility_test(problem)
    return lambda coef: is_feasible(coef, 0.0)


def _unless_binding(problem: Problem, free: Session, constrained: Session) -> Session:
    """A minimiser that ignores the constraints and still meets them is the constrained minimiser."""
    is_feasible, is_bound = constraint_test(problem), False
    is_cheap = Fast().refusal(problem) is None

    def solve_one(lam: Floats) -> Path:
        nonlocal is_bound
        if not is_bound and is_feasible((path := free(lam)).coef[0]):
            return path
        is_bound = is_cheap  # they will most likely bind further down too
        return constrained(lam)

    return lambda lams: Path.joined([solve_one(lam) for lam in lams[:, None]])
