"""The prox and the value of each kind of penalty."""

from collections.abc import Callable
from typing import NamedTuple

from robust_svar._base.arrays import Floats
from robust_svar.compiled import by_type, inner
from robust_svar.solvers.native.inner.eigenbasis import Eigenbasis
from robust_svar.solvers.native.prox.composite import Composite, composite_prox, composite_value
from robust_svar.solvers.native.prox.nested import Nested, nested_prox, nested_value
from robust_svar.solvers.native.prox.separable import Separable, separable_value


class UserProx(NamedTuple):
    """A penalty whose prox(coef, step) and value(coef) are Python functions."""

    prox: Callable[[Floats, float], Floats]
    value: Callable[[Floats], float]
    eigenbasis: Eigenbasis


class UserMinimiser(NamedTuple):
    """A penalty whose Python function takes lam and the linear term, and returns the minimiser and a subgradient."""

    minimise: Callable[[float, Floats], tuple[Floats, Floats]]
    value: Callable[[Floats], float]


@inner
def _nested_prox(
    penalty: Nested, point: Floats, step: float, out: Floats, precision: float, budget: float
) -> bool:
    nested_prox(penalty, point, step, out)
    return True


def _user_prox(
    penalty: UserProx, point: Floats, step: float, out: Floats, precision: float, budget: float
) -> bool:
    out[:] = penalty.prox(point, step)
    return True


def _user_value(penalty: UserProx | UserMinimiser, coef: Floats) -> float:
    return penalty.value(coef)


# Each takes the arguments of `composite_prox`. The others are exact, and so always settled.
prox = by_type({Nested: _nested_prox, Composite: composite_prox, UserProx: _user_prox})
penalty_value = by_type(
    {
        Separable: separable_value,
        Nested: nested_value,
        Composite: composite_value,
        UserProx: _user_value,
        UserMinimiser: _user_value,
    }
)
