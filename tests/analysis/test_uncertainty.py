"""Intervals, bands and tests against closed forms and known truths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import false_discovery_control

from robust_svar import OLSVAR, InputError, SparseVAR, Zero, load
from robust_svar.datasets import load_macro
from robust_svar.problems import Absolute, Huber, Ridge
from robust_svar.studies import MissingCells, RowOutliers, VARScenario, sparse_process

DRAW = VARScenario(damage=RowOutliers(10, 0.05)).draw(0)


@pytest.fixture(scope="module")
def model():
    return SparseVAR(1).fit(DRAW.series)


def test_missing_last_rows_widen_the_interval_like_further_steps(model):
    gap = np.vstack([DRAW.clean, np.full((3, 6), np.nan)])
    longer = model.forecast_interval(7, history=DRAW.clean, method="gaussian")
    after = model.forecast_interval(4, history=gap, method="gaussian")
    assert_allclose(after.upper - after.lower, (longer.upper - longer.lower)[3:], rtol=1e-8)


@pytest.mark.parametrize("method", ["gaussian", "bootstrap"])
def test_paths_and_intervals_agree_with_the_formula(model, method):
    mean, lower, upper = model.forecast_interval(6, alpha=0.2)
    paths, found = (
        model.simulate(6, 20_000, method=method),
        model.forecast_interval(6, 0.2, method=method, draws=40),
    )
    for bound, expected in [(paths.quantile(0.1), lower), (found.lower, lower), (found.upper, upper)]:
        assert np.abs((np.asarray(bound) - expected) / (upper - mean)).max() < 0.15
    assert (np.diff(found.upper - found.lower, axis=0) > -1e-12).all()


def test_bands_are_open_and_the_same_on_any_workers(model):
    alone, shared = model.irf(4, draws=150, seed=3), model.irf(4, draws=150, seed=3, n_jobs=2)
    assert_array_equal([alone.lower, alone.upper], [shared.lower, shared.upper])
    assert (alone.upper > alone.lower)[1:].all()
    truth = np.array([np.linalg.matrix_power(DRAW.coef[0], h) for h in range(5)])
    assert np.mean((alone.lower <= truth) & (truth <= alone.upper)) > 0.9
    errors = model.conf_int()["std_error"].to_numpy().reshape(6, 6)
    assert np.median((alone.upper - alone.lower)[1] / (3.92 * errors)) == pytest.approx(1, abs=0.15)


def test_a_link_ruled_out_has_no_band():
    bands = SparseVAR(1, constraints=Zero(source=0, target=5)).fit(DRAW.clean).irf(1, draws=20)
    assert bands.lower[1, 5, 0] == bands.upper[1, 5, 0] == 0


@pytest.mark.parametrize(
    ("estimator", "scenario", "repeats"),
    [
        (SparseVAR(1), VARScenario(damage=MissingCells(0.25), rows=300), 12),
        (SparseVAR(1, loss=Absolute(), clean=False, lam=3.0), VARScenario(rows=300), 12),
        (SparseVAR(4, clean=False, lam="bic"), VARScenario(sparse_process(20, 1), rows=70), 1),
        (SparseVAR(4, penalty=Ridge(), clean=False, lam=1.0), VARScenario(sparse_process(20, 1), rows=70), 1),
    ],
    ids=["gaps", "absolute", "wide", "wide ridge"],
)
@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_errors_are_the_size_that_the_intervals_claim(estimator, scenario, repeats):
    scores = []
    for draw in map(scenario.draw, range(repeats)):
        table, truth = estimator.fit(draw.series).conf_int(), np.zeros(estimator.coef_.shape)
        truth[:1] = draw.coef
        scores.append((table["debiased"] - truth.transpose(1, 0, 2).ravel()) / table["std_error"])
    assert np.sqrt(np.mean(np.square(scores))) == pytest.approx(1, abs=0.15)


def test_filled_cells_are_not_evidence(model):
    series = DRAW.clean.copy()
    series[:375, 5] = np.nan
    errors = [
        each.conf_int().query("equation == 5")["std_error"] for each in (SparseVAR(1).fit(series), model)
    ]
    assert 1.6 < np.median(errors[0] / errors[1]) < 2.4


def test_the_network_is_the_true_one(model):
    edges, tests = model.granger_network(fdr=0.001), model.granger_tests()
    assert set(zip(edges["source"], edges["target"], strict=True)) == {(3, 1), (4, 2), (0, 3), (2, 4)}
    assert_allclose(tests["q_value"], false_discovery_control(tests["p_value"]))
    assert model.granger_test(1, 0).p_value == pytest.approx(tests["p_value"][0])


def test_whiteness_sees_a_missing_lag(model):
    assert model.whiteness().p_value > 0.01
    assert OLSVAR(1).fit(DRAW.clean[2:] + DRAW.clean[:-2]).whiteness().p_value < 1e-6


@settings(max_examples=4, deadline=None)
@given(st.lists(st.integers(-6, 6), min_size=6, max_size=6))
def test_units_change_nothing(model, powers):
    units = 10.0 ** np.array(powers)
    other = SparseVAR(1).fit(DRAW.series * units + 50 * units)
    assert_allclose(
        other.granger_tests()["statistic"], model.granger_tests()["statistic"], rtol=1e-4, atol=1e-6
    )
    assert_allclose(other.connectedness().table, model.connectedness().table, atol=1e-5)
    upper = [each.irf(2, True, draws=20).upper for each in (other, model)]
    assert_allclose(upper[0] / units[:, None], upper[1], atol=1e-5)


@pytest.mark.parametrize("options", [{"shrink_to": "random-walk"}, {"loss": Huber()}, {"intercept": False}])
def test_a_saved_model_with_exogenous_terms_does_everything(options, tmp_path):
    data = load_macro()
    series, exog = data.iloc[:-4, :4], data.iloc[:, 4:]
    SparseVAR(2, exog_lags=1, **options).fit(series, exog[:-4]).save(tmp_path / "model")
    model = load(tmp_path / "model")
    own = model.forecast_interval(4, exog=exog[-4:], method="bootstrap", draws=20)
    again = model.forecast_interval(4, exog=exog, history=series, method="bootstrap", draws=20)
    assert_allclose(own, again)
    assert own.lower.index.equals(data.index[-4:])
    assert_allclose(model.irf(1, draws=20).values[1], model.coef_[0], atol=1e-12)
    assert len(model.granger_tests()) == 4 * 5
    assert model.rolling_connectedness(100, stride=50).total.between(0, 100).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.forecast_interval(3, alpha=95), "alpha"),
        (lambda m: m.irf(3, True, generalised=True), "not both"),
        (lambda m: m.irf(3, draws=5), "draws"),
        (lambda m: m.irf(10**9), "limit"),
        (lambda m: m.granger_test("x", 0), "no series 'x'"),
        (lambda m: m.rolling_connectedness(9999), "only 500 rows"),
        (lambda m: SparseVAR().fevd(), "not been fitted"),
    ],
)
def test_bad_options_are_named(model, call, message):
    with pytest.raises(InputError, match=message):
        call(model)
