"""Scenarios that simulate a series whose truth is known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar._base.limits import check_cells
from robust_svar.errors import require, require_count
from robust_svar.studies.outside import for_series
from robust_svar.studies.scenarios.base import Metric, Scenario
from robust_svar.studies.scenarios.damage import Damage, as_damages, damage_labels, misrecord
from robust_svar.studies.scenarios.draws import VARDraw
from robust_svar.studies.scenarios.metrics import VAR_METRICS
from robust_svar.studies.scenarios.processes import VARProcess, paper_process


class _ScoredAsVAR(Scenario):
    def fit(self, estimator: Any, draw: Any) -> Any:
        return super().fit(for_series(estimator) if len(draw.inputs) == 1 else estimator, draw)

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return VAR_METRICS

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return ("rmse", "nonzero", "me")


@dataclass(frozen=True)
class VARScenario(_ScoredAsVAR):
    """`rows` rows of a process, with some damage, and `following` more rows on which to score forecasts.

    Sizes of damage are in deviations of each series' innovation. The noise does not depend on the damage:
    scenarios that differ only in recording errors share their clean series, replication by replication.
    """

    process: VARProcess = field(default_factory=paper_process)
    rows: int = 500
    damage: Damage | tuple[Damage, ...] | None = None
    following: int = 200

    def __post_init__(self) -> None:
        valid = isinstance(self.process, VARProcess)
        require(valid, f"process must be a VARProcess, such as sparse_process(20), not {self.process!r}.")
        require_count(self.rows, "rows")
        require_count(self.following, "following")
        check_cells(self._length * self.process.series, "The simulated series", "Use fewer rows.")
        as_damages(self.damage)

    @property
    def labels(self) -> dict[str, Any]:
        return {"process": self.process.name, "rows": self.rows, **damage_labels(as_damages(self.damage))}

    @property
    def _length(self) -> int:
        return self.process.burn_in + self.rows + self.following

    def draw(self, rng: np.random.Generator | int) -> VARDraw:
        """Simulate once, from a generator or a seed."""
        rng, process, damages = np.random.default_rng(rng), self.process, as_damages(self.damage)
        noise: Floats = rng.standard_normal((self._length, process.series))
        for damage in damages:
            noise = damage.drive(noise, rng)
        innovations = process.correlate(noise)
        clean = process.respond(innovations)[process.burn_in :]
        recorded = misrecord(clean, np.sqrt(np.diag(process.sigma)), damages, rng)
        return VARDraw(
            series=recorded[: self.rows],
            coef=process.coef.copy(),
            clean=clean[: self.rows],
            following=recorded[self.rows :],
            clean_following=clean[self.rows :],
            innovations=innovations[process.burn_in : -self.following],
        )


@dataclass(frozen=True)
class GeneratedScenario(_ScoredAsVAR):
    """A user's function from a random generator to a draw, such as a `VARDraw`."""

    generate: Callable[[np.random.Generator], Any]

    @property
    def labels(self) -> dict[str, Any]:
        return {"scenario": getattr(self.generate, "__name__", type(self.generate).__name__)}

    def draw(self, rng: np.random.Generator) -> Any:
        drawn = self.generate(rng)
        require(
            hasattr(drawn, "inputs"),
            f"{self.labels['scenario']} returned {type(drawn).__name__}. A generator must return "
            "VARDraw(series, coef), or another object whose `inputs` are the arguments of fit.",
        )
        return drawn
