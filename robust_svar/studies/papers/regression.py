"""The experiments of Lee, Park and Kim, On confidence intervals of robust regression estimators."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from robust_svar.regression import RobustRegression
from robust_svar.regression.core.sample import ScaledRows
from robust_svar.regression.methods import Methods
from robust_svar.studies.papers.published import read_published
from robust_svar.studies.runner.study import Study
from robust_svar.studies.scenarios.base import cross
from robust_svar.studies.scenarios.regression import RegressionScenario

RATES = [percent / 100 for percent in range(0, 50, 5)]


class _SharingSearches(RobustRegression):
    """Gives the same fits, but reuses the last fit's searches if the data are the same. Do not time it."""

    _last: ClassVar[Methods | None] = None

    def _methods(self, sample: ScaledRows) -> Methods:
        last = _SharingSearches._last
        same = last is not None and (last.cutoff, last.seed) == (self.cutoff, self.seed)
        fields = ("rows", "centre", "scale")
        if last is None or not (
            same and all(np.array_equal(vars(last.sample)[f], vars(sample)[f]) for f in fields)
        ):
            last = _SharingSearches._last = super()._methods(sample)
        return last


def paper_estimators() -> dict[str, Any]:
    """The five estimators that the paper compares. The last two share one WSTE search."""
    after = {f"WLS-{start.upper()}": RobustRegression("wls", start=start) for start in ("lms", "lts", "s")}
    return after | {"WLS-WSTE": _SharingSearches("wls"), "RWSTE": _SharingSearches("rwste")}


def hard_cases(rows: int = 100, predictors: int = 5) -> list[RegressionScenario]:
    """Outliers unlike the paper's: mild, many, clustered, in different columns, or beside a rare dummy."""
    cases = [
        ("vertical", 0.1, 4),
        ("vertical", 0.2, 6),
        ("symmetric", 0.2, 6),
        ("vertical", 0.3, 6),
        ("vertical", 0.3, 10),
        ("vertical", 0.4, 10),
        ("cluster", 0.3, 5),
        ("cluster", 0.4, 5),
        ("cluster", 0.4, 10),
        ("columns", 0.3, 5),
        ("columns", 0.3, 10),
    ]
    rare = RegressionScenario(rows, predictors, "vertical", 0.2, 10, rare=4)
    return [*(RegressionScenario(rows, predictors, *case) for case in cases), rare]


def _coverage(title: str, metrics: list[str], **design: Any) -> Study:
    scenarios, published = cross(RegressionScenario, **design), read_published("regression")
    return Study(scenarios, paper_estimators(), metrics, replications=1000, title=title, published=published)


def table_3_1() -> Study:
    """Mean coverage of regression intervals without outliers."""
    return _coverage("Table 3.1: mean coverage", ["mean_95", "mean_99"], rows=[60, 100], predictors=[5, 10])


def table_3_2() -> Study:
    """Joint coverage of regression regions without outliers."""
    return _coverage(
        "Table 3.2: joint coverage", ["joint_95", "joint_99"], rows=[60, 100], predictors=[5, 10]
    )


def table_3_3() -> Study:
    """Mean coverage of 99% intervals with 10 predictors, by rate of outliers."""
    return _coverage("Table 3.3: mean coverage", ["mean_99"], rows=[60, 100], predictors=10, rate=RATES[1:])


def table_3_4() -> Study:
    """Joint coverage of 95% regions with 5 predictors, by rate of outliers."""
    return _coverage("Table 3.4: joint coverage", ["joint_95"], rows=[60, 100], predictors=5, rate=RATES[1:])


def table_3_5() -> Study:
    """Mean coverage with 1,000 rows and 50 predictors, by rate of outliers."""
    return _coverage(
        "Table 3.5: mean coverage", ["mean_95", "mean_99"], rows=1000, predictors=50, rate=RATES[:-1]
    )


def table_3_6() -> Study:
    """Joint coverage with 1,000 rows and 50 predictors, by rate of outliers."""
    return _coverage(
        "Table 3.6: joint coverage", ["joint_95", "joint_99"], rows=1000, predictors=50, rate=RATES[:-1]
    )


def regression_hard_cases() -> Study:
    """The default regression beside WSTE, LTS and MM, under outliers unlike the paper's."""
    others = {"WLS-WSTE": RobustRegression("wls"), "WLS-LTS": RobustRegression("wls", start="lts")}
    estimators = {"auto": RobustRegression(), **others, "MM": RobustRegression("mm")}
    return Study(hard_cases(), estimators, ["joint_95", "broken"], replications=1000, title="Hard cases")


_TABLES = (table_3_1, table_3_2, table_3_3, table_3_4, table_3_5, table_3_6)
STUDIES: dict[str, Callable[..., Study]] = {
    **{f"table-3.{number}": build for number, build in enumerate(_TABLES, start=1)},
    "regression-hard-cases": regression_hard_cases,
}
