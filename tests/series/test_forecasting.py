"""Every forecasting model answers the same calls."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import NotFittedError

from robust_svar import InputError, LinearBlend, NLinear, Repeat, SparseVAR
from robust_svar.datasets import load_macro
from robust_svar.errors import ignoring_warnings, note, without_notes
from robust_svar.series import ForecastModel


@pytest.mark.parametrize("model", [SparseVAR(1), NLinear(8, 4), LinearBlend(8, 4), Repeat()], ids=repr)
def test_models_answer_the_same_calls(model):
    macro = load_macro()
    assert isinstance(model, ForecastModel)
    for call in (
        lambda: model.forecast(4),
        lambda: model.forecast_from(macro, 4),
        lambda: model.forecast_interval(4),
    ):
        with pytest.raises(NotFittedError) as raised:
            call()
        assert isinstance(raised.value, InputError)
    forecast = model.fit(macro).forecast(3)
    assert forecast.shape == (3, 6)
    assert_frame_equal(model.forecast_from(macro, 3), forecast)
    mean, lower, upper = model.forecast_interval(3, 0.1, None, macro[:100])
    assert_frame_equal(mean, model.forecast_from(macro[:100], 3))
    assert np.all(lower < upper)


def test_a_forecaster_also_takes_the_history_first():
    macro = load_macro()
    model, history = NLinear(8, 4).fit(macro), macro[:100]
    for forecast in (
        model.forecast(history, 3),
        model.forecast(history, steps=3),
        model.forecast(3, history=history),
    ):
        assert_frame_equal(forecast, model.forecast_from(history, 3))
    assert_frame_equal(model.forecast(None, 3), model.forecast(3))
    expected = model.forecast_interval(3, 0.2, history=history)
    assert_frame_equal(model.forecast_interval(history, 3, 0.2).upper, expected.upper)


@pytest.mark.parametrize("silence", [without_notes, lambda: ignoring_warnings("another library's")])
def test_overlapping_silences_on_two_threads_leave_notes_and_filters_alone(silence):
    entered, may_leave = Event(), Event()

    def other():
        with silence():
            entered.set()
            may_leave.wait()

    with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor(1) as pool:
        warnings.simplefilter("always")
        before, running = list(warnings.filters), pool.submit(other)
        entered.wait()
        note("meanwhile")
        with silence():
            may_leave.set()
            running.result()
        note("afterwards")
        assert warnings.filters == before
    assert [str(each.message) for each in caught] == ["meanwhile", "afterwards"]
