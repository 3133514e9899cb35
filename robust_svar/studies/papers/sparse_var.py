"""The experiments of Kim and Baek (2022), Robust estimation of sparse vector autoregressive models."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from robust_svar.errors import require
from robust_svar.files import read_table
from robust_svar.series import harmonics, weekday_dummies
from robust_svar.studies.papers.published import read_published
from robust_svar.studies.runner.study import Study
from robust_svar.studies.scenarios.base import cross
from robust_svar.studies.scenarios.damage import RowOutliers
from robust_svar.studies.scenarios.observed import BacktestScenario
from robust_svar.studies.scenarios.simulated import VARScenario

SIZES, RATES, ROWS = [3, 5, 10], [0.01, 0.02, 0.05], [200, 500, 1000]
TRAINING_HOURS, TEST_HOURS = 720, 168
_NO_OUTLIERS, _SMALL_OUTLIERS = RowOutliers(0, 0), RowOutliers(3, 0.02)


def paper_estimators(lags: int = 1) -> dict[str, Any]:
    """The five estimators that the paper compares."""
    from robust_svar.var import AL, HAL, LAL, OLSVAR, LassoVAR

    presets = {"OLS": OLSVAR, "Lasso": LassoVAR, "AL": AL, "LAL": LAL, "HAL": HAL}
    return {name: preset(lags=lags) for name, preset in presets.items()}


def contaminated(sizes: list[int] = SIZES) -> list[VARScenario]:
    """The paper's design with 500 rows, at each size and rate of outliers."""
    return cross(VARScenario, damage=cross(RowOutliers, size=sizes, rate=RATES))


def read_buildings(data: str | os.PathLike[str]) -> pd.DataFrame:
    """Hourly electricity use of 60 buildings, from the Korea Energy Agency's buildings.csv in this folder."""
    path = Path(data).expanduser() / "buildings.csv"
    require(path.is_file(), f"There is no {path}. Give the folder that holds buildings.csv.")
    return read_table(path, encoding="cp949", id="num", value=3)


def building_scenario(data: str | os.PathLike[str], buildings: int = 6) -> BacktestScenario:
    """Section 4: fit on June 2020 with weekend and daily terms, then forecast each hour of a week."""
    use = read_buildings(data).iloc[: TRAINING_HOURS + TEST_HOURS, :buildings]
    calendar = weekday_dummies(use.index, weekend_only=True).join(harmonics(use.index, 24))
    return BacktestScenario(
        use, test=TEST_HOURS, exog=calendar, alpha=None, name=f"buildings 1 to {buildings}"
    )


def _simulation(title: str, scenarios: list[VARScenario], metrics: list[str] | None = None) -> Study:
    published = read_published("sparse_var")
    return Study(scenarios, paper_estimators(), metrics, replications=500, title=title, published=published)


def table_1() -> Study:
    """Coefficient errors without outliers, by sample size."""
    return _simulation("Table 1: no outliers", cross(VARScenario, rows=ROWS, damage=_NO_OUTLIERS))


def table_2() -> Study:
    """Coefficient errors with small outliers, by sample size."""
    return _simulation("Table 2: small outliers", cross(VARScenario, rows=ROWS, damage=_SMALL_OUTLIERS))


def table_3() -> Study:
    """Coefficient errors with outliers of size 3, by rate."""
    return _simulation("Table 3: outliers of size 3", contaminated([3]))


def table_4() -> Study:
    """Coefficient errors with outliers of size 5, by rate."""
    return _simulation("Table 4: outliers of size 5", contaminated([5]))


def table_5() -> Study:
    """Coefficient errors with outliers of size 10, by rate."""
    return _simulation("Table 5: outliers of size 10", contaminated([10]))


def tables_1_to_5() -> Study:
    """All 14 cells of Tables 1 to 5 in one run."""
    by_rows = [*table_1().scenarios, *table_2().scenarios]
    by_rate = [each for each in contaminated() if each.damage != _SMALL_OUTLIERS]  # Table 2 has that cell
    return _simulation("Tables 1 to 5", by_rows + by_rate)


def table_6() -> Study:
    """One-step forecast errors, by size and rate of outliers."""
    title = "Table 6: one-step forecast RMSE. The paper does not define its error, so compare only the order"
    return _simulation(title, [VARScenario(damage=_NO_OUTLIERS), *contaminated()], ["forecast_rmse"])


def table_7(data: str | os.PathLike[str]) -> Study:
    """One-step forecast errors for the electricity use of six buildings."""
    title = "Table 7: one-step forecasts. The paper does not name its six buildings, so the levels differ"
    scenario, published = building_scenario(data), read_published("buildings")
    return Study(scenario, paper_estimators(lags=2), ["mspe", "mape"], title=title, published=published)


STUDIES: dict[str, Callable[..., Study]] = {
    build.__name__.replace("_", "-"): build
    for build in (table_1, table_2, table_3, table_4, table_5, tables_1_to_5, table_6, table_7)
}
