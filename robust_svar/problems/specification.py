"""The fields of a problem: their checks, subsets of the rows, and the objective."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.limits import check_design
from robust_svar.errors import InputError, require, require_count
from robust_svar.problems.evaluation import merged
from robust_svar.problems.losses.base import Loss
from robust_svar.problems.losses.standard import Squared
from robust_svar.problems.penalties.base import Penalty
from robust_svar.problems.penalties.entrywise import L1

Constraint: TypeAlias = Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Specification:
    """All that a `Problem` holds and computes by itself. Declaring and printing it build on this."""

    X: Floats
    Y: Floats
    loss: Loss = field(default_factory=Squared)
    penalty: Penalty = field(default_factory=L1)
    weights: Floats = None  # type: ignore[assignment]  # filled in on construction
    whitener: Floats | None = None
    row_weights: Floats | None = None
    support: Mask | None = None
    constraints: tuple[Constraint, ...] = ()
    unpenalised: int = 0
    signs: Floats | None = None
    cell_weights: Floats | None = None

    def __post_init__(self) -> None:
        self._validate(_FIELDS)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. Only those are checked again."""
        require(changes.keys() <= _FIELDS, f"Problem has no field {sorted(changes.keys() - _FIELDS)}.")
        other = copy.copy(self)
        vars(other).update(changes)
        if changes.keys() & {"X", "Y", "row_weights"}:
            vars(other).pop("moments", None)
        other._validate(set(changes))
        reshaped = other.shape != self.shape or other.penalised != self.penalised
        if reshaped or len(other.X) != len(self.X):
            other._validate(_FIELDS - {"X", "Y"} if reshaped else {"row_weights", "cell_weights"})
        return other

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of B."""
        return self.X.shape[1], self.Y.shape[1]

    @property
    def penalised(self) -> int:
        """How many of B's first rows the penalty sees."""
        return self.X.shape[1] - self.unpenalised

    @property
    def W(self) -> Floats:
        """The whitener, or the identity."""
        return np.eye(self.Y.shape[1]) if self.whitener is None else self.whitener

    @property
    def rows(self) -> float:
        """The number of rows, or the sum of their weights."""
        return float(len(self.X) if self.row_weights is None else self.row_weights.sum())

    @property
    def is_restricted(self) -> bool:
        """Whether a support, a sign or a constraint rules out any coefficients."""
        is_open = self.support is None or self.support.all()
        return bool(self.constraints or not is_open or (self.signs is not None and self.signs.any()))

    @property
    def is_convex(self) -> bool:
        return self.loss.is_convex and (self.penalty.is_convex or not self.penalised)

    @property
    def is_quadratic(self) -> bool:
        """Whether the problem sees its data only through their `moments`: a squared loss, and no cell weights."""
        return self.cell_weights is None and self.loss.is_quadratic

    @cached_property
    def moments(self) -> Floats:
        """[X Y]'[X Y] with the row weights, but not the cell weights."""
        both = np.concatenate((self.X, self.Y), axis=1)
        if self.row_weights is not None:
            both *= np.sqrt(self.row_weights)[:, None]
        return both.T @ both

    @property
    def entry_sizes(self) -> Floats:
        """For each penalised entry of B, the sum of squares that a unit of it adds to the whitened fit."""
        if self.cell_weights is None:
            return np.outer(self.moments.diagonal()[: self.penalised], np.sum(self.W**2, axis=1))
        return self.X[:, : self.penalised].T ** 2 @ self.weighted(np.ones(self.Y.shape)) @ self.W.T**2

    def take(self, rows: Any, moments: Floats | None = None) -> Self:
        """The same problem on some of its rows, whose `moments` may be known already."""
        return self._with_rows(lambda values: values[rows], moments)

    def take_blocks(self, blocks: list[slice], moments: Floats | None = None) -> Self:
        """As `take`, for runs of rows, which are quicker to copy."""
        return self._with_rows(lambda values: np.concatenate([values[block] for block in blocks]), moments)

    def with_moments(self, moments: Floats) -> Self:
        """The problem on m + k made-up rows that have these moments; an equal one, if it `is_quadratic`."""
        require(self.cell_weights is None, "A problem with cell_weights is not determined by its moments.")
        scale = np.sqrt(np.maximum(np.diag(moments), 1e-300))
        unit = moments / np.outer(scale, scale)
        try:
            root = np.linalg.cholesky(unit).T * scale
        except np.linalg.LinAlgError:
            values, vectors = np.linalg.eigh(unit)
            kept = values >= 1e-14 * values[-1]
            root = (vectors[:, kept] * np.sqrt(values[kept])).T * scale
        other, m = copy.copy(self), self.shape[0]
        vars(other).update(X=root[:, :m], Y=root[:, m:], row_weights=None, moments=moments)
        return other

    def projected(self, coef: Floats) -> Floats:
        """With exact zeros where the support or a sign calls for them, which an iterative solver only nears."""
        coef = coef if self.support is None else np.where(self.support, coef, 0.0)
        return coef if self.signs is None else np.where(coef * self.signs < 0, 0.0, coef)

    def residuals(self, coef: Floats) -> Floats:
        """The whitened residuals (Y - X B) W."""
        raw = self.Y - self.X @ coef
        return raw if self.whitener is None else raw @ self.whitener

    def weighted(self, cells: Floats) -> Floats:
        """An n by k array times the row weights and the cell weights."""
        cells = cells if self.row_weights is None else cells * self.row_weights[:, None]
        return cells if self.cell_weights is None else cells * self.cell_weights

    def total_loss(self, residuals: Floats) -> float:
        """The loss of whitened residuals, summed with its weights."""
        return self.loss.total(residuals, self.row_weights, self.cell_weights)

    def slopes(self, residuals: Floats) -> Floats:
        """A subgradient of `total_loss`."""
        return self.loss.slope(residuals, self.row_weights, self.cell_weights)

    def objective(self, coef: Floats, lam: float) -> float:
        """The value of the objective at `coef`. Restrictions are not checked."""
        coef = np.asarray(coef, dtype=float).reshape(self.shape)
        loss, penalty = self.total_loss(self.residuals(coef)), self.penalty
        if not (lam and self.penalised):
            return loss
        if not penalty.is_convex:
            penalty = penalty.linearised(self.over_thresholds(coef, lam), through_zero=True)
        return loss + lam * penalty.total(coef[: self.penalised], self.weights)

    def over_thresholds(self, coef: Floats, lam: float) -> Floats:
        """Each penalised entry's size over its L1 threshold: lam·weight over the loss's curvature in that entry."""
        residuals = self.residuals(coef)
        curvature = np.vdot(self.loss.slope(residuals), residuals) / (np.vdot(residuals, residuals) or 1.0)
        sizes = np.abs(coef[: self.penalised]) * curvature * self.entry_sizes
        return sizes / np.maximum(lam * self.weights, 1e-200)

    def parts(self, coef: Floats) -> dict[str, Floats]:
        """The best values at `coef` of the terms' own variables, by name, such as "low_rank" and "sparse"."""
        coef = np.asarray(coef, dtype=float).reshape(self.shape)
        of_loss = self.loss.decompose(self.residuals(coef), self.row_weights, self.cell_weights)
        of_penalty = self.penalty.decompose(coef[: self.penalised], self.weights) if self.penalised else {}
        return merged([of_loss, of_penalty])

    def _with_rows(self, select: Callable[[Floats], Floats], moments: Floats | None) -> Self:
        other = copy.copy(self)
        for name in ("X", "Y", "row_weights", "cell_weights"):
            if (values := getattr(self, name)) is not None:
                vars(other)[name] = select(values)
        vars(other)["moments"] = moments
        if moments is None:
            del vars(other)["moments"]
        return other

    def _validate(self, names: set[str]) -> None:
        own = vars(self)
        for name in names & {"X", "Y"}:
            own[name] = _matrix(own[name], name)
        (m, k), n = self.shape, len(self.X)
        require(len(self.Y) == n, f"X has {n} rows and Y has {len(self.Y)}; they must have the same number.")
        check_design(n, m, k, "Use fewer columns.")
        require_count(self.unpenalised, "unpenalised", least=0)
        require(self.unpenalised <= m, f"unpenalised is {self.unpenalised}, but X has only {m} columns.")
        if "whitener" in names and self.whitener is not None:
            own["whitener"] = whitener = _matrix(np.atleast_2d(self.whitener), "whitener")
            require(whitener.shape == (k, k), f"whitener must have shape {(k, k)}, not {whitener.shape}.")
        for name, shape in (("row_weights", (n,)), ("cell_weights", (n, k))):
            if name in names and own[name] is not None:
                own[name] = weights = np.asarray(own[name], dtype=float)
                require(weights.shape == shape, f"{name} must have shape {shape}, not {weights.shape}.")
                valid = np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0
                require(valid, f"{name} must be finite, not negative, and not all zero.")
        if "support" in names and self.support is not None:
            own["support"] = _spread(self.support, (m, k), "support").astype(bool)
        if "signs" in names and self.signs is not None:
            own["signs"] = np.sign(_spread(self.signs, (m, k), "signs"))
        if "weights" in names:
            self._validate_weights()
        own["constraints"] = (self.constraints,) if callable(self.constraints) else tuple(self.constraints)
        require(all(map(callable, self.constraints)), "Each constraint must be a function of the variable B.")
        if "loss" in names:
            require(isinstance(self.loss, Loss), f"loss must be a Loss, such as Huber(), not {self.loss!r}.")
            self.loss.check(k)
        if "penalty" in names:
            valid = isinstance(self.penalty, Penalty)
            require(valid, f"penalty must be a Penalty, such as L1(), not {self.penalty!r}.")
            if self.penalised:
                self.penalty.check(self.weights)

    def _validate_weights(self) -> None:
        shape = (self.penalised, self.shape[1])
        if self.weights is None:
            vars(self)["weights"] = np.ones(shape)
            return
        weights = _spread(self.weights, shape, "weights")
        require((weights >= 0).all(), "weights must not be negative or NaN.")
        infinite = np.isinf(weights)
        if infinite.any():  # CVXPY takes no infinite numbers
            support = np.ones(self.shape, dtype=bool) if self.support is None else self.support.copy()
            support[: self.penalised] &= ~infinite
            weights[infinite] = weights[~infinite].max(initial=1.0)
            vars(self)["support"] = support
        vars(self)["weights"] = weights


_FIELDS = {each.name for each in fields(Specification)}


def _matrix(values: Any, name: str) -> Floats:
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from error
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    require(
        matrix.ndim == 2 and matrix.size, f"{name} must be a matrix with entries, not shape {matrix.shape}."
    )
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{name}[{row}, {column}] is {matrix[row, column]}; every entry must be finite.")
    return matrix


def _spread(values: Any, shape: tuple[int, int], name: str) -> Floats:
    """A copy with this shape, from one value, one value a row, or one an entry."""
    array = np.asarray(values, dtype=float)
    require(
        array.shape in ((), shape[:1], (shape[0], 1), shape),
        f"{name} must have shape {shape}, not {array.shape}.",
    )
    spread = np.empty(shape)
    spread[:] = array[:, None] if array.ndim == 1 else array
    return spread
