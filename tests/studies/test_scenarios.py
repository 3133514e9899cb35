from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from robust_svar.errors import InputError
from robust_svar.studies import (
    CellOutliers,
    Garch,
    HeavyTails,
    MissingCells,
    RowOutliers,
    RunOutliers,
    Shocks,
    VARDraw,
    VARProcess,
    VARScenario,
    paper_process,
    sparse_process,
)
from robust_svar.studies.scenarios import metrics


def long_draw(damage):
    return VARScenario(VARProcess(0.5 * np.eye(3)), rows=60_000, damage=damage).draw(0)


def test_the_simulation_has_the_stationary_covariance():
    process = paper_process()
    series = VARScenario(process, rows=200_000).draw(1).series
    exact = linalg.solve_discrete_lyapunov(process.coef[0], process.sigma)
    np.testing.assert_allclose(np.cov(series.T), exact, atol=0.05)


@given(st.integers(2, 9), st.integers(1, 4), st.floats(0.2, 0.99), st.integers(0, 99))
def test_a_sparse_process_has_the_chosen_root_and_obeys_its_equation(series, lags, root, seed):
    process = sparse_process(series, lags, links=1, root=root, seed=seed)
    assert process.root == pytest.approx(root, rel=1e-3)
    assert (np.count_nonzero(process.coef, axis=(0, 2)) == 2).all()
    assert process.coef[-1].any()
    draw = VARScenario(process, rows=30, damage=(Shocks(5, 0.1), CellOutliers(5, 0.1))).draw(seed)
    y = np.vstack([draw.clean, draw.clean_following])
    fitted = sum(y[lags - lag : 30 - lag] @ process.coef[lag - 1].T for lag in range(1, lags + 1))
    np.testing.assert_allclose(y[lags:30] - fitted, draw.innovations[lags:], atol=1e-9)


def test_row_outliers_follow_the_paper():
    draw = long_draw(RowOutliers(10, 0.05))
    struck = draw.errors.any(axis=1)
    assert struck.mean() == pytest.approx(0.05, abs=0.004)
    np.testing.assert_allclose(draw.series, draw.clean + 10 * np.sign(draw.clean) * struck[:, None])
    np.testing.assert_array_equal(draw.clean, long_draw(None).series)


def test_cells_runs_and_gaps_cover_their_share():
    cells, runs = long_draw(CellOutliers(5, 0.03)), long_draw(RunOutliers(5, 0.03, length=7))
    gaps = long_draw((CellOutliers(5, 0.03), MissingCells(0.1, length=4)))
    assert cells.errors.mean() == pytest.approx(0.03, rel=0.1)
    assert runs.errors.mean() == pytest.approx(0.03, rel=0.1)
    edges = np.flatnonzero(np.diff(runs.errors[:, 0], prepend=False, append=False))
    assert np.median(edges[1::2] - edges[::2]) == 7
    assert np.isnan(gaps.series).mean() == pytest.approx(0.1, rel=0.1)
    assert not gaps.errors[np.isnan(gaps.series)].any()


def test_real_disturbances_are_no_errors():
    tails, garch, shocks = (long_draw(each) for each in (HeavyTails(3), Garch(), Shocks(8, 0.02)))
    assert not (tails.errors | garch.errors | shocks.errors).any()
    assert stats.kstest(tails.innovations[:, 0] * np.sqrt(3), stats.t(3).cdf).pvalue > 0.01
    squares = garch.innovations[:, 0] ** 2
    assert squares.mean() == pytest.approx(1, abs=0.08)
    assert np.corrcoef(squares[1:], squares[:-1])[0, 1] == pytest.approx(0.179, abs=0.04)  # the closed form
    assert (np.abs(shocks.innovations) > 4).all(axis=1).mean() == pytest.approx(0.02, rel=0.1)


def test_metrics_by_hand():
    series = np.array([[1.0, 0.0], [9.0, 2.0]])
    draw = VARDraw(
        series,
        coef=np.diag([0.5, 0.0]),
        clean=np.array([[1.0, 0.0], [1.0, 2.0]]),
        following=np.array([[4.0, 0.0], [0.0, 0.0]]),
        clean_following=np.array([[1.5, 0.0], [0.0, 0.0]]),
    )
    flags = np.array([[True, False], [True, False]])
    model = SimpleNamespace(coef_=np.array([np.diag([0.5, 0.0]), [[0.0, 0.0], [0.4, 0.0]]]), outliers_=flags)
    found = {name: metric(model, draw) for name, metric in metrics.VAR_METRICS.items()}
    forecast = np.sqrt((3**2 + 0.4**2 + 2**2 + 3.6**2) / 4)
    expected = {"rmse": 0.4 / np.sqrt(8), "me": 1 / 8, "nonzero": 2, "forecast_rmse": forecast}
    assert found == pytest.approx(expected | {"errors_flagged": 1.0, "cells_flagged": 0.5})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: VARProcess(np.eye(2)), "not stable"),
        (lambda: VARProcess(np.zeros((2, 3))), "shape"),
        (lambda: VARProcess(np.zeros((2, 2)), np.ones((2, 2))), "positive definite"),
        (lambda: sparse_process(3, own=1.5), "root="),
        (lambda: sparse_process(5000, 12), "limit"),
        (lambda: RowOutliers(5, 2), "rate"),
        (lambda: VARScenario(rows=10**9), "limit"),
        (lambda: VARScenario(damage="rows"), "must be a Damage"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
