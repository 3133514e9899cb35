"""`robust-svar cointegrate`: the error-correction view of a VAR in levels."""

from pathlib import Path
from typing import Annotated

import typer

from robust_svar.cli.estimators import ModelOptions
from robust_svar.cli.exogenous import ExogOptions
from robust_svar.cli.options import Json
from robust_svar.cli.shape import ShapeOptions
from robust_svar.cli.table import TableOptions
from robust_svar.cli.terminal import show, show_json
from robust_svar.errors import require, require_between


def cointegrate(
    table: TableOptions,
    choice: ModelOptions,
    inputs: ExogOptions,
    shape: ShapeOptions,
    rank: Annotated[
        int | None, typer.Option(help="The number of relations. By default it is tested.", metavar="N")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of the trace tests.", metavar="X")] = 0.05,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write each relation's gap over time.", metavar="FILE"),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw those gaps.", metavar="FILE")] = None,
    json: Json = False,
) -> None:
    """Find the long-run relations among series in levels, and how fast the series return to them."""
    from robust_svar.cli.inputs import read_model_inputs
    from robust_svar.files import write_table
    from robust_svar.plots import plot_relations
    from robust_svar.plots.output import check_figure_path, save_figure

    table.check_outputs(output, plot, inputs=(inputs.exog_file,))
    if plot:
        check_figure_path(plot)
    require(choice.is_var, "Long-run relations are found in a VAR only.")
    require_between(alpha, "--alpha", 0, 1, strictly=True)
    model = choice.build()
    found = read_model_inputs(model, table, inputs, shape).fit(model).error_correction(rank, alpha=alpha)
    if json:
        names = ("relations", "relations_se", "adjustment", "adjustment_se", "pi")
        record = {"series": model.columns_, "rank": found.rank, "lags": found.lags}
        record["tests"] = found.tests.reset_index().to_dict("records")
        show_json(record | {name: getattr(found, name).to_numpy() for name in names})
    else:
        show(repr(found))
    if output:
        write_table(found.gaps, output)
    if plot:
        save_figure(plot_relations(found), plot)
