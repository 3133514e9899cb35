"""Awkward inputs, and what must not change a forecast."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_svar import FiLM, InputError, LinearBlend, NLinear, Note
from robust_svar.forecasters import MODELS
from robust_svar.problems import L1, Absolute, HLag, Huber

L, H = 12, 4


@given(
    kind=st.sampled_from(list(MODELS.values())),
    unit=st.sampled_from([1e-6, 1.0, 1e6]),
    shift=st.sampled_from([0.0, 1e9]),
    clean=st.booleans(),
    seed=st.integers(0, 99),
)
def test_units_shifts_and_column_order_change_nothing_and_inputs_are_untouched(
    kind, unit, shift, clean, seed
):
    values = np.random.default_rng(seed).standard_normal((150, 3)).cumsum(axis=0)
    values[40, 0], values[90, 1] = np.nan, 200
    moved = ((values + np.array([shift, 0, 0])) * [unit, 1, 1])[:, ::-1]
    before = moved.copy()
    plain, other = (kind(L, H, clean=clean).fit(each) for each in (values, moved))
    np.testing.assert_array_equal(moved, before)
    np.testing.assert_array_equal(other.outliers_[:, ::-1], plain.outliers_)
    back = np.array(other.forecast_interval())[..., ::-1] / [unit, 1, 1] - [shift, 0, 0]
    np.testing.assert_allclose(back, plain.forecast_interval(), atol=1e-3)


def test_a_window_is_forecast_from_itself_alone(seasonal):
    values = seasonal()
    model, windows = NLinear(L, H, clean=True).fit(values), values.reshape(-1, L, 2).copy()
    windows[3, -1], windows[4, 0], windows[5, 5] = np.nan, np.nan, 40
    np.testing.assert_allclose(model.predict(windows), [model.predict(each[None])[0] for each in windows])


@pytest.mark.parametrize("kind", [NLinear, LinearBlend, FiLM])
def test_short_wide_collinear_or_trending_series_give_finite_forecasts(kind, seasonal):
    short = seasonal(30, 3)
    short[7, 1] = np.nan
    for values, lookback in (short, 5), (seasonal(20, 8) * 10.0 ** np.arange(8), 3), (seasonal(90, 1), 70):
        assert np.isfinite(kind(lookback, 2).fit(values).forecast_interval()).all()
    twins = kind(L, H).fit(seasonal(100, 1) * [1, -3]).forecast()
    np.testing.assert_allclose(twins[:, 1], -3 * twins[:, 0], atol=0.3)
    assert np.isfinite(kind(1, 1).fit(short).forecast()).all()


@pytest.mark.parametrize("loss", [None, Huber(), Absolute()])
def test_an_exact_trend_is_continued(loss):
    forecast = NLinear(L, H, loss=loss).fit(np.arange(100)).forecast()
    np.testing.assert_allclose(forecast[:, 0], np.arange(100, 104), atol=0.01)


def test_one_series_in_any_container_gives_the_same_forecast(seasonal):
    counts = (100 * seasonal(100, 1)).round()
    expected = NLinear(L, H).fit(counts).forecast()
    for data in counts[:, 0].astype(int), pd.Series(counts[:, 0]).astype("Int64"), counts.tolist():
        np.testing.assert_allclose(NLinear(L, H).fit(data).forecast(), expected)


def test_dates_are_sorted_skipped_dates_are_gaps_and_columns_are_matched_by_name(frame):
    model = NLinear(L, H).fit(frame)
    with pytest.warns(Note):
        pd.testing.assert_frame_equal(NLinear(L, H).fit(frame[::-1]).forecast(), model.forecast())
    pd.testing.assert_frame_equal(model.forecast(frame[["heat", "load"]]), model.forecast())
    blanked = frame.copy()
    blanked.iloc[240:243] = np.nan
    with pytest.warns(Note):
        skipped = NLinear(L, H).fit(frame[:240], validation=frame[243:])
    assert skipped.forecast().equals(NLinear(L, H).fit(frame[:240], validation=blanked[240:]).forecast())


def test_a_series_that_starts_late_or_stops_early_does_not_stop_the_blend(frame):
    frame.iloc[:260, 0] = np.nan
    assert np.isfinite(LinearBlend(L, H).fit(frame).forecast_interval()).all()
    frame["load"] = frame["load"].to_numpy()[::-1]
    with pytest.warns(Note, match="'load' has no value"):
        assert np.isfinite(LinearBlend(L, H).fit(frame).forecast()).all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: NLinear(L, H).fit(f.assign(heat=3.0)), "'heat' is constant"),
        (lambda f: NLinear(L, H).fit(f.assign(heat=np.nan)), "'heat' has no values"),
        (lambda f: NLinear(L, H).fit(f.assign(heat=np.inf)), "infinite.*'heat'"),
        (lambda f: NLinear(L, H).fit(f[:27]), "at least 28 rows"),
        (lambda f: NLinear(L, H).fit(f[:99], validation=f[99:101]), "validation needs 4 rows"),
        (lambda f: NLinear(L, H).fit(f[:99], validation=f[90:]), "validation must follow"),
        (lambda f: NLinear(L, H).fit(f, f.assign(heat=1.0)), "'heat' of exog is constant"),
        (lambda f: NLinear(L, H).fit(f, f.assign(twice=2 * f["load"])), "'twice' of exog is a combination"),
        (lambda f: NLinear(0, H).fit(f), "lookback"),
        (lambda f: NLinear(L, H, lam=-1).fit(f), "lam"),
        (lambda f: NLinear(L, H, loss="huber").fit(f), "loss must be a Loss"),
        (lambda f: NLinear(L, H, solver="none").fit(f), "not installed|solver"),
        (lambda f: NLinear(L, H, penalty=L1() + HLag()).fit(f), "lag matrices of a VAR"),
        (lambda f: FiLM(L, H, scales=()).fit(f), "scales"),
        (lambda f: NLinear(20_000, H).fit(np.arange(30_000)), "limit is 10,000"),
        (lambda f: NLinear(L, H).forecast(), "not been fitted"),
        (lambda f: NLinear(L, H).fit(f).forecast(2.5), "steps must be a whole"),
        (lambda f: NLinear(L, H).fit(f).forecast(f[:5]), "history has 5 rows"),
        (lambda f: NLinear(L, H).fit(f).forecast(exog=f), "without exog"),
        (lambda f: NLinear(L, H).fit(f).predict(f), r"shape \(n, 12, 2\)"),
        (lambda f: NLinear(L, H).fit(f).forecast_interval(alpha=95), "alpha"),
        (lambda f: NLinear(L, H, lam=1).fit(f[:20]).forecast_interval(), "held-out rows"),
    ],
)
def test_bad_input_is_named(call, message, frame):
    with pytest.raises(InputError, match=message):
        call(frame)
