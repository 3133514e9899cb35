"""A fitted VAR in words."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np

from robust_svar.series import show_time

_MOST_SERIES, _MOST_TERMS = 30, 12
_RULES = {
    "auto": "cross-validation",
    "sparse": "cross-validation",
    "min": "the least cross-validated error",
    "1se": "the one-standard-error rule",
    "bic": "BIC",
}


class Summary(str):
    """Text that shows itself without quotes at a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def summarise(model: Any) -> Summary:
    design, data, fit = model.dynamics_.design, model.data_, model.fit_
    table, largest = model.coef_table(), abs(model.dynamics_.roots()[0])
    span = f", {show_time(data.index[0])} to {show_time(data.index[-1])}" if data.labelled else ""
    chosen = f", by {_RULES[fit.selection.rule]}" if fit.selection else ""
    stage = fit.refit_problem
    facts = {
        "Data": f"{design.series} series, {len(data.values):,} rows{span}",
        "Lags": f"{design.lags}"
        + (f", by BIC among 1 to {len(model.lag_scores_)}" if model.lag_scores_ is not None else ""),
        "Objective": f"{fit.problem.loss!r}"
        + (f" + {model.penalty or fit.problem.penalty!r}" if fit.lam else ""),
        "lam": f"{fit.lam:.4g}{chosen}",
        "Refit": "none" if stage is None else f"{stage.loss!r} on the non-zeros",
        "Solver": fit.first_stage.solver
        + (f", gap {fit.first_stage.gap:.0e}" if fit.first_stage.gap > 0 else ""),
        "Non-zero": f"{len(table):,} of {(design.width - design.intercept) * design.series:,} coefficients",
        "Largest root": f"{largest:.3f} ({'stable' if largest < 1 else 'not stable'})",
        "Cleaning": repair_line(model),
    }
    lines = [type(model).__name__, *(f"  {name:<13}{value}" for name, value in facts.items()), ""]
    deviations = np.sqrt(model.dynamics_.sigma.diagonal())
    for at, name in enumerate(model.columns_[:_MOST_SERIES]):
        terms = table[table["equation"] == name]
        lines.append(_equation(name, model.dynamics_.intercept[at], terms, deviations[at]))
    if design.series > _MOST_SERIES or (table["equation"].value_counts() > _MOST_TERMS).any():
        lines.append("\nThis is an excerpt; coef_table() lists every coefficient.")
    return Summary("\n".join(lines))


def repair_line(model: Any) -> str:
    return "off" if model.repair_ is None else model.repair_.describe(model.data_.values)


def _equation(name: Any, intercept: float, terms: Any, deviation: float) -> str:
    glue = "\0"  # keeps each term on one line
    words = [f"{intercept:.4g}"]
    for source, lag, coef in terms[["source", "lag", "coef"]].head(_MOST_TERMS).itertuples(index=False):
        words.append(
            f"{'-' if coef < 0 else '+'} {abs(coef):.3g} {_name(source)}[t{f'-{lag}' if lag else ''}]"
        )
    if len(terms) > _MOST_TERMS:
        words.append(f"+ {len(terms) - _MOST_TERMS} more")
    words.append(f"+ noise (sd {deviation:.3g})")
    text = f"{_name(name)}[t] = " + " ".join(word.replace(" ", glue) for word in words)
    wrapped = textwrap.fill(
        text, 100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return wrapped.replace(glue, " ")


def _name(label: Any) -> str:
    """A label such as 3 would read as a factor."""
    return str(label) if str(label)[:1].isalpha() else f"'{label}'"
