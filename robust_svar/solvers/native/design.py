"""One pass over the rows of a dense design: the residuals, and the gradient."""

from typing import NamedTuple

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.quadratic import assign, combine, multiply


class Design(NamedTuple):
    """residuals = response - mix @ coef @ design', k by n. Design are scaled by the root of their weight.

    The arrays may be in single precision. `spare` holds two matrices of coef's shape in that precision.
    """

    design: Floats
    response: Floats
    mix: Floats
    mix_t: Floats
    residuals: Floats
    slope: Floats
    spare: Floats


@leaf
def mix(rows: Design, coef: Floats) -> None:
    """Put the coefficients of the whitened equations in rows.spare[1]."""
    assign(rows.spare[0], coef)
    multiply(rows.mix, rows.spare[0], rows.spare[1])


@inner
def set_residuals(rows: Design, coef: Floats) -> None:
    mix(rows, coef)
    multiply(rows.spare[1], rows.design.T, rows.residuals)
    combine(rows.residuals, 1.0, rows.response, -1.0, rows.residuals)


@inner
def set_neg_gradient(rows: Design, slope: Floats, out: Floats) -> None:
    """Minus the gradient in the coefficients, for a loss with this slope in the residuals."""
    multiply(slope, rows.design, rows.spare[0])
    multiply(rows.mix_t, rows.spare[0], rows.spare[1])
    assign(out, rows.spare[1])
