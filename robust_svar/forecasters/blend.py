"""A weighted average of `NLinear` and three variants of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from robust_svar.forecasters.convex import Convex, maps_of
from robust_svar.forecasters.linear import is_lopsided
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import Features, WindowMap, mix
from robust_svar.forecasters.windows.weighting import huber_weights
from robust_svar.progress import track

SHARPNESS = 5  # a member whose held-out error is 15% larger gets half the share
LUCK = 0.05  # the gain in held-out error that a weaker ridge must exceed, if one horizon of rows is held out
MOST_OWN_WEIGHTS = 10_000_000  # channels·lookback·horizon


class LinearBlend(Convex):
    """A weighted average of `NLinear` and of three variants that allow for growth and discount crises.

    Two variants add a penalised drift, and read the whole window or its last quarter. The third fits each
    channel alone, unless that would take over ten million weights. Under a squared loss, all three give less
    weight to the stretches that `NLinear` forecast badly. Shares go as the held-out squared error to the power
    -5: choosing only the best member is far less reliable. See `Convex` for the arguments.

    Attributes:
        members_: a table of each member's form, median lam, held-out error and share.
    """

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        held_out_rows = prepared.values.shape[1] - prepared.border
        luck = LUCK * self.horizon / max(held_out_rows, self.horizon)
        rows, maps, weights = [], [], None
        for features, individual in track(self._members(prepared), "Fitting members"):
            fits = self._train(features, prepared, individual, weights, luck)
            maps.append(maps_of(features, fits))
            lam, error = np.median([fit.lam for fit in fits]), np.mean([fit.error for fit in fits])
            rows.append((features.level, features.lookback, features.drift, individual, lam, error))
            if weights is None and fits[0].objective.needs_only_moments:
                fitted = prepared.values[:, : None if prepared.refit else prepared.border]
                weights = huber_weights(fitted, pilot=maps[0][0])
        members = pd.DataFrame(rows, columns=["level", "lookback", "drift", "individual", "lam", "error"])
        errors = members["error"].fillna(1.0).clip(lower=1e-12).to_numpy()
        shares = (errors / errors.min()) ** -SHARPNESS
        shares /= shares.sum()
        self.members_ = members.assign(share=shares)
        trial = mix([trial for trial, _ in maps], shares)
        return trial, mix([final for _, final in maps], shares) if prepared.refit else trial

    def _members(self, prepared: PreparedSeries) -> list[tuple[Features, bool]]:
        """Each member's features, and whether it fits each channel alone. `NLinear` comes first."""
        plain = Features(self.lookback, self.horizon, "last", intercept=is_lopsided(self.loss, self.horizon))
        whole = replace(plain, drift=True)
        quarter = replace(whole, lookback=-(-self.lookback // 4))
        members = [(features, self.individual) for features in (plain, whole, quarter)]
        channels = len(prepared.values)
        adds = channels > 1 and not self.individual
        affordable = channels * self.lookback * self.horizon <= MOST_OWN_WEIGHTS
        if adds and affordable and prepared.each_channel_suffices(self.lookback, self.horizon):
            members.append((plain, True))  # the drift of one channel alone is mostly noise
        return members
