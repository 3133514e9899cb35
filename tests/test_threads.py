"""Folds on the threads that BLAS gives up."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from robust_svar import HAL
from robust_svar._base.threads import _thread_pools, map_on_threads, one_thread
from robust_svar.drivers.scoring import FoldPath
from robust_svar.progress import is_shown, show_progress


@pytest.fixture(autouse=True)
def _libraries_are_loaded():
    _thread_pools()


def test_tasks_run_side_by_side_in_order_and_in_the_callers_context():
    both_started = threading.Barrier(2, timeout=30)

    def task(item):
        both_started.wait()
        return item, is_shown()

    with threadpool_limits(2), one_thread(), show_progress():
        assert map_on_threads(task, [3, 1]) == [(3, True), (1, True)]


def test_a_limit_on_blas_keeps_tasks_on_this_thread():
    with threadpool_limits(1), one_thread():
        assert set(map_on_threads(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_a_tasks_error_reaches_the_caller():
    with threadpool_limits(2), one_thread(), pytest.raises(ZeroDivisionError):
        map_on_threads(lambda item: 1 / item, [1, 0, 2])


def test_a_heavy_fit_is_the_same_on_any_number_of_threads(monkeypatch):
    series, seen = np.random.default_rng(0).standard_t(4, (2500, 22)), set()
    series[1:] += 0.5 * series[:-1]
    advance = FoldPath.advance
    monkeypatch.setattr(
        FoldPath, "advance", lambda *a, **k: (seen.add(threading.get_ident()), advance(*a, **k))[1]
    )
    with threadpool_limits(1):
        serial = HAL(1).fit(series)
    assert len(seen) == 1
    with threadpool_limits(2):
        threaded = HAL(1).fit(series)
    assert len(seen) > 1
    assert np.array_equal(serial.selection_.score, threaded.selection_.score)
    assert np.array_equal(serial.coef_, threaded.coef_)
