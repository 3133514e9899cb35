"""Plots of how series move each other: impulse responses, the Granger network and connectedness."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.errors import require_count
from robust_svar.plots.canvas import name_ticks, panels, short_name, time_axis
from robust_svar.series import positions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from robust_svar.var import SparseVAR
    from robust_svar.var.analysis import Connectedness, ImpulseResponses, RollingConnectedness

_MOST_SIDE = 6
_UP, _DOWN = "#b2182b", "#2166ac"


def plot_irf(result: ImpulseResponses, impulse: Any = None, response: Any = None) -> Figure:
    """A panel for each response (rows) to each impulse (columns), with any bands.

    Each argument is a name or a list. Past 6 series the default is the impulses that move the others most, and
    the series that they move most: 12 of those for one or two impulses.
    """
    from robust_svar.var.analysis.impulses import summed_series

    effect = np.sum(result.values**2, axis=0)
    effect /= effect.sum(axis=1, keepdims=True) + 1e-300
    effect[np.equal.outer(result.columns.to_numpy(object), result.impulses.to_numpy(object))] = 0.0
    impulses = _strongest(impulse, result.impulses, effect.sum(axis=0), _MOST_SIDE)
    most = _MOST_SIDE * (2 if len(impulses) <= 2 else 1)
    responses = _strongest(response, result.columns, effect[:, impulses].sum(axis=1), most)
    across, summed = len(impulses), summed_series(result.cumulative, result.columns)
    size = max(1.6, 3.6 / across)
    figure, axes = panels(len(responses) * across, across, size, 1.25, sharex=True, sharey="row")
    for at, ax in enumerate(axes):
        i, j = responses[at // across], impulses[at % across]
        ax.axhline(0, c="0.6", lw=0.6)
        if result.lower is not None and result.upper is not None:
            _draw_band(ax, result.steps, result.lower[:, i, j], result.upper[:, i, j])
        ax.plot(result.steps, result.values[:, i, j], c="C0", lw=1.3)
        ax.locator_params(axis="x", integer=True, nbins=4)
        ax.locator_params(axis="y", nbins=3)
        ax.set_title(short_name(result.impulses[j]) if at < across else "", size=8)
        ax.set_ylabel(
            "" if at % across else short_name(result.columns[i]) + "\n(cumulative)" * int(summed[i]), size=8
        )
    is_own = result.kind in ("plain", "orthogonal", "generalised")
    figure.suptitle(f"{result.kind} {'impulse to' if is_own else 'shock'}", size=10)
    figure.supylabel("response of", size=10)
    figure.supxlabel("steps", size=10)
    return figure


def _draw_band(ax: Any, steps: pd.Index, lower: Floats, upper: Floats) -> None:
    """An infinite band fills the panel's height."""
    style, finite = {"color": "C0", "alpha": 0.2, "lw": 0}, np.isfinite(upper - lower)
    ax.fill_between(steps, lower, upper, where=finite, **style)
    if not finite.all():
        ax.fill_between(steps, 0, 1, where=~finite, transform=ax.get_xaxis_transform(), **style)


def _strongest(names: Any, columns: pd.Index, strength: Floats, most: int) -> Ints:
    return np.sort(np.argsort(-strength)[:most]) if names is None else positions(names, columns)


def plot_network(model: SparseVAR, edges: pd.DataFrame | None = None, most: int = 80) -> Figure:
    """The `most` strongest Granger links, as arrows from source to target, with linked series side by side.

    `edges` is a table from `granger_network`, which is called if it is left out. A node grows with the
    links that leave it.
    """
    from matplotlib.patches import FancyArrowPatch

    require_count(most, "most")
    edges = model.granger_network() if edges is None else edges
    drawn = edges.sort_values("strength", key=abs, ascending=False).head(most)
    linked = [*drawn["source"], *drawn["target"]]
    names = list(dict.fromkeys([*(model.columns_ if len(model.columns_) <= 80 else ()), *linked]))
    ends = np.array([names.index(name) for name in linked], dtype=int).reshape(2, -1)
    angles, side = _around_a_circle(len(names), ends), 4.2 if len(names) <= 12 else 7.5
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    figure, (ax,) = panels(1, 1, side + 1, side)
    sizes = drawn["strength"].abs() / (drawn["strength"].abs().max() or 1.0)
    for (source, target), strength, size in zip(ends.T, drawn["strength"], sizes, strict=True):
        (a, b), (c, d) = places[source], places[target]
        turn = a * d - b * c  # bend toward the centre, and a return link by another amount
        bend = f"arc3,rad={-0.35 * np.sign(turn) * (1 + a * c + b * d) / 2 + 0.1:.3f}"
        colour = _UP if strength > 0 else _DOWN if strength < 0 else "0.5"
        style: dict[str, Any] = {
            "color": colour,
            "lw": 0.5 + 2.5 * size,
            "alpha": 0.7,
            "shrinkA": 5,
            "shrinkB": 6,
        }
        ax.add_patch(
            FancyArrowPatch(
                (a, b), (c, d), arrowstyle="-|>", mutation_scale=11, connectionstyle=bend, **style
            )
        )
    ax.scatter(*places.T, s=18 + 22 * np.bincount(ends[0], minlength=len(names)) ** 0.7, c="0.2", zorder=3)
    for name, angle, (x, y) in zip(names, angles, 1.08 * places, strict=True):
        tilt = (np.degrees(angle) + 180 * (x < 0)) * (len(names) > 12)
        align = "left" if x >= 0 else "right"
        ax.text(x, y, short_name(name), rotation=tilt, rotation_mode="anchor", ha=align, va="center", size=8)
    shown = f"The {most} strongest of {len(edges):,} links" if len(edges) > most else f"{len(edges)} link(s)"
    figure.suptitle(f"{shown}: red raises the target, blue lowers it", size=10)
    ax.set(xlim=(-1.35, 1.35), ylim=(-1.3, 1.3), aspect="equal")
    ax.set_axis_off()
    return figure


def _around_a_circle(count: int, ends: Ints) -> Floats:
    """Each node's angle, in an order that keeps most links short."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order = np.arange(count)
    if count > 12:
        order = reverse_cuthill_mckee(csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count)))
    return 2 * np.pi * np.argsort(order) / max(count, 1)


def plot_connectedness(result: Connectedness | RollingConnectedness) -> Figure:
    """A table as a heat map, without each series' own share; or rolling windows' total over time."""
    from robust_svar.var.analysis import RollingConnectedness

    if isinstance(result, RollingConnectedness):
        figure, (ax,) = panels(1, 1, 9.5, 2.4)
        ax.plot(time_axis(ax, result.index), result.total, lw=1)
        ax.set(ylabel="total connectedness (%)", xlabel="end of the window")
        return figure
    k = len(result.table)
    side = 3.4 if k <= 12 else 7.5
    figure, (ax,) = panels(1, 1, side + 1, side)
    shares = np.ma.masked_array(result.table, np.eye(k, dtype=bool))
    figure.colorbar(
        ax.imshow(shares, cmap="YlOrBr", vmin=0), ax=ax, label="share of variance (%)", shrink=0.7
    )
    name_ticks(ax.xaxis, result.table.columns, rotation=90)
    name_ticks(ax.yaxis, result.table.index)
    ax.set(xlabel="from", ylabel="to")
    ax.set_title(f"Total connectedness {result.total:.1f}%", size=10)
    return figure
