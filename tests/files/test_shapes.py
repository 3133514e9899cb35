"""Long form, FRED-MD and tables of observations."""

import io

import numpy as np
import pandas as pd
import pytest

from robust_svar import InputError, Note, read_table
from robust_svar.datasets import load_macro
from robust_svar.datasets.macro import MACRO_FILE

LONG = (
    "site,date,kwh,temp\nNA,2024-01-02,1,9\nTotal,2024-01-01,2,9\nNA,2024-01-01,3,9\nTotal,2024-01-03,4,9\n"
)


def read(text, **options):
    return read_table(io.StringIO(text), **options)


def test_the_macro_file_needs_no_options():
    pd.testing.assert_frame_equal(read_table(MACRO_FILE), load_macro(levels=True), check_names=False)


@pytest.mark.parametrize("value", ["kwh", "KWH", 3])
def test_long_form(value):
    frame = read(LONG, id="site", value=value)
    assert list(frame) == ["NA", "Total"]
    np.testing.assert_array_equal(frame, [[3, 2], [1, np.nan], [np.nan, 4]])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (LONG + "NA,2024-01-03,5,9\n", {}, "--id site"),
        (LONG, {"id": "site"}, "'kwh', 'temp' .* --value"),
        (LONG, {"id": "place"}, "no column 'place'"),
        (LONG + "NA,2024-01-01,5,9\n", {"id": "site", "value": "kwh"}, "rows 4 and 6"),
    ],
)
@pytest.mark.filterwarnings("ignore::robust_svar.Note")
def test_long_form_is_never_misread(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


def test_what_is_no_series_is_left_out_with_a_note_unless_asked_for():
    text = "id,date,month,a,status\n1,2024-01-01,1,0.5,ok\n2,2024-02-01,2,0.7,bad\n"
    with pytest.warns(Note, match="'id', 'month', 'status'"):
        assert list(read(text)) == ["a"]
    assert list(read(text, columns=["a", "month"])) == ["a", "month"]
    with pytest.raises(InputError, match="'status' holds no numbers"):
        read(text, columns=["status"])


def test_fred_transform_codes():
    x = np.array([2.0, 3, 5, 4, 8])
    rows = [f"2000-0{month + 1}-01" + f",{value}" * 7 for month, value in enumerate(x)]
    text = "\n".join(["sasdate,a,b,c,d,e,f,g", "Transform:,1,2,3,4,5,6,7", *rows, ",,,,,,,"])
    with pytest.warns(Note, match="--transform"):
        np.testing.assert_array_equal(read(text)["g"], x)
    log = np.log(x)
    expected = [x, np.diff(x), np.diff(x, 2), log, np.diff(log), np.diff(log, 2), np.diff(x[1:] / x[:-1])]
    np.testing.assert_allclose(read(text, transform=True).T, [series[-3:] for series in expected])


def test_observations_keep_their_order_years_and_categories():
    frame = read('"",year,plant,y\nr1,2003,north,1.5\nr2,2001,,2\nr3,2001,none,3\n', series=False)
    assert (list(frame.index), list(frame)) == (["r1", "r2", "r3"], ["year", "plant", "y"])
    assert frame["year"].tolist() == [2003, 2001, 2001]
    assert frame["plant"].cat.codes.tolist() == [1, -1, 0]


def test_a_huge_wide_form_is_refused_before_it_is_built():
    text = "id,t,x\n" + "".join(f"s{n},{n},0.5\n" for n in range(25_000))
    with pytest.raises(InputError, match="limit"):
        read(text, id="id", time="t")
