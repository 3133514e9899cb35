"""A user's loss that has both kinks and curves, as quadratics on spans: its value and its prox."""

from typing import NamedTuple

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, kernel, leaf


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
    total = 0.0
    for i in range(len(residuals)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(weights)):
            r, root = residuals[i, t], loss.root[t]
            total += weights[t] * _value(loss, r, root)
            for at in range(len(loss.spans)):
                low, _, linear, bend = _span(loss, at)
                if r >= low * root:
                    slope[i, t] = weights[t] * (linear * root + bend * r)
    return total


@inner
def piecewise_on(loss: Piecewise, root: Floats, weights: Floats) -> Piecewise:
    return Piecewise(loss.spans, loss.at_zero, root, weights)


@leaf
def piecewise_margins(loss: Piecewise, residuals: Floats, dual: Floats, out: Floats) -> None:
    for i in range(len(dual)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(weights)):
            r, u, root = residuals[i, t], dual[i, t], loss.root[t]
            out[i, t] = 0.0
            for at in range(len(loss.spans)):
                low, high, linear, bend = _span(loss, at)
                if bend == 0 and abs(weights[t] * linear * root - u) <= 1e-9 * abs(u):
                    out[i, t] = max(out[i, t], min(r - low * root, high * root - r))


@leaf
def piecewise_dual_step(loss: Piecewise, point: Floats, step: Floats, spare: Floats, out: Floats) -> None:
    for i in range(len(point)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(weights)):
            out[i, t] = point[i, t] - step[i, t] * _prox(
                loss, point[i, t], step[i, t], loss.root[t], weights[t]
            )


@leaf
def piecewise_slack(loss: Piecewise, residuals: Floats, dual: Floats, spare: Floats) -> float:
    """The residual at which the slope is `dual` gives the conjugate. A faint prox picks the nearest such."""
    slack = piecewise_loss(loss, residuals, spare)
    for i in range(len(dual)):
        weights = loss.weights[i % len(loss.weights)]
        for t in range(len(weights)):
            r, u, root = residuals[i, t], dual[i, t], loss.root[t]
            rho = 1e-6 * (abs(u) + abs(spare[i, t])) / (abs(r) + 1e-100) + 1e-100
            touching = _prox(loss, u + rho * r, rho, root, weights[t]) if u != spare[i, t] else r
            slack -= weights[t] * _value(loss, touching, root) + u * (r - touching)
    return slack


@leaf
def piecewise_shape(loss: Piecewise, residuals: Floats, slope: Floats, size: float) -> tuple[float, float]:
    total = 1e-100
    for i in range(len(slope)):
        for t in range(slope.shape[1]):
            total += abs(slope[i, t]) * size / max(abs(residuals[i, t]), size)
    return total / slope.size, 0.0


@leaf
def _span(loss: Piecewise, at: int) -> tuple[float, float, float, float]:
    return loss.spans[at, 0], loss.spans[at, 1], loss.spans[at, 2], loss.spans[at, 3]


@leaf
def _value(loss: Piecewise, residual: float, root: float) -> float:
    total = loss.at_zero * root**2
    for at in range(len(loss.spans)):
        low, high, linear, bend = _span(loss, at)
        r, start = min(max(residual, low * root), high * root), min(max(0.0, low), high) * root
        total += (r - start) * (linear * root + 0.5 * bend * (r + start))
    return total


@leaf
def _prox(loss: Piecewise, point: float, rho: float, root: float, weight: float) -> float:
    """The r at which slope + rho·r = point. Each span adds the stretch of it that r covers."""
    total = 0.0
    for at in range(len(loss.spans)):
        low, high, linear, bend = _span(loss, at)
        r = (point - weight * linear * root) / (rho + weight * bend)
        total += min(max(r, low * root), high * root) - min(max(0.0, low), high) * root
    return total
