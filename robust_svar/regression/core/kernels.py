"""Compiled least squares, many fits at a time.

`rows` is always (n, q + 1): a column of ones, the predictors, then the response.
"""

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.compiled import kernel

CHUNK = 128  # rows a product, so that no copy of a long table is made
SINGULAR = 1e-13  # a column is dependent if the earlier ones leave less than this share of its squares
_WILDEST = 1e50  # a marker such as 1e300 is as much an outlier here, and its products stay finite


@kernel
def standardised_rows(X: Floats, y: Floats, order: Ints, centre: Floats, scale: Floats) -> Floats:
    """(value - centre) / scale for the columns 1, X and y, in one pass over a table that may be long."""
    n, p = X.shape
    rows = np.empty((n, p + 2))
    for i in range(n):
        for j in range(p + 2):
            value = 1.0 if j == 0 else X[order[i], j - 1] if j <= p else y[order[i]]
            rows[i, j] = max(-_WILDEST, min((value - centre[j]) / scale[j], _WILDEST))
    return rows


@kernel
def weighted_grams(rows: Floats, weights: Floats) -> Floats:
    """rows' diag(w) rows for each row w of `weights`: (fits, q + 1, q + 1)."""
    n, width = rows.shape
    grams = np.zeros((weights.shape[0], width, width))
    used, chunk, product = np.empty(n + 1, np.uint32), np.empty((CHUNK, width)), np.empty((width, width))
    for fit in range(weights.shape[0]):
        count = 0
        for i in range(n):  # no branch: which rows are used is unpredictable
            used[count] = i
            count += weights[fit, i] > 0
        for first in range(0, count, CHUNK):
            size = min(CHUNK, count - first)
            for k in range(size):
                i = used[first + k]
                root = np.sqrt(weights[fit, i]) if weights[fit, i] != 1 else 1.0
                for j in range(width):
                    chunk[k, j] = root * rows[i, j]
            np.dot(chunk[:size].T, chunk[:size], product)
            for j in range(width):
                for k in range(width):
                    grams[fit, j, k] += product[j, k]
    return grams


@kernel
def solve_grams(grams: Floats) -> tuple[Floats, Ints]:
    """Coefficients (fits, q) and ranks. Each lower triangle is overwritten by its Cholesky factor.

    A dependent column gets the coefficient 0 and a tiny pivot, so rows outside the span have huge leverage.
    """
    fits, q = grams.shape[0], grams.shape[1] - 1
    coefs, ranks = np.zeros((fits, q)), np.zeros(fits, np.int64)
    for fit in range(fits):
        factor = grams[fit]
        for j in range(q):
            pivot = factor[j, j]
            for k in range(j):
                pivot -= factor[j, k] * factor[j, k]
            independent = pivot > SINGULAR * abs(factor[j, j])
            ranks[fit] += independent
            factor[j, j] = np.sqrt(pivot if independent else SINGULAR * (abs(factor[j, j]) + 1.0))
            inverse = 1.0 / factor[j, j] if independent else 0.0
            for i in range(j + 1, q + 1):
                entry = factor[i, j]
                for k in range(j):
                    entry -= factor[i, k] * factor[j, k]
                factor[i, j] = entry * inverse
        for j in range(q - 1, -1, -1):
            coefs[fit, j] = coef = (factor[q, j] - coefs[fit, j]) / factor[j, j]
            for k in range(j):
                coefs[fit, k] += coef * factor[j, k]
    return coefs, ranks


@kernel
def weighted_fits(rows: Floats, weights: Floats) -> Floats:
    """Least squares for each row of `weights`."""
    return solve_grams(weighted_grams(rows, weights))[0]


@kernel
def residuals_and_leverages(rows: Floats, coefs: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """y - x'b and x' (X'WX)^-1 x for every row, given a fit and the factor that `solve_grams` left."""
    n, q = len(rows), len(coefs)
    transform, inverse = np.empty((q + 1, q + 1)), whitener(factor)
    for j in range(q + 1):
        for k in range(q):
            transform[j, k] = inverse[k, j]
        transform[j, q] = -coefs[j] if j < q else 1.0
    residuals, leverages, product = np.empty(n), np.zeros(n), np.empty((CHUNK, q + 1))
    for first in range(0, n, CHUNK):
        size = min(CHUNK, n - first)
        np.dot(rows[first : first + size], transform, product[:size])
        for i in range(size):
            total = 0.0
            for k in range(q):
                total += product[i, k] ** 2
            residuals[first + i], leverages[first + i] = product[i, q], total
    return residuals, leverages


@kernel
def whitener(factor: Floats) -> Floats:
    """W, (q, q + 1), such that the squared norm of W row is x' (X'X)^-1 x, from a factor of `solve_grams`."""
    q = factor.shape[0] - 1
    inverse = np.zeros((q, q + 1))
    for i in range(q):
        inverse[i, i] = 1.0
        for k in range(i):
            entry = factor[i, k]
            for j in range(k + 1):
                inverse[i, j] -= entry * inverse[k, j]
        for j in range(i + 1):
            inverse[i, j] /= factor[i, i]
    return inverse
