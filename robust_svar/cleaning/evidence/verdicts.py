"""Which additive outliers are errors? One stands out and leaves no trace, but so does a storm or a promotion.

It is an error only on positive evidence: it belongs to a population of faults, a slip of the keys would explain it,
or it is alone and far beyond everything else. The rest are spikes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.cleaning.evidence.two_groups import two_groups

_LARGE = 4.0  # deviations from which a believed surprise is a sign of turbulence
_NEARBY = 3  # rows on each side in which turbulence speaks for a cell
_EVIDENCE = 12.0  # the log-likelihood that a population of faults must gain
# It must also gain this much for each fault, since in a long series any misfit of the t distribution adds up. Less
# will do where the ordinary noise is normal, which leaves no tail to misfit.
_EACH, _EACH_IF_NORMAL, _NORMAL_DEGREES = 1.5, 0.3, 20
_STRAY = 0.03  # the share of one-sided spikes that may yet fall on the other side
_ONE_SIDED = 3.0  # the log-odds from which a series' outliers are one-sided
_FAULTS_A_SHOCK = (
    3  # a series whose shocks are as large as its outliers, and more frequent than this, is just wild
)
_LONE_CHANCE = 1e-3  # that a series' own tail would reach as far
_TAIL_CELLS = 10  # the largest surprises, from which that tail is estimated
_LONE = "alone, and far beyond all else"
_SLIPS = {10.0**power: "a slipped decimal point" for power in (1, -1, 2, -2, 3, -3, 6, -6)} | {
    -1.0: "a slipped sign"
}
_SLIP_MARGIN = 2.0  # times the series' largest other surprises
_SURE = 8.0  # local deviations from which an outlier is a fault, in a series that has them
_SLIP_FIT = 2.5  # standard errors within which undoing a slip must land


class Cells(NamedTuple):
    """What the smoother found, each (T, k).

    Attributes:
        surprises: in local deviations; NaN where nothing was recorded.
        scales: each local deviation over its series' usual one.
        aside: the additive outliers that nothing has explained so far.
        recorded, expected, errors: in the data's units; the last are the standard errors of `expected`.
    """

    surprises: Floats
    scales: Floats
    believed: Mask
    aside: Mask
    recorded: Floats
    expected: Floats
    errors: Floats


class Runs(NamedTuple):
    """One entry a run of outliers. `size` is its largest surprise, with its sign."""

    series: Ints
    start: Ints
    stop: Ints
    size: Floats

    def mask(self, chosen: Mask, shape: tuple[int, ...]) -> Mask:
        edges = np.zeros((shape[0] + 1, shape[1]), int)
        edges[self.start[chosen], self.series[chosen]] = 1
        edges[self.stop[chosen], self.series[chosen]] = -1
        return np.cumsum(edges[:-1], axis=0) > 0


def find_runs(aside: Mask, surprises: Floats) -> Runs:
    series, edges = np.nonzero(np.diff(aside.T, axis=1, prepend=False, append=False))
    series, start, stop = series[::2], edges[::2], edges[1::2]
    sizes = [
        max(surprises[first:last, at], key=abs) for at, first, last in zip(series, start, stop, strict=True)
    ]
    return Runs(series, start, stop, np.array(sizes))


class Verdicts(NamedTuple):
    """The errors by their reasons; the outliers in turbulent times; and the series (k,) that have faults."""

    errors: dict[str, Mask]
    turbulent: Mask
    faulty: Mask


def judge(cells: Cells) -> Verdicts:
    shape, runs = cells.aside.shape, find_runs(cells.aside, cells.surprises)
    if not len(runs.size):
        return Verdicts({}, cells.aside, np.zeros(shape[1], dtype=bool))
    restless, in_crisis = _turbulence(cells, runs)
    errors = _singular(cells, runs, restless | in_crisis)
    faults = _faults(cells, runs, ~np.any([in_crisis, *errors.values()], axis=0))
    errors["one of many faults, on both sides"] = faults
    return Verdicts(
        {reason: runs.mask(chosen, shape) for reason, chosen in errors.items()},
        runs.mask(restless | in_crisis, shape),
        np.isin(np.arange(shape[1]), runs.series[faults]),
    )


def _turbulence(cells: Cells, runs: Runs) -> tuple[Mask, Mask]:
    """The runs beside a believed surprise of a like size in their own series, and beside unusually many in all."""
    believed = np.where(cells.believed, np.abs(cells.surprises * np.maximum(cells.scales, 1.0)), 0.0)
    nearby = maximum_filter1d(believed, 2 * _NEARBY + 1, axis=0)
    around = np.maximum(nearby[runs.start], nearby[runs.stop - 1])
    own, usual = around[np.arange(len(around)), runs.series], np.mean(nearby > _LARGE) * around.shape[1]
    return own > np.maximum(_LARGE, np.abs(runs.size) / 3), np.sum(around > _LARGE, axis=1) > 2 * usual + 2


def _faults(cells: Cells, runs: Runs, eligible: Mask) -> Mask:
    """The runs of a second population, which falls on both sides of series that are otherwise predictable.

    An ordinary value counts at its full size, so the calm and wild spells of a series make its first group
    heavy-tailed, and cannot pass for a second.
    """
    k, sizes = cells.aside.shape[1], _modest_sizes(cells, runs)
    own = [np.flatnonzero((runs.series == at) & eligible) for at in range(k)]
    own = [each if _two_sidedness(runs.size[each]) > -_ONE_SIDED else each[:0] for each in own]
    faults = np.zeros(len(sizes), dtype=bool)
    if not any(map(len, own)):
        return faults
    ordinary = [
        np.abs((cells.surprises[:, at] * cells.scales[:, at])[cells.believed[:, at]]) for at in range(k)
    ]
    groups = two_groups(ordinary, [np.maximum(sizes[each], 1.0) for each in own])
    counts = np.array([each.sum() for each in groups.chances])
    members = [each[chances > 0.5] for each, chances in zip(own, groups.chances, strict=True)]
    sides = np.array([_two_sidedness(runs.size[each]) for each in members])
    rivals = np.array([np.sum(each > groups.typical) for each in ordinary])
    is_normal = np.median(groups.degrees) >= _NORMAL_DEGREES

    def is_clear(chosen: Ints | Mask, evidence: float) -> bool:
        gain, count = groups.gains[chosen].sum(), counts[chosen].sum()
        is_distinct = gain > max(evidence, count * (_EACH_IF_NORMAL if is_normal else _EACH))
        return bool(
            is_distinct and sides[chosen].sum() > 0 and count > _FAULTS_A_SHOCK * rivals[chosen].sum()
        )

    plausible = sides > -_ONE_SIDED
    in_table = is_clear(plausible, _EVIDENCE)
    for at in range(k):
        if (in_table and plausible[at]) or is_clear(np.array([at]), 2 * _EVIDENCE):
            least = 0.0 if is_normal and groups.degrees[at] > 4 else _SURE
            faults[own[at]] = (groups.chances[at] > 0.5) | (np.abs(runs.size[own[at]]) > least)
    return faults


def _two_sidedness(sizes: Floats) -> float:
    """The log-odds that these signs come from a fair coin, and not nearly all from one side."""
    up, down = np.count_nonzero(sizes > 0), np.count_nonzero(sizes < 0)
    usual, stray = np.log1p(-_STRAY), np.log(_STRAY)
    return float(
        (1 - up - down) * np.log(2) - np.logaddexp(up * usual + down * stray, down * usual + up * stray)
    )


def _singular(cells: Cells, runs: Runs, turbulent: Mask) -> dict[str, Mask]:
    """The few runs at the top of a series that are slips, and the one that is alone and far beyond the rest."""
    found = {reason: np.zeros(len(runs.size), dtype=bool) for reason in (*_SLIPS.values(), _LONE)}
    sizes = _modest_sizes(cells, runs)
    for at in np.unique(runs.series):
        own = np.flatnonzero(runs.series == at)
        believed = np.abs((cells.surprises[:, at] * cells.scales[:, at])[cells.believed[:, at]])
        slips = {run: _slip(cells, runs, run) for run in own[~turbulent[own]]}
        others = sorted((run for run in own if not slips.get(run)), key=lambda run: sizes[run])
        may_be_lone = others and not turbulent[others[-1]] and _may_be_lone(cells, runs, others[-1])
        if may_be_lone and _reach(np.append(believed, sizes[others[:-1]]), sizes[others[-1]]) < _LONE_CHANCE:
            found[_LONE][others.pop()] = True
        ordinary = np.sort(np.append(believed, sizes[others]))[-3:].min(initial=np.inf)
        for run, reason in slips.items():
            if reason and sizes[run] > _SLIP_MARGIN * ordinary:
                found[reason][run] = True
    return found


def _modest_sizes(cells: Cells, runs: Runs) -> Floats:
    """An outlier must be large both locally and for its series."""
    return np.abs(runs.size) * np.minimum(cells.scales[runs.start, runs.series], 1.0)


def _may_be_lone(cells: Cells, runs: Runs, run: int) -> bool:
    """One cell with a future, which is not zero: a shop may be shut for a day."""
    row = runs.start[run]
    return bool(runs.stop[run] == row + 1 < len(cells.aside) and cells.recorded[row, runs.series[run]] != 0)


def _slip(cells: Cells, runs: Runs, run: int) -> str:
    """What slipped, if undoing it puts each cell of the run where it is expected.

    That must be clear of zero, where a tenth of any spike would land.
    """
    at = slice(runs.start[run], runs.stop[run]), runs.series[run]
    tolerance = _SLIP_FIT * cells.errors[at]
    for factor, reason in _SLIPS.items():
        undone = cells.recorded[at] / factor
        if np.all((np.abs(undone - cells.expected[at]) < tolerance) & (np.abs(undone) > tolerance)):
            return reason
    return ""


def _reach(sizes: Floats, size: float) -> float:
    """The chance that the next record after these is this large, by Hill's estimate of their tail."""
    top = np.log(np.sort(np.maximum(sizes, 1.0))[-min(_TAIL_CELLS, len(sizes) // 3 + 1) - 1 :])
    if len(top) < 3:
        return 1.0
    return float(np.exp(-max(np.log(size) - top[-1], 0.0) / max(np.mean(top[1:] - top[0]), 0.1)))
