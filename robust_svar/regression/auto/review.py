"""The default's second stage: of the rows that normal noise cannot explain, keep all that ordinary noise can."""

from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.regression.auto.mdl import RowSplit, describe
from robust_svar.regression.auto.normal_search import best_split
from robust_svar.regression.auto.remote import follows_the_slope, joint_verdict, no_rows, remote_rows
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.noise.spread import fit_spread, spread_at
from robust_svar.regression.noise.structure import (
    fit_curve,
    is_mass,
    jitter,
    lack_of_fit,
    replicate_cells,
    response_step,
)
from robust_svar.regression.noise.tails import Apart, standing_apart

_MOST_ROUNDS = 4  # most fits settle in two; a row on the edge can go in and out for ever
_SPREAD_EVIDENCE = 1.0  # low, since a spread that is missed costs good rows, and a false one costs little
_ROWS_FOR_SPREAD = 2000
_NEIGHBOURING = 1.5  # steps of a response with few values: the next value is never an outlier
_GROUP = 4  # rows; the jackknife allows for fewer, which cannot hide each other
_USUAL_REACH = 3.0  # deviations that noise may reach, though few rows have not shown it


class Screening(NamedTuple):
    """The rows to fit; those among them that may be outliers; and the other choices that were nearly as good."""

    kept: Mask
    suspects: Mask
    rivals: list[Mask]


class _Errors(NamedTuple):
    """Each row's error from the `bulk`'s plane: less what a wrong plane explains, and then over its spread."""

    bulk: RowSplit
    excused: Floats
    scaled: Floats


def screen(sample: ScaledRows, seed: int) -> Screening:
    """Decide which rows are outliers. They must come in the order of `canonical_order`."""
    split, suspects = best_split(sample, seed)
    step = response_step(sample)
    if split.sigma <= sample.resolution and not (step and _only_ties(sample, split)):
        return Screening(split.kept, suspects, [])
    cells = replicate_cells(sample)
    remote = remote_rows(sample, split.kept)
    kept, rivals = _Reviewer(sample, remote, cells, step).judge(split)
    if follows_the_slope(sample, kept, remote.possibly & ~kept):
        remote = no_rows(sample.n)
        kept, rivals = _Reviewer(sample, remote, cells, step).judge(split)
    rivals = [rival for rival in rivals if not np.array_equal(rival, kept)]
    suspects &= np.array_equal(kept, split.kept)
    for rival in rivals:
        suspects |= kept & ~rival & ~remote.likely
    return Screening(kept, suspects, rivals)


def _only_ties(sample: ScaledRows, split: RowSplit) -> bool:
    """Whether a fit is exact only because the response has few values, as when most ratings stay as they were."""
    values = np.unique(sample.rows[split.kept, -1])
    if len(values) <= sample.q:
        return True
    return is_mass(~split.kept & (np.abs(split.deletion) < _NEIGHBOURING * np.diff(values).min()))


def _at_most(excuses: Floats, errors: Floats) -> Floats:
    """An excuse may bring an error nearer to zero, but never past it or further away."""
    return np.minimum(np.maximum(excuses, np.minimum(errors, 0)), np.maximum(errors, 0))


