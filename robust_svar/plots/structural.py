"""Plots of structural shocks and long-run relations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require
from robust_svar.plots.canvas import panels, shared_legend, short_name, time_axis
from robust_svar.series import positions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from robust_svar.structural import HistoricalDecomposition, StructuralShocks
    from robust_svar.var.analysis import ErrorCorrection, VarianceDecomposition

_MOST_PANELS, _MOST_COLOURS = 12, 9
_COLOURS = [f"C{at}" for at in (0, 1, 2, 3, 4, 5, 6, 8, 9)]  # without the grey, which stands for the rest
_REST = "0.75"


def plot_fevd(result: VarianceDecomposition, series: Any = None) -> Figure:
    """Each shock's share of the forecast error variance by step, stacked, for the named series or the first 12."""
    chosen = _chosen(series, result.columns)
    shown = _largest(result.values[:, chosen].sum(axis=(0, 1)))
    figure, axes = panels(len(chosen), 3, max(3.0, 6 / len(chosen)), 1.9, sharey=True)
    for ax, at in zip(axes, chosen, strict=True):
        shares, bottom = 100 * result.values[:, at, shown], np.zeros(len(result.steps))
        for share, name, colour in zip(shares.T, result.impulses[shown], _COLOURS, strict=False):
            ax.bar(result.steps, share, 1.0, bottom, color=colour, lw=0, label=short_name(name))
            bottom = bottom + share
        if bottom.min() < 100 - 1e-6:
            ax.bar(result.steps, 100 - bottom, 1.0, bottom, color=_REST, lw=0, label="other shocks")
        ax.set(xlim=(0.5, result.steps[-1] + 0.5), ylim=(0, 100))
        ax.locator_params(axis="x", integer=True, nbins=5)
        ax.set_title(short_name(result.columns[at]), loc="left", size=9)
    figure.supylabel("share of variance (%)", size=10)
    figure.supxlabel("steps", size=10)
    shared_legend(figure, axes)
    return figure


def plot_history(result: HistoricalDecomposition, series: Any = None) -> Figure:
    """Each series' distance from its baseline, and the shocks' parts of it, stacked above and below zero."""
    chosen = _chosen(series, result.columns)
    moves, names = result.values[:, chosen, :-1], result.parts[:-1]
    sizes = np.abs(moves).sum(axis=0)
    shown = _largest((sizes / (sizes.sum(axis=1, keepdims=True) + 1e-300)).sum(axis=0))
    figure, axes = _over_time(len(chosen))
    for ax, at, parts in zip(axes, chosen, moves.swapaxes(0, 1), strict=True):
        times, total = time_axis(ax, result.index), parts.sum(axis=1)
        layers = [
            (parts[:, part], short_name(names[part]), _REST if names[part] == "other shocks" else colour)
            for part, colour in zip(shown, _COLOURS, strict=False)
        ]
        if len(shown) < len(names):
            layers.append((total - parts[:, shown].sum(axis=1), "the rest", "0.55"))
        for side, is_named in ((np.maximum, True), (np.minimum, False)):
            edge = np.zeros(len(total))
            for values, name, colour in layers:
                label, further = name if is_named else None, edge + side(values, 0)
                ax.fill_between(times, edge, further, step="mid", color=colour, lw=0, label=label)
                edge = further
        ax.plot(times, total, c="k", lw=0.7, label="data less baseline")
        ax.set_title(short_name(result.columns[at]), loc="left", size=9)
    shared_legend(figure, axes)
    return figure


def plot_shocks(shocks: StructuralShocks, names: Any = None) -> Figure:
    """The named shocks over time, or the first 12."""
    return _lines(shocks.series, names, "shock")


def plot_relations(result: ErrorCorrection) -> Figure:
    """Each long-run relation's distance from its mean. A true relation keeps returning to zero."""
    require(result.rank, "There is no long-run relation to draw: the rank is 0.")
    return _lines(result.gaps, None, "relation")


def _lines(table: pd.DataFrame, names: Any, what: str) -> Figure:
    chosen = _chosen(names, table.columns)
    figure, axes = _over_time(len(chosen))
    for ax, at in zip(axes, chosen, strict=True):
        ax.axhline(0, c="0.6", lw=0.6)
        ax.plot(time_axis(ax, table.index), table.iloc[:, at].to_numpy(), lw=0.8)
        ax.set_title(f"{short_name(table.columns[at])} {what}", loc="left", size=9)
    return figure


def _over_time(count: int) -> tuple[Any, list[Any]]:
    return panels(count, 1, 9.5, 1.8) if count <= 4 else panels(count, 2, 4.75, 1.55)


def _chosen(names: Any, among: pd.Index) -> Ints:
    return np.arange(min(len(among), _MOST_PANELS)) if names is None else positions(names, among)


def _largest(sizes: Floats) -> Ints:
    """As many as there are colours, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COLOURS])
