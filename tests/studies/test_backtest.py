import numpy as np
import pandas as pd
import pytest

from robust_svar import OLSVAR, NLinear, SparseVAR
from robust_svar.errors import InputError
from robust_svar.plots import plot_backtest
from robust_svar.studies import (
    BacktestScenario,
    CellOutliers,
    Garch,
    Study,
    VARScenario,
    backtest,
    paper_process,
)


class Drift:
    """The last value plus the mean change in the training rows, plus the exogenous value."""

    def fit(self, series, exog=None):
        assert exog is None or len(exog) == len(series)
        self.drift = np.nanmean(np.diff(series, axis=0), axis=0)

    def forecast_from(self, history, steps, exog=None):
        assert exog is None or len(exog) == len(history) + steps
        known = 0 if exog is None else np.asarray(exog)[-steps:]
        return np.asarray(history)[-1] + np.outer(np.arange(1, steps + 1), self.drift) + known


@pytest.fixture
def frame():
    walk = 50 + np.random.default_rng(0).normal(size=(60, 2)).cumsum(axis=0)
    return pd.DataFrame(walk, pd.date_range("2024-01-01", periods=60), ["a", "b"])


def test_scores_match_a_direct_computation(frame):
    exog = pd.DataFrame({"x": np.arange(60.0) / 100}, frame.index)
    result = backtest(Drift(), frame, test=10, steps=3, refit_every=1, window=20, exog=exog)
    drift = frame.diff().rolling(19).mean()
    for step in (1, 2, 3):
        expected = (frame + step * drift).shift(step).add(exog["x"], axis=0).iloc[49 + step :]
        pd.testing.assert_frame_equal(result.forecasts(step), expected, check_freq=False)
        error = (expected - frame).dropna()
        scores = [
            (error**2).mean(axis=None),
            (error / frame).abs().mean(axis=None),
            error.abs().mean(axis=None),
        ]
        np.testing.assert_allclose(result.by_step().loc[step], scores)
    assert result.by_series()["mspe"].mean() == pytest.approx(result.mspe)
    np.testing.assert_array_equal(plot_backtest(result, "b").lines[0].get_ydata(), frame["b"][50:])


@pytest.mark.parametrize("refit_every", [None, 4])
def test_later_rows_never_change_a_forecast(frame, refit_every):
    changed = frame.copy()
    changed.iloc[53:] += 1000
    first, second = (backtest(Drift(), data, test=12, refit_every=refit_every) for data in (frame, changed))
    np.testing.assert_array_equal(first.predicted[:6], second.predicted[:6])
    assert (first.predicted[6] != second.predicted[6]).all()


def test_workers_do_not_change_the_result(frame):
    one, two = (backtest(Drift(), frame.to_numpy(), refit_every=2, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.predicted, two.predicted)


def test_real_data_in_a_study_is_damaged_only_before_the_test(frame):
    damaged = BacktestScenario(frame, test=10, damage=CellOutliers(8, 0.2))
    moved = (damaged.draw(0).series - frame) / frame[:50].std(ddof=0)
    assert set(moved[:50].round(9).to_numpy().ravel()) == {-8, 0, 8}
    assert not moved[50:].to_numpy().any()
    summary = (
        Study([BacktestScenario(frame, test=10), damaged], Drift(), replications=5).run().summary("mspe")
    )
    assert list(summary["count"]) == [1, 5]
    assert summary["mean"][0] == backtest(Drift(), frame, test=10).mspe < summary["mean"][1]


def test_bad_backtests_are_named(frame):
    with pytest.raises(InputError, match="test is 60 rows"):
        backtest(Drift(), frame, test=60)
    with pytest.raises(InputError, match="can only be misrecorded"):
        BacktestScenario(frame, damage=Garch())
    frame.iloc[55, 0] = np.nan
    with pytest.raises(InputError, match="forecast from row 2024-02-26"):
        backtest(Drift(), frame)


@pytest.mark.parametrize(
    "model", [SparseVAR(2, exog_lags=3), OLSVAR(2), NLinear(24, 3), NLinear(24, 6, clean=True)], ids=repr
)
@pytest.mark.parametrize("options", [{}, {"refit_every": 25, "window": 250}], ids=["once", "rolling"])
def test_forecasts_in_one_pass_are_those_from_each_origin(model, options):
    series = VARScenario(paper_process(), 400, CellOutliers(8, 0.02)).draw(0).series
    if not isinstance(model, OLSVAR):
        series[[350, 351, 380], [1, 1, 4]] = np.nan
    exog = np.random.default_rng(1).normal(size=(400, 2))
    calls = []

    class OneByOne(type(model)):
        def forecast_from(self, history, steps, exog=None):
            calls.append(len(history))
            return super().forecast_from(history, steps, exog)

    quick, plain = (
        backtest(each, series + exog[:, :1], test=60, steps=5, exog=exog, **options)
        for each in (model, OneByOne(**model.get_params()))
    )
    assert len(calls) == 60
    np.testing.assert_allclose(quick.predicted, plain.predicted, atol=1e-8)
