"""Inputs that break similar tools, and properties that every time-series estimator must have.

Awkward files are in tests/files.
"""

import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from typer.testing import CliRunner

from robust_svar import AL, HAL, LAL, OLSVAR, InputError, LassoVAR, Note, Repeat, SparseVAR
from robust_svar.cli.app import app
from robust_svar.forecasters import MODELS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::robust_svar.Note")

PRESETS = [kind(1) for kind in (AL, LAL, HAL, LassoVAR, OLSVAR)]
VARS = [SparseVAR(1), *PRESETS]
PENALISED = VARS[:-1]
FORECASTERS = [kind(8, 3) for kind in MODELS.values()]
CLEANING = [SparseVAR(1), MODELS["nlinear"](8, 3, clean=True)]
ALL = [*VARS, *FORECASTERS, CLEANING[1]]
WITH_EXOG = [model for model in ALL if not isinstance(model, Repeat)]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: repr(model).replace(" ", ""))


def simulate(rows=120, series=3, seed=0):
    values = np.random.default_rng(seed).standard_normal((rows, series))
    for row in range(1, rows):
        values[row] += 0.5 * values[row - 1] + 0.3 * np.roll(values[row - 1], 1)
    return pd.DataFrame(values, pd.date_range("2024-01-01", periods=rows), list("abcdefghijkl")[:series])


def with_error(frame):
    frame.iloc[40, 1] += 15
    return frame


def fit(model, data, exog=None, **changes):
    return clone(model).set_params(**changes).fit(data, exog)


def ahead(model, data, **changes):
    forecast = np.asarray(fit(model, data, **changes).forecast(steps=3))
    assert np.isfinite(forecast).all()
    return forecast


@each([SparseVAR(1), SparseVAR(), *FORECASTERS])
def test_one_missing_value_is_fitted_through(model):
    frame = simulate(30)
    frame.iloc[11, 1] = np.nan
    assert ahead(model, frame).shape == (3, 3)


@each(PRESETS)
def test_the_presets_name_a_missing_value(model):
    frame = simulate(30)
    frame.iloc[11, 1] = np.nan
    with pytest.raises(InputError, match="column 'b', row 2024-01-12"):
        fit(model, frame)


@each(ALL)
def test_infinity_text_and_no_rows_are_named(model):
    for value in (np.inf, "broken"):
        frame = simulate().astype(object)
        frame.iloc[11, 1] = value
        with pytest.raises(InputError, match="column 'b', row 2024-01-12"):
            fit(model, frame)
    with pytest.raises(InputError, match="no rows"):
        fit(model, simulate()[:0])


@each(WITH_EXOG)
def test_a_constant_series_is_named(model):
    with pytest.raises(InputError, match=r"'b'.* constant"):
        fit(model, simulate().assign(b=0.1))


@each(VARS)
@pytest.mark.parametrize("order", ["abc", "cba"])
def test_a_multiple_of_another_series_names_the_pair(model, order):
    with pytest.raises(InputError, match=r"'[ac]' and '[ac]'"):
        fit(model, simulate().eval("c = -3 * a")[list(order)])


@each(FORECASTERS)
def test_forecasters_carry_a_multiple_through(model):
    forecast = ahead(model, simulate().eval("c = 3 * a"))
    np.testing.assert_allclose(forecast[:, 2], 3 * forecast[:, 0], rtol=1e-6)


@each(ALL)
@pytest.mark.parametrize("wet_share", [0.15, 0.4])
def test_a_mostly_tied_series_keeps_its_ordinary_values(model, wet_share):
    rng = np.random.default_rng(1)
    wet = rng.random(200) < wet_share
    fitted = fit(model, simulate(200).assign(b=wet * rng.gamma(2, 3, 200)))
    assert np.isfinite(fitted.forecast(steps=3)).all(axis=None)
    assert fitted.outliers_["b"][wet].mean() < 0.25


