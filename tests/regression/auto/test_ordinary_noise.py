"""The default keeps the rows that ordinary noise explains, and still finds gross outliers among them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.regression_noise import KINDS, damaged_data, undamaged_data
from robust_svar import Note, RobustRegression
from robust_svar.studies import RegressionScenario


def dropped(make, count=10):
    """Each seed's flags."""
    return np.array(
        [RobustRegression().fit(*make(np.random.default_rng(seed))).outliers_ for seed in range(count)]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_undamaged_data_keep_their_rows(kind):
    assert dropped(lambda rng: undamaged_data(kind, 200, rng), 15).mean() < 0.004


@pytest.mark.parametrize("kind", KINDS)
def test_gross_outliers_are_found_in_ordinary_noise(kind):
    for seed, how in enumerate(["y", "x and y"] * 2):
        X, y, bad = damaged_data(kind, 200, how, 0.2, np.random.default_rng(seed))
        flags = RobustRegression().fit(X, y).outliers_
        assert flags[bad].mean() > 0.85
        assert flags[~bad].mean() < 0.04


@pytest.mark.parametrize("rows", [150, 2500])
@pytest.mark.parametrize("kind", ["exponential", "rating", "zero-inflated"])
def test_the_order_of_the_rows_changes_nothing(kind, rows):
    rng = np.random.default_rng(0)
    X, y, _ = damaged_data(kind, rows, "y", 0.1, rng)
    y += np.where(np.arange(rows) < 10, np.linspace(0, 8, rows)[::-1].round(), 0)  # some close calls
    order = rng.permutation(rows)
    first, second = RobustRegression().fit(X, y), RobustRegression().fit(X[order], y[order])
    np.testing.assert_array_equal(second.outliers_, first.outliers_[order])
    np.testing.assert_array_equal(second.params_, first.params_)
    np.testing.assert_allclose(second.conf_int(), first.conf_int())
    np.testing.assert_allclose(second.predict_interval(X[:5]), first.predict_interval(X[:5]))


@pytest.mark.parametrize("name", ["engel", "fair", "anes96", "grunfeld"])
def test_real_data_keep_their_rows(name):
    data = getattr(sm.datasets, name).load_pandas()
    assert RobustRegression().fit(data.exog, data.endog).outliers_.mean() < 0.01


def test_a_trial_with_a_mass_at_zero_gives_the_difference_of_means():
    rng = np.random.default_rng(0)
    treated = rng.random(400) < 0.4
    pay = (rng.random(400) < 0.65 + 0.1 * treated) * rng.gamma(1.5, 5, 400)
    fit = RobustRegression().fit(treated[:, None], pay)
    assert fit.coef_[0] == pytest.approx(pay[treated].mean() - pay[~treated].mean())


@pytest.mark.parametrize("zeros", [0.2, 0.8])
def test_zeros_far_from_the_other_values_are_kept(zeros):
    def make(rng):
        return rng.normal(size=(200, 2)), (rng.random(200) > zeros) * rng.normal(2000, 100, 200)

    assert not dropped(make, 4).any()


def test_a_code_for_missing_values_is_not_a_mass():
    X, y = undamaged_data("zero-inflated", 200, np.random.default_rng(0))
    y[:40] = -999
    np.testing.assert_array_equal(RobustRegression().fit(X, y).outliers_, y == -999)


def test_a_small_binary_sample_loses_no_row():
    assert not dropped(lambda rng: (rng.normal(size=(17, 3)), rng.random(17) < 0.35), 60).any()


def test_a_rating_with_two_modes_loses_no_row():
    def make(rng):
        return rng.normal(size=(900, 1)), rng.choice(7, 900, p=[0.02, 0.05, 0.27, 0.2, 0.09, 0.24, 0.13])

    assert not dropped(make, 3).any()


def test_a_group_that_is_far_noisier_is_kept():
    def make(rng):
        noisy = np.arange(200) < 50
        return np.column_stack([rng.normal(size=200), noisy]), rng.normal(size=200) * (1 + 19 * noisy)

    assert dropped(make).mean() < 0.005


def test_an_interaction_is_not_a_cell_of_outliers():
    def make(rng):
        X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
        return X, 10 * X.prod(axis=1) + rng.normal(size=80)

    assert dropped(make).mean() < 0.005


def test_a_curve_over_a_skewed_predictor_is_kept():
    def make(rng):
        x = rng.lognormal(0, 0.6, 100)
        return x[:, None], x + 0.5 * x**2 + 0.3 * rng.normal(size=100)

    assert dropped(make, 30).mean() < 0.005


def test_large_cases_that_follow_the_slope_are_kept():
    def make(rng):
        size = np.append(rng.uniform(1, 10, 160), rng.uniform(40, 100, 40))
        return size[:, None], size * (1 + 0.5 * (size > 20) + 0.4 * rng.normal(size=200))

    assert dropped(make).mean() < 0.01


def test_zeros_of_a_predictor_are_not_leverage_points():
    def make(rng):
        log_pay = (rng.random(400) < 0.7) * rng.normal(10, 0.5, 400)
        return log_pay[:, None], rng.random(400) < np.clip(0.5 + 0.4 * (log_pay - 10), 0.3, 1)

    assert not dropped(make, 4).any()


def test_errors_in_x_are_found_together_where_each_looks_like_noise():
    for seed in range(5):
        X, y, bad = damaged_data("count", 300, "x", 0.2, np.random.default_rng(seed))
        assert RobustRegression().fit(X, y).outliers_[bad].mean() > 0.9


def test_remote_rows_that_a_weak_slope_cannot_check_do_not_narrow_the_intervals():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100)
    y, bulk = 0.1 * x + rng.normal(size=100), np.arange(100) >= 20
    fit = RobustRegression().fit((x + 10 * ~bulk)[:, None], y)
    assert not fit.outliers_.any()
    assert fit.stderr_[1] >= sm.OLS(y[bulk], sm.add_constant(x[bulk])).fit().HC3_se[1]


