"""A user's loss that has both kinks and curves, as quadratics on spans: its value and its prox."""

from typing import NamedTuple

from robust_svar._base.arrays import Floats
from robust_svar.compiled import kernel, leaf


class Piecewise(NamedTuple):
    """Each row of `spans` is low, high, slope and bend: between its ends the loss's slope is slope + bend·r.

    The residuals of row t come multiplied by root[t]. `weights` is as in `Bounded`.
    """

    spans: Floats
    at_zero: float
    root: Floats
    weights: Floats


@kernel
def piecewise_loss(loss: Piecewise, residuals: Floats, slope: Floats) -> float:
    total, root = 0.0, loss.root
    for i in range(len(residuals)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(root)):
            total += weights[t] * loss.at_zero * root[t] ** 2
        for low, high, linear, bend in loss.spans:
            nearest = min(max(0.0, low), high)
            for t in range(len(root)):
                r, start = min(max(residuals[i, t], low * root[t]), high * root[t]), nearest * root[t]
                total += weights[t] * (r - start) * (linear * root[t] + 0.5 * bend * (r + start))
                slope[i, t] = (
                    weights[t] * (linear * root[t] + bend * r) if r == residuals[i, t] else slope[i, t]
                )
    return total


@leaf
def piecewise_prox(loss: Piecewise, stiffness: float, point: Floats, out: Floats) -> None:
    """Set `out` to the r at which slope + stiffness·r = point. Each span adds the stretch of it that r covers."""
    root = loss.root
    for i in range(len(point)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(root)):
            out[i, t] = 0.0
        for at in range(len(loss.spans)):
            low, high, linear = loss.spans[at, 0], loss.spans[at, 1], loss.spans[at, 2]
            nearest, bend = min(max(0.0, low), high), loss.spans[at, 3]
            for t in range(len(root)):
                r = (point[i, t] - weights[t] * linear * root[t]) / (stiffness + weights[t] * bend)
                out[i, t] += min(max(r, low * root[t]), high * root[t]) - nearest * root[t]
