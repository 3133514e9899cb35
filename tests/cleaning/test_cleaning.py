import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_svar import AL, HAL, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign
from robust_svar.studies import (
    CellOutliers,
    HeavyTails,
    MissingCells,
    RowOutliers,
    RunOutliers,
    Shocks,
    VARScenario,
    sparse_process,
)

CLEAN = VARScenario().draw(0)


@pytest.fixture(scope="module")
def model():
    return SparseVAR(1).fit(CLEAN.series)


def rmse(fitted, draw):
    return np.sqrt(np.mean((fitted.coef_ - draw.coef) ** 2))


def test_moments_and_products_agree_with_the_written_out_design():
    rng, design = np.random.default_rng(0), LagDesign(3, 2, ((0, 0), (0, 5)))
    values, exog, weights = rng.standard_normal((9000, 3)), rng.standard_normal((9000, 1)), rng.random(9000)
    X, B = design.matrix(values, exog), rng.standard_normal((design.width, 3))
    both = np.hstack([X, values[5:]])
    moments, rows = ImputedData(values, weights).moments(design, exog)
    np.testing.assert_allclose(moments, both.T * weights[5:] @ both)
    assert rows == pytest.approx(weights[5:].sum())
    np.testing.assert_allclose(design.times(values, exog, B), X @ B, atol=1e-12)


@pytest.mark.parametrize(
    "damage",
    [RowOutliers(10, 0.05), RowOutliers(5, 0.05), CellOutliers(5, 0.07, "outward"), RunOutliers(8, 0.03)],
)
def test_errors_are_found_and_the_fit_recovers(damage):
    draw = VARScenario(damage=damage).draw(0)
    given = draw.series.copy()
    fitted = SparseVAR(1).fit(draw.series)
    assert fitted.outliers_[draw.errors].mean() >= 0.9
    assert fitted.outliers_[~draw.errors].mean() < 0.01
    assert rmse(fitted, draw) < 0.025 < rmse(HAL(1).fit(draw.series), draw)
    np.testing.assert_array_equal(draw.series, given)
    np.testing.assert_array_equal(fitted.cleaned_[~fitted.outliers_], given[~fitted.outliers_])


def test_clean_series_are_left_alone(model):
    assert model.outliers_.mean() < 0.001
    np.testing.assert_allclose(model.coef_, AL(1).fit(CLEAN.series).coef_, atol=0.01)


@pytest.mark.parametrize("damage", [Shocks(8, 0.02), HeavyTails(3, whole_rows=True)])
def test_shocks_are_kept(damage):
    draw = VARScenario(damage=damage).draw(0)
    fitted = SparseVAR(1).fit(draw.series)
    assert fitted.outliers_.mean() < 0.003
    shocks = fitted.flags_.query("kind == 'shock'")
    assert len(shocks) >= 10
    assert shocks["observed"].equals(shocks["repaired"])
    np.testing.assert_allclose(fitted.sigma_.diagonal(), draw.innovations.var(axis=0), rtol=0.15)


def test_real_crises_are_not_errors_but_a_slipped_decimal_point_is():
    macro = load_macro()
    assert SparseVAR().fit(macro).outliers_.sum().sum() <= 1
    truth = macro.loc["1999Q4", "gdp"]
    macro.loc["1999Q4", "gdp"] *= 10
    [flag] = SparseVAR().fit(macro).flags_.query("kind == 'error' and series == 'gdp'").itertuples()
    assert (str(flag.time), flag.observed) == ("1999Q4", 10 * truth)
    assert flag.repaired == pytest.approx(truth, abs=4)


@pytest.mark.parametrize("rows", [[7], [0], [499], slice(200, 290), slice(0, 500, 6)])
@pytest.mark.parametrize("code", [-9999, 1e30])
def test_sentinels(rows, code):
    series = CLEAN.series.copy()
    series[rows, 0] = code
    fitted = SparseVAR(1).fit(series)
    assert fitted.outliers_[rows, 0].all()
    assert rmse(fitted, CLEAN) < 0.025
    assert abs(fitted.forecast(1)).max() < 6


