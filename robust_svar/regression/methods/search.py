"""The search that LMS, LTS and S share: many starts, thinned by reweighting steps on growing subsamples.

The nested subsamples are those of FAST-LTS (Rousseeuw and Van Driessen, 2006).
"""

from collections.abc import Callable

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.core.starts import (
    FEW_COEFFICIENTS,
    central_fits,
    lopsided_partition_fits,
    random_fits,
)

# Takes residuals (fits, n). Gives each fit's objective, and weights whose least-squares fit should lower it.
Criterion = Callable[[ScaledRows, Floats], tuple[Floats, Floats | Mask]]


def finalists(sample: ScaledRows, criterion: Criterion, starts: int, count: int, seed: int) -> Floats:
    """The `count` most promising fits, (count, q), from up to `starts` random ones and the partitions."""
    small = sample.at_most(max(200, 10 * sample.q), seed)
    middle = sample.at_most(max(1500, 30 * sample.q), seed)
    starts = starts // 4 if sample.q > FEW_COEFFICIENTS else min(starts, sample.n * sample.q)
    fits = [central_fits(small), lopsided_partition_fits(small, 10), random_fits(small, starts, seed)]
    coefs = np.concatenate(fits)
    for part, steps, survivors in [(small, 1, max(starts // 5, count)), (middle, 3, count)]:
        stepped = [_improve(part, criterion, batch, steps) for batch in part.batches(coefs)]
        coefs, objectives = (np.concatenate(pieces) for pieces in zip(*stepped, strict=True))
        distinct = np.unique(objectives, return_index=True)[1]
        coefs = coefs[distinct[:survivors]]
    return coefs


def _improve(sample: ScaledRows, criterion: Criterion, coefs: Floats, steps: int) -> tuple[Floats, Floats]:
    for _ in range(steps):
        coefs = sample.fit(criterion(sample, sample.residuals(coefs))[1])
    return coefs, criterion(sample, sample.residuals(coefs))[0]