class _Reviewer:
    """Judges errors against the noise of the rows that are near the others in X."""

    def __init__(self, sample: ScaledRows, remote: Apart, cells: Ints | None, step: float) -> None:
        self.sample, self.remote, self.cells, self.step = sample, remote, cells, step
        self.near = ~remote.possibly
        self.jitter = jitter(sample.n, step) if step else 0.0

    def judge(self, split: RowSplit) -> tuple[Mask, list[Mask]]:
        """The rows to keep and the rivals: first among the near rows, and then among the remote ones."""
        if np.array_equal(split.kept, ~self.remote.surely) and np.array_equal(split.kept, self.near):
            return split.kept, []  # the search left out nothing, or just the rows beyond a gap in X
        errors, rivals = self._judge_near_rows(split)
        kept = errors.bulk.kept
        plausible = self.remote.possibly & ~kept
        if np.array_equal(kept, split.kept & self.near):
            # The noise is normal, so the search's verdict stands, where a gap in X bears it out.
            plausible &= split.kept | ~self.remote.surely
        sizes = np.abs(errors.scaled)
        plausible &= sizes <= max(sizes[kept].max(), _USUAL_REACH * errors.scaled[kept].std())
        unchecked = []
        if np.count_nonzero(self.remote.possibly) < _GROUP:
            plausible |= self.remote.possibly & self._neighbouring(errors.bulk)
        elif plausible.any():
            residuals = self.sample.residuals(errors.bulk.coefs) - self._misfit(errors.bulk)
            verdict = joint_verdict(self.sample, errors.bulk, plausible, residuals)
            if verdict == "off":
                return kept, rivals
            if verdict == "unknown":
                unchecked = [kept | (plausible & ~self.remote.likely)]
        return kept | plausible, unchecked + [rival | plausible for rival in rivals]

    def _judge_near_rows(self, split: RowSplit) -> tuple[_Errors, list[Mask]]:
        """Refit and cut in turn, until the same rows stand apart."""
        sample, near, count = self.sample, self.near, int(self.near.sum())
        if np.array_equal(split.kept, near):
            return self._errors(split), []
        errors = self._errors(describe(sample, split.kept & near))
        for _ in range(_MOST_ROUNDS):
            most, kept, fewest = choices = np.tile(near, (3, 1))
            limit = min(count - sample.majority, count - 2 * sample.q)
            choices[:, near] = np.logical_not(standing_apart(errors.scaled[near], limit))
            choices |= near & self._neighbouring(errors.bulk)
            if np.array_equal(kept, errors.bulk.kept):
                break
            errors = self._errors(describe(sample, kept))
        rivals = [rival for rival in (most, fewest) if not np.array_equal(rival, kept)]
        return errors, [*rivals, self._unlike_the_outliers(errors)]

    def _neighbouring(self, bulk: RowSplit) -> Mask:
        return np.abs(bulk.deletion) < _NEIGHBOURING * self.step

    def _misfit(self, bulk: RowSplit) -> Floats:
        """The part of each left-out row's residual that a curve in the bulk, or its replicates, account for."""
        misfit: Floats = np.zeros(self.sample.n)
        excusable = ~bulk.kept & ~self.remote.surely
        if not excusable.any():
            return misfit
        residuals = self.sample.residuals(bulk.coefs)
        if curve := fit_curve(self.sample, bulk.kept, bulk.coefs):
            misfit = _at_most(curve[1], residuals)
        if self.cells is not None:
            misfit += lack_of_fit(self.cells, bulk.kept, residuals - misfit)
        return misfit * excusable

    def _errors(self, bulk: RowSplit) -> _Errors:
        rows, errors = self.sample.rows, bulk.deletion + self.jitter
        errors -= _at_most(self._misfit(bulk), bulk.deletion)
        errors -= np.median(errors[bulk.kept])
        columns = rows[:, :-1].T.copy()
        columns[0] = bulk.coefs @ columns
        # Left-out rows have a say, or a noisy group would stay out. Beyond the bulk they would excuse themselves.
        voters = bulk.kept
        if (self.near & ~voters).any():
            inside = columns[:, voters]
            within = (columns >= inside.min(axis=1)[:, None]) & (columns <= inside.max(axis=1)[:, None])
            voters = self.near & within.all(axis=0)
        some = np.flatnonzero(voters)[:: 1 + self.sample.n // _ROWS_FOR_SPREAD]
        factors = fit_spread(columns[:, some], errors[some], _SPREAD_EVIDENCE)
        return _Errors(bulk, errors, errors / spread_at(factors, columns))

    def _unlike_the_outliers(self, errors: _Errors) -> Mask:
        """The bulk without rows nearer to the outliers than to the plane: a noisy group may hide more of them."""
        kept, outliers = errors.bulk.kept, self.near & ~errors.bulk.kept
        if np.array_equal(errors.scaled, errors.excused):
            return kept
        for side in (errors.excused, -errors.excused):
            if len(sizes := side[outliers & (side > 0)]) >= _GROUP:
                kept = kept & (side < np.median(sizes) / 2)
        return kept
