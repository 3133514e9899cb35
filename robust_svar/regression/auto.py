"""The default: search for the split into bulk and outliers that has the shortest description."""

import math
from collections.abc import Iterator

import numpy as np

from robust_svar.arrays import Floats, Mask
from robust_svar.compiled import kernel
from robust_svar.regression.description import Split, best_count, describe
from robust_svar.regression.sample import Sample, smallest
from robust_svar.regression.starts import (
    FEW_COEFFICIENTS,
    central_fits,
    lopsided_partition_fits,
    random_fits,
    spreads,
)

_CUT = 2.6  # deviations: low enough to leave out mild outliers, which the descent then judges
_MOST_MOVES = 30
_HOPELESS = 15.0  # nats behind the shortest split so far
_SINGLE_ROWS_MATTER_BELOW = 5000
_CLOSE = 2.0  # nats: odds of 1 to 7


def best_split(sample: Sample, seed: int) -> tuple[Split, Mask]:
    """The shortest split found from many starts, and the rows it keeps that a close rival leaves out."""
    part = sample.at_most(max(1000, 20 * sample.q), seed)
    splits = _descend(part, _starting_sets(part, seed))
    if part is not sample:
        splits = _descend(sample, _bulks(sample, splits[0].coefs[None]))
    best = splits[0]
    rivals = (best.kept & ~rival.kept for rival in splits[1:] if rival.length < best.length + _CLOSE)
    return best, next((rows for rows in rivals if rows.any()), np.zeros(sample.n, dtype=bool))


def variance_inflation(split: Split) -> float:
    """How much more the coefficients vary than least squares on a fixed set of rows would.

    Rows near the cut c change sides as the fit moves, which gives the factor 1 / (1 - c f(c))², with f the
    density of |r|. It is 1 when nothing is left out or a gap separates the outliers from the bulk.
    """
    if split.kept.all():
        return 1.0
    sizes, window = np.abs(split.deletion) / split.sigma, 0.75
    cut = (sizes[split.kept].max() + sizes[~split.kept].min()) / 2
    density = np.count_nonzero(np.abs(sizes - cut) < window) / (2 * window * np.count_nonzero(split.kept))
    return float(1 / max(1 - cut * density, 0.7) ** 2)


def _starting_sets(sample: Sample, seed: int) -> Mask:
    columns, drawn, chosen = (10, 60, 10) if sample.q <= FEW_COEFFICIENTS else (4, 1, 3)
    many = np.concatenate([lopsided_partition_fits(sample, columns), random_fits(sample, drawn, seed)])
    central = central_fits(sample)
    fits = np.concatenate([central, many[np.argsort(spreads(sample, many, 3.0))[:chosen]]])
    for _ in range(2):
        fits = sample.fit(smallest(np.abs(sample.residuals(fits)), sample.majority))
    # Concentration steps drift into a tight cluster, so the central fits also go forward without them.
    fits = np.concatenate([central, fits])
    for _ in range(2):
        fits = sample.fit(_bulks(sample, fits))
    return _bulks(sample, fits)


def _bulks(sample: Sample, coefs: Floats) -> Mask:
    """The rows near each fit, without repeats."""
    squares = sample.residuals(coefs) ** 2
    limits = _bulk_limits(np.sort(squares), sample.majority, sample.q)
    bulks = squares <= np.maximum(limits, sample.resolution**2)[:, None]
    return bulks[list({bulk.tobytes(): at for at, bulk in enumerate(bulks)}.values())]


@kernel
def _bulk_limits(squares: Floats, fewest: int, q: int) -> Floats:
    """For each row of sorted squares: the last before one that the variance so far cannot explain."""
    limits = np.empty(len(squares))
    for fit in range(len(squares)):
        total = 0.0
        for m in range(squares.shape[1]):
            if m >= fewest and squares[fit, m] * (m - q) > _CUT**2 * total:
                break
            limits[fit] = squares[fit, m]
            total += squares[fit, m]
    return limits


def _descend(sample: Sample, sets: Mask) -> list[Split]:
    """Move from each set, and from all rows, while the split shortens. Returns all met, shortest first."""
    met: dict[bytes, Split] = {}
    left: set[int] = set()

    def measure(kept: Mask) -> Split:
        key = np.packbits(kept).tobytes()
        if key not in met:
            met[key] = describe(sample, kept)
        return met[key]

    shortest = math.inf
    for split in sorted(map(measure, [np.ones(sample.n, dtype=bool), *sets]), key=lambda split: split.length):
        for _ in range(_MOST_MOVES):
            if id(split) in left:
                break
            left.add(id(split))
            for move in map(measure, _moves(sample, split, fine=split.length < shortest + _HOPELESS)):
                if move.length < split.length or split.length == math.inf:
                    split = move
                    break
            shortest = min(shortest, split.length)
    return sorted(met.values(), key=lambda split: split.length)


def _moves(sample: Sample, split: Split, fine: bool) -> Iterator[Mask]:
    """A new cut through the deletion residuals; then, if `fine`, one row less and one row more."""
    sizes = np.abs(split.deletion)
    order = np.argsort(sizes)
    count = best_count(sample, split.deletion[order], split.sigma)
    yield sizes <= sizes[order[count - 1]]
    if not fine or sample.n >= _SINGLE_ROWS_MATTER_BELOW:
        return
    inside, outside, rows = order[split.kept[order]], order[~split.kept[order]], np.arange(sample.n)
    if len(inside) > sample.majority and sizes[inside[-1]] > 2.5 * split.sigma:
        yield split.kept & (rows != inside[-1])
    if len(outside) and sizes[outside[0]] < 4.5 * split.sigma:
        yield split.kept | (rows == outside[0])
