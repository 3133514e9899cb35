"""FiLM's layers (Zhou et al., 2022), each usable alone. Arrays have time last, or time and then order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from robust_svar._base.arrays import Floats
from robust_svar.errors import require, require_count
from robust_svar.forecasters.windows.features import spread_of


@dataclass(frozen=True)
class RevIN:
    """Reversible instance normalisation: z = gamma·(x - mu) / sigma + beta, with x's own mu and sigma."""

    gamma: float = 1.0
    beta: float = 0.0

    def __post_init__(self) -> None:
        require(self.gamma != 0, "RevIN's gamma must not be zero, or it could not be undone.")

    def normalise(self, x: Floats) -> Floats:
        return self.gamma * (x - x.mean(axis=-1, keepdims=True)) / spread_of(x)[..., None] + self.beta

    def restore(self, z: Floats, x: Floats) -> Floats:
        """Put z, which may be a forecast of any length, back in the units of the window x."""
        return (z - self.beta) / self.gamma * spread_of(x)[..., None] + x.mean(axis=-1, keepdims=True)


@dataclass(frozen=True)
class LegendreProjection:
    """Holds the last `memory` values as `order` Legendre coefficients: c_t = Ad c_(t-1) + Bd u_t."""

    order: int
    memory: int

    def __post_init__(self) -> None:
        require_count(self.order, "order")
        require_count(self.memory, "memory")

    @cached_property
    def transition(self) -> tuple[Floats, Floats]:
        """Ad and Bd: the bilinear rule applied to dc/dt = (A c + B u) / memory."""
        i, j = np.ogrid[: self.order, : self.order]
        A = (2 * i + 1) * np.where(i < j, -1.0, (-1.0) ** (i - j + 1)) / self.memory
        B = (2 * i + 1) * (-1.0) ** i / self.memory
        both = np.linalg.solve(np.eye(self.order) - A / 2, np.hstack([np.eye(self.order) + A / 2, B]))
        return np.ascontiguousarray(both[:, :-1]), both[:, -1]

    def states(self, u: Floats) -> Floats:
        """(..., time) to (..., time, order), starting from zero."""
        Ad, Bd = self.transition
        states = u[..., None] * Bd
        for t in range(1, u.shape[-1]):
            states[..., t, :] += states[..., t - 1, :] @ Ad.T
        return states

    def last_state_map(self, length: int) -> Floats:
        """(length, order): the K for which u @ K is the last state."""
        return self.states(np.eye(1, length)[0])[::-1]

    def reconstruct(self, state: Floats) -> Floats:
        """(..., order) to the (..., memory) values that it remembers, oldest first."""
        points = 1 - 2 * np.arange(self.memory) / self.memory
        return state @ np.polynomial.legendre.legvander(points, self.order - 1).T


@dataclass(frozen=True, eq=False)
class FrequencyLayer:
    """Keeps the lowest Fourier modes of a sequence of states, and multiplies each by its own matrix.

    `weights` is complex, (modes, order, order). In the low-rank form it is (modes, rank, rank), and mode m's
    matrix is `down` @ weights[m] @ `up`, with `down` (order, rank) and `up` (rank, order).
    """

    weights: NDArray[np.complexfloating[Any, Any]]
    down: Floats | None = None
    up: Floats | None = None

    def __post_init__(self) -> None:
        require(np.ndim(self.weights) == 3, "weights must have shape (modes, order, order).")
        require((self.down is None) == (self.up is None), "The low-rank form needs both down and up.")

    @classmethod
    def random(cls, order: int, modes: int, rank: int | None = None, seed: Any = 0) -> Self:
        rng, size = np.random.default_rng(seed), rank or order
        weights = rng.standard_normal((modes, size, size, 2)) @ np.array([1, 1j]) / size
        if rank is None:
            return cls(weights)
        down, up = rng.standard_normal((2, order, rank)) / np.sqrt(order)
        return cls(weights, down, up.T)

    def __call__(self, states: Floats) -> Floats:
        """(..., time, order) to the same shape."""
        length, modes = states.shape[-2], len(self.weights)
        require(modes <= length // 2 + 1, f"{length} states have only {length // 2 + 1} modes, not {modes}.")
        spectrum = np.fft.rfft(states if self.down is None else states @ self.down, axis=-2)[..., :modes, :]
        mixed = np.fft.irfft(np.einsum("...mi,mio->...mo", spectrum, self.weights), length, axis=-2)
        return mixed if self.up is None else mixed @ self.up


@dataclass(frozen=True, eq=False)
class Expert:
    """Projects the last `projection.memory` inputs, filters the states, and reads off `horizon` values."""

    projection: LegendreProjection
    layer: FrequencyLayer
    horizon: int

    def __call__(self, z: Floats) -> Floats:
        """(..., lookback) to (..., horizon)."""
        filtered = self.layer(self.projection.states(z[..., -self.projection.memory :]))
        state = filtered[..., min(self.horizon, z.shape[-1]) - 1, :]
        return self.projection.reconstruct(state)[..., -self.horizon :]


@dataclass(frozen=True, eq=False)
class FiLMNetwork:
    """FiLM layer by layer: RevIN, a weighted sum of the experts plus a constant, and RevIN undone."""

    experts: tuple[Expert, ...]
    mixing: Floats
    constant: float = 0.0
    revin: RevIN = RevIN()

    def __call__(self, x: Floats) -> Floats:
        """(..., lookback) to (..., horizon)."""
        z = self.revin.normalise(x)
        forecasts = np.stack([expert(z) for expert in self.experts], axis=-1)
        return self.revin.restore(forecasts @ self.mixing + self.constant, x)
