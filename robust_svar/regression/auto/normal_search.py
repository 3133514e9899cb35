"""The default's first stage: the split into a normal bulk and outliers that has the shortest description."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from robust_svar._base.arrays import Floats, Mask
from robust_svar.compiled import kernel
from robust_svar.regression.auto.mdl import RowSplit, best_cut, describe
from robust_svar.regression.core.sample import ScaledRows, smallest
from robust_svar.regression.core.starts import (
    FEW_COEFFICIENTS,
    central_fits,
    lopsided_partition_fits,
    random_fits,
    spreads,
)
from robust_svar.regression.noise.tails import CLOSE_CALL

_CUT = 2.6  # deviations: low enough to leave out mild outliers, which the descent then judges
_CROWD_SHARE, _CROWD_ROWS = 1 / 8, 15  # fewer near copies cannot pass for the bulk
_CROWD_RADIUS = 1 / 50  # of the median squared distance between rows
_CROWD_NOISE = 0.6  # of the other rows' deviation; replicates in an experiment have all of it
_CONCENTRATION_STEPS = 2  # as FAST-LTS takes before it chooses among its starts
# These only save time.
_PROBES = 24  # rows tried as the middle of a crowd, which is nearly sure to hold one of them
_MERGING_STEPS = 2  # after which most starts have become the same set of rows
_HOPELESS = 15.0  # nats behind the shortest split, which moving single rows will not make up
_SINGLE_ROWS_MATTER_BELOW = 5000
_DOUBTFUL = (2.5, 4.5)  # deviations: the rows that are worth moving singly


def best_split(sample: ScaledRows, seed: int) -> tuple[RowSplit, Mask]:
    """The shortest split found from many starts, and the rows it keeps that a close rival leaves out."""
    crowd = _crowd(sample)
    return (None if crowd is None else _split_around(sample, crowd, seed)) or _search(sample, seed)


def _crowd(sample: ScaledRows) -> Mask | None:
    """Rows that are near copies of one row, if they are over an eighth of all and leave enough others."""
    some = sample.at_most(500, seed=0).rows
    probes = some[:: max(1, len(some) // _PROBES)]
    distances = np.sort(cdist(probes, some, "sqeuclidean"))
    radii = distances[:, len(some) // 2] * _CROWD_RADIUS
    counts = (distances < radii[:, None]).sum(axis=1)
    if counts.max() < max(_CROWD_SHARE * len(some), _CROWD_ROWS):
        return None
    crowd = cdist(probes[counts.argmax(), None], sample.rows, "sqeuclidean")[0] < 2 * radii[counts.argmax()]
    return crowd if sample.n - np.count_nonzero(crowd) > 2 * sample.q else None


def _split_around(sample: ScaledRows, crowd: Mask, seed: int) -> tuple[RowSplit, Mask] | None:
    """Search the other rows, then judge the crowd as one row. Otherwise it would pass for very small noise.

    None if the crowd is as noisy as other rows, as replicates in an experiment are, or if it is needed.
    """
    others, suspected = _search(sample.take(~crowd), seed)
    kept, suspects = np.zeros((2, sample.n), dtype=bool)
    kept[~crowd], suspects[~crowd] = others.kept, suspected
    apart = describe(sample, kept)
    if others.length == math.inf or sample.residuals(others.coefs)[crowd].std() > _CROWD_NOISE * others.sigma:
        return None
    if abs(np.median(apart.deletion[crowd])) < _CUT * others.sigma:
        return describe(sample, kept | crowd), suspects
    return (apart, suspects) if np.count_nonzero(kept) >= sample.majority else None


def _search(sample: ScaledRows, seed: int) -> tuple[RowSplit, Mask]:
    part = sample.at_most(max(1000, 20 * sample.q), seed)
    search = _LocalSearch(part)
    search.descend(_starting_sets(part, seed))
    left_out = ~search.ranked()[0].kept
    if np.count_nonzero(left_out) > max(part.q, part.n // 4):
        # If the plane runs through a cluster and a few good rows, those left out are the good ones.
        search.descend(_settled(part, part.fit(left_out[None])))
    if part is not sample:
        start, search = search.ranked()[0], _LocalSearch(sample)
        search.descend(_bulks(sample, start.coefs[None]))
    best, *others = search.ranked()
    rivals = (best.kept & ~rival.kept for rival in others if rival.length < best.length + CLOSE_CALL)
    return best, next((rows for rows in rivals if rows.any()), np.zeros(sample.n, dtype=bool))


def variance_inflation(split: RowSplit) -> float:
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


def _starting_sets(sample: ScaledRows, seed: int) -> Mask:
    columns, drawn, chosen = (10, 60, 10) if sample.q <= FEW_COEFFICIENTS else (4, 1, 3)
    many = np.concatenate([lopsided_partition_fits(sample, columns), random_fits(sample, drawn, seed)])
    central = central_fits(sample)
    fits = np.concatenate([central, many[np.argsort(spreads(sample, many, 3.0))[:chosen]]])
    for _ in range(_CONCENTRATION_STEPS):
        fits = sample.fit(smallest(np.abs(sample.residuals(fits)), sample.majority))
    # Concentration steps drift into a tight cluster, so the central fits also go forward without them.
    return _settled(sample, np.concatenate([central, fits]))


def _settled(sample: ScaledRows, coefs: Floats) -> Mask:
    for _ in range(_MERGING_STEPS):
        coefs = sample.fit(_bulks(sample, coefs))
    return _bulks(sample, coefs)


def _bulks(sample: ScaledRows, coefs: Floats) -> Mask:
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


class _LocalSearch:
    """Moves from split to split while the length falls. Paths soon merge, so each split is met only once."""

    def __init__(self, sample: ScaledRows) -> None:
        self.sample, self.shortest = sample, math.inf
        self.met: dict[bytes, RowSplit] = {}
        self.moved_from: set[int] = set()

    def ranked(self) -> list[RowSplit]:
        """Every split met, shortest first."""
        return sorted(self.met.values(), key=lambda split: split.length)

    def descend(self, sets: Mask) -> None:
        """Start from each of these sets of rows, and from all rows."""
        starts = map(self._measure, [np.ones(self.sample.n, dtype=bool), *sets])
        for split in sorted(starts, key=lambda split: split.length):
            while id(split) not in self.moved_from:
                split = self._move(split)

    def _move(self, split: RowSplit) -> RowSplit:
        self.moved_from.add(id(split))
        moves = _moves(self.sample, split, fine=split.length < self.shortest + _HOPELESS)
        shorter = (
            to for to in map(self._measure, moves) if to.length < split.length or split.length == math.inf
        )
        return next(shorter, split)

    def _measure(self, kept: Mask) -> RowSplit:
        key = kept.tobytes()
        if key not in self.met:
            self.met[key] = describe(self.sample, kept)
            self.shortest = min(self.shortest, self.met[key].length)
        return self.met[key]


def _moves(sample: ScaledRows, split: RowSplit, fine: bool) -> Iterator[Mask]:
    """A new cut through the deletion residuals; then, if `fine`, one row less and one row more."""
    yield best_cut(sample, split)
    if not fine or sample.n >= _SINGLE_ROWS_MATTER_BELOW:
        return
    sizes, rows = np.abs(split.deletion) / split.sigma, np.arange(sample.n)
    inside, outside = sizes * split.kept, np.where(split.kept, np.inf, sizes)
    if inside.max() > _DOUBTFUL[0] and np.count_nonzero(split.kept) > sample.majority:
        yield split.kept & (rows != inside.argmax())
    if outside.min() < _DOUBTFUL[1]:
        yield split.kept | (rows == outside.argmin())
