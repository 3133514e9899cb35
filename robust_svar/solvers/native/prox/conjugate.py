"""Simple functions of the blocks of a vector x: their sum, and the prox of its conjugate."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import inner, leaf
from robust_svar.solvers.native.prox.balls import project_l1, project_l2, project_matrices

# A norm's conjugate is the dual norm's ball, so each ball serves one bound and one norm.
L2_BALL, L1_BALL, SPECTRAL_BALL, NUCLEAR_BALL, L1_SQUARED = range(5)
BALL, IS_BOUND, START, COUNT, ROWS, COLUMNS = range(6)


class Blocks(NamedTuple):
    """The first entries of x each have a `DualForm`, as a row of `forms`. The next cost weights·|x|^powers.

    The others belong to norms, which the rows of `vectors` and `matrices` describe by the columns named above.
    A bound keeps weights·x within its ball. A penalty is the dual norm of x / weights, or ‖weights·x‖₁².
    Without matrices, no SVD is compiled.
    """

    forms: Floats
    powers: Floats
    vectors: Ints
    matrices: Ints | None
    weights: Floats
    multipliers: Floats


@inner
def conjugate_prox(blocks: Blocks, point: Floats, step: float, out: Floats) -> None:
    """out = point - the prox of step·function at point."""
    for i in range(len(blocks.forms)):
        low, high, curvature = blocks.forms[i, 0], blocks.forms[i, 1], blocks.forms[i, 2]
        out[i] = min(max(point[i] * (step / (step + curvature)), step * low), step * high)
    for at in range(len(blocks.powers)):
        i = len(blocks.forms) + at
        out[i] = np.copysign(_power_cut(abs(point[i]), step * blocks.weights[i], blocks.powers[at]), point[i])
    _project_vectors(blocks, point, step, out)
    _project_matrices(blocks.matrices, blocks.weights, point, step, out)


@leaf
def _power_cut(size: float, weight: float, power: float) -> float:
    """What the prox of weight·|x|^power takes off `size`.

    The cut is weight·power·kept^(power - 1). Newton's method runs in whichever of the two the other is convex in.
    """
    unit, exponent = max(weight * power, 1e-60), power - 1
    own, other, exponent = (1.0, unit, exponent) if power > 2 else (unit, 1.0, 1 / exponent)
    t = min(size / own, (size / other) ** (1 / exponent))
    for _ in range(100):
        bent = other * t ** (exponent - 1)
        move = ((own + bent) * t - size) / (own + exponent * bent)
        t -= move
        if not move > 1e-8 * t:
            break
    return size - t if power > 2 else unit * t


@leaf
def _project_vectors(blocks: Blocks, point: Floats, step: float, out: Floats) -> None:
    for at in range(len(blocks.vectors)):
        norm = blocks.vectors[at]
        own = slice(norm[START], norm[START] + norm[COUNT])
        given, weights, found = point[own], blocks.weights[own], out[own]
        radius = 1.0 if norm[IS_BOUND] else max(step, 1e-60)  # its square must not underflow
        if norm[BALL] == L2_BALL:
            blocks.multipliers[at] = project_l2(given, weights, radius, blocks.multipliers[at], found)
        else:
            radius, give = (radius, 0.0) if norm[BALL] == L1_BALL else (0.0, 0.5 / radius)
            blocks.multipliers[at] = project_l1(given, weights, radius, give, blocks.multipliers[at], found)
        if norm[IS_BOUND] or norm[BALL] == L1_SQUARED:
            for i in range(len(found)):
                found[i] = given[i] - found[i]


@inner
def _stack(norm: Ints, x: Floats) -> Floats:
    shape = norm[COUNT], norm[ROWS], norm[COLUMNS]
    return x[norm[START] : norm[START] + shape[0] * shape[1] * shape[2]].reshape(shape)


@inner
def _project_matrices(
    matrices: Ints | None, weights: Floats, point: Floats, step: float, out: Floats
) -> None:
    if matrices is not None:
        for at in range(len(matrices)):
            norm = matrices[at]
            radius = (1.0 if norm[IS_BOUND] else step) / weights[norm[START]]
            project_matrices(_stack(norm, point), norm[BALL] == SPECTRAL_BALL, radius, _stack(norm, out))
            if norm[IS_BOUND]:
                for i in range(norm[START], norm[START] + _stack(norm, out).size):
                    out[i] = point[i] - out[i]


@inner
def blocks_value(blocks: Blocks, x: Floats) -> float:
    """Bounds are taken to hold."""
    total = _matrices_value(blocks.matrices, blocks.weights, x)
    for i in range(len(blocks.forms)):
        low, high, curvature = blocks.forms[i, 0], blocks.forms[i, 1], blocks.forms[i, 2]
        if curvature > 0 or high < np.inf:
            slope = min(max(x[i] / max(curvature, 1e-200), low), high)
            total += slope * (x[i] - 0.5 * curvature * slope)
    for at in range(len(blocks.powers)):
        total += blocks.weights[len(blocks.forms) + at] * abs(x[len(blocks.forms) + at]) ** blocks.powers[at]
    for at in range(len(blocks.vectors)):
        norm, squared, largest, summed = blocks.vectors[at], 0.0, 0.0, 0.0
        if not norm[IS_BOUND]:
            for i in range(norm[START], norm[START] + norm[COUNT]):
                size = abs(x[i]) / blocks.weights[i]
                squared, largest = squared + size**2, max(largest, size)
                summed += abs(x[i]) * blocks.weights[i]
            total += (np.sqrt(squared), largest, 0.0, 0.0, summed**2)[norm[BALL]]
    return total


@inner
def _matrices_value(matrices: Ints | None, weights: Floats, x: Floats) -> float:
    total = 0.0
    if matrices is not None:
        for at in range(len(matrices)):
            norm = matrices[at]
            if not norm[IS_BOUND]:
                values = np.linalg.svd(_stack(norm, x)[0], False)[1]
                total += (values.sum() if norm[BALL] == SPECTRAL_BALL else values[0]) / weights[norm[START]]
    return total
