"""The Hessian in the basis that makes it diagonal."""

from typing import Any, NamedTuple

from robust_svar._base.arrays import Floats


class Eigenbasis(NamedTuple):
    """The eigenvectors and eigenvalues of the Hessian, and what ADMM carries from one call to the next.

    That is the last subgradient over its lam, and `state.rho`.
    """

    omega_basis: Floats
    gram_basis: Floats
    omega_basis_t: Floats
    gram_basis_t: Floats
    curvature: Floats
    range_weight: Floats
    null_weight: Floats
    unit_subgradient: Floats
    state: Any
