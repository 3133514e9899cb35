"""Cleans rows as they arrive, for prediction: nothing later than a row is ever used to predict it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import Scaling
from robust_svar._base.stored import stored
from robust_svar.cleaning.beliefs import Beliefs
from robust_svar.cleaning.kernels.account import KEPT, UNKNOWN, open_account
from robust_svar.cleaning.kernels.passes import follow
from robust_svar.cleaning.sentinels import ABSURD, is_sentinel
from robust_svar.cleaning.turbulence import Tails

_MEMORY = 200  # rows after which the filter has forgotten how it started


class Filtered(NamedTuple):
    """Each row's one-step prediction, and the latest rows as believed after each of the last few."""

    predictions: Floats
    recent: Floats


@stored("error filter")
@dataclass(frozen=True, eq=False)
class Filter:
    """`patience` is how many errors in a row it believes before it follows them as a change of level."""

    beliefs: Beliefs
    tails: Tails
    intercept_shift: Floats
    scaling: Scaling
    exog_scaling: Scaling
    sentinels: list[Floats]
    patience: int

    def run(self, values: Floats, exog: Floats, count: int = 0) -> Filtered:
        dynamics, observed = self.beliefs.dynamics, self.scaling.apply(values)
        unknown = ~(np.abs(observed) < ABSURD) | is_sentinel(values, self.sentinels)
        status = np.where(unknown, UNKNOWN, KEPT).astype(np.int8)
        account = open_account(observed, status, np.where(unknown, 0.0, observed))
        exog = self.exog_scaling.apply(exog)
        as_recorded = np.where(unknown, np.nan, observed)
        account.least_error[:] = self.tails.least_errors(
            as_recorded - dynamics.predict(as_recorded, exog), True
        )
        predictions, recent = follow(self.beliefs.model(self.patience), account, dynamics.drift(exog), count)
        predictions[: dynamics.design.start] = np.nan
        return Filtered(self.scaling.undo(predictions + self.intercept_shift), self.scaling.undo(recent))

    def recent(self, values: Floats, exog: Floats, count: int = 1) -> Floats:
        """(count, lags, k): the latest rows, cleaned, as they stood after each of the last `count` rows.

        Only as much of the history is read as can still matter.
        """
        since_seen = np.argmax(~np.isnan(values[-count::-1]), axis=0).max()
        tail = slice(-(count - 1 + since_seen + _MEMORY + 10 * self.beliefs.dynamics.design.start), None)
        return self.run(values[tail], exog[tail], count).recent
