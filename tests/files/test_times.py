import io

import numpy as np
import pandas as pd
import pytest

from robust_svar import InputError, Note, read_table

pytestmark = pytest.mark.filterwarnings("error", "ignore::robust_svar.Note")

DAYS = pd.date_range("1999-12-20", periods=30)
HOURS = pd.date_range("2024-01-30", periods=60, freq="h")
MONTHS = pd.period_range("1974-01", periods=30, freq="M")
QUARTERS = pd.period_range("1974Q1", periods=30, freq="Q")


def read_index(header, cells, **options):
    lines = [f"x,{header}", *(f"{np.sin(row):.4f},{cell}" for row, cell in enumerate(cells))]
    frame = read_table(io.StringIO("\n".join(lines)), **options)
    assert list(frame) == ["x"]
    return list(frame.index)


SPELLINGS = [
    *(
        (DAYS, "when", form)
        for form in ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d")
    ),
    *((DAYS, "when", form) for form in ("%d %b %Y", "%d-%b-%y", '"%B %d, %Y"', "%a %d %B %Y", "%d%b%Y")),
    (DAYS, "date", "%Y%m%d"),
    (DAYS, "Year,Month,Day", "%Y,%m,%d"),
    *((HOURS, "when", form) for form in ("%Y-%m-%d %H", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p")),
    (HOURS, "date,time", "%d.%m.%Y,%H:%M"),
    (HOURS, "date,hour", "%Y-%m-%d,%H"),
    (HOURS, "date,hour", "%Y-%m-%d %H:%M,%H"),
    (HOURS, "year,month,day,hour", "%Y,%m,%d,%H"),
    *((MONTHS, "when", form) for form in ("%Y-%m", "%YM%m", "%m/%Y", "%b %Y", "%b-%y")),
    *((MONTHS, "year,month", form) for form in ("%Y,%m", "%Y,%B")),
    (MONTHS, "date", "%Y%m"),
    *((QUARTERS, "when", form) for form in ("%YQ%q", "%Y-Q%q", "Q%q %Y", "%Y:q%q")),
    *((QUARTERS, "year,quarter", form) for form in ("%Y,%q", "%Y.0,%q.0", "%Y,Q%q")),
]


@pytest.mark.parametrize(("times", "header", "form"), SPELLINGS)
def test_a_spelling_of_time(times, header, form):
    assert read_index(header, times.strftime(form)) == list(times)


def test_times_as_numbers():
    assert read_index("date", range(36514, 36544)) == list(DAYS)
    assert read_index("timestamp", [int(time.timestamp()) for time in HOURS]) == list(HOURS)
    assert read_index("time", 1974 + np.arange(30) / 4) == list(QUARTERS)
    assert read_index("Year", range(1990, 2000)) == list(range(1990, 2000))
    assert read_index("year,week", ["2020,52", "2020,53", "2021,1"])[1] == pd.Timestamp("2020-12-28")


def test_dates_that_fit_both_orders_need_the_option():
    cells = [f"{day:02}/01/2024" for day in range(1, 13)]
    with pytest.raises(InputError, match="--date-order"):
        read_index("date", cells)
    assert read_index("date", cells, date_order="dmy")[1] == pd.Timestamp("2024-01-02")
    assert read_index("date", cells, date_order="mdy")[1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_only_one_order_spaces_monthly_dates_evenly(form):
    with pytest.warns(Note, match="evenly"):
        assert read_index("date", MONTHS.to_timestamp().strftime(form)) == list(MONTHS.to_timestamp())


def test_a_clock_change_neither_repeats_nor_skips_a_time():
    hours = pd.date_range("2021-10-30", periods=60, freq="h", tz="Europe/Paris")
    assert read_index("when", hours.map(str)) == list(hours)
    days = pd.date_range("2021-10-20", periods=30, tz="Europe/Paris")
    assert read_index("when", days.map(str)) == list(days.tz_localize(None))


def test_a_temperature_called_t_is_a_series():
    assert list(read_table(io.StringIO("T,p\n20,1.5\n22,1.1\n19,1.7\n21,1.2\n18,1.4\n"))) == ["T", "p"]


@pytest.mark.parametrize("name", ["NO", "Index", "second", "hour", "dt", "year to date"])
@pytest.mark.parametrize("dated", [True, False])
def test_a_name_alone_does_not_make_a_column_a_time(name, dated):
    frame = pd.DataFrame({name: np.cos(range(30)), "x": np.sin(range(30))}, DAYS)
    np.testing.assert_array_equal(read_table(io.StringIO(frame.to_csv(index=dated))), frame)


def test_start_and_end_are_inclusive():
    assert read_index("when", HOURS, start="2024-01-31", end="2024-01-31") == list(HOURS[24:48])
    assert read_index("when", QUARTERS, start="1975", end="1976Q2") == list(QUARTERS[4:10])
    for start in ("soon", "2030"):
        with pytest.raises(InputError, match="runs from 1974Q1"):
            read_index("when", QUARTERS, start=start)
