"""What cleaning left on a model in format 1, as settings of the present filter."""

from typing import Any

import numpy as np

from robust_svar._base.arrays import Floats, Ints
from robust_svar.storage.codec import Record

_ERROR, _SHOCK = 0, 2  # places in the kinds of flag
# Format 1 measured a tail by its 90% size over its median. Each has the 99.8% size over the median below it.
_SHAPES = (2.44, 2.59, 2.77, 3.08, 3.58, 6.31)
_REACHES = (4.58, 5.92, 8.11, 13.4, 27.3, 318.0)


def cleaned_data(old: Record, given: Floats) -> Record:
    """It had no spikes or shifts, and kept no standard errors."""
    at = np.nonzero(old["errors"] | (old["scores"] != 0))
    is_shock = ~old["errors"][at]
    flags = {
        "rows": at[0],
        "series": at[1],
        "kinds": np.where(is_shock, _SHOCK, _ERROR),
        "scores": old["scores"][at],
        "reasons": is_shock.astype(int),
        "wordings": ["leaves no trace", "later rows follow from it"],
    }
    return Record(
        "cleaned data",
        {
            **old.pick("values", "weights"),
            "modelled": old["values"],
            "standard_errors": np.where(old["errors"] | np.isnan(given), np.nan, 0.0),
            "flags": Record("flagged cells", flags),
            "filter": _var_filter(old["filter"]),
        },
    )


def _var_filter(old: Record) -> Record:
    dynamics, (centre, scale) = old["beliefs"]["dynamics"], old["scaling"]["items"]
    layout, B, sigma, k = dynamics["layout"], dynamics["B"], dynamics["sigma"], len(centre)
    terms = tuple((at, 0) for at in range(len(layout["exog_terms"])))
    design = {**layout.pick("series", "lags", "intercept"), "exog_terms": terms}
    usual, shapes, familiar = old["tails"]["items"]
    reach = np.interp(shapes, _SHAPES, _REACHES)
    offset = np.maximum(np.maximum(np.minimum(reach * usual, 4.0), familiar), np.minimum(reach, 9.0) * usual)
    least = np.where(shapes > 2.53, offset * np.sqrt(np.linalg.inv(sigma).diagonal()), 0.0)
    costs = np.tile(old["beliefs"]["prices"], (k, 1, 1))
    block = _block(
        np.arange(k), [_stage(design, B, sigma, costs, least)], old["patience"], np.ones(k), share=0.0
    )
    return _filter([block], centre, scale, old["sentinels"])


def window_filter(repairers: list[Record], units: Record) -> Record:
    """A forecaster had an autoregression for what the covariates leave of each channel, in standardised units."""
    effects, blocks = units["effects"] / units["scale"], []
    for at, old in enumerate(repairers):
        filters, stages = old["filters"], []
        # A shock cost as much as an error at `shock_size`, and more beyond.
        beyond = np.maximum(np.log(np.array([4.5, 8.5, 17, 34, 68]) ** 2 / old["shock_size"] ** 2), -1.0)
        costs = np.array([[[*(17 + 1.5 * beyond), 0, 0], [17] * 5 + [0, 1.5]]], dtype=float)
        for lags in sorted({min(2, len(filters) - 1), len(filters) - 1}):
            polynomial = np.append(filters[lags, : lags + 1] / filters[lags, 0], np.zeros(int(not lags)))
            terms = tuple((column, lag) for column in range(len(effects)) for lag in range(len(polynomial)))
            design = {"series": 1, "lags": len(polynomial) - 1, "exog_terms": terms, "intercept": False}
            B = np.append(-polynomial[1:], np.outer(effects[:, at], polynomial))[:, None]
            stages.append(_stage(design, B, filters[[lags], :1] ** -2.0, costs, np.array([3.5])))
        blocks.append(_block(np.array([at]), stages, old["end_run"], filters[-1, :1] ** -2.0, share=1.0))
    live = _filter(blocks, units["centre"], units["scale"], [np.empty(0)] * len(blocks))
    as_given = Record("scaling", {"centre": np.zeros(len(effects)), "scale": np.ones(len(effects))})
    return Record("window filter", {"filter": live, "exog_scaling": as_given})


def _stage(design: dict[str, Any], B: Floats, sigma: Floats, costs: Floats, least: Floats) -> Record:
    dynamics = Record("dynamics", {"design": Record("lag design", design), "B": B, "sigma": sigma})
    return Record("outlier model", {"dynamics": dynamics, "costs": costs, "least": least})


def _block(columns: Ints, stages: list[Record], run: int, base: Floats, share: float) -> Record:
    """The scale is constant or, with a `share` of one, rises in a lively stretch."""
    ones = np.ones(len(columns))
    scale = {
        "calendar": 0 * ones[None],
        "base": base,
        "share": share * ones,
        "decay": 0.9 * ones,
        "floor": ones,
    }
    return Record(
        "block filter",
        {
            "columns": columns,
            "stages": stages,
            "local_scale": Record("local scale", scale),
            "longest_run": run,
        },
    )


def _filter(blocks: list[Record], centre: Floats, scale: Floats, codes: list[Floats]) -> Record:
    """With no bounds, calendar or spikes."""
    k, extent = len(centre), {"low": centre - 10 * scale, "high": centre + 10 * scale, "spread": scale}
    return Record(
        "error filter",
        {
            "blocks": blocks,
            "scaling": Record("scaling", {"centre": centre, "scale": scale}),
            "codes": Record("missing codes", {"known": codes, **extent}),
            "bounds": np.outer([-np.inf, np.inf], np.ones(k)),
            "spikes": Record("recurring spikes", {"sizes": [np.empty(0)] * k, "rows": np.ones(k)}),
        },
    )
