"""Plots of a VAR's series over time: what cleaning did, and the forecast."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints, Mask
from robust_svar.cleaning.results import KINDS
from robust_svar.errors import require
from robust_svar.plots.canvas import name_ticks, panels, shared_legend, short_name, strands, time_axis
from robust_svar.series import as_panel, positions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from robust_svar.var import SparseVAR

MOST_PANELS = 12
_MOST_VECTOR_ROWS = 10_000  # past which an SVG of the marks would run to megabytes
_COLOURS = {"error": "#d1342f", "spike": "#7b4fb3", "shock": "#e69500", "shift": "#1f6fb4", "gap": "#1b9e77"}


def plot_series(model: SparseVAR, series: Any = None) -> Figure:
    """Each series with its errors, their repairs, its kept spikes and shocks, its shifts and its filled gaps.

    `series` is a name or a list. By default all are drawn, or the 12 with the most repairs, then other flags;
    `plot_flags` shows every series at once.
    """
    marks = _marks(model)
    errors, gaps, kept = marks["error"], marks["gap"], marks["spike"] | marks["shock"] | marks["shift"]
    chosen = _chosen(model, series, len(errors) * (errors | gaps).sum(axis=0) + kept.sum(axis=0))
    cleaned, is_few = np.asarray(model.cleaned_), len(chosen) <= 4
    figure, axes = panels(len(chosen), 1 if is_few else 2, 9.5 if is_few else 4.75, 1.55)
    for ax, at in zip(axes, chosen, strict=True):
        times, values = time_axis(ax, model.data_.labels), cleaned[:, at]
        ax.plot(times, np.where(gaps[:, at], np.nan, values), c="0.3", lw=0.7, label="cleaned series")
        if gaps[:, at].any():
            joined = np.convolve(gaps[:, at], [1, 1, 1], "same") > 0
            ax.plot(times, np.where(joined, values, np.nan), c=_COLOURS["gap"], lw=1.5, label="gap, filled")
        for kind, marker in (("spike", "o"), ("shock", "D")):
            if (rows := marks[kind][:, at]).any():
                is_kept = np.array_equal(values[rows], model.data_.values[rows, at])
                label = f"{kind}, {'kept' if is_kept else 'rewritten'}"
                ax.plot(times[rows], values[rows], marker, c=_COLOURS[kind], ms=3.5, label=label)
        for row in np.flatnonzero(marks["shift"][:, at]):
            ax.axvline(times[row], c=_COLOURS["shift"], lw=1, ls="--", label="shift")
        if errors[:, at].any():
            _draw_errors(
                ax, times[errors[:, at]], model.data_.values[errors[:, at], at], values, errors[:, at]
            )
        ax.set_title(short_name(model.columns_[at]), loc="left", size=9)
        for line in ax.lines:
            line.set_rasterized(len(values) > _MOST_VECTOR_ROWS)
    shared_legend(figure, axes)
    return figure


def _draw_errors(ax: Any, times: Any, recorded: Floats, cleaned: Floats, errors: Mask) -> None:
    """A wild value would flatten the series, so it is drawn at the edge, as an arrowhead."""
    reach = np.ptp(cleaned)
    shown = np.clip(recorded, cleaned.min() - reach, cleaned.max() + reach)
    heights = strands(np.column_stack([cleaned[errors], shown]))
    ax.plot(times.repeat(3), heights, c=_COLOURS["error"], lw=0.6, alpha=0.5)
    kinds = [
        ("x", shown == recorded, "error"),
        ("^", shown < recorded, "off scale"),
        ("v", shown > recorded, None),
    ]
    for marker, own, label in kinds:
        if own.any():
            ax.plot(times[own], shown[own], marker, c=_COLOURS["error"], ms=5, label=label)
    ax.plot(times, cleaned[errors], "o", c="C0", ms=3, label="its repair")


def plot_flags(model: SparseVAR) -> Figure:
    """Every flag and gap, with one line of the map for each series."""
    marks, k = _marks(model), len(model.columns_)
    figure, (ax,) = panels(1, 1, 9.5, min(0.6 + 0.115 * k, 8))
    times = time_axis(ax, model.data_.labels)
    for label, cells in marks.items():
        rows, columns = np.nonzero(cells)
        ax.plot(
            times[rows],
            columns,
            "|",
            c=_COLOURS[label],
            ms=6,
            label=f"{label} ({len(rows):,})",
            rasterized=len(rows) > 2000,
        )
    ax.lines[0].set(zorder=3, markeredgewidth=2)  # errors are rarer than shocks, and matter more
    ax.set(xlim=(times[0], times[-1]), ylim=(k - 0.5, -0.5))
    name_ticks(ax.yaxis, model.columns_)
    shared_legend(figure, [ax])
    return figure


def plot_forecast(
    model: SparseVAR,
    steps: int = 12,
    series: Any = None,
    *,
    levels: Sequence[float] = (0.5, 0.8, 0.95),
    actual: Any = None,
    **options: Any,
) -> Figure:
    """Fan charts of the named series, or of the first 12.

    `actual` holds the rows that followed, if they are known. `options` go to `forecast_interval`.
    """
    require(
        len(levels) and all(0 < level < 1 for level in levels),
        f"levels must lie between 0 and 1, not {levels!r}.",
    )
    ordered = sorted(set(levels))
    origin, intervals = model._fan(steps, [1 - level for level in ordered], **options)
    bands = dict(zip(ordered, np.array(intervals), strict=True))
    past = np.asarray(model.cleaned_) if options.get("history") is None else origin.history.values
    past, chosen = (
        past[-min(max(4 * steps, 24), len(origin.history.values)) :],
        _chosen(model, series, np.zeros(len(model.columns_))),
    )
    index = origin.history.index[-len(past) :].append(origin.index)
    truth = None if actual is None else as_panel(actual, name="actual", columns=model.columns_).values[:steps]
    figure, axes = panels(len(chosen), 3, max(3.2, 7 / len(chosen)), 2.0)
    for ax, at in zip(axes, chosen, strict=True):
        times = time_axis(ax, index)
        ahead = times[len(past) :]
        ax.plot(times[: len(past)], past[:, at], c="0.3", lw=0.9, label="history")
        ax.plot(ahead, bands[levels[0]][0, :, at], ".-" if steps < 3 else "-", c="C0", label="forecast")
        for rank, (level, band) in reversed(list(enumerate(bands.items()))):
            shade = 1 - (1 - np.array([0.12, 0.47, 0.71])) * 0.5 * (1 - rank / len(bands))
            ax.fill_between(
                ahead, *band[1:, :, at], color=shade, lw=6 * (steps == 1), label=f"{100 * level:g}%"
            )
        if truth is not None:
            ax.plot(ahead[: len(truth)], truth[:, at], ".", c="k", ms=3, label="actual")
        ax.set_title(short_name(model.columns_[at]), loc="left", size=9)
    shared_legend(figure, axes)
    return figure


def _marks(model: SparseVAR) -> dict[str, Mask]:
    """The cells of each kind of flag, and the missing ones."""
    model._require_fitted()
    gaps, repair = np.isnan(model.data_.values), model.repair_
    flagged = {
        kind: np.zeros_like(gaps) if repair is None else repair.flags.mask(kind, gaps.shape) for kind in KINDS
    }
    return flagged | {"gap": gaps}


def _chosen(model: SparseVAR, series: Any, interest: Any) -> Ints:
    if series is not None:
        return positions(series, model.columns_)
    return np.sort(np.argsort(-interest, kind="stable")[:MOST_PANELS])
