"""The covariances that do not assume one variance, against statsmodels and against refitting."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.regression_noise import dependent_data, undamaged_data
from robust_svar import InputError, RobustRegression

X, Y = undamaged_data("noisy group", 120, np.random.default_rng(2))
DESIGN = sm.add_constant(X)
GROUPS = np.random.default_rng(0).integers(15, size=120)


def test_the_default_is_hc3_on_the_kept_rows():
    fit = RobustRegression().fit(X, Y + 500 * (np.arange(120) < 12))
    np.testing.assert_allclose(fit.covariance_, sm.OLS(Y[12:], DESIGN[12:]).fit().cov_HC3)


def test_the_clustered_covariance_sums_the_changes_from_deleting_each_group():
    fit = RobustRegression().fit(X, Y, groups=[f"firm {group}" for group in GROUPS])
    changes = [
        np.linalg.lstsq(DESIGN[group != GROUPS], Y[group != GROUPS])[0] - fit.params_ for group in range(15)
    ]
    np.testing.assert_allclose(fit.covariance_, np.transpose(changes) @ changes)
    assert "clustered (CR3), 15 groups" in str(fit.summary())


def test_all_the_cosines_give_hc3_again():
    ols = sm.OLS(Y, DESIGN).fit()
    changes = ols.params - ols.get_influence().params_not_obsi
    fit = RobustRegression(covariance="hac", cosines=119).fit(X, Y)
    np.testing.assert_allclose(fit.covariance_, 120 * np.cov(changes.T))


@pytest.mark.parametrize("dependence", [0.7, 12])
def test_intervals_hold_under_dependence_with_outliers(dependence):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        x, y, groups = dependent_data(dependence, 240, rng)
        model = RobustRegression(covariance="hac" if groups is None else "cluster")
        lower, upper = model.fit(x, y + 15 * (rng.random(240) < 0.1), groups).conf_int().T
        covered.append((lower < 1) & (upper > 1))
    assert np.mean(covered, axis=0).min() > 0.89


def test_a_coefficient_that_few_rows_carry_has_few_degrees_of_freedom():
    rng = np.random.default_rng(0)
    fit = RobustRegression().fit(
        np.column_stack([rng.normal(size=500), np.arange(500) < 4]), rng.normal(size=500)
    )
    widths = np.diff(fit.conf_int())[:, 0] / (2 * fit.stderr_)
    assert widths[1] < 2
    assert widths[2] > stats.t.ppf(0.975, 12)
    assert fit.f_test(["x1"]).p_value == pytest.approx(fit.p_values_[2])


def test_the_joint_test_is_walds_with_hotellings_factor():
    test = RobustRegression().fit(X, Y).f_test()
    wald = sm.OLS(Y, DESIGN).fit(cov_type="HC3").f_test(np.eye(3)[1:]).fvalue
    assert test.statistic == pytest.approx(wald * test.df[1] / (test.df[1] + 1))


def test_the_only_row_of_a_category_is_as_uncertain_as_any_row():
    rng = np.random.default_rng(0)
    fit = RobustRegression().fit((np.arange(100) == 0)[:, None], rng.normal(size=100))
    assert fit.stderr_[1] == pytest.approx(fit.scale_, rel=0.02)


def test_a_group_with_no_variation_gives_finite_tests():
    treated = np.arange(60) % 2
    fit = RobustRegression().fit(treated[:, None], treated * (np.arange(60) < 30))
    assert np.isfinite(fit.summary().table).all(axis=None)


def test_a_panel_with_a_dummy_for_each_group_has_intervals_but_no_test_of_all_slopes():
    table = pd.DataFrame({"x": X[:, 0], "firm": GROUPS.astype(str)}).assign(firm=lambda t: "f" + t["firm"])
    fit = RobustRegression().fit(table, Y, groups=table["firm"])
    assert fit.f_test("x").p_value == pytest.approx(fit.p_values_["x"])
    assert "No test of all slopes" in str(fit.summary())
    with pytest.raises(InputError, match="Test fewer"):
        fit.f_test()


def test_dated_rows_with_correlated_residuals_get_a_caution():
    x, y, _ = dependent_data(0.8, 200, np.random.default_rng(0))
    table = pd.DataFrame(x, pd.date_range("2020", periods=200))
    assert "'hac' allows" in str(RobustRegression().fit(table, y).summary())
    assert "'hac' allows" not in str(RobustRegression(covariance="hac").fit(table, y).summary())
    with pytest.raises(InputError, match="time order"):
        RobustRegression(covariance="hac").fit(table.sample(frac=1, random_state=0), y)


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({"covariance": "white"}, None, "covariance must be one of"),
        ({"covariance": "cluster"}, None, "needs each row's group"),
        ({"covariance": "hac"}, GROUPS, "does not use groups"),
        ({"covariance": "hac", "cosines": 120}, None, "fewer than the 120 rows"),
        ({"cosines": 5}, None, "applies to covariance='hac'"),
        ({"method": "mm"}, GROUPS, "method='auto' only"),
        ({}, GROUPS[:50], "each of the 120 rows"),
        ({}, np.zeros(120), "only one value"),
        ({}, [None, *GROUPS[1:]], "missing value"),
    ],
)
def test_mistakes_are_named(options, groups, message):
    with pytest.raises(InputError, match=message):
        RobustRegression(**options).fit(X, Y, groups)
