"""An ordinary variation of a file reads as the clean file does, or is refused with its cause."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_svar import InputError, Note, read_table

pytestmark = pytest.mark.filterwarnings("error", "ignore::robust_svar.Note")


def table(rows):
    values = np.random.default_rng(0).normal(0, 2000, (rows, 3)).round(2)
    return pd.DataFrame(values, pd.date_range("2024-01-01", periods=rows, name="date"), ["a", "b", "c"])


def insert(position, line):
    return lambda text: "\n".join([*text.split("\n")[:position], line, *text.split("\n")[position:]])


def respell(spell):
    return lambda text: re.sub(r"-?\d+\.\d+", lambda found: spell(float(found[0])), text)


def european(text):
    return respell(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")))(text.replace(",", ";"))


def assert_same(frame, expected):
    assert (list(frame.index), list(frame.columns)) == (list(expected.index), list(expected.columns))
    np.testing.assert_array_equal(frame, expected)


def read(text, **options):
    return read_table(io.BytesIO(text.encode()), **options)


VARIATIONS = {
    "clean": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "decimal commas": european,
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "spaces before quotes": lambda text: re.sub(r",([^,\n]+)", r', "\1"', text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: '\ufeff"date"' + text[4:],
    "blank rows": lambda text: insert(5, "  ")(insert(3, "")(text)) + "\n,,,\n",
    "comment": insert(-3, "# meter replaced"),
    "title": insert(0, "Readings, 2024\n"),
    "export details": insert(0, "Source:,meter,,\nExported:,2024-05-01,,"),
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "group names": insert(0, ",North,,South"),
    "units": insert(1, ",kWh,kWh,°C"),
    "totals": lambda text: text + "Total,1,2,3\nAverage,1,2,3\n",
    "footnote": lambda text: text + "\nFigures for 2024 are provisional\n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "thousands": respell(lambda x: f'"{x:,.2f}"'),
    "accounting": respell(lambda x: f"${x}" if x > 0 else f"(${-x})"),
    "typeset minus": respell(lambda x: str(x).replace("-", "−")),
    "units in cells": respell(lambda x: f"{x} kWh"),
    "exponents": respell(lambda x: f"{x:.8E}"),
    "text column": lambda text: text.replace("\n", ",ok\n"),
    "newest first": lambda text: "\n".join(["date,a,b,c", *text.splitlines()[:0:-1]]),
}


@pytest.mark.parametrize("rows", [20, 400])  # the long file outruns the rows that are searched for a header
@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_reads_as_the_clean_file(name, rows):
    assert_same(read(VARIATIONS[name](table(rows).to_csv(lineterminator="\n"))), table(rows))


@pytest.mark.parametrize("writer", ["to_excel", "to_parquet"])
@pytest.mark.parametrize("in_index", [True, False])
def test_other_formats_are_told_by_their_content(writer, in_index):
    stream = io.BytesIO()
    getattr(table(20) if in_index else table(20).reset_index(), writer)(stream, index=in_index)
    assert_same(read_table(io.BytesIO(stream.getvalue())), table(20))
    with pytest.raises(InputError, match="readable"):
        read_table(io.BytesIO(stream.getvalue()[:-50]))


def test_a_workbook_with_a_cover_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table(2).to_excel(book, sheet_name="cover")
        table(20).to_excel(book, sheet_name="data", startrow=3, startcol=2)
    with pytest.warns(Note, match="largest sheet, 'data'"):
        assert_same(read_table(tmp_path / "book.xlsx"), table(20))
    assert_same(read_table(tmp_path / "book.xlsx", sheet="cover"), table(2))


def test_a_decimal_comma_for_text_cells_leaves_true_numbers_alone(tmp_path):
    pd.DataFrame({"a": [1.234, "2,5", 3.125]}).to_excel(tmp_path / "book.xlsx", index=False)
    assert read_table(tmp_path / "book.xlsx", decimal=",")["a"].tolist() == [1.234, 2.5, 3.125]


def test_gzip(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(table(5).to_csv().encode()))
    assert_same(read_table(tmp_path / "t.csv.gz"), table(5))


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    content = "t,전력\n1,2.5\n2,3.5\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read_table(io.BytesIO(content))
    assert read_table(io.BytesIO(content), encoding=encoding)["전력"].tolist() == [2.5, 3.5]


@pytest.mark.parametrize("dated", [True, False])
def test_totals_without_a_label_are_not_an_observation(dated):
    text = table(20).to_csv(index=dated) + "," * dated + ",".join(f"{x:.2f}" for x in table(20).sum())
    with pytest.warns(Note, match="row 22 .* totals"):
        np.testing.assert_array_equal(read(text), table(20))


@pytest.mark.parametrize("rows", [20, 400])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2030-01-01,1,about 5,3", "'about 5' in row {}, column 'b' is not a number"),
        ("2030-01-01,1,inf,3", "row {}, column 'b' is infinite"),
        ("2030-01-01,1,5%,3", "row {}, column 'b' is not in the same unit"),
        ("2030-02-30,1,2,3", "'2030-02-30' in row {}, column 'date' is not a date"),
        (",1,2,3", "empty cell in row {}, column 'date'"),
        ("2024-01-03,1,2,3", "2024-01-03 is repeated, in rows 4 and {}"),
        ("2030-01-01,1,2", "Row {} has 3 field"),
        ("2030-01-01,1,234.5,2,3", "Row {} has 5 field"),
    ],
)
def test_a_bad_row_is_named(line, cause, rows):
    with pytest.raises(InputError, match=cause.format(rows + 2)):
        read(table(rows).to_csv() + line)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("date,a\n", "no rows"),
        ("a,a\n1,2\n3,4\n", "2 columns are called 'a'"),
        ("t;a\n1;1.234\n2;987\n", "--decimal"),
        ("a\n1,5\n2,5\n3,5\n", "--header-row"),
        ("name,colour\nx,red\ny,blue\n", "No column holds"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_options_settle_what_is_ambiguous():
    assert read("t;a\n1;1.234\n2;987\n", decimal=",")["a"].tolist() == [1234, 987]
    assert read("a\n1,5\n2,5\n3,5\n", decimal=",")["a"].tolist() == [1.5, 2.5, 3.5]
    assert list(read("7,9\n1.5,2\n3,4\n", header_row=1)) == ["7", "9"]


def test_missing_values_in_any_spelling():
    with pytest.warns(Note, match="'#DIV/0!', '-'"):
        frame = read("t,a\n1,\n2,NA\n3,-\n4,#DIV/0!\n5,0\n6,-9999\n")
    np.testing.assert_array_equal(frame["a"], [np.nan] * 4 + [0, -9999])


def test_missing_values_at_either_end_of_an_undated_file_keep_their_rows():
    np.testing.assert_array_equal(read(",1.5\n2.5,3.5\n4.5,5.5\nNA,NA\n")["column2"], [1.5, 3.5, 5.5, np.nan])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
def test_an_array_written_by_pandas_keeps_every_row_and_gains_no_series(header, index):
    values = table(20).to_numpy()
    np.testing.assert_array_equal(read(pd.DataFrame(values).to_csv(header=header, index=index)), values)


@given(st.lists(st.floats(allow_infinity=False), min_size=2, max_size=5), st.sampled_from(",;\t"))
def test_floats_are_read_to_the_last_bit(values, separator):
    frame = table(len(values)).assign(a=values, b=0.5)
    np.testing.assert_array_equal(read(frame.to_csv(sep=separator)), frame.dropna(axis=1, how="all"))


@given(
    st.lists(st.lists(st.sampled_from(["", "1", "2.5", "x", "Total", "2024-01-31", '"', "1,5"]), max_size=4))
)
def test_any_text_is_read_or_refused(rows):
    try:
        frame = read("\n".join(map(",".join, rows)))
    except InputError:
        return
    assert frame.size
    assert set(frame.dtypes) == {np.dtype(float)}
