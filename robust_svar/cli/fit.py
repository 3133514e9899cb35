"""`robust-svar fit`: fit a model and describe it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robust_svar.cli.estimators import ModelOptions
from robust_svar.cli.exogenous import ExogOptions
from robust_svar.cli.flags import flag_excerpt
from robust_svar.cli.options import Json, Save
from robust_svar.cli.shape import ShapeOptions
from robust_svar.cli.table import TableOptions
from robust_svar.cli.terminal import show, show_json
from robust_svar.errors import require

if TYPE_CHECKING:
    from robust_svar.cli.inputs import Inputs
    from robust_svar.studies import Backtest


def fit(
    table: TableOptions,
    choice: ModelOptions,
    inputs: ExogOptions,
    shape: ShapeOptions,
    holdout: Annotated[
        int | None,
        typer.Option(help="Fit without the last N rows, and score forecasts of them.", metavar="N"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every coefficient of a VAR.", metavar="FILE")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML report on a VAR.", metavar="FILE")
    ] = None,
    save: Save = None,
    json: Json = False,
) -> None:
    """Fit a sparse VAR, or a long-horizon forecaster, and describe it."""
    from robust_svar.cli.inputs import read_model_inputs
    from robust_svar.files import write_table

    table.check_outputs(output, report, save, inputs=(inputs.exog_file,))
    require(choice.is_var or not (output or report), "--output and --report apply to a VAR only.")
    model = choice.build()
    data = read_model_inputs(model, table, inputs, shape)
    rows = len(data.series)
    require(holdout is None or 0 < holdout < rows, f"--holdout must be from 1 to {rows - 1}, not {holdout}.")
    data.fit(model, holdout or 0)
    scores = _score(model, data, holdout, choice.is_var) if holdout else None
    if output:
        write_table(model.coef_table(zeros=True), output, index=False)
    if save:
        model.save(save)
    if report:
        from robust_svar.report import write_report

        write_report(model, report, title=None if table.file == "-" else Path(table.file).name)
    if json:
        show_json(_record(model, choice.is_var) | ({"holdout": _score_record(scores)} if scores else {}))
    else:
        _describe(model, choice.is_var, scores)


def _score(model: Any, data: "Inputs", rows: int, is_var: bool) -> "Backtest":
    from robust_svar.studies import Backtest, backtest

    if not is_var:
        return backtest(model, data.series, test=rows, steps=min(model.horizon, rows), exog=data.exog)
    # One pass gives every one-step forecast, so the model need not be fitted again.
    predicted, actual = model.predict(data.series, data.exog).iloc[-rows:], data.series.iloc[-rows:]
    return Backtest(predicted.to_numpy()[:, None], actual.to_numpy()[:, None], actual.index, actual.columns)


def _score_record(scores: "Backtest") -> dict[str, Any]:
    rows, steps, _ = scores.actual.shape
    totals = {name: getattr(scores, name) for name in ("mspe", "mape", "mae")}
    return {"rows": rows, "steps": steps, **totals, "by_series": scores.by_series().to_dict("index")}


def _record(model: Any, is_var: bool) -> dict[str, Any]:
    record = {"estimator": type(model).__name__, "series": model.columns_, "rows": len(model.outliers_)}
    if not is_var:
        return record | {"lookback": model.lookback, "horizon": model.horizon, "weights": model.weights_}
    return record | {
        "lags": model.lags_,
        "lam": model.lam_,
        "coef": model.coef_,
        "intercept": model.intercept_,
        "exog": model.exog_coef_.columns,
        "exog_coef": model.exog_coef_.to_numpy(),
        "sigma": model.sigma_.to_numpy(),
        "flags": model.flags_.to_dict("records"),
    }


def _describe(model: Any, is_var: bool, scores: "Backtest | None") -> None:
    if is_var:
        show(model.summary())
        if len(model.flags_):
            show(f"\n{flag_excerpt(model.flags_)}")
    else:
        rows, series = model.outliers_.shape
        show(f"{model!r}\n{series} series, {rows:,} rows; {model.outliers_.to_numpy().sum():,} repaired")
    if scores:
        rows, steps, _ = scores.actual.shape
        reach = "1 step" if steps == 1 else f"1 to {steps} steps"
        show(f"\nForecasts of the last {rows:,} rows, {reach} ahead")
        show(f"  MSPE {scores.mspe:.6g}   MAPE {scores.mape:.4g}   MAE {scores.mae:.6g}")
