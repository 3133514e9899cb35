import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from robust_svar import HAL, OLSVAR, InputError, SparseVAR, load, plots
from robust_svar.structural import Instrument, Recursive

pytestmark = pytest.mark.filterwarnings("ignore::robust_svar.Note")
A = np.array([[0.8, 0.0, 0.0], [0.4, 0.5, 0.0], [0.0, -0.4, 0.6]])


def trials(count, rows, seed=0):
    """Each starts far from where the last one ended."""
    values = np.random.default_rng(seed).normal(size=(count, rows, 3))
    values[:, 0] *= 3
    for t in range(1, rows):
        values[:, t] += values[:, t - 1] @ A.T
    return values


def dated(values):
    return [
        pd.DataFrame(each, pd.date_range("2024-01-01", periods=len(each)), list("abc")) for each in values
    ]


def test_least_squares_stacks_the_recordings_own_rows():
    recordings = [each[:rows] for each, rows in zip(trials(4, 40), (40, 2, 25, 31), strict=True)]
    inputs = [np.random.default_rng(at).normal(size=(len(each), 1)) for at, each in enumerate(recordings)]
    model = OLSVAR(2, exog_lags=[1]).fit(recordings, inputs)
    X = np.vstack(
        [
            np.c_[y[1:-1], y[:-2], x[1:-1], np.ones(len(y) - 2)]
            for y, x in zip(recordings, inputs, strict=True)
        ]
    )
    Y = np.vstack([y[2:] for y in recordings])
    B = np.linalg.lstsq(X, Y)[0]
    sigma = (Y - X @ B).T @ (Y - X @ B) / (len(X) - 8)
    assert_allclose(model.dynamics_.B, B, atol=1e-9)
    assert_allclose(model.sigma_, sigma)
    errors = np.sqrt(np.outer(sigma.diagonal(), np.linalg.inv(X.T @ X).diagonal()[:7]))
    assert_allclose(model.conf_int(robust=False)["std_error"], errors.ravel())
    assert_allclose(model.residuals_[~np.isnan(model.residuals_[:, 0])], Y - X @ B, atol=1e-9)
    expected = model.forecast_from(recordings[-1], 3, np.vstack([inputs[-1], np.ones((3, 1))]))
    assert_allclose(model.forecast(3, np.ones((3, 1))), expected)


@pytest.mark.parametrize("estimator", [SparseVAR(), SparseVAR(lam="auto"), HAL(1)], ids=repr)
def test_many_short_trials_give_the_system(estimator):
    model = estimator.fit(trials(25, 16))
    assert model.lags_ <= 4
    assert_allclose(model.coef_[0], A, atol=0.13)
    assert_allclose(np.diag(model.sigma_), 1, atol=0.2)
    edges = model.granger_network(fdr=0.001)
    assert set(zip(edges["source"], edges["target"], strict=True)) == {(0, 1), (1, 2)}


def test_results_name_the_recording_and_survive_saving(tmp_path):
    recordings = dated(trials(3, 80))
    recordings[1].iloc[40, 2], recordings[2].iloc[10, 0] = 999.0, np.nan
    recordings[2] = recordings[2][["c", "a", "b"]]
    SparseVAR(2).fit(recordings).save(tmp_path / "model")
    model = load(tmp_path / "model")
    (error,) = model.flags_.query("kind == 'error'").itertuples()
    assert (error.recording, error.time, error.series) == (1, recordings[1].index[40], "c")
    assert_allclose(model.cleaned_.loc[0], recordings[0])
    assert model.forecast_interval(2).mean.index[0] == pd.Timestamp("2024-03-21")
    assert "3 recordings" in model.summary()
    shocks = model.identify(Recursive())
    assert shocks.series.isna().sum().eq(6).all()
    assert_allclose(shocks.history().total.loc[1], recordings[1], atol=1e-9)
    instruments = [shocks.series.loc[at, "a"] for at in range(3)]
    assert model.identify(Instrument(instruments, "a")).first_stage.r_squared > 0.95
    assert len(plots.plot_series(model).axes) == len(plots.plot_forecast(model, 30).axes) == 3


def test_no_difference_crosses_a_border():
    changes = trials(3, 50)
    model = OLSVAR(1, transform="diff").fit(changes.cumsum(axis=1) + 1000 * np.arange(3)[:, None, None])
    assert_allclose(model.coef_, OLSVAR(1).fit(changes[:, 1:]).coef_, atol=1e-9)


def test_one_recording_in_a_list_is_that_table_and_a_list_of_rows_is_one_table():
    (values,) = trials(1, 50)
    for series in ([values], values.tolist(), list(values)):
        assert_allclose(OLSVAR(1).fit(series).coef_, OLSVAR(1).fit(values).coef_)


FIRST, SECOND = dated(trials(2, 40))


@pytest.mark.parametrize(
    ("recordings", "exog", "message"),
    [
        ([FIRST, SECOND[["a", "b"]]], None, "recording 1.* 2 series"),
        ([FIRST, SECOND.rename(columns={"c": "d"})], None, "recording 1.*'c'"),
        ([FIRST, SECOND.to_numpy()], None, "dates of one kind"),
        ([FIRST, SECOND[::7]], None, "unlike time steps"),
        ([FIRST, SECOND], [FIRST], "exog has 1 tables"),
        ([FIRST[:4], SECOND[:4]], None, "needs at least"),
    ],
)
def test_unlike_recordings_are_named(recordings, exog, message):
    with pytest.raises(InputError, match=message):
        OLSVAR(2).fit(recordings, exog)
