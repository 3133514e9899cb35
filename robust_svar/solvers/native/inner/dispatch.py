"""The method that minimises a quadratic with each kind of penalty."""

from robust_svar._base.arrays import Floats
from robust_svar.compiled import by_type
from robust_svar.solvers.native.inner.active_set import minimise_separable
from robust_svar.solvers.native.inner.admm import minimise_by_prox
from robust_svar.solvers.native.prox.composite import Composite
from robust_svar.solvers.native.prox.dispatch import UserMinimiser, UserProx
from robust_svar.solvers.native.prox.nested import Nested
from robust_svar.solvers.native.prox.separable import Separable
from robust_svar.solvers.native.quadratic import Iterate, Quadratic, Target


def _minimise_by_call(
    penalty: UserMinimiser,
    quadratic: Quadratic,
    lam: float,
    linear: Floats,
    at: Iterate,
    target: Target,
) -> float:
    at.coef[:], at.subgradient[:] = penalty.minimise(lam, linear)
    at.hessian_product[:] = linear - at.subgradient
    return 0.0


# Each takes the arguments of `minimise_separable`, and returns what it does.
minimise = by_type(
    {
        Separable: minimise_separable,
        Nested: minimise_by_prox,
        Composite: minimise_by_prox,
        UserProx: minimise_by_prox,
        UserMinimiser: _minimise_by_call,
    }
)
