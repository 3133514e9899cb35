import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from statsmodels.tsa.api import ARIMA, VAR, VECM, AutoReg, ExponentialSmoothing
from statsmodels.tsa.ar_model import ar_select_order

from robust_svar import OLSVAR, InputError, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.plots import plot_comparison
from robust_svar.studies import (
    Autoregression,
    BacktestScenario,
    EachSeries,
    Lagged,
    Naive,
    Study,
    VARScenario,
    backtest,
    compare,
)
from robust_svar.studies.scores import diebold_mariano

MACRO = load_macro().iloc[:, :3]
EXOG = pd.DataFrame({"x": np.random.default_rng(0).standard_normal(len(MACRO))}, MACRO.index)


class Peeks:
    def fit(self, series):
        return self

    def predict(self, series):
        return series


def test_no_outside_model_is_handed_the_row_that_it_predicts():
    estimators = {
        "ours": OLSVAR(1),
        "function": lambda s: LinearRegression().fit(s[:-1], s[1:]),
        "regressor": LinearRegression(),
        "statsmodels": lambda s: VAR(s).fit(1),
        "peeks": Peeks(),
        "naive": Naive(),
    }
    results = Study(VARScenario(following=30), estimators, "forecast_rmse", replications=1).run()
    scores = results.records.set_index("estimator")["forecast_rmse"]
    np.testing.assert_allclose(scores[["function", "regressor", "statsmodels"]], scores["ours"])
    assert scores["peeks"] == pytest.approx(scores["naive"])


def test_outside_coefficients_are_scored_as_ours():
    estimators = [OLSVAR(2), Lagged(LinearRegression(), 2), lambda s: VAR(s).fit(2)]
    records = Study(VARScenario(), estimators, "rmse", replications=1).run().records
    assert records["estimator"].tolist() == ["OLSVAR", "LinearRegression", "<lambda>"]
    np.testing.assert_allclose(records["rmse"], records["rmse"][0])


@pytest.mark.parametrize("exog", [None, EXOG], ids=["plain", "exog"])
def test_least_squares_forecasts_alike_from_each_library(exog):
    def run(estimator):
        return backtest(estimator, MACRO, test=8, steps=3, exog=exog, alpha=0.1)

    ours, theirs = run(OLSVAR(2)), run(lambda s, exog=None: VAR(s, exog).fit(2))
    np.testing.assert_allclose(run(Lagged(LinearRegression(), 2)).predicted, ours.predicted, atol=1e-6)
    np.testing.assert_allclose(theirs.predicted, ours.predicted, atol=1e-6)
    np.testing.assert_allclose(theirs.crps, ours.crps, rtol=1e-4)


OUTSIDE = {
    "trend": lambda s: VAR(s).fit(1, trend="ct"),
    "vecm": lambda s: VECM(s.to_numpy(), deterministic="colo").fit(),
    "arima": EachSeries(lambda y: ARIMA(y, order=(1, 0, 0)).fit(method="burg")),
    "autoreg": EachSeries(lambda y: AutoReg(y, 2).fit()),
    "smoothing": EachSeries(lambda y: ExponentialSmoothing(y).fit(0.3, optimized=False)),
    "neighbours": KNeighborsRegressor(),
    "one output": Lagged(SVR(), 2),
    "autoregression": Autoregression(),
}


@pytest.mark.parametrize("estimator", OUTSIDE.values(), ids=OUTSIDE)
def test_later_rows_never_change_a_forecast_and_the_latest_row_does(estimator):
    changed = MACRO.copy()
    changed.iloc[-3:] += 20
    first, second = (backtest(estimator, data, test=5, steps=2).predicted for data in (MACRO, changed))
    np.testing.assert_array_equal(first[:3], second[:3])
    assert (first[3] != second[3]).any()


@pytest.mark.parametrize("name", ["trend", "vecm"])
def test_trends_run_on_from_a_longer_history(name):
    fitted = OUTSIDE[name](MACRO[:-4])
    path = fitted.predict(4) if name == "vecm" else fitted.forecast(MACRO[:-4].to_numpy(), 4)
    series = MACRO.copy()
    series.iloc[-4:] = path  # so each later forecast must repeat the first
    np.testing.assert_allclose(backtest(OUTSIDE[name], series, test=4).predicted[:, 0], path)


def test_a_statsforecast_model_enters_as_it_is():
    models = pytest.importorskip("statsforecast.models")
    theirs, ours = (
        backtest(each, MACRO, test=6, steps=5, alpha=0.05) for each in (models.SeasonalNaive(4), Naive(4))
    )
    np.testing.assert_allclose(theirs.predicted, ours.predicted, rtol=1e-5)
    np.testing.assert_allclose(theirs.crps, ours.crps, rtol=0.05)


