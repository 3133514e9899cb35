"""What cleaning left on a model in format 1, as settings of the present filter."""

import numpy as np

from robust_svar._base.arrays import Floats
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
    block = block_filter(np.arange(k), design, B, sigma, costs, least, old["patience"])
    return error_filter([block], centre, scale, old["sentinels"])


def block_filter(
    columns: Floats,
    design: dict[str, object],
    B: Floats,
    sigma: Floats,
    costs: Floats,
    least: Floats,
    run: int,
) -> Record:
    """One model, with a constant scale."""
    dynamics = Record("dynamics", {"design": Record("lag design", design), "B": B, "sigma": sigma})
    ones = np.ones(len(columns))
    constant = {"calendar": 0 * ones[None], "base": ones, "share": 0 * ones, "decay": ones, "floor": 0 * ones}
    stage = Record("outlier model", {"dynamics": dynamics, "costs": costs, "least": least})
    return Record(
        "block filter",
        {
            "columns": columns,
            "stages": [stage],
            "local_scale": Record("local scale", constant),
            "longest_run": run,
        },
    )


def error_filter(blocks: list[Record], centre: Floats, scale: Floats, codes: list[Floats]) -> Record:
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