def test_remote_rows_that_the_slope_confirms_do_narrow_them():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100) + 10 * (np.arange(100) < 20)
    y = 2 * x + rng.normal(size=100)
    np.testing.assert_allclose(
        RobustRegression().fit(x[:, None], y).stderr_, sm.OLS(y, sm.add_constant(x)).fit().HC3_se
    )


def test_outliers_that_a_noisy_group_hides_are_suspects_and_widen_the_intervals():
    rng = np.random.default_rng(0)
    noisy, bad = np.arange(2000) < 200, np.arange(2000) % 10 == 0
    fit = RobustRegression().fit(noisy[:, None], rng.normal(size=2000) * (1 + 7 * noisy) + 15 * bad)
    assert fit.outliers_[bad & ~noisy].all()
    assert fit.suspects_[bad & noisy].sum() >= 5
    kept = ~fit.outliers_
    assert fit.stderr_[1] > 1.5 * sm.OLS(fit.y_[kept], sm.add_constant(fit.X_[kept])).fit().HC3_se[1]


def test_the_summary_names_the_noise_and_shows_least_squares():
    X, y, _ = damaged_data("noisy group", 300, "y", 0.1, np.random.default_rng(0))
    summary = RobustRegression().fit(pd.DataFrame(X, columns=["age", "site"]), y).summary()
    expected = sm.OLS(y, sm.add_constant(X)).fit()
    np.testing.assert_allclose(summary.least_squares, np.column_stack([expected.params, expected.HC3_se]))
    assert "Noise: a spread that changes with site" in str(summary)
    assert f"{expected.params[0]:.5g}" in str(summary)
    assert (
        RobustRegression()
        .fit(*undamaged_data("normal", 50, np.random.default_rng(0)))
        .summary()
        .least_squares
        is None
    )


