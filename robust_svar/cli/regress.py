"""`robust-svar regress`: high-breakdown regression of one column on the others."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robust_svar.cli.table import TableOptions, split_names
from robust_svar.cli.terminal import show, show_json
from robust_svar.errors import note, require

if TYPE_CHECKING:
    import pandas as pd

    from robust_svar.regression import RegressionSummary, RobustRegression


def regress(
    table: TableOptions,
    response: Annotated[str, typer.Option(help="The column to explain.", metavar="NAME")],
    method: Annotated[str, typer.Option(help="auto, rwste, wste, lms, lts, s, mm or wls.")] = "auto",
    after: Annotated[
        str, typer.Option(help="The fit that wls starts from: wste, lms, lts, s or mm.")
    ] = "wste",
    alpha: Annotated[float, typer.Option(help="Intervals have level 1 - alpha.")] = 0.05,
    seed: Annotated[int, typer.Option(help="For the search's random starts.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write each row's residual, distance and flags.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the outlier map to a PNG, SVG or PDF file.")] = None,
    save: Annotated[Path | None, typer.Option(help="Save the fitted model.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Regress one column on the others, with intervals that withstand outliers."""
    from robust_svar.files import write_table
    from robust_svar.regression import RobustRegression

    table.check_outputs(output, plot, save)
    require(after == "wste" or method == "wls", "--after applies to --method wls only.")
    X, y = _read(table, response)
    fit = RobustRegression(method, start=after, seed=seed).fit(X, y)
    summary = fit.summary(alpha)
    if plot:
        from robust_svar.plots import plot_outlier_map
        from robust_svar.plots.output import save_figure

        save_figure(plot_outlier_map(fit).figure, plot)
    if output:
        write_table(fit.diagnostics(), output)
    if save:
        fit.save(save)
    if json:
        show_json({"response": y.name, **_record(fit, summary)})
    else:
        show(summary)


def _read(table: TableOptions, response: str) -> tuple["pd.DataFrame", "pd.Series"]:
    """The complete rows. Those without labels are numbered from 1 before any is left out."""
    import pandas as pd

    from robust_svar.files.sheet import find_name

    chosen = split_names(table.columns)
    if chosen and response.casefold() not in map(str.casefold, chosen):
        chosen.append(response)
    frame = table.read(series=False, columns=chosen or None)
    if frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    name = find_name(response, list(frame.columns))
    require(frame.shape[1] > 1, f"The table has no column but {name!r} to explain it with.")
    complete, emptiest = frame.dropna(), frame.count().idxmin()
    if len(complete) < len(frame):
        note(
            f"Left out {len(frame) - len(complete):,} of {len(frame):,} rows for missing values, "
            f"most often in {emptiest!r}. --columns chooses the columns."
        )
    return complete.drop(columns=name), complete[name]


def _record(fit: "RobustRegression", summary: "RegressionSummary") -> dict[str, Any]:
    return {
        "method": summary.method,
        "rows": summary.rows,
        "predictors": fit.names_[1:],
        "intercept": fit.intercept_,
        "coef": fit.coef_,
        "table": summary.table.rename_axis("name").reset_index().to_dict("records"),
        "alpha": summary.alpha,
        "scale": fit.scale_,
        "exact_fit": fit.exact_fit_,
        "slopes_test": summary.slopes_test._asdict(),
        "outliers": summary.outliers,
        "suspects": summary.suspects,
    }
