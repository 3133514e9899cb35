"""Gaps and recording errors."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from robust_svar import LinearBlend, NLinear, Note, Repeat
from robust_svar.forecasters.gaps import fit_filler

L, H = 36, 6


def error_on(model, recorded, true):
    inputs, targets = (sliding_window_view(each[1000:], L + H, axis=0).mT for each in (recorded, true))
    return np.mean((model.fit(recorded[:1000]).predict(inputs[:, :L]) - targets[:, L:]) ** 2)


def test_gaps_get_their_conditional_means_under_the_autoregression():
    from statsmodels.regression.linear_model import burg
    from statsmodels.tsa.arima_process import arma_acovf

    series = lfilter([1], [1, -1.2, 0.5], np.random.default_rng(0).standard_normal(3000))
    filler = fit_filler(series)
    polynomial = filler.filters[-1] / filler.filters[-1, 0]
    np.testing.assert_allclose(-polynomial[1:], burg(series, 2)[0], atol=1e-3)

    window, gap = series[:20].copy(), np.isin(np.arange(20), [0, 7, 8, 9, 11, 19])
    window[gap] = np.nan
    covariance, centre = toeplitz(arma_acovf(polynomial, [1], 20)), np.nanmedian(window)
    expected = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], window[~gap] - centre)
    np.testing.assert_allclose(filler(window[None])[0, gap], centre + expected, atol=1e-8)


@pytest.mark.parametrize("kind", [NLinear, LinearBlend])
def test_scattered_and_long_gaps_cost_little(kind, seasonal):
    true = seasonal(1400)
    recorded = np.where(np.random.default_rng(1).random(true.shape) < 0.1, np.nan, true)
    recorded[200:500, 0] = recorded[:100, 1] = np.nan
    assert error_on(kind(L, H), recorded, true) < 1.15 * error_on(kind(L, H), true, true)


def test_a_model_fitted_on_complete_rows_forecasts_from_a_window_with_gaps(seasonal):
    values = seasonal(600)
    model, history = NLinear(L, H).fit(values), values.copy()
    history[[-1, -5], 0] = np.nan
    np.testing.assert_allclose(model.forecast(history), model.forecast(values), atol=0.2)
    history[-200:, 1] = np.nan
    with pytest.warns(Note, match="Series 1 has no value"):
        np.testing.assert_allclose(model.forecast(history)[:, 1], values[:, 1].mean())


@pytest.mark.parametrize(("size", "length"), [(8, 1), (1e6, 1), (1e30, 1), (8, 4)])
def test_cleaning_undoes_errors_in_the_series_and_in_the_windows(size, length, seasonal):
    true, rng = seasonal(1400), np.random.default_rng(1)
    starts = (rng.random(true.shape) < 0.02 / length) * rng.choice([-1, 1], true.shape)
    errors = lfilter(np.ones(length), [1], starts, axis=0)
    recorded, model = true + size * true.std() * errors, NLinear(L, H, clean=True)
    best = error_on(NLinear(L, H), true, true)
    assert error_on(model, recorded, true) < 1.1 * best
    assert error_on(NLinear(L, H), recorded, true) > 3 * best
    assert model.outliers_[errors[:1000] != 0].all()
    assert model.outliers_[errors[:1000] == 0].mean() < 0.003


def test_a_lasting_shift_is_kept_and_a_spike_inside_it_is_not():
    walk = np.random.default_rng(0).standard_normal(600).cumsum()
    model, history = Repeat(clean=True).fit(walk), walk.copy()
    history[-5:] += 60
    assert model.forecast(history)[0, 0] == pytest.approx(history[-1])
    history[-1] += 500
    assert model.forecast(history)[0, 0] == pytest.approx(history[-2])


@pytest.mark.parametrize("wet", [0.05, 0.3])
def test_ordinary_rain_is_not_flagged(wet):
    rng = np.random.default_rng(0)
    rain = rng.exponential(size=2000) * (rng.random(2000) < wet)
    model = NLinear(L, H, clean=True).fit(rain)
    assert model.outliers_[rain > 0].mean() < 0.1
    assert np.isfinite(model.forecast()).all()


def test_a_noiseless_series_is_filled_and_forecast_exactly():
    wave = np.sin(2 * np.pi * np.arange(306) / 12)
    recorded = wave[:300].copy()
    recorded[100:110], recorded[200] = np.nan, 9.0
    model = NLinear(L, H, clean=True).fit(recorded)
    assert np.flatnonzero(model.outliers_).tolist() == [200]
    np.testing.assert_allclose(model.forecast()[:, 0], wave[300:], atol=1e-3)
