"""Least trimmed squares and least median of squares (Rousseeuw, 1984).

LTS takes the concentration steps of FAST-LTS (Rousseeuw and Van Driessen, 2006) and the swaps of the feasible
solution algorithm (Hawkins, 1994). Each method returns row weights that reproduce its fit.
"""

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.compiled import kernel
from robust_svar.regression.core.kernels import solve_grams
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.methods.search import finalists

_KICK = 7.0  # times the move that dropping half of the kept rows causes
_EXCHANGED = 12  # rows on each side of the trimming boundary that are tried in exchanges


def lts(sample: ScaledRows, seed: int) -> Floats:
    """Minimise the sum of the h smallest squared residuals. The weights are 1 on those rows."""
    large = sample.rows.size > 100_000
    count = 3 if large else min(25, max(min(sample.q + 2, 8), 20_000 // sample.n))
    rng = np.random.default_rng(seed)
    coefs = finalists(sample, _trimmed_squares, 300, count, seed)
    best, lowest = _concentrate(sample, coefs, np.ones(sample.n, dtype=bool), np.inf)
    # The more rows, the more local minima lie close to the best. Kicks of about their spacing find them.
    for _ in range(1 if large or sample.n < 150 else 3):
        centre, halves = sample.fit(best), best & (rng.random((min(count, 15), sample.n)) < 0.5)
        best, lowest = _concentrate(sample, centre + _KICK * (sample.fit(halves) - centre), best, lowest)
    return sample.spanning(best)


def _concentrate(sample: ScaledRows, coefs: Floats, best: Mask, lowest: float) -> tuple[Mask, float]:
    """Refit on the h closest rows, and swap rows where that stalls. Returns the best rows and sum yet."""
    kept = sample.all_spanning(_trimmed_squares(sample, sample.residuals(coefs))[1]) > 0
    grams, previous = sample.grams(kept), np.full(len(coefs), np.inf)
    while len(kept) and lowest > sample.resolution**2:
        factors = grams.copy()
        residuals = sample.residuals(solve_grams(factors)[0])
        objectives, closest = _trimmed_squares(sample, residuals)
        if objectives.min() < lowest:
            best, lowest = closest[objectives.argmin()].copy(), objectives.min()
        (stuck,) = (closest == kept).all(axis=1).nonzero()
        if len(stuck):
            ranked = np.argsort(np.abs(residuals[stuck]))
            near = ranked[:, max(sample.half - _EXCHANGED, 0) : sample.half + _EXCHANGED].copy()
            _exchange(sample.rows, factors, residuals, stuck, near, closest)
        grams += sample.grams(closest > kept) - sample.grams(kept > closest)  # few rows change in a step
        gains = previous - objectives
        in_the_race = objectives - 3 * gains < lowest * (1 + sample.q / sample.n)
        going = in_the_race & (gains > 1e-7 * objectives)
        kept, grams, previous = closest[going], grams[going], objectives[going]
    return best, lowest


def _trimmed_squares(sample: ScaledRows, residuals: Floats) -> tuple[Floats, Mask]:
    squares = residuals**2
    ordered = np.partition(squares, sample.half - 1)[:, : sample.half]
    return ordered.sum(axis=1), squares <= ordered[:, -1:]


@kernel
def _exchange(
    rows: Floats, factors: Floats, residuals: Floats, stuck: Ints, near: Ints, closest: Mask
) -> None:
    """For each `stuck` fit, make in `closest` the best swap of two rows that are `near` its boundary.

    Swapping i out and j in changes the sum of squares by
    (r_j² (1 - d_ii) - r_i² (1 + d_jj) + 2 r_i r_j d_ij) / ((1 - d_ii)(1 + d_jj) + d_ij²), d = X (X'X)^-1 X'.
    """
    q, width = rows.shape[1] - 1, near.shape[1]
    white = np.empty((width, q))
    leverage = np.empty(width)
    for at in range(len(stuck)):
        fit = stuck[at]
        for a in range(width):
            leverage[a] = 0.0
            for j in range(q):
                entry = rows[near[at, a], j]
                for k in range(j):
                    entry -= factors[fit, j, k] * white[a, k]
                white[a, j] = entry / factors[fit, j, j]
                leverage[a] += white[a, j] ** 2
        best, leaves, enters = 0.0, 0, 0
        for a in range(width):
            for b in range(a + 1, width):
                i, j = near[at, a], near[at, b]
                if closest[fit, i] and not closest[fit, j] and leverage[a] < 1 - 1e-9:
                    cross, r_i, r_j = 0.0, residuals[fit, i], residuals[fit, j]
                    for k in range(q):
                        cross += white[a, k] * white[b, k]
                    change = r_j**2 * (1 - leverage[a]) - r_i**2 * (1 + leverage[b]) + 2 * r_i * r_j * cross
                    change /= (1 - leverage[a]) * (1 + leverage[b]) + cross**2
                    if change < best:
                        best, leaves, enters = change, i, j
        if best < 0:
            closest[fit, leaves], closest[fit, enters] = False, True


def lms(sample: ScaledRows, seed: int) -> Floats:
    """Minimise the median squared residual, the (n // 2 + 1)-th smallest.

    On given rows that is a minimax fit, which Lawson's rule reaches: multiply each weight by |r|, and refit.
    """
    coefs = finalists(sample, _median_square, 500, min(20, max(2, 20_000 // sample.n)), seed)
    best, lowest = np.ones(sample.n), np.inf
    for steps in (6, 6, 10, 10, 20, 100):
        weights = sample.all_spanning(_median_square(sample, sample.residuals(coefs))[1])
        floor = 1e-6 * weights  # a weight of zero could never grow again
        for _ in range(steps):
            coefs = sample.fit(weights)
            residuals = sample.residuals(coefs)
            objectives = _median_square(sample, residuals)[0]
            if objectives.min() < lowest:
                best, lowest = weights[objectives.argmin()], objectives.min()
            weights = weights * (np.abs(residuals) + sample.resolution)
            weights = np.maximum(weights / weights.max(axis=1, keepdims=True), floor)
        coefs = coefs[np.argsort(objectives)[: (len(coefs) * 2 + 2) // 3]]
    return best


def _median_square(sample: ScaledRows, residuals: Floats) -> tuple[Floats, Mask]:
    squares = residuals**2
    medians = np.partition(squares, sample.n // 2)[:, sample.n // 2]
    return medians, squares <= medians[:, None]
