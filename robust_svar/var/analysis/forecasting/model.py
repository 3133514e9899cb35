"""Forecasts under a scenario, their intervals and their paths, as methods of the fitted model."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from robust_svar._base.limits import check_cells
from robust_svar.errors import require_choice, require_count
from robust_svar.series import ForecastInterval
from robust_svar.var.analysis.forecasting import intervals
from robust_svar.var.analysis.forecasting.intervals import Paths, check_alpha
from robust_svar.var.analysis.forecasting.scenarios import ConditionalForecast, read_given
from robust_svar.var.analysis.inference.draws import Resampling
from robust_svar.var.fitted import FittedVAR, Origin

Method = Literal["auto", "gaussian", "bootstrap"]
_METHODS = ("auto", "gaussian", "bootstrap")
_PATHS, _FEWEST_PATHS, _PATH_CELLS = 10_000, 2000, 10_000_000  # behind an interval that has no formula


class ForecastingVAR(FittedVAR):
    """`given` fixes future cells: a table of rows after the data, with some of the series and NaN where free."""

    def forecast(self, steps: int, exog: Any = None, *, given: Any = None) -> Any:
        """(steps, k): the rows after the fitted data. `exog` holds the exogenous values for those rows.

        With `given`, the other cells are those that are likeliest to go with the ones given.
        """
        return self._forecast(self.origin(steps, exog), given)

    def forecast_from(self, history: Any, steps: int, exog: Any = None, *, given: Any = None) -> Any:
        """(steps, k): the rows after `history`, without refitting. `exog` covers the history and the steps."""
        return self._forecast(self.origin(steps, exog, history), given)

    def _forecast(self, origin: Origin, given: Any) -> Any:
        if given is None:
            return origin.wrap(self.dynamics_.run(origin.recent, origin.drift))
        scenario = ConditionalForecast(self, origin, read_given(given, origin), "auto")
        return origin.history.wrap(scenario.forecast(), origin.index)

    def forecast_interval(
        self,
        steps: int,
        alpha: float = 0.05,
        exog: Any = None,
        history: Any = None,
        *,
        given: Any = None,
        method: Method = "auto",
        draws: int = 200,
        seed: int = 0,
        n_jobs: int = 1,
        client: Any = None,
    ) -> ForecastInterval:
        """The forecast and its 1 - alpha bounds, each (steps, k), wider if the last rows were filled or repaired.

        "auto" allows for the present volatility, the noise's tails and the coefficients' uncertainty; for the
        paper's estimators it is "gaussian", which takes the coefficients as known. "bootstrap" resamples the
        residuals, and adds the error of `draws` refits. With `history`, `exog` covers it and the steps.
        """
        plan = {"draws": draws, "seed": seed, "n_jobs": n_jobs, "client": client}
        return self._fan(steps, [alpha], exog, history, method, given, **plan)[1][0]

    def _fan(
        self,
        steps: int,
        alphas: list[float],
        exog: Any = None,
        history: Any = None,
        method: Method = "auto",
        given: Any = None,
        **plan: Any,
    ) -> tuple[Origin, list[ForecastInterval]]:
        """`forecast_interval` at several levels, which share one origin and one bootstrap."""
        for alpha in alphas:
            check_alpha(alpha)
        require_choice(method, "method", _METHODS)
        origin = self.origin(steps, exog, history)
        cells = read_given(given, origin)
        if origin.transform is not None or not np.isnan(cells).all():
            return origin, _scenario_intervals(
                ConditionalForecast(self, origin, cells, method), alphas, Resampling(**plan)
            )
        if method == "bootstrap":
            return origin, intervals.bootstrap_intervals(self, origin, alphas, Resampling(**plan))
        if method == "auto" and self.noise_ is not None:
            return origin, intervals.predictive_intervals(self, origin, alphas)
        return origin, intervals.gaussian_intervals(self, origin, alphas)

    def simulate(
        self,
        steps: int,
        paths: int = 1000,
        exog: Any = None,
        history: Any = None,
        *,
        given: Any = None,
        method: Method = "auto",
        seed: int = 0,
    ) -> Paths:
        """Futures of the fitted system, (paths, steps, k), with the same methods as `forecast_interval`."""
        require_count(paths, "paths")
        require_count(seed, "seed", least=0)
        require_choice(method, "method", _METHODS)
        origin = self.origin(steps, exog, history)
        check_cells(
            paths * (origin.drift.size + origin.levels.size), "The simulation", "Use fewer paths or steps."
        )
        scenario = ConditionalForecast(self, origin, read_given(given, origin), method)
        return Paths(scenario.paths(paths, np.random.default_rng(seed)), origin.index, self.columns_)


def _scenario_intervals(
    scenario: ConditionalForecast, alphas: list[float], plan: Resampling
) -> list[ForecastInterval]:
    model, origin = scenario.model, scenario.origin
    if scenario.has_normal_bounds:
        bounds = np.array([scenario.normal_bounds(alpha) for alpha in alphas])
    else:
        cells = origin.drift.size + origin.levels.size
        count = int(np.clip(_PATH_CELLS // cells, _FEWEST_PATHS, _PATHS))
        check_cells(3 * count * cells, "The paths behind the intervals", "Use fewer steps.")
        misses = intervals.refit_errors(model, origin, plan) if scenario.method == "bootstrap" else None
        paths = scenario.paths(count, np.random.default_rng(plan.seed), misses)
        bounds = np.quantile(paths, [[alpha / 2, 1 - alpha / 2] for alpha in alphas], axis=0)
    mean = scenario.forecast()
    return [
        ForecastInterval(*(origin.history.wrap(each, origin.index) for each in (mean, *pair)))
        for pair in bounds
    ]
