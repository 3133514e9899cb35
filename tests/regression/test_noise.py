"""What is found in the noise, and the prediction intervals that follow it."""

import numpy as np
import pytest

import robust_svar
from benchmarks.regression_noise import undamaged_data
from robust_svar import RobustRegression
from robust_svar.regression.noise.spread import fit_spread, spread_at
from robust_svar.regression.noise.tails import standing_apart


def fitted(kind, rows=1000):
    return RobustRegression().fit(*undamaged_data(kind, rows, np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("kind", "found"),
    [
        ("normal", set()),
        ("noisy group", {"spread"}),
        ("exponential", {"skew"}),
        ("heavy tails", {"heavy tails"}),
    ],
)
def test_the_kind_of_noise_is_named_and_no_other(kind, found):
    assert set(fitted(kind).noise_.findings) == found


@pytest.mark.parametrize(
    ("kind", "phrase"),
    [("curved", "curvature in x0"), ("binary", "with 2 values"), ("zero-inflated", "a mass at zero (5")],
)
def test_structure_is_described(kind, phrase):
    assert phrase in str(fitted(kind).noise_)


@pytest.mark.parametrize("kind", ["noisy group", "proportional", "exponential", "heavy tails"])
def test_prediction_intervals_miss_equally_on_each_side_at_low_and_high_x(kind):
    X, y = undamaged_data(kind, 20_000, np.random.default_rng(1))
    _, lower, upper = fitted(kind, 2000).predict_interval(X, alpha=0.2)
    column = X[:, int(kind == "noisy group")]
    for rows in (column >= np.quantile(column, 0.8), column <= np.median(column)):
        np.testing.assert_allclose([np.mean((y < lower)[rows]), np.mean((y > upper)[rows])], 0.1, atol=0.04)


def test_prediction_intervals_reach_beyond_a_small_sample_and_respect_a_floor():
    fit = fitted("zero-inflated", 80)
    _, lower, upper = fit.predict_interval(np.zeros((1, 2)), alpha=1e-4)
    assert lower[0] == 0
    assert upper[0] > 1.5 * fit.y_[~fit.outliers_].max()


def test_standardised_residuals_allow_for_the_spread():
    fit = fitted("noisy group")
    np.testing.assert_allclose(fit.diagnostics().groupby(fit.X_[:, 1])["standardised"].std(), 1, atol=0.15)


def test_a_saved_model_keeps_its_noise_and_clusters(tmp_path):
    X, y = undamaged_data("proportional", 200, np.random.default_rng(0))
    fit = RobustRegression().fit(X, y, groups=np.arange(200) % 20)
    expected = fit.predict_interval(X), fit.conf_int()
    fit.save(tmp_path / "model")
    loaded = robust_svar.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_interval(X), expected[0])
    np.testing.assert_array_equal(loaded.conf_int(), expected[1])


def test_the_spread_of_two_causes_is_recovered_despite_outliers():
    rng = np.random.default_rng(0)
    columns = np.array([rng.uniform(0, 3, 4000), rng.random(4000) < 0.3, rng.normal(size=4000)])
    truth = (1 + columns[0]) * (1 + 2 * columns[1])
    errors = truth * rng.normal(size=4000) + 1000 * (rng.random(4000) < 0.1)
    assert np.log(spread_at(fit_spread(columns, errors, 6.6), columns) / truth).std() < 0.08


def test_a_spread_that_vanishes_is_not_followed_to_zero():
    rng = np.random.default_rng(0)
    columns = rng.uniform(0, 1, (1, 2000))
    spread = spread_at(fit_spread(columns, columns[0] ** 2 * rng.normal(size=2000), 6.6)[:1], columns)
    assert spread.mean() / spread.min() < 18


@pytest.mark.parametrize("draw", ["standard_normal", "standard_exponential", "lognormal", "laplace"])
def test_ordinary_tails_seldom_stand_apart(draw):
    samples = getattr(np.random.default_rng(0), draw)(size=(300, 60))
    assert np.mean([standing_apart(each - np.median(each), 29).likely for each in samples]) < 0.008


def test_scatter_with_no_variance_stands_apart_though_there_is_no_gap():
    rng = np.random.default_rng(0)
    values = rng.normal(size=1000) * np.where(np.arange(1000) < 100, np.exp(rng.uniform(0, 8, 1000)), 1)
    assert standing_apart(values, 499).likely[np.abs(values) > 20].all()


def test_a_bump_in_the_tail_of_a_large_sample_does_not():
    rng = np.random.default_rng(0)
    values = np.append(rng.uniform(-1, 1, 5000), rng.uniform(1, 1.4, 3000))
    assert not standing_apart(values, 3999).likely.any()


def test_a_long_tail_is_given_back_up_to_the_outliers():
    rng = np.random.default_rng(0)
    values = np.append(rng.exponential(size=9000), rng.normal(10, 0.1, 1000)) - 0.8
    assert standing_apart(values, 4999).likely.sum() in range(1000, 1004)


def test_a_row_on_the_edge_is_a_close_call():
    noise = np.random.default_rng(0).normal(size=99)
    verdicts = [
        sum(marks[0] for marks in standing_apart(np.append(size, noise), 49))
        for size in np.arange(2, 15, 0.5)
    ]
    assert verdicts == sorted(verdicts)
    assert set(verdicts) == {0, 1, 2, 3}
