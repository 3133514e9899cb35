"""Projections on the balls of weighted vector norms and of matrix norms."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.compiled import inner, leaf

_MOST_STEPS = 100  # of Newton's method, which approaches each of these roots from one side


@leaf
def project_l2(point: Floats, weights: Floats, radius: float, multiplier: float, out: Floats) -> float:
    """On ‖weights·x‖₂ <= radius. It takes a guess at the Lagrange multiplier, and returns the true one."""
    for _ in range(_MOST_STEPS):
        squared, bend = 0.0, 0.0
        for i in range(len(point)):
            kept = 1 / (1 + multiplier * weights[i] ** 2)
            out[i] = kept * point[i]
            squared += (weights[i] * out[i]) ** 2
            bend += (weights[i] ** 2 * out[i]) ** 2 * kept
        excess = np.sqrt(squared) / radius - 1
        if abs(excess) < 1e-14 or (excess < 0 and multiplier == 0):
            break
        multiplier = max(multiplier + excess * squared / bend, 0.0) if bend > 0 else 0.0
    return multiplier


@leaf
def project_l1(
    point: Floats, weights: Floats, radius: float, give: float, multiplier: float, out: Floats
) -> float:
    """The same on ‖weights·x‖₁ <= radius + give·multiplier. With no radius, it is the prox of a squared norm."""
    for step in range(_MOST_STEPS):
        total, slope = 0.0, give
        for i in range(len(point)):
            if abs(point[i]) > multiplier * weights[i]:
                total += weights[i] * abs(point[i])
                slope += weights[i] ** 2
        better = max((total - radius) / slope, 0.0) if slope > 0 else 0.0
        if step and not better > multiplier:
            break
        multiplier = better
    for i in range(len(point)):
        out[i] = point[i] - min(max(point[i], -multiplier * weights[i]), multiplier * weights[i])
    return multiplier


@leaf
def _cap(values: Floats, radius: float) -> None:
    """Project rows of falling values, none negative, on the set where their first entries add up to `radius`."""
    cut = 0.0  # what each row loses in all
    for _ in range(_MOST_STEPS):
        total, slope = 0.0, 0.0
        for row in values:
            level, count = _level(row, cut)
            total, slope = total + level, slope + (1 / count if level > 0 else 0.0)
        if not (total > radius and cut + (total - radius) / slope > cut):
            break
        cut += (total - radius) / slope
    for row in values:
        level = _level(row, cut)[0]
        for j in range(len(row)):
            row[j] = min(row[j], level)


@leaf
def _level(values: Floats, cut: float) -> tuple[float, int]:
    """The level above which falling values add up to `cut`, and how many of them reach it."""
    total, count = values[0], 1
    while count < len(values) and values[count] * count >= total - cut:
        total, count = total + values[count], count + 1
    return max((total - cut) / count, 0.0), count


@inner
def project_matrices(stack: Floats, is_spectral: bool, radius: float, out: Floats) -> None:
    """On the stacks whose spectral norms, or nuclear norms, add up to at most `radius`."""
    count, rows, columns = stack.shape
    factors, values = [], np.empty((count, min(rows, columns)))
    for at in range(count):
        left, own, right = np.linalg.svd(stack[at], False)
        factors.append((left, right))
        for j in range(len(own)):
            values[at, j] = own[j]
    if is_spectral:
        _cap(values, radius)
    else:
        project_l1(values.ravel(), np.ones(values.size), radius, 0.0, 0.0, values.ravel())
    for at in range(count):
        left, right = factors[at]
        np.dot(left * values[at], right, out[at])