def test_whole_numbers_can_fit_exactly_but_unchanged_ratings_do_not():
    x, rng = np.arange(200)[:, None] % 7, np.random.default_rng(0)
    with pytest.warns(Note, match="160 of 200"):
        RobustRegression().fit(x, 2 * x[:, 0] + 7 * (np.arange(200) < 40))
    after = np.clip(x[:, 0] + rng.choice([-1, 0, 1], 200, p=[0.1, 0.8, 0.1]), 0, 6)
    assert not RobustRegression().fit(x, after).outliers_.any()


def drawn(seed, *settings):
    draw = RegressionScenario(*settings).draw(seed)
    return draw.X, draw.y, draw.bad


def damaged(seed, kind, how, rate, rows=60):
    return damaged_data(kind, rows, how, rate, np.random.default_rng(seed))


NEEDED = {
    "remote rows are also judged singly": lambda: drawn(7, 60, 2, "columns", 0.3),
    "rows beyond the bulk do not set the spread": lambda: drawn(17, 60, 2, "cluster", 0.3, 4),
    "distances are in the kept rows' units": lambda: drawn(8, 30, 2, "cluster", 0.4),
    "the next value of a count is kept": lambda: damaged(8, "count", "y", 0.2),
    "errors are taken from their median": lambda: damaged(2, "noisy group", "x and y", 0.1),
    "a gap is also sought along one axis": lambda: damaged(9, "proportional", "x", 0.2),
}


@pytest.mark.parametrize("rule", NEEDED)
def test_each_rule_of_the_second_stage_has_a_case_that_needs_it(rule):
    X, y, bad = NEEDED[rule]()
    assert np.sum(RobustRegression().fit(X, y).outliers_ != bad) <= (
        rule == "a gap is also sought along one axis"
    )


def test_a_curve_does_not_excuse_rows_beyond_a_gap_in_x():
    rng = np.random.default_rng(0)
    x, bad = rng.normal(size=200), np.arange(200) < 30
    y = 2 * x - 0.3 * x**2 + 0.5 * rng.exponential(size=200)
    assert RobustRegression().fit((x + 10 * bad)[:, None], y).outliers_[bad].all()


def test_errors_in_x_are_found_under_a_weak_slope_with_many_rows():
    X, y, bad = damaged(0, "zero-inflated", "x", 0.1, rows=4000)
    assert RobustRegression().fit(X, y).outliers_[bad].mean() > 0.99


def test_a_remote_group_that_is_only_slightly_off_the_plane_is_kept():
    rng = np.random.default_rng(0)
    far = np.arange(3000) < 600
    fit = RobustRegression().fit((rng.normal(size=3000) + 10 * far)[:, None], far + rng.normal(size=3000))
    assert fit.outliers_.mean() < 0.005


def test_the_top_dose_of_a_saturating_curve_is_kept():
    def make(rng):
        dose = np.repeat([1.0, 2, 3, 4, 5, 6, 7, 20], 20)
        return dose[:, None], dose / (dose + 2) + 0.02 * rng.normal(size=160)

    assert dropped(make, 3).mean() < 0.01


def test_a_second_mode_of_x_nearby_is_not_remote():
    def make(rng):
        second = np.arange(300) < 60
        x = np.where(second, rng.normal(3.5, 0.1, 300), rng.uniform(-1.4, 1.4, 300))
        return x[:, None], x * ~second + 1.2 * rng.normal(size=300)

    assert dropped(make, 3).mean() < 0.01


def test_a_close_call_widens_the_intervals_to_hold_the_other_fit():
    fits = (RobustRegression().fit(*drawn(seed, 100, 1, "vertical", 0.1, 4.5)[:2]) for seed in range(40))
    fit = next(fit for fit in fits if fit.suspects_.sum() > 5 and fit.plan_.rivals)
    other = sm.OLS(fit.y_[~fit.suspects_], sm.add_constant(fit.X_[~fit.suspects_])).fit()
    assert fit.stderr_[0] ** 2 >= other.HC3_se[0] ** 2 + (other.params[0] - fit.intercept_) ** 2 - 1e-9
