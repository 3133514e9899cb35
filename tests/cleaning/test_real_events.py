"""What is real stays as given, and the forecasts allow for it."""

import numpy as np
import pandas as pd
import pytest

from robust_svar import Cleaning, LinearBlend, NLinear, SparseVAR

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
DAYS, ROWS = pd.date_range("2019-01-01", periods=1096), np.arange(1096)


def on_and_off(rng, off, on):
    return np.repeat(np.tile([False, True], 1096), rng.geometric(np.tile([1 / off, 1 / on], 1096)))[:1096]


KINDS = {
    "rain": lambda rng, noise: (rng.random(1096) < 0.2) * rng.gamma(0.6, 8, 1096),
    "claims": lambda rng, noise: rng.pareto(1.4, 1096) + 1,
    "promotions": lambda rng, noise: 100 + noise + (rng.random(1096) < 0.02) * rng.uniform(10, 900, 1096),
    "two promotions": lambda rng, noise: 100 + noise + np.isin(ROWS, [200, 777]) * rng.uniform(30, 60, 1096),
    "first of the month": lambda rng, noise: 100 + noise + 60 * (DAYS.day == 1),
    "promotions and holidays": lambda rng, noise: (
        100
        + noise
        + 40 * (rng.random(1096) < 0.01)
        - 50 * DAYS.strftime("%m%d").isin(["0101", "0704", "1225"])
    ),
    "a day shut": lambda rng, noise: (100 + noise) * (ROWS != 500),
    "a pump": lambda rng, noise: np.where(on_and_off(rng, 40, 6), 1500, 20 + noise),
    "a busy pump": lambda rng, noise: np.where(on_and_off(rng, 8, 8), 1500, 20 + noise),
    "a saturated gauge": lambda rng, noise: np.where(on_and_off(rng, 60, 4), 99, 50 + noise),
    "a long standby": lambda rng, noise: np.where(ROWS < 800, 5, 400 + noise),
    "a rise in variance": lambda rng, noise: noise * np.where(ROWS < 500, 1, 5),
    "returns": lambda rng, noise: rng.standard_t(2.5, 1096),
    "counts": lambda rng, noise: rng.poisson(0.4, 1096),
    "a policy rate": lambda rng, noise: (
        4 + np.cumsum((rng.random(1096) < 0.03) * rng.choice([-0.25, 0.25], 1096))
    ),
    "a rounded sensor": lambda rng, noise: np.round(20 + 0.2 * noise),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_undamaged_series_is_not_rewritten(kind, noise, dated):
    table = dated(y=1.0 * KINDS[kind](np.random.default_rng(1), noise(1096)))
    pd.testing.assert_frame_equal(SparseVAR(1).fit(table).cleaned_, table, check_freq=False)


@pytest.mark.parametrize("model", [SparseVAR(), NLinear(28, 7, clean=True)])
def test_a_yearly_peak_is_kept_and_forecast(model, noise, dated):
    table = dated(sales=500 + 10 * noise(1450, 0.0))
    table.loc[table.index.strftime("%m%d") == "1224"] += 1500
    model.fit(table)
    assert not model.outliers_.any(axis=None)
    assert model.flags_.query("kind == 'spike'")["reason"].tolist() == ["recurs on 24 December"] * 3
    forecast = model.forecast(7)["sales"]
    assert forecast["2022-12-24"] == pytest.approx(2000, abs=40)
    assert forecast.drop("2022-12-24").to_numpy() == pytest.approx(500, abs=20)


@pytest.mark.parametrize("model", [SparseVAR(), LinearBlend(72, 24, clean=True)])
@pytest.mark.parametrize("has_dates", [True, False])
def test_a_nightly_peak_is_forecast_from_any_hour(model, has_dates, noise, dated):
    table = dated("h", traffic=50 + noise(720) + 200 * (np.arange(720) % 24 == 2))
    table = table if has_dates else table.to_numpy()
    forecast = np.ravel(model.fit(table).forecast_from(table[7:-21], 24))
    assert (forecast.argmax(), forecast.max()) == (23, pytest.approx(250, abs=10))


def test_spikes_that_recur_raise_the_forecast_and_widen_its_interval(noise, dated):
    ordinary, spikes = 100 + noise(1000), 50.0 * (np.random.default_rng(1).random(1000) < 0.06)
    plain, model = (SparseVAR(1).fit(dated(y=each)) for each in (ordinary, ordinary + spikes))
    assert model.coef_.item() == pytest.approx(plain.coef_.item(), abs=0.05)
    interval, base = model.forecast_interval(20), plain.forecast_interval(20)
    assert (interval.mean - base.mean).iloc[-1].item() == pytest.approx(spikes.mean(), abs=0.5)
    assert interval.upper.iloc[-1].item() > base.upper.iloc[-1].item() + 15
    rewritten = SparseVAR(1, clean=Cleaning(repair="spikes")).fit(dated(y=ordinary + spikes))
    assert np.abs(rewritten.cleaned_["y"] - ordinary).max() < 5


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda y: y + 6, "the level moves by"), (lambda y: y * 1000, "the unit changes, times 1000")],
)
def test_a_shift_is_dated_and_the_fit_allows_for_it(change, reason, noise, dated):
    values = 50 + noise(600, 0.4)
    table = dated(y=np.append(values[:350], change(values[350:])))
    model = SparseVAR(1).fit(table)
    [flag] = model.flags_.query("kind == 'shift'").itertuples()
    assert (flag.time, flag.reason[: len(reason)]) == (table.index[350], reason)
    assert model.coef_.item() == pytest.approx(0.4, abs=0.1)
    assert model.forecast(30).iloc[-1].item() == pytest.approx(change(50), rel=0.01)
    assert model.predict(table)["y"][1:350].mean() == pytest.approx(50, abs=0.5)
    assert model.cleaned_["y"].tolist() == table["y"].tolist()


def test_a_step_that_the_user_has_a_term_for_is_left_to_that_term(noise):
    after = 1.0 * (np.arange(600) >= 350)
    model = SparseVAR(1).fit(noise(600, 0.0) + 10 * after, after)
    assert model.exog_coef_.item() == pytest.approx(10, abs=1.5)


def test_crises_in_many_series_at_once_are_no_faults():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((200, 20))
    for row in (50, 120, 170):
        values[row : row + 3] += (rng.random((3, 20)) < 0.2) * rng.choice([-15, 15], (3, 20))
    assert not SparseVAR(1).fit(values).outliers_.any()


def test_a_variance_break_is_dated(noise):
    flags = SparseVAR(1).fit(noise(600) * np.where(np.arange(600) < 300, 1, 5)).flags_
    assert flags.query("kind == 'shift'")["time"].tolist() == [pytest.approx(300, abs=10)]


def test_a_heavy_tailed_series_is_followed_through_a_record_move():
    walk = np.random.default_rng(0).standard_t(3, 500).cumsum()
    history = np.append(walk, walk[-1] + 1.3 * np.abs(np.diff(walk)).max())
    assert SparseVAR(1).fit(walk).forecast_from(history, 1).item() == pytest.approx(history[-1], abs=2)
