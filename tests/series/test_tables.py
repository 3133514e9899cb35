"""However a table is held, it gives what the same pandas frame with a time index gives."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from robust_svar import (
    OLSVAR,
    ConvexRegression,
    InputError,
    NLinear,
    Note,
    RobustRegression,
    load,
    read_table,
)
from robust_svar.datasets import load_stackloss
from robust_svar.series import align_exog, as_panel, future_index, weekday_dummies
from robust_svar.studies import backtest

pytestmark = pytest.mark.filterwarnings("error", "ignore::robust_svar.Note")

DAYS = pd.date_range("2024-01-01", periods=50, name="date")
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), DAYS, ["a", "b"])


def long(frame, **names):
    return (
        frame.melt(ignore_index=False, var_name="unique_id", value_name="y")
        .reset_index(names="ds")
        .rename(columns=names)
    )


def dated(frame):
    return pl.from_pandas(frame.reset_index()).with_columns(pl.col("date").cast(pl.Date))


def arrow_backed(frame):
    dated(frame).write_parquet(stream := io.BytesIO())
    return pd.read_parquet(stream, dtype_backend="pyarrow")


HOLDERS = {
    "date objects": lambda frame: frame.set_axis(frame.index.date),
    "datetime objects": lambda frame: frame.set_axis(frame.index.astype(object)),
    "text index": lambda frame: frame.set_axis(frame.index.strftime("%d/%m/%Y")),
    "categories": lambda frame: frame.set_axis(pd.CategoricalIndex(frame.index)),
    "Arrow dates": lambda frame: arrow_backed(frame).set_index("date"),
    "Arrow timestamps": lambda frame: frame.set_axis(frame.index.astype("timestamp[ms][pyarrow]")),
    "Arrow date column": arrow_backed,
    "text column": lambda frame: pd.read_csv(io.StringIO(frame.to_csv())),
    "date and clock": lambda frame: frame.reset_index().assign(clock="00:00"),
    "dictionary": lambda frame: frame.reset_index().to_dict("list"),
    "polars": dated,
    "polars, lazy": lambda frame: dated(frame).lazy(),
    "polars with text": lambda frame: pl.read_csv(frame.to_csv().encode()),
    "pyarrow": lambda frame: dated(frame).to_arrow(),
    "pyarrow from pandas": pa.Table.from_pandas,
    "pyarrow batch": lambda frame: dated(frame).to_arrow().to_batches()[0],
    "long": long,
    "long with other columns": lambda frame: long(frame).assign(price=1.5, unit="kW"),
    "long in polars": lambda frame: pl.from_pandas(long(frame)),
    "long with other names": lambda frame: long(frame, unique_id="site", ds="when", y="kwh"),
    "long in the index": lambda frame: long(frame, unique_id="site").set_index(["site", "ds"]),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_newest_first_is_fitted_forwards_and_can_be_saved(name, tmp_path):
    expected, table = OLSVAR(1).fit(FRAME), HOLDERS[name](FRAME[::-1])
    OLSVAR(1).fit(table).save(tmp_path / "model.svar")
    model = load(tmp_path / "model.svar")
    np.testing.assert_allclose(model.coef_, expected.coef_)
    for forecast in (model.forecast(2), expected.forecast_from(table, 2)):
        assert (list(forecast.index), list(forecast)) == (list(expected.forecast(2).index), ["a", "b"])
        np.testing.assert_allclose(forecast, expected.forecast(2))


def test_polars_as_exog_validation_and_in_a_backtest():
    exog = weekday_dummies(DAYS, weekend_only=True)
    given, plain = (dated(FRAME[:40]), dated(exog), dated(FRAME[40:])), (FRAME[:40], exog, FRAME[40:])
    np.testing.assert_array_equal(NLinear(4, 2).fit(*given).weights_, NLinear(4, 2).fit(*plain).weights_)
    assert (
        backtest(OLSVAR(1), dated(FRAME), exog=dated(exog)).mspe == backtest(OLSVAR(1), FRAME, exog=exog).mspe
    )
    assert list(as_panel(pl.Series("a", [1.5, None, 2])).columns) == ["a"]


@pytest.mark.parametrize("index", [DAYS.date, DAYS.astype("timestamp[ms][pyarrow]"), dated(FRAME)["date"]])
def test_calendar_terms_take_the_same_dates(index):
    np.testing.assert_array_equal(weekday_dummies(index), weekday_dummies(DAYS))
    assert list(future_index(index, 2)) == list(future_index(DAYS, 2))


@pytest.mark.parametrize("ids", [["a", "b"], [7, 8], ["a"]])
@pytest.mark.parametrize("times", [DAYS, pd.RangeIndex(1, 51)])
def test_long_form_is_the_same_from_a_frame_and_a_file(ids, times):
    table = long(FRAME.iloc[:, : len(ids)].set_axis(ids, axis=1).set_axis(times)).drop(index=7)
    panel, file = as_panel(table), as_panel(read_table(io.StringIO(table.to_csv(index=False))))
    assert (list(panel.columns), list(panel.index), list(file.index)) == (ids, list(times), list(times))
    np.testing.assert_array_equal(panel.values, file.values)
    assert np.isnan(panel.values).sum() == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (long(FRAME, y="kwh").assign(volts=1.5), "one column of numbers. It has 'kwh', 'volts'"),
        (pd.concat([long(FRAME), long(FRAME)[:1]]), "'a' has the time 2024-01-01 twice"),
        (long(FRAME).assign(y=[*[1.5] * 99, "high"]), "'high' in column 'b'"),
        (
            FRAME[:9].assign(day=DAYS[:9].strftime("%d/%m/%Y")).reset_index(drop=True),
            "day-first.*to_datetime",
        ),
    ],
)
def test_a_frame_that_cannot_be_read_says_why(table, cause):
    with pytest.raises(InputError, match=cause):
        as_panel(table)


def test_labels_that_are_not_certainly_dates_keep_their_order():
    with pytest.warns(Note, match="order given"):
        assert as_panel(FRAME[:9].set_axis(DAYS[:9].strftime("%d/%m/%Y"))).index[1] == "02/01/2024"


@pytest.mark.parametrize("kind", [RobustRegression, ConvexRegression])
@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_a_regression_keeps_the_names_of_any_table(kind, convert):
    X = load_stackloss().reset_index(drop=True).assign(shift=["day", "night", "day"] * 7)
    y = X.pop("stack_loss")
    model, expected = kind().fit(convert(X), convert(y.to_frame())["stack_loss"]), kind().fit(X, y)
    pd.testing.assert_series_equal(model.params_, expected.params_)
    np.testing.assert_allclose(model.predict(convert(X.iloc[:, ::-1])), expected.predict(X))


def test_a_regression_with_arrow_labels_can_be_saved(tmp_path):
    table = arrow_backed(FRAME).set_index("date")
    RobustRegression().fit(table[["a"]], table["b"]).save(tmp_path / "model.svar")
    assert list(load(tmp_path / "model.svar").row_labels_) == list(DAYS)


@pytest.mark.parametrize(
    ("zone", "start", "freq"),
    [
        ("Africa/Cairo", "2024-04-01", "D"),
        ("Africa/Cairo", "2024-03-25", "B"),
        ("Africa/Cairo", "2023-11-10", "W-FRI"),
        ("Europe/Paris", "2024-03-07 02:30", "D"),
        ("Europe/Paris", "2024-10-03 02:30", "D"),
        ("America/Asuncion", "2021-10-01", "MS"),
    ],
)
@pytest.mark.parametrize("known", [24, 25, 26])
def test_dates_go_on_through_an_hour_that_the_clocks_skip_or_repeat(zone, start, freq, known):
    local = pd.date_range(start, periods=40, freq=freq)
    index = local.tz_localize(zone, np.ones(40, dtype=bool), "shift_forward")
    assert list(future_index(index[:known], 40 - known)) == list(index[known:])
    if freq != "B":
        assert list(as_panel(pd.Series(1.0, index.delete(known))).index) == list(index)


def test_a_declared_frequency_goes_on_through_a_missing_midnight():
    ahead = future_index(pd.date_range("2024-04-01", "2024-04-24", tz="Africa/Cairo"), 3)
    assert list(ahead.strftime("%d %H")) == ["25 00", "26 01", "27 00"]


def local_times(zone, start, freq="h", periods=100):
    times = pd.date_range(start, periods=periods, freq=freq, tz=zone)
    return pd.DataFrame(
        {"a": np.sin(range(periods)), "b": np.cos(range(periods))}, times.tz_localize(None).rename("date")
    )


@pytest.mark.parametrize(
    ("zone", "start", "freq"),
    [
        ("Europe/Berlin", "2021-10-30", "h"),
        ("America/Chicago", "2021-11-06 12:00", "15min"),
        ("Europe/Dublin", "2022-10-29", "h"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("shape", [pd.DataFrame.reset_index, long])
@pytest.mark.parametrize("from_file", [True, False])
def test_the_hour_that_comes_twice_is_read_in_order(zone, start, freq, step, shape, from_file):
    frame = local_times(zone, start, freq)
    table = shape(frame[::step])
    with pytest.warns(Note, match="daylight saving"):
        panel = as_panel(read_table(io.StringIO(table.to_csv(index=False))) if from_file else table)
    np.testing.assert_array_equal(panel.values, frame)
    assert list(panel.index.tz_localize(None)) == list(frame.index)
    assert future_index(panel.index, 1)[0].tz_localize(None) == frame.index[-1] + pd.Timedelta(
        1 if freq == "h" else 0.25, "h"
    )


def test_a_year_of_local_hours_with_an_empty_row_in_spring():
    frame = local_times("Europe/Berlin", "2021-01-01", periods=8760)
    padded = pd.concat([frame, pd.DataFrame(np.nan, [pd.Timestamp("2021-03-28 02:00")], ["a", "b"])])
    np.testing.assert_array_equal(as_panel(padded.sort_index(kind="stable")).values, frame)


def test_hours_that_are_named_by_their_end():
    frame = local_times("America/New_York", "2021-11-06")
    np.testing.assert_array_equal(as_panel(frame.set_axis(frame.index + pd.Timedelta("1h"))).values, frame)


def test_exog_in_local_time_matches_on_either_side_of_the_change():
    frame = local_times("Europe/Berlin", "2021-10-30")
    for series in (frame, frame[:20], frame[40:]):
        np.testing.assert_array_equal(align_exog(frame, as_panel(series)).values, series)
    ahead = pd.DataFrame({"x": 1.0}, frame.index[60:])
    model = OLSVAR(1).fit(
        frame[:60].assign(b=FRAME["a"].to_numpy()[np.r_[:50, :10]]), np.cos(np.arange(60.0) ** 2)
    )
    assert len(model.forecast(3, exog=ahead)) == 3


def test_another_repeated_hour_is_refused_with_a_word_on_daylight_saving():
    frame = local_times("UTC", "2021-06-01").iloc[np.r_[:50, 49:100]]
    with pytest.raises(InputError, match=r"2021-06-03 01:00:00 is repeated.*daylight saving"):
        as_panel(frame)


def test_exog_stamped_in_utc_dates_the_forecast_across_a_clock_change():
    days = pd.bdate_range("2021-01-04", "2021-04-30", tz="Europe/London").tz_convert("UTC")
    exog = pd.Series(np.arange(len(days), dtype=float), pd.DatetimeIndex(days, freq=None))
    np.testing.assert_array_equal(align_exog(exog, as_panel(exog[:58]), steps=9).values[:, 0], exog[:67])