@each(PENALISED)
def test_few_rows_of_very_different_sizes(model):
    frame = simulate(20, 8) * np.logspace(-6, 8, 8)
    assert (np.abs(ahead(model, frame, lags=3)) < 10 * frame.abs().max().to_numpy()).all()


@each(PENALISED)
def test_more_coefficients_than_rows(model):
    fitted = fit(model, simulate(30, 12), lags=4)
    assert np.isfinite(fitted.coef_).all()
    assert fitted.fit_.df_model < 26


def test_least_squares_says_how_many_rows_it_needs():
    with pytest.raises(InputError, match="at least 29 rows"):
        OLSVAR(3).fit(simulate(20, 8))


@each(VARS)
def test_many_lags_and_folds_on_90_rows(model):
    assert ahead(model, simulate(90), lags=12).shape == (3, 3)


@each(FORECASTERS[:1] + FORECASTERS[2:])
def test_a_forecaster_says_how_many_rows_it_needs(model):
    with pytest.raises(InputError, match=r"at least \d+ rows"):
        fit(model, simulate(20), lookback=24)


@each(ALL)
def test_one_series_and_other_dtypes_match_the_float_table(model):
    frame = (10 * simulate()).round()
    for dtype in ("int64", "Int32", "Float64"):
        np.testing.assert_array_equal(ahead(model, frame.astype(dtype)), ahead(model, frame))
    for single in (frame["a"], frame["a"].to_numpy()):
        np.testing.assert_array_equal(ahead(model, single), ahead(model, frame[["a"]]))


@each(ALL)
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_extreme_units_change_nothing(model, factor, shift):
    assert_equivariant(
        model, with_error(simulate()), np.array([1, factor, 1]), np.array([0, shift, 0]), [0, 1, 2]
    )


@each(ALL)
@settings(max_examples=4)
@given(
    seed=st.integers(0, 999),
    powers=st.lists(st.floats(-6, 6), min_size=3, max_size=3),
    shift=st.floats(-1e3, 1e3),
    order=st.permutations([0, 1, 2]),
)
def test_units_shifts_and_column_order_change_nothing(model, seed, powers, shift, order):
    factors = 10 ** np.array(powers)
    assert_equivariant(model, with_error(simulate(seed=seed)), factors, shift * factors, order)


def assert_equivariant(model, frame, factors, shifts, order):
    plain, changed = fit(model, frame), fit(model, (frame * factors + shifts).iloc[:, order])
    forecast = (changed.forecast(steps=3)[frame.columns] - shifts) / factors
    np.testing.assert_allclose(forecast, plain.forecast(steps=3), atol=1e-4)
    assert changed.outliers_[frame.columns].equals(plain.outliers_)
    if isinstance(model, SparseVAR):
        back = np.argsort(order)
        coef = changed.coef_[:, back][:, :, back] * factors / factors[:, None]
        np.testing.assert_array_equal(coef != 0, plain.coef_ != 0)
        np.testing.assert_allclose(coef, plain.coef_, atol=1e-4)


@each(ALL)
def test_random_walks_and_trends_fit(model):
    walks = simulate().cumsum()
    for frame in (walks, walks.add(5 * np.arange(120), axis=0)):
        assert (np.abs(ahead(model, frame)[0] - frame.iloc[-1]) < 0.5 * frame.std()).all()


@each([SparseVAR(1, lam="auto"), *PRESETS])
def test_an_unstable_fit_gets_a_note(model):
    with pytest.warns(Note, match="not stable"):
        fit(model, simulate().add(1.04 ** np.arange(120), axis=0))


@each(ALL)
def test_newest_first_is_sorted_and_a_repeated_date_is_named(model):
    with pytest.warns(Note, match="sorted"):
        np.testing.assert_array_equal(ahead(model, simulate()[::-1]), ahead(model, simulate()))
    with pytest.raises(InputError, match="2024-01-06 is repeated"):
        fit(model, simulate().iloc[[*range(120), 5]])


@each([SparseVAR(1), *FORECASTERS])
def test_a_skipped_date_is_a_missing_row(model):
    frame = simulate()
    frame.iloc[50] = np.nan
    np.testing.assert_array_equal(ahead(model, frame.dropna()), ahead(model, frame))


