"""What every family held in format 1: arguments, terms, problems and penalised fits."""

from typing import Any

from robust_svar.storage.codec import Record

# All other terms, constraints, folds and solvers are stored under the public names that they already had.
_RENAMED = {
    "problems.Sum": "sum of penalties",
    "problems.Tangent": "tangent penalty",
    "storage.Unsaved": "unsaved code",
    "storage.UnsavedLoss": "unsaved loss",
    "storage.UnsavedPenalty": "unsaved penalty",
    "var.OnLagMatrices": "constraint on lag matrices",
    "var.OwnLagsNonNegative": "own lags non-negative",
}


def setting(old: Any) -> Any:
    """A plain value, or a loss, penalty, constraint, solver or `Problem`, alone or in a list."""
    if isinstance(old, list | tuple):
        return type(old)(map(setting, old))
    if not isinstance(old, Record):
        return old
    name = _RENAMED.get(old.name, old.name.partition(".")[2])
    return Record(name, {field: setting(value) for field, value in old.fields.items()})


def unchanged(model: Record, *but: str) -> dict[str, Any]:
    """An estimator's arguments and fitted attributes, except those named."""
    return {name: setting(value) for name, value in model.fields.items() if name not in but}


def penalised_fit(old: Record) -> Record:
    return Record(
        "penalised fit",
        {
            "coef": old["coef"],
            "sigma": old["sigma"],
            "df_model": old["used"],
            "problem": setting(old["problem"]),
            "first_stage": Record(
                "Solution", old["first_stage"].pick("lam", "coef", "objective", "gap", "solver")
            ),
            "refit_problem": setting(old["refit_problem"]),
            "selection": selection(old["selection"]),
        },
    )


def selection(old: Record | None) -> Record | None:
    if old is None:
        return None
    return Record(
        "choice of lam", old.pick("rule", "lam", "grid", "lams", "score", "standard_error", "nonzero")
    )
