"""A real data set as a scenario: estimators are scored by a backtest."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from robust_svar.errors import require
from robust_svar.series import align_exog, as_panel
from robust_svar.studies.backtesting import Backtest, backtest, first_test_row
from robust_svar.studies.baselines import Autoregression, training_season
from robust_svar.studies.scenarios.base import Metric, Scenario
from robust_svar.studies.scenarios.damage import Damage, as_damages, damage_labels, misrecord
from robust_svar.studies.scenarios.draws import VARDraw
from robust_svar.studies.scores import SCORES, relative_scores

_OF_INTERVALS = ("relative_crps", "coverage")
_baselines: WeakKeyDictionary[VARDraw, Backtest] = WeakKeyDictionary()  # shared by the estimators of a draw


@dataclass(frozen=True, eq=False)
class BacktestScenario(Scenario):
    """Runs `backtest` with these options. Metrics receive the `Backtest` in place of a model.

    `damage` strikes the rows before the test, afresh in each replication, in units of each series' standard
    deviation. Without it there is one replication. The relative scores are those of a `Comparison`, against
    an `Autoregression` on the same rows. With `alpha=None` no intervals are taken.
    """

    series: Any = field(repr=False)
    _: KW_ONLY
    test: int | float = 0.2
    steps: int = 1
    refit_every: int | None = None
    window: int | None = None
    exog: Any = field(default=None, repr=False)
    alpha: float | None = 0.05
    damage: Damage | tuple[Damage, ...] | None = None
    name: str = "data"

    def __post_init__(self) -> None:
        panel = as_panel(self.series, name="series")
        first_test_row(len(panel.values), self.test)
        vars(self)["series"] = panel.wrap(panel.values)
        if self.exog is not None:
            known = align_exog(self.exog, panel)
            vars(self)["exog"] = known.wrap(known.values)
        for each in as_damages(self.damage):
            recorded = type(each).drive is Damage.drive
            require(recorded, f"{each!r} changes a simulation's noise. Real data can only be misrecorded.")

    @property
    def labels(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in ("test", "steps", "refit_every", "window")}
        return {"data": self.name, **options, **damage_labels(as_damages(self.damage))}

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return {
            "mspe": lambda result, draw: result.mspe,
            "mape": lambda result, draw: result.mape,
            "mae": lambda result, draw: result.mae,
        } | {
            name: partial(self._relative, name) for name in SCORES if self.alpha or name not in _OF_INTERVALS
        }

    @property
    def is_random(self) -> bool:
        return bool(as_damages(self.damage))

    def draw(self, rng: np.random.Generator | int) -> VARDraw:
        panel = as_panel(self.series)
        recorded = panel.values.copy()
        if self.is_random:
            training = recorded[: first_test_row(len(recorded), self.test)]
            centred, unit = training - np.nanmean(training, axis=0), np.nanstd(training, axis=0)
            training += (
                misrecord(centred, unit, as_damages(self.damage), np.random.default_rng(rng)) - centred
            )
        return VARDraw(panel.wrap(recorded), clean=panel.values)

    def fit(self, estimator: Any, draw: VARDraw) -> Backtest:
        return backtest(
            estimator,
            draw.series,
            test=self.test,
            steps=self.steps,
            refit_every=self.refit_every,
            window=self.window,
            exog=self.exog,
            alpha=self.alpha,
        )

    def _relative(self, name: str, result: Backtest, draw: VARDraw) -> float:
        if draw not in _baselines:
            season = training_season(draw.series, first_test_row(len(draw.series), self.test))
            _baselines[draw] = self.fit(Autoregression(season=season), draw)
        return relative_scores(result, _baselines[draw])[name]
