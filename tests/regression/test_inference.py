"""Tests and intervals: with the classical covariance, exactly those of least squares when no row is flagged."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from robust_svar import InputError, RobustRegression
from robust_svar.studies import RegressionScenario


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=90), "b": rng.normal(5, 3, 90), "g": list("uvw") * 30})
    return table.assign(y=table["a"] + 0.1 * table["b"] + (table["g"] == "w") + rng.normal(size=90))


@pytest.fixture(scope="module")
def fit(table):
    return RobustRegression(covariance="classical").fit(table[["g", "a", "b"]], table["y"])


@pytest.fixture(scope="module")
def ols(table):
    return smf.ols("y ~ g + a + b", table).fit()


def test_the_coefficient_table(fit, ols):
    assert fit.names_ == ["intercept", "g[v]", "g[w]", "a", "b"]
    expected = np.column_stack([ols.params, ols.bse, ols.tvalues, ols.pvalues, ols.conf_int(0.1)])
    own = np.column_stack([fit.params_, fit.stderr_, fit.t_values_, fit.p_values_, fit.conf_int(0.1)])
    np.testing.assert_allclose(own, expected)
    np.testing.assert_allclose(fit.summary(0.1).table, expected)
    np.testing.assert_allclose(fit.covariance_, ols.cov_params())
    assert fit.scale_**2 == pytest.approx(ols.scale)


def test_f_tests(fit, ols):
    assert fit.f_test()[:2] == pytest.approx((ols.fvalue, ols.f_pvalue))
    assert fit.f_test("g").p_value == pytest.approx(ols.f_test("g[T.v] = 0, g[T.w] = 0").pvalue)
    assert fit.f_test(["b", 3], [0.1, 1]).p_value == pytest.approx(ols.f_test("a = 1, b = 0.1").pvalue)


def test_the_region_ends_where_the_f_test_rejects(fit, ols):
    direction = np.arange(1.0, 6)
    reach = np.sqrt(5 * stats.f.ppf(0.9, 5, 85) / (direction @ np.linalg.solve(ols.cov_params(), direction)))
    region = fit.joint_region(0.1)
    assert region.contains(fit.params_ + 0.999 * reach * direction)
    assert not region.contains(fit.params_ + 1.001 * reach * direction)
    assert region.contains(fit.params_[::-1])
    pair = fit.joint_region(0.1, ["a", "b"])
    np.testing.assert_allclose([pair.f_test(point).p_value for point in pair.outline(7)], 0.1)


def test_prediction_intervals(fit, ols, table):
    new = table.iloc[5:9, ::-1]
    expected = ols.get_prediction(new).summary_frame(alpha=0.2)
    for of_mean, kind in [(False, "obs"), (True, "mean")]:
        interval = fit.predict_interval(new, 0.2, of_mean=of_mean)
        assert interval.lower.index.equals(new.index)
        np.testing.assert_allclose(
            np.transpose(interval), expected[["mean", f"{kind}_ci_lower", f"{kind}_ci_upper"]]
        )


@pytest.mark.parametrize("method", ["lts", "wste", "mm"])
def test_intervals_of_raw_fits_hold(method):
    covered = []
    for draw in map(RegressionScenario(80, 3, rate=0.1).draw, range(100)):
        lower, upper = RobustRegression(method).fit(*draw.inputs).conf_int(0.1).T
        covered.append((lower < draw.beta) & (draw.beta < upper))
    assert 0.85 < np.mean(covered) < 0.99


def test_mistakes_are_named(fit):
    for call, message in [
        (lambda: fit.conf_int(95), "alpha must lie between 0 and 1"),
        (lambda: fit.f_test(["z"]), "no coefficient 'z'"),
        (lambda: fit.f_test(["a", "a"]), "only once"),
        (lambda: fit.joint_region().contains([1, 2]), "5 finite numbers"),
        (lambda: RobustRegression().conf_int(), "not been fitted"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
