import datetime
import json
from dataclasses import make_dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from robust_svar._base.stored import stored
from robust_svar.problems import L1, ElasticNet, Huber
from robust_svar.storage.codec import Decoder, Encoder
from robust_svar.storage.objects import from_record, to_record


def round_trip(value):
    left_out = set()
    encoder = Encoder(lambda each: to_record(each, left_out))
    text = json.dumps(encoder.encode(value))
    assert not left_out
    return from_record(Decoder(list(encoder.arrays).__getitem__).decode(json.loads(text)))


OPENING_HOURS = pd.offsets.CustomBusinessHour(
    start=["09:30", "14:00"], end=["12:30", "15:00"], weekmask="Sun Mon Tue Wed", holidays=["2024-12-25"]
)
INDEXES = [
    pd.RangeIndex(2, 8, 2, name="t"),
    pd.Index(["a", 1, None]),
    pd.Index(["<b>x</b>", "=1+1", "전력"]),
    pd.date_range("2021-10-31", periods=3, freq="h", tz="Europe/London"),
    pd.date_range("2024-01-01T00:00+05:30", periods=3, freq="QS"),
    pd.bdate_range("2024-12-23", periods=3, freq="C", holidays=["2024-12-25"]),
    pd.date_range("2024-12-24 11:30", periods=3, freq=OPENING_HOURS),
    pd.date_range("2024-12-24 10:00", periods=3, freq=pd.offsets.BusinessHour(start="10:00", end="12:00")),
    pd.date_range("2024-01-15", periods=3, freq=pd.DateOffset(months=1)),
    pd.Index([datetime.time(9, 30), datetime.timedelta(1), Decimal("1.5")]),
    pd.period_range("1974Q1", periods=3, freq="Q-MAR", name="quarter"),
    pd.to_timedelta([1, 2, 4], "s"),
    pd.CategoricalIndex(["b", "a", "b"]),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["x", None]),
    pd.Index([1, None, 3], dtype="Int64"),
]


@pytest.mark.parametrize("index", INDEXES)
def test_labelled_data_comes_back_as_it_was(index):
    matrix = pd.DataFrame(np.eye(3), index, index)
    pd.testing.assert_frame_equal(round_trip(matrix), matrix)
    mixed = pd.DataFrame({"label": index, "flag": [True, False, True], 7: [0.1, np.nan, 3]}, index)
    for frame in (mixed, mixed.iloc[:0]):
        pd.testing.assert_frame_equal(round_trip(frame), frame)
    pd.testing.assert_series_equal(round_trip(mixed["label"]), mixed["label"])


@pytest.mark.parametrize(
    "value",
    [
        {("a", 1): [None, True, 0.1, float("inf")], 2: (frozenset({3}), range(4), slice(1, None))},
        np.float32(0.1),
        np.bool_(True),
        pd.Timestamp("2024-01-31 12:00"),
        pd.Period("1974Q1"),
        datetime.date(2024, 1, 31),
        Huber(2.0),
        L1() + 0.5 * ElasticNet(),
        ElasticNet(),
    ],
)
def test_values_keep_their_type(value):
    assert round_trip(value) == value
    assert type(round_trip(value)) is type(value)


def test_arrays_keep_their_memory_order_and_share_no_memory():
    array = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    first, second = round_trip([array, array])
    np.testing.assert_array_equal(first, array)
    assert first.flags.f_contiguous
    assert first.flags.writeable
    assert not np.shares_memory(first, second)


def test_a_renamed_class_and_field_read_what_was_written_before(monkeypatch):
    monkeypatch.setattr("robust_svar.storage.objects.STORED", names := {})
    monkeypatch.setattr("robust_svar._base.stored.STORED", names)
    before = stored("example")(make_dataclass("Before", ["used"]))
    record = to_record(before(3), set())
    names.clear()
    after = stored("example", used="df_model")(make_dataclass("After", ["df_model", ("added", int, 7)]))
    assert from_record(record) == after(df_model=3, added=7)
    assert to_record(after(3), set()).fields == {"used": 3, "added": 7}
