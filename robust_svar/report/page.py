"""The page: the findings first, and then a section for each."""

from __future__ import annotations

import os
from collections.abc import Callable
from html import escape
from importlib.resources import files
from typing import Any

from robust_svar.errors import InputError, ignoring_warnings, require, require_count
from robust_svar.files import check_output, write_text
from robust_svar.progress import track
from robust_svar.report import sections
from robust_svar.report.markup import element
from robust_svar.report.sections import Section
from robust_svar.series import show_time
from robust_svar.var import SparseVAR

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    model: SparseVAR,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    steps: int = 12,
    exog: Any = None,
) -> None:
    """Write one HTML page about a fitted VAR. It holds its own pictures, runs no script and fetches nothing.

    `steps` is the horizon of the forecasts and responses. `exog` holds the exogenous values for those steps;
    a model that needs them and lacks them is shown forecasting its last rows instead.
    """
    import matplotlib.pyplot as plt

    require(isinstance(model, SparseVAR), f"A report describes a VAR, not a {type(model).__name__}.")
    model._require_fitted()
    require_count(steps, "steps")
    check_output(path)
    if exog is not None:
        model.origin(steps, exog)  # a wrong table is refused before the work starts
    builders: dict[str, Callable[[], Section]] = {
        "Cleaning": lambda: sections.cleaning(model),
        "Forecast": lambda: sections.forecast(model, steps, exog),
        "Coefficients": lambda: sections.coefficients(model),
        "Network": lambda: sections.network(model),
        "Impulse responses": lambda: sections.impulses(model, steps),
        "Connectedness": lambda: sections.connectedness(model, steps),
        "Checks": lambda: sections.checks(model),
    }
    if len(model.columns_) == 1:
        del builders["Connectedness"]
    with plt.ioff(), ignoring_warnings("Glyph .* missing"):  # the browser's fonts set the text
        built = {name: _built(builders[name]) for name in track(list(builders), "Report")}
    write_text(_page(model, title or "Vector autoregression", built), path)


def _built(builder: Callable[[], Section]) -> Section:
    """A section that these data do not allow says why, and leaves the others standing."""
    try:
        return builder()
    except InputError as error:
        return Section(f"Not available. {error}", [])


def _page(model: SparseVAR, title: str, built: dict[str, Section]) -> str:
    index = model.data_.index
    about = (
        f"{len(model.columns_)} series and {len(index):,} rows, from {show_time(index[0])} to {show_time(index[-1])}. "
        f"{type(model).__name__} predicts each series from the last {model.lags_} row(s) of all of them."
    )
    findings, body = "", ""
    for at, (name, section) in enumerate(built.items()):
        findings += f"<li><a href='#part-{at}'>{name}</a>: {escape(section.finding)}</li>"
        body += f"<h2 id='part-{at}'>{name}</h2>\n" + "\n".join(
            [element("p", section.finding), *section.parts]
        )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
{element("title", title)}
<style>{files(__package__).joinpath("style.css").read_text("utf-8")}</style>
</head>
<body>
{element("h1", title)}
{element("p", about)}
<ul>{findings}</ul>
{body}
<h2>The model</h2>
{element("pre", model.summary())}
</body>
</html>
"""
