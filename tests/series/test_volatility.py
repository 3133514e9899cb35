import numpy as np
import pytest
from scipy import stats

from robust_svar.series.volatility import fit_noise


def next_deviation(residuals, levels=None, level=1.0):
    residuals = residuals[:, None]
    levels = np.ones(residuals.shape) if levels is None else levels[:, None]
    noise = fit_noise(residuals, levels, np.array([True]), 1.0)
    return noise.deviations(residuals, levels, np.full((200, 1), level))[:, 0], noise


def test_steady_noise_gets_its_deviation_and_normal_quantiles():
    path, noise = next_deviation(3 * np.random.default_rng(0).standard_normal(2000))
    np.testing.assert_allclose(path, 3, rtol=0.06)
    np.testing.assert_allclose(noise.quantiles(np.array([0.025, 0.975]))[:, 0], [-1.96, 1.96], rtol=0.06)


def test_volatility_starts_from_the_present_and_returns_to_the_long_run():
    sizes = np.repeat([1, 4, 1, 1, 4, 1, 1, 1, 4], 40)
    path, _ = next_deviation(sizes * np.random.default_rng(0).standard_normal(len(sizes)))
    assert path[0] > 3
    assert path[-1] < 0.9 * path[0]


def test_one_crisis_does_not_widen_the_noise_for_ever():
    residuals = np.random.default_rng(0).standard_normal(240)
    residuals[200:203] = -40, 30, 10
    assert residuals.std() > 3
    assert next_deviation(residuals)[0].max() < 1.5


def test_noise_that_grows_with_the_level_follows_the_forecast():
    rng = np.random.default_rng(0)
    levels = np.exp(rng.standard_normal(600))
    residuals = 0.1 * levels * rng.standard_normal(600)
    assert next_deviation(residuals, levels, level=10)[0][0] == pytest.approx(1.0, rel=0.2)


def test_skewed_noise_gets_skewed_quantiles():
    shares = np.array([0.025, 0.975])
    path, noise = next_deviation(np.random.default_rng(0).exponential(size=2000) - 1)
    np.testing.assert_allclose(
        path[0] * noise.quantiles(shares)[:, 0], stats.expon.ppf(shares) - 1, rtol=0.12
    )
