import numpy as np
import pandas as pd
import pytest

from robust_svar import InputError, Note
from robust_svar.series import as_panel, future_index, harmonics, weekday_dummies

pytestmark = pytest.mark.filterwarnings("error")


def undeclared(index):
    """The same labels with no `freq`, as they come from a file."""
    return pd.Index(list(index), name="time")


FREQUENCIES = ["15min", "h", "D", "2D", "W-TUE", "4W", "MS", "ME", "BME", "QS", "QE", "YS", "YE"]
GRIDS = {
    **{freq: pd.date_range("2001-01-01", periods=60, freq=freq) for freq in FREQUENCIES},
    "mid-month": pd.date_range("2001-01-15", periods=60, freq=pd.DateOffset(months=1)),
    "hours over a clock change": pd.date_range("2021-10-30", periods=60, freq="h", tz="Europe/London"),
    "days over a clock change": pd.date_range("2021-03-01", periods=60, freq="D", tz="Europe/London"),
    "quarters": pd.period_range("1974Q1", periods=60, freq="Q"),
    "years": pd.Index(range(1700, 2000, 5)),
    "durations": pd.timedelta_range(0, periods=60, freq="10ms"),
}
DAYS = pd.bdate_range("2024-01-01", periods=60)
HOURS = pd.date_range("2024-01-01", periods=24 * 40, freq="h")
MARKETS = {
    "trading days": DAYS,
    "daily periods": DAYS.to_period("D"),
    "Sunday to Thursday": pd.bdate_range("2024-01-01", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu"),
    "office hours": HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)],
    "weekday hours": HOURS[HOURS.day_of_week < 5],
}


@pytest.mark.parametrize("name", GRIDS)
def test_a_skipped_date_is_a_missing_row(name):
    index = undeclared(GRIDS[name])
    assert as_panel(pd.Series(1.0, index)).given.all()
    with pytest.warns(Note, match="3 skipped"):
        panel = as_panel(pd.Series(1.0, index.delete([7, 30, 31])))
    assert list(panel.index) == list(index)
    assert np.flatnonzero(np.isnan(panel.values)).tolist() == [7, 30, 31]


@pytest.mark.parametrize("name", MARKETS)
def test_closed_times_and_holidays_are_not_gaps(name):
    index = undeclared(MARKETS[name])
    assert as_panel(pd.Series(1.0, index[index.day != 17])).given.all()


@pytest.mark.parametrize("name", MARKETS)
def test_a_hole_that_is_no_holiday_is_a_gap_in_a_market_too(name):
    index = undeclared(MARKETS[name])
    with pytest.warns(Note, match="skipped"):
        panel = as_panel(pd.Series(1.0, index.delete([12] if "hours" in name else range(12, 32))))
    assert list(panel.index) == list(index)


@pytest.mark.parametrize("name", GRIDS | MARKETS)
def test_the_future_continues_the_grid(name):
    index = (GRIDS | MARKETS)[name].rename("time")
    for past in (index[:-20], undeclared(index[:-20])):
        assert list(future_index(past, 20)) == list(index[-20:])


@pytest.mark.parametrize("name", [*GRIDS, "trading days", "Sunday to Thursday"])
def test_harmonics_of_the_future_continue_those_of_the_past(name):
    index = undeclared((GRIDS | MARKETS)[name])
    whole = harmonics(index, 7).to_numpy()
    np.testing.assert_allclose(harmonics(future_index(index[:50], 1), 7), whole[50:51], atol=1e-6)
    if name != "hours over a clock change":
        np.testing.assert_allclose(whole[7:], whole[:-7], atol=1e-4)


def test_harmonics_have_the_textbook_values():
    angle = 2 * np.pi * HOURS.hour.to_numpy() / 24
    expected = np.column_stack([np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)])
    for period in (24, "24h"):
        np.testing.assert_allclose(harmonics(HOURS, period, 2), expected, atol=1e-9)
    assert list(harmonics(HOURS, 4, 2)) == ["sin_4_1", "cos_4_1", "cos_4_2"]


def test_weekday_dummies_leave_out_the_first_day_and_closed_days():
    week = pd.date_range("2024-01-01", periods=7)
    np.testing.assert_array_equal(weekday_dummies(week), np.eye(7)[:, 1:])
    assert weekday_dummies(week, weekend_only=True)["weekend"].tolist() == [0, 0, 0, 0, 0, 1, 1]
    assert list(weekday_dummies(undeclared(DAYS))) == ["tuesday", "wednesday", "thursday", "friday"]


def test_uneven_times_are_kept_with_a_note():
    times = pd.Timestamp("2024") + pd.to_timedelta(
        np.random.default_rng(0).integers(1, 999, 30).cumsum(), "s"
    )
    with pytest.warns(Note, match="unevenly"):
        assert len(as_panel(pd.Series(1.0, times)).values) == 30


def test_a_mistyped_year_is_refused():
    with pytest.raises(InputError, match="to 2204-01-01"):
        as_panel(pd.Series(1.0, HOURS.append(pd.DatetimeIndex(["2204-01-01"]))))
