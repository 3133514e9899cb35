"""How a window becomes a row of a `Problem`, and how that problem's solution becomes a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.stored import stored
from robust_svar.forecasters.windows.cutting import Windows, moving_sum

Level: TypeAlias = Literal["none", "last", "mean"]

VARIANCE_FLOOR = 1e-5


def spread_of(inputs: Floats) -> Floats:
    """sigma = sqrt(variance + 1e-5), along the last axis."""
    return np.sqrt(inputs.var(axis=-1) + VARIANCE_FLOOR)


@stored("window map")
@dataclass(frozen=True, eq=False)
class WindowMap:
    """The fitted form of every forecaster: x @ weights + bias + sum over spans of sigma(x[-span:])·spread.

    The first axis of each array has one entry for all channels, or one a channel.
    """

    weights: Floats  # (1 or k, lookback, horizon), oldest input first
    bias: Floats  # (1 or k, horizon)
    spreads: tuple[tuple[int, Floats], ...] = ()  # (span, (1 or k, horizon))

    def __call__(self, inputs: Floats, channel: int = 0) -> Floats:
        """(n, horizon) forecasts of one channel, from (n, at least lookback) inputs."""
        at = channel % len(self.weights)
        forecasts = np.ascontiguousarray(inputs[:, -self.weights.shape[1] :]) @ self.weights[at]
        for span, spread in self.spreads:
            forecasts += np.outer(spread_of(inputs[:, -span:]), spread[at])
        return forecasts + self.bias[at]

    def roll(self, inputs: Floats, steps: int, channel: int) -> Floats:
        """(n, steps) forecasts. Past the horizon, forecasts are fed back as inputs."""
        ahead = self(inputs, channel)
        while ahead.shape[1] < steps:
            ahead = np.hstack([ahead, self(np.hstack([inputs, ahead]), channel)])
        return ahead[:, :steps]


def mix(maps: Sequence[WindowMap], shares: Floats) -> WindowMap:
    """The map whose forecast is the weighted sum of these maps' forecasts."""
    sets, lookback, horizon = np.max([each.weights.shape for each in maps], axis=0)
    weights, bias = np.zeros((sets, lookback, horizon)), np.zeros((sets, horizon))
    spreads: dict[int, Floats] = {}
    for each, share in zip(maps, shares, strict=True):
        weights[:, -each.weights.shape[1] :] += share * each.weights
        bias += share * each.bias
        for span, spread in each.spreads:
            spreads[span] = spreads.get(span, np.zeros_like(bias)) + share * spread
    return WindowMap(weights, bias, tuple(spreads.items()))


@dataclass(frozen=True, eq=False)
class Features:
    """A window (x, y) gives the row X = [(x - level) @ basis, sigma, 1] and the row Y = y - level.

    `level` is zero, x's last value or x's mean. Without a basis, X holds x - level newest first, so that
    column j is lag j + 1 as in a VAR. sigma and 1, the extras, are each optional. The 1 is there for an
    `intercept`, which is not penalised, or else for a `drift`, which is. `outputs` and `rank` restrict
    the shapes that a forecast can take; see `restrict`.
    """

    lookback: int
    horizon: int
    level: Level = "none"
    basis: Floats | None = None  # (lookback, columns)
    spread: bool = False
    intercept: bool = False
    drift: bool = False
    outputs: Floats | None = None  # (horizon, shapes), orthonormal columns
    rank: int | None = None

    @property
    def has_constant(self) -> bool:
        return self.intercept or self.drift

    @property
    def extras(self) -> int:
        return self.spread + self.has_constant

    @property
    def columns(self) -> int:
        return (self.lookback if self.basis is None else self.basis.shape[1]) + self.extras

    @property
    def is_free(self) -> bool:
        return self.outputs is None and self.rank is None

    def extras_along(self, run: Floats) -> Floats:
        """(extras, windows): sigma and 1 for each window of a run."""
        inputs = run[: -self.horizon]
        extras = np.ones((self.extras, len(inputs) - self.lookback + 1))
        if self.spread:
            mean, square = (moving_sum(each, self.lookback) / self.lookback for each in (inputs, inputs**2))
            extras[0] = np.sqrt(np.maximum(square - mean**2, 0) + VARIANCE_FLOOR)
        return extras

    def design(self, inputs: Floats, extras: Floats) -> Floats:
        """Rows of X from rows of inputs and of extras. It is linear, so it also maps their moments."""
        centred = inputs - (inputs @ self._level_weights())[:, None]
        return np.hstack([centred[:, ::-1] if self.basis is None else centred @ self.basis, extras])

    def rows(self, raw: Floats) -> Floats:
        """Rows of [X Y] from rows of [inputs, targets, extras]. It is linear too."""
        inputs, targets, extras = np.split(raw, [self.lookback, self.lookback + self.horizon], axis=1)
        return np.hstack([self.design(inputs, extras), targets - (inputs @ self._level_weights())[:, None]])

    def written_out(self, windows: Windows, stride: int = 1) -> tuple[Floats, Floats]:
        """X and Y for every `stride`-th window."""
        extras = np.hstack([self.extras_along(run)[:, ::stride] for run in windows.runs])
        rows = self.rows(np.hstack([windows.matrix(stride), extras.T]))
        return rows[:, : self.columns], rows[:, self.columns :]

    def restrict(self, coef: Floats, metric: Floats) -> Floats:
        """Project B on `outputs`, and then on the `rank` directions with the most of B' metric B.

        For a ridge fit and metric = X'X + lam·I, this is the exact optimum under both restrictions.
        """
        if self.outputs is not None:
            coef = coef @ self.outputs @ self.outputs.T
        if self.rank is not None and self.rank < self.horizon:
            leading = np.linalg.eigh(coef.T @ metric @ coef)[1][:, -self.rank :]
            coef = coef @ leading @ leading.T
        return coef

    def to_map(self, coef: Floats) -> WindowMap:
        """The forecast level + X B, for B of shape (columns, horizon) or (k, columns, horizon)."""
        coef = coef.reshape(-1, self.columns, self.horizon)
        on_inputs, on_extras = np.split(coef, [self.columns - self.extras], axis=1)
        weights = on_inputs[:, ::-1] if self.basis is None else self.basis @ on_inputs
        weights = weights + self._level_weights()[:, None] * (1 - weights.sum(axis=1, keepdims=True))
        bias = on_extras[:, -1] if self.has_constant else np.zeros((len(coef), self.horizon))
        return WindowMap(weights, bias, ((self.lookback, on_extras[:, 0]),) if self.spread else ())

    def _level_weights(self) -> Floats:
        weights = np.full(self.lookback, (self.level == "mean") / self.lookback)
        weights[-1] += self.level == "last"
        return weights