@each([SparseVAR(1, lam="auto"), *ALL[1:]])  # the default would see other weekdays
def test_trading_days_are_not_gaps(model):
    days = pd.bdate_range(end="2024-06-28", periods=121).drop(pd.Timestamp("2024-05-27"))
    forecast = fit(model, simulate().set_axis(days)).forecast(steps=3)
    np.testing.assert_allclose(forecast, ahead(model, simulate()), rtol=1e-12)
    assert forecast.index[0] == pd.Timestamp("2024-07-01")


@each(WITH_EXOG)
def test_exogenous_variables_are_labelled_and_needed(model):
    price = simulate(seed=1)[["a"]].add_prefix("price_")
    frame = simulate().assign(a=lambda frame: frame["a"] + 4 * price["price_a"])
    fitted = fit(model, frame, price)
    assert fitted.exog_coef_.loc["a", "price_a"] > 1
    with pytest.raises(InputError, match="3 rows"):
        fitted.forecast(steps=3)
    with pytest.raises(InputError, match=r"'one'.* constant"):
        fit(model, frame, price.assign(one=1))


@each(ALL)
def test_columns_are_matched_by_name_when_forecasting(model):
    fitted, newer = fit(model, simulate()), simulate(seed=1)
    assert fitted.forecast_from(newer[["c", "a", "b"]], 3).equals(fitted.forecast_from(newer, 3))
    with pytest.raises(InputError, match="'c'"):
        fitted.forecast_from(newer[["a", "b"]], 3)


@each(VARS)
@settings(max_examples=5)
@given(row=st.integers(1, 119), size=st.floats(-1e6, 1e6))
def test_prediction_never_looks_ahead(model, row, size):
    frame = with_error(simulate())
    fitted, changed = fit(model, frame), frame.copy()
    changed.iloc[row:] += size
    np.testing.assert_array_equal(fitted.predict(changed)[: row + 1], fitted.predict(frame)[: row + 1])
    np.testing.assert_allclose(
        fitted.forecast_from(frame[:row], 1), fitted.predict(frame)[row : row + 1], atol=1e-9
    )


@each(WITH_EXOG)
def test_inputs_are_never_modified_or_kept(model):
    values, exog = with_error(simulate()).to_numpy().copy(), simulate(123, 1, seed=1).to_numpy().copy()
    if model.clean:
        values[70, 0] = np.nan
    before = values.copy(), exog.copy()
    fitted = fit(model, values, exog[:120])
    forecast = fitted.forecast_from(values, 3, exog)
    np.testing.assert_array_equal(values, before[0])
    np.testing.assert_array_equal(exog, before[1])
    values[:], exog[:120] = 0, 0
    np.testing.assert_allclose(fitted.forecast(steps=3, exog=exog[120:]), forecast)


@each(VARS)
def test_a_model_too_large_is_refused_before_allocating(model):
    values = np.random.default_rng(0).standard_normal((100, 5000))
    tracemalloc.start()
    with pytest.raises(InputError, match="limit is 5,000,000"):
        fit(model, values, lags=12)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * values.nbytes


def test_names_stay_text_in_the_terminal_and_in_spreadsheets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_error(simulate(series=4)).set_axis(["<b>x</b>", "=1+1", "[red]y", "\x1b[2Jz"], axis=1).to_csv(
        "in.csv"
    )
    printed = CliRunner().invoke(app, "fit in.csv -o coef.xlsx").stdout
    assert all(name in printed for name in ("<b>x</b>", "=1+1", "[red]y", r"\x1b[2Jz"))
    cells = [
        cell for row in openpyxl.load_workbook("coef.xlsx").active for cell in row if cell.value == "=1+1"
    ]
    assert {cell.data_type for cell in cells} == {"s"}
    CliRunner().invoke(app, "clean in.csv -o out.csv")
    for name in ("out.csv", "out.flags.csv"):
        assert ",'=1+1," in (tmp_path / name).read_text()
