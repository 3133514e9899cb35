import numpy as np
import pandas as pd
import pytest

from robust_svar import InputError, Note
from robust_svar.datasets import load_macro
from robust_svar.series import align_exog, as_panel, future_exog

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def frame():
    values = np.arange(24.0).reshape(8, 3)
    return pd.DataFrame(values, pd.date_range("2024-01-01", periods=8), ["a", "b", "c"])


@pytest.mark.parametrize("dtype", ["int64", "Int32", "Float64", "float32", object, "string", "category"])
def test_any_numeric_dtype_gives_the_same_floats(frame, dtype):
    panel = as_panel(frame.astype(int).astype(dtype))
    assert panel.values.dtype == float
    assert panel.values.flags.c_contiguous
    np.testing.assert_array_equal(panel.values, frame)


def test_every_kind_of_missing_value_is_nan():
    for data in (pd.Series([1, None, 3], dtype="Int64"), [1, None, 3], np.ma.masked_equal([1, 2, 3], 2)):
        np.testing.assert_array_equal(as_panel(data).values, [[1], [np.nan], [3]])


def test_values_are_a_copy(frame):
    array = frame.to_numpy().copy()
    assert not np.shares_memory(as_panel(array).values, array)


def test_results_are_labelled_as_the_input_was(frame):
    pd.testing.assert_frame_equal(as_panel(frame).wrap(frame.to_numpy()), frame)
    assert isinstance(as_panel(frame.to_numpy()).wrap(frame.to_numpy()), np.ndarray)


@pytest.mark.parametrize(("value", "cause"), [(np.inf, "infinite"), ("oops", "not a number")])
def test_a_bad_cell_is_named(frame, value, cause):
    frame = frame.astype(object)
    frame.iloc[2, 1] = value
    with pytest.raises(InputError, match="column 'b', row 2024-01-03") as error:
        as_panel(frame)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.empty((0, 2)), "no rows"),
        (np.empty((2, 0)), "no series"),
        (np.zeros((2, 2, 2)), "shape"),
        ("data.csv", "read_table"),
        ([[1, 2], [3]], "differ in length"),
        (np.ones(3) * 1j, "real numbers"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "called 'a'"),
    ],
)
def test_what_is_no_table_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        as_panel(data)


def test_columns_are_matched_by_name(frame):
    np.testing.assert_array_equal(as_panel(frame[["c", "a", "b"]], columns=frame.columns).values, frame)
    with pytest.raises(InputError, match="'c'"):
        as_panel(frame[["a", "b"]], columns=frame.columns)
    with pytest.raises(InputError, match="3 column"):
        as_panel(np.ones((4, 2)), columns=frame.columns)


def test_a_column_of_dates_becomes_the_index(frame):
    assert as_panel(frame.reset_index()).index.equals(frame.index)


def test_newest_first_is_sorted_and_an_array_of_exog_follows(frame):
    with pytest.warns(Note, match="sorted"):
        panel = as_panel(frame[::-1])
    np.testing.assert_array_equal(panel.values, frame)
    np.testing.assert_array_equal(align_exog(frame[::-1].to_numpy(), panel).values, frame)


def test_unnamed_row_numbers_are_not_times(frame):
    np.testing.assert_array_equal(as_panel(frame.set_axis([3, 3, 9, 0, 1, 2, 7, 4])).values, frame)


def test_a_repeated_date_is_named(frame):
    with pytest.raises(InputError, match="2024-01-03 is repeated"):
        as_panel(frame.iloc[[0, 1, 2, 2, 3]])


def test_exog_is_matched_by_date_and_may_share_a_gap(frame):
    with pytest.warns(Note, match="2024-01-04"):
        panel = as_panel(frame.iloc[[1, 2, 4, 5]])
    np.testing.assert_array_equal(align_exog(frame, panel, steps=2).values, frame[1:])
    np.testing.assert_array_equal(align_exog(frame.iloc[[1, 2, 4, 5]], panel).values, panel.values)
    with pytest.raises(InputError, match="no row for 2024-01-06"):
        align_exog(frame[:5], panel)


def test_quarters_match_their_dates():
    quarters = load_macro()
    for series, exog in ((quarters, quarters.to_timestamp()), (quarters.to_timestamp(), quarters)):
        np.testing.assert_array_equal(align_exog(exog, series.index[5:9]).values, quarters[5:9])


@pytest.mark.parametrize("exog", [None, np.ones(2), np.ones(8)])
def test_future_exog_says_how_many_rows_it_needs(frame, exog):
    with pytest.raises(InputError, match="3 rows"):
        future_exog(exog, frame.index, 3)


def test_future_exog_knows_the_holidays():
    days = pd.bdate_range("2024-11-01", "2024-12-31").drop(pd.to_datetime(["2024-11-28", "2024-12-25"]))
    ahead = future_exog(pd.Series(1.0, days), days[days <= "2024-12-23"], 2)
    assert ahead.index.day.tolist() == [24, 26]


def test_the_macro_growth_rates_match_the_published_inflation():
    macro = load_macro()
    assert (str(macro.index[0]), str(macro.index[-1]), macro.shape) == ("1959Q2", "2009Q3", (202, 6))
    np.testing.assert_allclose(macro["inflation"], load_macro(levels=True)["infl"][1:], atol=0.006)
