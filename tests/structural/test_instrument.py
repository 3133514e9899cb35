import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.api import OLS, add_constant

from robust_svar import OLSVAR, InputError, Note, SparseVAR
from robust_svar.structural import Instrument
from robust_svar.structural.instrument import ratio_bounds

IMPACT = np.array([[1.0, 0.6], [-0.8, 1.0]])


def simulated(seed, strength, rows=200):
    rng = np.random.default_rng(seed)
    shocks = rng.normal(size=(rows, 2))
    series = shocks @ IMPACT.T
    for t in range(1, rows):
        series[t] += 0.5 * series[t - 1]
    return series, strength * shocks[:, 0] + rng.normal(size=rows), shocks[:, 0]


@pytest.fixture(scope="module")
def surprises(model):
    noise = np.random.default_rng(0).normal(size=202)
    return (model.residuals_["tbill"] + noise)["1975":]


def test_the_impact_is_two_stage_least_squares(model, surprises):
    shock = model.identify(Instrument(surprises, "tbill", size=0.25))
    residuals = model.residuals_["1975":]
    first = OLS(residuals["tbill"], add_constant(surprises.to_numpy())).fit()
    second = np.linalg.lstsq(add_constant(first.fittedvalues.to_numpy()), residuals)[0][1]
    assert_allclose(shock.impact["tbill"], 0.25 * second)
    robust = first.get_robustcov_results("HC1").tvalues[1] ** 2
    assert_allclose(shock.first_stage, [first.fvalue, robust, first.rsquared, len(residuals)])
    bands = shock.irf(3, draws=100)
    assert_allclose([bands.lower[0, 3], bands.upper[0, 3]], 0.25)


def test_the_size_changes_units_only(model, surprises):
    one, cut = (model.identify(Instrument(surprises, "tbill", size)) for size in ("deviation", -2))
    impact = one.impact.to_numpy()
    assert (impact.T @ np.linalg.solve(model.sigma_, impact)).item() == pytest.approx(1)
    assert_allclose(one.series * impact[3, 0], -2 * cut.series)
    assert_allclose(one.fevd(4), cut.fevd(4))
    assert_allclose(one.irf(2, draws=50).upper / impact[3, 0], cut.irf(2, draws=50).lower / -2)


def test_dates_match_periods(model, surprises):
    expected = model.identify(Instrument(surprises, "tbill")).impact
    assert_allclose(model.identify(Instrument(surprises.to_timestamp(), "tbill")).impact, expected)


def test_the_shock_is_recovered_and_unknown_cells_are_not_evidence():
    series, instrument, truth = simulated(0, 1.0, rows=1000)
    series[100:300, 0] = np.nan
    shock = SparseVAR(1).fit(series).identify(Instrument(instrument, 0))
    assert shock.first_stage.rows <= 799
    assert_allclose(shock.impact[0], IMPACT[:, 0], atol=0.2)
    assert np.corrcoef(shock.series[0][301:], truth[301:])[0, 1] > 0.98


@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_bands_cover_with_a_weak_instrument():
    hits, finite = [], []
    for seed in range(60):
        series, instrument, _ = simulated(seed, 0.1)
        bands = OLSVAR(1).fit(series).identify(Instrument(instrument, 0)).irf(1, draws=200, alpha=0.1)
        hits.append(bands.lower[0, 1, 0] <= -0.8 <= bands.upper[0, 1, 0])
        finite.append(np.isfinite(bands.upper[0, 1, 0]))
    assert np.mean(hits) > 0.85
    assert 0.1 < np.mean(finite) < 0.7


def test_ratio_bounds_are_fieller_s():
    rng = np.random.default_rng(0)
    numerators, denominators = 1 + rng.normal(size=(200_000, 1)), -2.5 + rng.normal(size=200_000)
    critical = 1.645**2
    expected = np.sort(np.roots([2.5**2 - critical, 2 * 2.5, 1 - critical]))
    assert_allclose(ratio_bounds(numerators, denominators, 0.1)[:, 0], expected, atol=0.02)


def test_a_weak_instrument_is_noted(model):
    with pytest.warns(Note, match="weak"):
        model.identify(Instrument(np.random.default_rng(0).normal(size=202), "tbill"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(202), "constant"),
        (np.arange(50.0), "50 rows and the data have 202"),
        (np.ones((202, 2)), "one series"),
        (pd.Series(np.arange(40.0), pd.period_range("2020", periods=40, freq="Q")), "dates match"),
    ],
)
def test_bad_instruments_are_named(model, values, message):
    with pytest.raises(InputError, match=message):
        model.identify(Instrument(values, "tbill"))
