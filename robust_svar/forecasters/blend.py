"""The recommended forecaster: an average over look-backs and normalisations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_svar.forecasters.convex import Convex, maps_of
from robust_svar.forecasters.linear import is_lopsided
from robust_svar.forecasters.preparation import PreparedSeries
from robust_svar.forecasters.windows.features import Features, WindowMap, mix
from robust_svar.progress import track

SHARPNESS = 5  # a member whose held-out error is 15% larger gets half the share
MOST_OWN_WEIGHTS = 10_000_000  # channels·lookback·horizon


class LinearBlend(Convex):
    """A weighted average of `NLinear` and `RLinear` forms that read all, half and a quarter of the window.

    Each is its own convex fit, on inputs divided by the square root of their age, so that the penalty leans
    harder on old values. Two more members, on half the window, fit each channel alone, unless that would
    take over ten million weights. With `individual`, all members do. Shares go as the held-out squared error
    to the power -5: choosing only the best member is far less reliable. See `Convex` for the arguments.

    Attributes:
        members_: a table of each member's level, lookback, median lam, held-out error and share.
    """

    def _learn(self, prepared: PreparedSeries) -> tuple[WindowMap, WindowMap]:
        rows, maps = [], []
        for features, individual in track(list(self._members(prepared)), "Fitting members"):
            fits = self._train(features, prepared, individual)
            maps.append(maps_of(features, fits))
            lam, error = np.median([fit.lam for fit in fits]), np.mean([fit.error for fit in fits])
            rows.append((features.level, features.lookback, individual, lam, error))
        members = pd.DataFrame(rows, columns=["level", "lookback", "individual", "lam", "error"])
        errors = members["error"].fillna(1.0).clip(lower=1e-12).to_numpy()
        shares = (errors / errors.min()) ** -SHARPNESS
        shares /= shares.sum()
        self.members_ = members.assign(share=shares)
        trial = mix([trial for trial, _ in maps], shares)
        return trial, mix([final for _, final in maps], shares) if prepared.refit else trial

    def _members(self, prepared: PreparedSeries) -> Iterator[tuple[Features, bool]]:
        whole, half, quarter = (-(-self.lookback // part) for part in (1, 2, 4))
        shapes = [(lookback, self.individual) for lookback in (whole, half, quarter)]
        channels = len(prepared.values)
        affordable = channels * self.lookback * self.horizon <= MOST_OWN_WEIGHTS
        if channels > 1 and affordable and prepared.each_channel_suffices(half, self.horizon):
            shapes.append((half, True))
        intercept = is_lopsided(self.loss, self.horizon)
        for lookback, individual in dict.fromkeys(shapes):
            ageing = np.diag(np.arange(lookback, 0, -1) ** -0.5)
            yield Features(lookback, self.horizon, "last", ageing, intercept=intercept), individual
            yield Features(lookback, self.horizon, "mean", ageing, spread=True), individual
