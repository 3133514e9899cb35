"""Fits from which a search can begin: on partitions of the rows, on central rows, on random rows."""

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar._base.scale import NORMAL_QUARTILE
from robust_svar.compiled import kernel
from robust_svar.regression.core.kernels import residuals_and_leverages, solve_grams, weighted_grams, whitener
from robust_svar.regression.core.sample import ScaledRows, smallest

# Each row picks some of four parts: every choice but none and all.
_UNIONS = np.array([[choice >> part & 1 for part in range(4)] for choice in range(1, 15)], dtype=float)
FEW_COEFFICIENTS = 20  # beyond this, starts cost much and a random one is never free of outliers
_TAME = 25  # times the median squared distance
_FAR_SIDE = 0.4  # deviations: between the means of a bulk and of a cluster of 30% to 45%
_GRAM_CELLS = 500_000  # held at once


def partition_fits(sample: ScaledRows, columns: Ints) -> tuple[Floats, Mask]:
    """Least squares on WSTE's subsets: 4 from the response's quartiles and 14 from each column in `columns`.

    Returns the coefficients, and which subsets have full rank and more rows than coefficients.
    """
    width = sample.q + 1
    size = max(1, min(_GRAM_CELLS // (14 * width**2), _GRAM_CELLS // sample.n))
    fits = [_solved(sample.grams(_quartile_subsets(sample.rows[:, -1])))]
    for first in range(0, len(columns), size):
        parts = weighted_grams(sample.rows, _four_parts(sample.rows, columns[first : first + size]))
        fits.append(_solved((_UNIONS @ parts.reshape(-1, 4, width**2)).reshape(-1, width, width)))
    return np.concatenate([coefs for coefs, _ in fits]), np.concatenate([usable for _, usable in fits])


def _solved(grams: Floats) -> tuple[Floats, Mask]:
    counts = grams[:, 0, 0].copy()
    coefs, ranks = solve_grams(grams)
    return coefs, (ranks == coefs.shape[1]) & (counts > coefs.shape[1])


def _quartile_subsets(y: Floats) -> Mask:
    low, middle, high = np.interp(np.array([0.25, 0.5, 0.75]) * (len(y) - 1), np.arange(len(y)), np.sort(y))
    second, third = (low <= y) & (y < middle), (middle <= y) & (y <= high)
    return np.array([second, third, second | third, np.ones_like(second)])


@kernel
def _four_parts(rows: Floats, columns: Ints) -> Floats:
    """Split at each column's mean, then each side at its own mean response: (4 * columns, n) indicators."""
    n, last = rows.shape[0], rows.shape[1] - 1
    parts = np.zeros((4 * len(columns), n))
    for k in range(len(columns)):
        mean = count = above = below = 0.0
        for i in range(n):
            mean += rows[i, columns[k]] / n
        for i in range(n):
            side = rows[i, columns[k]] >= mean
            count += side
            above += side * rows[i, last]
            below += (1 - side) * rows[i, last]
        for i in range(n):
            side = rows[i, columns[k]] >= mean
            high = rows[i, last] >= (above / count if side else below / (n - count))
            parts[4 * k + 2 * side + high, i] = 1.0
    return parts


@kernel
def _spreads(squares: Floats, cutoff: float) -> Floats:
    """G for each row of sorted squared residuals."""
    fits, n = squares.shape
    spreads = np.zeros(fits)
    for fit in range(fits):
        median = (np.sqrt(squares[fit, (n - 1) // 2]) + np.sqrt(squares[fit, n // 2])) / 2
        limit = (cutoff * median / NORMAL_QUARTILE) ** 2
        count = total = ranked = 0.0
        for k in range(n):
            inlier = squares[fit, k] < limit
            square = squares[fit, k] if inlier else 0.0
            count += inlier
            total += square
            ranked += (k + 1) * square
        spreads[fit] = 2 * ranked - (count + 1) * total
    return spreads


def spreads(sample: ScaledRows, coefs: Floats, cutoff: float) -> Floats:
    """WSTE's score of each fit: G = sum of max(r_i² - r_j², 0) over pairs of rows with |r| < cutoff * s."""
    scores = []
    for batch in sample.batches(coefs):
        squares = sample.residuals(batch)
        np.square(squares, out=squares).sort()
        scores.append(_spreads(squares, float(cutoff)))
    return np.concatenate(scores)


def lopsided_partition_fits(sample: ScaledRows, columns: int) -> Floats:
    """Partition fits for the `columns` predictors whose means lie furthest from their medians."""
    drift = np.abs(sample.rows[:, 1:-1].sum(axis=0)) * sample.continuous[1:-1]
    return partition_fits(sample, 1 + np.argsort(-drift)[:columns])[0]


def central_fits(sample: ScaledRows) -> Floats:
    """Least squares on halves of the rows, each of which avoids one kind of outlier.

    Three are nearest the coordinatewise median: in X, in (X, y) and in X's worst column. Two lie below and
    above a plane, for errors in y of one sign. The last avoids a cluster that no single column shows.
    """
    squares = np.square(sample.rows) * sample.continuous
    in_x = squares[:, :-1].sum(axis=1)
    in_all = in_x + squares[:, -1]
    # A few wild rows would tilt the plane and the whitening, and hide the milder ones.
    tame = in_all <= _TAME * np.partition(in_all, sample.majority - 1)[sample.majority - 1]
    grams = sample.grams(tame)
    residuals, sides = sample.residuals(solve_grams(grams)[0][0]), np.array([[1.0], [-1.0]])
    sided = sides * sample.residuals(sample.fit(smallest(sides * residuals, sample.majority)))
    skewed = _skewed_projection(sample.rows @ whitener(grams[0]).T, residuals, tame)
    keys = [in_x, in_all, squares[:, :-1].max(axis=1), *sided, skewed]
    halves = smallest(np.array(keys), sample.majority)
    if sample.q <= FEW_COEFFICIENTS:
        halves = np.concatenate([halves, _tightened(sample, _tightened(sample, halves[3:]))])
    return sample.fit(halves)


def _tightened(sample: ScaledRows, halves: Mask) -> Mask:
    """The rows nearest each half in its own Mahalanobis distance over (X, y). This sheds a few strays."""
    return smallest(_joint_distances(sample.rows, halves.astype(float), sample.resolution), sample.majority)


@kernel
def _joint_distances(rows: Floats, halves: Floats, resolution: float) -> Floats:
    grams, distances = weighted_grams(rows, halves), np.empty(halves.shape)
    coefs = solve_grams(grams)[0]
    for fit in range(len(halves)):
        residuals, leverages = residuals_and_leverages(rows, coefs[fit], grams[fit])
        total = resolution**2
        for i in range(len(rows)):
            total += halves[fit, i] * residuals[i] ** 2
        for i in range(len(rows)):
            distances[fit, i] = residuals[i] ** 2 / total + leverages[i]
    return distances


@kernel
def _skewed_projection(white: Floats, residuals: Floats, tame: Mask) -> Floats:
    """The rows of whitened (X, y) along their most skewed direction, which points at a minority cluster."""
    n, q = white.shape
    total, emphasis, projection = 0.0, np.zeros(n), np.zeros(n)
    for i in range(n):
        total += tame[i] * residuals[i] ** 2
    for i in range(n):
        white[i, 0] = residuals[i] / (np.sqrt(total) if total else 1.0)  # in place of the constant
        for j in range(q):
            emphasis[i] += white[i, j] ** 2
    for step in range(6):
        direction, length = np.zeros(q), 1e-300
        for i in range(n):
            for j in range(q):
                direction[j] += tame[i] * emphasis[i] * white[i, j]
        for j in range(q):
            length += direction[j] ** 2
        for i in range(n):
            along = 0.0
            for j in range(q):
                along += white[i, j] * direction[j]
            projection[i] = along = along / np.sqrt(length)
            # Third moments find the direction roughly; the means of the two sides then sharpen it.
            emphasis[i] = along**2 if step < 2 else along * np.sqrt(n) > _FAR_SIDE
    return projection


def random_fits(sample: ScaledRows, count: int, seed: int) -> Floats:
    """Exact fits through q random rows each."""
    draws = np.random.default_rng(seed).random((count, sample.n), dtype=np.float32)
    return sample.fit(smallest(draws, sample.q))
