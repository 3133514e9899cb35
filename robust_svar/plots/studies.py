"""Plots of a study's results and of a backtest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar.errors import require, require_choice
from robust_svar.studies.tables import show_label, varying

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from robust_svar.studies import Backtest, Results


def plot_study(results: Results, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Each estimator's mean in each scenario, with 95% Monte Carlo intervals, and published values."""
    metric = metric or results.metrics[0]
    summary = results.summary(metric)
    ax, places = _frame(results, summary, metric, ax)
    for number, (name, own) in enumerate(summary.groupby("estimator", sort=False)):
        label, colour = _legend_entry(results, name), f"C{number}"
        ax.errorbar(own["mean"], places[number], xerr=1.96 * own["se"], fmt="o", ms=4, c=colour, label=label)
        if "published" in own:
            ax.plot(own["published"], places[number], "x", ms=5, c=colour)
    if "published" in summary:
        ax.plot([], [], "kx", ms=5, label=" published")
    return _with_legend(ax)


def plot_study_boxes(results: Results, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Box plots over the replications, for each estimator in each scenario. Diamonds are the means."""
    metric = metric or results.metrics[0]
    require_choice(metric, "metric", tuple(results.metrics))
    ax, places = _frame(results, results.records, metric, ax)
    for number, (name, own) in enumerate(results.records.groupby("estimator", sort=False)):
        colour = f"C{number}"
        ax.boxplot(
            [scores.dropna() for _, scores in own.groupby(results.labels, sort=False, dropna=False)[metric]],
            positions=places[number],
            widths=0.6 / len(places),
            orientation="horizontal",
            manage_ticks=False,
            patch_artist=True,
            showmeans=True,
            boxprops={"facecolor": colour, "edgecolor": colour, "alpha": 0.6},
            medianprops={"color": "black"},
            meanprops={"marker": "D", "ms": 3, "mfc": colour, "mec": "black", "mew": 0.5},
            flierprops={"marker": ".", "ms": 3, "mec": colour},
            label=_legend_entry(results, name),
        )
    return _with_legend(ax)


def plot_backtest(result: Backtest, series: Any = None, step: int = 1, ax: Axes | None = None) -> Axes:
    """One series (the first by default) over the test rows, and its forecasts from `step` rows before."""
    import matplotlib.pyplot as plt
    import pandas as pd

    series = result.columns[0] if series is None else series
    require(series in result.columns, f"There is no series {series!r}. Use one of {list(result.columns)}.")
    ax = ax or plt.subplots(figsize=(9, 3), layout="constrained")[1]
    times = result.origins.to_timestamp() if isinstance(result.origins, pd.PeriodIndex) else result.origins
    ax.plot(times, result.actual[:, 0, result.columns.get_loc(series)], c="black", lw=1, label="actual")
    ax.plot(times[step - 1 :], result.forecasts(step)[series], c="C1", lw=1, label=f"{step} ahead")
    ax.set_ylabel(str(series), parse_math=False)
    return _with_legend(ax)


def _frame(results: Results, rows: pd.DataFrame, metric: str, ax: Axes | None) -> tuple[Axes, np.ndarray]:
    """Axes with a band for each scenario, and each estimator's height in each band."""
    import matplotlib.pyplot as plt

    scenarios = rows[results.labels].drop_duplicates().to_dict("records")
    shown = varying(rows, results.labels)
    names = [
        ", ".join(f"{key} {show_label(each[key])}" for key in shown if show_label(each[key]))
        for each in scenarios
    ]
    estimators = rows["estimator"].nunique()
    height = min(1.5 + len(names) * (0.1 + 0.11 * estimators), 30)
    ax = ax or plt.subplots(figsize=(9, height), layout="constrained")[1]
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    for band in range(1, len(names), 2):
        ax.axhspan(band - 0.5, band + 0.5, color="0.95", zorder=0)
    ax.set_xlabel(metric, parse_math=False)
    ax.set_title(results.title.replace(". ", ".\n"), parse_math=False)
    offsets = 0.8 * ((np.arange(estimators) + 0.5) / estimators - 0.5)
    return ax, np.add.outer(offsets, np.arange(len(names)))


def _legend_entry(results: Results, name: Any) -> str:
    failed = (results.failures["estimator"] == name).sum()
    return f" {name}" + (f" ({failed} failed)" if failed else "")  # a leading underscore would hide the entry


def _with_legend(ax: Axes) -> Axes:
    for text in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
        text.set_parse_math(False)
    return ax