def test_gaps_late_starts_and_a_ragged_end():
    draw = VARScenario(damage=MissingCells(0.1)).draw(0)
    series = draw.series.copy()
    series[:200, 0] = series[300:350, 5] = series[400:403] = series[-1, :3] = np.nan
    fitted = SparseVAR(1).fit(series)
    assert rmse(fitted, draw) < 0.03
    assert not fitted.outliers_[np.isnan(series)].any()
    assert np.corrcoef(fitted.cleaned_[:200, 0], draw.clean[:200, 0])[0, 1] > 0.7
    np.testing.assert_allclose(fitted.sigma_.diagonal(), 1, atol=0.25)
    assert np.isfinite(fitted.forecast(2)).all()


def test_a_preset_cleans_when_asked():
    draw = VARScenario(sparse_process(5, 2), damage=(CellOutliers(10, 0.03), MissingCells(0.05))).draw(0)
    assert rmse(HAL(2, clean=True).fit(draw.series), draw) < 0.04


@pytest.mark.parametrize("size", [8, 30, 1e4])
def test_one_bad_latest_reading_does_not_wreck_the_forecast(model, size):
    bad = CLEAN.series.copy()
    bad[-1, 0] += size
    for forecast in (model.forecast_from(bad, 1), SparseVAR(1).fit(bad).forecast(1)):
        assert abs(forecast - model.forecast(1)).max() < 2


@pytest.mark.parametrize("series", [[0], [3], list(range(6))])
def test_a_change_of_level_is_followed(model, series):
    moved = CLEAN.following.copy()
    moved[100:, series] += 15
    plain = model.dynamics_.predict(moved, np.empty((len(moved), 0)))
    assert np.median(abs(model.predict(moved) - plain)[104:].max(axis=1)) < 1e-9
    np.testing.assert_allclose(model.predict(moved)[104:110], plain[104:110], atol=1e-9)


def test_a_late_change_of_level_in_the_training_rows_is_no_error():
    moved = CLEAN.series.copy()
    moved[-30:, 5] += 15
    fitted = SparseVAR(1).fit(moved)
    assert not fitted.outliers_[-30:, 5].any()
    assert fitted.forecast(1)[0, 5] > 9


@given(seed=st.integers(0, 999), cut=st.integers(2, 59))
def test_predict_never_looks_ahead_and_agrees_with_forecast(model, seed, cut):
    series = VARScenario(rows=60, damage=(CellOutliers(8, 0.05), MissingCells(0.05))).draw(seed).series
    other = np.vstack([series[:cut], 100 + series[cut:]])
    np.testing.assert_array_equal(model.predict(series)[: cut + 1], model.predict(other)[: cut + 1])
    np.testing.assert_allclose(model.forecast_from(series[:cut], 1)[0], model.predict(series)[cut], atol=1e-9)


@pytest.mark.parametrize("period", [7, 150])
def test_a_large_effect_of_an_exogenous_dummy_is_no_error(period):
    events = 1.0 * (np.arange(500) % period == 3)
    fitted = SparseVAR(1).fit(CLEAN.series + np.outer(events, [0, 15, 0, 0, 0, 0]), events)
    assert not fitted.outliers_[events > 0].any()
    assert fitted.exog_coef_[1, 0] == pytest.approx(15, abs=1.5)


def test_a_shop_that_is_shut_at_weekends_keeps_its_zeros():
    frame = pd.DataFrame(CLEAN.series, pd.date_range("2024-01-01", periods=500))
    frame[1] = np.where(frame.index.day_of_week == 6, 0, 100 + frame[1])
    assert not SparseVAR(1).fit(frame).outliers_[1][frame[1] == 0].any()


def test_a_peg_is_no_code_but_a_code_is_found_among_few_levels_and_in_the_majority():
    series, rng = CLEAN.series.copy(), np.random.default_rng(0)
    series[:, 1] = np.where(np.arange(500) < 150, 7, 10 + 0.1 * series[:, 1])
    series[:, 2] = rng.integers(0, 2, 500)
    series[50:70, 2] = series[rng.random(500) < 0.6, 5] = -9999
    outliers = SparseVAR(1).fit(series).outliers_
    assert not outliers[:149, 1].any()
    assert outliers[series == -9999].all()
