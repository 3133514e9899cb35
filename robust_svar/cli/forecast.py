"""`robust-svar forecast`: continue the series, with a new fit or a saved model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robust_svar.cli.estimators import ModelOptions
from robust_svar.cli.exogenous import ExogOptions
from robust_svar.cli.options import Json, Save
from robust_svar.cli.table import TableOptions
from robust_svar.cli.terminal import show, show_json
from robust_svar.errors import require, require_count

if TYPE_CHECKING:
    import pandas as pd

    from robust_svar.cli.inputs import Inputs


def forecast(
    table: TableOptions,
    choice: ModelOptions,
    inputs: ExogOptions,
    steps: Annotated[int, typer.Option(help="How many rows to forecast.", metavar="N")] = 12,
    alpha: Annotated[
        float | None, typer.Option(help="Add intervals of level 1 - alpha, such as 0.05.", metavar="X")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="Use this saved model; fit nothing.", metavar="FILE")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the forecast as a table.", metavar="FILE")
    ] = None,
    save: Save = None,
    json: Json = False,
) -> None:
    """Forecast the rows that follow the file, with a new fit or a saved model."""
    from robust_svar.cli.inputs import read_inputs, read_inputs_for
    from robust_svar.files import write_table

    table.check_outputs(output, save, inputs=(model, inputs.exog_file))
    require_count(steps, "--steps")
    require(alpha is None or 0 < alpha < 1, f"--alpha must lie strictly between 0 and 1, not {alpha}.")
    if model:
        fitted = _load(model, choice, inputs)
        data = read_inputs_for(fitted, table, inputs, steps)
    else:
        fitted = choice.build(horizon=steps)
        data = read_inputs(table, inputs, steps)
        data.fit(fitted)
    parts = _forecast(fitted, data, steps, alpha)
    if save:
        fitted.save(save)
    if output:
        write_table(_side_by_side(parts), output)
    if json:
        labels = {"series": parts["forecast"].columns, "time": parts["forecast"].index}
        show_json(labels | {name: part.to_numpy() for name, part in parts.items()})
    elif not output:
        show(_side_by_side(parts).to_string(float_format="{:.6g}".format))


def _load(path: Path, choice: ModelOptions, inputs: ExogOptions) -> Any:
    from robust_svar.series import ForecastModel
    from robust_svar.storage import load

    fixed = [*choice.given, *(name for name, value in vars(inputs).items() if value and name != "exog_file")]
    flags = ", ".join(f"--{name.replace('_', '-')}" for name in fixed)
    require(not fixed, f"A saved model already has its settings. Leave out {flags}.")
    model = load(path)
    require(
        isinstance(model, ForecastModel), f"{path} holds a {type(model).__name__}, which does not forecast."
    )
    return model


def _forecast(model: Any, data: "Inputs", steps: int, alpha: float | None) -> dict[str, "pd.DataFrame"]:
    if alpha is None:
        return {"forecast": model.forecast_from(data.series, steps, exog=data.exog)}
    mean, lower, upper = model.forecast_interval(
        history=data.series, steps=steps, alpha=alpha, exog=data.exog
    )
    return {"forecast": mean, "lower": lower, "upper": upper}


def _side_by_side(parts: dict[str, "pd.DataFrame"]) -> "pd.DataFrame":
    """Each series, followed by its bounds. Where a series is already called a_lower, a's bound is a__lower."""
    import pandas as pd

    taken, joint = set(map(str, parts["forecast"])), "_"
    while any(f"{series}{joint}{name}" in taken for series in taken for name in parts.keys() - {"forecast"}):
        joint += "_"
    columns = [
        part[series].rename(series if name == "forecast" else f"{series}{joint}{name}")
        for series in parts["forecast"]
        for name, part in parts.items()
    ]
    return pd.concat(columns, axis=1)
