"""Plots of a VAR's coefficients: by lag, and along the path of lam."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar.errors import require
from robust_svar.plots.canvas import name_ticks, panels, strands

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from robust_svar.var import SparseVAR

_MOST_MAPS, _MOST_LINES = 12, 300
_LEAST_LABELLED = 0.02  # of the largest coefficient: a dense fit has many that are all but zero


def plot_coefficients(model: SparseVAR, lags: Any = None, standardised: bool = True) -> Figure:
    """A heat map for each lag: a row for each equation, a column for each source, and zeros in white.

    Standardised coefficients are comparable between series. By default the 12 largest lags are drawn at most.
    """
    import matplotlib as mpl

    model._require_fitted()
    scale, k = model.scaling_.scale, len(model.columns_)
    coef = model.coef_ * (scale / scale[:, None] if standardised else 1.0)
    largest = np.sort(np.argsort(-np.abs(coef).sum(axis=(1, 2)), kind="stable")[:_MOST_MAPS]) + 1
    lags = (largest if lags is None else np.ravel(lags)).tolist()
    require(
        lags and set(lags) <= set(range(1, len(coef) + 1)), f"lags must be from 1 to {len(coef)}, not {lags}."
    )
    across, side = (3, 3.1) if k <= 12 else (2, 4.6) if k <= 30 else (1, 7.5)
    figure, axes = panels(len(lags), across, side + 0.8 / min(across, len(lags)), side)
    # A root scale keeps small links visible beside own lags near one.
    limit = np.abs(coef).max() or 1.0
    ways = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
    norm, colours = mpl.colors.FuncNorm(ways, -limit, limit), mpl.colormaps["RdBu_r"].with_extremes(bad="w")
    for ax, lag in zip(axes, lags, strict=True):
        image = ax.imshow(
            np.ma.masked_equal(coef[lag - 1], 0), cmap=colours, norm=norm, interpolation="nearest"
        )
        name_ticks(ax.xaxis, model.columns_, rotation=90)
        name_ticks(ax.yaxis, model.columns_)
        ax.spines[:].set_visible(True)
        ax.set_title(f"lag {lag}", size=10)
        for row, column in np.argwhere((np.abs(coef[lag - 1]) > _LEAST_LABELLED * limit) & (k <= 8)):
            value = coef[lag - 1, row, column]
            colour = "w" if abs(value) > 0.3 * limit else "k"
            ax.text(column, row, f"{value:.2g}", ha="center", va="center", size=7, c=colour)
    figure.supxlabel("source", size=10)
    figure.supylabel("equation", size=10)
    label = "standardised coefficient" if standardised else "coefficient"
    figure.colorbar(image, ax=axes, label=label, shrink=min(3 / figure.get_figheight(), 0.9))
    return figure


def plot_path(model: SparseVAR) -> Figure:
    """The first stage's standardised coefficients as lam falls, beside the score that chose lam."""
    from robust_svar.drivers import lam_grid
    from robust_svar.solvers import solve_path

    model._require_fitted()
    require(model.lam_ > 0, "The model has no penalty, so it has no path. Fit it with a lam above zero.")
    selection, problem, lam = model.selection_, model.problem_, model.lam_
    grid = lam_grid(problem) if selection is None else selection.grid
    lams = np.union1d(grid[grid >= lam / 30], lam)[::-1]
    path = solve_path(problem, lams, tol=1e-4).coef[:, : problem.penalised].reshape(len(lams), -1)
    figure, axes = panels(1 if selection is None else 2, 2, 4.75, 3.0)
    kept, sizes = path[lams == lam][0] != 0, np.abs(path).max(axis=0)
    for own, colour, label in [(~kept & (sizes > 0), "0.7", "dropped"), (kept, "C0", "kept")]:
        drawn = np.argsort(-sizes * own)[: min(own.sum(), _MOST_LINES)]
        if own.any():
            label += f" (largest {len(drawn)})" if own.sum() > len(drawn) else ""
            lines = strands(np.tile(lams, (len(drawn), 1))), strands(path[:, drawn].T)
            axes[0].plot(*lines, c=colour, lw=0.9 if len(drawn) < 50 else 0.4, label=label)
    axes[0].set_ylabel("standardised coefficient")
    if selection is not None:
        excess = selection.score - selection.score.min()
        axes[1].plot(selection.lams, excess, "o-", ms=3, c="C0")
        if selection.rule == "1se":
            axes[1].axhline(
                selection.standard_error[np.argmin(excess)], c="0.5", ls=":", label="one standard error"
            )
        if excess.max() > 200:
            axes[1].set_yscale("symlog", linthresh=10)
        names = {"bic": "BIC", "marginal likelihood": "-2 log evidence"}
        axes[1].set_ylabel(f"{names.get(selection.rule, 'cross-validation score')} above its least")
    for ax in axes:
        ax.axvline(lam, c="C3", ls="--", lw=1, label=f"lam = {lam:.3g}")
        ax.set(xscale="log", xlabel="lam")
        ax.tick_params(axis="x", which="minor", labelbottom=np.ptp(np.log10(ax.get_xlim())) < 0.8)
        ax.invert_xaxis()
        ax.legend(frameon=False, fontsize=8)
    return figure
