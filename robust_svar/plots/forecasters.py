"""Plots of a long-horizon forecaster: its forecast, and the weights that it has learned."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from robust_svar.errors import require

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from robust_svar.forecasters import Forecaster


def plot_horizon(
    model: Forecaster,
    history: Any = None,
    *,
    series: Any = None,
    actual: Any = None,
    exog: Any = None,
    alpha: float | None = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """One series (the first by default): its input window, the forecast and the interval.

    `history` and `exog` are as in `forecast`. `actual` holds the rows that followed, if they are known.
    With `alpha=None` no interval is drawn.
    """
    import matplotlib.pyplot as plt

    from robust_svar.series import as_panel

    origin = model.origin(history, None, exog)
    channel = _position(model, series)
    past, ahead = _times(origin.past[-model.lookback :]), _times(origin.ahead)
    ax = ax or plt.subplots(figsize=(9, 3.2), layout="constrained")[1]
    ax.plot(past, origin.recent[-model.lookback :, channel], c="0.2", lw=1, label="history")
    if actual is not None:
        truth = as_panel(actual, name="actual", columns=model.columns_).values[: len(ahead), channel]
        ax.plot(ahead[: len(truth)], truth, c="0.55", lw=1, label="actual")
    ax.plot(ahead, np.asarray(model.forecast_from(history, exog=exog))[:, channel], c="C0", label="forecast")
    if alpha is not None:
        band = model.forecast_interval(alpha=alpha, exog=exog, history=history)
        lower, upper = np.asarray(band.lower)[:, channel], np.asarray(band.upper)[:, channel]
        ax.fill_between(
            ahead, lower, upper, color="C0", alpha=0.2, lw=0, label=f"{100 * (1 - alpha):g}% interval"
        )
    if ahead.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator(), tz=ahead.tz))
    ax.set_ylabel(str(model.columns_[channel]), parse_math=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def plot_weights(model: Forecaster, series: Any = None, ax: Axes | None = None) -> Axes:
    """The weight of each input in each step of the forecast. A season shows as diagonal stripes.

    `series` picks the channel, where each has its own weights.
    """
    import matplotlib.pyplot as plt

    model._require_fitted()
    weights, title = model.weights_, type(model).__name__
    channel = _position(model, series)
    if weights.ndim == 3:
        weights, title = weights[channel], f"{title}, series {model.columns_[channel]}"
    # The last value's weight is often near 1, and would wash out the rest.
    limit = np.quantile(np.abs(weights), 0.99) or 1.0
    lookback, horizon = weights.shape
    ax = ax or plt.subplots(figsize=(9, 3.6), layout="constrained")[1]
    extent = (lookback + 0.5, 0.5, horizon + 0.5, 0.5)
    image = ax.imshow(weights.T, cmap="RdBu_r", vmin=-limit, vmax=limit, extent=extent, aspect="auto")
    ax.figure.colorbar(image, ax=ax, extend="both", label="weight")
    ax.set(xlabel="lag of the input", ylabel="step ahead")
    ax.set_title(title, parse_math=False)
    return ax


def _position(model: Forecaster, series: Any) -> int:
    names = list(model.columns_)
    require(series is None or series in names, f"There is no series {series!r}. Use one of {names}.")
    return 0 if series is None else names.index(series)


def _times(index: pd.Index) -> pd.Index:
    return index.to_timestamp() if hasattr(index, "to_timestamp") else index
