import warnings

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.api import adfuller

from robust_svar.errors import InputError
from robust_svar.var.analysis import adf_tests

NOISE = np.random.default_rng(0).normal(size=400)
SERIES = {
    "white": NOISE,
    "short": NOISE[:15],
    "walk": NOISE.cumsum(),
    "integrated twice": NOISE.cumsum().cumsum(),
    "steep trend": 1e3 * np.arange(400) + NOISE,
    "seasonal": 30 * np.sin(np.arange(400) * np.pi / 6) + lfilter([1, 0.8], [1, -0.5], NOISE),
    "mostly zero": np.maximum(NOISE - 1, 0),
}


@pytest.mark.parametrize("name", SERIES)
@pytest.mark.parametrize("regression", ["c", "ct", "n"])
@pytest.mark.parametrize("max_lags", [None, 0, 3])
def test_the_results_are_statsmodels(name, regression, max_lags):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        expected = tuple(adfuller(SERIES[name], max_lags, regression))[:4]
    np.testing.assert_allclose(adf_tests(SERIES[name], regression, max_lags).iloc[0], expected, 1e-5, 1e-6)


def test_a_long_series_is_summed_across_blocks():
    values = lfilter([1], [1, -1.2, 0.21], np.random.default_rng(1).normal(size=25_000))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        np.testing.assert_allclose(adf_tests(values, max_lags=4).iloc[0], tuple(adfuller(values, 4))[:4])


def test_units_do_not_matter():
    found = adf_tests(NOISE.cumsum()[:, None] * [1, 1e-200, 1e200, 1] + [0, 0, 0, 1e9])
    np.testing.assert_allclose(found, found.iloc[[0] * 4], rtol=1e-6)


@pytest.mark.parametrize(
    "values", [np.arange(50.0), np.sin(np.arange(200.0)), np.arange(60.0) % 2, np.eye(40)[0]]
)
@pytest.mark.parametrize("regression", ["c", "ct", "n"])
def test_a_series_without_noise_gives_a_p_value(values, regression):
    assert adf_tests(values, regression)["p_value"].between(0, 1).all()


def test_what_cannot_be_tested_is_named():
    with pytest.raises(InputError, match="it is constant"):
        adf_tests(np.ones(30))
    with pytest.raises(InputError, match="20 rows are too few for 9 lags"):
        adf_tests(NOISE[:20], max_lags=9)
    with pytest.raises(InputError, match="missing in column 0, row 5"):
        adf_tests(np.where(np.arange(400) == 5, np.nan, NOISE))
