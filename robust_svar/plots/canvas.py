"""What the plots of a VAR share: grids of panels, and names that stay text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats

_LONGEST_NAME, _MOST_TICKS = 22, 64


def short_name(label: Any) -> str:
    """A label that fits beside an axis, and that matplotlib does not read as a formula."""
    text, half = str(label), _LONGEST_NAME // 2
    return (text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}").replace("$", r"\$")


def panels(count: int, columns: int, width: float, height: float, **options: Any) -> tuple[Any, list[Any]]:
    """A figure with `count` axes of this size, filled row by row."""
    import matplotlib.pyplot as plt

    columns = min(columns, count)
    rows = -(-count // columns)
    figure = plt.figure(figsize=(columns * width + 0.5, rows * height + 0.7), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for spare in grid[count:]:
        spare.remove()
    for ax in grid[:count]:
        ax.tick_params(labelsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, list(grid[:count])


def name_ticks(axis: Any, names: Sequence[Any], **style: Any) -> None:
    """One tick a name, or every few names where they would not be legible."""
    every = -(-len(names) // _MOST_TICKS)
    size = 8 if len(names) <= 30 else 6.5
    axis.set_ticks(
        np.arange(len(names))[::every], [short_name(name) for name in names[::every]], size=size, **style
    )


def time_axis(ax: Any, index: Any) -> Any:
    """The index as matplotlib can draw it, with the axis set up for it."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    times = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if times.dtype.kind == "M":
        locator = AutoDateLocator(times.tz, minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, times.tz, show_offset=False))
    return times if times.dtype.kind in "Miuf" else np.arange(len(times))


def strands(rows: Floats) -> Floats:
    """The rows in one line, with a NaN after each: matplotlib draws that far more quickly than many lines."""
    return np.column_stack([rows, np.full(len(rows), np.nan)]).ravel()


def shared_legend(figure: Any, axes: Sequence[Any]) -> None:
    """Each label once, above all the panels."""
    found = {
        label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        found.values(), found.keys(), loc="outside upper center", ncols=6, frameon=False, fontsize=9
    )
