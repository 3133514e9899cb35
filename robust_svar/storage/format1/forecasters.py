"""The long-horizon forecasters in format 1."""

from typing import Any

from robust_svar.storage.codec import Record
from robust_svar.storage.format1.cleaning import window_filter
from robust_svar.storage.format1.shared import unchanged


def convert(model: Record) -> dict[str, Any]:
    """The estimator's arguments and fitted attributes.

    These need no change: `columns_`, `exog_columns_` and `outliers_`; a blend's `members_`; and a single
    problem's `coef_`, `lam_`, `step_scale_` and `tuned_losses_`.
    """
    ending = model["ending_"].pick("recent", "recent_exog", "index", "columns", "exog_columns", "labelled")
    fitted = {
        "map_": _window_map(model["map_"]),
        "trial_map_": _window_map(model["trial_map_"]),
        "units_": Record("channel units", model["units_"].pick("centre", "scale", "effects")),
        "ending_": Record("last rows", ending),
        "held_out_": Record(
            "prepared series", model["held_out_"].pick("values", "missing", "border", "refit")
        ),
        "interval_method_": "held out",
        "fillers_": [None if each is None else _autoregression(each) for each in model["repairers_"]],
        "window_filter_": window_filter(model["repairers_"], model["units_"]) if model["clean"] else None,
    }
    return unchanged(model, "repairers_", *fitted) | fitted


def _window_map(old: Record) -> Record:
    return Record("window map", old.pick("weights", "bias", "spreads"))


def _autoregression(old: Record) -> Record:
    """What fills one channel of a new history."""
    return Record("channel autoregression", old.pick("filters"))
