"""The value of a term at an array. A term with variables of its own is worth its least value over them.

CVXPY's `.value` does not do this, and it ignores the domains of atoms: `inv_pos(x)` has a value at x < 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.errors import InputError, SolverError, ignoring_warnings

if TYPE_CHECKING:
    import cvxpy as cp

Build: TypeAlias = Callable[[Any], Any]  # from a CVXPY expression to the term's

STATUS_WARNINGS = r"Solution may be inaccurate|\s*The problem is either infeasible or unbounded"
_GOLDEN = (5**0.5 - 1) / 2
_SECTIONS = 85  # which narrow a bracket to rounding


def evaluate(build: Build, at: Any, may_solve: bool = True) -> Any:
    """The value of an expression at an array. It is NaN where that takes a conic solve, unless it `may_solve`."""
    import cvxpy as cp

    expression = build(cp.Constant(at))
    if not expression.variables():
        return expression.value
    values = _least_by_cell(expression, np.asarray(at))
    if values is not None:
        return values
    return minimised(expression).value if may_solve else np.full(expression.shape, np.nan)


def least_total(build: Build, at: Floats) -> float:
    """The sum of an expression's entries at an array, which is infinite outside its domain."""
    import cvxpy as cp

    expression = build(cp.Constant(at))
    outside, slack = violation(domain_of(expression)), 1e-8 * np.abs(at).max()
    if outside > slack:
        return np.inf
    if expression.variables():
        return minimum(cp.sum(expression))
    with np.errstate(invalid="ignore"):
        total = float(np.sum(expression.value))
    if outside and np.isnan(total):  # a solver's answer on the edge of the domain can be a hair beyond it
        near = cp.Variable(at.shape)
        return minimum(cp.sum(build(near)), [cp.abs(near - at) <= 10 * slack])
    return total


def parts_at(build: Build, at: Floats, owner: str) -> dict[str, Floats]:
    """The best values of an expression's own variables, by name. Unnamed ones are numbered after their owner."""
    import cvxpy as cp

    expression = build(cp.Constant(at))
    variables = minimised(expression).variables() if expression.variables() else []
    return {
        f"{owner} {number}" if each.name() == f"var{each.id}" else each.name(): np.array(each.value)
        for number, each in enumerate(sorted(variables, key=lambda each: each.id), 1)
    }


def merged(groups: Iterable[dict[str, Floats]]) -> dict[str, Floats]:
    """All the parts in one dictionary. A name that repeats gets a prime."""
    parts: dict[str, Floats] = {}
    for name, value in (item for group in groups for item in group.items()):
        while name in parts:
            name += "'"
        parts[name] = value
    return parts


def slope_at(build: Build, at: Floats) -> Floats:
    """A subgradient of the least total over the expression's own variables: the multiplier that pins it `at`."""
    import cvxpy as cp

    argument = cp.Variable(at.shape)
    pinned = argument == at
    minimum(cp.sum(build(argument)), [pinned])
    return -np.reshape(pinned.dual_value, at.shape)


def minimised(expression: cp.Expression) -> cp.Expression:
    """The expression, with its variables set where its sum is least."""
    import cvxpy as cp

    if not np.isfinite(least := minimum(cp.sum(expression))):
        raise InputError(f"A term is {least} here, whatever its own variables are. Check their constraints.")
    return expression


def minimum(objective: cp.Expression, constraints: Sequence[cp.Constraint] = ()) -> float:
    """The least value, from Clarabel; infinite if nothing is feasible. The variables are left at the answer."""
    import cvxpy as cp

    declared = cp.Problem(cp.Minimize(objective), list(constraints))
    names = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
    for aim in (1e-11, 1e-7):  # it can break down on its way to the first
        options = dict.fromkeys(names, aim) | {f"reduced_{name}": 1e-7 for name in names}
        with ignoring_warnings(STATUS_WARNINGS), suppress(cp.SolverError):
            # Full steps stall on exponential cones.
            declared.solve(solver="CLARABEL", max_step_fraction=0.9, direct_solve_method="qdldl", **options)
            if declared.status != "user_limit":
                return float(declared.solution.opt_val)
    raise SolverError("Clarabel could not minimise a term over its variables. Rescale the data or the term.")


def domain_of(node: Any) -> list[cp.Constraint]:
    """The constraints under which an expression is finite, or a constraint's sides are.

    CVXPY's own `domain` fails on an expression that holds an indicator.
    """
    import cvxpy as cp

    own = node.args if isinstance(node, cp.transforms.indicator) else []
    own = node._domain() if isinstance(node, cp.atoms.atom.Atom) else own
    return [*own, *(each for argument in node.args for each in domain_of(argument))]


def violation(constraints: Iterable[cp.Constraint]) -> float:
    """The most by which constraints are broken. Those that still have variables are passed over."""
    with np.errstate(all="ignore"):
        amounts = [np.max(each.violation()) for each in constraints if not each.variables()]
    return float(np.nan_to_num(np.max(amounts, initial=0.0), nan=np.inf, posinf=np.inf))


def _least_by_cell(expression: cp.Expression, at: Floats) -> Floats | None:
    """Golden-section search in all cells at once, where each has one free variable, such as a mean shift.

    It is exact to rounding at any scale, unlike a conic solve, and so lets such a loss be probed.
    """
    variable, *others = expression.variables()
    is_free = not domain_of(expression) and not any(variable.attributes.values())
    if others or not is_free or not variable.shape == expression.shape == at.shape:
        return None

    def value(own: Floats) -> Floats:
        variable.value = own
        return np.array(expression.value)

    reach = 4 * (np.abs(at) + 1)
    with np.errstate(all="ignore"):
        at_zero, rng = value(0 * reach), np.random.default_rng(0)
        for is_moved in rng.random((12, *at.shape)) < 0.5:
            if not np.array_equal(value(is_moved * reach)[~is_moved], at_zero[~is_moved], equal_nan=True):
                return None  # one cell's variable affects another cell
        for _ in range(3):
            is_short = (value(reach) < value(reach / 2)) | (value(-reach) < value(-reach / 2))
            reach = np.where(is_short, 1e3 * reach, reach)
        if is_short.any():
            return None
        low, high = -reach, reach
        for _ in range(_SECTIONS):
            left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
            is_left = value(left) < value(right)
            low, high = np.where(is_left, low, left), np.where(is_left, right, high)
        # The search cannot hit a kink at zero or at the residual exactly, which tiny residuals would feel.
        return np.minimum.reduce([at_zero, value(at), value(-at), value(low)])