def test_the_autoregression_is_statsmodels_at_the_order_of_aic():
    model = Autoregression(max_lags=6).fit(MACRO)
    for name, y in MACRO.items():
        lags = ar_select_order(y.to_numpy(), 6, "aic").ar_lags
        peer = AutoReg(y.to_numpy(), lags, hold_back=6).fit().get_prediction(len(y), len(y) + 3)
        mean, lower, _ = model.forecast_interval(4)
        np.testing.assert_allclose(mean[name], peer.predicted_mean)
        np.testing.assert_allclose(mean[name] - lower[name], 1.96 * peer.se_mean, rtol=0.03)


def test_a_seasonal_baseline_bridges_a_gap_with_the_season_before():
    assert Naive(3).fit([1, 2, 3, 4, np.nan, 6]).forecast(4).ravel().tolist() == [4, 2, 6, 4]


def test_the_crps_is_near_the_closed_form_for_normal_noise():
    result = backtest(model := Autoregression(1), MACRO, test=60, alpha=0.05)
    sigma = model.fit(MACRO[:-60]).noise_
    z = (result.actual - result.predicted) / sigma
    exact = sigma * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    assert result.crps.mean() == pytest.approx(exact.mean(), rel=0.02)
    np.testing.assert_array_equal(result.covered, abs(z) < stats.norm.isf(0.025))


def test_diebold_mariano_is_the_t_test_at_one_step_and_keeps_its_size_with_overlap():
    noise = np.random.default_rng(0).standard_normal((1500, 83))
    assert diebold_mariano(noise[0] + 0.2) == pytest.approx(stats.ttest_1samp(noise[0] + 0.2, 0).pvalue)
    overlapping = sum(noise[:, lag : 80 + lag] for lag in range(4))
    assert 0.035 < np.mean([diebold_mariano(each, 4) < 0.05 for each in overlapping]) < 0.08
    assert np.mean([diebold_mariano(each, 1) < 0.05 for each in overlapping]) > 0.2


@pytest.fixture(scope="module")
def result():
    return compare(MACRO, OLSVAR(1), test=24)


def test_a_comparison_is_free_of_units_and_agrees_with_its_backtests(result):
    assert list(result.backtests) == ["OLSVAR", "naive", "seasonal naive", "autoregression"]
    rescaled = compare(MACRO * [1e6, 1, 1e-4] + [0, 50, 0], OLSVAR(1), test=24)
    pd.testing.assert_frame_equal(rescaled.table(), result.table(), rtol=1e-5)
    own, base = (result.backtests[name].by_series()["mspe"] for name in ("OLSVAR", "autoregression"))
    np.testing.assert_allclose(result.by_series().loc["OLSVAR", "relative_mse"], own / base)
    assert result.summary().loc["OLSVAR", "relative_mse"] == pytest.approx(stats.gmean(own / base))
    assert result.against("naive").by_step().loc["naive", "relative_mae"].tolist() == [1] * 4


def test_a_real_data_study_gives_the_same_scores(result):
    record = Study(BacktestScenario(MACRO, test=24, steps=4), OLSVAR(1)).run().records.iloc[0]
    expected = result.summary().loc["OLSVAR"]
    np.testing.assert_allclose(record[expected.index].astype(float), expected)


def test_the_plot_shows_the_scores(result):
    drawn = plot_comparison(result).axes[0].lines[0].get_ydata()
    np.testing.assert_array_equal(drawn, result.by_step().loc["OLSVAR", "relative_mse"])


def test_gaps_and_a_model_without_intervals():
    series = MACRO.copy()
    series.iloc[[0, 50, -9, -1], 1] = np.nan
    assert compare(series, SparseVAR(1), test=12).summary().iloc[:, :4].notna().all(axis=None)
    scores = compare(MACRO, LinearRegression(), test=12).summary().iloc[0]
    assert scores.isna().tolist() == [False, False, True, True, False]
    with pytest.raises(InputError, match="OLSVAR: A value is missing"):
        compare(series, OLSVAR(1))


def test_a_series_that_is_forecast_exactly_does_not_decide_the_scores():
    plain, more = (
        compare(data, Naive(2), test=8).summary() for data in (MACRO, MACRO.assign(row=np.arange(202) / 7))
    )
    pd.testing.assert_frame_equal(plain.drop(columns="coverage"), more.drop(columns="coverage"))


def test_a_baseline_forecasts_through_gaps_alike_from_one_origin_and_from_all():
    series = MACRO.mask(np.random.default_rng(0).random(MACRO.shape) < 0.15)
    model = Autoregression().fit(series[:-20])
    each = [model.forecast_from(series[:origin], 1).iloc[0] for origin in range(-20, 0)]
    np.testing.assert_allclose(backtest(model, series, test=20).predicted[:, 0], each)
