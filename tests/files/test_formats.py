"""What is particular to workbooks and to Parquet."""

import decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from robust_svar import InputError, Note, read_table
from robust_svar.files import write_table

pytestmark = pytest.mark.filterwarnings("error")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "secret" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def test_error_cells_and_formulas_with_no_value_are_reported(tmp_path):
    path = workbook(
        tmp_path, data=[["year", "a"], [2001, 1.5], [2002, "#DIV/0!"], [2003, "=B2*2"], [2004, 4]]
    )
    with pytest.warns(Note) as notes:
        np.testing.assert_array_equal(read_table(path)["a"], [1.5, np.nan, np.nan, 4])
    said = " ".join(str(each.message) for each in notes)
    assert "formulas in B4 have no stored value" in said
    assert "'#DIV/0!' as missing" in said


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = workbook(tmp_path, data=[["a"], [1.5], [0.5]], secret=[["b"], *[[2.5]] * 9])
    with pytest.warns(Note, match="not the hidden 'secret'"):
        assert list(read_table(path)) == ["a"]
    assert list(read_table(path, sheet="secret")) == ["b"]


@pytest.mark.parametrize("step", ["D", "12h"])
def test_dates_around_1900_survive_a_workbook(tmp_path, step):
    frame = pd.DataFrame(
        {"a": np.sin(range(200))}, pd.date_range("1899-12-20", periods=200, freq=step, name="t")
    )
    write_table(frame, tmp_path / "out.xlsx")
    back = read_table(tmp_path / "out.xlsx")
    assert list(back.index) == list(frame.index)
    np.testing.assert_allclose(back, frame)


def test_an_infinity_in_a_workbook_does_not_become_a_gap(tmp_path):
    write_table(pd.DataFrame({"a": [1.5, np.inf, -np.inf]}), tmp_path / "out.xlsx", index=False)
    assert pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")["a"].astype(float).tolist() == [
        1.5,
        np.inf,
        -np.inf,
    ]
    with pytest.raises(InputError, match="row 3, column 'a' is infinite"):
        read_table(tmp_path / "out.xlsx")


def test_parquet_columns_of_every_type(tmp_path):
    columns = {
        "day": pa.array(pd.date_range("2024-01-01", periods=2).date),
        "raw": [b"\xff\x00", b"\xfe"],
        "list": [[1], [2, 3]],
        "record": [{"x": 1}, {"x": 2}],
        "nothing": [None, None],
        "price": [decimal.Decimal("1.25"), decimal.Decimal("2.50")],
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    with pytest.warns(Note, match="Left out 'raw', 'list', 'record', 'nothing'"):
        frame = read_table(tmp_path / "t.parquet")
    assert frame["price"].to_dict() == {pd.Timestamp("2024-01-01"): 1.25, pd.Timestamp("2024-01-02"): 2.5}


@pytest.mark.parametrize("freq", ["Q-MAR", "Y-JUN", "W-TUE", "M", "D"])
def test_parquet_keeps_its_periods(tmp_path, freq):
    frame = pd.DataFrame({"a": np.sin(range(9))}, pd.period_range("2001", periods=9, freq=freq, name="t"))
    write_table(frame, tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), frame)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_names_like_formulas_read_back_as_they_were(tmp_path, suffix):
    frame = pd.DataFrame(np.sin(np.arange(12)).reshape(3, 4), columns=["=1+1", "'=2", "-x", "'quoted'"])
    write_table(frame, tmp_path / f"t.{suffix}", index=False)
    assert list(read_table(tmp_path / f"t.{suffix}")) == list(frame)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_with_no_columns_is_refused_unless_it_has_an_index(tmp_path, suffix):
    with pytest.raises(InputError, match="no columns"):
        write_table(pd.DataFrame(index=[1, 2]), tmp_path / f"t.{suffix}", index=False)
    assert not list(tmp_path.iterdir())
    write_table(pd.DataFrame(index=[1, 2]), tmp_path / f"t.{suffix}")


def test_a_polars_table_is_written_without_an_index(tmp_path):
    write_table(pl.DataFrame({"a": [1.5]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a\n1.5\n"
