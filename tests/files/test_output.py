import errno

import numpy as np
import openpyxl
import pandas as pd
import pytest

from robust_svar import InputError, read_table
from robust_svar.datasets import load_macro
from robust_svar.files import atomic_path, check_output, write_table
from robust_svar.files.output import as_csv


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_a_written_table_reads_back(tmp_path, suffix):
    frame = load_macro()
    frame.iloc[3, 2] = np.nan
    write_table(frame, tmp_path / f"out.{suffix}")
    pd.testing.assert_frame_equal(read_table(tmp_path / f"out.{suffix}"), frame)


def test_text_stays_text_in_spreadsheets(tmp_path):
    frame = pd.DataFrame({"=1+1": [-1.5], "series": ["@SUM(A1)"]}, pd.Index(["-2+3"], name="+x"))
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'+x,'=1+1,series\n'-2+3,-1.5,'@SUM(A1)\n"
    write_table(frame, tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B1"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_csv_is_spelt_as_pandas_spells_it():
    rng = np.random.default_rng(0)
    sizes = rng.normal(size=600) * 10.0 ** rng.integers(-20, 20, 600)
    frame = pd.DataFrame(
        {
            "any, size": np.append(sizes[6:], [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-4]),
            "text": ["plain", 'a "quote"', "a,b", "two\nlines", None, "tab\there"] * 100,
            "whole": sizes.round(),
            "single": np.float32(sizes),
            "count": pd.array([1, None] * 300),
            "flag": sizes > 0,
            "kind": pd.Categorical(["a", None] * 300),
            "day": pd.date_range("2020", periods=600).where(sizes > 0),
            "quarter": pd.period_range("1900Q1", periods=600, freq="Q"),
        },
        pd.date_range("2020", periods=600, freq="h", tz="Asia/Seoul", name="time"),
    )
    for table in (pd.concat([frame] * 10), frame[:0], frame[["day"]], frame[["whole"]]):
        for index, mark in ((True, ","), (False, "\t")):
            expected = table.to_csv(index=index, sep=mark, lineterminator="\n")
            assert as_csv(table, index=index, separator=mark) == expected


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, failure):
    target = tmp_path / "out.csv"
    target.write_text("earlier")

    def write_half():
        with atomic_path(target) as temporary:
            temporary.write_text("half")
            raise failure

    with pytest.raises(type(failure)):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("data")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="overwrite"):
            check_output(tmp_path / name, [source])
