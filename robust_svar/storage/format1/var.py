"""`SparseVAR` and its presets in format 1."""

from typing import Any

from robust_svar.storage.codec import Record
from robust_svar.storage.format1.cleaning import cleaned_data
from robust_svar.storage.format1.shared import penalised_fit, unchanged


def convert(model: Record) -> dict[str, Any]:
    """The estimator's arguments and fitted attributes. `lag_scores_` needs no change."""
    fitted = {
        "data_": _table(model["data_"]),
        "exog_": _table(model["exog_"]),
        "dynamics_": _dynamics(model["dynamics_"]),
        "fit_": penalised_fit(model["fit_"]),
        "repair_": None
        if model["repair_"] is None
        else cleaned_data(model["repair_"], model["data_"]["values"]),
        "scaling_": _scaling(model["scaling_"]),
        "exog_scaling_": _scaling(model["exog_scaling_"]),
    }
    return unchanged(model, *fitted) | fitted


def _table(old: Record) -> Record:
    return Record("table", old.pick("values", "index", "columns", "labelled", "source_rows"))


def _dynamics(old: Record) -> Record:
    design = Record("lag design", old["layout"].pick("series", "lags", "exog_terms", "intercept"))
    return Record("dynamics", {"design": design, **old.pick("B", "sigma")})


def _scaling(old: Record) -> Record:
    centre, scale = old["items"]
    return Record("scaling", {"centre": centre, "scale": scale})
