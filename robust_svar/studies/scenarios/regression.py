"""Simulated regressions with outliers, and scores of a fit against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar._base.limits import check_design
from robust_svar.errors import require, require_choice, require_count
from robust_svar.studies.scenarios.base import Metric, Scenario

_MEAN, _DEVIATION = 7.0, 4.0  # of each predictor, as in the paper
_TIGHT = 0.1


@dataclass(frozen=True, eq=False)
class RegressionDraw:
    """X and y as recorded, the true coefficients with the intercept first, and which rows are `bad`."""

    X: Floats
    y: Floats
    beta: Floats
    bad: Mask

    @property
    def inputs(self) -> tuple[Floats, Floats]:
        return self.X, self.y


@dataclass(frozen=True)
class RegressionScenario(Scenario):
    """y = slope * (sum of the predictors) + N(0, 1), with predictors N(7, 4²). A share `rate` is spoilt.

    Attributes:
        outliers: what happens to a bad row.
            "paper": each predictor becomes its mean + size deviations + noise, and y its mean + N(0, 1).
            "vertical": y moves up by `size`.
            "symmetric": y moves up or down by `size`.
            "cluster": the row moves to within about 0.1 of one point, with the first predictor `size`
                deviations out and y at its mean.
            "columns": one predictor, chosen at random, moves by `size` deviations.
        rare: if not 0, the last predictor is a dummy that is 1 in this many rows.
    """

    rows: int = 100
    predictors: int = 5
    outliers: str = "paper"
    rate: float = 0.0
    size: float = 5.0
    slope: float = 1.0
    rare: int = 0

    def __post_init__(self) -> None:
        require_count(self.rows, "rows")
        require_count(self.predictors, "predictors")
        require_count(self.rare, "rare", least=0)
        require(self.rare < self.rows, f"rare must be less than rows, not {self.rare}.")
        require_choice(self.outliers, "outliers", ("paper", "vertical", "symmetric", "cluster", "columns"))
        for name in ("rate", "size", "slope"):
            value = getattr(self, name)
            require(
                isinstance(value, Real) and np.isfinite(float(value)),
                f"{name} must be a number, not {value!r}.",
            )
        require(0 <= self.rate < 1, f"rate must be at least 0 and less than 1, not {self.rate!r}.")
        check_design(self.rows, self.predictors, 1, "Use fewer rows or predictors.")

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return REGRESSION_METRICS

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return ("mean_95", "joint_95", "squared_error", "broken")

    def draw(self, rng: np.random.Generator | int) -> RegressionDraw:
        """Simulate once, from a generator or a seed."""
        rng = np.random.default_rng(rng)
        X = rng.normal(_MEAN, _DEVIATION, (self.rows, self.predictors))
        if self.rare:
            X[:, -1] = rng.permutation(self.rows) < self.rare
        y = self.slope * X.sum(axis=1) + rng.standard_normal(self.rows)
        bad = rng.permutation(self.rows) < round(self.rate * self.rows)
        self._spoil(X, y, np.flatnonzero(bad), rng)
        return RegressionDraw(X, y, np.array([0.0] + [self.slope] * self.predictors), bad)

    def _spoil(self, X: Floats, y: Floats, bad: Any, rng: np.random.Generator) -> None:
        count, far = len(bad), self.size * _DEVIATION
        if self.outliers == "paper":
            X[bad] = X.mean(axis=0) + far + rng.normal(0, _DEVIATION, (count, self.predictors))
            y[bad] = y.mean() + rng.standard_normal(count)
        elif self.outliers == "cluster":
            X[bad] = X.mean(axis=0) + rng.normal(0, _TIGHT, (count, self.predictors))
            X[bad, 0] += far
            y[bad] = y.mean() + rng.normal(0, _TIGHT, count)
        elif self.outliers == "columns":
            X[bad, rng.integers(self.predictors, size=count)] += far
        else:
            y[bad] += self.size * (rng.choice([-1, 1], count) if self.outliers == "symmetric" else 1)


def mean_coverage(model: Any, draw: RegressionDraw, alpha: float) -> float:
    """The share of the coefficients inside their intervals; NaN for a model that gives none."""
    if not hasattr(model, "conf_int"):
        return np.nan
    lower, upper = np.asarray(model.conf_int(alpha)).T
    return float(np.mean((lower <= draw.beta) & (draw.beta <= upper)))


def joint_coverage(model: Any, draw: RegressionDraw, alpha: float) -> float:
    """1 if the joint region holds the truth; NaN for a model that gives none."""
    return float(model.joint_region(alpha).contains(draw.beta)) if hasattr(model, "joint_region") else np.nan


def squared_error(model: Any, draw: RegressionDraw) -> float:
    """The mean squared gap between the fitted and the true plane, over the good rows.

    The model has `intercept_` and `coef_`, or is an array with the intercept first.
    """
    fitted = np.append(model.intercept_, model.coef_) if hasattr(model, "coef_") else np.asarray(model)
    error = fitted - draw.beta
    require(np.isfinite(error).all(), "The fitted coefficients are not finite.")
    return float(np.mean((error[0] + draw.X[~draw.bad] @ error[1:]) ** 2))


def broken(model: Any, draw: RegressionDraw) -> float:
    """1 if the fitted plane is further from the true one than the noise is."""
    return float(squared_error(model, draw) > 1)


def rows_flagged(model: Any, draw: RegressionDraw, bad: bool) -> float:
    """The share of the bad rows, or of the good ones, that are in `outliers_`."""
    flags = np.asarray(getattr(model, "outliers_", np.zeros(len(draw.y))))[draw.bad == bad]
    return float(flags.mean()) if len(flags) else np.nan


REGRESSION_METRICS: dict[str, Metric] = {
    "mean_95": partial(mean_coverage, alpha=0.05),
    "mean_99": partial(mean_coverage, alpha=0.01),
    "joint_95": partial(joint_coverage, alpha=0.05),
    "joint_99": partial(joint_coverage, alpha=0.01),
    "squared_error": squared_error,
    "broken": broken,
    "bad_flagged": partial(rows_flagged, bad=True),
    "good_flagged": partial(rows_flagged, bad=False),
}
