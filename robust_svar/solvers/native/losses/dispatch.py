"""What each kind of loss offers the outer methods."""

from robust_svar.compiled import by_type
from robust_svar.solvers.native.losses.bounded import (
    Bounded,
    bounded_dual_step,
    bounded_loss,
    bounded_margins,
    bounded_on,
    bounded_shape,
    bounded_slack,
)
from robust_svar.solvers.native.losses.piecewise import (
    Piecewise,
    piecewise_dual_step,
    piecewise_loss,
    piecewise_margins,
    piecewise_on,
    piecewise_shape,
    piecewise_slack,
)
from robust_svar.solvers.native.losses.spline import Spline, spline_loss

# loss_and_slope(loss, residuals, slope) returns the summed loss and sets its slope.
loss_and_slope = by_type({Bounded: bounded_loss, Spline: spline_loss, Piecewise: piecewise_loss})


# The rest serve ADMM. on_cells(loss, root, weights) is the same loss on other cells.
on_cells = by_type({Bounded: bounded_on, Piecewise: piecewise_on})

# margins(loss, residuals, dual, out) sets how far each residual can move while its dual stays its slope.
margins = by_type({Bounded: bounded_margins, Piecewise: piecewise_margins})

# dual_step(loss, point, step, spare, out) sets the prox of step times the loss's conjugate.
dual_step = by_type({Bounded: bounded_dual_step, Piecewise: piecewise_dual_step})

# fenchel_slack(loss, residuals, dual, spare) is loss(residuals) + conjugate(dual) - dual·residuals.
fenchel_slack = by_type({Bounded: bounded_slack, Piecewise: piecewise_slack})

# huber_shape(loss, residuals, slope, size) is the largest slope and the inverse curvature of a Huber loss that
# looks like this one to residuals of this size.
huber_shape = by_type({Bounded: bounded_shape, Piecewise: piecewise_shape})
