"""Conditional forecasts, against statsmodels' Kalman smoother."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from robust_svar import OLSVAR, InputError, SparseVAR
from robust_svar.datasets import load_macro

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
MACRO = load_macro()[["gdp", "inflation", "unemployment", "tbill"]]
DATA, FUTURE = MACRO[:-8], MACRO[-8:]
GIVEN = FUTURE.where(np.random.default_rng(0).random(FUTURE.shape) < 0.3)


def smoothed(coef, intercept, sigma, recent, rows):
    """The mean and the deviation of each cell of `rows`, which follow `recent`."""
    (lags, k, _), size = coef.shape, coef.shape[0] * coef.shape[1]
    smoother = KalmanSmoother(k, size, k, design=np.eye(k, size), selection=np.eye(size, k), state_cov=sigma)
    smoother["transition"] = np.vstack([np.hstack(coef), np.eye(size - k, size)])
    smoother["state_intercept"] = np.r_[intercept, np.zeros(size - k)]
    smoother.bind(np.ascontiguousarray(np.vstack([np.full(k, np.nan), rows])))
    smoother.initialize_known(np.asarray(recent)[::-1][:lags].ravel(), np.zeros((size, size)))
    found = smoother.smooth()
    variance = np.diagonal(found.smoothed_state_cov[:k, :k])[1:]
    return found.smoothed_state[:k, 1:].T, np.sqrt(np.maximum(variance, 0))


@pytest.fixture(scope="module")
def model():
    return OLSVAR(3).fit(DATA)


@pytest.fixture(scope="module")
def default():
    return SparseVAR().fit(DATA)


def test_means_and_intervals_are_the_smoother_s(model):
    mean, deviation = smoothed(model.coef_, model.intercept_, model.sigma_.to_numpy(), DATA, GIVEN)
    found = model.forecast_interval(8, alpha=0.3173105078629141, given=GIVEN)
    assert_allclose(model.forecast(8, given=GIVEN), mean, atol=1e-10)
    assert_allclose((found.upper - found.mean) ** 2, deviation**2, atol=1e-10)
    assert found.lower.where(GIVEN.notna()).equals(GIVEN)


def test_a_gap_in_the_last_rows_is_smoothed_too():
    model = OLSVAR(2, clean=True).fit(DATA[:100])
    history, given = DATA[:140].copy(), DATA[140:143].assign(gdp=np.nan, tbill=np.nan)
    history.iloc[-1, 0] = np.nan
    history.iloc[-1, 1:] = model.forecast_from(history[:-1], 1).iloc[0, 1:]
    free, found = (
        model.forecast_interval(3, 0.3173105078629141, history=history, given=each) for each in (None, given)
    )
    rows = pd.concat([history[-1:], given])
    _, deviation = smoothed(model.coef_, model.intercept_, model.sigma_.to_numpy(), history[:-1], rows)
    spikes = model.repair_.filter.spikes.variance * given.isna()
    assert_allclose((found.upper - found.mean) ** 2 - spikes, deviation[1:] ** 2, atol=1e-8)
    assert (found.upper - found.lower < free.upper - free.lower).all(axis=None)


def test_a_scenario_for_log_differences_is_one_for_the_logs():
    levels = load_macro(levels=True)[["realgdp", "cpi", "unemp"]]
    model = OLSVAR(1, transform={"realgdp": "logdiff", "cpi": "logdiff"}).fit(levels[:-6])
    given, logs = (
        levels[-6:].copy(),
        levels.assign(realgdp=np.log(levels["realgdp"]), cpi=np.log(levels["cpi"])),
    )
    given.iloc[:5, 0] = given.iloc[2:, 1] = given["unemp"] = np.nan
    (A,), unit = model.coef_, np.diag([1.0, 1.0, 0.0])
    rows = logs[-6:].where(given.notna())
    mean, deviation = smoothed(
        np.array([A + unit, -A @ unit]), model.intercept_, model.sigma_.to_numpy(), logs[:-6], rows
    )
    found = model.forecast_interval(6, 0.3173105078629141, given=given)
    for ours, expected in [(found.mean, mean), (found.upper, mean + deviation)]:
        assert_allclose(ours, np.column_stack([np.exp(expected[:, :2]), expected[:, 2]]), rtol=1e-7)


@pytest.mark.parametrize("method", ["gaussian", "bootstrap"])
def test_paths_pass_through_the_given_cells_and_spread_as_the_formula_says(model, method):
    mean, lower, upper = model.forecast_interval(8, 0.2, given=GIVEN)
    paths = model.simulate(8, 5000, given=GIVEN, method=method)
    assert (paths.values == GIVEN.to_numpy())[:, GIVEN.notna()].all()
    assert ((paths.quantile(0.9) - upper) / (upper - mean + 1e-9)).abs().max(axis=None) < 0.3
    found = model.forecast_interval(8, 0.2, given=GIVEN, method=method, draws=20)
    assert ((found.lower - lower) / (upper - mean + 1e-9)).abs().max(axis=None) < 0.3


def test_giving_the_forecast_itself_changes_nothing_and_narrows_the_intervals(default):
    free = default.forecast_interval(8)
    found = default.forecast_interval(8, given=free.mean[["unemployment"]])
    assert_allclose(found.mean, free.mean, atol=1e-9)
    assert ((found.upper - found.lower) < 0.97 * (free.upper - free.lower))["gdp"].all()


def test_a_nowcast_beats_the_forecast(default):
    errors = [
        [
            default.forecast_from(MACRO[:row], 1, given=given).iloc[0, 0] - MACRO.iloc[row, 0]
            for given in (None, MACRO.iloc[[row], 1:])
        ]
        for row in range(60, 200, 5)
    ]
    forecast, nowcast = np.mean(np.square(errors), axis=0)
    assert nowcast < 0.85 * forecast


def test_scenarios_may_be_sparse_tables_mappings_or_arrays(model):
    table = FUTURE * np.nan
    table.iloc[[1, 5], 3] = 0.5, -1.0
    expected = model.forecast(8, given=table)
    sparse = table[["tbill"]].dropna()
    for given in (
        sparse,
        sparse["tbill"].to_timestamp(),
        table.to_numpy(),
        {"tbill": [None, 0.5, *[None] * 3, -1]},
    ):
        assert_allclose(model.forecast(8, given=given), expected)


def test_all_the_series_of_an_identity_can_be_given():
    series = DATA.assign(total=DATA["gdp"] + DATA["tbill"])
    given = FUTURE[["gdp", "tbill"]].assign(total=FUTURE["gdp"] + FUTURE["tbill"])
    assert SparseVAR(2).fit(series).forecast(8, given=given).abs().max(axis=None) < 20


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DATA[-1:], "must come after the data"),
        (FUTURE, "within the steps"),
        ({"gdp": range(5)}, "row 5"),
        ({"gnp": [1]}, "no series 'gnp'"),
        (np.ones((2, 3)), "all 4 columns"),
    ],
)
def test_bad_scenarios_are_named(model, given, message):
    with pytest.raises(InputError, match=message):
        model.forecast(4, given=given)
