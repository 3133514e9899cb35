"""Dates, covariates, intervals, saving, plots, and the backtest."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from sklearn.base import clone

from robust_svar import InputError, Linear, NLinear, Repeat, load
from robust_svar.forecasters import MODELS
from robust_svar.plots import plot_horizon, plot_weights
from robust_svar.problems import Huber
from robust_svar.series import harmonics
from robust_svar.studies import backtest

L, H = 24, 6


@pytest.mark.parametrize("kind", MODELS.values())
def test_every_model_dates_clones_pickles_and_saves(kind, frame, tmp_path):
    model = clone(kind(L, H, clean=True)).fit(frame[:250], validation=frame[250:])
    band = model.forecast_interval()
    assert band.mean.index.equals(pd.date_range("2024-01-13 12:00", periods=H, freq="h"))
    assert list(band.mean.columns) == ["load", "heat"]
    assert (band.lower < band.upper).all(axis=None)
    pd.testing.assert_frame_equal(model.forecast(frame), band.mean)
    model.save(tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(model)), load(tmp_path / "model"):
        np.testing.assert_array_equal(copy.forecast_interval(frame), band)


def test_steps_past_the_horizon_feed_forecasts_back(frame):
    model = NLinear(L, H).fit(frame)
    first = model.forecast(frame)
    second = model.forecast(pd.concat([frame, first]), 2)
    pd.testing.assert_frame_equal(
        model.forecast_from(frame, H + 2), pd.concat([first, second]), check_freq=False
    )


def test_the_backtest_scores_the_windows_that_predict_sees(frame):
    result = backtest(NLinear(L, H, loss=Huber()), frame, test=30, steps=H)
    windows = sliding_window_view(frame.to_numpy()[270 - L : -H], L, axis=0).mT
    expected = NLinear(L, H, loss=Huber()).fit(frame[:270]).predict(windows)
    np.testing.assert_allclose(result.predicted[: len(expected)], expected)


def test_covariates_are_estimated_beside_a_random_walk_and_outliers_and_carried_ahead():
    rng, dates = np.random.default_rng(0), pd.date_range("2024", periods=606, freq="D")
    exog = pd.DataFrame({"sale": rng.random(606) < 0.1}, dates).astype(float)
    exog.iloc[-H:, 0] = [0, 0, 1, 0, 0, 0]
    sales = pd.DataFrame(
        rng.standard_normal((600, 2)).cumsum(axis=0) + exog[:600].to_numpy() * [20, -5], dates[:600]
    )
    sales.iloc[50::100] += 300
    model = NLinear(L, H, clean=True).fit(sales, exog)
    np.testing.assert_allclose(model.exog_coef_.iloc[:, 0], [20, -5], atol=0.4)
    assert set(dates[50:600:100]) <= set(model.flags_.query("kind == 'spike'")["time"])
    assert not model.outliers_[exog["sale"][:600] > 0].drop(dates[50::100], errors="ignore").any(axis=None)
    forecast = model.forecast(exog=exog[600:])
    np.testing.assert_allclose(forecast.iloc[2] - forecast.iloc[1], [20, -5], atol=1)
    pd.testing.assert_frame_equal(model.forecast_from(sales, H, exog), forecast)
    batch = model.predict(sales.to_numpy()[None, -L:], exog.to_numpy()[None, -L - H :])
    np.testing.assert_allclose(batch[0], forecast)
    with pytest.raises(InputError, match="6 rows"):
        model.forecast()


def test_calendar_terms_supply_a_season_that_the_window_is_too_short_to_see(frame):
    without, given = (
        backtest(NLinear(2, H), frame, test=40, steps=H, exog=exog).mspe
        for exog in (None, harmonics(frame.index, 12))
    )
    assert given < 0.1 * without


@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_intervals_have_the_width_and_coverage_of_the_true_process(alpha):
    from scipy.stats import norm

    noise = np.random.default_rng(0).standard_normal((12_000, 2))
    values = lfilter([1], [1, -0.8], noise, axis=0) * [1, 1000]
    windows = sliding_window_view(values[8000:], L + H, axis=0).mT
    band = Linear(L, H).fit(values[:8000]).predict_interval(windows[:, :L], alpha)
    covered = (band.lower < windows[:, L:]) & (windows[:, L:] < band.upper)
    np.testing.assert_allclose(covered.mean(axis=0), 1 - alpha, atol=0.04)
    width = 2 * norm.isf(alpha / 2) * np.sqrt(np.cumsum(0.64 ** np.arange(H)))
    np.testing.assert_allclose((band.upper - band.lower).mean(axis=0), np.outer(width, [1, 1000]), rtol=0.12)


def test_intervals_from_few_overlapping_windows_still_cover():
    walks = np.random.default_rng(0).standard_normal((220, 300)).cumsum(axis=0)
    band = Repeat(horizon=20).fit(walks[:200]).forecast_interval(alpha=0.1)
    covered = (band.lower < walks[200:]) & (walks[200:] < band.upper)
    assert covered[0].mean() > 0.85
    assert covered[-1].mean() > 0.8


def test_the_plots_show_the_forecast_and_the_weights(frame):
    frame = frame.rename(columns={"heat": r"$\bad$"})
    model = NLinear(L, H, individual=True).fit(frame[:290])
    ax = plot_horizon(model, series=r"$\bad$", actual=frame[290:])
    drawn = {line.get_label(): line.get_ydata() for line in ax.lines}
    np.testing.assert_array_equal(drawn["forecast"], model.forecast().iloc[:, 1])
    np.testing.assert_array_equal(drawn["history"], frame.iloc[290 - L : 290, 1])
    np.testing.assert_array_equal(drawn["actual"], frame.iloc[290:296, 1])
    picture = plot_weights(model, r"$\bad$")
    np.testing.assert_array_equal(picture.images[0].get_array(), model.weights_[1].T)
    for each in ax, picture:
        each.figure.canvas.draw()
        plt.close(each.figure)


def coverage(model, values):
    windows = sliding_window_view(values, model.lookback + model.horizon, axis=0).mT
    band, truth = model.predict_interval(windows[:, : model.lookback]), windows[:, model.lookback :]
    return np.mean((band.lower < truth) & (truth < band.upper))


def test_intervals_remember_rough_times_before_the_held_out_rows():
    values = (
        np.random.default_rng(0).standard_normal((1500, 3)) * np.repeat([1, 0.3, 1], [800, 200, 500])[:, None]
    )
    assert coverage(Linear(L, H).fit(values[:1000]), values[1000:]) > 0.92


def test_intervals_follow_noise_that_grows_with_the_level():
    level = np.exp(np.linspace(0, 3, 900))[:, None]
    values = level * (1 + 0.1 * np.random.default_rng(0).standard_normal((900, 5)))
    assert coverage(NLinear(L, H).fit(values[:600]), values[600:]) > 0.92


def test_intervals_do_not_believe_the_small_errors_of_an_overfitted_model():
    values = np.random.default_rng(0).standard_normal((400, 10))
    assert (
        coverage(
            NLinear(60, 2, lam=1e-3, individual=True).fit(values[:150], validation=values[150:175]),
            values[175:],
        )
        > 0.92
    )
