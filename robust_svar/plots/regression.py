"""Plots of a robust regression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar.errors import require
from robust_svar.series import show_time

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from robust_svar.regression import RobustRegression

_GUIDE = 2.5  # deviations
_MOST_LABELS = 15
_BESIDE: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
_LINEAR_UP_TO = 25  # deviations or distance; wilder rows would squash the bulk into a line


def plot_outlier_map(fit: RobustRegression, ax: Axes | None = None) -> Axes:
    """Standardised residual against robust distance in X.

    Right of the vertical line are leverage points: good ones between the horizontal lines, bad ones outside.
    """
    ax, rows = _axes(ax), fit.diagnostics()
    distance, residual = rows["distance"].to_numpy(), rows["standardised"].to_numpy()
    if np.abs(residual).max() > _LINEAR_UP_TO:
        ax.set_yscale("symlog", linthresh=_GUIDE)
    if distance.max() > 4 * _LINEAR_UP_TO:
        ax.set_xscale("symlog", linthresh=1)
    marked = fit.outliers_ | fit.suspects_
    groups = [(~marked, "kept", "C0"), (fit.suspects_, "suspect", "C1"), (fit.outliers_, "outlier", "C3")]
    crowded = len(rows) > 2000
    for chosen, label, colour in groups:
        if chosen.any():
            size = 1.5 if crowded else 4
            ax.plot(
                distance[chosen], residual[chosen], "o", ms=size, c=colour, label=label, rasterized=crowded
            )
    for level in (-_GUIDE, _GUIDE):
        ax.axhline(level, c="grey", ls="--", lw=0.8)
    if np.isfinite(rows.attrs["distance_limit"]):
        ax.axvline(rows.attrs["distance_limit"], c="grey", ls="--", lw=0.8)
    ax.set(xlabel="robust distance of the predictors", ylabel="residual / noise deviation")
    ax.set_xlim(left=0)
    worst = sorted(np.flatnonzero(marked), key=lambda row: -abs(residual[row]))[:_MOST_LABELS]
    _label(ax, [(distance[row], residual[row]) for row in worst], fit.row_labels_[worst])
    ax.legend(**_BESIDE)
    return ax


def _label(ax: Axes, places: list[tuple[float, float]], labels: Any) -> None:
    """Write each label beside its point, unless it would cover an earlier one."""
    ax.autoscale_view()
    taken: list[Any] = []
    for place, label in zip(places, map(show_time, labels), strict=True):
        text = ax.annotate(label, place, (4, 2), textcoords="offset points", fontsize=8, parse_math=False)
        box = text.get_window_extent()
        if box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def plot_confidence_ellipse(
    fit: RobustRegression,
    coefficients: Sequence[Any] | None = None,
    alpha: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """The joint region of two coefficients, beside the box of their separate intervals.

    By default they are the first two slopes, or the intercept and the only slope.
    """
    if coefficients is None:
        coefficients = (1, 2) if len(fit.names_) > 2 else (0, 1)
    region = fit.joint_region(alpha, coefficients)
    require(len(region.names) == 2, f"An ellipse needs two coefficients, not {', '.join(region.names)}.")
    across, up = np.asarray(fit.conf_int(alpha))[[fit.names_.index(name) for name in region.names]]
    ax, level = _axes(ax), f"{100 * (1 - alpha):g}%"
    ax.fill(*region.outline().T, color="C0", alpha=0.3, label=f"{level} joint region")
    ax.plot(across[[0, 1, 1, 0, 0]], up[[0, 0, 1, 1, 0]], "--", c="grey", lw=0.8, label=f"{level} intervals")
    ax.plot(*region.centre, "o", c="C0", label="estimate")
    ax.set_xlabel(region.names[0], parse_math=False)
    ax.set_ylabel(region.names[1], parse_math=False)
    ax.legend(**_BESIDE)
    return ax


def _axes(ax: Axes | None) -> Axes:
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1] if ax is None else ax
