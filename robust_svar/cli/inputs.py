"""From a command's options to the series and the exogenous values that an estimator takes."""

from typing import Any, NamedTuple

import pandas as pd

from robust_svar._base.text import listing
from robust_svar.cli.exogenous import ExogOptions
from robust_svar.cli.options import number_or_text, split_names
from robust_svar.cli.table import TableOptions
from robust_svar.errors import require
from robust_svar.files import read_table
from robust_svar.files.sheet import find_name
from robust_svar.series import align_exog, as_panel, future_index, harmonics, weekday_dummies
from robust_svar.series.seasonal import CALENDAR_NAME, calendar_term


class Inputs(NamedTuple):
    """The series on their time grid, and exogenous values for those rows and any steps after them."""

    series: pd.DataFrame
    exog: pd.DataFrame | None

    def fit(self, model: Any, holdout: int = 0) -> Any:
        """Fit the model to all but the last `holdout` rows."""
        rows = len(self.series) - holdout
        if self.exog is None:
            return model.fit(self.series.iloc[:rows])
        if lags := getattr(model, "exog_lags", 0):  # a calendar term's lags only repeat its other terms
            measured = [name for name in self.exog if not CALENDAR_NAME.fullmatch(name)]
            model.set_params(exog_lags=dict.fromkeys(measured, lags))
        return model.fit(self.series.iloc[:rows], self.exog.iloc[:rows])


def read_inputs(table: TableOptions, options: ExogOptions, steps: int = 0) -> Inputs:
    """Inputs for a new fit."""
    require(
        not (options.weekend and options.weekdays), "--weekdays already covers --weekend. Use one of them."
    )
    chosen, named = split_names(table.columns), split_names(options.exog)
    frame = _numbered(table.read(columns=chosen + named if chosen else None))
    inside = [find_name(name, list(frame.columns)) for name in named]
    series, exog = _assemble(frame.drop(columns=inside), [frame[inside], _second_file(table, options)], steps)
    terms = [exog]
    if options.weekend or options.weekdays:
        terms.append(weekday_dummies(exog.index, weekend_only=options.weekend))
    for period, _, order in (text.partition(":") for text in split_names(options.harmonics)):
        terms.append(harmonics(exog.index, number_or_text(period), number_or_text(order or "1")))
    exog = pd.concat(terms, axis=1)
    return Inputs(series, exog if exog.shape[1] else None)


def read_inputs_for(model: Any, table: TableOptions, options: ExogOptions, steps: int) -> Inputs:
    """Inputs for a fitted model, which knows its columns. Calendar terms are made again from their names."""
    frame, wanted = _numbered(table.read()), [str(name) for name in model.exog_columns_]
    sources = [source.filter(wanted) for source in (frame, _second_file(table, options))]
    series = frame.drop(columns=sources[0].columns)
    series, exog = _assemble(as_panel(series, columns=model.columns_), sources, steps)
    terms = {name: exog[name] if name in exog else calendar_term(exog.index, name) for name in wanted}
    absent = [repr(name) for name, values in terms.items() if values is None]
    require(not absent, f"The model needs the exogenous {listing(absent)}, in the file or in --exog-file.")
    return Inputs(series, pd.DataFrame(terms) if terms else None)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    undated = frame.index.name is None
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")) if undated else frame


def _second_file(table: TableOptions, options: ExogOptions) -> pd.DataFrame:
    if options.exog_file is None:
        return pd.DataFrame()
    spelling = {name: getattr(table, name) for name in ("encoding", "decimal", "date_order")}
    return read_table(options.exog_file, **spelling)


def _assemble(series: Any, sources: list[pd.DataFrame], steps: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The series, and the columns of the sources over its rows and `steps` more."""
    panel = as_panel(series)
    frame = panel.wrap(panel.values)
    sources = [source for source in sources if source.shape[1]]
    if not sources:
        return frame, pd.DataFrame(
            index=frame.index.append(future_index(frame.index, steps)) if steps else frame.index
        )
    # Rows at the end that have inputs and no series hold the inputs for a forecast.
    kept = panel.given & (frame.notna().any(axis=1)[::-1].cummax()[::-1]).to_numpy()
    panel = as_panel(frame[kept])
    aligned = [align_exog(source, panel, steps=steps) for source in sources]
    return panel.wrap(panel.values), pd.concat([each.wrap(each.values) for each in aligned], axis=1)
