"""Tables in the shapes that data providers export. All the numbers are made up."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from robust_svar import InputError, Note, read_table
from robust_svar.series import as_panel, future_index

pytestmark = pytest.mark.filterwarnings("error", "ignore::robust_svar.Note")

YEARS = list(range(1961, 2021))
VALUES = np.random.default_rng(0).normal(50, 9, (60, 4)).round(2)
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def read(lines, separator=",", **options):
    text = "\n".join(line if isinstance(line, str) else separator.join(map(str, line)) for line in lines)
    return read_table(io.StringIO(text + "\n"), **options)


def rows(labels, values=VALUES):
    return [[label, *row] for label, row in zip(labels, values, strict=False)]


def check(frame, index, columns, values):
    assert (list(frame.index), list(frame.columns)) == (list(index), list(columns))
    np.testing.assert_array_equal(frame, values)


QUARTERS = pd.period_range("2001Q1", periods=60, freq="Q")
PERIODS = pd.period_range("2001-01", periods=60, freq="M")
DAYS = pd.date_range("2021-01-20", periods=60)
HOURS = pd.date_range("2021-01-13", periods=60, freq="h")
HEADERS = {
    "years": (YEARS, YEARS),
    "years with codes": ([f"{year} [YR{year}]" for year in YEARS], YEARS),
    "years with a prefix": ([f"Y{year}" for year in YEARS], YEARS),
    "a provisional year": ([*YEARS[:-1], "2020p"], YEARS),
    "fiscal years": ([f"{year}/{(year + 1) % 100:02}" for year in YEARS], YEARS),
    "quarters": (QUARTERS.strftime("%Y-Q%q"), QUARTERS),
    "months": (PERIODS.strftime("%YM%m"), PERIODS),
    "compact months": (PERIODS.strftime("%Y%m"), PERIODS),
    "days": ([f"{day.month}/{day.day}/{day:%y}" for day in DAYS], DAYS),
}
TITLES = {"none": [], "export details": ['"Source","Indicators",', "", '"Updated","2024-06-28",', ""]}


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize(("titles", "step"), [("none", -1), ("export details", 1)])
def test_times_along_the_header(name, titles, step):
    header, index = HEADERS[name]
    body = [[place, place.lower(), "GDP", *VALUES[::step, at], ""] for at, place in enumerate("ABCD")]
    frame = read([*TITLES[titles], ["Place", "Code", "Indicator", *header[::step], ""], *body])
    check(frame, index, "ABCD", VALUES)


def test_rows_are_named_by_as_many_labels_as_it_takes_and_empty_ones_are_left_out():
    values = VALUES.astype(object)
    values[:45], values[-1], values[:, 0] = "", "", ""
    labels = [["Peru", "rent", 1.5], ["Peru", "pay", 1.5], ["Chad", "rent", 9.1], ["Chad", "pay", 9.1]]
    lines = [
        ["Place", "Item", "Latitude", *YEARS],
        *([*each, *values[:, at]] for at, each in enumerate(labels)),
    ]
    frame = read([*lines, "", "Data from database: Indicators" + "," * 62, "Last Updated: 06/28/2024"])
    check(frame.dropna(), YEARS[45:-1], ["Peru pay", "Chad rent", "Chad pay"], VALUES[45:-1, 1:])
    assert frame.index[-1] == 2019
    assert list(read(lines, id=["Item", "Place"], columns=["pay Chad"], start=2010)) == ["pay Chad"]


def test_three_years_are_enough_and_rows_need_names():
    check(
        read(["land,2001,2002,2003", "Peru,1,2,3", "Chad,4,5,6"]),
        [2001, 2002, 2003],
        ["Peru", "Chad"],
        [[1, 4], [2, 5], [3, 6]],
    )
    with pytest.raises(InputError, match="two rows have the same labels"):
        read(["land,2001,2002,2003", "Peru,1,2,3", "Peru,4,5,6"])
    with pytest.raises(InputError, match="'soon' in row 3, column '2003' is not a number"):
        read(["land,2001,2002,2003", "Peru,1,2,3", "Chad,4,5,soon"])


def test_series_that_are_named_like_years_stay_series_when_the_rows_have_times():
    check(read([["date", *YEARS[:4]], *rows(DAYS)]), DAYS, map(str, YEARS[:4]), VALUES)
    near = [[1990, 2000, 2010], [2003, 1985, 1999], [1971, 2012, 2040]]
    np.testing.assert_array_equal(read([["a", "b", "c"], *near]), near)


@pytest.mark.parametrize("sparse", [True, False])
def test_years_over_quarters_in_two_rows(sparse):
    years = [quarter.year if quarter.quarter == 1 or not sparse else "" for quarter in QUARTERS]
    lines = ["Table 1", ["", *years], ["Item", *QUARTERS.strftime("Q%q")], *rows("ABCD", VALUES.T)]
    check(read(lines), QUARTERS, "ABCD", VALUES)


def test_flags_and_colons():
    cells = VALUES.astype(str).astype(object) + " "
    cells[::7] += "e"
    cells[-1] = [f"{value} {flag}" for value, flag in zip(VALUES[-1], ["p", "bp", "p", "e"], strict=True)]
    cells[0, 0], cells[1, 1] = ": ", ": c"
    expected = VALUES.copy()
    expected[0, 0] = expected[1, 1] = np.nan
    names = [f"YR,{place}" for place in "ABCD"]
    with pytest.warns(Note, match="without the flags"):
        frame = read([["unit,geo\\time", *(f"{y} " for y in YEARS[::-1])], *rows(names, cells[::-1].T)], "\t")
    check(frame, YEARS, names, expected)


@pytest.mark.parametrize("cell", ["2.5 p", "2.5r", "2.5*", "2.5 (e)", "2.5[p]", "2.5E"])
def test_a_flag_is_dropped(cell):
    assert read(["t,a", "1,1.5", f"2,{cell}", "3,4"])["a"].tolist() == [1.5, 2.5, 4]


@pytest.mark.parametrize(
    "cells", [["1.5", "2k", "4"], ["1.5", "2 M", "4"], ["5 s", "30 ns", "4 s"], ["3", "2B", "4"]]
)
def test_a_multiplier_or_a_unit_is_no_flag(cells):
    with pytest.raises(InputError, match="row 3, column 'a'"):
        read(["t,a", *rows([1, 2, 3], [[cell] for cell in cells])])


def test_limits():
    with pytest.warns(Note, match="'<1' in row 3.*half"):
        frame = read(["t;a;b", "1;3;0,5", "2;<1;< 0,2", "3;>100;0,7"])
    np.testing.assert_array_equal(frame, [[3, 0.5], [0.5, 0.1], [100, 0.7]])


@pytest.mark.parametrize("months", [MONTHS, [name.upper() for name in MONTHS], range(1, 13)])
@pytest.mark.parametrize("separator", [",", "   "])
def test_a_year_a_row_and_a_month_a_column(months, separator):
    cells = VALUES[:, 0].astype(object)
    cells[-5:] = "***"
    body = [[*row, 1.5, "****"] for row in rows(range(2001, 2006), cells.reshape(5, 12))]
    lines = ["Global means", ["Year", *months, "J-D", "DJF"], *body]
    check(read(lines, separator), PERIODS[:-5], ["value"], VALUES[:-5, :1])
    assert read(lines, separator, time="Year").shape == (5, 13)


def test_other_times_that_are_split_between_rows_and_columns():
    one = VALUES[:, :1]
    check(
        read([["Year", "Q1", "Q2", "Q3", "Q4"], *rows(range(2001, 2016), one.reshape(15, 4))]),
        QUARTERS,
        ["value"],
        one,
    )
    check(read([["Month", *range(2001, 2006)], *rows(MONTHS, one.reshape(5, 12).T)]), PERIODS, ["value"], one)
    for header in ([f"{hour}:00" for hour in range(24)], [f"H{hour:02}" for hour in range(24)]):
        body = [
            [site, *row]
            for at, site in enumerate("AB")
            for row in rows(HOURS[::24].date, VALUES[:48, at].reshape(2, 24))
        ]
        check(read([["site", "date", *header], *body]), HOURS[:48], "AB", VALUES[:48, :2])


@pytest.mark.parametrize("series", [1, 2, 4])
def test_a_loggers_lines_about_itself_and_its_counter(series):
    about = ["TOA5", "Shed", "CR1000", "4821", "Std.32", "CPU:shed.CR1", "977", "Hour"]
    names, values = list("ABCD"[:series]), VALUES[:, :series]
    counted = np.column_stack([np.r_[:30, 35:65], values]).astype(object)
    head = [
        about,
        ["TIMESTAMP", "RECORD", *names],
        ["TS", "RN", *["V"] * series],
        ["", "", *["Avg"] * series],
    ]
    check(read([*head, *rows(HOURS, counted)]), HOURS, names, values)


@pytest.mark.parametrize("write", ["csv", "excel", "parquet"])
def test_two_rows_of_names_as_pandas_writes_them(write):
    columns = pd.MultiIndex.from_product([["Close", "Open"], ["AAA", "BBB"]], names=["Price", "Ticker"])
    getattr(pd.DataFrame(VALUES, DAYS.rename("Date"), columns), f"to_{write}")(stream := io.BytesIO())
    frame = read_table(io.BytesIO(stream.getvalue()))
    check(frame, DAYS, ["Close AAA", "Close BBB", "Open AAA", "Open BBB"], VALUES)
    assert frame.index.name == "Date"


def test_group_names_join_only_names_that_need_them():
    frame = read(["Weather", ",North,,South,", "year,min,max,min,max", ",C,C,C,C", *rows(YEARS)])
    check(frame, YEARS, ["North min", "North max", "South min", "South max"], VALUES)
    frame = read(["Price,Close,High,Low,Open", "Ticker,A,A,A,A", "Date,,,,", *rows(DAYS)])
    assert (frame.index.name, list(frame)) == ("Date", ["Close", "High", "Low", "Open"])


def long_rows(times=QUARTERS):
    keys = [("AA", "Aland", "RENT"), ("AA", "Aland", "PAY"), ("BB", "Bland", "RENT"), ("BB", "Bland", "PAY")]
    body = [
        ["Q", *key, time, VALUES[row, at], 0, "" if row % 9 else "E"]
        for at, key in enumerate(keys)
        for row, time in enumerate(times)
    ]
    return [
        ["FREQ", "AREA", "Area name", "SUBJECT", "TIME_PERIOD", "OBS_VALUE", "UNIT_MULT", "STATUS"],
        *body,
    ]


@pytest.mark.parametrize("times", [QUARTERS, YEARS, YEARS[:3]])
@pytest.mark.parametrize("options", [{}, {"id": ["AREA", "SUBJECT"]}, {"value": "OBS_VALUE"}])
def test_long_form_with_several_keys(times, options):
    check(
        read(long_rows(times), **options),
        times,
        ["AA RENT", "AA PAY", "BB RENT", "BB PAY"],
        VALUES[: len(times)],
    )


def test_the_advice_on_long_form_works_when_followed():
    lines = [["site", "meter", "date", "kwh", "volts"]]
    lines += [
        [site, meter, day, VALUES[row, site], 230.5]
        for site in (1, 2)
        for meter in (7, 8)
        for row, day in enumerate(DAYS)
    ]
    with pytest.raises(
        InputError, match=re.escape("--id site,meter (id=['site', 'meter'] in Python) and --value")
    ):
        read(lines)
    assert list(read(lines, id=["site", "meter"], value="kwh")) == ["1 7", "1 8", "2 7", "2 8"]
    with pytest.raises(InputError, match=re.escape("id=['AREA', 'SUBJECT']")):
        read(long_rows(), id="AREA")


@pytest.mark.parametrize("other", [2001, "2001-01"])
@pytest.mark.parametrize("at", [0, 30])
def test_mixed_frequencies_are_refused_as_such(other, at):
    with pytest.raises(InputError, match="rows of one frequency"):
        read(long_rows([*QUARTERS[:at], *[other] * 4, *QUARTERS[at:50]]))


@pytest.mark.parametrize("count", [12, 60])
@pytest.mark.parametrize("names", ["ABCD", "EFGH"])
@pytest.mark.parametrize("gap", [["", " Yearly figures "], [""], ["", "", "Yearly", "In percent", ""]])
def test_a_second_table_is_left_out_and_its_advice_reads_it(gap, names, count):
    first = ["Made-up returns.", "", ["", *"ABCD"], *rows(PERIODS[:count].strftime("%Y%m"))]
    lines = [*first, *gap, ["", *names], *rows(YEARS[:40]), "", "Copyright"]
    with pytest.warns(Note, match="another begins") as notes:
        check(read(lines), PERIODS[:count], "ABCD", VALUES[:count])
    row = int(re.search(r"header_row=(\d+)", " ".join(str(each.message) for each in notes))[1])
    check(read(lines, header_row=row), YEARS[:40], names, VALUES[:40])


def test_a_second_table_of_the_same_times_is_not_joined_to_the_first():
    table = [["date", *"ABCD"], *rows(DAYS)]
    check(read([*table, "Equal weights", *table[:1], *rows(DAYS, -VALUES)]), DAYS, "ABCD", VALUES)
    across = [["land", *YEARS], *rows("AB", VALUES.T)]
    check(read([*across, "", "Imports", across[0], *rows("AB", -VALUES.T)]), YEARS, "AB", VALUES[:, :2])


@pytest.mark.parametrize("gap", [[], [""], ["", "Page 2"]])
def test_a_header_that_is_only_repeated_loses_no_rows(gap):
    header, body = ["date", *"ABCD"], rows(DAYS)
    check(read([header, *body[:25], *gap, header, *body[25:]]), DAYS, "ABCD", VALUES)


def test_a_bad_row_after_an_empty_one_does_not_end_the_table():
    with pytest.raises(InputError, match="'oops' in row 5"):
        read(["a", "1.5", "2.5", "", "oops", "3.5", "4.5"])


def test_long_comments_above_and_numbered_footnotes_below():
    notes = ["", "Footnotes:", *(f'{number},"See the guide."' for number in range(1, 50))]
    check(
        read([*["# A long licence, line by line"] * 200, ["date", *"ABCD"], *rows(DAYS), *notes]),
        DAYS,
        "ABCD",
        VALUES,
    )


@pytest.mark.parametrize(
    "form",
    [
        "{:%d.%m.%Y %H:%M} - {:%d.%m.%Y %H:%M}",
        "{:%d/%m/%Y %H:%M:%S} (CET) - {:%H:%M} (CET)",
        "{:%Y-%m-%dT%H:%MZ}/{:%Y-%m-%dT%H:%MZ}",
        "{:%Y-%m-%d %H:%M} to {:%H:%M}",
    ],
)
def test_a_range_of_time_is_its_start(form):
    cells = [form.format(hour, hour + pd.Timedelta("1h")) for hour in HOURS]
    check(read([["MTU (CET/CEST)", *"ABCD"], *rows(cells)]), HOURS, "ABCD", VALUES)


@pytest.mark.parametrize("form", ["%H.%M.%S", "%H.%M", "%H%M", "%H:%M - 23:59", "%H:%M-24:00"])
@pytest.mark.parametrize(("step", "stray"), [("h", ""), ("30min", ";;")])
def test_a_clock_in_any_spelling_with_stray_separators(form, step, stray):
    times = pd.date_range("2021-03-13 18:00", periods=60, freq=step)
    body = [";".join(map(str, row[1:])).replace(".", ",") for row in rows(times)]
    lines = [f"{time:%d/%m/%Y};{time:{form}};{row}{stray}" for time, row in zip(times, body, strict=True)]
    check(read([f"Date;Time;A;B;C;D{stray}", *lines, *[f";;;;;{stray}"] * 90]), times, "ABCD", VALUES)


@pytest.mark.parametrize(
    "header", ["year,month,decimal date", "x,y,decimal date", "x,y,year", "YR,MO,decimal"]
)
def test_a_decimal_date_in_the_middle_of_its_month(header):
    middles = PERIODS.year + (PERIODS.to_timestamp().day_of_year + 14) / 365
    parts = [f"{p.year},{p.month}" if header[0] != "x" else "," for p in PERIODS]
    cells = [f"{part},{middle:.4f}" for part, middle in zip(parts, middles, strict=True)]
    frame = read([[header, *"ABCD"], *rows(cells)])
    check(frame, PERIODS, "ABCD", VALUES)
    assert str(future_index(frame.index, 1)[0]) == "2006-01"


@pytest.mark.parametrize(("header", "form"), [("YEAR,DOY", "%Y,%j"), ("YEAR,MO,DY", "%Y,%m,%d")])
def test_days_in_parts_with_short_names(header, form):
    check(read([[header, *"ABCD"], *rows(DAYS.strftime(form))]), DAYS, "ABCD", VALUES)


def test_days_as_decimal_years():
    cells = [f"{2021 + (day - 0.5) / 365:.4f}" for day in DAYS.day_of_year]
    check(read([["decimal year", *"ABCD"], *rows(cells)]), DAYS, "ABCD", VALUES)


@pytest.mark.parametrize(
    ("weeks", "first"),
    [
        ({2014: range(30, 54), 2015: range(1, 30)}, "2014-07-20"),  # the CDC's 53rd week
        ({2015: range(30, 53), 2016: range(1, 30)}, "2015-07-26"),  # and none where ISO has one
        ({2015: range(30, 54), 2016: range(1, 30)}, "2015-07-20"),  # ISO
        ({2017: range(30, 54), 2018: range(30)}, None),  # no calendar
    ],
)
@pytest.mark.parametrize(
    ("header", "form"), [("YEAR,WEEK", "{},{}"), ("epiweek", "{}{:02}"), ("when", "{}-W{:02}")]
)
def test_numbered_weeks_follow_one_another(weeks, first, header, form):
    cells = [form.format(year, week) for year, numbers in weeks.items() for week in numbers]
    frame = read([[header, *"ABCD"], *rows(cells)])
    check(
        frame,
        pd.date_range(first or frame.index[0], periods=len(cells), freq="7D"),
        "ABCD",
        VALUES[: len(cells)],
    )


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Asia/Jerusalem"])
@pytest.mark.parametrize("last", ["2021-07-02", "2021-12-31"])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S+00:00"])
def test_trading_days_stamped_in_utc_go_on_after_the_weekend(zone, last, form):
    days = pd.bdate_range("2021-01-04", "2022-02-01", tz=zone).delete([10, 70])
    past, ahead = days[days <= last].tz_convert("UTC"), days[days > last].tz_convert(None)
    panel = as_panel(read([["time", "a"], *rows(past.strftime(form), np.sin(np.arange(300))[:, None])]))
    assert panel.given.all()
    assert list(future_index(panel.index, 7)) == list(ahead[:7])


def test_an_unknown_transform_code_leaves_that_series_alone():
    lines = ["sasdate,a,b,c,d", "factors,1,0,1,1", "transform,2,0,,1", *rows(QUARTERS.strftime("%m/1/%Y"))]
    with pytest.warns(Note, match=r"Left 'b' \(0\), 'c' \(none\) untransformed"):
        frame = read(lines, transform=True)
    np.testing.assert_allclose(frame, np.column_stack([np.diff(VALUES[:, 0]), VALUES[1:, 1:]]))


@pytest.mark.parametrize("text", ['t,a,note\n1,2.5,"open\n2,3.5,x\n3,4.5,y\n', 't,a,b\n1,"2.5,1\n2,3.5,1\n'])
def test_a_quote_that_is_not_closed_swallows_no_rows(text):
    with pytest.raises(InputError, match="quote that is not closed"):
        read([text])


def test_numbered_series_that_pass_through_the_years_are_not_times():
    values = np.sin(np.arange(3 * 2300)).reshape(3, 2300).round(3)
    np.testing.assert_array_equal(read([range(2300), *values]), values)


def test_rising_values_near_2000_under_a_header_of_years():
    values = 1900 + np.arange(60)[:, None] * [1, 2]
    check(read([["land", *YEARS], *rows("AB", values.T)]), YEARS, "AB", values)
    with pytest.raises(InputError, match="no rows of data"):
        read([["land", *YEARS]])


def test_a_second_row_of_names_may_be_numbers():
    frame = read(["Kind,Yield,Yield,Spread,Spread", "Years,2,10,2,10", "Date,,,,", *rows(DAYS)])
    check(frame, DAYS, ["Yield 2", "Yield 10", "Spread 2", "Spread 10"], VALUES)


def test_columns_lined_up_under_comments_have_no_names():
    frame = read(["# Monthly means of a gas, as measured on a hill", "#   year  mean", *rows(YEARS)], "   ")
    check(frame, YEARS, [f"column{position}" for position in range(2, 6)], VALUES)


@pytest.mark.parametrize("header", ["date,A,B", "date,A,B,C,D,zone"])
def test_the_advice_on_a_header_that_does_not_fit_works(header):
    with pytest.raises(InputError, match="header_row=0"):
        read([header, *rows(DAYS)])
    np.testing.assert_array_equal(read([header, *rows(DAYS)], header_row=0), VALUES)


def test_numbered_periods_of_a_day_are_times_and_not_series():
    times = pd.date_range("2021-01-13", periods=60, freq="30min")
    cells = [f"{time:%d-%b-%Y},{2 * time.hour + time.minute // 30 + 1}" for time in times]
    check(read([["DATE", "SETTLEMENT_PERIOD", *"ABCD"], *rows(cells)]), times, "ABCD", VALUES)


def test_ids_that_are_nearly_alike_are_pointed_out():
    lines = long_rows()
    lines[1][1] = "aa"
    with pytest.warns(Note, match="'aa RENT' and 'AA RENT' were taken as two series"):
        read(lines)
