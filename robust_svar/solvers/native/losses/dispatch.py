"""What each kind of loss offers the outer methods."""

from robust_svar.compiled import by_type
from robust_svar.solvers.native.losses.bounded import Bounded, bounded_loss
from robust_svar.solvers.native.losses.piecewise import Piecewise, piecewise_loss
from robust_svar.solvers.native.losses.spline import Spline, spline_loss

# loss_and_slope(loss, residuals, slope) returns the summed loss and sets its slope.
loss_and_slope = by_type({Bounded: bounded_loss, Spline: spline_loss, Piecewise: piecewise_loss})
