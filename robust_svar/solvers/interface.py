"""What a solver takes and returns. Subclass `Solver` to plug in your own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.errors import SolverError
from robust_svar.problems import Problem


@dataclass(frozen=True, eq=False)
class Solution:
    """The minimiser at one `lam`; see `Path`."""

    lam: float
    coef: Floats
    objective: float
    gap: float
    solver: str
    certified: bool = False


@dataclass(frozen=True, eq=False)
class Path:
    """The minimisers along a grid.

    Attributes:
        lams: the grid, in the order given.
        coef: shape (len(lams), m, k).
        objective: the objective at each solution.
        gap: how far above the optimum each objective may be, as a share of it. It is NaN where the solver states
            none, and for a local minimum.
        solver: the name of the solver that ran.
        certified: for each `lam`, whether the gap is a proven bound. If not, it is an estimate.
    """

    lams: Floats
    coef: Floats
    objective: Floats
    gap: Floats
    solver: str
    certified: Mask = None  # type: ignore[assignment]  # filled in on construction

    def __post_init__(self) -> None:
        if self.certified is None:
            vars(self)["certified"] = np.zeros(len(self.lams), dtype=bool)

    def __getitem__(self, at: int) -> Solution:
        numbers = float(self.objective[at]), float(self.gap[at])
        return Solution(float(self.lams[at]), self.coef[at], *numbers, self.solver, bool(self.certified[at]))

    def __len__(self) -> int:
        return len(self.lams)

    @staticmethod
    def joined(pieces: Sequence[Path]) -> Path:
        if len(pieces) == 1:
            return pieces[0]
        arrays = {name: np.concatenate([getattr(p, name) for p in pieces]) for name in _BY_LAM}
        return Path(**arrays, solver=", then ".join(dict.fromkeys(p.solver for p in pieces)))

    def take(self, positions: Ints) -> Path:
        return replace(self, **{name: getattr(self, name)[positions] for name in _BY_LAM})


_BY_LAM = ("lams", "coef", "objective", "gap", "certified")


Session: TypeAlias = Callable[[Floats], Path]
Restricted: TypeAlias = Callable[[Mask, Floats], Floats]  # from a support and a guess to the unpenalised fit


class Traits(NamedTuple):
    """How a solver behaves on a problem, for a driver that plans many solves.

    Attributes:
        rough_tol: a gap that it reaches quickly, and below which it slows down; zero if there is none.
        warm_starts: whether a solve from a nearby start is cheap, so that several cost little more than one.
        thread_safe: whether sessions may run on several threads at once, and gain by it.
    """

    rough_tol: float = 0.0
    warm_starts: bool = False
    thread_safe: bool = False


class Solver:
    """A way to minimise a `Problem`. Only `solve` is required.

    A problem with `cell_weights` is given only to a solver that sets `takes_cell_weights`.
    """

    takes_cell_weights: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return type(self).__name__

    def solve(self, problem: Problem, lams: Floats, tol: float) -> Floats:
        """The minimisers, shape (len(lams), m, k), for `lams` in falling order.

        Each must be within the relative objective gap `tol` of the optimum; otherwise raise `SolverError`.
        """
        if type(self).open is Solver.open:
            raise NotImplementedError("a Solver must define solve(self, problem, lams, tol)")
        return self.open(problem, tol)(np.asarray(lams, dtype=float)).coef

    def refusal(self, problem: Problem) -> str | None:
        """Optional: why this solver cannot take the problem, or None if it can."""
        return None

    def traits(self, problem: Problem) -> Traits:
        """Optional: how it behaves on this problem."""
        return Traits()

    def close_tol(self, problem: Problem, tol: float, start: Floats) -> float:
        """Optional: the gap to ask for in a final answer near `start`. It is below `tol` where that is cheap."""
        return tol

    def open_supports(self, problem: Problem, tol: float) -> Restricted:
        """Optional: a function that fits the problem at lam = 0 on one support after another."""
        return lambda support, start: self.open(problem.replace(support=support), tol, start)(
            np.zeros(1)
        ).coef[0]

    def open(self, problem: Problem, tol: float, start: Floats | None = None) -> Session:
        """Optional: a function that solves one piece of the grid after another and keeps its work between.

        `start` is a guess at the first solution.
        """

        def session(lams: Floats) -> Path:
            coef = np.asarray(self.solve(problem, lams, tol), dtype=float)
            if coef.shape != (len(lams), *problem.shape):
                raise SolverError(
                    f"{self.name} returned shape {coef.shape}, not {(len(lams), *problem.shape)}."
                )
            if not np.isfinite(coef).all():
                raise SolverError(f"{self.name} returned coefficients that are not finite.")
            objective = np.array([problem.objective(b, lam) for b, lam in zip(coef, lams, strict=True)])
            return Path(lams, coef, objective, np.full(len(lams), np.nan), self.name)

        return session
