import numpy as np
import pandas as pd
import pytest

from robust_svar.series.calendar import find_calendar


def seasonal(rows, *periods, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((rows, 2)) + 0.3 * rng.standard_normal((rows, 2)).cumsum(axis=0)
    for period in periods:
        values += 1.5 * rng.standard_normal((period, 2))[np.arange(rows) % period]
    return values


@pytest.mark.parametrize(
    ("freq", "rows", "seasons", "effect"),
    [
        ("QS", 60, (4,), "quarter"),
        ("ME", 96, (12,), "month"),
        ("D", 80, (7,), "weekday"),
        ("B", 80, (5,), "weekday"),
        ("h", 200, (24, 168), "time of day"),
    ],
)
def test_dates_give_the_season(freq, rows, seasons, effect):
    calendar = find_calendar(seasonal(rows, seasons[0]), pd.date_range("2001-01-01", periods=rows, freq=freq))
    assert calendar.seasons == seasons
    assert effect in [each.name for each in calendar.effects]


def test_hourly_data_have_two_seasons_at_once():
    hours = pd.date_range("2024-01-01", periods=1000, freq="h")
    values = (
        seasonal(1000, 24) + 3 * ((hours.day_of_week < 5) & (hours.hour > 8) & (hours.hour < 18))[:, None]
    )
    assert [each.name for each in find_calendar(values, hours).effects] == ["time of day", "time of week"]


@pytest.mark.parametrize("periods", [(4,), (7,), (12,), (52,), (24, 168)])
def test_without_dates_the_values_give_the_season(periods):
    rows = 12 * max(*periods, 10)
    values = seasonal(rows, *periods)
    values[::17, 0], values[5, 1] = np.nan, 1e6
    assert find_calendar(values, pd.RangeIndex(rows)).seasons == periods


def test_noise_and_random_walks_have_no_season():
    rng = np.random.default_rng(0)
    tables = [rng.standard_normal((rows, 5)) for rows in (20, 60, 500) for _ in range(10)]
    for values in tables + [each.cumsum(axis=0) for each in tables]:
        assert find_calendar(values, pd.RangeIndex(len(values))).seasons == ()


def test_an_effect_needs_evidence():
    months, rng = pd.period_range("2000-01", periods=120, freq="M"), np.random.default_rng(0)
    found = [bool(find_calendar(rng.standard_normal((120, 3)), months).effects) for _ in range(40)]
    assert np.mean(found) < 0.3


def test_a_date_has_the_same_terms_whatever_surrounds_it():
    days = pd.date_range("2020-01-01", periods=900, freq="D", tz="Europe/Paris")
    calendar = find_calendar(seasonal(900, 7) + 5 * np.sin(days.day_of_year / 58.1).to_numpy()[:, None], days)
    np.testing.assert_array_equal(calendar.terms(days[500:503]), calendar.terms(days)[500:503])
    assert len(calendar.term_effects(days)) == calendar.terms(days).shape[1]
