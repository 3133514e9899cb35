"""FiLM (Zhou et al., 2022) as a convex problem: a regression on everything that its experts can see."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from scipy import linalg

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.cleaning import Cleaning
from robust_svar.errors import require, require_count
from robust_svar.forecasters.convex import SingleProblem
from robust_svar.forecasters.film.layers import Expert, FiLMNetwork, FrequencyLayer, LegendreProjection, RevIN
from robust_svar.forecasters.windows.features import Features
from robust_svar.problems import Loss, Penalty
from robust_svar.solvers import Solver


class FiLM(SingleProblem):
    """mu + F (x - mu) + sigma·v, with F held to the maps that a `FiLMNetwork` can express.

    Every layer between RevIN and its inverse is affine. An expert sees its input only through its last
    Legendre state and its lowest Fourier modes, and returns a polynomial of degree below `order`. The penalty
    does the work that early stopping does for the network. See `Convex` for the other arguments.

    Args:
        order: the number of Legendre polynomials.
        modes: the most Fourier modes that an expert keeps.
        scales: each expert remembers this many horizons.
        rank: the rank of the fitted map; unrestricted by default.
    """

    def __init__(
        self,
        lookback: int = 96,
        horizon: int = 24,
        *,
        order: int = 256,
        modes: int = 32,
        scales: tuple[int, ...] = (1, 2, 4),
        rank: int | None = None,
        loss: Loss | None = None,
        penalty: Penalty | None = None,
        lam: float | Literal["auto"] = "auto",
        individual: bool = False,
        clean: bool | Cleaning = False,
        solver: str | Solver = "auto",
    ) -> None:
        super().__init__(
            lookback,
            horizon,
            loss=loss,
            penalty=penalty,
            lam=lam,
            individual=individual,
            clean=clean,
            solver=solver,
        )
        self.order, self.modes, self.scales, self.rank = order, modes, scales, rank

    def random_network(self, seed: Any = 0) -> FiLMNetwork:
        """The layer-by-layer network of this shape, with random weights."""
        rng = np.random.default_rng(seed)
        projections, modes = self._architecture()
        layers = [FrequencyLayer.random(self.order, modes, self.rank, rng) for _ in projections]
        experts = tuple(Expert(*parts, self.horizon) for parts in zip(projections, layers, strict=True))
        revin = RevIN(rng.uniform(0.5, 2), rng.standard_normal())
        return FiLMNetwork(experts, rng.standard_normal(len(experts)), rng.standard_normal(), revin)

    def _architecture(self) -> tuple[tuple[LegendreProjection, ...], int]:
        require_count(self.order, "order")
        require_count(self.modes, "modes")
        require(
            np.ndim(self.scales) == 1 and len(self.scales),
            "scales must list whole numbers, such as (1, 2, 4).",
        )
        for scale in self.scales:
            require_count(scale, "Each of scales")
        if self.rank is not None:
            require_count(self.rank, "rank")
        check_cells(
            len(self.scales) * self.order * max(self.order, self.lookback), "FiLM's states", "Lower order."
        )
        modes = max(1, min(self.modes, min(self.lookback, self.horizon) // 2))
        return tuple(LegendreProjection(self.order, scale * self.horizon) for scale in self.scales), modes

    def _features(self) -> Features:
        basis = _visible_inputs(self.lookback, *self._architecture())
        outputs = _polynomials(self.horizon, self.order) if self.horizon > self.order else None
        return Features(
            self.lookback, self.horizon, "mean", basis, spread=True, outputs=outputs, rank=self.rank
        )


@lru_cache(maxsize=4)
def _visible_inputs(lookback: int, projections: tuple[LegendreProjection, ...], modes: int) -> Floats:
    """An orthonormal basis of the experts' last states and lowest modes, as functions of the window."""
    blocks = []
    for projection in projections:
        length = min(projection.memory, lookback)
        angles = 2 * np.pi * np.outer(np.arange(length), np.arange(modes)) / length
        for block in projection.last_state_map(length), np.hstack([np.cos(angles), np.sin(angles[:, 1:])]):
            sizes = np.linalg.norm(block, axis=0).clip(1e-12)  # a short memory leaves high orders at zero
            blocks.append(np.pad(block / sizes, ((lookback - length, 0), (0, 0))))
    stacked = np.hstack(blocks)
    unseen = int(np.argmax(stacked.any(axis=1)))
    return np.pad(linalg.orth(stacked[unseen:], rcond=1e-6), ((unseen, 0), (0, 0)))


def _polynomials(points: int, count: int) -> Floats:
    """An orthonormal basis of the polynomials of degree below `count`, on evenly spaced points.

    Each is orthogonalised as it is made: the Legendre polynomials are too ill-conditioned on such a grid.
    """
    grid, basis = np.linspace(-1, 1, points), np.full((count, points), points**-0.5)
    for degree in range(1, count):
        higher = grid * basis[degree - 1]
        for _ in range(2):
            higher -= basis[:degree] @ higher @ basis[:degree]
        basis[degree] = higher / np.linalg.norm(higher)
    return basis.T
