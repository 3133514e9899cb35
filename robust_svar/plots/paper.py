"""Figures 1 to 4 of Kim and Baek (2022), drawn from this package's simulations and fits."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np

from robust_svar.plots.studies import plot_study_boxes
from robust_svar.studies import RowOutliers, Study, VARScenario
from robust_svar.studies.papers.sparse_var import (
    SIZES,
    TRAINING_HOURS,
    building_scenario,
    contaminated,
    paper_estimators,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure_1(seed: int = 0) -> Figure:
    """Two simulated series with outliers of size 3, 5 and 10."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(3, 2, figsize=(10, 6), sharex=True, sharey=True, layout="constrained")
    for row, size in zip(axes, SIZES, strict=True):
        draw = VARScenario(damage=RowOutliers(size, 0.01)).draw(seed)
        for series, ax in enumerate(row):
            struck = np.flatnonzero(draw.errors[:, series])
            ax.plot(draw.series[:, series], c="0.2", lw=0.7)
            ax.plot(struck, draw.series[struck, series], "o", c="C3", mfc="none")
            ax.set_title(f"Series {series + 1}, outliers of size {size}", fontsize=10)
    figure.suptitle("Figure 1: the paper's design, with outliers (circled) in 1% of the rows")
    return figure


def figure_2() -> Study:
    """Box plots of the misspecification error, by size and rate of outliers."""
    sparse = {name: estimator for name, estimator in paper_estimators().items() if name != "OLS"}
    return Study(contaminated(), sparse, ["me"], replications=500, title="Figure 2: misspecification error")


def figure_3(data: str | os.PathLike[str]) -> Figure:
    """The electricity use of six buildings."""
    import matplotlib.dates as dates
    import matplotlib.pyplot as plt

    use = building_scenario(data).series
    figure, axes = plt.subplots(3, 2, figsize=(11, 6), sharex=True, layout="constrained")
    for ax, building in zip(axes.flat, use, strict=True):
        ax.plot(use.index, use[building], c="0.2", lw=0.7)
        ax.axvspan(use.index[TRAINING_HOURS], use.index[-1], color="C0", alpha=0.12)
        ax.set_title(f"Building {building}", fontsize=10)
        ax.xaxis.set_major_locator(dates.WeekdayLocator(dates.MO))
        ax.xaxis.set_major_formatter(dates.DateFormatter("%d %b"))
    figure.supylabel("kWh")
    figure.suptitle("Figure 3: hourly electricity use in 2020. The shaded week is the test")
    return figure


def figure_4(data: str | os.PathLike[str]) -> Figure:
    """Each estimator's VAR(2) coefficients for six buildings."""
    import matplotlib.pyplot as plt

    scenario = building_scenario(data)
    use, calendar = scenario.series.iloc[:TRAINING_HOURS], scenario.exog.iloc[:TRAINING_HOURS]
    spread = use.std().to_numpy()
    fits = {name: estimator.fit(use, exog=calendar) for name, estimator in paper_estimators(lags=2).items()}
    coef = {name: fit.coef_ * spread / spread[:, None] for name, fit in fits.items()}
    limit = max(np.abs(each).max() for each in coef.values())
    colours = plt.get_cmap("RdBu_r").with_extremes(bad="0.75")
    figure, axes = plt.subplots(2, 5, figsize=(12, 5.2), sharex=True, sharey=True, layout="constrained")
    for column, (name, matrices) in zip(axes.T, coef.items(), strict=True):
        for lag, (ax, matrix) in enumerate(zip(column, matrices, strict=True), start=1):
            image = ax.imshow(np.ma.masked_equal(matrix, 0), cmap=colours, vmin=-limit, vmax=limit)
            ax.set_title(f"{name}, lag {lag}: {np.count_nonzero(matrix)} kept", fontsize=10)
            ax.set_xticks(range(len(matrix)), use.columns)
            ax.set_yticks(range(len(matrix)), use.columns)
    figure.colorbar(image, ax=axes, shrink=0.8, label="coefficient, between standardised series")
    figure.supxlabel("lagged building")
    figure.supylabel("equation")
    figure.suptitle("Figure 4: estimated coefficients. Grey cells are exactly zero")
    return figure


# Each draws its figure, or returns the Study whose results `PLOTS` turns into it.
FIGURES = {"figure-1": figure_1, "figure-2": figure_2, "figure-3": figure_3, "figure-4": figure_4}
PLOTS = {"figure-2": plot_study_boxes}
