"""The plot of a `Comparison`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar.plots.canvas import name_ticks, panels, shared_legend, short_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from robust_svar.studies import Comparison

_BASELINES = {"naive": ("0.6", "v"), "seasonal naive": ("0.35", "s"), "autoregression": ("black", "D")}


def plot_comparison(result: Comparison) -> Figure:
    """The squared error over the baseline's, by step and by series, and the intervals' coverage by step."""
    from matplotlib.ticker import MaxNLocator

    base, by_step, by_series = result.backtests[result.baseline], result.by_step(), result.by_series()
    figure, (steps, series, *coverage) = panels(3 if base.alpha else 2, 3, 3.9, 3.4)
    for number, name in enumerate(result.backtests):
        colour, marker = _BASELINES.get(name, (f"C{number}", "o"))
        style = {"c": colour, "marker": marker, "ms": 3.5, "label": f" {short_name(name)}"}
        style["zorder"] = 2 if name in _BASELINES else 3
        for ax in coverage:
            ax.plot(by_step.loc[name, "coverage"], lw=1.2, **style)
        if name != result.baseline:
            steps.plot(by_step.loc[name, "relative_mse"], lw=1.2, **style)
            series.plot(by_series.loc[name, "relative_mse"], np.arange(len(base.columns)), ls="", **style)
    ratio = f"MSE over that of {short_name(result.baseline)}"
    steps.axhline(1, c="black", lw=0.8)
    steps.set(yscale="log", ylabel=ratio)
    if len(own := by_step["relative_mse"].drop(list(_BASELINES), level=0, errors="ignore").dropna()):
        # A hopeless baseline runs off the top, so that the estimators can be told apart.
        steps.set_ylim(top=min(steps.get_ylim()[1], 3 * max(own.max(), 1)))
    series.axvline(1, c="black", lw=0.8)
    series.set(xscale="log", xlabel=ratio, ylim=(len(base.columns) - 0.5, -0.5))
    series.grid(axis="y", c="0.93")
    name_ticks(series.yaxis, list(base.columns))
    _ratio_ticks(steps.yaxis)
    _ratio_ticks(series.xaxis)
    for ax in coverage:
        ax.axhline(level := 1 - (base.alpha or 0), c="black", lw=0.8, ls=":")
        ax.set_ylabel(f"coverage of {100 * level:g}% intervals")
    for ax in (steps, *coverage):
        ax.set_xlabel("steps ahead")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    shared_legend(figure, figure.axes)
    return figure


def _ratio_ticks(axis: Any) -> None:
    from matplotlib.ticker import LogLocator, NullLocator

    low, high = axis.get_view_interval()
    subs = (1,) if high > 300 * low else (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=subs))
    axis.set_major_formatter("{x:.3g}")
    axis.set_minor_locator(NullLocator())
