import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from robust_svar import OLSVAR, InputError, SparseVAR, load
from robust_svar.datasets import load_macro
from robust_svar.series.transforms import TRANSFORMS, Transform
from robust_svar.structural import Recursive
from robust_svar.studies import backtest

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
LEVELS = load_macro(levels=True)[["realgdp", "cpi", "unemp", "m1"]]
CODES = {"realgdp": "logdiff", "cpi": 6, "m1": "log"}
BY_HAND = LEVELS.assign(
    realgdp=np.log(LEVELS["realgdp"]).diff(), cpi=np.log(LEVELS["cpi"]).diff().diff(), m1=np.log(LEVELS["m1"])
)[2:]


@settings(max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(list(TRANSFORMS)), min_size=1, max_size=4), st.integers(0, 100))
def test_undoing_gives_the_values_back(names, seed):
    transform, values = Transform(tuple(names)), np.random.default_rng(seed).uniform(1, 2, (9, len(names)))
    assert np.isnan(transform.apply(values)).sum(axis=0).max() == transform.lost
    assert_allclose(transform.undo(transform.apply(values)[3:], values[:3]), values[3:])


def test_the_fit_is_that_of_the_transformed_series_and_forecasts_come_back():
    model, expected = OLSVAR(2, transform=CODES).fit(LEVELS), OLSVAR(2).fit(BY_HAND)
    assert_allclose(model.coef_, expected.coef_, atol=1e-8)
    assert_allclose(model.sigma_, expected.sigma_, atol=1e-12)
    assert_allclose(model.residuals_[2:], expected.residuals_, atol=1e-9)
    for method in ("conf_int", "granger_tests", "adf"):
        pd.testing.assert_frame_equal(
            getattr(model, method)(), getattr(expected, method)(), rtol=0.02, atol=1e-3
        )
    ahead, found = expected.forecast(8), model.forecast(8)
    inflation = np.log(LEVELS["cpi"]).diff().iloc[-1] + ahead["cpi"].cumsum()
    assert_allclose(found["cpi"], LEVELS["cpi"].iloc[-1] * np.exp(inflation.cumsum()))
    assert_allclose(found[["unemp", "m1"]], ahead.assign(m1=np.exp(ahead["m1"]))[["unemp", "m1"]])
    assert_allclose(model.forecast_interval(8).upper["m1"], np.exp(expected.forecast_interval(8).upper["m1"]))
    assert_allclose(model.identify(Recursive()).history().total[2:], BY_HAND, atol=1e-9)


@pytest.mark.parametrize("name", ["logdiff2", "growthdiff"])
def test_intervals_hold_the_paths_of_the_transformed_series(name):
    series, transform = LEVELS[["cpi", "m1"]], Transform((name, name))
    model = OLSVAR(2, transform=name).fit(series)
    paths = OLSVAR(2).fit(transform.apply(series.to_numpy())[2:]).simulate(6, 10_000, seed=1).values
    _, lower, upper = model.forecast_interval(6, 0.2)
    paths = transform.undo(paths, series.to_numpy())
    assert_allclose(np.mean((paths > lower.to_numpy()) & (paths < upper.to_numpy()), axis=0), 0.8, atol=0.02)


def test_the_default_predicts_backtests_and_is_saved_in_the_data_s_units(tmp_path):
    SparseVAR(transform=CODES).fit(LEVELS[:180]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert "logdiff2 of cpi" in model.summary()
    predicted = model.predict(LEVELS[:190])
    assert_allclose(predicted[-1:], model.forecast_from(LEVELS[:189], 1), rtol=1e-4)
    assert_allclose(predicted[180:], LEVELS[180:190], rtol=0.08)
    mean, lower, upper = model.forecast_interval(8)
    assert ((lower < mean) & (mean < upper)).all(axis=None)
    assert ((lower < LEVELS[180:188]) & (LEVELS[180:188] < upper)).mean(axis=None) > 0.8
    assert backtest(OLSVAR(2, transform=CODES), LEVELS, test=10, steps=2).mape < 0.05


def test_a_wrong_or_missing_level_is_one_cell_and_does_not_move_the_forecast():
    damaged = LEVELS[:190].copy()
    damaged.iloc[100, 1], damaged.iloc[-1, 0] = -999, np.nan
    model, expected = (SparseVAR(4, transform=CODES).fit(each) for each in (damaged, LEVELS[:190]))
    assert model.outliers_.iloc[99:102, 1].tolist() == [False, True, False]
    assert model.cleaned_.iloc[100, 1] == pytest.approx(LEVELS.iloc[100, 1], rel=0.01)
    found, whole = model.forecast_interval(4), expected.forecast_interval(4)
    assert_allclose(found.mean, whole.mean, rtol=0.03)
    assert (found.upper - found.lower).iloc[0, 0] > 1.15 * (whole.upper - whole.lower).iloc[0, 0]


@pytest.mark.parametrize(
    ("series", "transform", "message"),
    [
        (LEVELS, "sqrt", "must be one of"),
        (LEVELS, {"gdp": "log"}, "no series 'gdp'"),
        (LEVELS - 5, "log", "undefined for the .* column 'unemp'"),
        (LEVELS.assign(time=np.arange(203.0)), "diff", "'time' is constant after"),
        (LEVELS[:12], "diff2", "needs at least 14 rows"),
    ],
)
def test_bad_transforms_are_named(series, transform, message):
    with pytest.raises(InputError, match=message):
        OLSVAR(2, transform=transform).fit(series)


def test_a_history_or_scenario_without_a_log_is_refused():
    model = OLSVAR(2, transform={"m1": "log", "cpi": "growth"}).fit(LEVELS)
    with pytest.raises(InputError, match="of the history"):
        model.forecast_from(LEVELS.assign(m1=0.0), 2)
    with pytest.raises(InputError, match="takes its log"):
        model.forecast(2, given={"m1": [-1]})
    with pytest.raises(InputError, match="the step before"):
        model.forecast(2, given={"cpi": [None, 220]})
